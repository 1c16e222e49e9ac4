"""What a retriever gives and a measure takes: weight spread over the text up to a cue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cuebank.models.conventions import Convention

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Spread:
    """A row of weights for each head. A retriever of whole words has one head, and no pieces."""

    pieces: Floats  # heads x pieces, the asking piece last
    owners: Sequence[int]  # the 0-based place of each piece's word
    start: Floats  # heads x 1 for the start token, or heads x 0 without one
    roles: Mapping[str, int]  # 0-based places of words
    convention: Convention

    @cached_property
    def words(self) -> Floats:
        """Heads x words, the cue last."""
        return pool_pieces(self.pieces, self.owners, self.convention.piece_pooling)

    def on(self, role: str) -> Floats:
        return self.words[:, self.roles[role]]

    def over(self, unit: str) -> Floats:
        """The weights that an entropy ranges over."""
        weights = self.words if unit == "words" else self.pieces
        return np.hstack([self.start, weights]) if self.convention.count_start else weights


def spread_from_lags(
    weights: NDArray[np.float32],
    owners: Sequence[int],
    roles: Mapping[str, int],
    convention: Convention,
) -> Spread:
    """From heads x lags, where lag 0 is the asking piece and any start token lies farthest."""
    has_start = int(convention.start_token)
    in_order = weights[:, len(owners) - 1 + has_start :: -1].astype(np.float64)
    return Spread(in_order[:, has_start:], owners, in_order[:, :has_start], roles, convention)


def pool_pieces(weights: Floats, owners: Sequence[int], pooling: str) -> Floats:
    """Turn the last axis from pieces into words."""
    if len(owners) == owners[-1] + 1:
        return weights
    firsts = [at for at, owner in enumerate(owners) if at == 0 or owner != owners[at - 1]]
    pooled = (np.maximum if pooling == "max" else np.add).reduceat(weights, firsts, axis=-1)
    return pooled / np.bincount(owners) if pooling == "mean" else pooled


def pool_heads(values: Floats, pooling: str | None) -> Floats:
    """Reduce the first axis to length one; with no pooling, keep every head."""
    if pooling is None:
        return values
    return values.sum(axis=0, keepdims=True) / (len(values) if pooling == "mean" else 1)
