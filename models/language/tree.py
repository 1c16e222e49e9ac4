"""Texts merged into a prefix tree, so that what they share is computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

View = int | tuple[int, str]  # a layer's attention as it is, or under a weighting

# Takes a view and its weights over (query position, head, lag). Lag 0 is the query position
# itself; a lag that reaches before the text's first token is NaN.
OnLayer = Callable[[View, NDArray[np.float32]], None]

# Stand-ins for a token's id: any token that begins a word or ends the text, or one that does not.
BOUNDARY, NO_BOUNDARY = -1, -2


def layer_of(view: View) -> int:
    return view if isinstance(view, int) else view[0]


@dataclass(frozen=True)
class Request:
    """What is wanted of one text. Places count from 0 in `ids`, any start token included."""

    ids: Sequence[int]
    queries: Sequence[int] = ()  # the positions whose attention is wanted
    predicts: Sequence[int] = ()  # whose surprisal; never 0
    boundaries: Sequence[Sequence[int]] = ()  # likewise, a place and one of the stand-ins

    @classmethod
    def after(
        cls,
        start: list[int],
        ids: list[int],
        queries: Sequence[int],
        predicts: Sequence[int],
        boundaries: Sequence[Sequence[int]] = (),
    ) -> "Request":
        """From places that leave the `start` token out."""
        queried, predicted = ([len(start) + at for at in places] for places in (queries, predicts))
        return cls(
            start + ids, queried, predicted, [(len(start) + at, id) for at, id in boundaries]
        )

    @property
    def outcomes(self) -> list[Sequence[int]]:
        """Each place and id whose surprisal is wanted, in the order of the result."""
        return [*((at, self.ids[at]) for at in self.predicts), *self.boundaries]

    @property
    def needed(self) -> int:
        """How many tokens the model must read. A predicted token is not itself read."""
        return max(max(self.queries, default=-1) + 1, *(at for at, _ in self.outcomes), 0)


@dataclass(frozen=True)
class PrefixTree:
    """Nodes in depth-first order: j is i or an ancestor of it when j <= i < ends[j]."""

    ids: Integers
    depths: Integers
    ends: Integers
    queried: Integers  # the node of each query position, request by request
    predicting: Integers  # the node before each predicted token
    predicted: Integers  # that token's id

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
    queried = [path[at] for request, path in pairs for at in request.queries]
    predicting = [path[at - 1] for request, path in pairs for at, _ in request.outcomes]
    predicted = [id for request in requests for _, id in request.outcomes]
    columns = (ids, depths, ends, queried, predicting, predicted)
    return PrefixTree(*(np.array(column, dtype=np.int64) for column in columns))
