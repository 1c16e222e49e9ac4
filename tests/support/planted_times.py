"""Simulated word means with a planted effect, put through the test as `reading` applies it."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from cuebank.models.reading.clustered import Clusters
from cuebank.models.reading.columns import lagged
from cuebank.models.reading.ladder import Ladder, assess

TESTS = 20  # the predictors that p is corrected for


class Rates(NamedTuple):
    found: float  # with the correction
    found_alone: float  # without it
    covered: float
    estimate: float
    missed: float  # by the interval at the word itself
    by_gain_alone: float  # found with the correction, if the slopes were not tested


def zipf_forms(words, seed=0):
    """As in English, the commonest is about one word in sixteen."""
    weights = 1 / np.arange(2, 2 + words // 2)
    drawn = np.random.default_rng([2, seed]).choice(len(weights), words, p=weights / weights.sum())
    return np.unique(drawn, return_inverse=True)[1]


class Corpus:
    """The predictor is correlated with the baseline. Sentences differ in speed and in noise.

    With `form_sd`, word forms differ in their times by so much, and in the predictor too.
    """

    def __init__(self, seed, sentences, *, smoothness=0.3, defined=1.0, tails=30, form_sd=0):
        self.random, self.tails = np.random.default_rng(seed), tails
        random = self.random
        self.clusters = np.arange(sentences).repeat(random.integers(4, 25, sentences))
        self.baseline = random.normal(size=(len(self.clusters), 8))
        values = signal.lfilter([1], [1, -smoothness], random.gamma(2, size=len(self.clusters)))
        values += self.baseline[:, 0]
        self.forms, self.form_sd = zipf_forms(len(values), seed), form_sd
        if form_sd:
            values += random.normal(0, 1.5, len(values))[self.forms]
        self.words = Clusters(self.clusters, self.forms)
        has = random.random(len(values)) < defined
        values = np.where(has, (values - values[has].mean()) / values[has].std(), 0)
        self.added = np.nan_to_num(lagged(values, np.arange(len(values)), 3))
        self.markers = np.nan_to_num(lagged(1.0 - has, np.arange(len(values)), 3))

    def times(self, size=0.0):
        random, sentences = self.random, self.clusters.max() + 1
        speeds, spreads = random.normal(0, 10, sentences), random.uniform(20, 40, sentences)
        noise = random.standard_t(self.tails, len(self.clusters)) * spreads[self.clusters]
        plain = 300 + 8 * self.baseline.sum(axis=1) + speeds[self.clusters] + noise
        if self.form_sd:
            noise = random.normal(0, self.form_sd, len(plain))[self.forms]
            plain += noise
        return plain + size * self.added[:, 0]

    def detectable(self):
        ladder = Ladder([self.baseline], self.times(), self.words, 0)
        return ladder.detectable(0, self.markers, self.added, 0.05 / TESTS)

    def rates(self, size, corpora):
        """Over fresh noise, with the real flips of signs."""
        ladders = (Ladder([self.baseline], self.times(size), self.words, 0) for _ in range(corpora))
        compared = [ladder.compare(0, self.markers, self.added) for ladder in ladders]
        tests = assess(compared, self.clusters, 0)
        p, p_of_gain = np.array([(gain.p, alone) for gain, alone in tests]).T
        means, lower, upper = np.array([one.slopes.at(0) for one in compared]).T
        return Rates(
            np.mean(p * TESTS < 0.05),
            np.mean(p < 0.05),
            np.mean([one.slopes.bound >= size for one in compared]),
            np.mean(means),
            np.mean((lower > size) | (upper < size)),
            np.mean(p_of_gain * TESTS < 0.05),
        )
