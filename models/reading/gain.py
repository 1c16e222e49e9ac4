"""Whether a predictor helps to predict reading times that the model has not seen."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from cuebank.models.arrays import Codes, Floats

FOLDS = 10
FLIPS = 9999
FLIPS_AT_ONCE = 4_000_000  # signs in memory


class Gain(NamedTuple):
    """In nats a word. `p` is one-sided: whether the predictor helps."""

    delta_ll: float
    lower: float
    upper: float
    p: float


def assign_folds(clusters: Codes, seed: int) -> Codes:
    """Whole clusters, which are numbered from 0, go into one fold."""
    return np.random.default_rng(seed).permutation(clusters.max() + 1)[clusters] % FOLDS


def assess_totals(totals: Floats, clusters: Codes, seed: int, tests: int = 1) -> list[Gain]:
    """The mean gain, its 95% interval, and a test by flipping signs, for each column of `totals`.

    Those are gains summed within each cluster.
    There are enough flips for a p to stay small when it is corrected for so many `tests`.
    """
    flips, count = max(FLIPS, 199 * tests), len(totals)
    totals = np.where(np.abs(totals) < 1e-10, 0, totals)  # two equal models differ by rounding
    random, step = np.random.default_rng(seed), max(1, FLIPS_AT_ONCE // count)
    as_large = np.zeros(totals.shape[1])
    for first in range(0, flips, step):
        flipped = random.integers(2, size=(min(step, flips - first), count), dtype=bool)
        as_large += (flipped @ totals <= 0).sum(axis=0)  # flipping these did not lower the sum
    found = np.column_stack([mean_gains(totals, clusters), (as_large + 1) / (flips + 1)])
    return [Gain(*row) for row in found.tolist()]


def mean_gains(totals: Floats, clusters: Codes) -> Floats:
    """A row for each column of `totals`: the gain a word, and the ends of its 95% interval."""
    count = len(totals)
    means = totals.sum(axis=0) / len(clusters)
    residuals = totals - np.outer(np.bincount(clusters), means)
    errors = np.linalg.norm(residuals, axis=0) * np.sqrt(count / (count - 1)) / len(clusters)
    margin = stats.t.ppf(0.975, count - 1) * errors
    return np.column_stack([means, means - margin, means + margin])


def holm(p: Floats) -> Floats:
    """Corrected for the number of tests that were made.

    statsmodels' version collects all garbage in every call, which takes a tenth of a second.

    >>> holm(np.array([0.04, np.nan, 0.01, 0.03])).round(2).tolist()
    [0.06, nan, 0.03, 0.06]
    """
    corrected, order = p.copy(), np.argsort(p)[: np.sum(~np.isnan(p))]
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
