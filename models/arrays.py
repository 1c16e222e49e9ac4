"""The types of array that all the models share, and a test of one."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]  # whole numbers from 0, which stand for rows, levels or words


def is_constant(values: Floats) -> bool:
    """Whether the values differ by no more than rounding."""
    return bool(np.ptp(values) <= 1e-9 * np.abs(values).max())
