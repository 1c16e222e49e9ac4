"""What the sampler costs and what it returns, apart from PyMC, which is slow to import."""

from dataclasses import dataclass

import xarray as xr

from cuebank.models.regression.design import Design, Floats
from cuebank.models.regression.settings import Sampling


@dataclass(frozen=True)
class Draws:
    """Draws on the standardised scale, the chains laid end to end."""

    method: str
    coefficients: Floats
    sigma: Floats | None
    factors: Floats  # Cholesky factors of the group effects' covariance
    effects: list[Floats]  # per group: draws x levels x terms
    statistics: xr.Dataset


def prefers_marginal(design: Design) -> bool:
    """Whether a few dense steps a draw cost less than the many cheap ones of the row-wise model."""
    return _marginal_seconds(design) < _rowwise_seconds(design)


def expected_seconds(design: Design, sampling: Sampling) -> float:
    """Roughly one core's time."""
    iterations = sampling.chains * (sampling.draws + sampling.tune)
    if prefers_marginal(design):
        return 0.5 + iterations * _marginal_seconds(design)
    return 5 + iterations * _rowwise_seconds(design)  # it is compiled each time


def expected_memory(design: Design, sampling: Sampling) -> float:
    """Roughly the bytes: the libraries, and the draws in the few copies that exist at once."""
    effects = len(design.terms) + sum(len(g.levels) * len(g.terms) for g in design.groups)
    return 1.5e9 + 4 * 8 * effects * sampling.chains * sampling.attempts()[-1].draws


def _marginal_seconds(design: Design) -> float:
    if design.family == "bernoulli":
        return float("inf")
    *others, lead = sorted([0, *(len(g.levels) * len(g.terms) for g in design.groups)])
    rest = sum(others) + len(design.terms)
    return 5 * (4e-5 + 4 * lead * rest**2 / 3e10 + rest**3 / 4e9)


def _rowwise_seconds(design: Design) -> float:
    columns = len(design.terms) + sum(len(group.terms) for group in design.groups)
    return 3e-3 + 50 * len(design.outcome) * columns * 3e-9
