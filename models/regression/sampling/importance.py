"""Importance sampling of the variance parameters, from a fitted proposal with a Pareto check."""

from dataclasses import dataclass

import arviz as az
import numpy as np
import xarray as xr

from cuebank.models.arrays import Floats
from cuebank.models.regression.sampling.nuts import sample_density
from cuebank.models.regression.sampling.routes import proposal_run
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.models.regression.sampling.surrogate import Surrogate
from cuebank.models.regression.sampling.variances import Evaluated, VariancePosterior

MOST_PARETO_K = 0.7  # Vehtari et al. 2024
_LEAST_EFFICIENCY = 0.5
_HARMLESS_WEIGHT = 3  # times the mean. If none is larger, the shape of their tail is no danger.
_ROUNDS = 3


@dataclass(frozen=True)
class Weighted:
    """Chains of draws from a proposal, laid end to end, with Pareto-smoothed weights."""

    draws: Evaluated
    statistics: xr.Dataset
    weights: Floats  # their mean is 1
    pareto_k: float
    evaluations: int  # of the exact likelihood, apart from the search for the mode

    @classmethod
    def of(
        cls, draws: Evaluated, statistics: xr.Dataset, log_ratios: Floats, evaluations: int
    ) -> "Weighted":
        log_ratios = np.nan_to_num(log_ratios, nan=-1e300, neginf=-1e300)
        with np.errstate(all="ignore"):
            smoothed, shape = az.psislw(log_ratios)
        return cls(draws, statistics, np.exp(smoothed) * len(smoothed), float(shape), evaluations)

    @property
    def is_reliable(self) -> bool:
        has_light_tail = self.pareto_k < MOST_PARETO_K or self.weights.max() < _HARMLESS_WEIGHT
        return bool(has_light_tail and 1 / np.mean(self.weights**2) >= _LEAST_EFFICIENCY)

    @property
    def checks(self) -> dict[str, float | None]:
        """For the manifest. Equal weights have no tail whose shape could be fitted."""
        shape = self.pareto_k if np.isfinite(self.pareto_k) else None
        return {"pareto_k": shape, "evaluations": self.evaluations}

    def resample(self, draws: int, random: np.random.Generator) -> tuple[np.ndarray, xr.Dataset]:
        """Which points make each chain of `draws` draws, and the statistics of those.

        Systematic resampling keeps the order and leaves a point's copies together, so that R-hat
        and the effective sample size still mean what they do for a Markov chain.
        """
        chains = self.weights.reshape(self.statistics.sizes["chain"], -1).cumsum(axis=1)
        marks = (np.arange(draws) + random.random((len(chains), 1))) / draws * chains[:, -1:]
        places = np.array([np.searchsorted(*pair) for pair in zip(chains, marks, strict=True)])
        chosen = (places + np.arange(len(chains))[:, None] * chains.shape[1]).ravel()
        statistics = xr.Dataset(
            {
                name: (values.dims, values.values.ravel()[chosen].reshape(places.shape))
                for name, values in self.statistics.items()
            },
            {"chain": np.arange(len(chains)), "draw": np.arange(draws)},
        )
        return chosen, statistics


def propose(
    posterior: VariancePosterior, sampling: Sampling, random: np.random.Generator
) -> Weighted:
    """Sample the surrogate's posterior, and weight the draws. If that fails, refit it on them."""
    surrogate = Surrogate(posterior.model)
    mode, _ = max(posterior.modes(), key=lambda found: found[1])
    root = _spread_at(mode, posterior)
    steps = random.standard_normal((3 * surrogate.unknowns, len(mode))) @ root.T
    seen = [posterior.evaluate(mode + steps * random.uniform(0.7, 1.8, (len(steps), 1)), random)]

    def start(seed: int) -> Floats:
        return mode + root @ np.random.default_rng(seed).normal(0, 0.5, len(mode))

    run, step = proposal_run(posterior.model, sampling)
    kept = slice(None, None, step)
    for _ in range(_ROUNDS):
        _fit(surrogate, seen, len(mode))
        density = posterior.density(surrogate.log_likelihood)
        points, statistics = sample_density(density, start, run)
        points = points.reshape(sampling.chains, -1, len(mode))[:, kept].reshape(-1, len(mode))
        seen.append(draws := posterior.evaluate(points, random))
        guesses = [*map(surrogate.log_likelihood, draws.sigma, draws.factors)]
        weighted = Weighted.of(
            draws,
            statistics.isel(draw=kept),
            draws.log_likelihood - [value for value, _, _ in guesses],
            sum(len(each.points) for each in seen),
        )
        if weighted.is_reliable:
            break
    return weighted


def _spread_at(mode: Floats, posterior: VariancePosterior) -> Floats:
    """A root of the covariance of the normal distribution that has the same curvature."""
    density, step = posterior.density(), 1e-4
    slope = density(mode)[1]
    curvature = np.array([slope - density(mode + step * unit)[1] for unit in np.eye(len(mode))])
    sizes, axes = np.linalg.eigh(np.nan_to_num(curvature + curvature.T) / (2 * step))
    return axes / np.sqrt(sizes.clip(0.5))


def _fit(surrogate: Surrogate, seen: list[Evaluated], dimensions: int) -> None:
    """A point counts for less the further its density is below the best, as it matters less."""
    densities = np.concatenate([each.log_density for each in seen])
    usable = np.isfinite(densities)
    sigma, factors, values = (
        np.concatenate([getattr(each, name) for each in seen])[usable]
        for name in ("sigma", "factors", "log_likelihood")
    )
    deficits = densities.max() - densities[usable]
    surrogate.fit(sigma, factors, values, 1 / (1 + (deficits / (dimensions + 5)) ** 2))
