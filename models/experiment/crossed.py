"""Trials in which readers are crossed with items, and the uncertainty that both bring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cuebank.models.arrays import Codes, Floats
from cuebank.models.groups import group_means

# So small that groups act as fixed effects. It only settles what the data leave open.
_RIDGE = 1e-6


class StandardError(NamedTuple):
    """A standard error, and its degrees of freedom."""

    size: float
    freedom: float


@dataclass(frozen=True)
class Trials:
    """Codes count from 0 without gaps. A sentence is one item in one condition."""

    log_times: Floats  # trials x regions, NaN where there is no time
    readers: Codes
    sentences: Codes
    item_of: Codes  # of each sentence
    condition_of: Codes

    @cached_property
    def items(self) -> Codes:
        return self.item_of[self.sentences]

    @cached_property
    def conditions(self) -> Codes:
        return self.condition_of[self.sentences]

    @property
    def item_count(self) -> int:
        return int(self.item_of.max()) + 1

    @property
    def condition_count(self) -> int:
        return int(self.condition_of.max()) + 1

    def error_of_sum(
        self, shares: Floats, by_item: Floats, items: float | None = None
    ) -> StandardError:
        """The error of a total, as it would vary with other items and with other readers.

        `shares` are the trials' parts of the total, and `by_item` the items' parts. What the items'
        parts cannot show is that readers differ in an effect, since all items had the same
        readers. That is how much more the readers' parts vary than those of independent trials
        would (Cameron, Gelbach & Miller 2011). `items` is how many of them count, if not all.
        """
        count, readers = len(by_item), int(self.readers.max()) + 1
        if count < 2:
            return StandardError(np.nan, 1)
        of_items = count * by_item.var(ddof=1)
        centred = shares - group_means(shares, self.sentences)[self.sentences]
        of_readers = readers * np.bincount(self.readers, centred).var(ddof=1)
        reader_excess = max(of_readers - centred @ centred, 0)
        item_freedom = max((items or count) - 1, 1)
        if not of_items + reader_excess:
            return StandardError(0, item_freedom)
        # Satterthwaite's approximation, since a few readers give a poor estimate of their part.
        variance_of_variance = of_items**2 / item_freedom + reader_excess**2 / (readers - 1)
        freedom = min((of_items + reader_excess) ** 2 / variance_of_variance, item_freedom)
        return StandardError(float(np.sqrt(of_items + reader_excess)), float(freedom))


def group_effects(
    values: Floats, groups: Sequence[Codes], conditions: Codes | None = None
) -> list[Floats]:
    """Least-squares effects of crossed groups: for each, its levels x the columns of `values`.

    A difference that could belong either to `conditions` or to a group goes to the conditions.
    """
    every = [*groups] if conditions is None else [*groups, conditions]
    sizes = [int(codes.max()) + 1 for codes in every]
    ends = np.cumsum(sizes)
    places = (np.column_stack(every) + ends - sizes).ravel()
    starts = np.arange(0, len(places) + 1, len(every))
    design = sparse.csc_array((np.ones(len(places)), places, starts), (ends[-1], len(values)))
    normal = design @ design.T
    penalties = np.where(np.arange(ends[-1]) < ends[len(groups) - 1], _RIDGE, _RIDGE**2)
    normal = sparse.csc_array(normal + sparse.diags_array(penalties))
    solved = splu(normal, "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(design @ values)
    return np.split(solved, ends)[: len(groups)]


def without_groups(values: Floats, groups: Sequence[Codes]) -> Floats:
    """What is left of each column once every level of every group has its own intercept."""
    centred = values - values.mean(axis=0)
    effects = group_effects(centred, groups)
    return centred - np.sum([of[codes] for of, codes in zip(effects, groups, strict=True)], axis=0)
