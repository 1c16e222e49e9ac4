"""A table of scores, and the manifest kept beside it."""

import pandas as pd
from upath import UPath

from cuebank.storage.files import Format, Json, remove
from cuebank.storage.tables.files import write_table
from cuebank.storage.workspace import Workspace

SCORES = Format("cuebank-scores", 1)


def write_scores(frame: pd.DataFrame, manifest: Json, path: UPath) -> None:
    remove(_manifest_file(path))  # so that it never describes another table
    write_table(frame, path)
    SCORES.write(_manifest_file(path), manifest)


def read_scores_manifest(path: UPath) -> Json:
    return SCORES.read(_manifest_file(path))


def _manifest_file(path: UPath) -> UPath:
    return Workspace.beside(path).root / "manifest.json"
