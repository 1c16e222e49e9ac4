"""Which sites are wanted: filters and a seeded share, which each part applies alone."""

import operator
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.models.conventions import SWITCH
from cuebank.models.sites.nouns import ANIMACIES, CLASSES, NUMBERS
from cuebank.models.sites.settings import RELATIONS
from cuebank.pipeline.commands.sites.settings import SitesSettings
from cuebank.pipeline.commands.sites.table import site_table
from cuebank.pipeline.parsed import read_parsed
from cuebank.pipeline.settings.filters import RowFilter, as_where, row_filters
from cuebank.pipeline.weights.trained import Trained, find_weights
from cuebank.storage.corpus import Part
from cuebank.storage.sites import SCHEMA
from cuebank.storage.tables.table import spelling

LEVELS = {
    "relation": RELATIONS,
    "target_class": CLASSES,
    "target_number": NUMBERS,
    "target_animacy": ANIMACIES,
    "distractor_class": CLASSES,
    "distractor_number": NUMBERS,
    "distractor_animacy": ANIMACIES,
}
_WHOLE = re.compile(r"[0-9]{1,9}(\.0+)?")
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True)
class Selection:
    relations: list[str]
    relative_pronouns: str
    where: dict[str, list[str]]
    share: float
    seed: int
    animacy: Trained

    @classmethod
    def of(cls, settings: SitesSettings) -> "Selection":
        given = row_filters(settings.where)
        filters = [replace(one, column=column_named(one.column, "--where")) for one in given]
        for one in filters:
            _condition(one)
        return cls(
            settings.relation,
            settings.relative_pronouns,
            as_where(filters),
            settings.share,
            settings.seed,
            find_weights("animacy", None),
        )

    def sites(self, corpus: UPath, part: Part, dropped: Counter[str]) -> pa.Table:
        lexicon, tables = self.animacy.load(), [SCHEMA.empty_table()]
        for parsed in read_parsed(corpus, part):
            table = site_table(parsed, self.relations, self.relative_pronouns, lexicon, dropped)
            for wanted in row_filters(self.where):
                table = table.filter(_condition(wanted))
            if self.share < 1:
                table = table.filter(self.chances(table) < self.share)
            tables.append(table)
        return pa.concat_tables(tables)

    def chances(self, sites: pa.Table) -> NDArray[np.float64]:
        """A number from 0 to 1 for each site, which depends only on its id and the seed."""
        ids = sites["site"].to_numpy()
        return pd.util.hash_array(ids, hash_key=f"{self.seed:016}", categorize=False) / 2.0**64


def column_named(name: str, option: str) -> str:
    columns = {spelling(column): column for column in SCHEMA.names} | {"length": "sentence_length"}
    if spelling(name) not in columns:
        raise InputError(
            f"{option} names '{name}', which is no column of sites. "
            f"{suggestion(name, SCHEMA.names)}"
        )
    return columns[spelling(name)]


def _condition(wanted: RowFilter) -> pc.Expression:
    """A site that has no value, as of a distractor that it lacks, meets no condition."""
    column, typed = wanted.column, [value.strip().lower() for value in wanted.values]
    kind, field = SCHEMA.field(column).type, pc.field(column)
    values: list[Any] = typed
    if wanted.compares_sizes:
        if not pa.types.is_integer(kind):
            raise InputError(f"--where compares the size of {column}, which holds no numbers.")
        return _COMPARISONS[wanted.operator](field, float(typed[0]))
    if pa.types.is_integer(kind):
        if not all(map(_WHOLE.fullmatch, typed)):
            raise InputError(
                f"--where gives {column} a value that is no whole number. Write a range as "
                f"'3<={column}<=10'."
            )
        values = [int(float(value)) for value in typed]
    else:
        is_flag = kind == pa.bool_()
        known = tuple(SWITCH) if is_flag else LEVELS.get(column, typed)
        if unknown := [value for value in typed if value not in known]:
            raise InputError(
                f"--where gives {column} the value '{unknown[0]}', which it never has. "
                f"{suggestion(unknown[0], known)}"
            )
        if is_flag:
            values = [SWITCH[value] for value in typed]
        else:
            field = pc.utf8_lower(field)
    return field.isin(values) if wanted.operator == "=" else field.is_valid() & ~field.isin(values)
