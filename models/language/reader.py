"""A loaded language model that gives attention and surprisal by the fastest safe path."""

import math
import threading
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache, partial

import numpy as np
import torch
from numpy.typing import NDArray

from cuebank.errors import CuebankError, InputError
from cuebank.models import gpu
from cuebank.models.language import batches
from cuebank.models.language.hub import Network, load_tokenizer
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.linear import exact_inference
from cuebank.models.language.plain import PlainPath
from cuebank.models.language.precision import PASSAGE, compare_precisions
from cuebank.models.language.probe import (
    Results,
    agree,
    measure_rounding,
    run_probe,
)
from cuebank.models.language.surprisal import Surprisal, tree_surprisal
from cuebank.models.language.sweep import Sweep, WholePasses, can_resume, each_head
from cuebank.models.language.tree import (
    BOUNDARY,
    NO_BOUNDARY,
    OnLayer,
    PrefixTree,
    Request,
    View,
    layer_of,
    prefix_tree,
)
from cuebank.models.language.tuned import LayersFinished, OnKeys, TreeAttention
from cuebank.models.language.weighting import Sender, Weighting

SHARE_OF_MEMORY = 0.7  # of what is free once the model is loaded; the rest is a margin

_CPU = torch.device("cpu")
_LOADING = threading.Lock()


class Reader:
    """Each method calls `on_layer` for every layer in `layers`, and returns surprisal in nats."""

    def __init__(self, info: ModelInfo, *, may_use_gpu: bool = True) -> None:
        self.info = info
        self.device = _CPU
        self.gpu_fault: str | None = None  # why a GPU that works is not used for this model
        self._network = Network(info)
        self._one_pass_at_a_time = threading.Lock()
        self._senders: dict[tuple[int, str, torch.device], Sender] = {}
        self._is_half, self._room = False, math.inf  # the bytes that one pass may take
        expected = run_probe(self.read_plain, info)
        if may_use_gpu and gpu.count_gpus():
            self._try_gpu(expected)
        self._tuned_agrees = self._tuned_path_gives(expected)
        if info.precision == "float16" and not (trial := self.try_half_precision())[0]:
            raise InputError(
                f"'{info.name}' cannot run in float16 on this worker: {trial[1]}. Leave out "
                "--set precision=float16."
            )

    @property
    def is_on_gpu(self) -> bool:
        return self.device != _CPU

    def try_half_precision(self) -> tuple[bool, str]:
        """Whether float16 passes its check, and how. If it does, it is used from now on."""
        if not self.is_on_gpu:
            return False, "that needs a GPU, and the model runs on the CPU"
        if not self._tuned_agrees:
            return (
                False,
                "that needs cuebank's own implementation of attention, which it cannot use",
            )
        ids = load_tokenizer(self.info).encode([PASSAGE])[0][0][: self._network.tree_limit]
        self._is_half = True
        errors = compare_precisions(self.read_tuned, self.read_plain, ids, self.info)
        self._is_half = errors.are_small
        return errors.are_small, str(errors)

    def path_for(self, requests: Sequence[Request]) -> str:
        fits = all(request.needed <= self._network.tree_limit for request in requests)
        return "tuned" if self._tuned_agrees and fits else "plain"

    def read(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
        with self._one_pass_at_a_time:
            if self.path_for(requests) != "tuned":
                return self.read_plain(requests, layers, on_layer)
            if self._is_half:
                return self._read_in_half(requests, layers, on_layer)
            path = self._read_on_gpu if self.is_on_gpu else self.read_tuned
            return path(requests, layers, on_layer)

    def _read_in_half(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
        """A model that passed its check may yet overflow, and NaN would pass for no value."""

        def check(values: NDArray[np.floating]) -> None:
            if np.isnan(values).any():
                raise InputError(
                    f"'{self.info.name}' overflows in float16 on some of this text. Leave out "
                    "--set precision=float16."
                )

        def deliver(view: View, weights: NDArray[np.float32]) -> None:
            check(weights[..., :1])  # later lags are NaN where a text has no more tokens
            on_layer(view, weights)

        check(surprisal := self._read_on_gpu(requests, layers, deliver))
        return surprisal

    def _read_on_gpu(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
        """In as few passes as fit. If the memory runs out, all later passes are smaller."""
        delivered = set[View]()

        def deliver_once(view: View, weights: NDArray[np.float32]) -> None:
            if view not in delivered:
                delivered.add(view)
                on_layer(view, weights)

        while True:
            passes = batches.by_length(requests, self.info, self._room)
            with suppress(torch.OutOfMemoryError):
                if len(passes) == 1:
                    return self.read_tuned(requests, layers, deliver_once)
                return self._read_in_passes(passes, requests, layers, deliver_once)
            torch.cuda.empty_cache()
            if passes == batches.by_length(requests, self.info, 0):
                raise CuebankError(
                    f"The GPU has too little free memory for '{self.info.name}' to read even one "
                    "text. Stop other programs that use it, or empty CUDA_VISIBLE_DEVICES."
                )
            while passes == batches.by_length(requests, self.info, self._room):
                self._room /= 2

    def _read_in_passes(
        self,
        passes: list[list[int]],
        requests: Sequence[Request],
        layers: Collection[View],
        on_layer: OnLayer,
    ) -> Surprisal:
        queries, outcomes = (
            [len(getattr(r, n)) for r in requests] for n in ("queries", "outcomes")
        )
        reach = max((at for request in requests for at in request.queries), default=0) + 1
        shape = (sum(queries), self.info.heads, reach)
        kept = {view: np.full(shape, np.nan, np.float32) for view in sorted(layers, key=layer_of)}
        surprisal = np.empty(sum(outcomes))

        def keep(rows: NDArray[np.intp], view: View, weights: NDArray[np.float32]) -> None:
            kept[view][rows, :, : weights.shape[2]] = weights

        for numbers in passes:
            chosen, rows = [requests[n] for n in numbers], batches.places_of(numbers, queries)
            found = self.read_tuned(chosen, layers, partial(keep, rows))
            surprisal[batches.places_of(numbers, outcomes)] = found
        for view in list(kept):
            on_layer(view, kept.pop(view))
        return surprisal

    @exact_inference()
    def read_tuned(
        self,
        requests: Sequence[Request],
        layers: Collection[View],
        on_layer: OnLayer,
        on_keys: OnKeys | None = None,
    ) -> Surprisal:
        """One pass over the texts' prefix tree, no further or deeper than was asked."""
        tree = prefix_tree(requests).within_reach(self.info.layers)
        if not len(tree.ids):
            return np.empty(0)
        entering: dict[int, torch.Tensor] = {}

        def weighting(layer: int, kind: str, value: torch.Tensor) -> Weighting:
            return Weighting(self._sender(layer, kind), value, entering[layer])

        run = self._run_of_nodes
        attention = TreeAttention(tree, layers, on_layer, self.device, weighting, on_keys, run)
        ids, positions = (torch.as_tensor(a, device=self.device) for a in (tree.ids, tree.depths))
        with ExitStack() as stack, suppress(LayersFinished):
            for layer in {view[0] for view in layers if not isinstance(view, int)}:
                look = partial(entering.__setitem__, layer)
                stack.enter_context(self._network.entering(layer, look))
            with torch.autocast(self.device.type, torch.float16, enabled=self._is_half):
                hidden = self._network.over_tree(ids, positions, attention).float()
            if attention.calls != self.info.layers:
                raise NotImplementedError("the model does not let its attention be replaced")
            return self._surprisal(tree, hidden)
        return np.empty(0)

    def _sender(self, layer: int, kind: str) -> Sender:
        if (key := (layer, kind, self.device)) not in self._senders:
            with torch.autocast(self.device.type, enabled=False):  # it also serves float32 passes
                self._senders[key] = Sender(kind, self._network.parts(layer), self.info.heads)
        return self._senders[key]

    def _surprisal(self, tree: PrefixTree, hidden: torch.Tensor) -> Surprisal:
        at_once = batches.GPU_VOCABULARY_AT_ONCE if self.is_on_gpu else None
        output = self._network.output_layer
        return tree_surprisal(tree, hidden, output, lambda: self._boundaries, at_once)

    @exact_inference()
    def sweep(self, requests: Sequence[Request]) -> tuple[Surprisal, Surprisal]:
        """Surprisal uncut, and over (layer, head, outcome) with the cuts in that head alone."""
        if self.path_for(requests) != "tuned" or self._is_half or not self._can_resume:
            return each_head(WholePasses(requests, self.read), self.info)
        with self._one_pass_at_a_time:
            return each_head(self._begin_sweep(requests), self.info)

    def _begin_sweep(self, requests: Sequence[Request]) -> Sweep:
        run = self._run_of_nodes
        return Sweep(requests, self._network, self.info.layers, self.device, self._surprisal, run)

    @cached_property
    def _can_resume(self) -> bool:
        with self._one_pass_at_a_time:
            return can_resume(self._begin_sweep, self.read_tuned, self.info)

    @property
    def _run_of_nodes(self) -> int | None:
        return batches.GPU_RUN_OF_NODES if self.is_on_gpu else None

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

    @exact_inference()
    def read_plain(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
        """The model's own forward pass, a text at a time."""
        plain = PlainPath(self.info, self._network, self.device, lambda: self._boundaries)
        return plain.read(requests, layers, on_layer)

    @cached_property
    def _boundaries(self) -> torch.Tensor:
        """Vocabulary x 2. The end of the text counts for both, as in Pimentel & Meister's code."""
        tokenizer, marks = load_tokenizer(self.info), torch.zeros(self.info.vocabulary, 2)
        marks[[id for id in tokenizer.word_marks.starts if id < len(marks)], BOUNDARY] = 1
        marks[:, NO_BOUNDARY] = 1 - marks[:, BOUNDARY]
        if tokenizer.end_id is not None:
            marks[tokenizer.end_id] = 1
        return marks.to(self.device)

    def _try_gpu(self, expected: Results) -> None:
        """Move the model to the GPU, if it fits there and gives the results that the CPU gave."""
        rounding = self._measure_rounding()  # here, since a faulty GPU must not excuse itself

        def agrees_with_cpu() -> bool:
            self.device = torch.device(gpu.DEVICE)
            self._network.move_to(self.device)
            self._room = SHARE_OF_MEMORY * gpu.free_bytes()
            return agree(run_probe(self.read_plain, self.info), expected, lambda: rounding)

        if fault := gpu.fault_of(agrees_with_cpu):
            gpu.announce_cpu(f"The GPU is not used for '{self.info.name}'", fault)
            self.gpu_fault = fault
            # Loaded afresh, because the GPU may not give the weights back.
            self.device, self._network = _CPU, Network(self.info)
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


def unload_readers() -> None:
    """To make room for other work. A model is loaded again when it is next needed."""
    with _LOADING:
        _resident.cache_clear()


_resident = lru_cache(maxsize=2)(Reader)  # the user's model, and the supertagger's
