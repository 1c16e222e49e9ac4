"""A search of all heads, tested by doing it again on times whose link to the heads is broken.

The permutation is Freedman and Lane's, with signs in place of shuffling: the baseline's residuals
are flipped, a whole unit at a time. Each residual keeps its size and its neighbours, so the test
allows for unequal variances and for any correlation within a unit. What the tokens of a word form
share is flipped a form at a time, since heads know the form, and a mix of them can learn it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cuebank.models.arrays import Codes, Floats
from cuebank.models.reading.clustered import POWER, Signs, Slopes, fit_slopes
from cuebank.models.reading.gain import FOLDS, mean_gains
from cuebank.models.reading.selection import Choice, HeadSearch, Sample

KINDS = ("head", "mix")
PERMUTATIONS = 999
PASSAGES = 40  # the units of a corpus that has fewer texts than folds
SETS_AT_ONCE, FLIPPED_AT_ONCE = 200, 25
PLANTED, PLANTED_AND_FLIPPED = 100, 200  # simulated corpora, for each size that is tried
FOR_BOUND = 200
SIZE_STEP, MOST_SIZES = 1.5, 12
TIE = 1e-9  # flipping every unit gives the same gain, but for rounding


class GainTest(NamedTuple):
    """A held-out gain in nats a word. `p` is corrected for all that was tried on the corpus."""

    delta_ll: float
    lower: float
    upper: float
    p: float
    p_uncorrected: float


class SearchResult(NamedTuple):
    """What the search of one measure found."""

    tests: dict[str, GainTest]  # by kind
    each: Floats  # heads x 3: each head's own held-out gain, and the ends of its interval
    choices: list[Choice]  # without each fold, and then on the whole corpus


def held_out_units(texts: Codes, sentences: Codes) -> Codes:
    """Whole texts. If they are too few, runs of consecutive sentences of about equal number."""
    if texts.max() + 1 >= FOLDS:
        return texts
    count = sentences.max() + 1
    return np.asarray(sentences * min(PASSAGES, count) // count, np.intp)


def search_heads(
    selections: Sequence[HeadSearch], times: Floats, seed: int, permutations: int = PERMUTATIONS
) -> list[SearchResult]:
    """For each measure, the held-out gain of its best head and of a mix, with corrected p values.

    `selections` has one for each measure, all of one sample.
    """
    sample = selections[0].sample
    residuals = sample.beyond_baseline(times)
    by_word = [one.word_gains(residuals) for one in selections]
    chosen = np.array([[gains.head, gains.mix] for gains in by_word]).reshape(-1, len(times))
    permuted = _permuted(partial(_gains, selections), sample, residuals, seed, permutations)
    tests = iter(_test(sample, chosen, permuted))
    return [
        SearchResult(
            {kind: next(tests) for kind in KINDS},
            mean_gains(sample.totals(gains.each), sample.units),
            selection.choices(residuals),
        )
        for selection, gains in zip(selections, by_word, strict=True)
    ]


def assess_carried(sample: Sample, carried: Floats, times: Floats, seed: int) -> list[GainTest]:
    """The held-out gains of heads and mixes that were chosen on another corpus.

    `carried` is words x choices x lags, chosen elsewhere. Only each lag's slope is fitted.
    """
    selection, residuals = HeadSearch(sample, carried), sample.beyond_baseline(times)
    permuted = _permuted(lambda t: selection.gains(t).each, sample, residuals, seed, PERMUTATIONS)
    return _test(sample, selection.word_gains(residuals).each, permuted)


def _permuted(
    gains: Callable[[Floats], Floats], sample: Sample, residuals: Floats, seed: int, count: int
) -> Floats:
    """The gains of `count` permutations, with a column for each."""
    random, batches = np.random.default_rng(seed), []
    for first in range(0, count, SETS_AT_ONCE):
        signs = sample.clusters.signs(min(SETS_AT_ONCE, count - first), random)
        batches.append(
            gains(sample.beyond_baseline(sample.clusters.flipped(residuals[:, None], signs)))
        )
    return np.hstack(batches)


def _test(sample: Sample, by_word: Floats, permuted: Floats) -> list[GainTest]:
    """A gain is corrected by ranking it among each permutation's largest (Westfall and Young).

    A loss is no evidence, however rare it is among the permutations, so its p is 1.
    """
    found = mean_gains(sample.totals(by_word), sample.units)

    def p(rivals: Floats) -> Floats:
        as_large = (rivals >= found[:, :1] * (1 - TIE)).sum(axis=1)
        return np.where(found[:, 0] > 0, (as_large + 1) / (permuted.shape[1] + 1), 1.0)

    rows = np.column_stack([found, p(permuted.max(axis=0)), p(permuted)])
    return [GainTest(*row) for row in rows.tolist()]


def _gains(selections: Sequence[HeadSearch], times: Floats) -> Floats:
    """A row for each measure and kind, and a column for each set of times."""
    return np.vstack([selection.gains(times)[1:] for selection in selections])


def slopes_of_each(sample: Sample, heads: Iterable[Floats], times: Floats) -> list[Slopes]:
    """Each head is words x lags."""
    return [fit_slopes(sample.basis, head, times, sample.clusters) for head in heads]


def mix_bound(
    selection: HeadSearch, values: Floats, times: Floats, gain: float, seed: int
) -> float:
    """The slope at which a random mix would gain more than `gain` in 97.5% of simulated corpora.

    The chosen mix's own interval would rule nothing out, since that mix may be only noise.
    """
    random = np.random.default_rng(seed)
    noise, effects = _simulated(selection.sample, [values], times, "mix", FOR_BOUND, random)

    def margin(size: float) -> float:
        return float(np.quantile(selection.gains(noise + size * effects).mix, 0.025)) - max(gain, 0)

    return _root(margin, noise, effects)


def detectable_by_search(
    selections: Sequence[HeadSearch],
    values: Sequence[Floats],
    times: Floats,
    kind: str,
    level: float,
    seed: int,
) -> float:
    """The slope at which the search has p < `level` in 80% of simulated corpora, or else NaN.

    `values` has each measure's words x heads, in standard deviations. A simulated corpus has the
    real residuals with random signs, and an effect of a random head or mix of a random measure.
    Flipping does not remove all of a planted effect, least of all when units are few, so the gain
    that the search must beat is found from flips of the planted corpora.
    """
    sample, random = selections[0].sample, np.random.default_rng(seed)
    count = PLANTED + PLANTED_AND_FLIPPED
    noise, effects = _simulated(sample, values, times, kind, count, random)
    signs = sample.clusters.signs(PLANTED_AND_FLIPPED, random)

    def margin(size: float) -> float:
        planted = size * effects
        planted += noise
        for first in range(0, PLANTED_AND_FLIPPED, FLIPPED_AT_ONCE):
            sets = slice(first, first + FLIPPED_AT_ONCE)
            some = planted[:, PLANTED:][:, sets]
            some[:] = sample.clusters.flipped(some, Signs(*(one[:, sets] for one in signs)))
        best = _gains(selections, planted).max(axis=0)
        to_beat = max(0.0, float(np.quantile(best[PLANTED:], 1 - level)))
        return float(np.quantile(best[:PLANTED], 1 - POWER)) - to_beat

    return _root(margin, noise, effects)


def _simulated(
    sample: Sample,
    values: Sequence[Floats],
    times: Floats,
    kind: str,
    count: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The noise of `count` corpora, and an effect to plant in each, both beyond the baseline."""
    effects = sample.beyond_baseline(planted_effects(values, kind, count, random))
    # Residuals are smaller than the noise, by as much as the baseline has fitted of it.
    rows, terms = sample.basis.shape
    residuals = sample.beyond_baseline(times[:, None]) * np.sqrt(rows / (rows - terms))
    noise = sample.clusters.flipped(residuals, sample.clusters.signs(count, random))
    return sample.beyond_baseline(noise), effects


def planted_effects(
    values: Sequence[Floats], kind: str, count: int, random: np.random.Generator
) -> Floats:
    """Words x `count`: random heads, or mixes with normal weights, in standard deviations."""
    effects, measures = np.empty((len(values[0]), count)), random.integers(len(values), size=count)
    for measure, heads in enumerate(values):
        weights = random.normal(size=(heads.shape[1], (measures == measure).sum()))
        if kind == "head":
            weights = (weights == weights.max(axis=0)).astype(float)
        effects[:, measures == measure] = heads @ weights
    return effects / effects.std(axis=0).clip(min=TIE)


def _root(margin: Callable[[float], float], noise: Floats, effects: Floats) -> float:
    """Steps to where the margin changes sign. A gain is nearly linear in the size's square."""
    if not (unique_size := float(np.median(np.linalg.norm(effects, axis=0)))) > 1e-5:
        return np.nan
    at_size = margin(size := 8 * float(noise.std()) / unique_size)
    for _ in range(MOST_SIZES):
        other = size / SIZE_STEP if at_size > 0 else size * SIZE_STEP
        if ((at_other := margin(other)) > 0) != (at_size > 0):
            return float(np.sqrt((size**2 * at_other - other**2 * at_size) / (at_other - at_size)))
        size, at_size = other, at_other
    return np.nan
