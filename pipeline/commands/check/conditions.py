"""Which columns are the conditions and the item: as named, or else as the table suggests."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import pandas as pd

from cuebank.errors import InputError, suggestion
from cuebank.models.regression.formulas.levels import match_level
from cuebank.storage.tables.table import Table, spelling

MOST_LEVELS = 50
_MOST_GUESSED_LEVELS = 12
_NUMBERED = r"\.?(id|no\.?|nr|num|number)?"
_ITEM_NAMES = [f"item{_NUMBERED}", f"itemset{_NUMBERED}", f"set{_NUMBERED}", "id"]  # best first
_CONDITION = re.compile(r"cond(ition)?(name)?")


@dataclass(frozen=True)
class Conditions:
    cells: pd.DataFrame  # by 0-based row, a column of text for each factor
    typed: pd.DataFrame  # the same, before slips of spelling were corrected
    levels: dict[str, list[str]]  # of each factor, the one that the others are compared with first
    item: str | None
    items: "pd.Series[str]"  # by 0-based row; all empty without a column of items

    def numbered(self, rows: Sequence[int]) -> "Conditions":
        """For conditions that were found in only these rows of a table."""
        index = pd.Index(rows)
        cells, typed = self.cells.set_axis(index), self.typed.set_axis(index)
        return replace(self, cells=cells, typed=typed, items=self.items.set_axis(index))


def find_conditions(
    table: Table,
    factors: Sequence[str] = (),
    item: str | None = None,
    baseline: Mapping[str, str] | None = None,
    taken: Collection[str] = (),
) -> Conditions:
    """`taken` are columns that cannot be guessed to be factors, such as those of the roles."""
    named = list(dict.fromkeys(map(table.column, factors)))
    item = table.column(item) if item else guess_item(table, named)
    if item in named:
        raise InputError(f"'{item}' cannot be both a condition and the item.")
    items = pd.Series(table.texts(item) if item else [""] * len(table.frame)).str.casefold()
    free = (name for name in table.frame.columns if name not in (*taken, item) and "@" not in name)
    named = named or [name for name in free if _is_factor(table, name, items)]
    typed = pd.DataFrame({name: table.texts(name) for name in named}, index=items.index)
    for name in named:
        if (count := len(set(typed[name]) - {""})) > MOST_LEVELS:
            raise InputError(
                f"'{name}' has {count} levels, and a condition may have at most "
                f"{MOST_LEVELS}. If it names the items, give it as the item."
            )
    meant = {name: _meant_levels(typed[name]) for name in named}
    cells = pd.DataFrame({name: typed[name].map(meant[name]) for name in named}, index=items.index)
    levels = {name: [level for level in cells[name].unique() if level] for name in named}
    for given, level in (baseline or {}).items():
        if (name := table.column(given)) not in levels:
            raise InputError(
                f"'{name}' has a baseline, but is not a condition. Name it with --condition."
            )
        if (first := match_level(level, list(filter(None, meant[name])))) is None:
            hint = suggestion(level, levels[name])
            raise InputError(f"'{level}' is not a level of '{name}'. {hint}")
        levels[name].sort(key=lambda other: other != meant[name][first])
    return Conditions(cells, typed, levels, item, items)


def _meant_levels(cells: "pd.Series[str]") -> dict[str, str]:
    """What each spelling stands for. A slip is no new condition that every other item lacks."""
    counts = Counter(cells)
    usual: dict[str, str] = {}  # by the spelling in lower case
    for level, _ in counts.most_common():
        near = _nearly(level, counts)
        usual.setdefault(level.casefold(), usual.get(near.casefold(), near))
    return {level: usual[level.casefold()] for level in counts}


def _nearly(level: str, counts: Counter[str]) -> str:
    """The far commoner label that a rare one nearly spells, or else itself."""
    if counts[level] > 2 or any(map(str.isdigit, level)):
        return level
    common = [other for other, count in counts.items() if count >= 3 * counts[level]]
    as_long = [other for other in common if abs(len(other) - len(level)) < 2]  # no un- or non-
    return next(iter(get_close_matches(level, as_long, 1, 0.8)), level)


def guess_item(table: Table, factors: Collection[str], groups: Iterable[str] = ()) -> str | None:
    """One of the `groups` of a mixed model, or else a column that is named like an item."""
    grouping = list(filter(None, map(table.find, groups)))
    likely = [*_like_items(grouping), *grouping, *_like_items(list(table.frame.columns))]
    recurring = (name for name in likely if len(set(table.texts(name))) < len(table.frame))
    return next((name for name in recurring if name not in factors), None)


def comparable(table: Table, names: Iterable[str]) -> list[str]:
    """Those columns that are there, and have as many levels as a condition may."""
    columns = dict.fromkeys(filter(None, map(table.find, filter(None, names))))
    return [name for name in columns if 2 <= len(set(table.texts(name))) <= MOST_LEVELS]


def _like_items(names: Sequence[str]) -> list[str]:
    return [name for form in _ITEM_NAMES for name in names if re.fullmatch(form, spelling(name))]


def _is_factor(table: Table, name: str, items: "pd.Series[str]") -> bool:
    """It has a few levels, which recur: within items, and in at least half of them."""
    cells = pd.Series(table.texts(name))
    counts = cells[cells != ""].value_counts()
    if _CONDITION.fullmatch(spelling(name)):
        return 2 <= len(counts) <= MOST_LEVELS
    if not 2 <= len(counts) <= _MOST_GUESSED_LEVELS or counts.median() < 2:
        return False
    if items.nunique() == 1:
        return counts.median() >= len(cells) / _MOST_GUESSED_LEVELS
    recurs = items[cells != ""].groupby(cells).nunique().median() >= max(items.nunique() / 2, 2)
    return recurs and cells.groupby(items).nunique().median() >= 2
