"""Rows in a few bits a number, as replicas and the merge exchange them.

A row's numbers are close to normally distributed, so they are rounded to evenly spaced levels, at
the spacing that suits a normal distribution best. Each row has a scale that keeps its length along
its own direction. The error then points across the row, and does not shrink a sum of many rows.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuebank.models.lexical.engines.base import Floats

STATE_BITS = 4  # for the state that a replica starts from, which the merge keeps more precisely
CHANGE_BITS = 2  # for what a replica has learnt
_SPACING = {2: 0.996, 4: 0.335}  # by bits, in standard deviations


class Coded(NamedTuple):
    codes: NDArray[np.uint8]  # rows x bytes
    scales: Floats


def encode(rows: Floats, bits: int) -> Coded:
    """A row of zeros stays zero."""
    count, size = rows.shape
    each, middle = 8 // bits, 2 ** (bits - 1)
    energy = np.einsum("ij,ij->i", rows, rows)
    spacing = np.where(energy > 0, np.float32(_SPACING[bits]) * np.sqrt(energy / size), 1)
    levels = np.floor(rows / spacing[:, None]).clip(-middle, middle - 1) + np.float32(0.5)
    along = np.einsum("ij,ij->i", levels, rows)
    scales = energy / np.where(energy > 0, along, 1)

    numbers = np.zeros((count, math.ceil(size / each) * each), np.uint8)
    numbers[:, :size] = levels + middle
    codes = numbers[:, ::each].copy()
    for place in range(1, each):
        codes |= numbers[:, place::each] << (bits * place)
    return Coded(codes, scales)


def decode(coded: Coded, bits: int, size: int, width: int) -> Floats:
    """Rows of `size` numbers, padded with zeros to `width`."""
    count, length = coded.codes.shape
    levels = _levels(bits).take(coded.codes, axis=0).reshape(count, length * 8 // bits)
    rows = np.zeros((count, width), np.float32)
    np.multiply(levels[:, :size], coded.scales[:, None], out=rows[:, :size])
    return rows


@cache
def _levels(bits: int) -> Floats:
    """Those that each byte stands for."""
    numbers = (np.arange(256)[:, None] >> np.arange(0, 8, bits)) % 2**bits
    return (numbers - 2 ** (bits - 1) + 0.5).astype(np.float32)
