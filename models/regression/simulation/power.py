"""Power by simulation: studies are drawn from a pilot's model, and each is analysed afresh.

The errors of magnitude and sign are Gelman and Carlin's (2014).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.estimators.laplace import LaplaceEstimator
from cuebank.models.regression.estimators.reml import RemlEstimator
from cuebank.models.regression.results.model_draws import ModelDraws
from cuebank.models.regression.simulation.resizing import resized

STUDIES_FOR_EACH_DESIGN = 10  # then other readers and items of the pilot are copied


def is_analysed_by_reml(family: str) -> bool:
    return FAMILIES[family].link != "logit"


def simulate_studies(
    pilot: Design, term: str, truths: ModelDraws, counts: Mapping[int, int], seed: list[int]
) -> Floats:
    """A study for each of the `truths`. Returns each one's estimate and its interval's two ends."""
    random, found = np.random.default_rng(seed), []
    if pilot.family == "shifted_lognormal":  # the shift is taken as known
        pilot = replace(pilot, family="lognormal", outcome=np.log(pilot.outcome))
    kind = RemlEstimator if is_analysed_by_reml(pilot.family) else LaplaceEstimator
    for start in range(0, len(truths), STUDIES_FOR_EACH_DESIGN):
        design = resized(pilot, counts, random)
        estimator = kind(design, term)
        for truth in truths.take(slice(start, start + STUDIES_FOR_EACH_DESIGN)).singly():
            (outcome,) = truth.with_new_levels(design, random).simulate(design, random)
            estimate = estimator.estimate(outcome)
            found.append([estimate.mean, estimate.lower, estimate.upper])
    return np.array(found)


def summarise_studies(studies: Floats, effect: float) -> dict[str, float]:
    """Each figure is followed by its Monte Carlo standard error."""
    estimates, lower, upper = studies.T
    is_found, every = (lower > 0) | (upper < 0), np.ones(len(studies), bool)
    errors = is_found if effect else ~every  # without an effect, neither error has a meaning
    figures = {
        "power": _mean(is_found.astype(float), every),
        "width": _mean(upper - lower, every),
        "type_m": _mean(np.abs(estimates / (effect or 1)), errors),
        "type_s": _mean((estimates * effect < 0).astype(float), errors),
    }
    return {
        name: value
        for figure, (mean, error) in figures.items()
        for name, value in ((figure, mean), (f"{figure}_error", error))
    }


def _mean(values: Floats, counts: np.ndarray) -> tuple[float, float]:
    """Of the studies that count. Those that share a design may be more alike than others."""
    if (total := counts.sum()) < 2:
        return np.nan, np.nan
    mean = float(values[counts].mean())
    away = np.where(counts, values - mean, 0)
    by_design = np.bincount(np.arange(len(away)) // STUDIES_FOR_EACH_DESIGN, away)
    return mean, float(np.sqrt(max(away @ away, by_design @ by_design) / (total * (total - 1))))
