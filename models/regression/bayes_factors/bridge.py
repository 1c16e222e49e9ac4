"""Ratios of marginal likelihoods from draws, with their Monte Carlo errors."""

from dataclasses import dataclass

import arviz as az
import numpy as np
from scipy.optimize import brentq
from scipy.special import log_expit, logsumexp

from cuebank.models.arrays import Floats


@dataclass(frozen=True)
class LogEstimate:
    value: float
    error: float  # of the logarithm, and so relative to the quantity itself

    def __add__(self, other: "LogEstimate") -> "LogEstimate":
        return LogEstimate(self.value + other.value, float(np.hypot(self.error, other.error)))

    def __neg__(self) -> "LogEstimate":
        return LogEstimate(-self.value, self.error)


def log_mean(logs: Floats) -> LogEstimate:
    """The log of the mean of a quantity, given its logarithms as chains x draws."""
    mean = float(logsumexp(logs) - np.log(logs.size))
    return LogEstimate(mean, error_of_mean(np.exp(logs - mean)))


def error_of_mean(chains: Floats) -> float:
    if np.ptp(chains) < 1e-12:
        return 0.0
    return float(chains.std() / np.sqrt(az.ess(chains, method="mean")))


def bridge(at_first: Floats, at_second: Floats) -> LogEstimate:
    """The log of the second density's integral over the first's (Meng & Wong 1996).

    Each argument holds the log of the second density over the first, as chains x draws from one.
    """
    at_first, at_second = at_first.clip(-1e9, 1e9), at_second.clip(-1e9, 1e9)
    odds = np.log(at_second.size / at_first.size)

    def shares(guess: float) -> tuple[Floats, Floats]:
        """How probable it is that each draw came from the other density."""
        return log_expit(at_first - guess + odds), log_expit(guess - odds - at_second)

    def imbalance(guess: float) -> float:
        first, second = shares(guess)
        return float(logsumexp(first) - logsumexp(second))

    value = brentq(imbalance, -2e9, 2e9, maxiter=500)
    first, second = shares(value)
    # Where the two hardly overlap, the draws' own spread understates the error.
    overlap = np.exp(logsumexp(first))
    missed = 0.0
    if overlap < 1:
        missed = -np.log(overlap) if overlap else np.inf
    return LogEstimate(
        value, float(np.hypot(log_mean(first).error, log_mean(second).error) + missed)
    )
