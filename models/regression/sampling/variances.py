"""The posterior of a Gaussian model's variance parameters, over unbounded points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from cuebank.models.arrays import Floats
from cuebank.models.regression.priors.least_squares import exact_coefficients
from cuebank.models.regression.priors.model import Model
from cuebank.models.regression.sampling.marginal import NOISE_FLOOR, MarginalModel
from cuebank.models.regression.sampling.nuts import Density
from cuebank.models.regression.sampling.pymc_models import VariancePrior
from cuebank.models.regression.sampling.vine_kernel import by_values, covariance_factor

# Of sigma and the covariance factor: the value, and its derivatives by each.
LogLikelihood = Callable[[float, Floats], tuple[float, float, Floats]]


@dataclass(frozen=True)
class Evaluated:
    """Points, and what the exact model says at each."""

    points: Floats
    sigma: Floats
    factors: Floats
    log_prior: Floats
    log_likelihood: Floats  # under the coefficients' true priors
    log_tilt: Floats  # the part of it that their normal stand-ins miss
    noise: Floats  # that draws the coefficients whose priors are not normal

    @property
    def log_density(self) -> Floats:
        return np.nan_to_num(self.log_prior + self.log_likelihood, nan=-np.inf, neginf=-np.inf)


class VariancePosterior:
    def __init__(self, model: Model) -> None:
        self.model, self.marginal = model, MarginalModel(model)
        if exact_coefficients(model.design):
            self.marginal.add_noise(NOISE_FLOOR)
        self._prior, self._cells = VariancePrior(model), model.layout.cells

    def density(self, likelihood: LogLikelihood | None = None) -> Density:
        """With the exact likelihood under normal priors, or with one that approximates it."""
        likelihood = likelihood or self.marginal.log_likelihood

        def at(point: Floats) -> tuple[float, Floats]:
            values, stretch, densities, slopes = self._prior.at(point)
            factor = covariance_factor(values, self._cells)
            value, by_sigma, by_factor = likelihood(values[0], factor)
            slopes += stretch * by_values(by_sigma, by_factor, factor, values, self._cells)
            return value + sum(densities.tolist()), slopes

        return at

    def variances(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Sigma, the covariance factor and the log prior at each point."""
        tables = np.array([self._prior.at(point) for point in points])
        factors = np.array([covariance_factor(values, self._cells) for values in tables[:, 0]])
        return tables[:, 0, 0].copy(), factors, tables[:, 2].sum(axis=1)

    def evaluate(self, points: Floats, random: np.random.Generator) -> Evaluated:
        sigma, factors, log_prior = self.variances(points)
        conditional = self.marginal.conditional(sigma, factors)
        with np.errstate(all="ignore"):  # a point may be too extreme to compute
            tilt, noise = self.marginal.tilt(conditional, random)
        log_likelihood = conditional.log_likelihood + tilt
        return Evaluated(points, sigma, factors, log_prior, log_likelihood, tilt, noise)

    def modes(self) -> list[tuple[Floats, float]]:
        """The point and the log density at which the search from each start ends."""
        density, layout = self.density(), self.model.layout

        def cost(point: Floats) -> tuple[float, Floats]:
            value, slope = density(point)
            return (-value, -slope) if np.isfinite(value) else (1e12, np.zeros_like(point))

        bounds, edge = [(-12, 12)] * self.model.variance_count, 1 + len(layout.rows)
        options = {"maxcor": 30, "ftol": 1e-8}
        searches = [
            minimize(
                cost, np.append(np.zeros(edge), start), jac=True, bounds=bounds, options=options
            )
            for start in layout.starts()
        ]
        return [(search.x, -search.fun) for search in searches]

    def initial_points(self) -> Callable[[int], Floats]:
        """Where a chain starts, given its seed.

        A chain seldom leaves the mode that it starts near. So if there may be several, it starts
        near one that is drawn in proportion to its density. R-hat then shows if two are about as
        probable.
        """
        size = self.model.variance_count
        if len(self.model.layout.starts()) == 1:
            return lambda seed: np.random.default_rng(seed).uniform(-1, 1, size)
        points, densities = zip(*self.modes(), strict=True)

        def near_a_mode(seed: int) -> Floats:
            random = np.random.default_rng(seed)
            mode = points[random.choice(len(points), p=softmax(densities))]
            return mode + random.uniform(-0.3, 0.3, size)

        return near_a_mode
