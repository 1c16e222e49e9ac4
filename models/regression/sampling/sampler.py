"""The routes to a model's posterior. All of them give the same one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pytensor
import xarray as xr
from threadpoolctl import threadpool_limits

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.families import threshold_names
from cuebank.models.regression.priors.model import Draws, Model
from cuebank.models.regression.sampling.importance import Weighted, propose
from cuebank.models.regression.sampling.nuts import (
    check_finite,
    compile_model,
    sample_compiled,
    sample_density,
)
from cuebank.models.regression.sampling.pymc_models import rowwise_model
from cuebank.models.regression.sampling.routes import routes
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.models.regression.sampling.variances import VariancePosterior

# PyTensor's compilation is not thread-safe.
_ONE_FIT_AT_A_TIME = threading.RLock()


@contextmanager
def exclusive_fit() -> Iterator[None]:
    with (
        _ONE_FIT_AT_A_TIME,
        threadpool_limits(1, user_api="blas"),
        pytensor.config.change_flags(cxx=""),  # Numba compiles everything; no C compiler is needed
    ):
        yield


class Sampler:
    """One model's sampler. What it has compiled serves a longer run too."""

    def __init__(self, model: Model, threads: int = 1) -> None:
        self._model, self._threads = model, threads

    def sample(self, sampling: Sampling) -> Draws:
        """Take the fastest route whose importance weights, if it has any, pass their check."""
        with exclusive_fit():
            for route in routes(self._model, sampling):
                if route == "row-wise":
                    break
                if draws := self._by_variances(route, sampling):
                    check_finite([draws.coefficients, draws.factors, *draws.effects])
                    return draws
            return self._by_rows(sampling)

    @cached_property
    def _posterior(self) -> VariancePosterior:
        return VariancePosterior(self._model)

    @cached_property
    def _compiled(self) -> Any:
        return compile_model(rowwise_model(self._model))

    def _by_variances(self, route: str, sampling: Sampling) -> Draws | None:
        """None if the importance weights are unreliable."""
        posterior, random = self._posterior, np.random.default_rng(sampling.seed)
        if route == "importance":
            weighted = propose(posterior, sampling, random)
        else:
            start = posterior.initial_points()
            points, statistics = sample_density(posterior.density(), start, sampling)
            if not self._model.not_normal:
                return self._with_effects(points, np.zeros((len(points), 0)), statistics, random)
            found = posterior.evaluate(points, random)
            weighted = Weighted.of(found, statistics, found.log_tilt, len(points))
        if not weighted.is_reliable:
            return None
        chosen, statistics = weighted.resample(sampling.draws, random)
        points, noise = weighted.draws.points[chosen], weighted.draws.noise[chosen]
        draws = self._with_effects(points, noise, statistics, random)
        return replace(draws, method=route, checks=weighted.checks)

    def _with_effects(
        self,
        points: Floats,
        last_noise: Floats,
        statistics: xr.Dataset,
        random: np.random.Generator,
    ) -> Draws:
        sigma, factors, _ = self._posterior.variances(points)
        marginal, size = self._posterior.marginal, self._model.layout.size
        noise = random.standard_normal((len(points), marginal.effect_count))
        noise[:, noise.shape[1] - last_noise.shape[1] :] = last_noise
        coefficients, effects = marginal.effects(sigma, factors, noise)
        factors = factors[:, :size, :size]
        return Draws(
            "marginal", coefficients, {"sigma": sigma}, factors, effects, statistics, points
        )

    def _by_rows(self, sampling: Sampling) -> Draws:
        model = self._model
        draws, statistics = sample_compiled(self._compiled, sampling, self._threads)
        family = {name: draws[name] for name in model.family}
        if model.thresholds:
            family |= dict(zip(threshold_names(model.design), draws["thresholds"].T, strict=True))
        effects = [draws[f"effects_{g}"] for g in range(len(model.design.groups))]
        factors = draws["factor"][:, : model.layout.size, : model.layout.size]
        return Draws("row-wise", draws["beta"], family, factors, effects, statistics)
