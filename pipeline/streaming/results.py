"""Where a table of results goes: one file, a folder of parts, or only back to the caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.pipeline.destinations import File, Folder
from cuebank.storage.files import locate
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Output
from cuebank.storage.parts import MANIFEST
from cuebank.storage.scores import scores_kind, write_one_part, write_scores


@dataclass(frozen=True)
class Results:
    file: File
    format: Format
    is_folder: bool = False

    @classmethod
    def of(cls, path: str | None, format: Format, known: pd.DataFrame | None = None) -> "Results":
        """A name without a suffix is a folder, and so is any that ends in a slash."""
        if path is None or not _names_a_folder(path):
            return cls(File.for_table(path, known), format)
        output = Output(locate(path), scores_kind(format))
        output.check()
        return cls(File(output, Folder(output.working / "work")), format, is_folder=True)

    @property
    def working(self) -> UPath:
        return self.file.working.root

    @contextmanager
    def claimed(self) -> Iterator[UPath | None]:
        with self.file.claimed() as draft:
            yield draft

    def write(self, table: pd.DataFrame, draft: UPath | None) -> None:
        """A table that is in memory, with its manifest in `attrs["cuebank"]`."""
        if draft is not None:
            write = write_one_part if self.is_folder else write_scores
            write(table, table.attrs["cuebank"], draft, self.format)


def _names_a_folder(path: str) -> bool:
    """Whoever types a dash means standard output, which is had by leaving the option out."""
    is_ours = (place := locate(path)).is_dir() and (place / MANIFEST).exists()
    return is_ours or path.endswith("/") or not (place.suffix or path == "-")
