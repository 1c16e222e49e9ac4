"""Surprisal with a cut in each head in turn, computing only what that cut can change.

One uncut pass keeps every layer's states. A cut in one layer changes neither the layers below it
nor the tokens before it, so those are taken from that pass. A layer's heads are cut side by side,
as branches of one prefix tree.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from more_itertools import chunked
from torch import Tensor

from cuebank.models.language.hub import Network
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.masks import NO_MASK, Cut, Mask, in_heads
from cuebank.models.language.probe import SURPRISAL_TOLERANCE
from cuebank.models.language.surprisal import Surprisal
from cuebank.models.language.tree import Integers, OnLayer, PrefixTree, Request, View, prefix_tree
from cuebank.models.language.tuned import TreeAttention

SWEEP_NODES = 4096  # in one pass, unless a single head has more

Projections = tuple[Tensor, Tensor, Tensor]  # queries, keys and values, as (1, head, node, width)
Read = Callable[[Sequence[Request], Collection[View], OnLayer], Surprisal]


def once_for_each(requests: Sequence[Request], layer: int, heads: Sequence[int]) -> list[Request]:
    """The requests once for each head, with their cuts moved into that head alone."""
    return [
        replace(request, mask=Mask(cuts=in_heads(request.mask.cuts, ((layer, head),))))
        for head in heads
        for request in requests
    ]


def without_cuts(requests: Sequence[Request]) -> list[Request]:
    return [replace(request, mask=NO_MASK) for request in requests]


class WholePasses:
    """What a `Sweep` gives, for a model that cannot begin a pass at a middle layer."""

    def __init__(self, requests: Sequence[Request], read: Read) -> None:
        self.requests, self._read = requests, read
        self.uncut = read(without_cuts(requests), (), lambda *_: None)

    def cut(self, layer: int, heads: Sequence[int]) -> Surprisal:
        found = self._read(once_for_each(self.requests, layer, heads), (), lambda *_: None)
        return found.reshape(len(heads), -1)


class Sweep:
    """For requests of surprisal alone. Use it in torch's inference mode."""

    def __init__(
        self,
        requests: Sequence[Request],
        network: Network,
        layers: int,
        device: torch.device,
        surprisal: Callable[[PrefixTree, Tensor], Surprisal],
        run_of_nodes: int | None,
    ) -> None:
        self.requests, self._network, self._device = requests, network, device
        self._surprisal, self._run = surprisal, run_of_nodes
        self._entering: list[Tensor] = []
        self._projections: list[Projections] = []
        tree, self._nodes = _tree_and_nodes(without_cuts(requests))
        attention = self._attention(tree, first_layer=0)

        def attend(query: Tensor, key: Tensor, value: Tensor, scaling: float) -> Tensor:
            self._projections.append((query, key, value))
            return attention(query, key, value, scaling)

        with ExitStack() as stack:
            for layer in range(layers):
                stack.enter_context(network.entering(layer, self._entering.append))
            hidden = network.over_tree(self._placed(tree.ids), self._placed(tree.depths), attend)
        self.uncut = surprisal(tree, hidden)

    def cut(self, layer: int, heads: Sequence[int]) -> Surprisal:
        """Heads x outcomes."""
        tree, nodes = _tree_and_nodes(once_for_each(self.requests, layer, heads))
        found, is_cut = np.tile(self.uncut, len(heads)), tree.under > 0
        if (is_changed := is_cut[tree.predicting]).any():
            origins = np.empty_like(tree.ids)
            origins[nodes] = np.tile(self._nodes, len(heads))
            hidden = self._resume(tree, layer, self._placed(origins), np.flatnonzero(is_cut))
            predicting = is_cut.cumsum()[tree.predicting[is_changed]] - 1
            changed = replace(tree, predicting=predicting, predicted=tree.predicted[is_changed])
            found[is_changed] = self._surprisal(changed, hidden)
        return found.reshape(len(heads), -1)

    def _resume(self, tree: PrefixTree, layer: int, origins: Tensor, cut: Integers) -> Tensor:
        """The last states of the nodes `cut`. `origins` are all nodes' places in the uncut pass."""
        attention, nodes = self._attention(tree, layer), self._placed(cut)

        def attend(query: Tensor, key: Tensor, value: Tensor, scaling: float) -> Tensor:
            pairs = zip(self._projections[attention.calls], (query, key, value), strict=True)
            query, key, value = (
                old[:, :, origins].index_copy_(2, nodes, new) for old, new in pairs
            )
            return attention(query, key, value, scaling)[:, nodes]

        with self._network.resuming(layer, self._entering[layer][origins[nodes]]):
            ids, depths = self._placed(tree.ids[cut]), self._placed(tree.depths[cut])
            return self._network.over_tree(ids, depths, attend)

    def _attention(self, tree: PrefixTree, first_layer: int) -> TreeAttention:
        attention = TreeAttention(tree, (), lambda *_: None, self._device, run_of_nodes=self._run)
        attention.calls = first_layer
        return attention

    def _placed(self, array: Integers) -> Tensor:
        return torch.as_tensor(array, device=self._device)


def each_head(sweep: Sweep | WholePasses, info: ModelInfo) -> tuple[Surprisal, Surprisal]:
    """Surprisal uncut, and over (layer, head, outcome)."""
    cut = [request for request in sweep.requests if request.mask.cuts]
    after_cuts = sum(one.needed - min(c.stop for c in one.mask.cuts) for one in cut)
    at_once = max(SWEEP_NODES // max(after_cuts, 1), 1)
    steps = product(range(info.layers), chunked(range(info.heads), at_once))
    found = np.concatenate([sweep.cut(layer, heads) for layer, heads in steps])
    return sweep.uncut, found.reshape(info.layers, info.heads, -1)


def can_resume(begin: Callable[[Sequence[Request]], Sweep], read: Read, info: ModelInfo) -> bool:
    """Whether a pass that begins at a middle layer gives what a whole pass does."""
    trial = [Request(range(5), predicts=[4], mask=Mask(cuts=(Cut(1, 2, ()),)))]
    expected = WholePasses(trial, read).cut(layer := info.layers // 2, [0])
    try:
        found = begin(trial).cut(layer, [0])
    except Exception:  # however an unfamiliar model objects
        return False
    return np.allclose(found, expected, rtol=0, atol=SURPRISAL_TOLERANCE)


def _tree_and_nodes(requests: Sequence[Request]) -> tuple[PrefixTree, Integers]:
    """Also the node of every token that is read, request by request."""
    tree = prefix_tree([replace(one, queries=range(one.needed)) for one in requests])
    return replace(tree, queried=tree.queried[:0]), tree.queried
