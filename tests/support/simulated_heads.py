"""Made-up heads and times, for testing the search of all heads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from planted_times import zipf_forms
from scipy import signal, stats

from cuebank.models.reading import search
from cuebank.models.reading.clustered import Clusters
from cuebank.models.reading.columns import lagged
from cuebank.models.reading.selection import HeadSearch, Sample

NOISE_SD = 30
# With 19 permutations, p is 0.05 only if the gain beats them all, so the test has its full level.
PERMUTATIONS = 19


@dataclass
class Simulated:
    baseline: np.ndarray
    heads: list  # each measure's words x heads x lags
    texts: np.ndarray
    sentences: np.ndarray
    forms: np.ndarray

    @cached_property
    def selections(self):
        units, baseline = search.held_out_units(self.texts, self.sentences), self.baseline
        if units is not self.texts:
            baseline = np.hstack([baseline, np.eye(self.texts.max() + 1)[self.texts]])
        sample = Sample.of(baseline, Clusters(units, self.forms), 0)
        return [HeadSearch(sample, heads) for heads in self.heads]

    @property
    def at_word(self):
        return [heads[:, :, 0] for heads in self.heads]

    def times(self, seed, awkward=False, form_sd=0):
        """They follow only the baseline.

        Awkward noise is skewed, correlated from word to word (0.6) and larger at some words and in
        some texts, and each text has an offset. Word forms differ by `form_sd`.
        """
        random, count = np.random.default_rng([1, seed]), self.texts.max() + 1
        noise = random.normal(size=len(self.texts))
        if awkward:
            noise = signal.lfilter([1], [1, -0.6], stats.zscore(np.exp(0.7 * noise)))
            noise *= np.exp(0.3 * stats.zscore(self.baseline[:, 0]).clip(-3, 3))
            noise *= random.lognormal(0, 0.3, count)[self.texts]
            noise = noise / noise.std() + 0.5 * (random.exponential(size=count) - 1)[self.texts]
        noise += random.normal(0, form_sd / NOISE_SD, len(noise))[self.forms]
        return 300 + 20 * stats.zscore(self.baseline[:, 0]) + NOISE_SD * noise

    def detectable(self, kind, seed, awkward=False):
        times = self.times(seed, awkward)
        return search.detectable_by_search(self.selections, self.at_word, times, kind, 0.05, seed)

    def claims(self, times, seed, permutations=PERMUTATIONS):
        found = search.search_heads(self.selections, times, seed, permutations)
        return min(test.p for one in found for test in one.tests.values()) <= 0.05


def simulate(seed=0, texts=20, words=40, heads=6, lags=1, measures=1, by_form=False):
    """Heads are correlated with each other, with the baseline, within a text, and `by_form`."""
    random, rows = np.random.default_rng(seed), texts * words
    text, place = np.divmod(np.arange(rows), words)
    baseline, kept = random.normal(size=(rows, 4)), place >= lags

    forms = zipf_forms(rows, seed)

    def measure():
        common = signal.lfilter([1], [1, -0.5], random.normal(size=(rows, 3)), axis=0)
        shared = np.hstack([baseline[:, :1], common]) @ random.normal(0, 0.4, (4, heads))
        own = random.normal(size=(rows, heads)) + random.normal(0, 0.4, (texts, heads))[text]
        if by_form:
            own += random.normal(0, 1.5, (rows, heads))[forms]
        values = stats.zscore(shared + own)
        return np.stack([lagged(head, place, lags)[kept] for head in values.T], axis=1)

    sentences = np.unique(np.arange(rows)[kept] // 10, return_inverse=True)[1]
    values, codes = [measure() for _ in range(measures)], pd.factorize(forms[kept])[0]
    return Simulated(baseline[kept], values, text[kept], sentences, codes)
