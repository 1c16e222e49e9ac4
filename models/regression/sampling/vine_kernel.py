"""From standard deviations and partial correlations to a covariance factor and back, in Numba.

`values` holds sigma, the partial correlations on a scale from 0 to 1, and the standard deviations.
`cells` are the row and column of each partial correlation, each row's from left to right.
"""

import math

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.regression.sampling.marginal_kernel import Integers, kernel


@kernel
def covariance_factor(values: Floats, cells: Integers) -> Floats:
    deviations = values[1 + len(cells) :]
    factor = np.eye(max(len(deviations), 1))
    for i in range(len(deviations)):
        factor[i, i] = deviations[i]
    for n in range(len(cells)):
        i, j, partial = cells[n, 0], cells[n, 1], 2 * values[1 + n] - 1
        factor[i, j] = partial * factor[i, i]  # of what the earlier columns have left unexplained
        factor[i, i] *= math.sqrt(1 - partial * partial)
    return factor


@kernel
def by_values(
    by_sigma: float, by_factor: Floats, factor: Floats, values: Floats, cells: Integers
) -> Floats:
    """A function's derivatives by the values, given those by sigma and by the factor."""
    edge, slopes = 1 + len(cells), np.empty(len(values))
    slopes[0], deviations, by_deviations = by_sigma, values[edge:], slopes[edge:]
    reach = np.empty(len(deviations))
    for i in range(len(deviations)):
        by_deviations[i], reach[i] = by_factor[i, i] * factor[i, i], factor[i, i]
    for n in range(len(cells) - 1, -1, -1):
        i, j, partial = cells[n, 0], cells[n, 1], 2 * values[1 + n] - 1
        reach[i] /= math.sqrt(1 - partial * partial)
        later = by_deviations[i] * partial / (1 - partial * partial)
        slopes[1 + n] = 2 * (by_factor[i, j] * reach[i] - later)
        by_deviations[i] += by_factor[i, j] * factor[i, j]
    for i in range(len(deviations)):
        by_deviations[i] /= deviations[i]
    return slopes
