"""The model on a unit scale, where one set of priors is weakly informative for any data."""

from dataclasses import dataclass, replace

import numpy as np

from cuebank.models.regression.design import INTERCEPT, Design, Floats

COEFFICIENT_PRIOR_SD = 2.5
SD_PRIOR_SCALE = 2.5
SD_PRIOR_DEGREES = 3
LKJ_SHAPE = 2.0


@dataclass(frozen=True)
class Scaling:
    """A standardised design, and the way back to the data's units."""

    design: Design
    outcome_scale: float
    coefficient_map: Floats  # standardised coefficients @ this + offset = the data's
    coefficient_offset: Floats
    effect_scales: list[Floats]  # per group, a factor for each term

    def coefficients(self, standardised: Floats) -> Floats:
        return standardised @ self.coefficient_map + self.coefficient_offset


def standardise(design: Design) -> Scaling:
    # Without an intercept to absorb it, centring would change the model.
    intercept = np.array([term == INTERCEPT for term in design.terms], dtype=float)
    centres = design.matrix.mean(axis=0) * (1 - intercept) * intercept.any()
    spreads = _root_mean_square(design.matrix - centres)
    location, scale = 0.0, 1.0
    if design.family != "bernoulli":
        location = float(design.outcome.mean()) * intercept.any()
        scale = float(_root_mean_square(design.outcome - location))

    # Slopes are scaled but not centred, which would change what their covariances mean.
    group_spreads = [_root_mean_square(group.matrix) for group in design.groups]
    standardised = replace(
        design,
        outcome=(design.outcome - location) / scale,
        matrix=(design.matrix - centres) / spreads,
        groups=[
            replace(group, matrix=group.matrix / spread)
            for group, spread in zip(design.groups, group_spreads, strict=True)
        ],
    )
    mapping = scale * (np.eye(len(spreads)) - np.outer(centres, intercept)) / spreads[:, None]
    return Scaling(
        standardised, scale, mapping, location * intercept, [scale / s for s in group_spreads]
    )


def describe_priors(design: Design) -> str:
    scaled = "predictors" if design.family == "bernoulli" else "outcome and predictors"
    return (
        f"With {scaled} standardised: coefficients Normal(0, {COEFFICIENT_PRIOR_SD}), standard "
        f"deviations half-t({SD_PRIOR_DEGREES}, {SD_PRIOR_SCALE}), correlations LKJ({LKJ_SHAPE:g})."
    )


def _root_mean_square(values: Floats) -> Floats:
    size = np.sqrt(np.mean(values**2, axis=0))
    return np.where(size > 0, size, 1.0)
