"""A table read from a user's file, with its columns found by name however they are spelt."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from cuebank.errors import CuebankWarning, InputError, listing, suggestion

HEADER_WITHIN = 50  # rows of titles and notes that may stand above the header


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # cells of text files stay text; the index names rows in messages
    source: str
    sha256: str
    regions: tuple[str, ...] = ()  # columns that, joined, make up the sentence
    default_cue: str | None = None  # one of those

    def find(self, name: str) -> str | None:
        """The column of that name; failing that, of that name in another case or spacing."""
        if name in self.frame.columns:
            return name
        alike = [column for column in self.frame.columns if spelling(column) == spelling(name)]
        if len(alike) > 1:
            raise InputError(
                f"{self.source}: '{name}' could be the column '{alike[0]}' or '{alike[1]}'. "
                "Rename one, or spell it exactly."
            )
        return alike[0] if alike else None

    def column(self, name: str) -> str:
        if (column := self.find(name)) is None:
            raise missing_column(self.source, name, self.frame.columns)
        return column

    def texts(self, name: str) -> list[str]:
        """A column's cells as text, without the spaces around them."""
        return [cell_text(cell).strip() for cell in self.frame[self.column(name)].tolist()]


def spelling(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def missing_column(source: str, name: str, columns: Iterable[str]) -> InputError:
    known = [column for column in columns if column.strip()]
    hint = suggestion(name, known) if known else "The file is empty."
    if name == "sentence" and known and len(" ".join(known).split()) > 2 * len(known) + 1:
        hint = "Its first line looks like a sentence: add a header above it."
    remedy = " A column of another name is used with --column sentence=NAME."
    return InputError(f"{source} has no column '{name}'. {hint}{remedy * (name == 'sentence')}")


def header_rank(cells: Sequence[str], wanted: Sequence[str]) -> tuple[int, bool]:
    """How much a row looks like the header: it names the wanted columns, and is no title."""
    names = {spelling(cell) for cell in cells}
    return sum(spelling(name) in names for name in wanted), len(names - {""}) > 1


def frame_from_grid(
    rows: Sequence[tuple[int, list[str]]], source: str, line_word: str = "line"
) -> pd.DataFrame:
    """A header and the rows below it, each with its line. Empty rows and columns are left out."""
    header = [name.strip() for name in rows[0][1]]
    body = [(line, cells) for line, cells in rows[1:] if "".join(cells).strip()]
    for line, cells in body:
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{source}, {line_word} {line}: there are {len(cells)} cells, but the header has "
                f"{len(header)}. Put quotes around a cell that holds the separator."
            )
    if short := [line for line, cells in body if any(header[len(cells) :])]:
        warnings.warn(
            f"{source}, {line_word} {listing(short, 5)}: there are fewer cells than the header "
            "has. The last columns are taken as empty; check that no earlier cell is missing.",
            CuebankWarning,
            stacklevel=2,
        )
    columns: dict[str, list[str]] = {}
    for place, name in enumerate(header):
        values = [cells[place] if place < len(cells) else "" for _, cells in body]
        if name in columns:
            raise InputError(f"{source} has two columns named '{name}'. Rename one.")
        if name or "".join(values).strip():
            columns[name or f"column_{place + 1}"] = values
    labels = [f"{row} ({line_word} {line})" for row, (line, _) in enumerate(body, 1)]
    return pd.DataFrame(columns, index=labels, dtype="str")
