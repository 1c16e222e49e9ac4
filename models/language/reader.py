"""A loaded language model that gives attention and surprisal by the fastest safe path."""

import threading
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache, partial

import numpy as np
import torch
from numpy.typing import NDArray

from cuebank.errors import InputError
from cuebank.models import gpu
from cuebank.models.language.hub import Network, load_tokenizer
from cuebank.models.language.info import ModelInfo, WeightingUnavailable
from cuebank.models.language.probe import Results, agree, measure_rounding, run_probe
from cuebank.models.language.surprisal import plain_surprisal, tree_surprisal
from cuebank.models.language.tree import BOUNDARY, NO_BOUNDARY, OnLayer, Request, View, prefix_tree
from cuebank.models.language.tuned import LayersFinished, OnKeys, TreeAttention
from cuebank.models.language.weighting import Weighting

Surprisal = NDArray[np.float64]

_LOADING = threading.Lock()


class Reader:
    """Each method calls `on_layer` for every layer in `layers`, and returns surprisal in nats."""

    def __init__(self, info: ModelInfo) -> None:
        self.info = info
        self.device = torch.device("cpu")
        self._network = Network(info)
        self._one_pass_at_a_time = threading.Lock()
        expected = run_probe(self.read_plain, info)
        if gpu.count_gpus():
            self._try_gpu(expected)
        self._tuned_agrees = self._tuned_path_gives(expected)

    def path_for(self, requests: Sequence[Request]) -> str:
        fits = all(request.needed <= self._network.tree_limit for request in requests)
        return "tuned" if self._tuned_agrees and fits else "plain"

    def read(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
        path = self.read_tuned if self.path_for(requests) == "tuned" else self.read_plain
        with self._one_pass_at_a_time:
            return path(requests, layers, on_layer)

    @torch.inference_mode()
    def read_tuned(
        self,
        requests: Sequence[Request],
        layers: Collection[View],
        on_layer: OnLayer,
        on_keys: OnKeys | None = None,
    ) -> Surprisal:
        """One pass over the texts' prefix tree, no further or deeper than was asked."""
        tree = prefix_tree(requests)
        if not len(tree.ids):
            return np.empty(0)
        entering: dict[int, torch.Tensor] = {}

        def weighting(layer: int, kind: str, value: torch.Tensor) -> Weighting:
            return Weighting(kind, self._network.parts(layer), value, entering[layer])

        attention = TreeAttention(tree, layers, on_layer, self.device, weighting, on_keys)
        ids, positions = (torch.as_tensor(a, device=self.device) for a in (tree.ids, tree.depths))
        with ExitStack() as stack, suppress(LayersFinished):
            for layer in {view[0] for view in layers if not isinstance(view, int)}:
                look = partial(entering.__setitem__, layer)
                stack.enter_context(self._network.entering(layer, look))
            hidden = self._network.over_tree(ids, positions, attention)
            if attention.calls != self.info.layers:
                raise NotImplementedError("the model does not let its attention be replaced")
            output = self._network.output_layer
            return tree_surprisal(tree, hidden, output, lambda: self._boundaries)
        return np.empty(0)

    def keys(
        self,
        requests: Sequence[Request],
        layers: Collection[int],
        on_layer: OnLayer,
        on_keys: OnKeys,
    ) -> None:
        """Besides their attention, the query positions' keys, as queries meet them."""
        if self.path_for(requests) != "tuned":
            raise InputError(
                "Key vectors come only from cuebank's own implementation of attention, which "
                f"'{self.info.name}' cannot use for these texts. Choose another model, or leave "
                "[keys] out."
            )
        with self._one_pass_at_a_time:
            self.read_tuned(requests, layers, on_layer, on_keys)

    def states(self, requests: Sequence[Request], layer: int) -> NDArray[np.float32]:
        """The hidden state of each query position after so many layers. No later layer is run."""
        kept = []

        def keep(states: torch.Tensor) -> None:
            kept.append(states.cpu().numpy())
            raise LayersFinished

        with self._one_pass_at_a_time, self._network.entering(layer, keep):
            self.read_tuned(requests, [layer], lambda *_: None)
        return kept[0][prefix_tree(requests).queried]

    @torch.inference_mode()
    def read_plain(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
        """The model's own forward pass, a text at a time."""
        raw = [view for view in layers if isinstance(view, int)]
        if len(raw) < len(layers):
            raise WeightingUnavailable(
                "The weightings :norm and :residual need cuebank's own implementation of "
                f"attention, which '{self.info.name}' cannot use for these texts. Use the raw "
                "weights."
            )
        queries = [at for request in requests for at in request.queries]
        shape = (len(queries), self.info.heads, max(queries, default=0) + 1)
        kept = {layer: np.full(shape, np.nan, np.float32) for layer in raw}
        surprisal: list[float] = []
        row = 0
        for request in (request for request in requests if request.needed):
            ids = torch.tensor(request.ids[: request.needed], device=self.device)
            attention, logits = self._network.plain(ids)
            self._check_attention(attention, len(ids))
            for layer in raw:
                weights = attention[layer][0].cpu().numpy()
                for offset, at in enumerate(request.queries):
                    kept[layer][row + offset, :, : at + 1] = weights[:, at, at::-1]
            row += len(request.queries)
            places, wanted = np.array(request.outcomes, np.int64).reshape(-1, 2).T
            costs = plain_surprisal(logits, places - 1, wanted, lambda: self._boundaries)
            surprisal += costs.tolist()
        for layer in sorted(raw):
            on_layer(layer, kept.pop(layer))
        return np.array(surprisal)

    @cached_property
    def _boundaries(self) -> torch.Tensor:
        """Vocabulary x 2. The end of the text counts for both, as in Pimentel & Meister's code."""
        tokenizer, marks = load_tokenizer(self.info), torch.zeros(self.info.vocabulary, 2)
        marks[[id for id in tokenizer.word_marks.starts if id < len(marks)], BOUNDARY] = 1
        marks[:, NO_BOUNDARY] = 1 - marks[:, BOUNDARY]
        if tokenizer.end_id is not None:
            marks[tokenizer.end_id] = 1
        return marks.to(self.device)

    def _check_attention(self, attention: Sequence[torch.Tensor | None], length: int) -> None:
        shape = (1, self.info.heads, length, length)
        if [None if a is None else a.shape for a in attention] != [shape] * self.info.layers:
            raise InputError(
                f"The model '{self.info.name}' does not give attention weights for every layer "
                "and head. Choose another model."
            )
        if attention[0] is not None and attention[0].triu(1).any():
            raise InputError(
                f"The model '{self.info.name}' attends to later words. Choose a causal model."
            )

    def _try_gpu(self, expected: Results) -> None:
        """Move the model to the GPU, if it fits there and gives the results that the CPU gave."""
        rounding = self._measure_rounding()  # here, since a faulty GPU must not excuse itself

        def agrees_with_cpu() -> bool:
            self.device = torch.device(gpu.DEVICE)
            self._network.move_to(self.device)
            return agree(run_probe(self.read_plain, self.info), expected, lambda: rounding)

        if fault := gpu.fault_of(agrees_with_cpu):
            gpu.announce_cpu(f"The GPU is not used for '{self.info.name}'", fault)
            # Loaded afresh, because the GPU may not give the weights back.
            self.device, self._network = torch.device("cpu"), Network(self.info)
            with suppress(RuntimeError):
                torch.cuda.empty_cache()

    def _tuned_path_gives(self, expected: Results) -> bool:
        try:
            found = run_probe(self.read_tuned, self.info)
        except Exception:  # however an unfamiliar model objects, its own pass still serves
            return False
        return agree(found, expected, self._measure_rounding)

    def _measure_rounding(self) -> NDArray[np.float64]:
        return measure_rounding(self.read_plain, self.info, self._network.rounded_differently)


def load_reader(info: ModelInfo) -> Reader:
    """The process's one copy of a model, on its GPU if that works."""
    with _LOADING:
        return _resident(info)


_resident = lru_cache(maxsize=2)(Reader)  # the user's model, and the supertagger's
