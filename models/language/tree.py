"""Texts merged into a prefix tree, so that what they share is computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

# Takes a layer's number and its weights over (asked row, head, lag). Lag 0 is the asking piece
# itself; a lag that reaches before the text's first piece is NaN.
OnLayer = Callable[[int, NDArray[np.float32]], None]


@dataclass(frozen=True)
class Request:
    """What is wanted of one text. Places count from 0 in `ids`, any start token included."""

    ids: Sequence[int]
    asks: Sequence[int] = ()  # whose attention
    predicts: Sequence[int] = ()  # whose surprisal; never 0

    @property
    def needed(self) -> int:
        """How many pieces the model must read. A predicted piece is not itself read."""
        return max(max(self.asks, default=-1) + 1, max(self.predicts, default=0))


@dataclass(frozen=True)
class PrefixTree:
    """Nodes in depth-first order: j is i or an ancestor of it when j <= i < ends[j]."""

    ids: Integers
    depths: Integers
    ends: Integers
    asked: Integers  # the node of each ask, request by request
    predicting: Integers  # the node before each predicted piece
    predicted: Integers  # that piece's id

    def visible(self, first: int, stop: int) -> tuple[Integers, NDArray[np.bool_]]:
        """The nodes that a run of nodes can attend to, and which each may see.

        Any ancestor from before the run is an ancestor of its first node.
        """
        keys = np.concatenate([np.flatnonzero(self.ends[:first] > first), np.arange(first, stop)])
        queries = np.arange(first, stop)[:, None]
        return keys, (keys <= queries) & (queries < self.ends[keys])


def prefix_tree(requests: Sequence[Request]) -> PrefixTree:
    texts = [tuple(request.ids[: request.needed]) for request in requests]
    ids: list[int] = []
    depths: list[int] = []
    ends: list[int] = []
    paths: dict[tuple[int, ...], list[int]] = {(): []}
    for before, text in pairwise([(), *sorted(set(texts))]):
        shared = next(
            (at for at, (a, b) in enumerate(zip(before, text, strict=False)) if a != b), len(before)
        )
        path = paths[before][:shared] + list(range(len(ids), len(ids) + len(text) - shared))
        ids += text[shared:]
        depths += range(shared, len(text))
        ends += [0] * (len(text) - shared)
        for node in path:
            ends[node] = len(ids)
        paths[text] = path

    pairs = [(request, paths[text]) for request, text in zip(requests, texts, strict=True)]
    asked = [path[at] for request, path in pairs for at in request.asks]
    predicting = [path[at - 1] for request, path in pairs for at in request.predicts]
    predicted = [request.ids[at] for request in requests for at in request.predicts]
    columns = (ids, depths, ends, asked, predicting, predicted)
    return PrefixTree(*(np.array(column, dtype=np.int64) for column in columns))
