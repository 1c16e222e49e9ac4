"""Contrasts between kinds of site, with other features held constant, for many outcomes at once.

It is least squares with an indicator for every value of every feature. Sites of one article are
alike, so the standard errors are clustered by article (Liang & Zeger 1986). The rows are read twice
in batches, and never held, so memory does not grow with their number.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats

from cuebank.models.arrays import Floats

FEWEST_CLUSTERS = 20  # on each side of a contrast; with fewer, clustered errors are far too small
_ROUNDING = 1e-7


class Batch(NamedTuple):
    indicators: NDArray[np.intp]  # sites x features: the column of the design that is 1 for each
    outcomes: Floats  # sites x outcomes; NaN where a site has no value
    clusters: NDArray[np.object_]  # sites of one cluster are neighbours, also across two batches


class Estimates(NamedTuple):
    """Each array is outcomes x contrasts. A contrast that cannot be estimated is NaN."""

    mean: Floats
    error: Floats
    lower: Floats
    upper: Floats
    p: Floats
    sites: NDArray[np.int64]  # on the contrast's two sides, with a last axis for those


@dataclass
class _Group:
    """Outcomes that have values at the same sites, and so share their design."""

    outcomes: list[int]
    counts: Floats  # of the sites in each column
    freedom: float  # the share of the sites that the fit leaves over
    coefficients: Floats  # columns x outcomes
    influence: Floats  # columns x contrasts
    is_estimable: NDArray[np.bool_]


def estimate_contrasts(
    batches: Callable[[], Iterable[Batch]], columns: int, sides: NDArray[np.intp]
) -> Estimates:
    """Every contrast on every outcome, with clustered standard errors.

    `sides` has a row for each contrast: the two columns of the design that it compares.
    """
    groups = _fit(batches(), columns, sides)
    shape = (sum(len(group.outcomes) for group in groups), len(sides))
    mean, freedom, sites = np.empty(shape), np.empty(shape), np.empty((*shape, 2), np.int64)
    squares, clusters = _clustered_squares(batches(), columns, sides, groups, shape)
    for group in groups:
        level, against = group.coefficients[sides.T]
        mean[group.outcomes] = np.where(group.is_estimable, (level - against).T, np.nan)
        freedom[group.outcomes], sites[group.outcomes] = group.freedom, group.counts[sides]
    fewest = clusters.min(axis=-1)
    mean[(fewest < FEWEST_CLUSTERS) | (freedom <= 0)] = np.nan
    # The rarer side limits what is known, so it sets the degrees of freedom.
    degrees = np.maximum(fewest - 1, 1)
    error = np.sqrt(squares * (degrees + 1) / degrees / np.maximum(freedom, _ROUNDING))
    is_exact = (error < _ROUNDING) & (np.abs(mean) < _ROUNDING)
    mean[is_exact] = error[is_exact] = 0
    error[np.isnan(mean)] = np.nan
    margin = stats.t.ppf(0.975, degrees) * error
    p = 2 * stats.t.sf(np.abs(mean) / np.maximum(error, _ROUNDING), degrees)
    return Estimates(mean, error, mean - margin, mean + margin, p, sites)


def _design(indicators: NDArray[np.intp], columns: int) -> sparse.csr_array:
    sites, features = indicators.shape
    parts = (np.ones(indicators.size), indicators.ravel(), np.arange(sites + 1) * features)
    return sparse.csr_array(parts, shape=(sites, columns))


def _fit(batches: Iterable[Batch], columns: int, sides: NDArray[np.intp]) -> list[_Group]:
    sums, features = np.zeros((columns, 1)), 1
    # Outcomes that have had values at the same sites so far, and the Gram matrix of those sites.
    alike: list[tuple[list[int], sparse.csr_array]] = []
    for batch in batches:
        design, has_value = _design(batch.indicators, columns), ~np.isnan(batch.outcomes)
        sums, features = sums + design.T @ np.nan_to_num(batch.outcomes), batch.indicators.shape[1]
        alike = alike or [(list(range(sums.shape[1])), sparse.csr_array((columns, columns)))]
        divided = []
        for outcomes, gram in alike:
            for same in _by_gaps(outcomes, has_value):
                present = design[has_value[:, same[0]]]
                divided.append((same, gram + present.T @ present))
        alike = divided
    contrasts = np.zeros((columns, len(sides)))
    contrasts[sides.T, np.arange(len(sides))] = [[1], [-1]]

    def fitted(outcomes: list[int], gram: Floats) -> _Group:
        inverse = np.linalg.pinv(gram, 1e-11, hermitian=True)
        sites, influence = np.trace(gram) / features, inverse @ contrasts
        freedom = 1 - np.vdot(inverse, gram) / sites if sites else 0.0
        is_estimable = np.abs(gram @ influence - contrasts).max(axis=0) < 1e-4
        coefficients = inverse @ sums[:, outcomes]
        counts = gram.diagonal().copy()  # a view would keep the whole matrix in memory
        return _Group(outcomes, counts, round(freedom, 6), coefficients, influence, is_estimable)

    return [fitted(outcomes, gram.toarray()) for outcomes, gram in alike]


def _by_gaps(outcomes: list[int], has_value: NDArray[np.bool_]) -> list[list[int]]:
    groups: dict[bytes, list[int]] = {}
    for outcome in outcomes:
        groups.setdefault(has_value[:, outcome].tobytes(), []).append(outcome)
    return list(groups.values())


def _clustered_squares(
    batches: Iterable[Batch],
    columns: int,
    sides: NDArray[np.intp],
    groups: list[_Group],
    shape: tuple[int, int],
) -> tuple[Floats, NDArray[np.int64]]:
    """The sum of each cluster's squared influence, and how many clusters each side has."""
    squares, clusters = np.zeros(shape), np.zeros((*shape, 2), np.int64)
    # For each cluster: its influence, and its sites on either side.
    unfinished, last = np.zeros((1, *shape, 3)), None

    def add(totals: Floats) -> None:
        squares[:] += (totals[..., 0] ** 2).sum(axis=0)
        clusters[:] += (totals[..., 1:] > 0).sum(axis=0)

    for batch in (batch for batch in batches if len(batch.clusters)):
        design, terms = (
            _design(batch.indicators, columns),
            np.empty((len(batch.clusters), *shape, 3)),
        )
        for group in groups:
            residuals = batch.outcomes[:, group.outcomes] - design @ group.coefficients
            leverage = design @ group.influence
            terms[..., 0][:, group.outcomes] = (
                np.nan_to_num(residuals)[..., None] * leverage[:, None]
            )
        is_on_side = (batch.indicators[:, :, None, None] == sides).any(axis=1)
        terms[..., 1:] = ~np.isnan(batch.outcomes)[..., None, None] & is_on_side[:, None]
        firsts = np.flatnonzero(np.append(True, batch.clusters[1:] != batch.clusters[:-1]))
        totals = np.add.reduceat(terms, firsts)
        if batch.clusters[0] == last:
            totals[0] += unfinished[0]
        else:
            add(unfinished)
        add(totals[:-1])
        unfinished, last = totals[-1:], batch.clusters[-1]
    add(unfinished)
    return squares, clusters
