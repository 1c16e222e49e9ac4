"""What the public functions share."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import pandas as pd
from upath import UPath

from cuebank.errors import CuebankWarning, InputError
from cuebank.storage.files import Json, Location, digest, locate, read_bytes
from cuebank.storage.workspace import Workspace

TableSource = Location | pd.DataFrame


def several(given: str | Sequence[str]) -> list[str]:
    """A lone string is one name, not a sequence of letters."""
    return [str(name) for name in ([given] if isinstance(given, str | int) else given)]


@contextmanager
def folder_or_scratch(folder: UPath | None) -> Iterator[UPath]:
    """Work that is given no output still runs as a stage, in a folder that is then removed."""
    if folder is not None:
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="cuebank-") as scratch:
        yield locate(scratch)


def working_folder(file: Location | None) -> AbstractContextManager[UPath]:
    return folder_or_scratch(None if file is None else Workspace.beside(locate(file)).root)


def protect_input(source: TableSource | None, output: UPath) -> None:
    if source is None or isinstance(source, pd.DataFrame):
        return
    given, output = locate(source).resolve(), output.resolve()
    if given == output or given in output.parents:
        raise InputError(f"Writing {output} would change the input {source}. Choose another name.")


def protect_stored_input(manifest: Json, output: UPath | None) -> None:
    """A store's stimuli are known by their content, since the file may have moved."""
    if output and output.is_file() and digest(read_bytes(output)) == manifest["input"]["sha256"]:
        raise InputError(f"{output} holds the store's own stimuli. Choose another name.")


def warn(message: str) -> None:
    warnings.warn(message, CuebankWarning, stacklevel=3)


def warn_of_skipped_rows(manifest: Json) -> None:
    for note in manifest.get("notes", []):
        warn(note)
    if skipped := manifest["skipped"]:
        warn(
            f"{len(skipped)} of {manifest['input']['rows']} rows were skipped. The first is row "
            f"{skipped[0]['row']}: {skipped[0]['reason']}"
        )


def warn_of_unknown_words(manifest: Json) -> None:
    for retriever, known in manifest.get("coverage", {}).items():
        if known.get("all", 1) < 1:
            shares = ", ".join(f"{role} {known[role]:.1%}" for role in known if role != "all")
            warn(
                f"'{retriever}' does not know every role word (known: {shares}), and scored the "
                f"others as a typical rare word. See the column unknown_roles@{retriever}."
            )
