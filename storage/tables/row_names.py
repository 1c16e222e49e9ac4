"""Telling R's row names from other reasons why every row has one cell more than the header.

R's write.table begins each row with its name, and gives that column no name. If the last column is
empty, such a row looks just like one that ends in an extra separator. The reading under which the
cells suit their columns' names is then taken, and the file is refused if both suit them equally.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from cuebank.errors import InputError
from cuebank.storage.tables.grid import Rows
from cuebank.storage.tables.header import Header, Wanted
from cuebank.storage.tables.numbers import MISSING, looks_numeric
from cuebank.storage.tables.table import spelling

_SAMPLED_ROWS = 500
_SENTENCES = re.compile(r"sentence|text")
_WORDS = re.compile(r"word[12]?|verb|notes?|comments?|remarks?")
_TIMES = re.compile(r"(log|mean|raw)?(rt|(reading|reaction|response)time|latency|duration)(ms)?")
_NUMBERS = re.compile(r"rating|score|(word)?length|(log)?freq(uency)?|surprisal|position|age")
_LABELS = re.compile(r"item|(item|text)?id|trial|list|cond(ition)?|subj(ect)?|participant|reader")

Columns = Sequence[Sequence[str]]


def has_row_names(
    header: Header, rows: Rows, header_line: str, first_line: str, wanted: Wanted, source: str
) -> bool:
    """Whether every row begins with a name that R gave it.

    `rows` are those under the header, and the two lines are as the file has them.
    """
    is_quoted = header_line.startswith('"')
    if is_quoted != first_line.startswith('"'):  # R quotes both kinds of name, or neither
        return False
    row_names, sample, is_last_filled = set[str](), list[list[str]](), False
    for _, cells in rows:
        if not "".join(cells).strip():
            continue
        if len(cells) != len(header.names) + 1 or not cells[0] or cells[0] in row_names:
            return False
        row_names.add(cells[0])
        is_last_filled = is_last_filled or bool(cells[-1].strip())
        if len(sample) < _SAMPLED_ROWS:
            sample.append(cells)
    if not sample:
        return False

    columns = list(zip(*sample, strict=True))
    against_row_names = _misfits(header.names, columns[1:], wanted)
    for_row_names = _misfits(header.names, columns[:-1], wanted)
    if is_quoted:
        if is_last_filled or first_line.rstrip().endswith('""'):
            return True
        # R quotes a row's number, but no other number.
        has_bare_number = re.search(rf"{re.escape(header.separator)}-?\d", first_line)
        for_row_names += bool(columns[0][0].isdecimal() and has_bare_number)
    elif header.separator in ",;" and f"{header.separator} " in first_line:
        return False  # R writes no space there, but a sentence has one
    if against_row_names != for_row_names:
        return for_row_names > against_row_names
    if is_last_filled:
        if len(sample) == 1 and columns[0][0] != "1":
            return False  # a slip is likelier
        if header.separator == "," and _may_be_decimals(columns):
            raise InputError(
                f"{source}: every row has one cell more than the header. Either the rows begin "
                "with R's row names, or a number has a decimal comma. In R, write the table with "
                "row.names = FALSE. For decimal commas, separate the cells with semicolons."
            )
        return True
    if looks_numeric(columns[0]) and not all(map(str.isdecimal, columns[0])):
        return False  # measurements, which name no rows
    raise InputError(
        f"{source}: every row has one cell more than the header, and the last is empty. Either "
        f"the rows begin with R's row names, so that the first '{header.names[0]}' is "
        f"'{columns[1][0]}', or they end in an extra separator, so that it is '{columns[0][0]}'. "
        "In R, write the table with row.names = FALSE. For an extra separator, add one to the "
        "end of the header too."
    )


def _misfits(names: Sequence[str], columns: Columns, wanted: Wanted) -> int:
    """How many of the columns hold something other than their names lead one to expect."""
    needed = {spelling(name) for layout in wanted.layouts for name in layout}
    pairs = zip(map(spelling, names), columns, strict=True)
    return sum(_is_misfit(name, cells, name in needed) for name, cells in pairs)


def _is_misfit(name: str, cells: Sequence[str], is_needed: bool) -> bool:
    if not any(map(str.strip, cells)):
        return is_needed
    if not (cells := [cell for cell in cells if cell.strip().lower() not in MISSING]):
        return False
    if _SENTENCES.fullmatch(name):
        return not any(" " in cell for cell in cells)
    if _WORDS.fullmatch(name):
        return looks_numeric(cells)
    if _TIMES.fullmatch(name):
        return not looks_numeric(cells) or _are_row_numbers(cells)
    if _NUMBERS.fullmatch(name):
        return not looks_numeric(cells)
    return bool(_LABELS.fullmatch(name)) and all(len(cell.split()) > 2 for cell in cells)


def _are_row_numbers(cells: Sequence[str]) -> bool:
    """They rise, with gaps where rows were filtered out, or they are 1 to n in another order."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers = list(map(int, cells))
    if len(set(numbers)) < len(numbers):
        return False
    return max(numbers) == len(numbers) or (numbers == sorted(numbers) and numbers[0] < 50)


def _may_be_decimals(columns: Columns) -> bool:
    """Whether two neighbouring columns could be the halves of numbers with decimal commas."""
    are_digits = [all(cell.lstrip("-").isdecimal() for cell in cells) for cells in columns]
    start = 1 if _are_row_numbers(columns[0]) else 0
    return any(left and right for left, right in pairwise(are_digits[start:]))
