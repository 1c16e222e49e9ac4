"""Predictors tested over a ladder of baselines, each of which holds the one before."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cuebank.models.arrays import Codes, Floats
from cuebank.models.groups import sum_by
from cuebank.models.reading.clustered import Clusters, Slopes, fit_slopes
from cuebank.models.reading.gain import Gain, assess_totals, assign_folds
from cuebank.models.reading.held_out import Regression
from cuebank.models.reading.planting import detectable_effect


class Comparison(NamedTuple):
    gains: Floats  # in held-out log density, summed within each cluster
    slopes: Slopes


def assess(
    comparisons: Sequence[Comparison], units: Codes, seed: int, tests: int = 1
) -> list[tuple[Gain, float]]:
    """Each one's gain, and the p that it would have from the signs of the gain alone.

    A predictor can gain on held-out sentences by a chance likeness to what their word forms
    share with the training sentences. So its slopes must be clear too, with the forms as clusters,
    and a gain's p is the larger of the two.
    """
    gains = assess_totals(np.column_stack([one.gains for one in comparisons]), units, seed, tests)
    return [
        (gain._replace(p=float(np.fmax(gain.p, one.slopes.p))), gain.p)
        for gain, one in zip(gains, comparisons, strict=True)
    ]


class Ladder:
    """Nested baselines, over any of which a predictor's held-out gain can be tested.

    `steps` holds the columns that each step adds. The baselines are factored only once.
    """

    def __init__(
        self, steps: Sequence[Floats], times: Floats, clusters: Clusters, seed: int
    ) -> None:
        folds = assign_folds(clusters.units, seed)
        self._order = order = np.argsort(folds, kind="stable")
        self._times, self._seed = times[order], seed
        self._clusters = Clusters(clusters.units[order], clusters.forms[order])
        lowest = Regression.of_intercept(folds)
        sorted_steps = (step[order] for step in steps)
        self._baselines = list(accumulate(sorted_steps, Regression.extended, initial=lowest))[1:]

    def compare(self, step: int, controls: Floats, added: Floats) -> Comparison:
        """What the columns `added` give over a step, with `controls` in both models."""
        without, with_it = self._models(step, controls, added)
        gains = with_it.density(self._times) - without.density(self._times)
        slopes = fit_slopes(without.basis, added[self._order], self._times, self._clusters)
        return Comparison(sum_by(self._clusters.units, gains), slopes)

    def detectable(self, step: int, controls: Floats, added: Floats, level: float) -> float:
        """The slope of the first added column at which the comparison has 80% power."""
        without, with_it = self._models(step, controls, added)
        added, words = added[self._order], (self._times, self._clusters)
        by_gain = detectable_effect(without, with_it, added[:, 0], *words, level, self._seed)
        return float(np.max([by_gain, fit_slopes(without.basis, added, *words).detectable(level)]))

    def _models(self, step: int, controls: Floats, added: Floats) -> tuple[Regression, Regression]:
        without = self._baselines[step].extended(controls[self._order])
        return without, without.extended(added[self._order])
