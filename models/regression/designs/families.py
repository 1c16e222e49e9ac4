"""The distributions that an outcome can have, with brms's names and parameters.

Every function takes the linear predictor as draws x rows, and each of the family's own parameters
as a vector of draws, under its name in the summary. Outcomes are as `Design.outcome` has them.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaln, expit, gammaln, log_expit

from cuebank.models.arrays import Floats

if TYPE_CHECKING:
    from cuebank.models.regression.designs.design import Design

Parameters = Mapping[str, Floats]

DISCRETE = ("bernoulli", "binomial", "cumulative")
_NUDGE = 5e-3  # of the linear predictor, in units of sigma where there is one
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Family:
    """The Gaussian family, from which the others differ where they must."""

    name, title = "gaussian", "Gaussian"
    link = "identity"
    parameters: tuple[str, ...] = ("sigma",)
    is_normal = True  # whether `Design.outcome` is, so that the effects can be integrated out

    def log_density(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        return _normal_log_density(design.outcome, predictor, parameters["sigma"][:, None])

    def derivatives(
        self, design: "Design", predictor: Floats, parameters: Parameters, *, third: bool = False
    ) -> tuple[Floats, ...]:
        """The log density, its slope and minus its curvature, by differences in the predictor.

        With `third`, the slope of the last follows. That takes five points in place of three.
        """
        nudge = _NUDGE * parameters.get("sigma", np.ones(1))[:, None]
        sides = (np.arange(-2, 3) if third else np.arange(-1, 2))[:, None, None]
        found = self.log_density(design, predictor + sides * nudge, parameters)
        below, at, above = found[1:4] if third else found
        slope, weight = (above - below) / (2 * nudge), (2 * at - below - above) / nudge**2
        if not third:
            return at, slope, weight.clip(0)
        rise = (found[0] - 2 * below + 2 * above - found[4]) / (2 * nudge**3)
        return at, slope + rise * nudge**2 / 6, weight.clip(0), rise * (weight > 0)

    def simulate(
        self,
        design: "Design",
        predictor: Floats,
        parameters: Parameters,
        random: np.random.Generator,
    ) -> Floats:
        return random.normal(predictor, parameters["sigma"][:, None])

    def response(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        """The typical outcome in its own units: a median time, a proportion or a mean rating."""
        return predictor


class LogNormal(Family):
    """An outcome whose logarithm is Gaussian.

    `Design.outcome` holds the logarithms, and so densities and simulations are of those.
    """

    name, title, link = "lognormal", "log-normal", "log"

    def response(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        return np.exp(predictor)


class ShiftedLogNormal(Family):
    """A log-normal time that begins only after `ndt`, the non-decision time."""

    name, title, link = "shifted_lognormal", "shifted log-normal", "log"
    parameters = ("sigma", "ndt")
    is_normal = False

    def log_density(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        later = design.outcome - parameters["ndt"][:, None]
        logs = np.log(np.where(later > 0, later, 1))
        density = _normal_log_density(logs, predictor, parameters["sigma"][:, None]) - logs
        return np.where(later > 0, density, -np.inf)

    def simulate(
        self,
        design: "Design",
        predictor: Floats,
        parameters: Parameters,
        random: np.random.Generator,
    ) -> Floats:
        times = random.lognormal(predictor, parameters["sigma"][:, None])
        return parameters["ndt"][:, None] + times

    def response(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        return parameters["ndt"][:, None] + np.exp(predictor)


class Binomial(Family):
    name, title, link = "binomial", "binomial", "logit"
    parameters = ()
    is_normal = False

    def log_density(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        hits, trials = design.outcome, trials_of(design)
        orders = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(trials - hits + 1)
        return orders + hits * predictor + trials * log_expit(-predictor)

    def simulate(
        self,
        design: "Design",
        predictor: Floats,
        parameters: Parameters,
        random: np.random.Generator,
    ) -> Floats:
        return random.binomial(trials_of(design).astype(int), expit(predictor)).astype(float)

    def response(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        return expit(predictor)


class Bernoulli(Binomial):
    name, title = "bernoulli", "Bernoulli"


class Beta(Family):
    """A proportion with the precision `phi`."""

    name, title, link = "beta", "beta", "logit"
    parameters = ("phi",)
    is_normal = False

    def log_density(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        above, below = self._shapes(predictor, parameters)
        kernel = (above - 1) * np.log(design.outcome) + (below - 1) * np.log1p(-design.outcome)
        return kernel - betaln(above, below)

    def simulate(
        self,
        design: "Design",
        predictor: Floats,
        parameters: Parameters,
        random: np.random.Generator,
    ) -> Floats:
        return random.beta(*self._shapes(predictor, parameters))

    def response(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        return expit(predictor)

    @staticmethod
    def _shapes(predictor: Floats, parameters: Parameters) -> tuple[Floats, Floats]:
        phi, least = parameters["phi"][:, None], np.finfo(float).tiny
        return (phi * expit(predictor)).clip(least), (phi * expit(-predictor)).clip(least)


class Cumulative(Family):
    """Ratings, coded from 0. Thresholds between the categories take the intercept's place."""

    name, title, link = "cumulative", "cumulative", "logit"
    parameters = ()
    is_normal = False

    def log_density(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        edges = np.pad(_thresholds(design, parameters), ((0, 0), (1, 1)))
        edges[:, 0], edges[:, -1] = -np.inf, np.inf
        codes = design.outcome.astype(int)
        below, above = edges[:, codes], edges[:, codes + 1]
        width = np.log(-np.expm1(below - above))
        return log_expit(above - predictor) + log_expit(predictor - below) + width

    def simulate(
        self,
        design: "Design",
        predictor: Floats,
        parameters: Parameters,
        random: np.random.Generator,
    ) -> Floats:
        latent, codes = random.logistic(predictor), np.zeros_like(predictor)
        for threshold in _thresholds(design, parameters).T:
            codes += latent > threshold[:, None]
        return codes

    def response(self, design: "Design", predictor: Floats, parameters: Parameters) -> Floats:
        """Labels that are not numbers count as 1, 2, 3 and so on."""
        try:
            scores = np.array(design.categories, dtype=float)
        except ValueError:
            scores = np.arange(1.0, len(design.categories) + 1)
        mean = np.full_like(predictor, scores[0])
        for step, threshold in zip(np.diff(scores), _thresholds(design, parameters).T, strict=True):
            mean += step * expit(predictor - threshold[:, None])
        return mean


FAMILIES: dict[str, Family] = {
    family.name: family()
    for family in (Family, LogNormal, ShiftedLogNormal, Bernoulli, Binomial, Beta, Cumulative)
}


def threshold_names(design: "Design") -> list[str]:
    """As in brms, `Intercept[1]` lies between the first category and the second."""
    return [f"Intercept[{number}]" for number in range(1, len(design.categories))]


def trials_of(design: "Design") -> Floats:
    return np.ones(len(design.outcome)) if design.trials is None else design.trials


def _thresholds(design: "Design", parameters: Parameters) -> Floats:
    return np.column_stack([parameters[name] for name in threshold_names(design)])


def _normal_log_density(values: Floats, mean: Floats, deviation: Floats) -> Floats:
    return -0.5 * ((values - mean) / deviation) ** 2 - np.log(deviation) - _LOG_ROOT_TWO_PI
