"""How much better a predictor makes the baseline at new items, read by new readers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from cuebank.models.arrays import Floats
from cuebank.models.experiment.baseline import Baseline
from cuebank.models.experiment.crossed import StandardError
from cuebank.models.groups import group_means, indicators, members
from cuebank.models.intervals import Interval
from cuebank.models.reading.gain import Gain

# A slope that only the held-out trials could estimate is left near 0, and cannot predict wildly.
# Any other slope shrinks by about this share.
RIDGE = 0.01
NO_GAIN = Gain(0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Model:
    """The baseline, with any predictors that were added. Losses are in nats."""

    baseline: Baseline
    basis: Floats
    newest: int = 0  # how many columns of the basis the last predictor added

    @classmethod
    def of(cls, baseline: Baseline) -> "Model":
        return cls(baseline, baseline.basis)

    def extended(self, columns: Floats) -> "Model":
        added = self.baseline.new_directions(columns, self.basis)
        return Model(self.baseline, np.dstack([self.basis, added]), added.shape[2])

    @property
    def errors(self) -> Floats:
        """Units x regions, when all units are fitted."""
        outcome = self.baseline.outcome
        return outcome - self.basis @ np.tensordot(outcome, self.basis, 2)

    @cached_property
    def fitted_loss(self) -> Floats:
        """Of each unit."""
        return (self.errors**2).sum(axis=1) / 2

    @cached_property
    def held_out_loss(self) -> Floats:
        """Of each unit, under the slopes that the other items give with the other readers.

        Each fit is solved from sums of squares and products: those of all units, less the item's,
        less the reader's, plus those of the trials that were thereby taken away twice.
        """
        trials, size = self.baseline.trials, self.basis.shape[2]
        rows = np.dstack([self.basis, self.baseline.outcome])
        total = _products(rows) + RIDGE * np.eye(size + 1)
        by_reader = np.array([_products(rows[read]) for read in members(trials.readers)])
        loss = np.empty(len(rows))
        for between, of_item in enumerate(members(trials.items), len(trials.items)):
            held = rows[units := np.append(of_item, between)]
            sums = np.repeat((total - _products(held))[None], len(held), axis=0)
            readers, place = np.unique(trials.readers[of_item], return_inverse=True)
            shared = held[:-1].transpose(0, 2, 1) @ held[:-1]
            if len(readers) < len(of_item):
                shared = indicators(place).T @ shared.reshape(len(of_item), -1)
                shared = shared.reshape(len(readers), size + 1, size + 1)[place]
            sums[:-1] += shared - by_reader[trials.readers[of_item]]
            slopes = np.linalg.solve(sums[:, :size, :size], sums[:, :size, size:])
            loss[units] = ((held[..., size:] - held[..., :size] @ slopes) ** 2).sum(axis=(1, 2)) / 2
        return loss

    @cached_property
    def leverage(self) -> Floats:
        """How much each item says about the last predictor."""
        newest = self.basis[..., self.basis.shape[2] - self.newest :]
        return _by_item(self.baseline, (newest**2).sum(axis=(1, 2)))


def _products(rows: Floats) -> Floats:
    flat = rows.reshape(-1, rows.shape[2])
    return flat.T @ flat


def _by_item(baseline: Baseline, of_units: Floats) -> Floats:
    items = baseline.trials.items
    return np.bincount(items, of_units[: len(items)]) + of_units[len(items) :]


def _error(baseline: Baseline, of_units: Floats, leverage: Floats) -> StandardError:
    """Of a sum over units. A predictor that varies in few items has few degrees of freedom."""
    trials, items = baseline.trials, leverage.sum() ** 2 / (leverage @ leverage)
    return trials.error_of_sum(of_units[: len(trials.items)], _by_item(baseline, of_units), items)


def gain(model: Model, over: Model) -> Gain:
    """In nats a trial, of a `model` that extends `over`. The p is one-sided.

    A gain grows with the square of an effect, and so its error grows with the gain. The interval
    and the test are therefore made for the root of the gain in the fitted trials, whose error is
    steady. The optimism of that fit, which the held-out trials show, is then taken off again.
    """
    if not model.newest:
        return NO_GAIN
    count = len(model.baseline.is_timed)
    held_out = float((over.held_out_loss - model.held_out_loss).sum())
    of_units = over.fitted_loss - model.fitted_loss
    fitted = max(float(of_units.sum()), held_out, 1e-12)
    optimism = fitted - held_out
    error, freedom = _error(model.baseline, of_units, model.leverage)
    root = np.sqrt(fitted)
    root_error = max(error / (2 * root), 1e-12)
    margin = stats.t.ppf(0.975, freedom) * root_error
    lower, upper = (max(root + side * margin, 0) ** 2 - optimism for side in (-1, 1))
    p = stats.t.sf((root - np.sqrt(optimism)) / root_error, freedom)
    return Gain(held_out / count, float(lower / count), float(upper / count), float(p))


@dataclass(frozen=True)
class Record:
    """What is kept of a model to compare it with others."""

    held_out_loss: Floats
    leverage: Floats


def difference(baseline: Baseline, one: Record, other: Record) -> Gain:
    """How much more `one` gains than `other`, in nats a trial. The p is two-sided."""
    gains = other.held_out_loss - one.held_out_loss
    if abs(gains).max() < 1e-4:  # one predictor is the other in another unit
        return NO_GAIN
    error, freedom = _error(baseline, gains, one.leverage + other.leverage)
    p, count = 2 * stats.t.sf(abs(gains.sum()) / error, freedom), len(baseline.is_timed)
    return Gain(*Interval.around(gains.sum() / count, error / count, freedom), float(p))


def ceiling(baseline: Baseline) -> Interval:
    """The gain of a predictor that knew every sentence's true mean, in nats a trial.

    It is how much the sentences of an item differ, beyond what their readers' noise explains. That
    is the agreement between two halves of the readers, averaged over every way of halving them.
    """
    trials = baseline.trials
    errors, between = np.split(Model.of(baseline).errors, [len(trials.items)])
    by_item = _taken_by_words(between, baseline.basis[len(errors) :])
    for values in np.where(baseline.is_timed, errors, np.nan).T:
        means = group_means(values, trials.sentences)
        if not (is_seen := ~np.isnan(means)).any():
            continue
        sizes = np.bincount(trials.sentences, ~np.isnan(values))
        if (freedom := sizes.sum() - is_seen.sum()) < 1:
            return Interval()
        noise = np.nansum((values - means[trials.sentences]) ** 2) / freedom
        items = trials.item_of[is_seen]
        by_item += np.bincount(items, (sizes * means**2)[is_seen] - noise, len(by_item)) / 2
        by_item[np.unique(items)] += noise / 2  # the item's own intercept took one share of it
    error = np.sqrt(len(by_item) * by_item.var(ddof=1))
    return Interval.around(by_item.sum() / len(errors), error / len(errors), len(by_item) - 1)


def _taken_by_words(errors: Floats, basis: Floats) -> Floats:
    """By item, what the differences between items lose when the baseline bends its slopes of
    length and frequency to fit the conditions. A perfect predictor would win that back.
    """
    columns = basis.reshape(errors.size, -1)
    slopes, _, rank, _ = np.linalg.lstsq(columns, errors.ravel(), rcond=RIDGE)
    by_chance = max(rank - (columns**2).sum(), 0) / len(errors)
    return ((errors**2 - (errors - basis @ slopes) ** 2).sum(axis=1) - by_chance) / 2


@dataclass(frozen=True)
class Slopes:
    """A predictor's slope at each region, in log time for a unit of its column."""

    overall: Floats
    without_item: Floats  # items x regions: as the other items give it
    errors: list[StandardError]
    unshared: float  # the part of the predictor's variation that the baseline does not have too

    @classmethod
    def of(cls, baseline: Baseline, columns: Floats) -> "Slopes":
        rest = columns - baseline.basis @ np.tensordot(baseline.basis, columns, ([0, 1], [0, 1]))
        errors, total = Model.of(baseline).errors, _products(rest)
        is_known = Model.of(baseline).extended(columns).newest > 0
        inverse = np.linalg.pinv(total, 1e-8, hermitian=True) * is_known
        overall = inverse @ np.tensordot(errors, rest, 2)
        influence = np.einsum("ur,urc->uc", errors - rest @ overall, rest) @ inverse
        items = np.concatenate([baseline.trials.items, np.arange(baseline.trials.item_count)])
        without_item = []
        for of_item in members(items):
            # Leaving an item out undoes its influence, magnified by its own weight in the fit.
            others = np.eye(len(total)) - inverse @ _products(rest[of_item])
            without_item.append(overall - np.linalg.pinv(others, RIDGE) @ influence[of_item].sum(0))
        leverage = _by_item(baseline, (rest**2).sum(axis=(1, 2))) + 1e-12
        return cls(
            overall,
            np.array(without_item),
            [_error(baseline, of_units, leverage) for of_units in influence.T],
            float(total.trace() / (columns**2).sum()) if is_known else 0.0,
        )
