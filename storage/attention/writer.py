"""Writing a store. It has no root metadata until it is sealed, so no tool opens it half-made."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np
import zarr
from more_itertools import chunked
from numpy.typing import NDArray
from upath import UPath
from zarr.core.buffer import default_buffer_prototype

from cuebank.storage.attention.schema import (
    BLOCK_TOKENS,
    INDEX_CHUNK,
    INDEXES,
    MEASUREMENTS,
    ROOT_METADATA,
    SHARD_LAGS,
    STIMULI,
    STORE,
    TOKEN_COORDINATES,
    Shape,
    metadata_files,
    sealed_manifest,
)
from cuebank.storage.files import (
    Json,
    Stamp,
    names_in,
    read_bytes,
    remove,
    sizes_under,
    write_bytes,
)
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind
from cuebank.storage.workspace import FOLDER

_BLOCKS = Format("cuebank-blocks", 1)

_ARRAYS = [*TOKEN_COORDINATES, *MEASUREMENTS, *INDEXES]
_STORE_FILE = re.compile(
    rf"{ROOT_METADATA}|{STIMULI}|({'|'.join(_ARRAYS)})/({ROOT_METADATA}|c(/\d+)+)"
)


def finished_manifest(root: UPath) -> Json | None:
    return sealed_manifest(root, STORE)


def store_files(root: UPath) -> list[str]:
    return list(filter(_STORE_FILE.fullmatch, sizes_under(root))) if _is_a_store(root) else []


def _is_a_store(root: UPath) -> bool:
    return finished_manifest(root) is not None or _blocks_file(root).exists()


KIND = Kind(
    "attention store",
    [*_ARRAYS, ROOT_METADATA, STIMULI],
    ROOT_METADATA,
    _is_a_store,
    store_files,
    partitioned=["*"],
    shares_folder=False,
)


def earlier_blocks(root: UPath) -> list[tuple[int, str]]:
    """How many texts each block of the last plan held, and its key."""
    earlier = _BLOCKS.read_if_intact(_blocks_file(root)) or {"blocks": []}
    return [(texts, key) for texts, key in earlier["blocks"]]


def open_for_writing(
    root: UPath, shape: Shape, blocks: list[tuple[int, str]], finished: Collection[int]
) -> None:
    """In a draft, clear every block that is not finished, and give the arrays their shape."""
    _BLOCKS.write(_blocks_file(root), {"blocks": blocks})
    remove(root / ROOT_METADATA)
    for name in TOKEN_COORDINATES | MEASUREMENTS:
        if name not in shape.variables:
            remove(root / name)
        for block in names_in(root / name / "c"):
            if not block.isdigit() or int(block) not in finished:
                remove(root / name / "c" / block)
    for path, content in metadata_files(shape, {}).items():
        if path != ROOT_METADATA:
            write_bytes(root / path, content)


class BlockWriter:
    """Writes one block's shards, which no other partition touches."""

    def __init__(self, root: UPath, block: int, tokens: int) -> None:
        self._root = root
        self._tokens = slice(block * BLOCK_TOKENS, block * BLOCK_TOKENS + tokens)
        self._attention = _Array(root, "attention", write_empty_chunks=False)
        self.files: dict[UPath, Stamp] = {}

    def write_layer(self, layer: int, weights: NDArray[np.float32]) -> None:
        """`weights` are over (token, head, lag)."""
        for first in range(0, weights.shape[-1], SHARD_LAGS):
            lags = slice(first, min(first + SHARD_LAGS, weights.shape[-1]))
            place = (self._tokens, layer, slice(None), lags)
            self.files |= self._attention.write(place, weights[:, :, lags])

    def write(self, name: str, values: Any) -> None:
        self.files |= _Array(self._root, name).write(self._tokens, values)


class _Array:
    """Encodes in memory, so that each shard is written whole, at once and with a checksum."""

    def __init__(self, root: UPath, name: str, *, write_empty_chunks: bool = True) -> None:
        self._folder = root / name
        metadata = default_buffer_prototype().buffer.from_bytes(
            read_bytes(self._folder / ROOT_METADATA)
        )
        self._encoded: dict[str, Any] = {ROOT_METADATA: metadata}
        array = zarr.open_array(zarr.storage.MemoryStore(self._encoded), mode="r+", zarr_format=3)
        self._array: Any = array.with_config({"write_empty_chunks": write_empty_chunks})

    def write(self, place: Any, values: Any) -> dict[UPath, Stamp]:
        self._array[place] = np.asarray(values)
        names = sorted(self._encoded.keys() - {ROOT_METADATA})
        return {
            self._folder / name: write_bytes(
                self._folder / name, self._encoded.pop(name).to_bytes()
            )
            for name in names
        }


def seal(
    root: UPath,
    shape: Shape,
    index: Mapping[str, Iterable[Any]],
    write_stimuli: Callable[[UPath], object],
    manifest: Json,
) -> None:
    """Write the index of texts and the stimuli, and last the metadata that makes it a store."""
    remove(root / ROOT_METADATA)
    for name, variable in INDEXES.items():
        remove(root / name / "c")
        size = shape.sizes[variable.dimensions[0]]
        array, values = _Array(root, name), index.get(name, range(size))
        for first, chunk in zip(count(0, INDEX_CHUNK), chunked(values, INDEX_CHUNK), strict=False):
            array.write(slice(first, first + len(chunk)), chunk)
    write_stimuli(root / STIMULI)
    write_bytes(root / ROOT_METADATA, metadata_files(shape, manifest)[ROOT_METADATA])


def _blocks_file(root: UPath) -> UPath:
    return root / FOLDER / "blocks.json"
