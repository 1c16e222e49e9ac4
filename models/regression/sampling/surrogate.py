"""A cheap stand-in for the likelihood of the variance parameters, fitted to its exact values.

In a balanced design the likelihood is a sum over the strata of the analysis of variance. Each has
a small covariance matrix V, and adds -(n log|V| + tr(S V^-1)) / 2 for a count n and a scatter S.
That is linear in n and S, so least squares can find them for a design that is not balanced.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Group
from cuebank.models.regression.priors.defaults import COEFFICIENT
from cuebank.models.regression.priors.model import Model
from cuebank.models.regression.sampling.marginal_kernel import Integers, kernel


@dataclass(frozen=True)
class Stratum:
    """V is `loadings` Sigma `loadings`' + sigma^2 `noise` + `constant` times the identity."""

    loadings: Floats
    noise: Floats
    constant: float = 0.0


class Surrogate:
    def __init__(self, model: Model) -> None:
        self._strata = _strata(model)
        self._sizes = np.array([len(stratum.noise) for stratum in self._strata])
        self._loadings = _stacked([stratum.loadings for stratum in self._strata])
        self._noise = _stacked([stratum.noise for stratum in self._strata])
        self._constants = np.array([stratum.constant for stratum in self._strata])
        self._counts, self._scatters = np.zeros(len(self._strata)), np.zeros_like(self._noise)

    @property
    def unknowns(self) -> int:
        return 1 + sum(1 + math.comb(size + 1, 2) for size in self._sizes)

    def fit(self, sigma: Floats, factors: Floats, values: Floats, weights: Floats) -> None:
        """Match the log likelihood's `values` at these variances, up to a constant."""
        features = []
        for stratum in self._strata:
            loaded, size = stratum.loadings @ factors, len(stratum.noise)
            total = loaded @ loaded.mT + sigma[:, None, None] ** 2 * stratum.noise
            total += stratum.constant * np.eye(size)
            inverses = np.linalg.inv(total)[:, *np.tril_indices(size)]
            features += [np.linalg.slogdet(total)[1], *inverses.T]
        table = -0.5 * np.column_stack([*features, -2 * values])
        table = (table - np.average(table, axis=0, weights=weights**2)) * weights[:, None]
        lengths = np.linalg.norm(table[:, :-1], axis=0).clip(1e-300)
        found = np.linalg.lstsq(table[:, :-1] / lengths, table[:, -1], rcond=1e-7)[0] / lengths
        for at, size in enumerate(self._sizes):
            (self._counts[at],), lower, found = np.split(found, [1, 1 + math.comb(size + 1, 2)])
            scatter = np.zeros((size, size))
            scatter[np.tril_indices(size)] = lower
            self._scatters[at, :size, :size] = (scatter + scatter.T) / 2

    def log_likelihood(self, sigma: float, factor: Floats) -> tuple[float, float, Floats]:
        """The value, and its derivatives by `sigma` and by the covariance `factor`."""
        strata = self._sizes, self._loadings, self._noise, self._constants
        return _log_likelihood(sigma, factor, *strata, self._counts, self._scatters)


def _strata(model: Model) -> list[Stratum]:
    design, layout = model.design, model.layout
    strata = [Stratum(np.zeros((1, layout.size)), np.ones((1, 1)))]  # the residuals
    for group, span in zip(design.groups, layout.spans, strict=True):
        strata += [Stratum(np.eye(layout.size)[span], noise) for noise in _level_noises(group)]

    # An informative prior makes a stratum of its coefficient, whose error the groups' means add to.
    projection = np.linalg.pinv(design.matrix.T @ design.matrix)
    means = [design.matrix.T @ group.matrix / len(group.levels) ** 0.5 for group in design.groups]
    for row, prior in zip(projection, model.coefficients, strict=True):
        if prior != COEFFICIENT:
            loadings = block_diag(*(row @ mean for mean in means)).sum(axis=0, keepdims=True)
            noise = np.array([[row @ design.matrix.T @ design.matrix @ row]])
            strata.append(Stratum(loadings, noise, prior.width**2 if prior.is_normal else 0.0))
    return strata


def _level_noises(group: Group) -> list[Floats]:
    """The errors of one level's own estimates, in units of sigma^2, for a few typical levels."""
    gram = group.matrix.T @ group.matrix / len(group.levels)
    noise = np.linalg.inv(gram + 1e-6 * np.trace(gram) * np.eye(len(gram)))
    leverages = np.bincount(group.index, ((group.matrix @ noise) * group.matrix).sum(axis=1))
    few, many = np.quantile(leverages / leverages.mean(), [0.1, 0.9])
    return [noise / share for share in (min(few, 0.6), 1.0, max(many, 1.6))]


def _stacked(matrices: list[Floats]) -> Floats:
    stacked = np.zeros((len(matrices), *np.max([matrix.shape for matrix in matrices], axis=0)))
    for padded, matrix in zip(stacked, matrices, strict=True):
        padded[: len(matrix), : matrix.shape[1]] = matrix
    return stacked


@kernel
def _log_likelihood(
    sigma: float,
    factor: Floats,
    sizes: Integers,
    loadings: Floats,
    noise: Floats,
    constants: Floats,
    counts: Floats,
    scatters: Floats,
) -> tuple[float, float, Floats]:
    """Plain loops, since a call of BLAS would cost more than the arithmetic."""
    size, widest = len(factor), noise.shape[1]
    loaded, by_factor = np.empty((widest, size)), np.zeros((size, size))
    inverse, scattered = np.empty((widest, widest)), np.empty((widest, widest))
    value = by_sigma = 0.0
    for s in range(len(sizes)):
        width = sizes[s]
        loaded.fill(0.0)
        for i in range(width):
            for m in range(size):
                if loadings[s, i, m]:
                    for c in range(size):
                        loaded[i, c] += loadings[s, i, m] * factor[m, c]
        for i in range(width):
            for j in range(width):
                inverse[i, j] = sigma * sigma * noise[s, i, j] + (constants[s] if i == j else 0.0)
                for c in range(size):
                    inverse[i, j] += loaded[i, c] * loaded[j, c]
        value -= counts[s] * _invert_in_place(inverse, width) / 2
        for i in range(width):
            for j in range(width):
                scattered[i, j] = -counts[s] if i == j else 0.0
                for m in range(width):
                    scattered[i, j] += inverse[i, m] * scatters[s, m, j]
            value -= (scattered[i, i] + counts[s]) / 2
        for i in range(width):
            for j in range(width):
                slope = 0.0  # twice the derivative by this cell of V
                for m in range(width):
                    slope += scattered[i, m] * inverse[m, j]
                by_sigma += sigma * slope * noise[s, i, j]
                for m in range(size):
                    if loadings[s, i, m]:
                        for c in range(size):
                            by_factor[m, c] += slope * loadings[s, i, m] * loaded[j, c]
    return value, by_sigma, by_factor


@kernel
def _invert_in_place(matrix: Floats, size: int) -> float:
    """Gauss-Jordan, on the first rows and columns. Returns the log determinant."""
    determinant = 0.0
    for k in range(size):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        determinant += math.log(pivot)
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                weight, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= weight * matrix[k, j]
    return determinant
