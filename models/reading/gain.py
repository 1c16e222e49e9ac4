"""Whether a predictor helps to predict reading times: held-out gain, and effects by lag."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from cuebank.models.reading import Codes, Floats
from cuebank.models.reading.columns import intercept, orthonormal, sum_by
from cuebank.models.reading.held_out import Regression

FOLDS = 10
FLIPS = 9999
FLIPS_AT_ONCE = 4_000_000  # signs in memory


class Gain(NamedTuple):
    """In nats a word. `p` is one-sided: whether the predictor helps."""

    delta_ll: float
    lower: float
    upper: float
    p: float


class Slopes(NamedTuple):
    """Least-squares slopes, each with the ends of its 95% interval."""

    each: Floats  # columns x 3. NaN for a column that is constant, or collinear with earlier ones
    total: Floats  # the same three for their sum

    @property
    def bound(self) -> float:
        """The largest slope, of either sign, that any column's interval allows.

        It needs no correction for the number of columns, since it fails only if the interval of
        the one column with the largest true slope does. It is NaN if the first column has none.
        """
        return np.nan if np.isnan(self.each[0, 0]) else float(np.nanmax(np.abs(self.each)))


def assign_folds(clusters: Codes, seed: int) -> Codes:
    """Whole clusters, which are numbered from 0, go into one fold."""
    return np.random.default_rng(seed).permutation(clusters.max() + 1)[clusters] % FOLDS


def held_out_density(design: Floats, times: Floats, folds: Codes) -> Floats:
    """Each time's Gaussian log density under least squares on the other folds."""
    order, density = np.argsort(folds, kind="stable"), np.empty(len(times))
    density[order] = Regression.of_intercept(folds).extended(design[order]).density(times[order])
    return density


def assess_gain(gains: Floats, clusters: Codes, seed: int, tests: int = 1) -> Gain:
    """The mean, its 95% interval, and a test by flipping signs, with clusters as the units."""
    return assess_totals(sum_by(clusters, gains[:, None]), clusters, seed, tests)[0]


def assess_totals(totals: Floats, clusters: Codes, seed: int, tests: int = 1) -> list[Gain]:
    """The same for each column of `totals`, which are gains summed within each cluster.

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
    misses = totals - np.outer(np.bincount(clusters), means)
    errors = np.linalg.norm(misses, axis=0) * np.sqrt(count / (count - 1)) / len(clusters)
    reach = stats.t.ppf(0.975, count - 1) * errors
    return np.column_stack([means, means - reach, means + reach])


def slopes(controls: Floats, added: Floats, times: Floats, clusters: Codes) -> Floats:
    """For each added column, its slope and 95% interval, robust to clusters."""
    constant = intercept(len(times))
    basis = np.hstack([constant, orthonormal(controls, constant)[0]])
    return robust_slopes(basis, added, times, clusters).each


def robust_slopes(basis: Floats, added: Floats, times: Floats, clusters: Codes) -> Slopes:
    """Beside the controls of which `basis` is an orthonormal basis."""
    new, kept = orthonormal(added, basis)
    errors = times - basis @ (basis.T @ times) - new @ (new.T @ times)
    rows, count = len(times), clusters.max() + 1
    free = max(1, rows - basis.shape[1] - len(kept))
    scores = sum_by(clusters, new * errors[:, None])
    scores *= np.sqrt(count / (count - 1) * (rows - 1) / free)
    found = np.full((added.shape[1] + 1, 3), np.nan)
    if len(kept):
        to_slopes = np.linalg.inv(new.T @ added[:, kept])
        to_slopes = np.vstack([to_slopes, to_slopes.sum(axis=0)])
        means = to_slopes @ (new.T @ times)
        reach = stats.t.ppf(0.975, count - 1) * np.linalg.norm(scores @ to_slopes.T, axis=0)
        found[[*kept, -1]] = np.column_stack([means, means - reach, means + reach])
    return Slopes(found[:-1], found[-1])


def holm(p: Floats) -> Floats:
    """Corrected for the number of tests that were made.

    statsmodels' version collects all garbage in every call, which takes a tenth of a second.

    >>> holm(np.array([0.04, np.nan, 0.01, 0.03])).round(2).tolist()
    [0.06, nan, 0.03, 0.06]
    """
    corrected, order = p.copy(), np.argsort(p)[: np.sum(~np.isnan(p))]
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
