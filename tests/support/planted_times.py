"""Simulated word means with a planted effect, put through the test as `reading` applies it."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from cuebank.models.reading.columns import lagged
from cuebank.models.reading.gain import assess_totals
from cuebank.models.reading.ladder import Ladder

TESTS = 20  # the predictors that p is corrected for


class Rates(NamedTuple):
    found: float  # with the correction
    found_alone: float  # without it
    covered: float
    estimate: float


class Corpus:
    """The predictor is correlated with the baseline. Sentences differ in speed and in noise."""

    def __init__(self, seed, sentences, *, smoothness=0.3, defined=1.0, tails=30):
        self.random, self.tails = np.random.default_rng(seed), tails
        random = self.random
        self.clusters = np.arange(sentences).repeat(random.integers(4, 25, sentences))
        self.baseline = random.normal(size=(len(self.clusters), 8))
        values = signal.lfilter([1], [1, -smoothness], random.gamma(2, size=len(self.clusters)))
        values += self.baseline[:, 0]
        has = random.random(len(values)) < defined
        values = np.where(has, (values - values[has].mean()) / values[has].std(), 0)
        self.added = np.nan_to_num(lagged(values, np.arange(len(values)), 3))
        self.markers = np.nan_to_num(lagged(1.0 - has, np.arange(len(values)), 3))

    def times(self, size=0.0):
        random, sentences = self.random, self.clusters.max() + 1
        speeds, spreads = random.normal(0, 10, sentences), random.uniform(20, 40, sentences)
        noise = random.standard_t(self.tails, len(self.clusters)) * spreads[self.clusters]
        plain = 300 + 8 * self.baseline.sum(axis=1) + speeds[self.clusters] + noise
        return plain + size * self.added[:, 0]

    def detectable(self):
        ladder = Ladder([self.baseline], self.times(), self.clusters, 0)
        return ladder.detectable(0, self.markers, self.added, 0.05 / TESTS)

    def rates(self, size, corpora):
        """Over fresh noise, with the real flips of signs."""
        ladders = (
            Ladder([self.baseline], self.times(size), self.clusters, 0) for _ in range(corpora)
        )
        totals, slopes = zip(
            *(ladder.compare(0, self.markers, self.added) for ladder in ladders), strict=True
        )
        p = np.array([gain.p for gain in assess_totals(np.column_stack(totals), self.clusters, 0)])
        return Rates(
            np.mean(p * TESTS < 0.05),
            np.mean(p < 0.05),
            np.mean([found.bound >= size for found in slopes]),
            np.mean([found.each[0, 0] for found in slopes]),
        )
