"""How large a table may be. A small file must not be able to ask for much memory."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cuebank.errors import InputError
from cuebank.storage.inputs import check_unpacked, most_unpacked

LONGEST_CELL = 131_072  # characters, which is also the csv module's limit
MOST_COLUMNS = 50_000
ALWAYS_SPANNED = 5_000_000  # cells
MOST_SPARSENESS = 10  # beyond those, times the cells that the file gives
_BATCH_ROWS = 1 << 18
PARQUET_ERRORS = (pa.ArrowException, OSError, ValueError, KeyError, TypeError)


def check_extent(rows: int, columns: int, given: int, source: str) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Save only the "
            "columns that you need."
        )
    if rows * columns > ALWAYS_SPANNED + MOST_SPARSENESS * given:
        raise InputError(
            f"{source} spans {rows:,} rows and {columns:,} columns, which is past the limit for a "
            f"table of only {given:,} cells. Delete what lies far below it or to its right."
        )


def check_cells(frame: pd.DataFrame, source: str, row_name: Callable[[int], str]) -> None:
    if place := long_cell(frame, LONGEST_CELL):
        raise cell_too_long(f"{source}, row {row_name(place[0])}, column '{place[1]}'")


def long_cell(frame: pd.DataFrame, most: int) -> tuple[int, str] | None:
    """The 0-based row and the column of a cell with more than `most` characters."""
    for name, column in frame.items():
        if isinstance(cells := column.array, pd.Categorical):
            is_long = np.r_[cells.categories.astype("str").str.len() > most, False]
            if is_long.any() and (in_rows := is_long[cells.codes]).any():
                return int(in_rows.argmax()), str(name)
        elif column.dtype.kind == "O" and (column.dtype != "str" or column.nbytes > most):
            lengths = column.astype("str").str.len().fillna(0).to_numpy()
            if (lengths > most).any():
                return int(lengths.argmax()), str(name)
    return None


def cell_too_long(where: str) -> InputError:
    return InputError(
        f"{where}: a cell is longer than the limit of {LONGEST_CELL:,} characters. Shorten or "
        "split it."
    )


def check_parquet(content: bytes, source: str) -> None:
    try:
        for _ in checked_batches(pq.ParquetFile(pa.BufferReader(content)), len(content), source):
            pass
    except InputError:
        raise
    except PARQUET_ERRORS as error:
        raise unreadable_parquet(source, error) from None


def checked_batches(
    file: pq.ParquetFile, packed: int, source: str, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Its own sizes count a repeated value once, so it is also measured as it is read."""
    about = file.metadata
    groups = [about.row_group(at).total_byte_size for at in range(about.num_row_groups)]
    check_extent(0, about.num_columns, 0, source)
    cells = about.num_rows * (len(columns) if columns else about.num_columns)
    check_unpacked(max(sum(groups), cells), packed, source)
    # No row is larger than its group, so a batch takes a tenth of the limit at most.
    size, rows = 0, min(max(most_unpacked(packed) // (10 * max([1, *groups])), 16), 65_536)
    kinds = [file.schema_arrow.field(name).type for name in columns or ()]
    if kinds and all(pa.types.is_primitive(one) or pa.types.is_dictionary(one) for one in kinds):
        rows = _BATCH_ROWS  # each takes a few bytes
    for batch in file.iter_batches(rows, columns=columns, use_threads=False):
        size += sum(getattr(column, "indices", column).nbytes for column in batch.columns)
        check_unpacked(size, packed, source)
        yield batch


def unreadable_parquet(source: object, error: Exception) -> InputError:
    return InputError(f"{source} is not a readable Parquet file: {error}")
