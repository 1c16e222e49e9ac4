"""Blocks of a large text file in which nothing is irregular, which Arrow reads at once.

Any other block is read row by row, as a small file is. That decides what is tolerated and what the
messages say, so a block is refused here wherever the two ways could differ.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from cuebank.storage.tables.limits import LONGEST_CELL

_QUOTE, _LINE_FEED = b'"\n'


class Run(NamedTuple):
    """Rows that are each one line, as wide as the header, and not empty."""

    line: int  # of the first
    rows: int
    columns: list[pa.DictionaryArray]  # those that are kept
    has_empty_end: bool  # the last cell of some row is empty


def read_run(
    block: str,
    line: int,
    names: Sequence[str],
    places: Sequence[int],
    separator: str,
    is_unquoted: bool,
) -> Run | None:
    if "\r" in block:
        block = block.replace("\r\n", "\n").replace("\r", "\n")
    if not (separator.isascii() and block.endswith("\n")) or block.startswith("\ufeff"):
        return None
    content = np.frombuffer(block.encode(), np.uint8)
    ends = np.flatnonzero(content == _LINE_FEED)
    has_quotes = not is_unquoted and '"' in block
    if np.diff(ends, prepend=0).max() > LONGEST_CELL:
        return None
    if has_quotes and not _is_well_quoted(content, ord(separator)):
        return None
    named = max(at for at, name in enumerate(names, 1) if name.strip())
    last, margin = len(names) - 1, min(named, len(names) - 1)
    read = [str(at) for at in {*places, margin, last}]
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(content) + 1,
                column_names=list(map(str, range(len(names)))),
            ),
            csv.ParseOptions(delimiter=separator, quote_char='"' if has_quotes else False),
            csv.ConvertOptions(
                check_utf8=False,
                include_columns=read,
                column_types=dict.fromkeys(read, pa.dictionary(pa.int32(), pa.string())),
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(ends):  # a line is empty, or a cell runs over several
        return None
    columns = {int(at): table[at].combine_chunks() for at in read}
    heading = names[places[-1]].strip().lower()
    if (
        np.logical_and.reduce([_holds(columns[at], "") for at in places]).any()
        or _holds(columns[places[-1]], heading).any()
        or (named < len(names) and not _holds(columns[margin], "").all())
    ):
        return None
    has_empty_end = bool(_holds(columns[last], "").any())
    return Run(line, len(table), [columns[at] for at in places], has_empty_end)


def _is_well_quoted(content: NDArray[np.uint8], separator: int) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one."""
    quotes, beside = np.flatnonzero(content == _QUOTE), [separator, _QUOTE, _LINE_FEED]
    # Before the first byte comes the last, which is a line feed.
    outside = np.r_[content[quotes[::2] - 1], content[quotes[1::2] + 1]]
    return len(quotes) % 2 == 0 and bool(np.isin(outside, beside).all())


def _holds(cells: pa.DictionaryArray, text: str) -> NDArray[np.bool_]:
    """Which cells are that text, apart from case and the spaces around it."""
    distinct = pc.utf8_lower(pc.utf8_trim_whitespace(cells.dictionary))
    if not (matches := np.asarray(pc.equal(distinct, text))).any():
        return np.zeros(len(cells), bool)
    return np.asarray(matches[cells.indices.to_numpy()])
