"""The layout of a store of sites, described once for the writer, the reader and xarray.

attention/, *_attention/   a shard for each block of sites
COLUMN/                    each column of the table as a coordinate, a chunk for each run of blocks
table/part-N.parquet       a run's rows as they were given, with a row group for each block
table/part-N.hashes        eight bytes for each of those rows, by which a later run knows it
zarr.json                  written last
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import zarr
from upath import UPath

from cuebank.storage.attention.schema import (
    COMPRESSORS,
    ROOT_METADATA,
    consolidated,
    sealed_manifest,
)
from cuebank.storage.files import Json
from cuebank.storage.formats import Format
from cuebank.storage.inventory import is_used_for
from cuebank.storage.outputs import Kind

SITE_STORE = Format("cuebank-site-attention", 1)
TABLE = "table"

BLOCK_SITES = 4096  # one shard, which belongs to one partition
RUN_BLOCKS = 64
CHUNK_SITES, CHUNK_LAGS = 256, 32
SHARD_LAGS = 1024  # as many tokens as a model reads, so one shard holds every lag

SUMMARIES = {
    "target_attention": "the cue's weight on the target",
    "distractor_attention": "the cue's weight on the distractor",
    "start_attention": "the cue's weight on the start token",
}
INDEXES = {"layer": "from 0", "head": "from 0", "lag": "words before the cue; 0 is the cue itself"}

_FOLDER_NAME = re.compile(r"[^\W_][\w@-]{0,63}")
_RESERVED = {"attention", "site", TABLE, *SUMMARIES, *INDEXES}


@dataclass(frozen=True)
class Coordinate:
    column: str
    name: str
    dtype: str


@dataclass(frozen=True)
class Layout:
    """What all partitions must agree on. Appending sites does not change it."""

    dtype: str
    layers: list[int]
    heads: list[int]
    has_start: bool
    block_sites: int
    run_blocks: int

    @property
    def run_sites(self) -> int:
        return self.block_sites * self.run_blocks

    @property
    def chunk_sites(self) -> int:
        return min(CHUNK_SITES, self.block_sites)

    @property
    def summaries(self) -> list[str]:
        return [name for name in SUMMARIES if name != "start_attention" or self.has_start]


def coordinates_of(schema: pa.Schema, with_gaps: Collection[str]) -> list[Coordinate]:
    """A column whose name could not be a folder's is kept in the table alone."""
    found: dict[str, Coordinate] = {}
    for field in schema:
        name = f"{field.name}_id" if field.name.lower() in _RESERVED else field.name
        if pa.types.is_boolean(field.type):
            dtype = "bool"
        elif pa.types.is_integer(field.type) and field.name not in with_gaps:
            dtype = "int64"
        else:
            is_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
            dtype = "float64" if is_number else "str"
        if _FOLDER_NAME.fullmatch(name):
            found.setdefault(name.casefold(), Coordinate(field.name, name, dtype))
    return list(found.values())


def table_file(root: UPath, run: int, suffix: str = "parquet") -> UPath:
    return root / TABLE / f"part-{run:05}.{suffix}"


def create_array(group: Any, name: str, dtype: Any, **options: Any) -> Any:
    return group.create_array(name, dtype=dtype, compressors=COMPRESSORS, **options)


def coordinate_array(group: Any, coordinate: Coordinate, sites: int, layout: Layout) -> Any:
    dtype = str if coordinate.dtype == "str" else coordinate.dtype
    options = {"shape": (sites,), "chunks": (layout.run_sites,), "dimension_names": ["site"]}
    fill = {"fill_value": np.nan} if dtype == "float64" else {}
    return create_array(group, coordinate.name, dtype, **options, **fill)


def metadata_files(
    layout: Layout, coordinates: list[Coordinate], sites: int, lags: int, manifest: Json
) -> dict[str, bytes]:
    """Every `zarr.json` and the small indexes, by path."""
    files: dict[str, Any] = {}
    store = zarr.storage.MemoryStore(files)
    group = zarr.create_group(store, attributes=SITE_STORE.stamp(manifest))
    each = (len(layout.layers), len(layout.heads))
    labels = {"coordinates": " ".join(coordinate.name for coordinate in coordinates)}
    create_array(
        group,
        "attention",
        layout.dtype,
        shape=(sites, *each, lags),
        chunks=(layout.chunk_sites, *each, CHUNK_LAGS),
        shards=(layout.block_sites, *each, SHARD_LAGS),
        fill_value=np.nan,
        dimension_names=["site", *INDEXES],
        attributes={"long_name": "the cue's weight on the word `lag` places back", **labels},
    )
    for name in layout.summaries:
        create_array(
            group,
            name,
            "float32",
            shape=(sites, *each),
            chunks=(layout.block_sites, *each),
            fill_value=np.nan,
            dimension_names=["site", "layer", "head"],
            attributes={"long_name": SUMMARIES[name], **labels},
        )
    for coordinate in coordinates:
        coordinate_array(group, coordinate, sites, layout)
    for name, values in zip(INDEXES, (layout.layers, layout.heads, range(lags)), strict=True):
        options = {"dimension_names": [name], "attributes": {"long_name": INDEXES[name]}}
        size = (len(values),)
        array = create_array(
            group, name, "int32", shape=size, chunks=size, fill_value=-1, **options
        )
        array[:] = np.array(values)
    return consolidated(files)


def finished_manifest(root: UPath) -> Json | None:
    return sealed_manifest(root, SITE_STORE) if root.is_dir() else None


def is_site_store(root: UPath) -> bool:
    """Finished or not."""
    return root.is_dir() and (finished_manifest(root) is not None or is_used_for(root, KIND.name))


def data_files(manifest: Json) -> list[str]:
    """All that partitions write."""
    layout, sites = Layout(**manifest["layout"]), manifest["sites"]
    blocks = range(math.ceil(sites / layout.block_sites))
    runs = range(math.ceil(sites / layout.run_sites))
    return [
        *(f"attention/c/{block}/0/0/0" for block in blocks),
        *(f"{name}/c/{block}/0/0" for name in layout.summaries for block in blocks),
        *(f"{name}/c/{run}" for name in manifest["coordinates"] for run in runs),
        *(f"{TABLE}/part-{run:05}.{suffix}" for run in runs for suffix in ("parquet", "hashes")),
    ]


def _files(root: UPath) -> list[str]:
    if (manifest := finished_manifest(root)) is None:
        return []
    arrays = ["attention", *SUMMARIES, *INDEXES, *manifest["coordinates"]]
    described = [ROOT_METADATA, *(f"{name}/{ROOT_METADATA}" for name in arrays)]
    return [*described, *(f"{name}/c/0" for name in INDEXES), *data_files(manifest)]


KIND = Kind(
    "store of sites",
    ["*"],  # the coordinates are named after the user's columns
    seal=ROOT_METADATA,
    recognises=lambda root: finished_manifest(root) is not None,
    lists=_files,
    partitioned=["*"],
    shares_folder=False,
)
