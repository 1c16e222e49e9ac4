"""Skip-gram with negative sampling, by plain gradient descent, in Numba.

A group of pairs shares its negatives. The group's gradient is computed from copies of its rows and
then added to the rows, so it is exact even when a row occurs twice in the group.

The arithmetic is cheap next to fetching rows from memory, so the next group's rows are prefetched,
one at a time, while this group is worked on.
"""

import math

import numpy as np
from numba import njit

from cuebank.models.lexical.engines.base import GROUP, LINE, Floats, Rows
from cuebank.models.lexical.engines.lines import filled, load, multiply_add, prefetch, store, total

# Not all of fastmath: infinities and NaN must survive, so that divergence shows in the loss.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp", "afn"}}
inlined = njit(inline="always", **_OPTIONS)

ONE = np.float32(1)
LARGEST_LOGIT = np.float32(20)  # a pair's probabilities are multiplied, and must not underflow
STEP = 4 * LINE  # bytes


@inlined
def _at(matrix: Floats, row: int) -> np.intp:
    return np.intp(matrix.ctypes.data) + row * matrix.strides[0]


def descend(vectors: Floats, cues: Rows, contexts: Rows, negatives: Rows, rate: float) -> float:
    """One step for each group, which has a row of `negatives`. Returns the summed loss."""
    assert vectors.flags.c_contiguous
    assert vectors.shape[1] % LINE == 0
    # Made here: the kernel uses it by address alone, and Numba would free its own array at once.
    memory = np.zeros((2 * GROUP + negatives.shape[1] + 1, vectors.shape[1]), np.float32)
    return _descend(vectors, cues, contexts, negatives, rate, memory)


@njit(cache=True, nogil=True, **_OPTIONS)
def _descend(
    vectors: Floats, cues: Rows, contexts: Rows, negatives: Rows, rate: float, memory: Floats
) -> float:
    groups, count = negatives.shape
    width, last, loss = vectors.strides[0], len(cues) - 1, 0.0
    saved_cues = _at(memory, 0) - _at(memory, 0) % -STEP  # on a line's edge, in the extra row
    saved_contexts, saved_negatives = saved_cues + GROUP * width, saved_cues + 2 * GROUP * width
    steps = np.zeros((count + 1, GROUP), np.float32)  # for each negative, then the true context

    for group in range(groups):
        first = group * GROUP
        size = min(GROUP, len(cues) - first)
        for k in range(count):
            row = _at(vectors, negatives[group, k])
            for at in range(0, width, STEP):
                store(saved_negatives + k * width + at, load(row + at))
        for i in range(size):
            cue, context = _at(vectors, cues[first + i]), _at(vectors, contexts[first + i])
            product = filled(0)
            for at in range(0, width, STEP):
                of_cue, of_context = load(cue + at), load(context + at)
                store(saved_cues + i * width + at, of_cue)
                store(saved_contexts + i * width + at, of_context)
                product = multiply_add(of_cue, of_context, product)
            steps[count, i] = -total(product)
        for k in range(count):
            coming = _at(vectors, negatives[min(group + 1, groups - 1), k])
            for i in range(0, GROUP, 4):  # four sums at once, so that none waits for its last term
                a = b = c = d = filled(0)
                for at in range(0, width, STEP):
                    prefetch(coming + at)
                    negative, cue = (
                        load(saved_negatives + k * width + at),
                        saved_cues + i * width + at,
                    )
                    a = multiply_add(load(cue), negative, a)
                    b = multiply_add(load(cue + width), negative, b)
                    c = multiply_add(load(cue + 2 * width), negative, c)
                    d = multiply_add(load(cue + 3 * width), negative, d)
                steps[k, i], steps[k, i + 1] = total(a), total(b)
                steps[k, i + 2], steps[k, i + 3] = total(c), total(d)

        steps[:, size:] = 0
        for i in range(size):
            likelihood = 1.0
            for k in range(count + 1):
                logit = steps[k, i]
                if logit > LARGEST_LOGIT:
                    loss += logit - LARGEST_LOGIT
                    logit = LARGEST_LOGIT
                right = ONE / (ONE + np.exp(logit))
                likelihood *= right
                steps[k, i] = (right - ONE) * rate
            loss -= math.log(likelihood)

        for i in range(size):
            cue, context = _at(vectors, cues[first + i]), _at(vectors, contexts[first + i])
            ahead, pull = min(first + GROUP + i, last), filled(-steps[count, i])
            next_cue, next_context = _at(vectors, cues[ahead]), _at(vectors, contexts[ahead])
            for at in range(0, width, STEP):
                prefetch(next_cue + at)
                prefetch(next_context + at)
                moved = multiply_add(pull, load(saved_contexts + i * width + at), load(cue + at))
                for k in range(count):
                    negative = load(saved_negatives + k * width + at)
                    moved = multiply_add(filled(steps[k, i]), negative, moved)
                store(cue + at, moved)
                moved = multiply_add(pull, load(saved_cues + i * width + at), load(context + at))
                store(context + at, moved)
        for k in range(count):
            row = _at(vectors, negatives[group, k])
            for at in range(0, width, STEP):
                moved = load(row + at)
                for i in range(GROUP):
                    moved = multiply_add(
                        filled(steps[k, i]), load(saved_cues + i * width + at), moved
                    )
                store(row + at, moved)
    return loss
