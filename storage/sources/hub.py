"""Parquet in the layout of the hub's wikimedia/wikipedia: id, url, title, text."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from cuebank.errors import listing
from cuebank.storage.sources.article import DamagedFile, Entry, from_record

BATCH_ROWS = 64
BUFFER_BYTES = 1 << 20  # without one, pyarrow reads a whole row group at once


def read_parquet(stream: BinaryIO) -> Iterator[Entry]:
    file = pq.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
    names = file.schema_arrow.names
    if not {"id", "text"} <= set(names):
        raise DamagedFile(f"it needs the columns id and text, but has {listing(names)}")
    columns = [name for name in ("id", "title", "text") if name in names]
    row = 0
    for batch in file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False):
        cells = {name: _values(batch[name]) for name in columns}
        titles = cells.get("title", [""] * len(batch))
        for id, title, text in zip(cells["id"], titles, cells["text"], strict=True):
            row += 1
            yield from_record(id, title, text, f"row {row}")


def _values(column: pa.Array) -> list[object]:
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column.to_pylist()
    # By way of bytes, so that one undecodable cell does not cost the whole batch.
    cells = column.cast(pa.large_binary()).to_pylist()
    return [None if cell is None else cell.decode(errors="surrogateescape") for cell in cells]
