"""The rows under a header, from a text file or a sheet, as a frame of text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cuebank.errors import InputError
from cuebank.storage.tables.codes import code_type
from cuebank.storage.tables.compact import GrowingArray, TableBuilder
from cuebank.storage.tables.limits import check_extent
from cuebank.storage.tables.numbers import TELLING_ROWS, may_be_numeric
from cuebank.storage.tables.runs import Run
from cuebank.storage.tables.table import Table, spelling

Rows = Iterable[tuple[int, list[str]]]  # each with its line
RowsAndRuns = Iterable[tuple[int, list[str]] | Run]

_CELLS_AT_ONCE = 200_000  # as Python's strings, which take several times the room
_FEWEST_ROWS = 50  # so that a very wide table is not cut into millions of tiny arrays


def frame_of(
    header: Sequence[str],
    rows: RowsAndRuns,
    places: Sequence[int],
    source: str,
    unit: str = "line",
) -> pd.DataFrame:
    """The columns at `places`. Empty rows, and empty columns with no name, are left out."""
    check_extent(0, len(header), 0, source)
    names = [header[at].strip() for at in places]
    pieces = list(_pieces(names, rows, places, source, unit))
    columns: dict[str, pa.ChunkedArray] = {}
    for at, place in enumerate(places):
        cells = pa.chunked_array([piece[at] for _, piece in pieces], pa.large_string())
        if not (names[at] or pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells), "")).as_py()):
            continue
        if (name := names[at] or f"column_{place + 1}") in columns:
            raise InputError(f"{source} has two columns named '{name}'. Rename one.")
        columns[name] = cells.combine_chunks()
    lines = (line for numbers, _ in pieces for line in numbers.tolist())
    labels = [f"{row} ({unit} {line})" for row, line in enumerate(lines, 1)]
    return pa.table(columns).to_pandas().set_axis(labels)


def compact_table(
    header: Sequence[str], rows: RowsAndRuns, places: Sequence[int], source: str
) -> Table:
    """The same in a few bytes a row. Each row's line is kept as its distance from the last."""
    check_extent(0, len(header), 0, source)
    names = [header[at].strip() for at in places]
    builder, steps, last = TableBuilder(names, source), GrowingArray(), 0
    for lines, columns in _pieces(names, rows, places, source, "line"):
        for name, cells in zip(names, columns, strict=True):
            builder.add(name, cells)
        distances, last = np.diff(lines, prepend=last), int(lines[-1])
        steps.extend(distances.astype(code_type(int(distances.max()))))

    def namer(rows: NDArray[np.intp]) -> list[str]:
        lines = steps.array()[: rows.max(initial=0) + 1].astype(code_type(last))
        np.cumsum(lines, dtype=lines.dtype, out=lines)
        return [f"{row + 1} (line {line})" for row, line in zip(rows, lines[rows], strict=True)]

    return builder.table(namer)


def numbers_passed_over(
    header: Sequence[str], rows: Rows, places: Sequence[int]
) -> tuple[str, ...]:
    """The named columns that are not at `places`, and whose first rows may be numbers."""
    kept = set(places)
    others = [at for at, name in enumerate(header) if name.strip() and at not in kept]
    if not others:
        return ()
    filled = (cells for _, cells in rows if "".join(cells).strip())
    first = list(islice(filled, min(TELLING_ROWS, 1 + _CELLS_AT_ONCE // len(header))))
    return tuple(
        header[at].strip()
        for at in others
        if may_be_numeric(cells[at] for cells in first if at < len(cells))
    )


def _pieces(
    names: Sequence[str], rows: RowsAndRuns, places: Sequence[int], source: str, unit: str
) -> Iterator[tuple[NDArray[np.intp], list[pa.Array]]]:
    """Some rows at a time: their lines, and their cells by column."""
    heading = {at: spelling(name) for at, name in enumerate(names) if name}
    last, width = max(heading, default=0), len(places)
    lines, cells = list[int](), list[str]()

    def piece() -> tuple[NDArray[np.intp], list[pa.Array]]:
        found = (
            np.array(lines),
            [pa.array(cells[at::width], pa.large_string()) for at in range(width)],
        )
        lines.clear()
        cells.clear()
        return found

    for row in rows:
        if isinstance(row, Run):
            if lines:
                yield piece()
            yield row.line + np.arange(row.rows), row.columns
            continue
        line, whole = row
        kept = whole if len(whole) == width else [whole[at] for at in places]
        may_repeat = len(heading) > 1 and kept[last].strip().lower() == names[last].lower()
        if may_repeat and all(spelling(kept[at]).strip('"') == heading[at] for at in heading):
            raise InputError(f"{source}, {unit} {line}: the header is repeated. Remove it.")
        if "".join(kept).strip():
            lines.append(line)
            cells += kept
            if len(cells) >= _CELLS_AT_ONCE and len(lines) >= _FEWEST_ROWS:
                yield piece()
    if lines:
        yield piece()
