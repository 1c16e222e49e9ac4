"""Finding files of results, and reading each by its format."""

import re
from collections.abc import Sequence

import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.files import Json, in_natural_order, locate, names_in
from cuebank.storage.inputs import InputFile
from cuebank.storage.tables.digests import frame_digest
from cuebank.storage.trials.ibex import read_ibex
from cuebank.storage.trials.lines import Lines
from cuebank.storage.trials.linger import read_linger
from cuebank.storage.trials.recognition import IBEX, raw_format
from cuebank.storage.trials.results import Reading, Results
from cuebank.storage.trials.tidy import read_tidy

Source = str | pd.DataFrame

# What Linger keeps beside its results.
_LINGER_SETUP = re.compile(r"items|preferences|introduction|break|conclusion|.*\.itm")


def files_of_results(sources: Sequence[Source]) -> list[Source]:
    """A folder stands for its files, and Linger's other files are passed over."""
    found: list[Source] = []
    for source in sources:
        if not isinstance(source, str):
            found.append(source)
        elif locate(source).is_dir():
            found += _files_in(source)
        elif not _LINGER_SETUP.fullmatch(locate(source).name):
            found.append(source)
    if not found:
        raise InputError(
            f"{sources[0]} is one of the files that define a Linger experiment, and holds no "
            "times. Give the .dat files, or the folder that holds them."
        )
    return found


def _files_in(folder: str) -> list[str]:
    root = locate(folder)
    if (root / "Results").is_dir():
        root, folder = root / "Results", f"{folder.rstrip('/')}/Results"
    names = [
        name
        for name in names_in(root)
        if not (name.startswith((".", "~$")) or _LINGER_SETUP.fullmatch(name))
        and (root / name).is_file()
    ]
    if not (names := [name for name in names if name.lower().endswith(".dat")] or names):
        raise InputError(f"The folder {folder} holds no files of results.")
    names.sort(key=in_natural_order)
    return [f"{folder.rstrip('/')}/{name}" for name in names]


def read_results(source: Source, reading: Reading) -> tuple[Results, Json]:
    """With a record of the input, for manifests."""
    if isinstance(source, pd.DataFrame):
        record = {"source": "the data frame", "sha256": frame_digest(source)}
        return read_tidy(source, reading), record
    file = InputFile(source)
    record = {"source": file.source, "sha256": file.sha256}
    lines = Lines(file, reading.encoding, reading.sheet)
    if (program := raw_format(lines.opening)) is None:
        return read_tidy(source, reading), record
    return (read_ibex if program == IBEX else read_linger)(lines, reading), record
