"""The uncertainty of slopes, as they would vary with other sentences, readers and words.

It is a sandwich estimate with several kinds of cluster (Cameron, Gelbach & Miller 2011), as in
`models.experiment.crossed`, but for several slopes at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from cuebank.models.experiment.crossed import indicators
from cuebank.models.reading import Codes, Floats
from cuebank.models.scoreboard import Interval


class Source(NamedTuple):
    """What one kind of cluster adds to the covariance of the slopes."""

    covariance: Floats
    freedom: float


def cluster_source(influence: Floats, clusters: Codes, count: float) -> Source:
    """`influence` is each row's part of the slopes. The clusters are worth `count` equal ones."""
    totals = indicators(clusters).T @ influence
    return Source(totals.T @ totals * count / (count - 1), count - 1)


def further_source(influence: Floats, clusters: Codes, cells: Codes, count: float) -> Source:
    """What crossed `clusters` add, beyond the `cells` in which they meet those already counted."""
    whole = cluster_source(influence, clusters, count)
    counted = cluster_source(influence, cells, count)
    sizes, directions = linalg.eigh(whole.covariance - counted.covariance)
    return whole._replace(covariance=(directions * sizes.clip(0)) @ directions.T)


def effective_count(leverage: Floats, clusters: Codes) -> float:
    """How many equal clusters would say as much about the slopes as these do.

    >>> effective_count(np.array([1.0, 1.0, 1.0, 1.0, 0.0]), np.array([0, 0, 1, 1, 2]))
    2.0
    """
    totals = np.bincount(clusters, leverage)
    return float(totals.sum() ** 2 / (totals @ totals))


@dataclass(frozen=True)
class Slopes:
    values: Floats
    sources: Sequence[Source]  # the first is that of the sentences

    def interval(self, weights: Floats) -> Interval:
        """Of a weighted sum of the slopes."""
        covariance, freedom = self._doubt(weights[None])
        return Interval.around(float(weights @ self.values), np.sqrt(covariance.item()), freedom)

    @property
    def p(self) -> float:
        """Whether any slope differs from 0, by Hotelling's test (Tipton & Pustejovsky 2015)."""
        count = len(self.values)
        covariance, freedom = self._doubt(np.eye(count))
        if (left := freedom - count + 1) <= 0:
            return 1.0
        wald = self.values @ linalg.pinvh(covariance) @ self.values
        return float(stats.f.sf(wald * left / (freedom * count), count, left))

    def _doubt(self, weights: Floats) -> tuple[Floats, float]:
        """The covariance of weighted sums, and its degrees of freedom, after Satterthwaite."""
        covariance = weights @ np.sum([one.covariance for one in self.sources], axis=0) @ weights.T
        inverse, noise = linalg.pinvh(covariance), 0.0
        for source in self.sources:
            share = inverse @ weights @ source.covariance @ weights.T
            noise += (share.trace() ** 2 + (share @ share).trace()) / source.freedom
        freedom = len(weights) * (len(weights) + 1) / noise if noise else np.inf
        return covariance, min(freedom, self.sources[0].freedom)
