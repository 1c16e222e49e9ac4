"""The marginal log likelihood of a Gaussian mixed model and its gradient, in Numba.

With W the columns of all effects, b ~ N(0, S) and Q = sigma^2 S^-1, everything follows from the
Cholesky factor of [W y]'[W y] + Q. The gradient is the posterior expectation of the joint
density's gradient, so it needs only each group's second moments.

    blocks      per group: its first row in the covariance factor, its terms, its levels
    lead_gram   terms x terms x levels, for the first group
    lead_cross  [rest, y] x terms x levels: those columns against the first group's
    rest_gram   [rest, y] against itself: the other groups, then the coefficients, then y
    constants   the number of rows, then each coefficient's prior deviation

Each level has a small matrix of its own. With levels as the last axis, one long vector operation
does a step for them all. Plain loops stand in for array expressions, which take Numba several
times longer to compile. All stand in one file, since Numba's cache notices no change in another.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cuebank.models.arrays import Floats

Integers = NDArray[np.int64]
Three = tuple[float, float, float]

kernel = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})

_PANEL = 80  # columns. A wider matrix is left to BLAS and LAPACK, and loops are faster below it.
_SPARSE = 0.15  # the share of cells that are not zero, below which skipping zeros beats BLAS


@kernel
def _factor_in_place(matrix: Floats) -> None:
    """Cholesky, on the lower triangle. A matrix that is not positive definite gives NaN."""
    if len(matrix) > _PANEL:
        try:
            matrix[:] = np.linalg.cholesky(matrix)
        except Exception:  # Numba can catch no narrower kind
            matrix.fill(np.nan)
        return
    for j in range(len(matrix)):
        for i in range(j, len(matrix)):  # none of these sums waits for another
            value = matrix[i, j]
            for m in range(j):
                value -= matrix[i, m] * matrix[j, m]
            matrix[i, j] = math.sqrt(value) if i == j else value / matrix[j, j]


@kernel
def _added(sums: Three, weight: float, x: float, y: float, z: float) -> Three:
    """Three sums at once share their loads, and none waits for another."""
    return sums[0] + weight * x, sums[1] + weight * y, sums[2] + weight * z


@kernel
def _inverse_transposed(lower: Floats) -> Floats:
    upper = np.zeros((len(lower) + 2, len(lower)))
    for i in range(len(lower)):
        reciprocal = 1 / lower[i, i]
        for j in range(0, i, 3):
            sums = (0.0, 0.0, 0.0)
            for m in range(np.uint64(j), np.uint64(i)):  # unsigned, or Numba checks each index
                sums = _added(sums, lower[i, m], upper[j, m], upper[j + 1, m], upper[j + 2, m])
            for at in range(3):
                upper[j + at, i] = -sums[at] * reciprocal
        upper[i, i] = reciprocal
    return upper[: len(lower)]


@kernel
def _subtract_sparse_products(left: Floats, rows: Floats) -> None:
    """For designs in which each reader sees few of the items."""
    counts = np.zeros(rows.shape[1], np.int64)
    places = np.empty((rows.shape[1], len(rows)), np.int32)
    values = np.empty((rows.shape[1], len(rows)))
    for i in range(len(rows)):
        for m in range(rows.shape[1]):
            if rows[i, m]:
                places[m, counts[m]], values[m, counts[m]] = i, rows[i, m]
                counts[m] += 1
                for earlier in range(counts[m]):
                    left[i, places[m, earlier]] -= rows[i, m] * values[m, earlier]


@kernel
def _less_products(gram: Floats, rows: Floats) -> Floats:
    """`gram - rows @ rows.T`, in the lower triangle only."""
    left, last = gram.copy(), len(rows) - 1
    if len(rows) > _PANEL and np.count_nonzero(rows) < _SPARSE * rows.size:
        _subtract_sparse_products(left, rows)
        return left
    if len(rows) > _PANEL:
        for start in range(0, len(rows), _PANEL):
            products = np.dot(rows[start : start + _PANEL], rows[: start + _PANEL].T)
            for i in range(len(products)):
                for j in range(products.shape[1]):
                    left[start + i, j] -= products[i, j]
        return left
    for i in range(0, len(rows), 3):
        a, b, c = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)]
        for j in range(0, i + 1, 3):
            x, y, z = rows[j], rows[min(j + 1, last)], rows[min(j + 2, last)]
            of_a = of_b = of_c = (0.0, 0.0, 0.0)
            for m in range(len(a)):
                of_a = _added(of_a, a[m], x[m], y[m], z[m])
                of_b = _added(of_b, b[m], x[m], y[m], z[m])
                of_c = _added(of_c, c[m], x[m], y[m], z[m])
            for down in range(min(3, len(rows) - i)):
                for across in range(min(3, len(rows) - j)):
                    left[i + down, j + across] -= (of_a, of_b, of_c)[down][across]
    return left


@kernel
def _factor_levels(lead_gram: Floats, penalty: Floats, start: int) -> Floats:
    """Each level's Cholesky factor, with reciprocals on the diagonal."""
    terms, _, levels = lead_gram.shape
    roots = np.zeros((terms, terms, levels))
    for i in range(terms):
        for j in range(i + 1):
            added = penalty[start + i, start + j]
            for n in range(levels):
                value = lead_gram[i, j, n] + added
                for m in range(j):
                    value -= roots[i, m, n] * roots[j, m, n]
                roots[i, j, n] = 1 / math.sqrt(value) if i == j else value * roots[j, j, n]
    return roots


@kernel
def _solve_forwards(roots: Floats, given: Floats) -> Floats:
    rows, terms, levels = given.shape
    solved = np.empty((rows, terms, levels))
    for c in range(rows):
        for i in range(terms):
            for n in range(levels):
                solved[c, i, n] = given[c, i, n] * roots[i, i, n]
            for m in range(i):
                for n in range(levels):
                    solved[c, i, n] -= roots[i, m, n] * solved[c, m, n] * roots[i, i, n]
    return solved


@kernel
def _solve_backwards_in_place(roots: Floats, given: Floats) -> None:
    rows, terms, levels = given.shape
    for c in range(rows):
        for i in range(terms - 1, -1, -1):
            for m in range(i + 1, terms):
                for n in range(levels):
                    given[c, i, n] -= roots[m, i, n] * given[c, m, n]
            for n in range(levels):
                given[c, i, n] *= roots[i, i, n]


@kernel
def penalties(sigma: float, factor: Floats) -> tuple[Floats, Floats]:
    """Q for one level of every group, and the covariance factor's inverse, transposed."""
    inverse, penalty = _inverse_transposed(factor), np.zeros((len(factor), len(factor)))
    for i in range(len(factor)):
        for j in range(len(factor)):
            for m in range(len(factor)):
                penalty[i, j] += sigma * sigma * inverse[i, m] * inverse[j, m]
    return penalty, inverse


@kernel
def eliminate(
    sigma: float,
    penalty: Floats,
    blocks: Integers,
    lead_gram: Floats,
    lead_cross: Floats,
    rest_gram: Floats,
    constants: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The lead levels' factors, their whitened cross-products, and the rest's factor."""
    width, terms, levels = lead_cross.shape
    roots = _factor_levels(lead_gram, penalty, blocks[0, 0])
    whitened = _solve_forwards(roots, lead_cross).reshape((width, terms * levels))
    root = _less_products(rest_gram, whitened)
    at = 0
    for g in range(1, len(blocks)):
        start, terms = blocks[g, 0], blocks[g, 1]
        for _ in range(blocks[g, 2]):
            for i in range(terms):
                for j in range(i + 1):
                    root[at + i, at + j] += penalty[start + i, start + j]
            at += terms
    for i in range(at, width - 1):
        root[i, i] += (sigma / constants[1 + i - at]) ** 2
    _factor_in_place(root)
    return roots, whitened, root


@kernel
def _second_moments(
    sigma: float,
    size: int,
    blocks: Integers,
    constants: Floats,
    roots: Floats,
    whitened: Floats,
    root: Floats,
) -> tuple[Floats, float]:
    """E[u u'] summed over each group's levels, and E[beta' beta] in units of the priors."""
    width, last = len(root), len(root) - 1
    # Its columns r, rescaled, make sum(r r') the second moment of (-rest, 1).
    spread = _inverse_transposed(root)
    for i in range(width):
        for j in range(last):
            spread[i, j] *= sigma
        spread[i, last] *= root[last, last]

    moments, (terms, _, levels) = np.zeros((size, size)), roots.shape
    noise = np.zeros((terms, terms, levels))
    for i in range(terms):
        for n in range(levels):
            noise[i, i, n] = sigma
    for lead in (np.dot(spread.T, whitened).reshape((width, terms, levels)), noise):
        _solve_backwards_in_place(roots, lead)
        _add_products(lead, moments, blocks[0, 0])
    at = 0
    for g in range(1, len(blocks)):
        start, terms, levels = blocks[g, 0], blocks[g, 1], blocks[g, 2]
        of_group = spread[at : at + levels * terms].reshape((levels, terms, width))
        _add_products(of_group, moments, start)
        at += levels * terms
    coefficients = 0.0
    for i in range(at, last):
        for c in range(width):
            coefficients += (spread[i, c] / constants[1 + i - at]) ** 2
    return moments, coefficients


@kernel
def _add_products(values: Floats, out: Floats, at: int) -> None:
    """Of each pair along the middle axis, summed over the other two."""
    rows, terms, columns = values.shape
    for i in range(terms):
        for j in range(terms):
            total = 0.0
            for c in range(rows):
                for n in range(columns):
                    total += values[c, i, n] * values[c, j, n]
            out[at + i, at + j] += total


@kernel
def _value(
    sigma: float, factor: Floats, blocks: Integers, constants: Floats, roots: Floats, root: Floats
) -> float:
    """The log likelihood, from the factors that `eliminate` returns."""
    rows, last = constants[0], len(root) - 1
    free_rows = rows - len(roots) * roots.shape[2] - last
    misfit = (root[last, last] / sigma) ** 2
    value = -0.5 * (rows * math.log(2 * math.pi) + misfit) - free_rows * math.log(sigma)
    for i in range(1, len(constants)):
        value -= math.log(constants[i])
    for i in range(last):
        value -= math.log(root[i, i])
    for i in range(len(roots)):
        for n in range(roots.shape[2]):
            value += math.log(roots[i, i, n])
    for g in range(len(blocks)):
        for i in range(blocks[g, 0], blocks[g, 0] + blocks[g, 1]):
            value -= blocks[g, 2] * math.log(factor[i, i])
    return value


@kernel
def log_likelihood(
    sigma: float,
    factor: Floats,
    blocks: Integers,
    lead_gram: Floats,
    lead_cross: Floats,
    rest_gram: Floats,
    constants: Floats,
) -> tuple[float, float, Floats]:
    """The log likelihood, and its derivatives by `sigma` and by the covariance `factor`."""
    size, last = len(factor), len(rest_gram) - 1
    penalty, inverse = penalties(sigma, factor)
    roots, whitened, root = eliminate(
        sigma, penalty, blocks, lead_gram, lead_cross, rest_gram, constants
    )
    moments, coefficient_moment = _second_moments(
        sigma, size, blocks, constants, roots, whitened, root
    )
    free_rows = constants[0] - whitened.shape[1] - last
    by_sigma = (root[last, last] / sigma) ** 2 - free_rows - coefficient_moment
    excess = np.dot(penalty, moments)
    for i in range(size):
        for j in range(size):
            excess[i, j] /= sigma * sigma
        by_sigma -= excess[i, i]
    for g in range(len(blocks)):
        for i in range(blocks[g, 0], blocks[g, 0] + blocks[g, 1]):
            excess[i, i] -= blocks[g, 2]
    value = _value(sigma, factor, blocks, constants, roots, root)
    return value, by_sigma / sigma, np.dot(excess, inverse)


@kernel
def _repeats(sigma: Floats, factors: Floats, d: int) -> bool:
    """Whether a draw has the variances of the one before, so that it needs no new factors."""
    return d > 0 and sigma[d] == sigma[d - 1] and bool((factors[d] == factors[d - 1]).all())


@kernel
def conditionals(
    values: Floats,
    corners: Floats,
    sigma: Floats,
    factors: Floats,
    blocks: Integers,
    lead_gram: Floats,
    lead_cross: Floats,
    rest_gram: Floats,
    constants: Floats,
) -> None:
    """Fill in each draw's log likelihood, and the last corner of its factor over `sigma`."""
    start = len(rest_gram) - corners.shape[1]
    for d in range(len(values)):
        if not _repeats(sigma, factors, d):
            penalty, _ = penalties(sigma[d], factors[d])
            roots, _, root = eliminate(
                sigma[d], penalty, blocks, lead_gram, lead_cross, rest_gram, constants
            )
        values[d] = _value(sigma[d], factors[d], blocks, constants, roots, root)
        for i in range(corners.shape[1]):
            for j in range(corners.shape[1]):
                corners[d, i, j] = root[start + i, start + j] / sigma[d] if j <= i else 0.0


@kernel
def effects_from_noise(
    draws: Floats,
    sigma: Floats,
    factors: Floats,
    blocks: Integers,
    lead_gram: Floats,
    lead_cross: Floats,
    rest_gram: Floats,
    constants: Floats,
) -> None:
    """Turn each row of standard normal `draws` into the lead's effects by level, then the rest."""
    width, terms, levels = lead_cross.shape
    last, edge, lead = width - 1, terms * levels, np.zeros((1, terms, levels))
    for d in range(len(draws)):
        if not _repeats(sigma, factors, d):
            penalty, _ = penalties(sigma[d], factors[d])
            roots, whitened, root = eliminate(
                sigma[d], penalty, blocks, lead_gram, lead_cross, rest_gram, constants
            )
        rest, flat = draws[d, edge:], lead.reshape(edge)
        for i in range(last):
            rest[i] = root[last, i] + sigma[d] * rest[i]
        for i in range(terms):
            for n in range(levels):
                lead[0, i, n] = whitened[last, i * levels + n] + sigma[d] * draws[d, n * terms + i]
        for i in range(last - 1, -1, -1):
            effect = rest[i] = rest[i] / root[i, i]
            for j in range(i):
                rest[j] -= root[i, j] * effect
            for n in range(edge):
                flat[n] -= whitened[i, n] * effect
        _solve_backwards_in_place(roots, lead)
        for i in range(terms):
            for n in range(levels):
                draws[d, n * terms + i] = lead[0, i, n]
