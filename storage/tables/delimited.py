"""CSV and its relatives. The separator is the one under which the header names the columns."""

import csv
import io
import re
from collections.abc import Sequence

import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.tables.table import HEADER_WITHIN, frame_from_grid, header_rank

SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_QUOTED_CELL = re.compile(r'\s*"(?:[^"]|"")*"\s*')


def parse_delimited(text: str, wanted: Sequence[str], source: str) -> pd.DataFrame:
    lines = io.StringIO(text, newline="").readlines()
    if not text.strip():
        raise InputError(f"{source} is empty.")
    if "\0" in text:
        raise InputError(
            f"{source} holds NUL characters, so it is not plain text, or it is UTF-16 without a "
            "byte-order mark. Save it as UTF-8, or name its encoding with --encoding."
        )
    try:
        top, separator = _find_header(lines, wanted)
    except csv.Error as error:
        raise InputError(f"{source} is not a table of text: {error}.") from None
    lines = lines[top:]
    is_unquoted = _quotes_are_text(lines, separator)
    # Spaces after a last, quoted cell are harmless, but the strict reader would refuse them.
    lines = [re.sub(r'" +(?=[\r\n]*$)', '"', line) if '" ' in line else line for line in lines]
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = [], top + 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = top + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quoted cell is not closed properly ({error}). A cell that "
            'holds a quote goes in quotes itself, with the inner ones doubled: "say ""hi""".'
        ) from None
    return frame_from_grid(rows, source)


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
