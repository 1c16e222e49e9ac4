"""Texts merged into a prefix tree, so that what they share is computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cuebank.models.language.masks import NO_MASK, Mask

Integers = NDArray[np.int64]
Token = tuple[int, int]  # its id, and the number of the mask under which it is read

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
    mask: Mask = NO_MASK

    @classmethod
    def after(
        cls,
        start: list[int],
        ids: list[int],
        queries: Sequence[int],
        predicts: Sequence[int],
        boundaries: Sequence[Sequence[int]] = (),
        mask: Mask = NO_MASK,
    ) -> "Request":
        """From places that leave the `start` token out."""
        queried, predicted = ([len(start) + at for at in places] for places in (queries, predicts))
        edges = [(len(start) + at, id) for at, id in boundaries]
        return cls(start + ids, queried, predicted, edges, mask.moved(len(start)))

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
    masks: list[Mask]  # the first limits nothing
    under: Integers  # the number of each node's mask

    def visible(self, first: int, stop: int) -> tuple[Integers, NDArray[np.bool_]]:
        """The nodes that a run of nodes can attend to, and which each may see.

        Any ancestor from before the run is an ancestor of its first node.
        """
        keys = np.concatenate([np.flatnonzero(self.ends[:first] > first), np.arange(first, stop)])
        queries = np.arange(first, stop)[:, None]
        return keys, (keys <= queries) & (queries < self.ends[keys])

    def within_reach(self, layers: int) -> "PrefixTree":
        """Without the nodes that a window keeps from affecting any surprisal that is wanted."""
        reach = np.array([mask.memory.reach(layers) for mask in self.masks])[self.under]
        if len(self.queried) or np.isinf(reach).all():
            return self
        depths = np.full(len(self.ids), np.inf)
        depths[self.predicting] = self.depths[self.predicting]
        nearest = np.array([depths[node:end].min() for node, end in enumerate(self.ends)])
        kept = (nearest - self.depths <= reach) | (self.depths == 0)
        renumbered = np.concatenate([[0], kept.cumsum()])
        return replace(
            self,
            ids=self.ids[kept],
            depths=self.depths[kept],
            ends=renumbered[self.ends[kept]],
            predicting=renumbered[self.predicting],
            under=self.under[kept],
        )


def masked_texts(requests: Sequence[Request]) -> tuple[list[tuple[Token, ...]], list[Mask]]:
    """The tokens that each request needs read, and the masks that their numbers stand for."""
    numbers, texts = {NO_MASK: 0}, []
    for request in requests:
        ids = request.ids[: request.needed]
        changes = sorted({0, len(ids), *(min(cut.stop, len(ids)) for cut in request.mask.cuts)})
        masks: list[int] = []
        for first, stop in pairwise(changes):
            masks += [numbers.setdefault(request.mask.at(first), len(numbers))] * (stop - first)
        texts.append(tuple(zip(ids, masks, strict=True)))
    return texts, list(numbers)


def prefix_tree(requests: Sequence[Request]) -> PrefixTree:
    texts, masks = masked_texts(requests)
    tokens: list[Token] = []
    depths: list[int] = []
    ends: list[int] = []
    paths: dict[tuple[Token, ...], list[int]] = {(): []}
    for before, text in pairwise([(), *sorted(set(texts))]):
        shared = next(
            (at for at, (a, b) in enumerate(zip(before, text, strict=False)) if a != b), len(before)
        )
        new = range(len(tokens), len(tokens) + len(text) - shared)
        path = paths[before][:shared] + list(new)
        tokens += text[shared:]
        depths += range(shared, len(text))
        ends += [0] * len(new)
        for node in path:
            ends[node] = len(tokens)
        paths[text] = path

    pairs = [(request, paths[text]) for request, text in zip(requests, texts, strict=True)]
    queried = [path[at] for request, path in pairs for at in request.queries]
    predicting = [path[at - 1] for request, path in pairs for at, _ in request.outcomes]
    predicted = [id for request in requests for _, id in request.outcomes]
    ids, under = np.array(tokens, np.int64).reshape(-1, 2).T.copy()
    columns = (depths, ends, queried, predicting, predicted)
    depth, end, of_queries, before_outcomes, outcomes = (np.array(c, np.int64) for c in columns)
    return PrefixTree(ids, depth, end, of_queries, before_outcomes, outcomes, masks, under)
