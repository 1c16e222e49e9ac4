"""A predictor's effect on single trials, and its held-out gain.

The model has an intercept for each reader and a random intercept for each word. All columns are
constant within a word, so it is fitted to weighted word means, and no matrix of trials by columns
is ever built. A binary outcome has a logistic model of the population's mean, fitted in the same
way to its working values (Liang & Zeger 1986).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, sparse, special

from cuebank.models.arrays import Codes, Floats
from cuebank.models.groups import group_means
from cuebank.models.reading.clustered import (
    Clusters,
    Slopes,
    VarianceComponent,
    effective_count,
    further_source,
)
from cuebank.models.reading.gain import FOLDS, assign_folds

FEWEST_SENTENCES = 10  # in effect, in which the predictor varies; fewer give no honest interval
MOST_STEPS = 25
SETTLED = 1e-3  # the root mean square of a step, in standard deviations of the outcome
LARGEST_LOGIT = 10.0  # a reader who never regresses would otherwise drift without end
_COLLINEAR = 1e-10  # as a share of variance


@dataclass(frozen=True)
class Trials:
    """Codes count from 0. Word means are the trials of one reader."""

    values: Floats
    readers: Codes
    words: Codes
    sentence_of: Codes  # of each word
    form_of: Codes  # of each word: the same code for every "the"
    is_binary: bool = False

    @cached_property
    def reader_count(self) -> int:
        return int(self.readers.max()) + 1

    @cached_property
    def readings(self) -> Codes:
        """For each trial, which reading of a sentence by a reader it is part of."""
        return pd.factorize(self.sentence_of[self.words] * self.reader_count + self.readers)[0]

    def of_words(self, rows: Codes) -> "Trials":
        """The trials of these words alone, which are numbered in that order."""
        words = pd.Index(rows).get_indexer(pd.Index(self.words))
        is_kept = words >= 0
        readers, sentences, forms = (
            pd.factorize(codes)[0]
            for codes in (self.readers[is_kept], self.sentence_of[rows], self.form_of[rows])
        )
        return Trials(
            self.values[is_kept], readers, words[is_kept], sentences, forms, self.is_binary
        )

    def by_word(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.words, values), float)

    def by_reader(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.readers, values), float)


class Effect(NamedTuple):
    """In the outcome's unit for a unit of the predictor. All is NaN if it cannot be estimated."""

    gain: float = np.nan  # in held-out nats a trial
    slopes: Slopes = Slopes()


@dataclass(frozen=True)
class _Fit:
    linear: Floats  # each trial's prediction, as a logit if the outcome is binary
    errors: Floats  # of each trial, on that scale
    weights: Floats  # of each trial, which are lower where it shares its word with many
    coefficients: Floats
    inverse: Floats  # of the columns' weighted sums of squares and products


def estimate_effect(trials: Trials, controls: Floats, added: Floats, seed: int) -> Effect:
    """A predictor's slopes on single trials beyond the controls, and its held-out gain.

    `controls` and `added` have a row for each word, and every word must have a trial.

    `added` has a column for each lag.
    """
    if not (len(trials.values) and np.ptp(trials.values)):
        return Effect()
    controls = _standardised(controls)
    lags = _estimable(controls, added)
    if not len(lags) or len(controls) < 2 * (controls.shape[1] + len(lags)):
        return Effect()
    unit = added[:, lags].std(axis=0)
    columns = np.hstack([controls, (added[:, lags] - added[:, lags].mean(axis=0)) / unit])
    fit = _fit(trials, columns)
    word_weights, tested = trials.by_word(fit.weights), slice(controls.shape[1], None)

    # What a word's error does to the slopes, and the part of the predictor that no control has.
    influence = columns @ fit.inverse
    unique = influence[:, tested] @ linalg.pinvh(fit.inverse[tested, tested])
    leverage = word_weights * np.einsum("wc,wc->w", influence, columns)
    influence = influence[:, tested]
    information = word_weights * np.einsum("wc,wc->w", influence, unique)
    sentences = effective_count(information, trials.sentence_of)
    if sentences < FEWEST_SENTENCES or _follows_readers(trials, unique):
        return Effect()

    # A logit becomes a probability by the curve's mean slope, which is the mean variance.
    scale = (np.mean(_variance(fit.linear)) if trials.is_binary else 1) / unit
    sources = _sources(trials, fit, influence * scale, leverage, information)
    gain = _held_out_gain(trials, fit, unique, fit.coefficients[tested], seed)
    return Effect(gain, Slopes(lags.tolist(), fit.coefficients[tested] * scale, sources))


def _standardised(columns: Floats) -> Floats:
    """With an intercept first, and without the constant columns."""
    varied = columns[:, np.ptp(columns, axis=0) > 0]
    varied = varied - varied.mean(axis=0)
    return np.column_stack([np.ones(len(columns)), varied / varied.std(axis=0)])


def _inverse(gram: Floats) -> Floats:
    return linalg.pinvh(gram, rtol=_COLLINEAR / len(gram))


def _estimable(controls: Floats, added: Floats) -> Codes:
    """The added columns that neither the controls nor the added columns before them determine."""
    centred = added - added.mean(axis=0)
    rest = centred - controls @ (_inverse(controls.T @ controls) @ (controls.T @ centred))
    kept: list[int] = []
    for lag, column in enumerate(rest.T):
        new = column - rest[:, kept] @ np.linalg.lstsq(rest[:, kept], column)[0]
        if np.ptp(added[:, lag]) and new @ new > 1e-8 * (centred[:, lag] @ centred[:, lag]):
            kept.append(lag)
    return np.array(kept, np.intp)


def _follows_readers(trials: Trials, unique: Floats) -> bool:
    """Whether the predictor differs mostly between readers, whose intercepts take its effect."""
    values = unique.sum(axis=1)[trials.words]
    means = group_means(values, trials.readers)[trials.readers]
    return bool(means.var() > values.var() / 2)


def _variance(logits: Floats) -> Floats:
    chances = special.expit(logits)
    return chances * (1 - chances)


def _working(trials: Trials, linear: Floats) -> tuple[Floats, Floats]:
    """Each trial's error on the scale of the linear predictor, and its precision."""
    if not trials.is_binary:
        return trials.values - linear, np.ones(len(linear))
    precision = _variance(linear)
    return (trials.values - special.expit(linear)) / precision, precision


def _fit(trials: Trials, columns: Floats) -> _Fit:
    """Updates in turn the readers' intercepts, the words' variance, and the coefficients."""
    words, readers, mean = trials.words, trials.readers, trials.values.mean()
    of_readers, coefficients = np.zeros(trials.reader_count), np.zeros(columns.shape[1])
    coefficients[0] = special.logit(mean) if trials.is_binary else mean
    linear, of_words = np.full(len(words), coefficients[0]), np.zeros(len(columns))
    for _ in range(MOST_STEPS):
        errors, precision = _working(trials, linear)
        moves = trials.by_reader(precision * (errors - of_words[words]))
        moves /= trials.by_reader(precision)
        moves = moves.clip(-1, 1) if trials.is_binary else moves  # a full step may overshoot
        errors -= moves[readers]
        of_readers += moves

        sizes = trials.by_word(precision)
        means = trials.by_word(precision * errors) / sizes
        kept = 1 / (1 + sizes * _variance_ratio(trials, errors, precision, sizes, means))
        weighted = columns * np.sqrt(kept * sizes)[:, None]
        inverse = _inverse(weighted.T @ weighted)
        step = inverse @ (columns.T @ (kept * sizes * means))
        coefficients += step
        of_words = (1 - kept) * (means - columns @ step)

        before, linear = linear, of_readers[readers] + (columns @ coefficients)[words]
        if trials.is_binary:
            linear = linear.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        if precision @ (linear - before) ** 2 <= SETTLED**2 * (precision @ errors**2):
            break
    errors = _working(trials, linear)[0]
    return _Fit(linear, errors, precision * kept[words], coefficients, inverse)


def _variance_ratio(
    trials: Trials, errors: Floats, precision: Floats, sizes: Floats, means: Floats
) -> float:
    """The words' variance over the residual one, by the moments of an analysis of variance."""
    freedom = len(errors) - len(means)
    if freedom < 1:
        return 0.0
    within = precision @ (errors - means[trials.words]) ** 2 / freedom
    between = (sizes @ means**2 - len(means) * within) / sizes.sum()
    return float(max(between, 0) / max(within, 1e-6 * between, np.finfo(float).tiny))


def _sources(
    trials: Trials, fit: _Fit, influence: Floats, leverage: Floats, information: Floats
) -> list[VarianceComponent]:
    """Of the slopes' variance. `information` is how much each word says about them."""
    words, totals = trials.words, trials.by_word(fit.weights * fit.errors)
    sources = Clusters(trials.sentence_of, trials.form_of).sources(
        influence, totals, leverage, information
    )
    word_weights = trials.by_word(fit.weights)
    shares = fit.weights * (information / word_weights)[words]
    if (count := effective_count(shares, trials.readers)) > 1.5:
        # Without the word's own effect, which all its readers share, readers' slopes show.
        centred = fit.weights * (fit.errors - (totals / word_weights)[words])
        of_trials = influence[words] * centred[:, None]
        sources.append(further_source(of_trials, trials.readers, trials.readings, count))
    return sources


def _held_out_gain(trials: Trials, fit: _Fit, unique: Floats, slopes: Floats, seed: int) -> float:
    """Each trial is predicted with the slopes that other readers give in the other folds.

    `unique` is the part of the predictor that the controls do not have. Those stay as fitted.
    """
    words, count = trials.words, len(slopes)
    readers = trials.reader_count
    cells = assign_folds(trials.sentence_of, seed)[words] * readers + trials.readers
    effect = (unique @ slopes)[words]

    def of_others(by_trial: Floats, by_word: Floats) -> Floats:
        summing = sparse.coo_array((by_trial, (cells, words)), (FOLDS * readers, len(unique)))
        sums = (summing @ by_word).reshape(FOLDS, readers, -1)
        other_folds = sums.sum(axis=0) - sums
        others = other_folds.sum(axis=1, keepdims=True) - other_folds
        return (others if readers > 1 else other_folds).reshape(FOLDS * readers, -1)

    squares = of_others(
        fit.weights, (unique[:, :, None] * unique[:, None]).reshape(len(unique), -1)
    )
    products = of_others(fit.weights * (fit.errors + effect), unique)
    inverses = np.linalg.pinv(squares.reshape(-1, count, count), 1e-8, hermitian=True)
    held_out = np.einsum("cij,cj->ci", inverses, products)
    without = fit.linear - effect
    with_it = without + np.einsum("tc,tc->t", unique[words], held_out[cells])
    if trials.is_binary:
        sign = 2 * trials.values - 1
        return float(np.mean(special.log_expit(sign * with_it) - special.log_expit(sign * without)))
    before, after = (np.mean((trials.values - each) ** 2) for each in (without, with_it))
    return float(np.log(before / after) / 2)
