"""One prior distribution, written and parametrised as in brms."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from cuebank.errors import InputError, shortened, suggestion
from cuebank.models.arrays import Floats


@dataclass(frozen=True)
class _Kind:
    arguments: tuple[str, ...]
    in_scipy: Callable[..., Any]


_KINDS = {
    "normal": _Kind(("location", "scale"), stats.norm),
    "student_t": _Kind(("degrees of freedom", "location", "scale"), stats.t),
    "cauchy": _Kind(("location", "scale"), stats.cauchy),
    "double_exponential": _Kind(("location", "scale"), stats.laplace),
    "uniform": _Kind(
        ("minimum", "maximum"), lambda least, most: stats.uniform(least, most - least)
    ),
    "exponential": _Kind(("rate",), lambda rate: stats.expon(scale=1 / rate)),
    "gamma": _Kind(("shape", "rate"), lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "inv_gamma": _Kind(("shape", "scale"), lambda shape, scale: stats.invgamma(shape, 0, scale)),
    "lognormal": _Kind(
        ("mean of the logarithm", "deviation of the logarithm"),
        lambda mean, deviation: stats.lognorm(deviation, scale=np.exp(mean)),
    ),
    # Of one correlation between two effects.
    "lkj": _Kind(("shape",), lambda shape: stats.beta(shape, shape, -1, 2)),
}
_MAY_BE_NEGATIVE = ("location", "minimum", "maximum", "mean of the logarithm")
_OTHER_NAMES = {"lkj_corr": "lkj", "lkj_corr_cholesky": "lkj"}
_LARGEST, _SMALLEST = 1e30, 1e-30

_NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf)"
_BOUNDS = rf"(?:,?[lu]b={_NUMBER})*"
_WRITTEN = re.compile(
    rf"(?P<name>\w+)\((?P<arguments>{_NUMBER}(?:,{_NUMBER})*){_BOUNDS}\)"
    rf"(?:{_BOUNDS}|t\[(?P<lb>{_NUMBER})?,(?P<ub>{_NUMBER})?\])"
)


@dataclass(frozen=True)
class Prior:
    name: str
    arguments: tuple[Any, ...]  # numbers, or arrays for many distributions at once
    lower: float = -math.inf
    upper: float = math.inf

    def __str__(self) -> str:
        bounds = {"lb": self.lower, "ub": self.upper}
        stated = [f"{key}={value:g}" for key, value in bounds.items() if math.isfinite(value)]
        return ", ".join([self.call, *stated])

    @property
    def call(self) -> str:
        """As brms writes it, without the bounds."""
        return f"{self.name}({', '.join(f'{value:g}' for value in self.arguments)})"

    @property
    def is_normal(self) -> bool:
        return self.name == "normal" and (self.lower, self.upper) == (-math.inf, math.inf)

    @property
    def support(self) -> tuple[float, float]:
        if self.name == "normal":
            return self.lower, self.upper
        least, most = self._whole().support()
        return max(self.lower, float(least)), min(self.upper, float(most))

    @property
    def width(self) -> float:
        """The scale of a distribution around a location, and otherwise the standard deviation.

        The latter is taken from the quantiles, as if it were normal, since it may be infinite.
        """
        if self._has_location:
            return float(self.arguments[-1])
        return float(np.ptp(self.quantile(stats.norm.cdf([-1, 1]))) / 2)

    def log_density(self, values: Floats) -> Floats:
        if self.name == "normal":
            return self._truncated_normal().logpdf(values)
        inside = (self.lower <= values) & (values <= self.upper)
        return np.where(inside, self._whole().logpdf(values) - np.log(self.mass()), -np.inf)

    def quantile(self, shares: Floats) -> Floats:
        if self.name == "normal":
            return self._truncated_normal().ppf(shares)
        whole = self._whole()
        return whole.ppf(whole.cdf(self.lower) + shares * self.mass()).clip(*self.support)

    def mass(self) -> float:
        """The share of the whole distribution that lies within the bounds."""
        whole = self._whole()
        return float(whole.cdf(self.upper) - whole.cdf(self.lower))

    def scaled(self, factor: float) -> "Prior":
        """The prior of the quantity times a positive factor."""
        arguments = []
        for meaning, value in zip(_KINDS[self.name].arguments, self.arguments, strict=True):
            if meaning in ("location", "scale", "minimum", "maximum"):
                value = value * factor
            elif meaning == "rate":
                value = value / factor
            elif meaning == "mean of the logarithm":
                value = value + math.log(factor)
            arguments.append(value)
        return Prior(self.name, tuple(arguments), self.lower * factor, self.upper * factor)

    def widened(self, factor: float) -> "Prior":
        """Around its location if it has one, and otherwise around zero."""
        if not self._has_location:
            return self.scaled(factor)
        return replace(self, arguments=(*self.arguments[:-1], self.arguments[-1] * factor))

    @property
    def _has_location(self) -> bool:
        return "location" in _KINDS[self.name].arguments

    def _whole(self) -> Any:
        return _KINDS[self.name].in_scipy(*self.arguments)

    def _truncated_normal(self) -> Any:
        """SciPy's own stays exact where the bounds lie far in a tail."""
        if self.is_normal:
            return self._whole()
        mean, deviation = self.arguments
        ends = (self.lower - mean) / deviation, (self.upper - mean) / deviation
        return stats.truncnorm(*ends, mean, deviation)


def read_prior(text: str) -> Prior:
    """Read a distribution. Its bounds are written as in brms or as in Stan.

    >>> str(read_prior("Normal(0, .05) T[0,]")), str(read_prior("student_t(3, 0, 2.5, ub=0)"))
    ('normal(0, 0.05), lb=0', 'student_t(3, 0, 2.5), ub=0')
    """
    # Spaces go only beside punctuation, so that "0 5" does not become 05.
    plain = re.sub(r" ?([(),=\[\]]) ?", r"\1", " ".join(text.lower().replace("−", "-").split()))
    if len(plain) > 200 or not (written := _WRITTEN.fullmatch(plain)):
        raise _fault(text, "write it like normal(0, 0.05) or, truncated, normal(0, 0.05), lb=0")
    name = _OTHER_NAMES.get(written["name"], written["name"])
    if name not in _KINDS:
        raise InputError(f"There is no prior distribution '{name}'. {suggestion(name, _KINDS)}")
    arguments, meanings = [*map(float, written["arguments"].split(","))], _KINDS[name].arguments
    if len(arguments) != len(meanings):
        hint = ", with decimal points" if len(arguments) > len(meanings) else ""
        raise _fault(text, f"it takes {name}({', '.join(meanings)}){hint}")
    for meaning, value in zip(meanings, arguments, strict=True):
        if abs(value) > (50 if "logarithm" in meaning else _LARGEST):
            raise _fault(text, f"its {meaning} is too large")
        if meaning not in _MAY_BE_NEGATIVE and value < _SMALLEST:
            raise _fault(text, f"its {meaning} must be above 0")
    if name == "uniform" and arguments[0] >= arguments[1]:
        raise _fault(text, "its minimum must be below its maximum")

    bounds = re.findall(rf"([lu]b)=({_NUMBER})", plain)
    ends = {key: written[key] for key in ("lb", "ub") if written[key]} | dict(bounds)
    if len(bounds) > len(ends):
        raise _fault(text, "a bound is given twice")
    if ends and name == "lkj":
        raise _fault(text, "a prior on correlations takes no bounds")
    prior = Prior(
        name, tuple(arguments), float(ends.get("lb", "-inf")), float(ends.get("ub", "inf"))
    )
    check_mass(prior)
    return prior


def check_mass(prior: Prior) -> None:
    if not prior.mass() > 1e-9:
        raise _fault(str(prior), "it has no probability left within its bounds")


def _fault(text: str, reason: str) -> InputError:
    return InputError(f"Cannot use the prior '{shortened(text)}': {reason}.")
