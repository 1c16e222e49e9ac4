"""Where a public function works and writes."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import signature

import pandas as pd
from upath import UPath

from cuebank.jobs.cautions import warn
from cuebank.jobs.sparing import Arguments, Result, sparing_inputs
from cuebank.storage.files import Location, locate
from cuebank.storage.outputs import Output
from cuebank.storage.remote import reported
from cuebank.storage.tables.files import OUTPUT_SUFFIXES, check_output


def recorded(command: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """What every command that writes does alike: it spares its inputs, and explains a fault of
    storage."""

    @wraps(command)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        given = signature(command).bind(*arguments, **options)
        given.apply_defaults()
        if (output := given.arguments["output"]) is None:
            with reported("use", "storage"):
                return command(*arguments, **options)
        with reported("make", locate(output)):
            return command(*arguments, **options)

    return sparing_inputs(call)


def table_file(output: Location | None, known: pd.DataFrame | None = None) -> UPath | None:
    """Checked now, before any work. `known` is the part of the table that is already there."""
    if output is None:
        return None
    check_output(file := locate(output), known)
    return file


@contextmanager
def folder_or_scratch(folder: Location | None) -> Iterator[UPath]:
    """Work that is given no output still runs as a stage, in a folder that is then removed."""
    if folder is not None:
        if locate(folder).suffix.lower() in OUTPUT_SUFFIXES:
            warn(f"{folder} is made a folder, since this command writes several files.")
        yield locate(folder)
        return
    with tempfile.TemporaryDirectory(prefix="cuebank-") as scratch:
        yield locate(scratch)


@contextmanager
def claimed_file(file: Location | None) -> Iterator[tuple[UPath | None, UPath]]:
    """The draft of an output that is one file, if there is one, and a folder to work in."""
    if file is None:
        with folder_or_scratch(None) as scratch:
            yield None, scratch
        return
    output = Output.file(locate(file))
    with output.claimed() as draft:
        yield draft, output.working
        if output.path.suffix.lower() in OUTPUT_SUFFIXES:
            check_output(output.path)  # somebody may have edited a workbook meanwhile
