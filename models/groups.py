"""Sums and means of rows that belong to groups, such as participants, items or sentences."""

import numpy as np
from scipy import sparse

from cuebank.models.arrays import Codes, Floats


def indicators(codes: Codes) -> sparse.csr_array:
    """A matrix of rows x groups, with a 1 where the row is in the group."""
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def group_means(values: Floats, codes: Codes, count: int = 0) -> Floats:
    """Each group's mean of the values that are not missing. A group without any has NaN.

    >>> group_means(np.array([1, 3, np.nan, np.nan]), np.array([0, 0, 0, 1])).tolist()
    [2.0, nan]
    """
    is_known = ~np.isnan(values)
    sums = np.bincount(codes, np.where(is_known, values, 0), count)
    sizes = np.bincount(codes, is_known, count)
    return sums / np.where(sizes > 0, sizes, np.nan)


def sum_by(clusters: Codes, values: Floats) -> Floats:
    """The sum of each cluster's rows."""
    rows = np.arange(len(clusters))
    return sparse.csr_array((np.ones(len(rows)), (clusters, rows))) @ values


def members(codes: Codes) -> list[Codes]:
    """The rows of each group."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
