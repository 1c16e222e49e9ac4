"""Simulated readers of running text, for the tests on single trials and at retrieval sites."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cuebank.models.reading.columns import lagged
from cuebank.models.reading.sites import SiteRegions
from cuebank.models.reading.trials import Trials, estimate_effect

MS_PER_LOGIT = 100


@dataclass
class Reading:
    """Times are skewed, a third of the words are skipped, and everything has its own effect."""

    seed: int
    sentences: int = 100
    readers: int = 14
    is_binary: bool = False
    slope_sd: float = 0  # of readers' slopes for the predictor
    spelling_sd: float = 0  # of the effects that every token of a word shares

    def __post_init__(self):
        self.random = random = np.random.default_rng(self.seed)
        self.sentence = np.arange(self.sentences).repeat(random.integers(8, 20, self.sentences))
        self.places = np.arange(count := len(self.sentence))
        self.spelling = (5000 ** random.random(count)).astype(int)  # by Zipf's law
        self.length = random.normal(size=count)

    def predictor(self):
        """It follows length, and is alike within a sentence and for one spelling."""
        parts = self.length + self._of(self.sentence) + self._of(self.spelling)
        return (parts + self._of(self.places)) / 2

    def lags(self, values):
        return np.nan_to_num(lagged(values, self.places, 3))

    def trials(self, effects, varying=0):
        """`effects` are each word's extra ms. Readers differ in their slopes for `varying`."""
        random, shape = self.random, (len(self.places), self.readers)
        of_words = effects + 20 * self.length + 30 * self._of(self.places)
        of_words += 15 * self._of(self.sentence) + self.spelling_sd * self._of(self.spelling)
        means = of_words[:, None] + random.normal(0, 50, self.readers)
        means += np.outer(varying, random.normal(0, self.slope_sd, self.readers))
        means += random.normal(0, 20, (self.sentences, self.readers))[self.sentence]
        self.chances = special.expit(means / MS_PER_LOGIT - 1.5)
        is_read = random.random(shape) > 1 / 3
        is_read[self.places, random.integers(self.readers, size=shape[0])] = True
        if self.is_binary:
            values = 1.0 * (random.random(shape) < self.chances)
        else:
            values = means + random.lognormal(5.5, 0.5, shape)
        words, readers = np.nonzero(is_read)
        return Trials(values[is_read], readers, words, self.sentence, self.spelling, self.is_binary)

    def on_trials(self, size=0):
        """The predictor adds two thirds of `size` at its word, and a third at the next."""
        added = self.lags(self.predictor())
        trials = self.trials(added[:, :2] @ [2 * size / 3, size / 3], added[:, 0])
        return estimate_effect(trials, self.lags(self.length), added, self.seed)

    def at_sites(self, size=0, of_distance=np.zeros_like, hold_distance=True):
        """A distractor adds half of `size` at the cue, and half at the next word."""
        random, count = self.random, len(self.places)
        distances = np.where(random.random(count) < 0.15, random.geometric(0.25, count), np.nan)
        # The count rises with distance along a curve, so a straight line could not stand in for it.
        counts = random.binomial(np.nan_to_num(distances - 1).astype(int).clip(max=4), 0.5)
        regions = SiteRegions(distances, self.places)
        added = regions.at_cues(counts)
        effects = added @ [size / 2, size / 2, 0]
        effects += self.lags(of_distance(distances))[:, :3] @ [1, 0.5, 0.25]
        rows = np.flatnonzero(regions.is_inside)
        held = regions.distance_columns(rows) if hold_distance else regions.at_cues(distances)[rows]
        controls = np.hstack([self.lags(self.length)[rows], held])
        trials = self.trials(effects, added[:, 0]).of_words(rows)
        return estimate_effect(trials, controls, added[rows], self.seed)

    def _of(self, groups):
        return self.random.normal(size=groups.max() + 1)[groups]
