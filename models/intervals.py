"""An effect on reading times with its confidence interval."""

import math
from typing import NamedTuple

from scipy import stats


class Interval(NamedTuple):
    """A mean and the ends of its 95% interval. All three are NaN if there is no estimate."""

    mean: float = math.nan
    lower: float = math.nan
    upper: float = math.nan

    @classmethod
    def around(cls, mean: float, error: float, freedom: float) -> "Interval":
        """The t interval for a standard error with so many degrees of freedom."""
        half = error * stats.t.ppf(0.975, freedom)
        return cls(float(mean), float(mean - half), float(mean + half))

    @property
    def direction(self) -> str:
        if self.lower > 0:
            return "slower"
        return "faster" if self.upper < 0 else "unclear"
