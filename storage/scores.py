"""A table of scores, and the manifest kept beside it."""

from dataclasses import replace

import pandas as pd
from upath import UPath

from cuebank.storage.files import Json
from cuebank.storage.formats import Format
from cuebank.storage.tables.files import read_table, write_table
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import manifest_of, published

SCORES = Format("cuebank-scores", 1)
ANNOTATIONS = Format("cuebank-annotations", 1)


def write_scores(frame: pd.DataFrame, manifest: Json, path: UPath, kind: Format = SCORES) -> None:
    """`path` is in a draft, so that the table and its manifest are published together."""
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
