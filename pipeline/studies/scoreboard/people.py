"""What people do: effects pooled over studies, or measured item by item."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.models.arrays import Floats
from cuebank.models.intervals import Interval
from cuebank.models.scoreboard import (
    NORMAL_WIDTH,
    are_symmetric,
    mean_of_items,
    plain_reliability,
    pool_studies,
    shrunken_reliability,
    vary_too_little,
)
from cuebank.pipeline.studies.scoreboard.sets import label
from cuebank.pipeline.studies.scoreboard.settings import EffectSection, PeopleSection
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.table import Table, spelling

STUDIES, ITEMS, TRIALS = "studies", "items", "trials"
REPORTED, PREDICTED = "reported", "predicted"
PLAIN, SHRUNKEN = "plain", "shrunken"

# Columns that tables of a hierarchical model's random effects have, and those of any model.
_OF_RANDOM_EFFECTS = re.compile("condval|condsd|blup|ranef|posterior|shrunk")
_OF_A_MODEL = re.compile("coef|coefficient|parameter|esterror|rhat|q2.?5|hdi.*")


@dataclass(frozen=True)
class Human:
    basis: str
    direction: str
    ms: Interval = field(default_factory=Interval)
    data: tuple[object, ...] = ()  # the same for effects that rest on the same data
    count: int = 0  # of the studies, items or readers
    by_item: dict[str, float] = field(default_factory=dict)
    reliability: float = math.nan
    estimates: str = ""  # whether the effects by item are plain or shrunken

    @classmethod
    def stated(cls, effect: EffectSection) -> "Human":
        return cls(
            REPORTED if effect.reported else PREDICTED, str(effect.reported or effect.predicted)
        )


def read_people(section: PeopleSection, path: UPath) -> Table:
    others = [section.item, section.lower, section.upper] if section.item else [str(section.error)]
    wanted = [section.effect, *others]
    return read_table(path, wanted, encoding=section.encoding, sheet=section.sheet)


def human_effect(
    effect: EffectSection, section: PeopleSection, table: Table, items: Collection[str] | None
) -> Human:
    """`items` are those of the effect's stimuli, if it has any."""
    data = effect.people, (rows := _chosen(effect, table))
    chosen = replace(table, frame=table.frame.iloc[list(rows)])

    def require(is_good: Collection[bool], fault: str) -> None:
        if len(bad := chosen.frame.index[~np.array(is_good, bool)]):
            raise InputError(f"{table.source}, row {bad[0]}: {fault}")

    def numbers(column: str) -> Floats:
        values = chosen.numbers(column)
        require(np.isfinite(values), f"'{column}' is empty. Fill it in, or remove the row.")
        return values

    means = numbers(section.effect)
    if section.error:
        errors = numbers(section.error)
        require(errors > 0, f"the standard error '{section.error}' must be above 0.")
        pooled = pool_studies(means, errors)
        return Human(STUDIES, pooled.direction, pooled, data, len(rows))

    lower, upper = numbers(section.lower), numbers(section.upper)
    names = list(map(label, chosen.texts(str(section.item))))
    require((lower < means) & (means < upper), "the effect lies outside its own interval.")
    require(
        [names.index(name) == at for at, name in enumerate(names)],
        f"its item already has a row. Narrow the `where` of the effect '{effect.name}'.",
    )
    require(
        [items is None or name in items for name in names],
        f"its item is not among the stimuli '{effect.stimuli}'. Number both alike.",
    )
    variances = ((upper - lower) / NORMAL_WIDTH) ** 2
    kind = section.estimates or _kind(table, are_symmetric(means, lower, upper), means, variances)
    if kind is None:
        raise InputError(
            f"{table.source}: the effects by item of '{effect.name}' could be plain differences "
            "between means, or a hierarchical model's shrunken estimates, and the noise ceiling "
            f"depends on which. In the [[people]] table '{section.name}', write "
            'estimates = "plain" or estimates = "shrunken".'
        )
    if kind == PLAIN:
        overall, reliability = mean_of_items(means), plain_reliability(means, variances)
    else:
        overall = mean_of_items(means, variances)
        reliability = shrunken_reliability(means, variances)
    by_item = dict(zip(names, means, strict=True))
    return Human(ITEMS, overall.direction, overall, data, len(rows), by_item, reliability, kind)


def _kind(table: Table, is_symmetric: bool, means: Floats, variances: Floats) -> str | None:
    """Whether effects by item are plain or shrunken, or None if the file does not show it.

    A mean plus or minus a multiple of its standard error is symmetric. Quantiles of draws are not,
    but they may come from a bootstrap of plain means as well as from a model.
    """
    columns = [spelling(column) for column in table.frame.columns]
    if any(map(_OF_RANDOM_EFFECTS.search, columns)):
        return SHRUNKEN
    if is_symmetric:
        return None if vary_too_little(means, variances) else PLAIN
    return SHRUNKEN if any(map(_OF_A_MODEL.fullmatch, columns)) else None


def _chosen(effect: EffectSection, table: Table) -> tuple[int, ...]:
    is_kept = np.ones(len(table.frame), bool)
    for column, values in effect.where.items():
        given = table.texts(column)
        cells = [label(text).casefold() for text in given]
        wanted = [label(text).casefold() for text in values]
        if absent := [value for value in values if label(value).casefold() not in cells]:
            raise InputError(
                f"{table.source} has no '{absent[0]}' in the column '{column}', which the effect "
                f"'{effect.name}' asks for. It has: {listing(sorted(set(given)))}."
            )
        is_kept &= np.isin(cells, wanted)
    if not is_kept.any():
        raise InputError(f"No row of {table.source} meets the `where` of '{effect.name}'.")
    return tuple(np.flatnonzero(is_kept).tolist())
