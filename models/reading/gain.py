"""Whether a predictor helps to predict reading times: held-out gain, and effects by lag."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from cuebank.models.reading import Codes, Floats
from cuebank.models.reading.columns import independent_columns

FOLDS = 10
LEAST_SHARE = 0.01  # of a term's variation, that the training folds must hold to estimate it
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


def held_out_density(design: Floats, times: Floats, folds: Codes) -> Floats:
    """Each time's Gaussian log density under least squares on the other folds.

    A combination of columns that varies almost only in the held-out fold, such as a marker of one
    word, cannot be estimated from the others. It is left out, since it would predict wildly.
    """
    columns = _with_intercept(stats.zscore(design[:, independent_columns(design)]))
    basis = linalg.qr(columns, mode="economic")[0]
    density = np.empty(len(times))
    for fold in range(FOLDS):
        held = folds == fold
        centred = times - times[~held].mean()
        # The basis is orthonormal, so the eigenvalues are the other folds' shares of the variation.
        gram = np.eye(basis.shape[1]) - basis[held].T @ basis[held]
        weights = linalg.pinvh(gram, atol=LEAST_SHARE) @ (basis.T @ np.where(held, 0, centred))
        errors = centred - basis @ weights
        density[held] = stats.norm.logpdf(errors[held], scale=np.sqrt(np.mean(errors[~held] ** 2)))
    return density


def assess_gain(gains: Floats, clusters: Codes, seed: int, tests: int = 1) -> Gain:
    """The mean, its 95% interval, and a test by flipping signs, with clusters as the units.

    There are enough flips for a p to stay small when it is corrected for so many `tests`.
    """
    flips = max(FLIPS, 199 * tests)
    totals, mean = np.bincount(clusters, gains), float(gains.mean())
    count, misses = len(totals), totals - mean * np.bincount(clusters)
    error = np.linalg.norm(misses) * np.sqrt(count / (count - 1)) / len(gains)
    reach = float(stats.t.ppf(0.975, count - 1) * error)
    random, as_large, step = np.random.default_rng(seed), 0, max(1, FLIPS_AT_ONCE // count)
    for first in range(0, flips, step):
        flipped = random.integers(2, size=(min(step, flips - first), count), dtype=bool)
        as_large += int((flipped @ totals <= 0).sum())  # flipping these did not lower the sum
    return Gain(mean, mean - reach, mean + reach, (as_large + 1) / (flips + 1))


def slopes(controls: Floats, added: Floats, times: Floats, clusters: Codes) -> Floats:
    """For each added column, its slope and 95% interval, robust to clusters.

    They are NaN for a column that is constant, or collinear with those before it.
    """
    from statsmodels.regression.linear_model import OLS

    design = np.hstack([controls, added])
    kept = independent_columns(design)
    model = OLS(times, _with_intercept(design[:, kept]))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
    found = np.full((design.shape[1], 3), np.nan)
    found[kept] = np.column_stack([fit.params, fit.conf_int()])[1:]
    return found[controls.shape[1] :]


def holm(p: Floats) -> Floats:
    """Corrected for the number of tests that were made.

    statsmodels' version collects all garbage in every call, which takes a tenth of a second.

    >>> holm(np.array([0.04, np.nan, 0.01, 0.03])).round(2).tolist()
    [0.06, nan, 0.03, 0.06]
    """
    corrected, order = p.copy(), np.argsort(p)[: np.sum(~np.isnan(p))]
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def _with_intercept(design: Floats) -> Floats:
    return np.column_stack([np.ones(len(design)), design])
