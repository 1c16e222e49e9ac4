"""Numbers such as -999, which programs write where a value is missing."""

import numpy as np
from numpy.typing import NDArray

_NINES = (99, 999, 9999, 99999, 999999)
CODES = (-1, -9, *_NINES, *(-code for code in _NINES))


def isolated_code(values: NDArray[np.float64]) -> float | None:
    """A usual code that lies far from all the values that are no codes, if there is one.

    >>> isolated_code(np.array([-4.2, 3.1, 0.5, -999])), isolated_code(np.array([1, 50, 80, 99.0]))
    (-999.0, None)
    """
    is_code = np.isin(values, CODES)
    others = values[~is_code]
    if len(np.unique(others)) < 3:
        return None
    reach = 5 * np.ptp(others)
    codes = np.unique(values[is_code])
    far = codes[(codes < others.min() - reach) | (codes > others.max() + reach)]
    return float(far[0]) if len(far) else None
