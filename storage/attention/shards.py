"""Parts of a store's arrays, straight from their files.

Zarr spends ten times as long selecting from a chunk as decoding it takes. The layout is that of
Zarr's `sharding_indexed` codec: chunks, then an offset and a length for each, then a checksum.
"""

import math
from itertools import product
from typing import Any

import google_crc32c
import numpy as np
from numcodecs import blosc
from numpy.typing import NDArray
from upath import UPath

from cuebank.storage.attention.schema import BLOCK_TOKENS, CHUNK_LAGS, CHUNK_TOKENS, SHARD_LAGS
from cuebank.storage.files import for_each

_GRID = (BLOCK_TOKENS // CHUNK_TOKENS, SHARD_LAGS // CHUNK_LAGS)
_INDEX_BYTES = 16 * _GRID[0] * _GRID[1] + 4
_CODECS = ["bytes", "blosc", "crc32c"]
UNWRITTEN = 2**64 - 1


def read_rows(
    array: Any, folder: UPath, tokens: NDArray[np.int64], layers: list[int], lags: int
) -> NDArray[np.float32]:
    """`array[tokens, layers, :, :lags]`, each axis selected alone. What is unwritten is NaN."""
    if not is_as_written(array):
        return array.oindex[tokens, layers, :, :lags].astype(np.float32)
    heads, lags, dtype = array.shape[2], min(lags, array.shape[3]), array.dtype
    rows = np.full((len(tokens), len(layers), heads, lags), np.nan, np.float32)
    chunk_of, within = np.divmod(tokens, CHUNK_TOKENS)
    blocks: dict[int, dict[int, NDArray[np.intp]]] = {}
    for chunk in np.unique(chunk_of).tolist():
        block, down = divmod(chunk, _GRID[0])
        blocks.setdefault(block, {})[down] = np.flatnonzero(chunk_of == chunk)

    def fill(shard: tuple[int, int, int]) -> None:
        block, place, first = shard
        starts = range(first, min(first + SHARD_LAGS, lags), CHUNK_LAGS)
        cells = list(product(blocks[block], range(len(starts))))
        path = f"{folder.path}/c/{block}/{layers[place]}/0/{first // SHARD_LAGS}"
        for (down, across), packed in _chunks(folder.fs, path, cells).items():
            values = np.frombuffer(blosc.decompress(packed), dtype)
            values = values.reshape(CHUNK_TOKENS, heads, CHUNK_LAGS)
            chosen, start = blocks[block][down], starts[across]
            part = values[within[chosen], :, : lags - start]
            rows[chosen, place, :, start : start + CHUNK_LAGS] = part

    for_each(folder, fill, product(blocks, range(len(layers)), range(0, lags, SHARD_LAGS)))
    return rows


def read_span(array: Any, folder: UPath, span: slice) -> NDArray[Any]:
    """`array[span]`, for an array with one value for each token or text."""
    start, stop, _ = span.indices(array.shape[0])
    codecs = [codec.to_dict()["name"] for codec in array.metadata.codecs]
    if codecs != _CODECS or start >= stop:  # such as words, or a copy that another tool made
        return array[span]
    (size,) = array.chunks

    def read(number: int) -> NDArray[Any]:
        file = f"{folder.path}/{array.metadata.encode_chunk_key((number,))}"
        packed = _without_checksum(folder.fs.cat_file(file))
        return np.frombuffer(blosc.decompress(packed), array.dtype, size)

    chunks = for_each(folder, read, range(start // size, math.ceil(stop / size)))
    return np.concatenate(chunks)[start % size :][: stop - start]


def is_as_written(array: Any) -> bool:
    """A copy that another tool made may be cut or compressed in another way."""
    heads, outer = array.shape[2], array.metadata.codecs[0].to_dict().get("configuration", {})
    return (
        array.chunks == (CHUNK_TOKENS, 1, heads, CHUNK_LAGS)
        and array.shards == (BLOCK_TOKENS, 1, heads, SHARD_LAGS)
        and [codec["name"] for codec in outer["codecs"]] == _CODECS
        and outer["index_location"] == "end"
    )


def _chunks(fs: Any, path: str, cells: list[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
    """Those that are written, in two requests."""
    try:
        index = _without_checksum(fs.cat_file(path, start=-_INDEX_BYTES))
    except FileNotFoundError:
        return {}
    places = np.frombuffer(index, "<u8").reshape(*_GRID, 2)
    spans = {cell: places[cell].tolist() for cell in cells if places[cell][0] != UNWRITTEN}
    if not spans:
        return {}
    first, stop = min(at for at, _ in spans.values()), max(map(sum, spans.values()))
    content = memoryview(fs.cat_file(path, start=first, end=stop))  # whose slices copy nothing
    return {
        cell: _without_checksum(content[at - first : at - first + size])
        for cell, (at, size) in spans.items()
    }


def with_checksum(content: bytes) -> bytes:
    return content + google_crc32c.value(content).to_bytes(4, "little")


def _without_checksum(content: bytes | memoryview) -> bytes:
    body = bytes(content[:-4])
    if not body or google_crc32c.value(body) != int.from_bytes(content[-4:], "little"):
        raise ValueError("a checksum does not match")
    return body
