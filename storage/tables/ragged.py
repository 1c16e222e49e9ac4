"""Rows of a text file whose width is not the header's, so that their cells may have slipped."""

import re
import sys
from array import array
from collections.abc import Iterable, Sequence

from cuebank.errors import InputError, listing, warn_caller
from cuebank.storage.tables.grid import RowsAndRuns
from cuebank.storage.tables.limits import check_extent
from cuebank.storage.tables.numbers import MISSING, looks_numeric
from cuebank.storage.tables.runs import Run

_SAMPLED_ROWS = 500


def padded_rows(
    names: Sequence[str], rows: RowsAndRuns, lines: Iterable[str], separator: str, source: str
) -> RowsAndRuns:
    """The rows that hold anything, at the header's width. `lines` are all those of the file."""
    width = len(names)
    named = max((at for at, name in enumerate(names, 1) if name.strip()), default=0)
    full_rows, short_lines, spill_lines, spills = list[list[str]](), array("q"), array("q"), []
    short_ends: dict[tuple[int, str], int] = {}  # each last cell with its place, and its first line
    # One separator too many pushes only an empty cell out of a row that ended with one. That is
    # told from a harmless extra separator by whether other rows end with an empty cell.
    suspect, last_may_be_empty, count, given = None, False, 0, 0
    for row in rows:
        if isinstance(row, Run):
            count, given = count + row.rows, given + row.rows * width
            last_may_be_empty = last_may_be_empty or row.has_empty_end
            if suspect and last_may_be_empty:
                raise suspect
            yield row
            continue
        line, cells = row
        if not "".join(cells).strip():
            continue
        count, given = count + 1, given + len(cells)
        if len(cells) > width:
            if "".join(cells[width:]).strip():
                raise _wrong_width(source, line, len(cells), width)
            if not suspect and cells[width - 1].strip():
                suspect = _wrong_width(source, line, len(cells), width)
            del cells[width:]
        elif len(cells) < width or not cells[-1].strip():
            last_may_be_empty = True
        if suspect and last_may_be_empty:
            raise suspect
        if len(cells) < named:
            short_lines.append(line)
            short_ends.setdefault((len(cells) - 1, cells[-1]), line)
        elif len(full_rows) < _SAMPLED_ROWS:
            full_rows.append(cells)
        if len(cells) > named > 0 and cells[named].strip():
            spill_lines.append(line)
            spills.append(sys.intern(f"{cells[named - 1][-1:]}{separator} {cells[named]}"))
        if len(cells) < width:
            check_extent(count, width, given, source)
            cells = cells + [""] * (width - len(cells))
        yield line, cells
    if spills and separator in ",;":
        _check_spills(zip(spill_lines, spills, strict=True), lines, source)
    if short_lines:
        _check_short_rows(short_ends, full_rows, named, source)
        more = f" and {len(short_lines) - 5} more" if len(short_lines) > 5 else ""
        warn_caller(
            f"{source}, line {listing(short_lines[:5])}{more}: there are fewer cells than the "
            "header has, so the last columns are empty there."
        )


def exactly_as_wide(names: Sequence[str], rows: RowsAndRuns, source: str) -> RowsAndRuns:
    """Between spaces, a cell too many or too few could be anywhere in its row."""
    width = None  # one more than the header's if every row ends in an extra space
    for row in rows:
        if isinstance(row, Run):
            if width != len(names):
                raise _wrong_width(source, row.line, len(names), len(names))
            yield row
            continue
        line, cells = row
        if "".join(cells).strip():
            width = width or len(names) + (cells[len(names) :] == [""])
            if len(cells) != width or any(cells[len(names) :]):
                raise _wrong_width(source, line, len(cells), len(names))
            yield line, cells[: len(names)]


def _wrong_width(source: str, line: int, size: int, width: int) -> InputError:
    return InputError(
        f"{source}, line {line}: there are {size} cells, but the header has {width}. Put quotes "
        "around a cell that holds the separator, such as a decimal comma. In R, write the table "
        "with row.names = FALSE."
    )


def _check_spills(spills: Iterable[tuple[int, str]], lines: Iterable[str], source: str) -> None:
    """A note in the margin is harmless, but the rest of a sentence or a number is not."""
    numbered = enumerate(lines, 1)
    for number, spill in spills:
        line = next(text for at, text in numbered if at == number)
        if spill in line or re.fullmatch(r"\d, \d+", spill):
            raise InputError(
                f"{source}, line {number}: a cell comes after the last column that has a name, "
                "and seems to be the rest of the cell before it. Put quotes around the two, or "
                "give the column a name."
            )


def _check_short_rows(
    short_ends: dict[tuple[int, str], int], full_rows: list[list[str]], named: int, source: str
) -> None:
    """If a cell was left out earlier in a row, the row's last cell belongs to the last column."""
    places = {at for at, _ in short_ends} | {named - 1}
    columns = {at: {cells[at] for cells in full_rows} - {""} for at in places}
    is_numeric = {at: looks_numeric(list(cells)) for at, cells in columns.items()}
    for (at, cell), line in short_ends.items():
        if looks_numeric([cell]):
            may_have_slipped = is_numeric[named - 1]
        else:
            is_stranger = cell not in columns[at] and cell in columns[named - 1]
            may_have_slipped = is_stranger or (is_numeric[at] and cell.lower() not in MISSING)
        if may_have_slipped:
            raise InputError(
                f"{source}, line {line}: there are fewer cells than the header has, and '{cell}' "
                "could belong to a later column. Add a separator for each empty cell."
            )
