"""Effects in milliseconds: people's by item, how reliable those are, and a predictor's scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cuebank.models.arrays import Codes, Floats
from cuebank.models.experiment.crossed import StandardError, Trials, group_effects
from cuebank.models.groups import group_means
from cuebank.models.intervals import Interval
from cuebank.models.reading.columns import independent_columns

SPLITS = 200
LEAST_ITEMS = 4  # for a correlation
# Fewer fillers, or fewer of their words for each slope, give no scale worth having.
LEAST_FILLERS, WORDS_PER_SLOPE = 5, 3


def by_item(trials: Trials, of_sentences: Floats, weights: Floats) -> Floats:
    """A contrast in each item. It is NaN in one that lacks a condition of the contrast."""
    grid = np.full((trials.item_count, len(weights)), np.nan)
    grid[trials.item_of, trials.condition_of] = of_sentences
    return grid[:, weights != 0] @ weights[weights != 0]


@dataclass(frozen=True)
class Region:
    """People's times at one region, with each reader's own speed taken out."""

    trials: Trials
    log_times: Floats

    @classmethod
    def of(cls, trials: Trials, log_times: Floats) -> "Region":
        rows, adjusted = ~np.isnan(log_times), log_times.copy()
        if rows.any():
            readers, centred = trials.readers[rows], log_times[rows] - log_times[rows].mean()
            groups = [readers, trials.items[rows]]
            speeds = group_effects(centred, groups, trials.conditions[rows])[0][readers]
            adjusted[rows] -= speeds - speeds.mean()
        return cls(trials, adjusted)

    @cached_property
    def typical(self) -> float:
        """The geometric mean, in ms."""
        return float(np.exp(group_means(self.log_times, np.zeros_like(self.trials.readers))[0]))

    @cached_property
    def log_means(self) -> Floats:
        """Of each sentence."""
        return group_means(self.log_times, self.trials.sentences)

    def item_effects(self, weights: Floats) -> Floats:
        return by_item(self.trials, np.exp(self.log_means), weights)

    def effect(self, weights: Floats) -> Interval:
        """In ms, between geometric means, over the items that have all of the conditions."""
        trials = self.trials
        is_whole = ~np.isnan(by_item(trials, self.log_means, weights))
        if (count := is_whole.sum()) < 2:
            return Interval()
        log_means = np.where(is_whole[trials.item_of], self.log_means, np.nan)
        in_ms = weights * np.nan_to_num(np.exp(group_means(log_means, trials.condition_of)))
        error = self._error(in_ms / count, is_whole)
        return Interval.around(in_ms.sum(), *error)

    def _error(self, slopes: Floats, is_whole: np.ndarray) -> StandardError:
        """Of a sum over the whole items of their sentences' log means, each times its slope."""
        trials, is_timed = self.trials, ~np.isnan(self.log_times)
        sizes = np.bincount(trials.sentences, is_timed).clip(1)[trials.sentences]
        deviations = slopes[trials.conditions] * (self.log_times - self.log_means[trials.sentences])
        shares = np.where(is_whole[trials.items] & is_timed, deviations / sizes, 0)
        return trials.error_of_sum(shares, by_item(trials, self.log_means, slopes)[is_whole])

    def condition_means(self) -> tuple[Floats, Floats]:
        """Geometric means, and their standard errors within readers and items, in ms."""
        trials, count = self.trials, self.trials.condition_count
        means = group_means(self.log_times, trials.conditions, count)
        rest = self.log_times - means[trials.conditions]
        rest -= group_means(rest, trials.items)[trials.items]
        sizes = np.bincount(trials.conditions, ~np.isnan(rest), count)
        errors = np.sqrt(group_means(rest**2, trials.conditions, count) / (sizes - 1).clip(1))
        return np.exp(means), np.exp(means) * errors

    def reliabilities(self, contrasts: Floats, seed: int) -> Floats:
        """Of the by-item effects of each row of weights, from random halves of the readers.

        It is the mean correlation between the halves with Spearman and Brown's correction, and at
        least 0. Its root is the correlation that a perfect predictor would have with the effects.
        """
        trials, random = self.trials, np.random.default_rng(seed)
        readers, sentences = int(trials.readers.max()) + 1, len(trials.item_of)
        halves = np.empty((SPLITS, 2, sentences))
        for split in halves:
            half = (random.permutation(readers) % 2)[trials.readers]
            means = group_means(self.log_times, half * sentences + trials.sentences, 2 * sentences)
            split[:] = np.exp(means).reshape(2, sentences)
        grid = np.full((SPLITS, 2, trials.item_count, trials.condition_count), np.nan)
        grid[:, :, trials.item_of, trials.condition_of] = halves
        found = np.array([_mean_correlation(grid[..., w != 0] @ w[w != 0]) for w in contrasts])
        return 2 * found.clip(0) / (1 + found.clip(0))


def _mean_correlation(effects: Floats) -> float:
    """`effects` are splits x 2 x items. Each split uses the items that both halves have."""
    is_shared = ~np.isnan(effects).any(axis=1, keepdims=True)
    counts = is_shared.sum(axis=2, keepdims=True)
    known = np.where(is_shared, effects, 0)
    centred = is_shared * (known - known.sum(axis=2, keepdims=True) / counts.clip(1))
    sizes = np.linalg.norm(centred, axis=2).prod(axis=1)
    if not (is_usable := (counts.ravel() >= LEAST_ITEMS) & (sizes > 0)).any():
        return np.nan
    return float(np.mean(centred.prod(axis=1).sum(axis=1)[is_usable] / sizes[is_usable]))


@dataclass(frozen=True)
class Conversion:
    """Milliseconds for a unit of a predictor, at its own region and at each one after it."""

    slopes: Floats
    covariance: Floats
    freedom: int

    @classmethod
    def of(
        cls, log_times: Floats, lagged: Floats, controls: Floats, sentences: Codes
    ) -> "Conversion | None":
        """From the fillers' regions, with sentences as units (van Schijndel & Linzen 2021).

        `lagged` has the predictor at each region and at those before it. None if they are too few.
        """
        from statsmodels.regression.linear_model import OLS

        rows = ~np.isnan(np.column_stack([log_times, lagged, controls])).any(axis=1)
        design, lags = np.hstack([controls, lagged])[rows], lagged.shape[1]
        fillers = len(set(sentences[rows]))
        if fillers < LEAST_FILLERS or rows.sum() < WORDS_PER_SLOPE * design.shape[1]:
            return None
        kept = independent_columns(design)
        if (kept >= controls.shape[1]).sum() < lags:
            return None
        model = OLS(log_times[rows], np.column_stack([np.ones(rows.sum()), design[:, kept]]))
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": sentences[rows]})
        typical = np.exp(log_times[rows].mean())
        covariance = typical**2 * fit.cov_params()[-lags:, -lags:]
        return cls(typical * fit.params[-lags:], covariance, fillers - 1)

    def error(self, differences: Floats) -> StandardError:
        """Of the effect that these differences in the lagged predictor would have."""
        return StandardError(
            float(np.sqrt(differences @ self.covariance @ differences)), self.freedom
        )


def predicted_effect(item_effects: Floats, of_scale: StandardError) -> Interval:
    """The mean over items, as uncertain as the choice of items and the scale together."""
    if len(known := item_effects[~np.isnan(item_effects)]) < 2:
        return Interval()
    error = np.sqrt(known.var(ddof=1) / len(known) + of_scale.size**2)
    return Interval.around(known.mean(), error, min(len(known) - 1, of_scale.freedom))
