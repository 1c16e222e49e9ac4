"""The uncertainty of slopes, as they would vary with other sentences, word forms and readers.

It is a sandwich estimate with several kinds of cluster (Cameron, Gelbach & Miller 2011). What all
the tokens of a form share does not average out as sentences are added, so forms are one kind.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from cuebank.models.arrays import Codes, Floats
from cuebank.models.groups import sum_by
from cuebank.models.intervals import Interval
from cuebank.models.reading.columns import orthonormal

POWER = 0.8


class VarianceComponent(NamedTuple):
    """What one kind of cluster adds to the covariance of the slopes."""

    covariance: Floats
    freedom: float


def _totals(influence: Floats, clusters: Codes) -> Floats:
    """Slopes x clusters."""
    return np.array([np.bincount(clusters, column) for column in influence.T])


def cluster_source(influence: Floats, clusters: Codes, count: float) -> VarianceComponent:
    """What one kind of cluster contributes to the covariance of the slopes.

    `influence` is each row's part of the slopes. The clusters are worth `count` equal ones.
    """
    totals = _totals(influence, clusters)
    return VarianceComponent(totals @ totals.T * count / (count - 1), count - 1)


def further_source(
    influence: Floats, clusters: Codes, cells: Codes, count: float
) -> VarianceComponent:
    """What crossed `clusters` add, beyond the `cells` in which they meet those already counted."""
    whole = cluster_source(influence, clusters, count)
    counted = cluster_source(influence, cells, count)
    sizes, directions = np.linalg.eigh(whole.covariance - counted.covariance)
    return whole._replace(covariance=(directions * sizes.clip(0)) @ directions.T)


def effective_count(information: Floats, clusters: Codes) -> float:
    """How many equal clusters would say as much about the slopes as these do.

    >>> effective_count(np.array([1.0, 1.0, 1.0, 1.0, 0.0]), np.array([0, 0, 1, 1, 2]))
    2.0
    """
    totals = np.bincount(clusters, information)
    return float(totals.sum() ** 2 / (totals @ totals))


class Signs(NamedTuple):
    """Random ones, with a column for each set of times."""

    of_units: Floats
    of_forms: Floats


@dataclass(frozen=True)
class Clusters:
    """Each word's unit, such as its sentence, and its form. Codes count from 0 without gaps."""

    units: Codes
    forms: Codes  # the same for every "the"

    def sources(
        self, influence: Floats, errors: Floats, leverage: Floats, information: Floats
    ) -> list[VarianceComponent]:
        """`influence` is words x slopes: what an error of 1 at a word does to each slope."""
        # A fit comes nearer to a word that weighs much in it, so its error looks too small.
        parts = influence * (errors / np.sqrt(np.maximum(1 - leverage, 0.01)))[:, None]
        units = max(effective_count(information, self.units), 2)
        # A form's own effect counts with the square of its tokens, so a few common forms dominate.
        by_form = (_totals(influence, self.forms) ** 2).sum(axis=0) + 1e-100
        forms = max(effective_count(by_form, np.arange(len(by_form))), 2)
        return [
            cluster_source(parts, self.units, units),
            further_source(parts, self.forms, self._cells, forms),
        ]

    def signs(self, count: int, random: np.random.Generator) -> Signs:
        sizes = self.units.max() + 1, self.forms.max() + 1
        return Signs(*(random.choice([-1.0, 1.0], (size, count)) for size in sizes))

    def flipped(self, errors: Floats, signs: Signs) -> Floats:
        """Noise like `errors`, which are words x one set or every set, but tied to no predictor.

        What the tokens of a form share takes the form's sign, and the rest takes the unit's.
        """
        sizes = np.bincount(self.forms)[:, None]
        means = sum_by(self.forms, errors) / sizes
        between = (sizes * means**2).sum(axis=0)
        repeats = len(errors) - len(sizes)
        within = (np.einsum("ws,ws->s", errors, errors) - between) / max(repeats, 1)
        of_forms = (between - len(sizes) * within).clip(0) / len(errors)
        if not (repeats and len(sizes) > 1):
            of_forms *= 0
        # The share of a mean's variance that is the form's. The roots keep both parts' variances.
        share = sizes * of_forms / (sizes * of_forms + within.clip(np.finfo(float).tiny))
        rest = errors - (means * (1 - np.sqrt(1 - share)))[self.forms]
        noise = signs.of_units[self.units]
        noise *= rest
        noise += (means * np.sqrt(share) * signs.of_forms)[self.forms]
        return noise

    @cached_property
    def _cells(self) -> Codes:
        return pd.factorize(self.units * len(self.units) + self.forms)[0]


@dataclass(frozen=True)
class Slopes:
    """Of a predictor's lags. All is NaN for a lag that is constant, or collinear with others."""

    lags: Sequence[int] = ()  # those that have a value
    values: Floats = field(default_factory=lambda: np.empty(0))
    sources: Sequence[VarianceComponent] = ()  # the first is that of the units

    def at(self, lag: int) -> Interval:
        return self._interval(np.equal(self.lags, lag)) if lag in self.lags else Interval()

    @property
    def total(self) -> Interval:
        return self._interval(np.ones(len(self.lags))) if self.lags else Interval()

    @property
    def bound(self) -> float:
        """The largest slope, of either sign, that any lag's interval allows.

        It needs no correction for the number of lags, since it fails only if the interval of the
        one lag with the largest true slope does. It is NaN if the word itself has no slope.
        """
        return float(np.abs(list(map(self.at, self.lags))).max()) if 0 in self.lags else np.nan

    @property
    def bound_total(self) -> float:
        """The same for the sum of the slopes."""
        return float(np.abs(self.total).max())

    @property
    def p(self) -> float:
        """Whether any slope differs from 0, by Hotelling's test (Tipton & Pustejovsky 2015)."""
        if not self.lags:
            return np.nan
        weights, freedom = self._joint_test
        if freedom <= 0:
            return 1.0
        count = len(self.lags)
        return float(special.fdtrc(count, freedom, self.values @ weights @ self.values / count))

    def detectable(self, level: float) -> float:
        """The slope at the word itself at which `p` is below `level` in 80% of corpora."""
        if 0 not in self.lags:
            return np.nan
        (weights, freedom), count = self._joint_test, len(self.lags)
        if freedom <= 0 or weights[0, 0] <= 0:
            return np.nan
        needed = special.ncfdtrinc(count, freedom, 1 - POWER, stats.f.isf(level, count, freedom))
        return float(np.sqrt(needed / weights[0, 0]))

    @cached_property
    def _joint_test(self) -> tuple[Floats, float]:
        """The weights of the slopes' products in the statistic, and its residual freedom."""
        covariance, freedom = self._covariance(np.eye(len(self.lags)))
        left = freedom - len(self.lags) + 1
        return np.linalg.pinv(covariance, hermitian=True) * left / freedom, left

    def _interval(self, weights: np.ndarray) -> Interval:
        covariance, freedom = self._covariance(weights[None].astype(float))
        return Interval.around(float(weights @ self.values), np.sqrt(covariance.item()), freedom)

    def _covariance(self, weights: Floats) -> tuple[Floats, float]:
        """That of weighted sums, and its degrees of freedom, after Satterthwaite."""
        parts = [weights @ source.covariance @ weights.T for source in self.sources]
        covariance = np.sum(parts, axis=0)
        inverse, noise = np.linalg.pinv(covariance, hermitian=True), 0.0
        for part, source in zip(parts, self.sources, strict=True):
            share = inverse @ part
            noise += (share.trace() ** 2 + (share @ share).trace()) / source.freedom
        freedom = len(weights) * (len(weights) + 1) / noise if noise else np.inf
        return covariance, min(freedom, self.sources[0].freedom)


def fit_slopes(basis: Floats, added: Floats, times: Floats, clusters: Clusters) -> Slopes:
    """By least squares, beside the controls of which `basis` is an orthonormal basis."""
    new, kept = orthonormal(added, basis)
    if not len(kept):
        return Slopes()
    errors = times - basis @ (basis.T @ times) - new @ (new.T @ times)
    influence = new @ np.linalg.inv(new.T @ added[:, kept]).T
    information = np.einsum("wc,wc->w", new, new)
    leverage = information + np.einsum("wc,wc->w", basis, basis)
    sources = clusters.sources(influence, errors, leverage, information)
    return Slopes(kept.tolist(), times @ influence, sources)
