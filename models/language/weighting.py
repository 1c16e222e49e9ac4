"""Attention weighted by the length of what each piece contributes (Kobayashi et al. 2020, 2021).

Both weightings are a_ij times a length that can be had from a few numbers per piece, so the
(query, key, width) tensor of contributions never exists.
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
        by_head = parts.projection.reshape(heads, value.shape[-1], -1)
        self._sent = torch.baddbmm(parts.bias / heads, value, by_head)
        if self._is_residual:
            assert parts.norm is not None
            self._sent, self._shift = self._centred(self._sent), parts.norm.bias / heads
            self._along_shift = self._sent @ self._shift
        self._lengths = self._sent.norm(dim=-1)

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
        weighted = weights * (squares + 2 * self._along_shift[:, None, keys] * scale).sqrt()

        offset = len(keys) - len(entering)
        own = weights.diagonal(offset, 1, 2)[..., None]
        kept = own * self._sent[:, queries] + self._centred(entering) / len(weights)
        weighted.diagonal(offset, 1, 2)[:] = (kept * scale + own * self._shift).norm(dim=-1)
        return weighted

    def _centred(self, vectors: Tensor) -> Tensor:
        assert self._parts.norm is not None
        return (vectors - vectors.mean(dim=-1, keepdim=True)) * self._parts.norm.weight
