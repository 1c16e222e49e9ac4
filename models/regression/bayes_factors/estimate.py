"""Bayes factors for single coefficients, and how they depend on the width of the prior.

The estimate is the Savage-Dickey ratio, averaged over the draws. Where zero lies so far in the
posterior's tail that this is noisy, the null model is fitted too, and the two are bridged.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import arviz as az
import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from cuebank.models.arrays import Floats
from cuebank.models.regression.bayes_factors.bridge import (
    LogEstimate,
    bridge,
    error_of_mean,
    log_mean,
)
from cuebank.models.regression.bayes_factors.profiles import Profiles
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.model import AT_ZERO, Draws, Model
from cuebank.models.regression.priors.scaling import Scaling
from cuebank.models.regression.sampling.sampler import Sampler, exclusive_fit
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.models.regression.sampling.variances import VariancePosterior

WIDTHS = 2.0 ** (np.arange(-6, 7) / 2)  # of the curve's priors, as multiples of the stated one's
_GOOD_ERROR = 0.02  # relative, with the usual 4,000 draws
_MOST_ERROR = 0.1
_MOST_CURVE_ERROR = 0.3
_MOST_NULL_R_HAT = 1.05
_CURVE_DRAWS = 1000


@dataclass(frozen=True)
class BayesFactors:
    tables: dict[str, pd.DataFrame]  # bayes-factors and bayes-factor-curve
    methods: dict[str, str]  # by term
    problems: list[str]


def bayes_factors(
    scaling: Scaling,
    draws: Draws,
    priors: Mapping[str, Prior],
    sampling: Sampling,
    threads: int,
) -> BayesFactors:
    """Each term's Bayes factor against the model without it, also for wider and narrower priors.

    `priors` are those of the terms to test, and `sampling` is for any null model.
    """
    random = np.random.default_rng([sampling.seed, 1])
    columns = [scaling.columns[term] for term in priors]
    factors, curves, methods, problems = [], [], {}, []
    with exclusive_fit():
        full = _Fitted(scaling.model, scaling.model, draws, columns, random)
        for (term, prior), column in zip(priors.items(), columns, strict=True):
            estimate, null = _estimate(full, column, sampling, threads)
            methods[term] = "Savage-Dickey" if null is None else "bridge sampling"
            factors.append([term, str(prior), *_with_error(estimate)])
            for width, found in zip(WIDTHS, _curve(full, null, column, estimate), strict=True):
                if width == 1 or found.error < _MOST_CURVE_ERROR:
                    wider = prior.widened(width)
                    curves.append([term, str(wider), wider.width, *_with_error(found)])
            if null is not None and (fault := _fault_of(null.draws)):
                problems.append(
                    f"The Bayes factor of {term} may be biased, because {fault} in the model "
                    "without it. Raise target_accept to 0.99, or simplify the random effects."
                )
            if estimate.error > _MOST_ERROR:
                problems.append(
                    f"The Bayes factor of {term} is imprecise: its logarithm is "
                    f"{estimate.value:.1f}, with a Monte Carlo error of {estimate.error:.2g}. "
                    "Take more draws if its exact size matters."
                )
    tables = {
        "bayes-factors": pd.DataFrame(factors, columns=["term", "prior", "bf10", "error"]),
        "bayes-factor-curve": pd.DataFrame(
            curves, columns=["term", "prior", "width", "bf10", "error"]
        ),
    }
    return BayesFactors(tables, methods, problems)


@dataclass(frozen=True)
class _Fitted:
    """The draws of `model`, which is the `whole` one or lacks one of its coefficients."""

    whole: Model
    model: Model
    draws: Draws
    columns: list[int]
    random: np.random.Generator

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(self.whole, self.draws, self.columns)

    def log_ratios(self, column: int, priors: list[Prior], step: int = 1) -> Floats:
        """Priors x chains x draws, of every `step`th draw: each prior's likelihood over its own."""
        chains = np.arange(len(self.draws.coefficients)).reshape(self.draws.chains, -1)[:, ::step]
        profiles = self.profiles.of_draws(chains.ravel())
        ratios = profiles.log_ratios(column, self.model.coefficients[column], priors, self.random)
        return ratios.reshape(len(priors), *chains.shape)

    @cached_property
    def log_evidence(self) -> LogEstimate:
        """The marginal likelihood, by a bridge to a t distribution fitted to half of the draws."""
        assert self.draws.points is not None
        posterior, size = VariancePosterior(self.model), self.model.variance_count
        fitted, kept = np.array_split(self.draws.points.reshape(self.draws.chains, -1, size), 2, 1)
        fitted = fitted.reshape(-1, size)
        spread = np.cov(fitted.T) + 1e-10 * np.eye(size)
        proposal = multivariate_t(fitted.mean(axis=0), spread, df=20, seed=self.random)

        def ratios(points: Floats) -> Floats:
            points = points.reshape(-1, size)
            exact = posterior.evaluate(points, self.random).log_density
            return (exact - proposal.logpdf(points)).reshape(self.draws.chains, -1)

        return bridge(ratios(proposal.rvs(kept.size // size)), ratios(kept))


def _estimate(
    full: _Fitted, column: int, sampling: Sampling, threads: int
) -> tuple[LogEstimate, _Fitted | None]:
    """The log Bayes factor, and the null model if it had to be fitted."""
    (to_null,) = full.log_ratios(column, [AT_ZERO])
    direct = -log_mean(to_null)
    good = np.clip(_GOOD_ERROR * np.sqrt(4000 / to_null.size), _GOOD_ERROR, _MOST_ERROR)
    if direct.error <= good and _has_light_tail(to_null):
        return direct, None
    model = full.model.without(column)
    draws = Sampler(model, threads).sample(sampling)
    null = replace(full, model=model, draws=draws, columns=[column])
    (to_full,) = null.log_ratios(column, [full.model.coefficients[column]])
    found = [bridge(to_full, -to_null)]
    if found[0].error > good and all(fit.draws.points is not None for fit in (full, null)):
        found.append(full.log_evidence + -null.log_evidence)
    return min(found, key=lambda estimate: estimate.error), null


def _fault_of(draws: Draws) -> str:
    """Few effective samples only add to the error, but these would not show in it."""
    if divergences := int(draws.statistics["diverging"].sum()):
        return f"{divergences} draws diverged"
    scales = [*draws.family.values(), *np.linalg.norm(draws.factors, axis=2).T]
    r_hat = max((az.rhat(values.reshape(draws.chains, -1)) for values in scales), default=1)
    return f"the chains disagree (R-hat {r_hat:.2f})" if r_hat > _MOST_NULL_R_HAT else ""


def _has_light_tail(logs: Floats) -> bool:
    """Whether the mean's error can be trusted. Copies of a draw would look like a bounded tail."""
    distinct = np.unique(logs)
    if np.ptp(distinct) < 1:
        return True
    with np.errstate(all="ignore"):
        return bool(az.psislw(distinct)[1] < 0.5)


def _curve(
    full: _Fitted, null: _Fitted | None, column: int, stated: LogEstimate
) -> list[LogEstimate]:
    """The draws of both models are reweighted as draws from their mixture."""
    priors = [AT_ZERO, *(full.model.coefficients[column].widened(width) for width in WIDTHS)]
    step = max(1, len(full.draws.coefficients) // _CURVE_DRAWS)
    at_stated = 1 + list(WIDTHS).index(1)
    ratios = full.log_ratios(column, priors, step)
    ratios[at_stated] = 0
    if null is not None:
        ratios = np.concatenate([ratios, null.log_ratios(column, priors, step)], axis=1)
        ratios -= np.logaddexp(ratios[at_stated] - stated.value, ratios[0])
    totals = logsumexp(ratios, axis=(1, 2))
    shares = np.exp(ratios - totals[:, None, None]) * ratios[0].size
    return [
        stated + LogEstimate(total - totals[at_stated], error_of_mean(share - shares[at_stated]))
        for total, share in zip(totals[1:], shares[1:], strict=True)
    ]


def _with_error(estimate: LogEstimate) -> tuple[float, float]:
    with np.errstate(over="ignore"):
        value = float(np.exp(estimate.value))
    return value, value * estimate.error
