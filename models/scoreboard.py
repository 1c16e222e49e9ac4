"""The statistics of a scoreboard. Every interval is of 95%."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

from cuebank.models.arrays import Floats
from cuebank.models.intervals import Interval

NORMAL_WIDTH = 2 * stats.norm.ppf(0.975)  # of an interval, in standard deviations


def mean_of_items(effects: Floats, variances: Floats | float = 0) -> Interval:
    """The mean of the effects by item, with a t interval.

    `variances` are those of shrunken estimates, which alone would vary too little.
    """
    if (count := len(effects)) < 2:
        return Interval(*effects)
    spread = effects.var(ddof=1) + np.mean(variances)
    return Interval.around(effects.mean(), math.sqrt(spread / count), count - 1)


def pool_studies(effects: Floats, errors: Floats) -> Interval:
    """Random effects, with Paule and Mandel's variance between studies and a t interval."""
    if (freedom := len(effects) - 1) < 1:
        return Interval.around(effects[0], errors[0], math.inf)

    def excess(between: float) -> float:
        weights = 1 / (errors**2 + between)
        return float(weights @ (effects - np.average(effects, weights=weights)) ** 2 - freedom)

    between = optimize.brentq(excess, 0, 2 * effects.var(ddof=1)) if excess(0) > 0 else 0
    weights = 1 / (errors**2 + between)
    return Interval.around(np.average(effects, weights=weights), weights.sum() ** -0.5, freedom)


def plain_reliability(means: Floats, variances: Floats) -> float:
    """The share of the variance of plain by-item means that is not sampling error.

    It is 1 - mean(variances) / var(means), and at least 0. Its root is the correlation that the
    true effects, and so a perfect model, would have with the means.
    """
    if len(means) < 2:
        return math.nan
    observed, error = means.var(ddof=1), variances.mean()
    return float(1 - error / observed) if observed > error else 0.0


def shrunken_reliability(means: Floats, variances: Floats) -> float:
    """The share of the true effects' variance that their posterior means hold.

    It is var(means) / (var(means) + mean(variances)), and its root is the ceiling, as above.
    """
    if len(means) < 2:
        return math.nan
    return float(means.var(ddof=1) / (means.var(ddof=1) + variances.mean()))


def vary_too_little(means: Floats, variances: Floats) -> bool:
    """Whether plain means would vary more than these from sampling error alone (Cochran's Q)."""
    weights = 1 / variances
    spread = weights @ (means - np.average(means, weights=weights)) ** 2
    return len(means) > 1 and bool(stats.chi2.cdf(spread, len(means) - 1) < 0.001)


def are_symmetric(means: Floats, lower: Floats, upper: Floats) -> bool:
    """Whether every mean is in the middle of its interval, as far as their rounding can show."""
    values = np.concatenate([means, lower, upper])
    places = (n for n in range(7) if np.allclose(values, values.round(n), rtol=0, atol=1e-9))
    rounding = 1.5 * 10.0 ** -next(places, 6) + 0.002 * (upper - lower)
    return bool((abs(lower + upper - 2 * means) <= rounding).all())


def correlation(one: Floats, other: Floats) -> tuple[Interval, float]:
    """Pearson's r and its two-sided p. There is none for a constant."""
    if len(one) < 4 or min(np.ptp(one), np.ptp(other)) < 1e-8:
        return Interval(), math.nan
    found = stats.pearsonr(one, other)
    return Interval(found.statistic, *found.confidence_interval()), found.pvalue


def weakest_correlation(one: Floats, other: Floats) -> tuple[float, float, int]:
    """The r and p that are left without the item on which the correlation leans most, and which."""
    sign, pairs = np.sign(correlation(one, other)[0].mean), np.array([one, other])
    rests = (np.delete(pairs, at, axis=1) for at in range(len(one)))
    found = [np.corrcoef(rest)[0, 1] if np.ptp(rest, axis=1).min() >= 1e-8 else 0 for rest in rests]
    at = int(np.argmin(sign * np.array(found)))
    r, p = correlation(*np.delete(pairs, at, axis=1))
    return r.mean, p, at


def held_out_scales(model: Floats, people: Floats, groups: NDArray[np.intp]) -> Floats:
    """For each effect, the ms per unit that best fits those of the other groups.

    It is least squares through zero. A negative scale would reverse the link, so it counts as 0.
    """
    others = (groups[:, None] != groups) & np.isfinite(model)
    known = np.nan_to_num(model)
    squares = others @ known**2
    scales = (others @ (known * people) / np.where(squares > 0, squares, np.inf)).clip(min=0)
    return np.where(others.any(axis=1), scales, np.nan)
