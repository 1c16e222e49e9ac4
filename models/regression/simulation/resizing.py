"""A pilot's design with other numbers of readers and items.

Each new reader is a copy of one in the pilot, and so is each new item. A new reader meets a new
item just as their originals met. That keeps whatever the design had: its lists, the factors that
vary within or between readers or items, its covariates, and its missing trials.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design, Group
from cuebank.models.regression.designs.rows import Places, regrouped, take_rows

MOST_CODES = 8  # a column with more values is a covariate, which is left to chance
NEARLY_BEST = 0.25  # of the range of the candidates


def resized(design: Design, counts: Mapping[int, int], random: np.random.Generator) -> Design:
    """The design of a study like the pilot, with other numbers of participants or items.

    `counts` has the number of levels that is wanted for one or two groups, by their place.
    """
    rows, copies = np.arange(len(design.outcome)), dict[int, Places]()
    for g, count in counts.items():
        group = design.groups[g]
        other = next((design.groups[other] for other in counts if other != g), None)
        times = _balanced(_profiles(design, group, other), count, random)[group.index[rows]]
        copies = {earlier: numbers.repeat(times) for earlier, numbers in copies.items()}
        copies[g] = np.arange(times.sum()) - (times.cumsum() - times).repeat(times)
        rows = rows.repeat(times)
    codes = []
    for group in design.groups:
        codes.append(group.index[rows])
        for g, numbers in copies.items():
            if is_within(group, design.groups[g]):  # such as the words of an item
                codes[-1] = codes[-1] * (numbers.max(initial=0) + 1) + numbers
    sample = regrouped(take_rows(design, rows), codes)
    if len(rows) <= len(design.terms) + 1 or sample.centred.first_redundant() is not None:
        levels = " and ".join(f"{n} levels of {design.groups[g].name}" for g, n in counts.items())
        raise InputError(f"A study with {levels} is too small to have all the pilot's conditions.")
    return sample


def is_within(inner: Group, outer: Group) -> bool:
    """Whether each of the inner group's levels occurs in only one of the outer's."""
    one = np.empty(len(inner.levels), np.intp)
    one[inner.index] = outer.index
    return bool((one[inner.index] == outer.index).all())


def _profiles(design: Design, group: Group, other: Group | None) -> sparse.csr_array:
    """For each level, how often it meets each condition, at each level of the `other` group."""
    coded = [column for column in design.matrix.T if len(np.unique(column)) <= MOST_CODES]
    codes = np.column_stack([np.zeros(len(group.index)), *coded])
    conditions = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    if other and not is_within(other, group):
        conditions = conditions + other.index * (conditions.max() + 1)
    cells = np.unique(conditions, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(cells)), (group.index, cells)))


def _balanced(profiles: sparse.csr_array, count: int, random: np.random.Generator) -> Places:
    """How many copies of each level to take: equally many of all, and one more of some.

    Those are picked one by one, from the levels that best restore the pilot's proportions.
    """
    levels = profiles.shape[0]
    whole, extra = divmod(count, levels)
    is_picked, mean = np.zeros(levels, bool), profiles.mean(axis=0)
    excess: Floats = np.zeros(len(mean))
    for _ in range(extra):
        free = np.flatnonzero(~is_picked)
        harm = (profiles @ excess)[free]
        level = random.choice(free[harm <= harm.min() + NEARLY_BEST * np.ptp(harm) + 1e-9])
        is_picked[level] = True
        span = slice(*profiles.indptr[level : level + 2])
        excess -= mean
        excess[profiles.indices[span]] += profiles.data[span]
    return whole + is_picked.astype(np.intp)
