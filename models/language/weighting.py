"""Attention weighted by the length of what each token contributes (Kobayashi et al. 2020, 2021).

Both weightings are a_ij times a length that can be had from a few numbers per token. The squares
are expanded within each head's own width, so no vector of the model's width exists for each head.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Parts(NamedTuple):
    """What follows attention in one block."""

    projection: Tensor  # (heads x head width) x width
    bias: Tensor
    norm: torch.nn.LayerNorm | None  # the one before the feed-forward part, in a GPT-2


class Weighting:
    """For one layer of one pass. `value` is heads x nodes x head width."""

    def __init__(self, kind: str, parts: Parts, value: Tensor, entering: Tensor) -> None:
        heads, self._parts, self._entering = len(value), parts, entering
        self._is_residual = kind == "residual"
        # A token sends [value, 1] @ [projection; bias], so one matrix for each head holds both.
        self._value = torch.nn.functional.pad(value, (0, 1), value=1.0)
        by_head = parts.projection.reshape(heads, value.shape[-1], -1)
        self._sender = torch.cat([by_head, (parts.bias / heads).expand(heads, 1, -1)], dim=1)
        if self._is_residual:
            assert parts.norm is not None
            self._sender, self._shift = self._centred(self._sender), parts.norm.bias / heads
            self._along_shift = (self._value @ (self._sender @ self._shift)[..., None])[..., 0]
        squares = (self._value @ (self._sender @ self._sender.mT) * self._value).sum(dim=-1)
        self._lengths = squares.clamp(min=0).sqrt()

    def __call__(self, weights: Tensor, output: Tensor, queries: slice, keys: Tensor) -> Tensor:
        """Heads x queries x keys, rescaled to sum to 1. The queries are the last of the keys."""
        if self._is_residual:
            weighted = self._after_residual(weights, output, queries, keys)
        else:
            weighted = weights * self._lengths[:, None, keys]
        return weighted / weighted.sum(dim=-1, keepdim=True)

    def _after_residual(
        self, weights: Tensor, output: Tensor, queries: slice, keys: Tensor
    ) -> Tensor:
        parts, entering = self._parts, self._entering[queries]
        assert parts.norm is not None
        residual = entering + output.flatten(1) @ parts.projection + parts.bias
        scale = (residual.var(dim=-1, correction=0, keepdim=True) + parts.norm.eps).rsqrt()
        squares = (self._lengths[:, None, keys] * scale) ** 2 + self._shift @ self._shift
        squares = weights**2 * (squares + 2 * self._along_shift[:, None, keys] * scale)

        # A token's contribution to itself also has its share of the residual stream.
        offset, carried = len(keys) - len(entering), self._centred(entering) * scale / len(weights)
        along_sent = ((carried @ self._sender.mT) * self._value[:, queries]).sum(dim=-1)
        across = weights.diagonal(offset, 1, 2) * (along_sent * scale.T + carried @ self._shift)
        squares.diagonal(offset, 1, 2).add_(2 * across + (carried**2).sum(dim=-1))
        return squares.clamp(min=0).sqrt()

    def _centred(self, vectors: Tensor) -> Tensor:
        assert self._parts.norm is not None
        return (vectors - vectors.mean(dim=-1, keepdim=True)) * self._parts.norm.weight
