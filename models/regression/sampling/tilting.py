"""One coefficient's normal likelihood times any prior: its integral, and a draw from it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from cuebank.models.arrays import Floats
from cuebank.models.regression.priors.distributions import Prior

_STRATA = 16  # candidates from each of three distributions


@dataclass(frozen=True)
class Likelihood:
    """For each draw, exp(slope * x - precision * x^2 / 2). It is 1 where the coefficient x is 0."""

    precision: Floats
    slope: Floats

    @classmethod
    def behind(cls, mean: Floats, deviation: Floats, prior: Prior) -> "Likelihood":
        """The likelihood that gives this normal posterior under a normal prior."""
        location, scale = prior.arguments
        precision = (deviation**-2 - scale**-2).clip(1e-12 / scale**2)
        return cls(precision, mean / deviation**2 - location / scale**2)

    def log_at(self, values: Floats) -> Floats:
        return values * (self.slope - self.precision * values / 2)

    def against(self, prior: Prior, random: np.random.Generator) -> tuple[Floats, Floats]:
        """The log of the integral over the prior, and a draw from the posterior.

        Both are exact for a normal prior, truncated or not. Otherwise the integral is an unbiased
        estimate, and the draw is properly weighted by it.
        """
        count = len(self.slope)
        if prior.name == "normal":
            posterior = self._posterior(prior, prior)
            values = posterior.quantile(random.random(count))
            ratio = prior.log_density(values) - posterior.log_density(values)
            return self.log_at(values) + ratio, values
        # The posterior lies near the prior, near the likelihood or between the two.
        flat = Prior("normal", (0.0, np.inf))
        parts = [prior, self._posterior(flat, prior), self._posterior(stand_in(prior), prior)]
        shares = (np.arange(_STRATA)[:, None] + random.random(count)) / _STRATA
        values = np.concatenate([part.quantile(shares) for part in parts])
        densities = [part.log_density(values) for part in parts]
        weights = self.log_at(values) + densities[0] - logsumexp(densities, axis=0)
        weights = np.nan_to_num(weights, nan=-np.inf, neginf=-np.inf) - np.log(_STRATA)
        chosen = (weights + random.gumbel(size=weights.shape)).argmax(axis=0)
        return logsumexp(weights, axis=0), values[chosen, np.arange(count)]

    def _posterior(self, normal: Prior, bounded: Prior) -> Prior:
        location, scale = normal.arguments
        precision = self.precision + scale**-2
        mean = (self.slope + location / scale**2) / precision
        return Prior("normal", (mean, precision**-0.5), *bounded.support)


def stand_in(prior: Prior) -> Prior:
    """The prior if it is normal, and otherwise a normal one that covers it generously."""
    if prior.is_normal:
        return prior
    low, middle, high = prior.quantile(np.array([0.025, 0.5, 0.975]))
    return Prior("normal", (float(middle), float(high - low) / 2))
