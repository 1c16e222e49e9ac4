"""The baseline regression of an experiment, in a form to which predictors are quickly added.

Every reader and every item has an intercept at each region. These are projected out of the times
and of all columns, and a trial's regions are then whitened, so that what remains is least squares
with errors of variance 1.

Arrays of rows are units x regions x columns. The units are the trials, and after them one unit for
each item, which holds the differences between items. Those tell the baseline what length and
frequency do. Without them it would learn that from the conditions alone, and take the whole cost
of an ungrammatical "were" for the cost of one more letter.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from cuebank.models.arrays import Codes, Floats
from cuebank.models.experiment.crossed import Trials, group_effects, without_groups
from cuebank.models.groups import group_means, members

LEAST_FREEDOM = 5  # that a variance is estimated from
# Models compute in float32, so values that differ by a smaller share than this are the same.
ROUNDING = 1e-5
_LEAST_NEW = 1e-4  # of a column's size, that must differ from the columns before it
_LEAST_NOISE = 1e-3  # in log time; only simulated times have less
_LEAST_EIGENVALUE = 0.02  # of the correlations between regions


@dataclass(frozen=True)
class Baseline:
    trials: Trials
    is_timed: NDArray[np.bool_]  # trials x regions, without regions that have too few times
    whiteners: list[tuple[Codes, Floats]]  # trials that lack the same regions, and their matrix
    noise: float  # the typical residual standard deviation
    outcome: Floats  # units x regions
    basis: Floats  # orthonormal

    @classmethod
    def of(cls, trials: Trials, of_words: Floats, of_order: Floats) -> "Baseline":
        """The covariates are trials x regions x columns, each with one slope for all regions."""
        is_timed = ~np.isnan(trials.log_times)
        is_timed &= freedom_by_region(trials) >= LEAST_FREEDOM
        words, order = (_standardised(values, is_timed) for values in (of_words, of_order))
        within, of_items = _split(trials, np.dstack([trials.log_times, words, order]), is_timed)
        of_items[..., 1 + words.shape[2] :] = 0  # items hardly differ in their order
        covariance = _covariance(within, is_timed, freedom_by_region(trials))
        whiteners = _whiteners(covariance, is_timed)
        noise = float(np.sqrt(covariance.diagonal()[is_timed.any(axis=0)].mean()))
        least = noise * np.sqrt(trials.item_count / len(is_timed)) / 2
        rows = np.concatenate([_whitened(within, whiteners), _between_items(of_items, least)])
        basis = _orthonormal(rows[..., 1:], rows[..., :0], _floor(is_timed, noise))
        return cls(trials, is_timed, whiteners, noise, rows[..., 0], basis)

    def columns(self, values: Floats) -> Floats:
        """Rows for predictors that are sentences x columns: each with a slope at each region."""
        trials, (count, regions) = self.trials, self.is_timed.shape
        spread = np.zeros((count, regions, regions, values.shape[1]))
        for region, rows in enumerate(self.is_timed.T):
            if rows.any():
                groups = [trials.readers[rows], trials.items[rows]]
                given = values[trials.sentences[rows]]
                spread[rows, region, region] = without_groups(given, groups)
        whitened = _whitened(spread.reshape(count, regions, -1), self.whiteners)
        return np.pad(whitened, [(0, trials.item_count), (0, 0), (0, 0)])

    def new_directions(self, columns: Floats, basis: Floats) -> Floats:
        """An orthonormal basis of what `columns` add to `basis`. It may be empty."""
        return _orthonormal(columns, basis, _floor(self.is_timed, self.noise))


def freedom_by_region(trials: Trials) -> Codes:
    """How many times each region has beyond its readers' and its items' intercepts."""
    return np.array(
        [
            rows.sum() + 1 - len(set(trials.readers[rows])) - len(set(trials.items[rows]))
            for rows in ~np.isnan(trials.log_times).T
        ]
    )


def within_items(values: Floats, item_of: Codes) -> tuple[Floats, float]:
    """Each sentence's distance from its item's mean, in units of their spread, and that spread.

    A missing value counts as its item's mean. The spread is 0 if nothing varies within items.
    """
    distances = np.nan_to_num(values - group_means(values, item_of)[item_of])
    distances[abs(distances) <= ROUNDING * np.nan_to_num(abs(values))] = 0
    spread = float(np.sqrt(np.mean(distances**2)))
    return distances / (spread or 1), spread


def _standardised(covariates: Floats, is_timed: NDArray[np.bool_]) -> Floats:
    known = covariates[is_timed]
    varies = np.ptp(known, axis=0) > 0
    return (covariates - known.mean(axis=0))[..., varies] / known.std(axis=0)[varies]


def _split(trials: Trials, values: Floats, is_timed: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The values without readers' and items' intercepts, and the items' intercepts."""
    within = np.zeros_like(values)
    of_items = np.full((trials.item_count, *values.shape[1:]), np.nan)
    for region, rows in enumerate(is_timed.T):
        if rows.any():
            readers, items = trials.readers[rows], trials.items[rows]
            centred = values[rows, region] - values[rows, region].mean(axis=0)
            by_reader, by_item = group_effects(centred, [readers, items])
            within[rows, region] = centred - by_reader[readers] - by_item[items]
            of_items[items, region] = by_item[items]
    return within, of_items


def _residuals(rows: Floats) -> tuple[Floats, int]:
    """Of the first column on the others, and the number of slopes that this took."""
    slopes, _, rank, _ = np.linalg.lstsq(rows[:, 1:], rows[:, 0], rcond=_LEAST_NEW)
    return rows[:, 0] - rows[:, 1:] @ slopes, int(rank)


def _covariance(within: Floats, is_timed: NDArray[np.bool_], freedom: Codes) -> Floats:
    """Of the baseline's errors at the regions of one trial."""
    errors = np.zeros(is_timed.shape)
    errors[is_timed] = _residuals(within[is_timed])[0]
    squares = (errors**2).sum(axis=0)
    deviations = np.sqrt(squares / freedom.clip(1)).clip(_LEAST_NOISE)
    shared = (errors**2).T @ is_timed  # each region's squares, in the trials that have another
    correlations = errors.T @ errors / np.sqrt(shared * shared.T).clip(1e-300)
    np.fill_diagonal(correlations, 1)
    sizes, directions = np.linalg.eigh(correlations)
    correlations = directions * sizes.clip(_LEAST_EIGENVALUE) @ directions.T
    return correlations * np.outer(deviations, deviations)


def _whiteners(covariance: Floats, is_timed: NDArray[np.bool_]) -> list[tuple[Codes, Floats]]:
    patterns, codes = np.unique(is_timed, axis=0, return_inverse=True)
    found = []
    for pattern, rows in zip(patterns, members(codes), strict=True):
        matrix, block = np.zeros_like(covariance), np.ix_(pattern, pattern)
        if pattern.any():
            matrix[block] = linalg.inv(linalg.cholesky(covariance[block], lower=True))
        found.append((rows, matrix))
    return found


def _whitened(values: Floats, whiteners: list[tuple[Codes, Floats]]) -> Floats:
    whitened = np.empty_like(values)
    for rows, matrix in whiteners:
        whitened[rows] = matrix @ values[rows]
    return whitened


def _between_items(of_items: Floats, least_deviation: float) -> Floats:
    """The items' intercepts, with variance 1. They are 0 if they are too few to show a variance.

    Each region has a mean of its own, and so has each item, if there are enough to spare.
    """
    is_known, scaled = ~np.isnan(of_items[..., 0]), np.zeros_like(of_items)
    items, regions = np.nonzero(is_known)
    for groups in ([regions, items], [regions]):
        rows = without_groups(of_items[is_known], groups)
        errors, slopes = _residuals(rows)
        freedom = len(rows) - slopes - 1 - sum(len(set(codes)) - 1 for codes in groups)
        if freedom >= LEAST_FREEDOM:
            deviation = float(np.sqrt(errors @ errors / freedom))
            scaled[is_known] = rows / max(deviation, least_deviation)
            break
    return scaled


def _floor(is_timed: NDArray[np.bool_], noise: float) -> float:
    """The size below which nothing is left of a standardised column, once it is whitened."""
    return float(_LEAST_NEW * np.sqrt(is_timed.sum()) / noise)


def _orthonormal(columns: Floats, basis: Floats, floor: float) -> Floats:
    units, regions, count = columns.shape
    known, rest = basis.reshape(units * regions, -1), columns.reshape(units * regions, count)
    rest = rest - known @ (known.T @ rest)
    squares, directions = np.linalg.eigh(rest.T @ rest)
    kept = squares > floor**2
    return (rest @ (directions[:, kept] / np.sqrt(squares[kept]))).reshape(units, regions, -1)
