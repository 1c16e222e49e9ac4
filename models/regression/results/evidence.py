"""What draws of one quantity say, and the verdict that they pass on a claim."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from cuebank.errors import InputError
from cuebank.models.regression.designs.families import FAMILIES

Expectation = Literal["higher", "lower", "same"]
Verdict = Literal["replicates", "reversed", "negligible", "inconclusive"]
Equivalence = Literal["equivalent", "different", "undecided"]


@dataclass(frozen=True)
class Estimate:
    """The mean, the central 95% interval, and the probability of being above zero."""

    mean: float
    sd: float
    lower: float
    upper: float
    p_positive: float

    @classmethod
    def of(cls, draws: NDArray[np.float64]) -> "Estimate":
        values = (draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.025, 0.975]))
        return cls(*map(float, (*values, (draws > 0).mean())))

    @classmethod
    def of_t(cls, mean: float, error: float, degrees: float, unit: float = 1.0) -> "Estimate":
        """From a t distribution. The mean and its standard error are multiples of `unit`."""
        margin = float(stdtrit(degrees, 0.975)) * error
        lower, upper = unit * (mean - margin), unit * (mean + margin)
        return cls(unit * mean, unit * error, lower, upper, float(stdtr(degrees, mean / error)))

    @property
    def direction(self) -> Expectation:
        if self.lower > 0:
            return "higher"
        return "lower" if self.upper < 0 else "same"


def equivalence(lower: float, upper: float, smallest: float) -> Equivalence:
    """Whether an interval lies inside, outside or across the smallest effects of either sign."""
    if -smallest < lower and upper < smallest:
        return "equivalent"
    return "different" if lower >= smallest or upper <= -smallest else "undecided"


def judge(difference: Estimate, expected: Expectation, smallest: float | None = None) -> Verdict:
    """Parker's rule, that a difference is there when its 95% interval excludes zero.

    With a `smallest` effect, no difference is a finding too, and must be shown like any other.
    """
    if smallest is not None:
        size = equivalence(difference.lower, difference.upper, smallest)
        if size == "equivalent":
            return "replicates" if expected == "same" else "negligible"
        if expected == "same":
            return "reversed" if size == "different" else "inconclusive"
    if difference.direction == expected:
        return "replicates"
    return "inconclusive" if difference.direction == "same" else "reversed"


def reproduces(baseline: float, effect: float) -> bool:
    """Whether a baseline gives at least half of an effect, in its direction."""
    return effect != 0 and baseline / effect >= 0.5


def as_ratio(smallest: float, family: str) -> str:
    """What a smallest effect on a logarithmic scale means. Empty on the outcome's own scale."""
    ratio = {"log": "a ratio", "logit": "an odds ratio"}.get(FAMILIES[family].link)
    return f"{ratio} of {np.exp(min(smallest, 700)):.3g}" if ratio else ""


def size_cautions(smallest: float | None, family: str) -> list[str]:
    """Question a large size on a logarithmic scale, and refuse one in milliseconds or percent.

    Against such a size, any effect would be called equivalent to none.
    """
    limits = {"log": (np.log(2), 1), "logit": (2, 3)}
    large, too_large = limits.get(FAMILIES[family].link, (np.inf, np.inf))
    if not smallest or smallest < large:
        return []
    message = (
        f"A {family} fit has a logarithmic scale, so the smallest effect {smallest:g} means "
        f"{as_ratio(smallest, family)}. For a ratio of 1.05, give 0.05."
    )
    if smallest >= too_large:
        raise InputError(message)
    return [message]
