"""A table of scores with its manifest beside it, or a folder of parts with its manifest inside.

Each part has the rows of one slice of the input.
"""

import json
from collections.abc import Container
from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
from upath import UPath

from cuebank.storage.files import Json, names_in, remove, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind
from cuebank.storage.parts import MANIFEST, parts_kind
from cuebank.storage.tables.files import read_table, to_parquet, write_table
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import FOLDER, Workspace, manifest_of, published

SCORES = Format("cuebank-scores", 1)
ANNOTATIONS = Format("cuebank-annotations", 1)


def write_scores(frame: pd.DataFrame, manifest: Json, path: UPath, kind: Format = SCORES) -> None:
    """Write a table of scores, and its manifest beside it.

    `path` is in a draft, so that the table and its manifest are published together.
    """
    write_table(frame, path)
    kind.write(manifest_of(path), manifest)


def read_scores(path: UPath) -> tuple[Table, Json]:
    """Scores in Parquet, as the stimuli that they came from, and their manifest."""
    manifest, table = SCORES.read(manifest_of(path)), read_table(path, [])
    given = manifest["input"]
    return replace(
        table,
        source=str(published(path)),
        regions=tuple(given["regions"]),
        default_cue=given["default_cue"],
    ), manifest


def scores_kind(format: Format) -> Kind:
    return parts_kind(f"table of {format.name.removeprefix('cuebank-')}", format)


def part_name(number: int) -> str:
    return f"part-{number:06}.parquet"


def clear_parts(draft: UPath, keep: Container[str]) -> None:
    for name in names_in(draft):
        if name != FOLDER and name not in keep:
            remove(draft / name)


def seal_parts(draft: UPath, parts: list[Json], manifest: Json, format: Format) -> None:
    format.write(draft / MANIFEST, {**manifest, "parts": parts})


def write_one_part(frame: pd.DataFrame, manifest: Json, draft: UPath, format: Format) -> None:
    Workspace.drafted(draft).write_plan("write", [], {})  # so that no earlier part counts as done
    clear_parts(draft, keep=())
    write_bytes(draft / part_name(0), to_parquet(frame))
    seal_parts(draft, [{"name": part_name(0), "rows": len(frame)}], manifest, format)


def read_part(file: UPath) -> pd.DataFrame:
    frame = read_stored_parquet(file)
    frame.attrs.clear()
    return frame


def part_manifest(file: UPath) -> Json:
    """pandas stores a frame's attributes with it."""
    with file.fs.open(file.path, cache_type="none") as stream:
        return json.loads(pq.read_schema(stream).metadata[b"PANDAS_ATTRS"])["cuebank"]
