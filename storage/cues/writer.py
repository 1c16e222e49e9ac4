"""Writing a store of sites. Each file is encoded in memory, and written whole by one partition."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import zarr
from numcodecs import blosc
from numpy.typing import NDArray
from upath import UPath

from cuebank.storage.attention.schema import ROOT_METADATA
from cuebank.storage.attention.shards import UNWRITTEN, with_checksum
from cuebank.storage.cues.schema import (
    CHUNK_LAGS,
    SHARD_LAGS,
    Coordinate,
    Layout,
    coordinate_array,
    metadata_files,
    table_file,
)
from cuebank.storage.files import Json, Stamp, for_each, write_bytes

Weights = NDArray[np.float32]


def write_block(
    root: UPath,
    layout: Layout,
    block: int,
    rows: Sequence[Weights | None],
    summaries: Mapping[str, Weights],
) -> dict[UPath, Stamp]:
    """Each row is layers x heads x lags, or None for a site without attention."""
    contents = {f"attention/c/{block}/0/0/0": _shard(layout, rows)}
    for name, values in summaries.items():
        whole = np.full((layout.block_sites, *values.shape[1:]), np.nan, np.float32)
        whole[: len(values)] = values
        contents[f"{name}/c/{block}/0/0"] = _chunk(whole)
    return {root / name: write_bytes(root / name, content) for name, content in contents.items()}


def _shard(layout: Layout, rows: Sequence[Weights | None]) -> bytes:
    """Zarr's `sharding_indexed` layout. Zarr itself would first pad every row to the longest."""
    size, each = layout.chunk_sites, (len(layout.layers), len(layout.heads))
    index = np.full((layout.block_sites // size, SHARD_LAGS // CHUNK_LAGS, 2), UNWRITTEN, "<u8")
    shard = io.BytesIO()
    for down, first in enumerate(range(0, len(rows), size)):
        present = [
            (at, row) for at, row in enumerate(rows[first : first + size]) if row is not None
        ]
        longest = max((row.shape[-1] for _, row in present), default=0)
        for across, lag in enumerate(range(0, longest, CHUNK_LAGS)):
            chunk = np.full((size, *each, CHUNK_LAGS), np.nan, layout.dtype)
            for at, row in present:
                part = row[..., lag : lag + CHUNK_LAGS]
                chunk[at, ..., : part.shape[-1]] = part
            index[down, across] = shard.tell(), shard.write(_chunk(chunk))
    shard.write(with_checksum(index.tobytes()))
    return shard.getvalue()


def _chunk(values: NDArray[Any]) -> bytes:
    return with_checksum(blosc.compress(values, b"lz4", 5, blosc.NOSHUFFLE))


def write_run(
    root: UPath, layout: Layout, run: int, table: pa.Table, coordinates: Sequence[Coordinate]
) -> dict[UPath, Stamp]:
    """A run's rows, as a table and as coordinates."""
    buffer = io.BytesIO()
    pq.write_table(table, buffer, layout.block_sites, compression="zstd")
    contents = {
        table_file(root, run): buffer.getvalue(),
        table_file(root, run, "hashes"): row_hashes(table).astype("<u8").tobytes(),
    }
    files = {file: write_bytes(file, content) for file, content in contents.items()}
    for coordinate in coordinates:
        encoded: dict[str, Any] = {}
        group = zarr.create_group(zarr.storage.MemoryStore(encoded))
        array = coordinate_array(group, coordinate, len(table), layout)
        values = _values(table[coordinate.column], coordinate.dtype)
        array.with_config({"write_empty_chunks": True})[:] = values
        file = root / coordinate.name / "c" / str(run)
        files[file] = write_bytes(file, encoded[f"{coordinate.name}/c/0"].to_bytes())
    return files


def _values(column: pa.ChunkedArray, dtype: str) -> NDArray[Any]:
    """An empty cell is NaN among numbers, an empty string among texts, and false among flags."""
    if dtype == "str":
        # A space that was typed after a level would make a group of its own.
        texts = ["" if cell is None else str(cell).strip() for cell in column.to_pylist()]
        return np.array(texts, object)
    return (column.fill_null(False) if dtype == "bool" else column).to_numpy().astype(dtype)


def row_hashes(table: pa.Table) -> NDArray[np.uint64]:
    """They depend on every cell, and not on the row's place."""
    hashes = np.zeros(len(table), np.uint64)
    for column in table.columns:
        is_plain = not (pa.types.is_nested(column.type) or pa.types.is_binary(column.type))
        texts = column.cast(pa.string()) if is_plain else pa.array(map(str, column.to_pylist()))
        cells = texts.fill_null("").to_numpy(zero_copy_only=False)
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(cells)
    return hashes


def seal(
    root: UPath, layout: Layout, coordinates: list[Coordinate], lags: int, manifest: Json
) -> None:
    """The root's metadata comes last, so no tool opens a store that is half made."""
    files = metadata_files(layout, coordinates, manifest["sites"], lags, manifest)
    last = files.pop(ROOT_METADATA)
    for_each(root, lambda name: write_bytes(root / name, files[name]), files)
    write_bytes(root / ROOT_METADATA, last)
