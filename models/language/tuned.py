"""Attention over a prefix tree, which the tuned forward pass puts in place of the model's own."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention as fused_attention

from cuebank.models.language.masks import Heads, heads_in
from cuebank.models.language.tree import OnLayer, PrefixTree, View, layer_of
from cuebank.models.language.weighting import Weighting

# Attention is quadratic only within a run, so a large tree costs no more a token than a small one.
RUN_OF_NODES = 128

# Takes a layer and its key vectors over (query position, head, dimension).
OnKeys = Callable[[int, NDArray[np.float32]], None]


# Takes a layer's queries, keys and values with their scaling, and gives its attention's output.
Attend = Callable[[Tensor, Tensor, Tensor, float], Tensor]


class LayersFinished(Exception):
    """Ends the forward pass at the last layer that anyone asked about."""


@dataclass(frozen=True)
class _Run:
    queries: slice
    hidden: dict[Heads, Tensor]  # what cuts hide in those heads, as queries x keys
    keys: Tensor
    mask: Tensor
    # For each weight that is kept: where it is computed, and where it goes.
    query: Tensor
    key: Tensor
    row: Tensor
    lag: Tensor

    def mask_in(self, layer: int, heads: int) -> Tensor:
        """Heads x queries x keys. Without cuts in the layer, one head stands for all."""
        cuts = [(h, hidden) for of, hidden in self.hidden.items() for h in heads_in(of, layer)]
        mask = self.mask.repeat(heads, 1, 1) if cuts else self.mask[None]
        for head, hidden in cuts:
            mask[head].masked_fill_(hidden, -torch.inf)
        return mask


class TreeAttention:
    """Stands in for a model's attention during one pass, and hands on only the query positions."""

    def __init__(
        self,
        tree: PrefixTree,
        views: Collection[View],
        on_layer: OnLayer,
        device: torch.device,
        weighting: Callable[[int, str, Tensor], Weighting] | None = None,
        on_keys: OnKeys | None = None,
        run_of_nodes: int | None = None,
    ) -> None:
        self._queried, self._on_keys = tree.queried, on_keys
        self._views, self._on_layer, self._weighting = views, on_layer, weighting
        self._last = None if len(tree.predicted) else max(map(layer_of, views))
        self._rows = len(tree.queried)
        self._reach = int(tree.depths[tree.queried].max(initial=0)) + 1
        step = run_of_nodes or RUN_OF_NODES
        self._runs = [
            _plan_run(tree, first, min(first + step, len(tree.ids)), device)
            for first in range(0, len(tree.ids), step)
        ]
        self.calls = 0

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scaling: float) -> Tensor:
        layer, self.calls = self.calls, self.calls + 1
        query, key, value = query[0], key[0], value[0]
        heads, nodes, _ = query.shape
        if len(key) != heads:
            key, value = (part.repeat_interleave(heads // len(part), 0) for part in (key, value))
        views = [view for view in self._views if layer_of(view) == layer]
        if views and self._on_keys:
            self._on_keys(layer, key[:, self._queried].transpose(0, 1).cpu().numpy())
        weigh = self._weighting
        weightings = {v: weigh(*v, value) for v in views if weigh and not isinstance(v, int)}
        kept = {view: query.new_full((self._rows, heads, self._reach), torch.nan) for view in views}
        output = value.new_empty(nodes, heads, value.shape[-1])
        for run in self._runs:
            queries, keys, values = query[:, run.queries], key[:, run.keys], value[:, run.keys]
            mask = run.mask_in(layer, heads)
            if not (views and len(run.row)):
                fused = fused_attention(
                    queries[None], keys[None], values[None], mask[None], scale=scaling
                )
                output[run.queries] = fused[0].transpose(0, 1)
                continue
            weights = torch.baddbmm(mask, queries, keys.mT, alpha=scaling).softmax(-1)
            output[run.queries] = torch.bmm(weights, values).transpose(0, 1)
            for view in views:
                seen = weights
                if not isinstance(view, int):
                    seen = weightings[view](weights, output[run.queries], run.queries, run.keys)
                kept[view][run.row, :, run.lag] = seen[:, run.query, run.key].T
        for view in views:
            self._on_layer(view, kept.pop(view).cpu().numpy())
        if layer == self._last:
            raise LayersFinished
        return output[None]


def _plan_run(tree: PrefixTree, first: int, stop: int, device: torch.device) -> _Run:
    keys, visible = tree.visible(first, stop)
    rows = np.flatnonzero((tree.queried >= first) & (tree.queried < stop))
    which, key = np.nonzero(visible[tree.queried[rows] - first])
    nodes = tree.queried[rows[which]]
    lag = tree.depths[nodes] - tree.depths[keys[key]]
    mask = np.where(visible, np.float32(0), np.float32(-np.inf))
    hidden = defaultdict[Heads, NDArray[np.bool_]](lambda: np.zeros_like(visible))
    for number in np.unique(under := tree.under[first:stop]):
        memory, cuts = tree.masks[number]
        places = tree.depths[first:stop][under == number], tree.depths[keys]
        if any(memory):
            mask[under == number] += memory.bias(*places)
        for cut in cuts:
            hidden[cut.heads][under == number] |= cut.hides(*places)
    placed = partial(torch.as_tensor, device=device)
    arrays = map(placed, (keys, mask, nodes - first, key, rows[which], lag))
    return _Run(slice(first, stop), {of: placed(one) for of, one in hidden.items()}, *arrays)
