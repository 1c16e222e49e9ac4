"""A regression as the samplers take it, on the standard scale, and the draws that they return."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.priors.covariance import Layout
from cuebank.models.regression.priors.distributions import Prior

# A coefficient that is left out. So narrow a normal prior needs no path of its own.
AT_ZERO = Prior("normal", (0.0, 1e-10))


@dataclass(frozen=True)
class Model:
    design: Design
    offset: Floats  # a known part of each row's linear predictor
    layout: Layout
    coefficients: list[Prior]  # one for each column of the design, and all independent
    deviations: list[Prior]  # one for each row of the layout
    family: dict[str, Prior]  # of the family's own parameters
    thresholds: Prior | None = None  # of a cumulative model, whose first column is the intercept

    @property
    def not_normal(self) -> list[int]:
        """The coefficients whose priors keep them from being integrated out exactly."""
        return [column for column, prior in enumerate(self.coefficients) if not prior.is_normal]

    @property
    def variance_count(self) -> int:
        return 1 + len(self.layout.rows) + self.layout.size

    def without(self, column: int) -> "Model":
        priors = [AT_ZERO if at == column else prior for at, prior in enumerate(self.coefficients)]
        return replace(self, coefficients=priors)

    def linear_predictor(self, coefficients: Floats, effects: list[Floats]) -> Floats:
        """Draws x rows, without the offset."""
        predictor = coefficients @ self.design.matrix.T
        for group, of_group in zip(self.design.groups, effects, strict=True):
            for term, column in enumerate(group.matrix.T):
                predictor += np.take(of_group[:, :, term], group.index, axis=1) * column
        return predictor


@dataclass(frozen=True)
class Draws:
    """Draws on the standard scale, the chains laid end to end."""

    method: str
    coefficients: Floats
    family: dict[str, Floats]  # the family's own parameters, and any thresholds
    factors: Floats  # Cholesky factors of the group effects' covariance
    effects: list[Floats]  # per group: draws x levels x terms
    statistics: xr.Dataset
    points: Floats | None = None  # the unbounded variance parameters, if only those were sampled
    checks: dict[str, Any] = field(default_factory=dict)  # of importance weights

    @property
    def chains(self) -> int:
        return self.statistics.sizes["chain"]
