"""Least squares in which each fold of the rows is predicted from the others."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cuebank.models.arrays import Codes, Floats
from cuebank.models.reading.columns import intercept, orthonormal

LEAST_SHARE = 0.01  # of a term's variation, that the training folds must hold to estimate it


class Fit(NamedTuple):
    """Of several sets of times at once. The last axis of each array counts the sets."""

    times: Floats  # rows x sets, centred
    errors: Floats  # rows x sets, held out
    means: Floats  # folds x sets, of the training rows
    products: Floats  # folds x columns x sets, of the basis and the times in the training rows
    weights: Floats  # folds x columns x sets


@dataclass(frozen=True)
class Regression:
    """Its rows are sorted by fold. A fit needs only each fold's Gram matrix, and no factoring."""

    basis: Floats  # orthonormal, with the intercept first
    sizes: Codes  # of the folds
    grams: Floats  # folds x columns x columns, of each fold's own rows

    @classmethod
    def of_intercept(cls, folds: Codes) -> "Regression":
        sizes = np.bincount(folds)
        return cls(intercept(len(folds)), sizes, (sizes / len(folds))[:, None, None])

    def extended(self, columns: Floats) -> "Regression":
        """With those of `columns` that say something new."""
        new, _ = orthonormal(columns, self.basis)
        if not new.size:
            return self
        basis, old = np.hstack([self.basis, new]), self.basis.shape[1]
        grams = np.pad(self.grams, [(0, 0), (0, new.shape[1]), (0, new.shape[1])])
        grams[:, old:] = [new[rows].T @ basis[rows] for rows in self._folds]
        grams[:, :old, old:] = grams[:, old:, :old].swapaxes(1, 2)
        return Regression(basis, self.sizes, grams)

    def residuals(self, times: Floats) -> Floats:
        """Of one fit to all the rows."""
        return times - self.basis @ (self.basis.T @ times)

    def fit(self, times: Floats) -> Fit:
        times = times - times.mean(axis=0)
        means = _of_others([times[rows].sum(axis=0) for rows in self._folds]) / self._trained
        # The first column of the basis is constant, so the Gram matrices hold the columns' sums.
        sums = _of_others(list(self.grams[:, :, 0])) * np.sqrt(len(times))
        products = _of_others([self.basis[rows].T @ times[rows] for rows in self._folds])
        products -= sums[:, :, None] * means[:, None]
        weights, errors = self._inverses @ products, np.empty_like(times)
        for fold, rows in enumerate(self._folds):
            errors[rows] = times[rows] - means[fold] - self.basis[rows] @ weights[fold]
        return Fit(times, errors, means, products, weights)

    def covariances(self, first: Fit, second: Fit) -> Floats:
        """Folds x sets: the mean product of two fits' errors in the training rows."""
        raw = [np.einsum("i...,i...->...", first.times[at], second.times[at]) for at in self._folds]
        explained = (first.products * second.weights).sum(axis=1)
        return (_of_others(raw) - explained) / self._trained - first.means * second.means

    def density(self, times: Floats) -> Floats:
        """Each time's Gaussian log density, with the variance of the training rows' errors."""
        fit = self.fit(times[:, None])
        # Rounding could make the variance of a perfect fit negative.
        variances = self.covariances(fit, fit).clip(min=1e-14 * times.var()).repeat(self.sizes)
        return -(np.log(2 * np.pi * variances) + fit.errors[:, 0] ** 2 / variances) / 2

    @cached_property
    def _folds(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *self.sizes.cumsum()])]

    @property
    def _trained(self) -> Codes:
        return (self.sizes.sum() - self.sizes)[:, None]

    @cached_property
    def _inverses(self) -> Floats:
        """Of the training rows' Gram matrices.

        A combination of columns that varies almost only in the held-out fold, such as a marker of
        one word, cannot be estimated from the others. It is left out, since it would predict
        wildly. The basis is orthonormal, so the eigenvalues are the other folds' shares of the
        variation.
        """
        shares, axes = np.linalg.eigh(np.eye(self.basis.shape[1]) - self.grams)
        inverse = (shares > LEAST_SHARE) / shares.clip(min=LEAST_SHARE)
        return (axes * inverse[:, None]) @ axes.swapaxes(1, 2)


def _of_others(by_fold: list[Floats]) -> Floats:
    """For each fold, the sum over the other folds."""
    return np.sum(by_fold, axis=0) - np.array(by_fold)
