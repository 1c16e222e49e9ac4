"""ACT-R's retrieval (Lewis & Vasishth 2005): activations, and the race that noise makes of them."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from cuebank.models.arrays import Floats
from cuebank.models.conventions import Convention

REACH = 8.5  # standard deviations, beyond which the highest activation falls once in 1e16
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(128)


class Chunk(NamedTuple):
    place: int  # of its word, from 0
    features: Collection[str]
    ages: Sequence[float] = ()  # seconds since each use; without any, the convention decides


class Probe(NamedTuple):
    """One retrieval: what is searched for, and what memory holds."""

    cues: Collection[str]
    chunks: Sequence[Chunk]


def activations(probe: Probe, cue_place: int, convention: Convention) -> Floats:
    """Before noise, one for each chunk (Vasishth & Engelmann 2021).

    A = ln sum(age ** -decay) + sum(S) / number of cues - penalty * mismatched cues, where a cue
    that the chunk matches gives S = strength - ln(the number of chunks that match it).
    """
    cues, chunks = sorted(set(probe.cues)), probe.chunks
    ages = [
        chunk.ages or [convention.actr_age + convention.actr_pace * (cue_place - chunk.place)]
        for chunk in chunks
    ]
    base = [np.logaddexp.reduce(-convention.actr_decay * np.log(uses)) for uses in ages]
    matches = np.array([[cue in chunk.features for cue in cues] for chunk in chunks], bool)
    strengths = convention.actr_strength - np.log(np.maximum(matches.sum(axis=0), 1))
    spreading = (matches * strengths).sum(axis=1) / max(len(cues), 1)
    return base + spreading - convention.actr_penalty * (~matches).sum(axis=1)


def run_race(means: Floats, convention: Convention) -> tuple[Floats, float]:
    """Each chunk's probability of being the most active, and the expected time in ms."""
    # Racing each level once gives equals exactly equal shares, so that they count as a tie.
    levels, level_of, counts = np.unique(means.round(12), return_inverse=True, return_counts=True)
    deviation = math.pi * convention.actr_noise / math.sqrt(3)
    shares, time = _race(tuple(levels), tuple(counts), deviation, convention.actr_threshold)
    return shares[level_of], 1000 * convention.actr_factor * time


@lru_cache(maxsize=4096)
def _race(
    levels: tuple[float, ...], counts: tuple[int, ...], deviation: float, threshold: float
) -> tuple[Floats, float]:
    """The share of one chunk at each of the rising `levels`, and E exp(-max(A, threshold))."""
    top, reach = levels[-1], REACH * deviation
    if deviation < 1e-9:
        return np.equal(levels, top) / counts[-1], math.exp(-max(top, threshold))

    def grid(lower: float, upper: float) -> tuple[Floats, Floats, Floats]:
        half = (upper - lower) / 2
        points = lower + half * (_NODES + 1)
        return points, half * _WEIGHTS, (points - np.array(levels)[:, None]) / deviation

    # A chunk wins at x with its density there, times the chance that all the others are below.
    _, weights, scores = grid(top - reach, top + reach)
    below = log_ndtr(scores)
    shares = np.exp(np.array(counts) @ below - below - scores**2 / 2) @ weights
    # By parts, the expectation is the integral of exp(-x) P(all are below x) from the threshold.
    lower, upper = max(top - reach - deviation**2, threshold), max(top + reach, threshold)
    points, weights, scores = grid(lower, upper)
    time = np.exp(np.array(counts) @ log_ndtr(scores) - points) @ weights + math.exp(-upper)
    return shares / (shares @ counts), float(time)
