"""The store's arrays, described once for the writer, the reader and `xarray.open_zarr`."""

import json
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import zarr
from upath import UPath
from zarr.codecs import BloscCodec, Crc32cCodec

from cuebank.storage.files import Json, read_bytes
from cuebank.storage.formats import Format

STORE = Format("cuebank-attention", 1)
ROOT_METADATA = "zarr.json"
STIMULI = "stimuli.parquet"

# A block of tokens is one shard long, and belongs to one partition.
BLOCK_TOKENS = 2048
SHARD_LAGS = 64
CHUNK_TOKENS = 512
CHUNK_LAGS = 16
INDEX_CHUNK = 2**16  # texts
COMPRESSORS = (BloscCodec(cname="lz4", shuffle="noshuffle"), Crc32cCodec())


@dataclass(frozen=True)
class Variable:
    dimensions: tuple[str, ...]
    dtype: Any  # None for the store's own precision
    fill: Any  # what the padding between blocks reads as
    meaning: str


TOKEN_COORDINATES = {
    "text": Variable(("token",), "int32", 0, "the text's number; 0 is padding"),
    "word": Variable(("token",), str, "", "the word that the piece belongs to"),
    "word_position": Variable(("token",), "int32", 0, "that word's position, from 1"),
    "piece": Variable(("token",), str, "", "the characters that the piece covers"),
    "piece_position": Variable(("token",), "int32", 0, "the piece's position, from 1"),
    "piece_id": Variable(("token",), "int32", -1, "its number in the model's vocabulary"),
    "punctuation": Variable(("token",), "bool", False, "whether it is a word's edge punctuation"),
    "context": Variable(
        ("token",), "int32", -1, "how many of the text's pieces it could look back on"
    ),
}
MEASUREMENTS = {
    "attention": Variable(
        ("token", "layer", "head", "lag"), None, np.nan, "weight on the piece `lag` places back"
    ),
    "start_attention": Variable(
        ("token", "layer", "head"), None, np.nan, "weight on the start token"
    ),
    "surprisal": Variable(("token",), "float32", np.nan, "the piece's surprisal, in nats"),
}
INDEXES = {
    "layer": Variable(("layer",), "int32", -1, "from 0"),
    "head": Variable(("head",), "int32", -1, "from 0"),
    "lag": Variable(("lag",), "int32", -1, "0 is the asking piece itself"),
    "text_id": Variable(("text_id",), "int32", -1, "the text's number, from 1"),
    "text_name": Variable(("text_id",), str, "", "its id in the input, or a stimulus's row number"),
    "text_start": Variable(("text_id",), "int64", -1, "the text's first token"),
    "text_pieces": Variable(("text_id",), "int32", -1, "how many tokens it has"),
}


@dataclass(frozen=True)
class Shape:
    sizes: dict[str, int]  # by dimension
    dtype: str
    has_start: bool

    @property
    def variables(self) -> dict[str, Variable]:
        return arrays_of(self.has_start)


def arrays_of(has_start: bool) -> dict[str, Variable]:
    every = TOKEN_COORDINATES | MEASUREMENTS | INDEXES
    return {name: v for name, v in every.items() if name != "start_attention" or has_start}


def metadata_files(shape: Shape, manifest: Json) -> dict[str, bytes]:
    """Every `zarr.json`, by path. Made in memory, so that the root's can be written last."""
    files: dict[str, Any] = {}
    group = zarr.create_group(zarr.storage.MemoryStore(files), attributes=STORE.stamp(manifest))
    for name, variable in shape.variables.items():
        sizes = tuple(shape.sizes[dimension] for dimension in variable.dimensions)
        chunks = (BLOCK_TOKENS, *sizes[1:]) if variable.dimensions[0] == "token" else (INDEX_CHUNK,)
        shards = None
        if name == "attention":
            chunks = (CHUNK_TOKENS, 1, sizes[2], CHUNK_LAGS)
            shards = (BLOCK_TOKENS, 1, sizes[2], SHARD_LAGS)
        labels = {"coordinates": " ".join(TOKEN_COORDINATES)} if name in MEASUREMENTS else {}
        group.create_array(
            name,
            shape=sizes,
            dtype=variable.dtype or shape.dtype,
            chunks=chunks,
            shards=shards,
            compressors=COMPRESSORS,
            fill_value=variable.fill,
            dimension_names=variable.dimensions,
            attributes={"long_name": variable.meaning, **labels},
        )
    return consolidated(files)


def consolidated(files: dict[str, Any]) -> dict[str, bytes]:
    """The files of a store in memory, with all its arrays described in the root's metadata too."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # xarray expects it
        zarr.consolidate_metadata(zarr.storage.MemoryStore(files))
    return {path: content.to_bytes() for path, content in files.items()}


def sealed_manifest(root: UPath, format: Format) -> Json | None:
    """None unless the folder holds a sealed store of that format."""
    if not (root / ROOT_METADATA).exists():
        return None
    content = read_bytes(root / ROOT_METADATA)
    try:
        attributes = json.loads(content)["attributes"]
        is_store = attributes["format"] == format.name
    except (ValueError, KeyError, TypeError):
        return None
    return format.unstamp(attributes, root) if is_store else None
