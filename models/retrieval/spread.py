"""What a retriever gives and a measure takes: weight spread over the text up to a cue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cuebank.models.arrays import Floats
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention

Owners = Sequence[int] | NDArray[np.intp]
Roles = Mapping[str, ArrayLike]  # 0-based places of words; running text may have many distractors
RolePlaces = dict[str, int | list[int]]  # the same, as a task stores it


@dataclass(frozen=True)
class Spread:
    """A row of weights for each head. A retriever of whole words has one head, and no tokens."""

    pieces: Floats  # heads x tokens, the query position last
    owners: Owners  # the 0-based place of each token's word
    start: Floats  # heads x 1 for the start token, or heads x 0 without one
    roles: Roles
    convention: Convention
    before: "Spread | None" = None  # at the query position before this one
    latency: float = np.nan  # in ms, from a retriever that takes time

    @classmethod
    def of_words(
        cls,
        weights: ArrayLike,
        roles: Roles | None = None,
        convention: Convention = DEFAULT_CONVENTION,
        before: "Spread | None" = None,
        latency: float = np.nan,
    ) -> "Spread":
        """One head, with no start token, from a weight for each word. The cue's comes last."""
        row, start = np.array(weights, np.float64, ndmin=2), np.empty((1, 0))
        return cls(row, range(row.size), start, roles or {}, convention, before, latency)

    @cached_property
    def words(self) -> Floats:
        """Heads x words, the cue last."""
        return pool_pieces(self.pieces, self.owners, self.convention.piece_pooling)

    def on(self, role: str) -> Floats:
        if isinstance(place := self.roles[role], int):
            return self.words[:, place].copy()
        return self.words[:, self.places(role)].sum(axis=1)

    def reaches(self, role: str) -> bool:
        """Whether the role is given, with all its words among those that the weights cover."""
        if isinstance(place := self.roles.get(role, -1), int):
            return place >= 0
        return not (self.places(role) < 0).any()

    def places(self, role: str) -> NDArray[np.intp]:
        return np.array(self.roles[role], np.intp, ndmin=1)

    def whole(self, unit: str) -> Floats:
        """The weights on every position, any start token first."""
        return np.hstack([self.start, self.words if unit == "words" else self.pieces])

    def over(self, unit: str) -> Floats:
        """The weights that an entropy ranges over."""
        if self.convention.count_start:
            return self.whole(unit)
        return self.words if unit == "words" else self.pieces


def pool_pieces(weights: Floats, owners: Owners, pooling: str) -> Floats:
    """Turn the last axis from tokens into words."""
    if not len(owners) or len(owners) == owners[-1] + 1 == len(set(owners)):
        return weights
    firsts = [at for at, owner in enumerate(owners) if not at or owner != owners[at - 1]]
    pooled = (np.maximum if pooling == "max" else np.add).reduceat(weights, firsts, axis=-1)
    if pooling == "mean":
        pooled = pooled / np.diff(firsts, append=len(owners))
    if len(firsts) > owners[-1]:
        return pooled
    # A word within its neighbour's token has no weight.
    by_word = np.zeros((*pooled.shape[:-1], owners[-1] + 1))
    by_word[..., np.take(owners, firsts)] = pooled
    return by_word


def pool_heads(values: Floats, pooling: str | None) -> Floats:
    """Reduce the first axis to length one; with no pooling, keep every head."""
    if pooling is None:
        return values
    return values.sum(axis=0, keepdims=True) / (len(values) if pooling == "mean" else 1)
