"""The CPU kernel's step, fused in Triton: one program for each group of pairs.

A program reads each of its rows once, before it writes any, and adds its changes atomically.
"""

from typing import Any

import triton
import triton.language as tl


@triton.jit
def _surprise(logit):  # type: ignore[no-untyped-def]
    """log(1 + exp(logit)), without overflow."""
    return tl.maximum(logit, 0.0) + tl.log(1.0 + tl.exp(-tl.abs(logit)))


@triton.jit
def descend_groups(  # type: ignore[no-untyped-def]
    vectors,
    rates,  # for each row of vectors
    cues,
    contexts,
    negatives,
    losses,  # for each group
    pairs,
    WIDTH: tl.constexpr,
    NEGATIVES: tl.constexpr,
    GROUP: tl.constexpr,
    WIDTH_TILE: tl.constexpr,
    NEGATIVES_TILE: tl.constexpr,
):
    group = tl.program_id(0)
    pair = group * GROUP + tl.arange(0, GROUP)
    column, slot = tl.arange(0, WIDTH_TILE), tl.arange(0, NEGATIVES_TILE)[None, :]
    real, inside = pair < pairs, column < WIDTH
    mask = real[:, None] & inside[None, :]

    # 64 bits, because a large vocabulary has more than 2^31 values.
    cue_row = tl.load(cues + pair, mask=real, other=0).to(tl.int64)
    context_row = tl.load(contexts + pair, mask=real, other=0).to(tl.int64)
    cue_at = vectors + cue_row[:, None] * WIDTH + column[None, :]
    context_at = vectors + context_row[:, None] * WIDTH + column[None, :]
    cue = tl.load(cue_at, mask=mask, other=0.0)
    context = tl.load(context_at, mask=mask, other=0.0)

    logit = tl.sum(cue * context, axis=1)
    loss, pull = _surprise(-logit), tl.sigmoid(-logit)
    cue_change = pull[:, None] * context
    pushes = tl.zeros((GROUP, NEGATIVES_TILE), tl.float32)
    for k in tl.static_range(NEGATIVES):
        row = tl.load(negatives + group * NEGATIVES + k).to(tl.int64)
        negative = tl.load(vectors + row * WIDTH + column, mask=inside, other=0.0)[None, :]
        logit = tl.sum(cue * negative, axis=1)
        loss += _surprise(logit)
        push = -tl.sigmoid(logit)[:, None]
        cue_change += push * negative
        pushes = tl.where(slot == k, push, pushes)

    tl.store(losses + group, tl.sum(tl.where(real, loss, 0.0), axis=0))
    tl.debug_barrier()  # every warp has read before any writes
    cue_change *= tl.load(rates + cue_row)[:, None]
    tl.atomic_add(cue_at, cue_change, mask=mask, sem="relaxed")
    context_change = (pull * tl.load(rates + context_row))[:, None] * cue
    tl.atomic_add(context_at, context_change, mask=mask, sem="relaxed")
    for k in tl.static_range(NEGATIVES):
        row = tl.load(negatives + group * NEGATIVES + k).to(tl.int64)
        push = tl.sum(tl.where(slot == k, pushes, 0.0), axis=1)[:, None]
        change = tl.sum(push * cue, axis=0) * tl.load(rates + row)
        tl.atomic_add(vectors + row * WIDTH + column, change, mask=inside, sem="relaxed")


def constants(width: int, negatives: int, group: int) -> dict[str, Any]:
    """The sizes that the kernel is compiled for. Triton's tiles are powers of two."""
    return {
        "WIDTH": width,
        "NEGATIVES": negatives,
        "GROUP": group,
        "WIDTH_TILE": triton.next_power_of_2(width),
        "NEGATIVES_TILE": triton.next_power_of_2(negatives),
    }
