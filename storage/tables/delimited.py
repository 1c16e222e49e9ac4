"""CSV and its relatives. The separator is the one under which the header names the columns."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.tables.table import HEADER_WITHIN, frame_from_grid, header_rank, spelling

SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_QUOTED_CELL = re.compile(r'\s*"(?:[^"]|"")*"\s*')
LONGEST_HEADER = 20_000  # characters

Rows = Iterator[tuple[int, list[str]]]  # each with its line


def parse_delimited(
    text: str, wanted: Sequence[str], source: str, only: bool = False
) -> pd.DataFrame:
    """With `only`, other columns are let go as they are read, since they may be most of a file."""
    lines = io.StringIO(text, newline="").readlines()
    if not text.strip():
        raise InputError(f"{source} is empty.")
    try:
        top, separator = _find_header(lines, wanted)
    except csv.Error as error:
        raise InputError(f"{source} is not a table of text: {error}.") from None
    lines = list(_without_spaces_after_quotes(lines[top:]))
    is_unquoted = _quotes_are_text(lines, separator)
    if is_unquoted and separator != "\t":  # no one types both a tab and a line break in a cell
        _refuse_if_also_quoted(lines, separator, top, source)
    rows = _rows(lines, separator, is_unquoted, top, source)
    return frame_from_grid(list(_narrowed(rows, wanted) if only else rows), source)


def likely_header(text: str, wanted: Sequence[str]) -> list[str]:
    """In text that may be prose: its first line's cells, or those of a later one with tabs."""
    opening = (line[:LONGEST_HEADER].strip("\r\n ") for line in io.StringIO(text, None))
    lines = list(islice(filter(None, opening), HEADER_WITHIN))
    lines = [
        line for n, line in enumerate(lines) if "\t" in line or (not n and line[-1] not in ".!?")
    ]
    top, separator = _find_header(lines, wanted)
    return next(csv.reader(lines[top : top + 1], delimiter=separator, skipinitialspace=True), [])


def _narrowed(rows: Rows, wanted: Sequence[str]) -> Rows:
    """Cells past the header's width stay, so that a row with too many is still refused."""
    line, header = next(rows)
    names = set(map(spelling, wanted))
    kept = [place for place, name in enumerate(header) if spelling(name) in names]
    for number, cells in chain([(line, header)], rows):
        if kept:
            cells = [cells[place] for place in kept if place < len(cells)] + cells[len(header) :]
        yield number, cells


def _without_spaces_after_quotes(lines: Sequence[str]) -> Iterator[str]:
    """Spaces after a row's last, quoted cell are harmless, but the strict reader refuses them."""
    quotes = 0
    for line in lines:
        quotes += line.count('"')
        yield re.sub(r'" +(?=[\r\n]*$)', '"', line) if '" ' in line and quotes % 2 == 0 else line


def _rows(lines: Sequence[str], separator: str, is_unquoted: bool, top: int, source: str) -> Rows:
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = top + 1
    try:
        for cells in reader:
            yield line, cells
            line = top + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quoted cell is not closed properly ({error}). A cell that "
            'holds a quote goes in quotes itself, with the inner ones doubled: "say ""hi""".'
        ) from None


def _refuse_if_also_quoted(lines: Sequence[str], separator: str, top: int, source: str) -> None:
    try:
        rows = list(_rows(lines, separator, False, top, source))
    except InputError:
        return
    for line, cells in rows:
        if any("\n" in cell or "\r" in cell for cell in cells):
            raise InputError(
                f"{source}, line {line}: a quote opens here and closes on a later line, so these "
                "lines could be one row or several. Remove the line break, or save it as XLSX."
            )


def _find_header(lines: Sequence[str], wanted: Sequence[str]) -> tuple[int, str]:
    candidates = []
    for top, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in SEPARATORS if line.strip() else "":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            found, is_wide = header_rank(cells, wanted)
            # In a table of one column, a comma belongs to the sentence.
            used = separator if len(cells) > 1 else _NO_SEPARATOR
            candidates.append(((found, is_wide, -top, len(cells)), top, used))
    return max(candidates, default=((), 0, _NO_SEPARATOR))[1:]


def _quotes_are_text(lines: Sequence[str], separator: str) -> bool:
    """Whether the file was written with no quoting, so that a `"` is part of a word.

    It was if every line splits into the header's number of cells, and a quote is left unpaired.
    """
    width = lines[0].count(separator)
    if any(line.count(separator) != width for line in lines if line.strip()):
        return False
    return any(
        '"' in cell and not _QUOTED_CELL.fullmatch(cell)
        for line in lines
        if '"' in line
        for cell in line.split(separator)
    )
