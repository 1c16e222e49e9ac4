"""The smallest effect that the held-out test would detect, found by planting effects."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from cuebank.models.arrays import Codes, Floats
from cuebank.models.groups import sum_by
from cuebank.models.reading.clustered import POWER, Clusters
from cuebank.models.reading.held_out import Regression

SIMULATIONS = 200
TIMES_AT_ONCE = 2_000_000  # simulated times in memory
LARGEST_POWER_OF_TWO, HALVINGS = 8, 10  # the sizes that are tried, in standard errors


def detectable_effect(
    without: Regression,
    with_it: Regression,
    column: Floats,
    times: Floats,
    clusters: Clusters,
    level: float,
    seed: int,
) -> float:
    """The slope of `column` at which the gain has p < `level` in 80% of simulated corpora.

    A simulated corpus has the real held-out errors, with random signs for units and forms.
    That removes any real effect, and keeps the noise as it is. The result is NaN if no slope would
    do, or if the baseline already holds the column.
    """
    unique_size = np.linalg.norm(without.residuals(column))
    if unique_size <= 1e-7 * np.linalg.norm(column):
        return np.nan
    # Residuals of a fit to all the rows would be smaller than the noise, and promise too much.
    noise, random = with_it.fit(times[:, None]).errors, np.random.default_rng(seed)
    error = noise.std() / unique_size
    step, smallest = max(1, TIMES_AT_ONCE // len(times)), []
    for first in range(0, SIMULATIONS, step):
        count = min(step, SIMULATIONS - first)
        simulated = clusters.flipped(noise, clusters.signs(count, random))
        before, after = (
            _densities(model, simulated, error * column, clusters.units)
            for model in (without, with_it)
        )
        low, high = np.zeros(count), np.full(count, float(LARGEST_POWER_OF_TWO))
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            is_found = _is_clear(after(2**middle) - before(2**middle), level)
            low, high = np.where(is_found, low, middle), np.where(is_found, middle, high)
        smallest.append(high)
    needed = np.quantile(np.concatenate(smallest), POWER, method="higher")
    return float(error * 2**needed) if needed < LARGEST_POWER_OF_TWO else np.nan


def _densities(
    model: Regression, times: Floats, effect: Floats, clusters: Codes
) -> Callable[[Floats], Floats]:
    """Clusters x sets of held-out log densities, as a function of each set's multiple of `effect`.

    Errors are linear in the times, so their squares are quadratic in the multiple, and one fit
    serves every size. A constant that all models share is left out.
    """
    plain, planted = model.fit(times), model.fit(effect[:, None])
    pairs = [(plain, plain), (plain, planted), (planted, planted)]
    squares = [sum_by(clusters, first.errors * second.errors) for first, second in pairs]
    variances = [model.covariances(*pair) for pair in pairs]
    counts, folds = np.bincount(clusters)[:, None], np.empty(clusters.max() + 1, np.intp)
    folds[clusters] = np.arange(len(model.sizes)).repeat(model.sizes)

    def at(size: Floats) -> Floats:
        square, variance = (a + size * (2 * b + size * c) for a, b, c in (squares, variances))
        return -(counts * np.log(variance)[folds] + square / variance[folds]) / 2

    return at


def _is_clear(totals: Floats, level: float) -> np.ndarray:
    """Whether flipping the signs of each column would give p < `level`.

    The flipped sums are nearly normal. Cornish and Fisher's term allows for their short tails.
    """
    squares = totals**2
    variance, z = squares.sum(axis=0), stats.norm.isf(level)
    with np.errstate(invalid="ignore"):  # a gain of exactly 0 is not clear
        kurtosis = -2 * (squares**2).sum(axis=0) / variance**2
    return totals.sum(axis=0) > (z + kurtosis * (z**3 - 3 * z) / 24) * np.sqrt(variance)
