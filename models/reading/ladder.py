"""Predictors tested over a ladder of baselines, each of which holds the one before."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cuebank.models.reading import Codes, Floats
from cuebank.models.reading.columns import sum_by
from cuebank.models.reading.gain import Slopes, assign_folds, robust_slopes
from cuebank.models.reading.held_out import Regression
from cuebank.models.reading.planting import detectable_effect


class Comparison(NamedTuple):
    gains: Floats  # in held-out log density, summed within each cluster
    slopes: Slopes


class Ladder:
    """`steps` holds the columns that each step adds. The baselines are factored only once."""

    def __init__(self, steps: Sequence[Floats], times: Floats, clusters: Codes, seed: int) -> None:
        folds = assign_folds(clusters, seed)
        self._order = order = np.argsort(folds, kind="stable")
        self._times, self._clusters, self._seed = times[order], clusters[order], seed
        lowest = Regression.of_intercept(folds)
        sorted_steps = (step[order] for step in steps)
        self._baselines = list(accumulate(sorted_steps, Regression.extended, initial=lowest))[1:]

    def compare(self, step: int, controls: Floats, added: Floats) -> Comparison:
        """What the columns `added` give over a step, with `controls` in both models."""
        without, with_it = self._models(step, controls, added)
        gains = with_it.density(self._times) - without.density(self._times)
        slopes = robust_slopes(without.basis, added[self._order], self._times, self._clusters)
        return Comparison(sum_by(self._clusters, gains), slopes)

    def detectable(self, step: int, controls: Floats, added: Floats, level: float) -> float:
        """The slope of the first added column at which the comparison has 80% power."""
        without, with_it = self._models(step, controls, added)
        column = added[self._order, 0]
        return detectable_effect(
            without, with_it, column, self._times, self._clusters, level, self._seed
        )

    def _models(self, step: int, controls: Floats, added: Floats) -> tuple[Regression, Regression]:
        without = self._baselines[step].extended(controls[self._order])
        return without, without.extended(added[self._order])
