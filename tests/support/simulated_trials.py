"""Reading times of a Latin square, with all the ways in which readers and items really differ."""

from dataclasses import dataclass

import numpy as np

from cuebank.models.experiment.baseline import Baseline, within_items
from cuebank.models.experiment.crossed import Trials
from cuebank.models.experiment.gain import Model, gain
from cuebank.models.reading.gain import holm

SPILLOVER = np.array([0.6, 1.0, 0.4])


@dataclass
class Simulation:
    trials: Trials
    covariates: np.ndarray
    predictors: np.ndarray  # sentences x predictors; the first moves the times

    def baseline(self):
        return Baseline.of(self.trials, self.covariates[..., :1], self.covariates[..., 1:])

    def columns(self, baseline, number):
        values, _ = within_items(self.predictors[:, number], self.trials.item_of)
        return baseline.columns(values[:, None])

    def gains(self):
        """Predictors x (gain, lower, upper, corrected p)."""
        over = Model.of(baseline := self.baseline())
        numbers = range(self.predictors.shape[1])
        found = np.array([gain(over.extended(self.columns(baseline, n)), over) for n in numbers])
        found[:, 3] = holm(found[:, 3])
        return found


def simulate(
    seed,
    effect=0.0,
    readers=40,
    items=24,
    conditions=4,
    predictors=3,
    reader_slopes=0.06,
    item_slopes=0.06,
    missing=0.03,
    varying_items=None,
    tails=30,
):
    """`effect` is in log time for a unit of the first predictor, whose spread is about 1.

    Predictors differ by condition, by sentence and above all by item. The words are longer in
    one condition, and length slows reading.
    """
    random = np.random.default_rng(seed)
    normal, regions, count = random.normal, len(SPILLOVER), readers * items
    item_of, condition_of = np.divmod(np.arange(items * conditions), conditions)
    reader, item = np.divmod(np.arange(count), items)
    condition = (reader + item) % conditions
    sentence = item * conditions + condition

    values = 0.9 * normal(size=(conditions, predictors))[condition_of]
    values += 0.6 * normal(size=values.shape)
    values[item_of >= (varying_items or items)] = 0
    values += 3 * normal(size=(items, predictors))[item_of]

    length = random.integers(2, 11, (items, regions))[item].astype(float)
    length[:, 0] += 2 * (condition == 1)
    order = random.permuted(np.tile(np.arange(1.0, items + 1), (readers, 1)), axis=1).ravel()
    order = np.log(order)[:, None].repeat(regions, axis=1)

    times = 5.9 + 0.02 * length - 0.06 * order + effect * values[sentence, :1] * SPILLOVER
    for codes, spread in (
        (reader, 0.25),
        (item, 0.08),
        (reader * conditions + condition, reader_slopes),
        (sentence, item_slopes),
    ):
        times += spread * normal(size=(codes.max() + 1, 1))[codes]
        times += min(spread, 0.1) * normal(size=(codes.max() + 1, regions))[codes]
    times += 0.15 * normal(size=(count, 1)) + 0.25 * random.standard_t(tails, times.shape)
    times[random.random(times.shape) < missing] = np.nan
    trials = Trials(times, reader, sentence, item_of, condition_of)
    return Simulation(trials, np.dstack([length, order]), values)
