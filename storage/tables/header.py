"""Telling a table's header from the titles and notes above it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from cuebank.errors import InputError
from cuebank.storage.tables.numbers import looks_numeric
from cuebank.storage.tables.table import spelling

HEADER_WITHIN = 50  # rows that are not empty
_USUAL_NAMES = {"id", "item", "condition", "cue", "target", "distractor"}


class Rank(NamedTuple):
    """How much a row looks like the header."""

    is_complete: bool
    found: int
    usual: int
    is_wide: bool


class Header(NamedTuple):
    rank: Rank
    line: int
    names: list[str]
    separator: str = ""
    is_data: bool = False  # it holds a number or a sentence
    is_written: bool = True  # if not, `line` is the first row of data
    rival: int = 0  # the line of an earlier header that has rows of its own

    @property
    def filled(self) -> list[str]:
        return [name for name in self.names if name.strip()]

    @property
    def is_spaced(self) -> bool:
        """As R's write.table has it. Every space then counts, since a cell may be empty."""
        return self.separator == " " and self.is_written

    def check_is_only(self, source: str, unit: str) -> None:
        if self.rival:
            raise InputError(
                f"{source}: {unit}s {self.rival} and {self.line} both look like a header, with "
                "rows under each. Keep one table with one header."
            )


@dataclass(frozen=True)
class Wanted:
    """What a reader looks for in a header."""

    layouts: Sequence[Sequence[str]]  # it needs all the columns of one of these
    optional: Sequence[str] = ()
    only: bool = False  # other columns are let go, and these are held compactly
    unheaded: Sequence[str] = ()  # the columns of a list with no header: words, then a number
    # With `only`: given a header and its file, the columns that are needed after all.
    chosen: Callable[[Sequence[str], str], Iterable[str]] | None = None

    @cached_property
    def names(self) -> set[str]:
        return {name for names in (*self.layouts, self.optional) for name in names}

    def places(self, header: Sequence[str], source: str) -> list[int]:
        """Of the columns to keep."""
        if not self.only:
            return list(range(len(header)))
        kept = set(map(spelling, self.chosen(header, source))) if self.chosen else self._spelt
        known = [at for at, name in enumerate(header) if spelling(name) in kept]
        return known or list(range(len(header)))[:1]

    def header_at(
        self, line: int, cells: list[str], separator: str = "", *, is_prose: bool = False
    ) -> Header:
        names = set(map(spelling, cells)) - {""}
        is_data = is_prose or any(
            looks_numeric([cell.strip()]) or reads_as_prose(cell) for cell in cells[:99]
        )
        rank = Rank(
            any(names >= layout for layout in self._layouts),
            len(names & self._spelt),
            0 if is_data else len(names & _USUAL_NAMES),
            len(names) > 1 and not is_data,
        )
        return Header(rank, line, cells, separator, is_data)

    def best(self, rows: Sequence[Header], first: Iterable[Header]) -> Header:
        """The earliest of the likeliest `rows`. `first` are the readings of the first row."""
        best = max(rows, key=lambda row: (row.rank, -row.line, len(row.names)))
        if self.unheaded and not best.rank.is_complete:
            for row in first:
                filled = [at for at, cell in enumerate(row.names) if cell.strip()]
                if len(filled) == len(self.unheaded) and looks_numeric(
                    [row.names[filled[-1]].strip()]
                ):
                    given = dict(zip(filled, self.unheaded, strict=True))
                    names = [given.get(at, "") for at in range(len(row.names))]
                    return row._replace(
                        line=_first_of_list(row, rows), names=names, is_written=False
                    )
        above = [row for row in rows if row.line < best.line]
        return _header_over(best, above) or best._replace(rival=_rival(best, above))

    @cached_property
    def _spelt(self) -> set[str]:
        return set(map(spelling, self.names))

    @cached_property
    def _layouts(self) -> list[set[str]]:
        return [set(map(spelling, layout)) for layout in self.layouts]


def _first_of_list(top: Header, rows: Sequence[Header]) -> int:
    """Its line. Over a list that has no names, pandas writes the columns' numbers."""
    is_numbering = all(name == str(number) for number, name in enumerate(top.filled))
    return min((row.line for row in rows if is_numbering and row.line > top.line), default=top.line)


def _header_over(best: Header, above: list[Header]) -> Header | None:
    """The real header, if `best` is only a row of its table in which a cell spells a name."""
    if best.rank.found > 1 or _USUAL_NAMES & set(map(spelling, best.filled)):
        return None
    full = [row for row in above if len(row.filled) >= len(best.filled) > 1]
    if best.is_data or (len(full) > 1 and len(best.filled) > 2):
        return next((row for row in full if row.rank.is_wide), None)
    return None


def _rival(best: Header, above: list[Header]) -> int:
    """A legend, whose rows each begin with a column's name, is no table."""
    names, widest = set(map(spelling, best.filled)), dict[int, Header]()
    for row in sorted(above, key=lambda row: (row.line, row.rank, len(row.filled))):
        widest[row.line] = row
    for upper, lower in pairwise(widest.values()):
        is_header = upper.rank.is_complete and not upper.is_data
        fits = 2 * len(lower.filled) > len(upper.filled)
        if is_header and fits and spelling(lower.filled[0]) not in names:
            return upper.line
    return 0


def reads_as_prose(text: str) -> bool:
    return len(text.split(maxsplit=2)) > 2 and text.rstrip().endswith((".", "!"))
