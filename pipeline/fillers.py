"""Telling the fillers and practice items of a sheet from rows that lost their roles by a slip."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from more_itertools import map_reduce

from cuebank.errors import listing
from cuebank.models.roles import ROLES, marked_roles, unmarked
from cuebank.models.sentence import Cell, Region
from cuebank.pipeline.problems import Problem, Problems
from cuebank.storage.tables.numbers import MISSING, TRUTH
from cuebank.storage.tables.table import Table, spelling

NONE = ("none", "-", "–", "—")  # in a role's column: this row has no such word

_KIND = "fill|fillers?|filleritem|prac|pract|practi[cs]e|training|warm[ _-]?up"
_LABEL = re.compile(rf"(?:{_KIND})[ _.-]?[0-9]*")
_IN_LABEL = re.compile(rf"(?<![a-z])(?:{_KIND})(?![a-z])|^filler|^practi[cs]e")
_FLAG = re.compile(rf"(?:is)?(?:{_KIND})")
_YES = {"1", *(word for word, value in TRUTH.items() if value)}
_CONDITION, _ITEM = re.compile(r"cond(ition)?(name)?"), re.compile(r"(item|set)\w{0,6}|id")
_BROKEN_MARK = re.compile(rf"[{{}}]|\b(?:{'|'.join(ROLES)}) *[:=]", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_OPENING, _MOST_COMPARED = 3, 50
_REMEDY = (
    "Name it in its column, or mark it {cue:word}. If the row is a filler, write filler in one of "
    "its cells, such as its condition."
)


@dataclass(frozen=True)
class Sheet:
    """A table's rows, by which roles they give at all. Nothing is looked for in a sentence."""

    table: Table
    texts: Sequence[str]  # each with its context
    cells: Mapping[str, Sequence[Cell]]  # of the roles that some row gives
    text_columns: Collection[str]  # these hold words, and so no labels

    @cached_property
    def given(self) -> list[set[str]]:
        """By row."""
        given = [set(marked_roles(text)) if "{" in text else set() for text in self.texts]
        for role, cells in self.cells.items():
            doubtful = {cell for cell in set(cells) if _may_mean_none(cell)}
            for row, cell in enumerate(cells):
                if cell not in doubtful or (cell and self._is_word_of(cell, row)):
                    given[row].add(role)
        return given

    @cached_property
    def is_of_sites(self) -> bool:
        """The table that `sites` writes has natural sentences: no fillers, and many lack roles."""
        names = self.table.frame.columns
        return "site" in names and "cue" in names and self.table.looks_numeric("cue")

    @cached_property
    def labelled(self) -> set[int]:
        """The rows that some cell calls a filler or a practice item."""
        if self.is_of_sites:
            return set()
        names = (name for name in self.table.frame.columns if name not in self.text_columns)
        return {row for name in names for row in self._labelled_in(name)}

    def _labelled_in(self, name: str) -> Iterator[int]:
        is_flag = _FLAG.fullmatch(spelling(name))  # a column such as is_filler
        if self.table.frame[name].dtype.kind in ("Mm" if is_flag else "Mmiufb"):
            return
        texts = self.table.texts(name)
        distinct = set(map(str.casefold, set(texts)))
        labels = {cell for cell in distinct if len(cell) < 40 and _IN_LABEL.search(cell)}
        labels |= distinct & _YES if is_flag else set()
        if labels and not self._quotes_sentences(cells := list(map(str.casefold, texts))):
            labelled = (row for row, cell in enumerate(cells) if cell in labels)
            for label, rows in map_reduce(labelled, cells.__getitem__).items():
                meant = spelling(name).removeprefix("is") if label in _YES else label
                yield from () if self._is_condition(meant, rows) else rows

    def _is_condition(self, label: str, rows: list[int]) -> bool:
        """In a study of filler-gap dependencies, "filler" may be one of the items' conditions."""
        if not (complete := [row for row in rows if len(self.given[row]) == self._most_roles]):
            return False
        if not _LABEL.fullmatch(label):  # such as filler_plural
            return True
        if "training" in label and not self._is_cut(complete[0]):  # a phase, which is analysed
            return True
        members = set(rows)
        if not any("cue" in roles and n not in members for n, roles in enumerate(self.given)):
            return True  # they are all that there is to analyse
        sample = complete[:_MOST_COMPARED]
        alike = sum(self._look_alike(row, but=members) is not None for row in sample)
        return 2 * alike > len(sample)

    @cached_property
    def _most_roles(self) -> int:
        return max(1, *map(len, self.given))

    def _is_cut(self, row: int) -> bool:
        """Where a region is the cue, a filler that is cut into regions seems to have one."""
        cell = self.cells["cue"][row] if "cue" in self.cells else ""
        return isinstance(cell, Region) and cell.is_whole

    def _quotes_sentences(self, cells: list[str]) -> bool:
        """In a column of verbs, "fill" and "practice" are no labels."""
        cued = [row for row, roles in enumerate(self.given) if "cue" in roles and cells[row]]
        return 2 * sum(cells[row] in self._words[row] for row in cued) > len(cued)

    @cached_property
    def cueless(self) -> frozenset[int]:
        """The rows that have no cue by design."""
        labelled = {n for n in self.labelled if "cue" not in self.given[n] or self._is_cut(n)}
        return frozenset(labelled | (self._bare - self.slips.keys()))

    @cached_property
    def slips(self) -> Problems:
        """The rows with neither a role nor a filler's label that look like experimental items."""
        signs = {row: self._sign_of_slip(row) for row in self._bare}
        return {
            row: Problem(f"no cue is given, although {sign}. {_REMEDY}", "no cue is given")
            for row, sign in signs.items()
            if sign
        }

    @cached_property
    def _bare(self) -> set[int]:
        if not any("cue" in roles for roles in self.given):
            return set()
        return {row for row, g in enumerate(self.given) if not g and row not in self.labelled}

    def _is_word_of(self, cell: Cell, row: int) -> bool:
        text = cell.casefold() if isinstance(cell, str) else ""
        return text in self._words[row] or text in self.texts[row].split()

    def _sign_of_slip(self, row: int) -> str:
        if mark := _BROKEN_MARK.search(self.texts[row]):
            return f"the sentence holds '{mark[0]}'"
        for name, (cells, cued) in self._conditions.items():
            if cells[row] and cells[row] in cued:
                return f"other rows with the {name} '{cells[row]}' have one"
        if self._labels and all(cells[row] in cued for cells, cued in self._labels.values()):
            return f"rows that have one share its labels ({listing(self._labels, 4)})"
        if (other := self._look_alike(row)) is not None:
            return f"row {self.table.frame.index[other]} has one in nearly the same words"
        return ""

    def _look_alike(self, row: int, but: Collection[int] = ()) -> int | None:
        """A row with a cue that seems to be another version of the same item."""
        words = set(self._words[row])
        for cells, cued in self._likenesses:
            candidates = (other for other in cued.get(cells[row], []) if other not in but)
            for other in islice(candidates, _MOST_COMPARED):
                others = set(self._words[other])
                if 2 * len(words & others) >= len(words | others):
                    return other
        return None

    @cached_property
    def _words(self) -> list[list[str]]:
        return [_WORD.findall(unmarked(text, *ROLES).casefold()) for text in self.texts]

    @cached_property
    def _conditions(self) -> dict[str, tuple[list[str], dict[str, list[int]]]]:
        names = (n for n in self.table.frame.columns if _CONDITION.fullmatch(spelling(n)))
        return {name: self._with_cued_rows(self.table.texts(name)) for name in names}

    @cached_property
    def _labels(self) -> dict[str, tuple[list[str], dict[str, list[int]]]]:
        """The columns whose values recur in the rows with a cue, if any of them is a factor."""
        names = (name for name in self.table.frame.columns if name not in self.text_columns)
        columns = {name: self._with_cued_rows(self.table.texts(name)) for name in names}
        labels = {
            name: (cells, cued)
            for name, (cells, cued) in columns.items()
            if 2 * len(cued) <= sum(map(len, cued.values())) and not _ITEM.fullmatch(spelling(name))
        }
        return labels if any(len(cued) > 1 for _, cued in labels.values()) else {}

    @cached_property
    def _likenesses(self) -> list[tuple[list[str], dict[str, list[int]]]]:
        """Conditions of one item share its number, and mostly their first or their last words."""
        keys = [
            *(
                self.table.texts(n)
                for n in self.table.frame.columns
                if _ITEM.fullmatch(spelling(n))
            ),
            [" ".join(words[:_OPENING]) for words in self._words],
            [" ".join(words[-_OPENING:]) for words in self._words],
        ]
        return list(map(self._with_cued_rows, keys))

    def _with_cued_rows(self, cells: list[str]) -> tuple[list[str], dict[str, list[int]]]:
        cells = [cell.casefold() for cell in cells]
        cued = (row for row, roles in enumerate(self.given) if "cue" in roles)
        return cells, dict(map_reduce(cued, cells.__getitem__))


def _may_mean_none(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return not (cell.text if isinstance(cell, Region) else cell)
    text = cell.casefold()
    return text in MISSING or text in (*NONE, "", "0") or bool(_LABEL.fullmatch(text))
