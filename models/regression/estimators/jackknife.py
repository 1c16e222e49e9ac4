"""A linear model's coefficients for many outcomes at once, with errors that respect items.

A random intercept assumes that all conditions vary alike, which the effects of a cut do not: they
can be large in one condition and exactly zero in another. Leaving out each item in turn assumes
only that items are independent. In a balanced design it gives the paired t-test.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from cuebank.errors import InputError
from cuebank.models.arrays import Floats

# So much of an item's mean is taken out that a term which varies within items rests on that alone.
# The little that is left serves the terms that vary only between items.
WITHIN = 0.999


class Estimates(NamedTuple):
    """Each is outcomes x terms. The interval is a 95% t interval."""

    estimate: Floats
    se: Floats
    lower: Floats
    upper: Floats
    p: Floats


class Jackknife:
    def __init__(self, matrix: Floats, items: NDArray[np.intp]) -> None:
        """`matrix` is rows x terms, and `items` numbers each row's item from 0."""
        self._items, self._count = items, int(items.max()) + 1
        self._scales = np.linalg.norm(within := self._within(matrix), axis=0)
        self._basis, self._triangle = np.linalg.qr(within / self._scales)
        item_products = self._by_item(self._basis[:, :, None] * self._basis[:, None])
        self._others = np.eye(matrix.shape[1]) - item_products
        if self._count < 3 or np.linalg.eigvalsh(self._others).min() < 1e-5:
            raise InputError(
                "The intervals come from leaving out each item in turn, so they need at least "
                "three items, and every condition in two or more. Add items."
            )
        self._to_terms = np.linalg.inv(self._triangle) / self._scales[:, None]
        self.weights = self._within(self._basis @ self._to_terms.T)  # of each row in each term
        # A term may rest on a few of the items, and its error is then only as sure as they are.
        parts = self._by_item((self._basis @ self._to_terms.T) ** 2)
        effective_items = parts.sum(axis=0) ** 2 / (parts**2).sum(axis=0)
        self._degrees = np.maximum(effective_items - 1, 1)

    def estimate(self, outcomes: Floats) -> Estimates:
        """`outcomes` is outcomes x rows."""
        item_products = self._by_item(self._basis[:, :, None] * self._within(outcomes.T)[:, None])
        whole = item_products.sum(axis=0)
        left_out = self._to_terms @ np.linalg.solve(self._others, whole - item_products)
        mean, degrees = (self._to_terms @ whole).T, self._degrees
        error = np.sqrt((self._count - 1) * left_out.var(axis=0)).T
        # What the arithmetic leaves of an exact zero must not pass for an effect.
        rounding = 1e-9 * np.abs(outcomes).max(axis=1, keepdims=True) / self._scales + 1e-300
        mean = np.where(np.abs(mean) < rounding, 0, mean)
        margin = stdtrit(degrees, 0.975) * error
        p = 2 * stdtr(degrees, -np.abs(mean) / np.maximum(error, rounding))
        return Estimates(mean, error, mean - margin, mean + margin, p)

    def _within(self, values: Floats) -> Floats:
        means = self._by_item(values) / np.bincount(self._items)[:, None]
        return values - WITHIN * means[self._items]

    def _by_item(self, values: Floats) -> Floats:
        sums = np.zeros((self._count, *values.shape[1:]))
        np.add.at(sums, self._items, values)
        return sums
