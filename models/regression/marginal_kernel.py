"""The marginal log likelihood of a Gaussian mixed model and its gradient, in Numba.

With W the columns of all effects, b ~ N(0, S) and Q = sigma^2 S^-1, everything follows from the
Cholesky factor of [W y]'[W y] + Q. The gradient is the posterior expectation of the joint
density's gradient, so it needs only each group's second moments.

    blocks      per group: its first row in the covariance factor, its terms, its levels
    lead_gram   levels x terms x terms, for the first group
    lead_cross  the first group's columns against [rest, y]
    rest_gram   [rest, y] against itself: the other groups, then the coefficients, then y
    constants   rows, coefficients, the coefficients' prior deviation

Plain loops stand in for array expressions, which take Numba several times longer to compile.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

kernel = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def _factor_in_place(matrix: Floats) -> None:
    """Cholesky, on the lower triangle. A matrix that is not positive definite gives NaN."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            value = matrix[i, j]
            for m in range(j):
                value -= matrix[i, m] * matrix[j, m]
            matrix[i, j] = math.sqrt(value) if i == j else value / matrix[j, j]


@kernel
def _invert_lower(lower: Floats, start: int, size: int, out: Floats, at: int) -> None:
    """Write the inverse of one diagonal block of `lower` into zeros, from `out[at, at]`."""
    for i in range(size):
        row = out[at + i]
        row[at + i] = 1.0
        for m in range(i):
            weight, earlier = lower[start + i, start + m], out[at + m]
            for j in range(m + 1):
                row[at + j] -= weight * earlier[at + j]
        for j in range(i + 1):
            row[at + j] /= lower[start + i, start + i]


@kernel
def _transposed(matrix: Floats) -> Floats:
    out = np.zeros((matrix.shape[1], matrix.shape[0]))
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]
    return out


@kernel
def penalties(sigma: float, factor: Floats, blocks: Integers) -> tuple[Floats, Floats]:
    """Q for one level of every group, and the inverse of the covariance factor."""
    size = len(factor)
    inverse, penalty = np.zeros((size, size)), np.zeros((size, size))
    for g in range(len(blocks)):
        _invert_lower(factor, blocks[g, 0], blocks[g, 1], inverse, blocks[g, 0])
    for m in range(size):
        for i in range(m + 1):
            for j in range(m + 1):
                penalty[i, j] += sigma * sigma * inverse[m, i] * inverse[m, j]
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
    """The lead levels' inverse factors, their whitened cross-products, and the rest's factor."""
    start, terms, levels = blocks[0, 0], blocks[0, 1], blocks[0, 2]
    width, zero = len(rest_gram), start * 0
    whitener = np.zeros((levels, terms, terms))
    whitened = np.zeros((levels * terms, width))
    block = np.zeros((terms, terms))
    for level in range(levels):
        for i in range(terms):
            for j in range(i + 1):
                block[i, j] = lead_gram[level, i, j] + penalty[start + i, start + j]
        _factor_in_place(block)
        _invert_lower(block, zero, terms, whitener[level], zero)
        for i in range(terms):
            row = whitened[level * terms + i]
            for j in range(i + 1):
                weight, source = whitener[level, i, j], lead_cross[level * terms + j]
                for c in range(width):
                    row[c] += weight * source[c]

    root = np.dot(_transposed(whitened), whitened)
    for i in range(width):
        for j in range(width):
            root[i, j] = rest_gram[i, j] - root[i, j] if j <= i else 0.0
    at = 0
    for g in range(1, len(blocks)):
        start, terms = blocks[g, 0], blocks[g, 1]
        for _ in range(blocks[g, 2]):
            for i in range(terms):
                for j in range(i + 1):
                    root[at + i, at + j] += penalty[start + i, start + j]
            at += terms
    for i in range(at, width - 1):
        root[i, i] += (sigma / constants[2]) ** 2
    _factor_in_place(root)
    return whitener, whitened, root


@kernel
def _second_moments(
    sigma: float, size: int, blocks: Integers, whitener: Floats, whitened: Floats, root: Floats
) -> tuple[Floats, float]:
    """E[u u'] summed over each group's levels, and E[beta' beta]."""
    width, last = len(root), len(root) - 1
    # Its rows r, rescaled, make sum(r r') the second moment of (-rest, 1).
    spread = np.zeros((width, width))
    _invert_lower(root, last * 0, width, spread, last * 0)
    for i in range(width):
        for j in range(i + 1):
            spread[i, j] *= root[last, last] if i == last else sigma
    spread = _transposed(spread)

    moments = np.zeros((size, size))
    start, terms = blocks[0, 0], blocks[0, 1]
    projected, scaled = np.dot(whitened, spread), np.zeros((terms, width + terms))
    for level in range(blocks[0, 2]):
        for i in range(terms):
            for c in range(width):
                scaled[i, c] = 0.0
            for m in range(terms):
                weight, source = whitener[level, m, i], projected[level * terms + m]
                scaled[i, width + m] = sigma * weight
                for c in range(width):
                    scaled[i, c] += weight * source[c]
        _add_products(scaled, start * 0, terms, moments, start)
    at = last * 0
    for g in range(1, len(blocks)):
        for _ in range(blocks[g, 2]):
            _add_products(spread, at, blocks[g, 1], moments, blocks[g, 0])
            at += blocks[g, 1]
    coefficients = 0.0
    for i in range(at, last):
        for c in range(width):
            coefficients += spread[i, c] ** 2
    return moments, coefficients


@kernel
def _add_products(rows: Floats, first: int, count: int, out: Floats, at: int) -> None:
    for i in range(count):
        for j in range(count):
            total = 0.0
            for c in range(rows.shape[1]):
                total += rows[first + i, c] * rows[first + j, c]
            out[at + i, at + j] += total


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
    rows, coefficients, prior_sd = constants[0], constants[1], constants[2]
    size, last = len(factor), len(rest_gram) - 1
    penalty, inverse = penalties(sigma, factor, blocks)
    whitener, whitened, root = eliminate(
        sigma, penalty, blocks, lead_gram, lead_cross, rest_gram, constants
    )
    moments, coefficient_moment = _second_moments(sigma, size, blocks, whitener, whitened, root)

    free_rows = rows - len(whitened) - last
    misfit = (root[last, last] / sigma) ** 2
    value = -0.5 * (rows * math.log(2 * math.pi) + misfit) - free_rows * math.log(sigma)
    value -= coefficients * math.log(prior_sd)
    for i in range(last):
        value -= math.log(root[i, i])
    for level in range(len(whitener)):
        for i in range(blocks[0, 1]):
            value += math.log(whitener[level, i, i])

    by_sigma = misfit - free_rows - coefficient_moment / prior_sd**2
    excess = np.dot(penalty, moments)
    for i in range(size):
        for j in range(size):
            excess[i, j] /= sigma * sigma
        by_sigma -= excess[i, i]
    for g in range(len(blocks)):
        for i in range(blocks[g, 0], blocks[g, 0] + blocks[g, 1]):
            value -= blocks[g, 2] * math.log(factor[i, i])
            excess[i, i] -= blocks[g, 2]
    return value, by_sigma / sigma, np.dot(excess, _transposed(inverse))
