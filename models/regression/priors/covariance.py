"""The covariance of all group effects, as one block-diagonal Cholesky factor.

Its parameters are standard deviations and partial correlations (a C-vine; Lewandowski, Kurowicka
& Joe 2009). Independent beta priors on the latter give the LKJ prior, and leave no funnel when a
standard deviation is near zero, as it often is.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Group
from cuebank.models.regression.priors.defaults import LKJ_SHAPE

MOST_OVERLAP = 1e4  # beyond it, the cross-products have too few digits to separate two effects


@dataclass(frozen=True)
class Layout:
    size: int
    spans: list[slice]  # each group's terms
    rows: NDArray[np.int64]  # the cells below the diagonal that may correlate
    columns: NDArray[np.int64]
    beta_shapes: Floats
    overlaps: Floats  # for each term, the factor that widens the prior on its standard deviation

    def starts(self) -> list[Floats]:
        """Log standard deviations from which to search for each mode that the posterior may have.

        In `(year || reader)`, slopes can differ only if the intercepts at year 0 differ enormously.
        So one mode has both standard deviations small, and another may have both large.
        """
        small = np.full(self.size, -0.5)
        large = small + np.log(self.overlaps)
        spans = [span for span in self.spans if self.overlaps[span].max() > 3]
        starts = [small]
        for span in spans:
            starts.append(small.copy())
            starts[-1][span] = large[span]
        return [*starts, large] if len(spans) > 1 else starts

    @property
    def cells(self) -> NDArray[np.int64]:
        return np.column_stack([self.rows, self.columns])

    @property
    def factor_cells(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows and columns of all cells of the factor that are free, the diagonal's first."""
        diagonal = np.arange(self.size)
        return np.append(diagonal, self.rows), np.append(diagonal, self.columns)

    @property
    def placement(self) -> Floats:
        """Maps the partial correlations to the flattened matrix."""
        placement = np.zeros((len(self.rows), self.size**2))
        placement[np.arange(len(self.rows)), self.rows * self.size + self.columns] = 1
        return placement


def covariance_layout(groups: list[Group], lkj: Mapping[str, float] | None = None) -> Layout:
    """Where each group's standard deviations and correlations lie in the covariance factor.

    `lkj` has the shape of the prior on a group's correlations, where it is not the default.
    """
    blocks = [size for group in groups for size in group.blocks]
    priors = [(lkj or {}).get(group.name, LKJ_SHAPE) for group in groups for _ in group.blocks]
    cells = [
        (start + row, start + column, shape + (size - 2 - column) / 2)
        for start, size, shape in zip(accumulate(blocks, initial=0), blocks, priors, strict=False)
        for row in range(size)
        for column in range(row)
    ]
    rows, columns, shapes = np.reshape(cells, (-1, 3)).T
    edges = list(accumulate((len(group.terms) for group in groups), initial=0))
    spans = [slice(start, stop) for start, stop in pairwise(edges)]
    overlaps = np.concatenate([np.zeros(0), *(_overlaps(group) for group in groups)])
    return Layout(
        edges[-1], spans, rows.astype(np.int64), columns.astype(np.int64), shapes, overlaps
    )


def _overlaps(group: Group) -> Floats:
    return np.ones(len(group.terms)) if len(group.centred) == 1 else inflation(group.matrix)


def inflation(matrix: Floats) -> Floats:
    """The root of each column's variance inflation factor, which is 1 for uncorrelated columns.

    Effects whose columns overlap can cancel, and so can be that much larger than the outcome.
    """
    triangle = np.linalg.qr(matrix, mode="r")
    lengths = np.linalg.norm(triangle, axis=0)
    inverse = np.linalg.pinv(triangle / np.where(lengths, lengths, 1), rcond=1e-12)
    return np.linalg.norm(inverse, axis=1).clip(1, MOST_OVERLAP)


def correlation_factor(partials: Any, size: int, library: Any = np) -> Any:
    """The Cholesky factor of the correlations, from a lower triangle of partial correlations.

    `library` is NumPy for draws, or PyTensor's look-alike for the model's graph.
    """
    earlier_columns = np.triu(np.ones((size, size)), 1)
    unexplained = library.exp(0.5 * library.log1p(-(partials**2)) @ earlier_columns)
    return (partials + np.eye(size)) * unexplained
