"""Attention weighted by the length of what each token contributes (Kobayashi et al. 2020, 2021).

Both weightings are a_ij times a length that can be had from a few numbers per token. The squares
are expanded within each head's own width, so no vector of the model's width exists for each head.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from cuebank.models.language.linear import linear


class Parts(NamedTuple):
    """What follows attention in one block."""

    projection: Tensor  # (heads x head width) x width
    bias: Tensor
    norm: torch.nn.LayerNorm | None  # the one before the feed-forward part, in a GPT-2


class Sender:
    """What a weighting needs of one layer's parameters. It serves every pass."""

    def __init__(self, kind: str, parts: Parts, heads: int) -> None:
        self.parts, self.is_residual = parts, kind == "residual"
        # A token sends [value, 1] @ [projection; bias], so one matrix for each head holds both.
        by_head = parts.projection.reshape(heads, -1, len(parts.bias))
        matrix = torch.cat([by_head, (parts.bias / heads).expand(heads, 1, -1)], dim=1)
        if self.is_residual:
            assert parts.norm is not None
            self.matrix = matrix = self.centred(matrix)
            self.shift = parts.norm.bias / heads
            self.along_shift = matrix @ self.shift
        self.gram = matrix @ matrix.mT

    def centred(self, vectors: Tensor) -> Tensor:
        assert self.parts.norm is not None
        return (vectors - vectors.mean(dim=-1, keepdim=True)) * self.parts.norm.weight


class Weighting:
    """For one layer of one pass. `value` is heads x nodes x head width."""

    def __init__(self, sender: Sender, value: Tensor, entering: Tensor) -> None:
        self._sender, self._entering = sender, entering
        self._value = torch.nn.functional.pad(value, (0, 1), value=1.0)
        if sender.is_residual:
            self._along_shift = (self._value @ sender.along_shift[..., None])[..., 0]
        squares = (self._value @ sender.gram * self._value).sum(dim=-1)
        self._lengths = squares.clamp(min=0).sqrt()

    def __call__(self, weights: Tensor, output: Tensor, queries: slice, keys: Tensor) -> Tensor:
        """Heads x queries x keys, rescaled to sum to 1. The queries are the last of the keys."""
        if self._sender.is_residual:
            weighted = self._after_residual(weights, output, queries, keys)
        else:
            weighted = weights * self._lengths[:, None, keys]
        return weighted / weighted.sum(dim=-1, keepdim=True)

    def _after_residual(
        self, weights: Tensor, output: Tensor, queries: slice, keys: Tensor
    ) -> Tensor:
        sender, entering = self._sender, self._entering[queries]
        parts, shift = sender.parts, sender.shift
        assert parts.norm is not None
        residual = entering + linear(output.flatten(1), parts.projection.T, parts.bias)
        scale = (residual.var(dim=-1, correction=0, keepdim=True) + parts.norm.eps).rsqrt()
        squares = (self._lengths[:, None, keys] * scale) ** 2 + shift @ shift
        squares = weights**2 * (squares + 2 * self._along_shift[:, None, keys] * scale)

        # A token's contribution to itself also has its share of the residual stream.
        offset, carried = len(keys) - len(entering), sender.centred(entering) * scale / len(weights)
        along_sent = ((carried @ sender.matrix.mT) * self._value[:, queries]).sum(dim=-1)
        across = weights.diagonal(offset, 1, 2) * (along_sent * scale.T + carried @ shift)
        squares.diagonal(offset, 1, 2).add_(2 * across + (carried**2).sum(dim=-1))
        return squares.clamp(min=0).sqrt()
