"""Drawing negatives in constant time, by Walker's alias method."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cuebank.models.lexical.engines.base import GROUP, Block, Rows


class Noise:
    def __init__(self, weights: NDArray[np.float64], negatives: int) -> None:
        self._negatives = negatives
        self._kept_share, self._alias = _alias_table(weights * (len(weights) / weights.sum()))

    def draw(self, block: Block, shared_by: int = GROUP) -> Rows:
        """A row of negatives for each run of `shared_by` pairs."""
        runs = math.ceil(len(block.cues) / shared_by)
        uniform = block.random.random(runs * self._negatives)
        return _look_up(uniform, self._kept_share, self._alias).reshape(runs, self._negatives)


@njit(cache=True)
def _alias_table(mass: NDArray[np.float64]) -> tuple[NDArray[np.float32], Rows]:
    """`mass` has mean 1. Each light slot is topped up from a heavy one, which may turn light."""
    kept_share, alias = np.ones(len(mass), np.float32), np.arange(len(mass), dtype=np.int32)
    light = [slot for slot in range(len(mass)) if mass[slot] < 1]
    heavy = [slot for slot in range(len(mass)) if mass[slot] >= 1]
    while light and heavy:
        slot, donor = light.pop(), heavy[-1]
        kept_share[slot], alias[slot] = mass[slot], donor
        mass[donor] -= 1 - mass[slot]
        if mass[donor] < 1:
            light.append(heavy.pop())
    return kept_share, alias


@njit(cache=True, nogil=True)
def _look_up(uniform: NDArray[np.float64], kept_share: NDArray[np.float32], alias: Rows) -> Rows:
    rows = np.empty(len(uniform), np.int32)
    for draw in range(len(uniform)):
        place = uniform[draw] * len(alias)
        slot = int(place)
        rows[draw] = slot if place - slot < kept_share[slot] else alias[slot]
    return rows
