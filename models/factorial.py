"""The classical tests of a 2 x 2 design in which every item has all four conditions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

ROUNDING = 1e-6  # models compute in float32, so differences that vary less are the same number

# Weights on the four cells, which are ordered with the second factor changing fastest.
FIRST, SECOND = (-0.5, -0.5, 0.5, 0.5), (-0.5, 0.5, -0.5, 0.5)
INTERACTION = (1, -1, -1, 1)


class Test(NamedTuple):
    """A paired t-test. Where every item gives the same difference, `t` and `p` are missing."""

    mean: float
    lower: float
    upper: float
    t: float
    df: int
    p: float

    @property
    def f(self) -> float:
        """With two levels a factor, the repeated-measures ANOVA's F(1, df) is t squared."""
        return self.t**2

    @property
    def partial_eta_squared(self) -> float:
        return self.f / (self.f + self.df)


def paired_test(differences: NDArray[np.float64]) -> Test:
    mean, df = float(differences.mean()), len(differences) - 1
    if np.ptp(differences) < ROUNDING:
        mean = 0.0 if abs(mean) < ROUNDING else mean
        return Test(mean, mean, mean, np.nan, df, np.nan)
    found = stats.ttest_1samp(differences, 0)
    lower, upper = map(float, found.confidence_interval())
    return Test(mean, lower, upper, float(found.statistic), df, float(found.pvalue))
