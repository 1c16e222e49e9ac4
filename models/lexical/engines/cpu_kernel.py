"""Skip-gram with negative sampling, by plain gradient descent, in Numba.

A group of pairs shares its negatives. The group's gradient is computed from copies of its rows and
then added to the rows, so it is exact even when a row occurs twice in the group.

The arithmetic is cheap next to fetching rows from memory, so the next group's rows are prefetched,
one at a time, while this group is worked on.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from cuebank.models.lexical.engines.base import GROUP, Floats, Rows

# Not all of fastmath: infinities and NaN must survive, so that divergence shows in the loss.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp", "afn"}}
inlined = njit(inline="always", **_OPTIONS)

ONE = np.float32(1)
LARGEST_LOGIT = np.float32(20)  # a pair's probabilities are multiplied, and must not underflow


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        reading, second_level, data = flag(0), flag(2), flag(1)
        line = builder.inttoptr(arguments[0], pointer)
        builder.call(prefetch, [line, reading, second_level, data])

    return types.void(types.intp), generate


@inlined
def _fetch(matrix: Floats, row: int) -> None:
    start = matrix.ctypes.data + row * matrix.strides[0]
    for offset in range(0, matrix.strides[0], 64):
        _prefetch(start + offset)


@inlined
def _copy(target: Floats, row: int, source: Floats, source_row: int) -> None:
    for column in range(target.shape[1]):
        target[row, column] = source[source_row, column]


@inlined
def _dot(matrix: Floats, row: int, other_row: int) -> np.float32:
    total = np.float32(0)
    for column in range(matrix.shape[1]):
        total += matrix[row, column] * matrix[other_row, column]
    return total


@inlined
def _add(target: Floats, row: int, scale: np.float32, source: Floats, source_row: int) -> None:
    for column in range(target.shape[1]):
        target[row, column] += scale * source[source_row, column]


@njit(cache=True, nogil=True, **_OPTIONS)
def descend(vectors: Floats, cues: Rows, contexts: Rows, negatives: Rows, rate: float) -> float:
    """One step for each group, which has a row of `negatives`. Returns the summed loss."""
    groups, count = negatives.shape
    context, negative = GROUP, 2 * GROUP  # where their copies start, after the cues'
    copies = np.empty((2 * GROUP + count, vectors.shape[1]), np.float32)
    steps = np.empty((GROUP, count + 1), np.float32)  # for each negative, then the true context
    last, loss = len(cues) - 1, 0.0

    for group in range(groups):
        first = group * GROUP
        size = min(GROUP, len(cues) - first)
        for k in range(count):
            _copy(copies, negative + k, vectors, negatives[group, k])
        for i in range(size):
            _fetch(vectors, cues[min(first + GROUP + i, last)])
            _copy(copies, i, vectors, cues[first + i])
            _copy(copies, context + i, vectors, contexts[first + i])
            steps[i, count] = -_dot(copies, i, context + i)
            for k in range(count):
                steps[i, k] = _dot(copies, i, negative + k)

        for i in range(size):
            likelihood = 1.0
            for k in range(count + 1):
                logit = steps[i, k]
                if logit > LARGEST_LOGIT:
                    loss += logit - LARGEST_LOGIT
                    logit = LARGEST_LOGIT
                right = ONE / (ONE + np.exp(logit))
                likelihood *= right
                steps[i, k] = (right - ONE) * rate
            loss -= math.log(likelihood)

        for i in range(size):
            _fetch(vectors, contexts[min(first + GROUP + i, last)])
            _add(vectors, cues[first + i], -steps[i, count], copies, context + i)
            _add(vectors, contexts[first + i], -steps[i, count], copies, i)
        for k in range(count):
            _fetch(vectors, negatives[min(group + 1, groups - 1), k])
            for i in range(size):
                _add(vectors, cues[first + i], steps[i, k], copies, negative + k)
                _add(vectors, negatives[group, k], steps[i, k], copies, i)
    return loss
