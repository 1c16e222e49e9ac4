"""What draws of one quantity say, and the verdict that they pass on a claim."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Expectation = Literal["higher", "lower", "same"]
Verdict = Literal["replicates", "reversed", "inconclusive"]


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

    @property
    def direction(self) -> Expectation:
        return "higher" if self.lower > 0 else "lower" if self.upper < 0 else "same"


def judge(difference: Estimate, expected: Expectation) -> Verdict:
    """Parker's rule: a difference is there when its 95% interval excludes zero."""
    if difference.direction == expected:
        return "replicates"
    return "inconclusive" if difference.direction == "same" else "reversed"
