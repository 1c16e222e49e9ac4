"""Columns of text as numbers, with either decimal mark and no guessing."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median

import numpy as np
from numpy.typing import NDArray

from cuebank.errors import InputError

MISSING = {"", ".", "na", "n/a", "#n/a", "nan"}  # not none or null: those name conditions
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
TELLING_ROWS = 200  # are enough to tell what a column holds

_WITH_POINT = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_WITH_COMMA = re.compile(_WITH_POINT.pattern.replace(r"\.", ","))
LIKE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_LIKE_A_NUMBER = re.compile(r"[-+−(]?\d[\d.,\s'’]*[-)%]?")
_BEGINS_AS_A_NUMBER = re.compile(r"[-+−]?[.,]?\d")  # a unit may follow


def looks_numeric(cells: Sequence[str] | Mapping[str, int]) -> bool:
    """Whether most filled cells are numbers, so that the others are slips and not levels.

    A mapping gives each cell's number of rows.
    """
    filled = {cell: count for cell, count in Counter(cells).items() if cell.lower() not in MISSING}
    numeric = (c for c in filled if _LIKE_A_NUMBER.fullmatch(c) or _WITH_POINT.fullmatch(c))
    return 2 * sum(filled[cell] for cell in numeric) > sum(filled.values())


def may_be_numeric(cells: Iterable[str]) -> bool:
    """Judged by a column's first cells, all of which may be empty in a rare measure."""
    filled = [cell for cell in map(str.strip, cells) if cell.lower() not in MISSING]
    return 2 * sum(1 for cell in filled if _BEGINS_AS_A_NUMBER.match(cell)) >= len(filled)


def decimal_mark(columns: Iterable[Sequence[str]], separator: str) -> str | None:
    """A comma if the columns of numbers show that, as 0,5 does, and none shows a point.

    Between commas, "2,3" is as likely a list. Between semicolons, neither mark is the usual one.
    """
    shown = set()
    for cells in columns:
        filled = {cell.strip() for cell in cells if cell.strip().lower() not in MISSING}
        for mark, number in ((".", _WITH_POINT), (",", _WITH_COMMA)):
            if all(map(number.fullmatch, filled)):
                shown |= {mark for c in filled if mark in c and not LIKE_THOUSANDS.fullmatch(c)}
    if not shown and separator == ";":
        return None
    return "," if shown == {","} and separator != "," else "."


def has_decimal_commas(cells: Iterable[str]) -> bool:
    filled = [cell.strip().replace("−", "-") for cell in cells]
    numbers = [cell for cell in filled if cell.lower() not in MISSING]
    return any("," in cell for cell in numbers) and all(map(_WITH_COMMA.fullmatch, numbers))


def parse_numbers(
    cells: Sequence[str],
    where: Callable[[int], str],
    column: str,
    mark: str | None,
    known: Mapping[str, float],
    remedy: str,
) -> NDArray[np.float64]:
    """The cells as numbers, with NaN where one is missing. An ambiguous cell is refused.

    `where` places a cell, `mark` is the likelier decimal mark, and `known` values words.
    """

    def refuse(cell: str, reason: str) -> InputError:
        return InputError(f"{where(cells.index(cell))}: '{cell}' in the column '{column}' {reason}")

    distinct = {cell: known.get(cell.lower(), np.nan) for cell in dict.fromkeys(cells)}
    texts = {
        cell: cell.replace("−", "-")
        for cell in distinct
        if cell.lower() not in MISSING and cell.lower() not in known
    }
    for cell, text in texts.items():
        if not _WITH_POINT.fullmatch(text) and not _WITH_COMMA.fullmatch(text):
            raise refuse(
                cell,
                "is not a plain number. Correct or empty the cell, leaving out units and "
                f"thousands separators{remedy}.",
            )
    commas = [cell for cell in texts if "," in cell]
    points = [cell for cell in texts if "." in cell]
    if commas and points:
        raise refuse(
            commas[0], f"has a comma, but '{points[0]}' has a point. Use one decimal mark."
        )
    if _could_be_thousands(commas or points, texts, always=mark != ("," if commas else ".")):
        raise refuse(
            (commas or points)[0],
            "could have a decimal mark or a thousands separator. Save the column without "
            "separators, or with a point and four decimals.",
        )
    values = {cell: float(text.replace(",", ".")) for cell, text in texts.items()}
    if huge := [cell for cell, value in values.items() if not abs(value) < 1e100]:
        raise refuse(huge[0], "is too large to be a measurement. Correct or empty the cell.")
    return np.fromiter(map((distinct | values).get, cells), float, len(cells))


def _could_be_thousands(marked: list[str], texts: dict[str, str], *, always: bool) -> bool:
    """Where no other cell settles it. With the likelier mark, only among far larger integers."""
    if not marked or not all(LIKE_THOUSANDS.fullmatch(texts[cell]) for cell in marked):
        return False
    if always:
        return True
    integers = [abs(float(texts[cell])) for cell in texts.keys() - marked]
    sizes = [abs(float(texts[cell].replace(",", "."))) for cell in marked]
    # A program that writes 25 without decimals would not write 1.020 with a last zero.
    usual = median(sizes) if any(cell.endswith("0") for cell in marked) else max(sizes)
    return bool(integers) and 10 * usual < max(integers) < 1000
