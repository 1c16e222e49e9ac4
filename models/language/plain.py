"""The plain path: the model's own forward pass, a text at a time, under any mask."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from cuebank.errors import InputError
from cuebank.models.language.hub import Network
from cuebank.models.language.info import ModelInfo, WeightingUnavailable
from cuebank.models.language.masks import NO_MASK, Mask, Memory
from cuebank.models.language.surprisal import Boundaries, Surprisal, plain_surprisal
from cuebank.models.language.tree import OnLayer, Request, View


@dataclass(frozen=True)
class PlainPath:
    """Use it in torch's inference mode."""

    info: ModelInfo
    network: Network
    device: torch.device
    boundaries: Boundaries

    def read(
        self, requests: Sequence[Request], layers: Collection[View], on_layer: OnLayer
    ) -> Surprisal:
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
            if request.mask != NO_MASK and not self._takes_masks:
                raise InputError(
                    f"The attention of '{self.info.name}' cannot be masked, so it gives no cuts "
                    "and no surprisal under a window or a decay. Choose another model."
                )
            attention, logits = self._under(request.mask, ids)
            self._check_attention(attention, len(ids))
            for layer in raw:
                weights = attention[layer][0].cpu().numpy()
                for offset, at in enumerate(request.queries):
                    kept[layer][row + offset, :, : at + 1] = weights[:, at, at::-1]
            row += len(request.queries)
            places, wanted = np.array(request.outcomes, np.int64).reshape(-1, 2).T
            costs = plain_surprisal(logits, places - 1, wanted, self.boundaries)
            surprisal += costs.tolist()
        for layer in sorted(raw):
            on_layer(layer, kept.pop(layer))
        return np.array(surprisal)

    def _under(self, mask: Mask, ids: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        def bias(layer: int) -> Tensor:
            return torch.as_tensor(mask.bias(layer, self.info.heads, len(ids)), device=self.device)

        with ExitStack() as stack:
            if mask != NO_MASK:
                for layer in range(self.info.layers):
                    stack.enter_context(self.network.biased(layer, partial(bias, layer)))
            return self.network.plain(ids)

    @cached_property
    def _takes_masks(self) -> bool:
        """Whether the model's own pass adds a mask to its attention logits, as nearly all do."""
        ids, mask = torch.arange(4, device=self.device), Mask(Memory(window=2, half_life=1))
        try:
            found, _ = self._under(mask, ids)
        except Exception:  # however an unfamiliar model objects
            return False
        first = self.network.plain(ids)[0][0][0].cpu().numpy() * np.exp(mask.bias(0, 1, 4))
        is_added = np.allclose(found[0].cpu(), first / first.sum(-1, keepdims=True), atol=1e-3)
        return is_added and not any(weights[..., 3, 1].any() for weights in found)

    def _check_attention(self, attention: Sequence[Tensor | None], length: int) -> None:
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
