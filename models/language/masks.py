"""Limits on what a token may attend to: a window, a decay with distance, or a cut.

Each is a term that is added to the attention logits, so the softmax is taken over what is left.
Places count from 0 in what the model reads, any start token included.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Heads = tuple[tuple[int, int], ...]  # (layer, head) pairs
Places = NDArray[np.int64]


class Memory(NamedTuple):
    """A limit in every head. It spares place 0, on which heads rest their unused attention."""

    window: int = 0  # how many of the latest tokens a token sees, itself included; 0 for all
    half_life: float = 0  # in tokens; 0 for no decay

    def bias(self, queries: Places, keys: Places) -> NDArray[np.float32]:
        """Queries x keys.

        >>> np.exp(Memory(half_life=1).bias(np.array([3]), np.arange(4))).round(2).tolist()
        [[1.0, 0.25, 0.5, 1.0]]
        >>> np.exp(Memory(window=2).bias(np.array([3]), np.arange(4))).tolist()
        [[1.0, 0.0, 1.0, 1.0]]
        """
        distance = np.where(keys > 0, queries[:, None] - keys, 0).clip(min=0).astype(np.float32)
        bias = distance * np.float32(-math.log(2) / self.half_life if self.half_life else 0)
        if self.window:
            bias[distance >= self.window] = -np.inf
        return bias

    def reach(self, layers: int) -> float:
        """How far back a token can affect another. Each layer passes on what the last one saw."""
        return layers * (self.window - 1) if self.window else math.inf


UNLIMITED = Memory()


class Cut(NamedTuple):
    """In these heads, no token from `stop` on attends to the tokens from `start` up to `stop`."""

    start: int
    stop: int
    heads: Heads

    def hides(self, queries: Places, keys: Places) -> NDArray[np.bool_]:
        return (queries[:, None] >= self.stop) & (self.start <= keys) & (keys < self.stop)


class Mask(NamedTuple):
    memory: Memory = UNLIMITED
    cuts: tuple[Cut, ...] = ()

    def at(self, place: int) -> "Mask":
        """What matters of it to one token. Two texts can share a token only if this is alike."""
        return Mask(self.memory, tuple(cut for cut in self.cuts if cut.stop <= place))

    def moved(self, by: int) -> "Mask":
        cuts = (Cut(start + by, stop + by, heads) for start, stop, heads in self.cuts)
        return Mask(self.memory, tuple(cuts))

    def bias(self, layer: int, heads: int, tokens: int) -> NDArray[np.float32]:
        """Heads x queries x keys, for one layer of a whole text."""
        places = np.arange(tokens)
        bias = np.tile(self.memory.bias(places, places), (heads, 1, 1))
        for cut in self.cuts:
            for head in heads_in(cut.heads, layer):
                bias[head, cut.hides(places, places)] = -np.inf
        return bias


NO_MASK = Mask()


def in_heads(cuts: tuple[Cut, ...], heads: Heads) -> tuple[Cut, ...]:
    """The same cuts, in these heads instead of their own."""
    return tuple(cut._replace(heads=heads) for cut in cuts)


def heads_in(heads: Heads, layer: int) -> list[int]:
    return [head for of_layer, head in heads if of_layer == layer]
