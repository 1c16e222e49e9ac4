"""Joining copies of a model that were trained apart, from one start, on different pairs.

Averaging their changes would divide a rare word's change by the number of copies, although only
one copy met it. Adding them would overshoot for a common word, which every copy has already moved
all the way. So each row is treated by how much it was used: n updates take it the fraction
1 - exp(-CURVATURE * rate * n) of the way to where it belongs. The sum of the changes is scaled by
the fraction that all the updates in a row would have covered, over the fractions that the copies
did cover. That is the sum for rare rows, the mean for common ones, and exact for a row that only
one copy met.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

CURVATURE = 0.1  # chosen by held-out loss: see docs/training.md


def covered(uses: NDArray[np.generic], rate: float) -> NDArray[np.float64]:
    """The fraction of the way to its optimum that so many updates take a row."""
    return -np.expm1(-CURVATURE * rate * uses.astype(np.float64))


def merge_copies(
    start: Floats, copies: Iterable[tuple[Floats, NDArray[np.int64]]], rate: float
) -> Floats:
    """Each copy is (planes, rows, width) with its uses of each row, and is used up.

    The first plane is the vectors. Any others are an optimiser's averages, and are averaged.
    """
    change = np.zeros_like(start)
    uses, apart, count = np.zeros(start.shape[1]), np.zeros(start.shape[1]), 0
    for state, used in copies:
        state -= start
        change += state
        uses += used
        apart += covered(used, rate)
        count += 1
    scale = np.divide(covered(uses, rate), apart, out=np.ones_like(apart), where=apart > 0)
    change[0] *= scale.astype(np.float32)[:, None]
    change[1:] /= count
    change += start
    return change
