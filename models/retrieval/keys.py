"""How alike two words' key vectors are, and how evenly attention is split between the words."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import entr

from cuebank.models.arrays import Floats
from cuebank.models.retrieval.measures import MEASURES, relret
from cuebank.models.retrieval.spread import Spread

_ROUNDING = 1e-9


def split(spread: Spread) -> Floats:
    """How evenly the weight is split between the target and the distractors.

    The formula is -r * log2(r) - (1 - r) * log2(1 - r), where r is `relret`.

    Args:
        spread: The weights at the cue, with a target and distractors.

    Returns:
        For each head, an entropy in bits: 1 when the two get the same, and 0 when one gets all.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> split(spread).round(3).tolist()
        [0.811]
    """
    share = relret(spread)
    return (entr(share) + entr(1 - share)) / np.log(2)


SPLIT = replace(MEASURES["relret"], compute=split)


def key_distance(one: Floats, other: Floats) -> Floats:
    """The Euclidean distance between two words' keys, |one - other|.

    Attention ignores whatever all keys share, and so does this, unlike the cosine.

    Args:
        one: One word's keys, with the dimensions on the last axis.
        other: The other word's, in the same shape.

    Returns:
        For each pair of keys, a distance of 0 or more.

    Example:
        >>> key_distance(np.array([[3.0, 0.0]]), np.array([[0.0, 4.0]])).tolist()
        [5.0]
    """
    return np.linalg.norm(one - other, axis=-1)


def key_cosine(one: Floats, other: Floats) -> Floats:
    """The cosine of the angle between two words' keys, one . other / (|one| * |other|).

    Args:
        one: One word's keys, with the dimensions on the last axis.
        other: The other word's, in the same shape.

    Returns:
        For each pair of keys, a value from -1 to 1; NaN if either key is zero.

    Example:
        >>> key_cosine(np.array([[3.0, 0.0]]), np.array([[0.0, 4.0]])).tolist()
        [0.0]
    """
    lengths = np.linalg.norm(one, axis=-1) * np.linalg.norm(other, axis=-1)
    return (one * other).sum(axis=-1) / np.where(lengths > 0, lengths, np.nan)


def within_strata(values: pd.DataFrame, strata: "pd.Series[int]") -> pd.DataFrame:
    """Each value less the mean of its stratum. A row alone in its stratum shows nothing."""
    shared = values[strata.map(strata.value_counts()).reindex(values.index) > 1]
    return shared - shared.groupby(strata).transform("mean")


def correlations(one: pd.DataFrame, other: pd.DataFrame) -> "pd.Series[float]":
    """Of centred columns, pair by pair; missing where one never varies."""
    spread = ((one**2).sum() * (other**2).sum()) ** 0.5
    return (one * other).sum() / spread.where(spread > _ROUNDING)
