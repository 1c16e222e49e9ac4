"""Tidy trials from any results, for `cuebank trials` and for the commands that analyse them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from cuebank.errors import listing
from cuebank.pipeline.commands.trials.exclusions import Exclusion, exclude, size_of
from cuebank.pipeline.commands.trials.joining import joined
from cuebank.pipeline.commands.trials.settings import ExclusionSettings
from cuebank.pipeline.report import prose
from cuebank.storage.files import Json
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.trials.files import Source, files_of_results, read_results
from cuebank.storage.trials.results import COLUMNS, Reading


@dataclass(frozen=True)
class Trials:
    frame: pd.DataFrame  # a row for each word or region shown. Reader and trial identify a trial
    source: str  # for messages
    inputs: list[Json]  # each file's source, checksum and format, and its columns' roles
    has_order: bool  # whether `trial` is the order of reading, and not merely that of the file
    exclusions: list[Exclusion]
    personal: list[str]  # the columns that were left out because they describe people
    notes: list[str]

    @property
    def formats(self) -> list[str]:
        return list(dict.fromkeys(record["format"] for record in self.inputs))

    def record(self) -> Json:
        """For a manifest. It holds nothing about any one reader."""
        return {
            "inputs": self.inputs,
            **dict(zip(("readers", "trials", "times"), size_of(self.frame), strict=True)),
            "rows": len(self.frame),
            "exclusions": [exclusion.as_dict() for exclusion in self.exclusions],
            "personal_columns": self.personal,
        }

    def summary(self) -> str:
        return f"The table holds {_amounts(*size_of(self.frame))} ({listing(self.formats)})."

    def account(self) -> str:
        """The summary, and then how it was read and all that was left out."""
        roles = dict.fromkeys(
            f"the {role} from {name}"
            for record in self.inputs
            for role, name in record["columns"].items()
            if name.lower() != role
        )
        lines = [self.summary(), *([f"It takes {listing(roles)}."] if roles else [])]
        for one in self.exclusions:
            lost = _amounts(one.readers, one.trials, one.times)
            lines.append(f"Left out because {one.reason}: {lost}.")
        if self.personal:
            lines.append(
                f"These columns describe people, and are left out unless you give "
                f"--keep-personal: {listing(self.personal)}."
            )
        return "\n".join(lines)


def read_trials(
    sources: Sequence[Source],
    settings: ExclusionSettings,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    keep_personal: bool = False,
) -> Trials:
    named = columns_by_role(columns, COLUMNS)
    reading = Reading(named, settings.answers, keep_personal, encoding, sheet)
    files, inputs = [], []
    for source in files_of_results(sources):
        results, record = read_results(source, reading)
        files.append(results)
        inputs.append(record | {"format": results.format, "columns": results.roles})
    name = listing((record["source"] for record in inputs), 2)
    exclude(selection := joined(files), settings, name)
    return Trials(
        selection.frame,
        name,
        inputs,
        all(results.has_order for results in files),
        selection.exclusions,
        list(dict.fromkeys(column for results in files for column in results.personal)),
        selection.notes,
    )


def _amounts(readers: int, trials: int, times: int) -> str:
    counts = {"reader": readers, "trial": trials, "time": times}
    return prose.joined(prose.counted(n, noun) for noun, n in counts.items() if n or noun == "time")
