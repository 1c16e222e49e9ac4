"""Measures: each turns a spread into one number for each head.

The examples give a weight for each word, with the cue's own last, and count places from 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.retrieval.spread import Spread


@dataclass(frozen=True)
class Measure:
    compute: Callable[..., Floats]
    roles: tuple[str, ...]  # needed besides the cue
    paired: bool  # takes two conditions' weights on positions, their heads pooled first
    step: bool  # looks at the spread before this one too
    timed: bool = False  # needs a retriever that takes time

    def of(self, spread: Spread) -> Floats:
        """Missing where a role has no word in reach, or where nothing came before."""
        lacks = not all(map(spread.reaches, self.roles))
        if lacks or (self.step and spread.before is None):
            return np.full(len(spread.pieces), np.nan)
        return self.compute(spread)


MEASURES: dict[str, Measure] = {}
_LEAST_WEIGHT = np.finfo(float).tiny  # so that a weight of 0 adds nothing to an entropy


def measure(
    *roles: str, paired: bool = False, step: bool = False, timed: bool = False
) -> Callable[[Callable[..., Floats]], Callable[..., Floats]]:
    """Register a function as the measure of its name."""

    def register(function: Callable[..., Floats]) -> Callable[..., Floats]:
        MEASURES[function.__name__] = Measure(function, roles, paired, step, timed)
        return function

    return register


@measure("target")
def target(spread: Spread) -> Floats:
    """The weight on the target: the word that the cue should retrieve.

    Args:
        spread: The weights at the cue, with a target.

    Returns:
        For each head, a weight from 0 to 1.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> target(spread).round(3).tolist()
        [0.6]
    """
    return spread.on("target")


@measure("distractor")
def distractor(spread: Spread) -> Floats:
    """The weight on the distractor, or the sum over several.

    Args:
        spread: The weights at the cue, with distractors.

    Returns:
        For each head, a weight from 0 to 1.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> distractor(spread).round(3).tolist()
        [0.2]
    """
    return spread.on("distractor")


@measure("target", "distractor")
def relret(spread: Spread) -> Floats:
    """Relative retrieval (Yue & Hale): the target's share of the weight on the two competitors.

    The formula is target / (target + distractor).

    Args:
        spread: The weights at the cue, with a target and distractors.

    Returns:
        For each head, a share from 0 to 1; NaN if neither word has any weight.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> relret(spread).round(3).tolist()
        [0.75]
    """
    return _share(spread.on("target"), spread.on("target") + spread.on("distractor"))


@measure("target")
def correct(spread: Spread) -> Floats:
    """Whether the target has the greatest weight among the words before the cue.

    Args:
        spread: The weights at the cue, with a target.

    Returns:
        For each head, 1 or 0; 1 / k if the target is one of k words that tie.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> correct(spread).round(3).tolist()
        [1.0]
    """
    return _wins(spread, "target")


@measure("distractor")
def misled(spread: Spread) -> Floats:
    """Whether a distractor has the greatest weight among the words before the cue.

    Args:
        spread: The weights at the cue, with distractors.

    Returns:
        For each head, 1 or 0; in a tie, the share of the tied words that are distractors.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> misled(spread).round(3).tolist()
        [0.0]
    """
    return _wins(spread, "distractor")


@measure("target", "distractor")
def astray(spread: Spread) -> Floats:
    """Whether a word that is neither target nor distractor has the greatest weight.

    The formula is 1 - correct - misled.

    Args:
        spread: The weights at the cue, with a target and distractors.

    Returns:
        For each head, 1 or 0, or a share in a tie.

    Example:
        >>> spread = Spread.of_words([0.1, 0.6, 0.2, 0.1], {"target": 1, "distractor": 2})
        >>> astray(spread).round(3).tolist()
        [0.0]
    """
    return 1 - _wins(spread, "target") - _wins(spread, "distractor")


@measure()
def first(spread: Spread) -> Floats:
    """The weight on the first word, where many heads put the attention that they do not use.

    Args:
        spread: The weights at the cue.

    Returns:
        For each head, a weight from 0 to 1; NaN if the cue is the first word.

    Example:
        >>> spread = Spread.of_words([0.5, 0.25, 0.25, 0.0])
        >>> first(spread).round(3).tolist()
        [0.5]
    """
    return _on_candidate(spread, 0)


@measure()
def previous(spread: Spread) -> Floats:
    """The weight on the word just before the cue.

    Args:
        spread: The weights at the cue.

    Returns:
        For each head, a weight from 0 to 1; NaN if the cue is the first word.

    Example:
        >>> spread = Spread.of_words([0.5, 0.25, 0.25, 0.0])
        >>> previous(spread).round(3).tolist()
        [0.25]
    """
    return _on_candidate(spread, -1)


@measure()
def entropy(spread: Spread) -> Floats:
    """How evenly the weight is spread (Ryu & Lewis 2021; Parker's Equation 3).

    The formula is -sum(w * log(w)). The convention says whether w ranges over words or tokens,
    whether the cue and the start token count, and whether w is first scaled to sum to 1.

    Args:
        spread: The weights at the cue.

    Returns:
        For each head, an entropy in the convention's unit; NaN if there is nothing to range over.

    Example:
        >>> spread = Spread.of_words([0.5, 0.25, 0.25, 0.0])
        >>> entropy(spread).round(3).tolist()
        [1.5]
    """
    convention = spread.convention
    weights = spread.over(convention.entropy_over)
    if convention.entropy_self == "drop":
        weights = weights[:, :-1]
    if convention.entropy_renormalise or not weights.size:
        return _renormalised_entropy(weights) * convention.per_nat
    return _entropy(weights) * convention.per_nat


@measure()
def nae(spread: Spread) -> Floats:
    """Normalised attention entropy (Oh & Schuler 2022).

    The weights on the n positions before the cue are scaled to sum to 1, and their entropy is
    divided by log(n).

    Args:
        spread: The weights at the cue.

    Returns:
        For each head, a value from 0 to 1; 0 if n is 1, and NaN if n is 0.

    Example:
        >>> spread = Spread.of_words([0.5, 0.25, 0.25, 0.0])
        >>> nae(spread).round(3).tolist()
        [0.946]
    """
    weights = spread.over(spread.convention.nae_over)[:, :-1]
    if weights.shape[1] == 1:
        return np.zeros(len(weights))
    return _renormalised_entropy(weights) / np.log(max(weights.shape[1], 2))


@measure(step=True)
def delta_nae(spread: Spread) -> Floats:
    """The change in normalised attention entropy (Oh & Schuler 2022).

    The formula is |nae here - nae one position earlier|.

    Args:
        spread: The weights at the cue, with those at the query position before it.

    Returns:
        For each head, a value from 0 to 1.

    Example:
        >>> before = Spread.of_words([0.5, 0.5, 0.0])
        >>> delta_nae(Spread.of_words([0.5, 0.25, 0.25, 0.0], before=before)).round(3).tolist()
        [0.054]
    """
    assert spread.before is not None
    return np.abs(nae(spread) - (nae(spread.before) if len(spread.before.owners) else 0))


@measure(step=True)
def manhattan(spread: Spread) -> Floats:
    """How far the weights moved since the position before (Oh & Schuler 2022).

    The formula is sum(|w - v|), where v are the earlier weights. The cue and any start token count,
    and v is 0 at the new position.

    Args:
        spread: The weights at the cue, with those at the query position before it.

    Returns:
        For each head, a distance from 0 to 2.

    Example:
        >>> before = Spread.of_words([0.5, 0.5, 0.0])
        >>> manhattan(Spread.of_words([0.5, 0.25, 0.25, 0.0], before=before)).round(3).tolist()
        [0.5]
    """
    return np.abs(_change(spread)).sum(axis=1)


@measure(step=True)
def step_emd(spread: Spread) -> Floats:
    """The earth mover's distance from the weights one position earlier (Oh & Schuler 2022).

    The formula is sum(|cumsum(w - v)|) / n, where v are the earlier weights and n is the number of
    positions before the cue.

    Args:
        spread: The weights at the cue, with those at the query position before it.

    Returns:
        For each head, a distance from 0 to 1.

    Example:
        >>> before = Spread.of_words([0.5, 0.5, 0.0])
        >>> step_emd(Spread.of_words([0.5, 0.25, 0.25, 0.0], before=before)).round(3).tolist()
        [0.083]
    """
    change = _change(spread)
    return np.abs(change.cumsum(axis=1)).sum(axis=1) / (change.shape[1] - 1)


@measure(timed=True)
def latency(spread: Spread) -> Floats:
    """The expected time of the retrieval (Lewis & Vasishth 2005).

    The formula is E[F * exp(-max(A, threshold))], where A is the highest activation.

    Args:
        spread: The weights at the cue, from a retriever that takes time, such as `actr`.

    Returns:
        The time in ms; NaN if the word starts no retrieval.

    Example:
        >>> spread = Spread.of_words([1.0, 0.0], latency=67.0)
        >>> latency(spread).round(3).tolist()
        [67.0]
    """
    return np.full(len(spread.pieces), spread.latency)


@measure(paired=True)
def emd(one: Floats, other: Floats) -> Floats:
    """The earth mover's distance between two conditions of an item (Parker's Equation 2).

    The formula is sum(|cumsum(one - other)|), over word positions.

    Args:
        one: One condition's weights, as heads x positions.
        other: The other condition's, over equally many positions.

    Returns:
        For each head, a distance in words.

    Example:
        >>> emd(np.array([[1.0, 0.0, 0.0]]), np.array([[0.0, 0.0, 1.0]])).tolist()
        [2.0]
    """
    return np.abs(np.cumsum(one - other, axis=-1)).sum(axis=-1)


def _change(spread: Spread) -> Floats:
    """This row minus the one before, which has no weight on what is new."""
    assert spread.before is not None
    change, before = (each.whole(spread.convention.nae_over) for each in (spread, spread.before))
    change[:, : before.shape[1]] -= before
    return change


def _wins(spread: Spread, role: str) -> Floats:
    """Whether it weighs most among the words before the cue. A tie shares the credit."""
    candidates = spread.words[:, :-1]
    winners = candidates == candidates.max(axis=1, keepdims=True)
    return winners[:, spread.places(role)].sum(axis=1) / winners.sum(axis=1)


def _on_candidate(spread: Spread, place: int) -> Floats:
    candidates = spread.words[:, :-1]
    return candidates[:, place] if candidates.size else np.full(len(candidates), np.nan)


def _renormalised_entropy(weights: Floats) -> Floats:
    if not weights.shape[1]:
        return np.full(len(weights), np.nan)
    return _entropy(_share(weights, weights.sum(axis=1, keepdims=True)))


def _entropy(weights: Floats) -> Floats:
    """In nats. SciPy's `entr` is slower, since it takes one logarithm at a time."""
    logarithms = np.log(np.maximum(weights, _LEAST_WEIGHT))
    return 0 - np.vecdot(weights, logarithms)  # a plain minus would give -0.0


def _share(part: Floats, total: Floats) -> Floats:
    """A share of nothing is missing."""
    return part / np.where(total > 0, total, np.nan)
