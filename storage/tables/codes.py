"""Grouping tens of millions of rows by small whole numbers, a piece at a time.

pandas makes several arrays of eight bytes a row to do the same.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROWS_AT_ONCE = 1 << 20

Codes = NDArray[np.integer[Any]]
Numbers = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


def pieces(rows: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))


def code_type(count: int) -> np.dtype[Any]:
    """The smallest that numbers so many things, and that pandas takes without a copy."""
    return np.min_scalar_type(-count - 2)


def codes_of(column: "pd.Series[Any]") -> Codes:
    """For a column of categories, or of whole numbers from 0."""
    return column.array.codes if isinstance(column.array, pd.Categorical) else column.to_numpy()


def narrowed(values: Numbers) -> Numbers:
    """In four bytes each if that changes none of them, as with whole milliseconds."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.array_equal(single, values, equal_nan=True) else values


def distinct_rows(columns: Sequence[Codes]) -> tuple[Codes, NDArray[np.intp]]:
    """Each row's group of equal rows, and each group's first row, in the order of the rows.

    >>> distinct_rows([np.array([7, 7, 2, 7]), np.array([1, 0, 1, 1])])
    (array([0, 1, 2, 0], dtype=int8), array([0, 1, 2]))
    """
    columns, rows = _few_enough(columns), len(columns[0])
    sizes, known = _sizes(columns), pd.Index(np.empty(0, np.int64))
    groups, firsts = np.empty(rows, np.int8), [np.empty(0, np.intp)]
    for piece in pieces(rows):
        codes, keys = pd.factorize(np.ravel_multi_index([one[piece] for one in columns], sizes))
        numbers = known.get_indexer(pd.Index(keys))
        if (is_new := numbers < 0).any():
            numbers[is_new] = len(known) + np.arange(is_new.sum())
            known = known.append(pd.Index(keys[is_new]))
            starts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
            firsts.append(piece.start + starts[is_new])
            groups = groups.astype(code_type(len(known)), copy=False)
        groups[piece] = numbers[codes]
    return groups, np.concatenate(firsts)


def first_repeat(columns: Sequence[Codes]) -> tuple[int, int] | None:
    """The first row that equals an earlier one, and that one.

    >>> first_repeat([np.array([7, 7, 2, 7]), np.array([1, 0, 1, 1])])
    (3, 0)
    """
    columns, rows = _few_enough(columns), len(columns[0])
    sizes = _sizes(columns)

    def keys(count: int) -> Codes:
        found = np.empty(count, code_type(prod(sizes)))
        for piece in pieces(count):
            found[piece] = np.ravel_multi_index([one[:count][piece] for one in columns], sizes)
        return found

    def has_repeat(count: int) -> bool:
        ordered = keys(count)
        ordered.sort()
        return bool((ordered[1:] == ordered[:-1]).any())

    if not has_repeat(rows):
        return None
    upto = keys(bisect_left(range(rows), True, key=has_repeat))
    return len(upto) - 1, int((upto == upto[-1]).argmax())


def counts(groups: Codes, size: int, where: Mask | None = None) -> NDArray[np.intp]:
    found = np.zeros(size, np.intp)
    for piece in pieces(len(groups)):
        counted = groups[piece] if where is None else groups[piece][where[piece]]
        found += np.bincount(counted, minlength=size)
    return found


def means(values: Numbers, groups: Codes, size: int, where: Mask) -> NDArray[np.float64]:
    """NaN for a group without rows."""
    sums = np.zeros(size)
    for piece in pieces(len(groups)):
        sums += np.bincount(groups[piece][where[piece]], values[piece][where[piece]], size)
    with np.errstate(invalid="ignore"):
        return sums / counts(groups, size, where)


def _sizes(columns: Sequence[Codes]) -> list[int]:
    return [int(column.max(initial=0)) + 1 for column in columns]


def _few_enough(columns: Sequence[Codes]) -> Sequence[Codes]:
    """So that one number of 64 bits stands for a row of them."""
    while prod(_sizes(columns)) >= 2**62:
        columns = [distinct_rows(columns[:2])[0], *columns[2:]]
    return columns
