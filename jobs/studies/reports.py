"""The report and the export of a finished folder, of whichever kind it is."""

from importlib import import_module

import pandas as pd
from upath import UPath

from cuebank.jobs.cautions import warn
from cuebank.pipeline.export.contents import Part
from cuebank.storage.files import names_in

_KINDS = {
    "robustness.json": "robustness",
    "scoreboard.json": "scoreboard",
    "reading.json": "reading",
    "studies.json": "demo",
    "run.json": "stimuli",
}


def _kind_of(root: UPath) -> str | None:
    present = names_in(root)
    return next((kind for state_file, kind in _KINDS.items() if state_file in present), None)


def draw_report(root: UPath) -> pd.DataFrame:
    """Draw the report of a finished folder, and return its main table."""
    kind = _kind_of(root) or "stimuli"  # which refuses a folder that holds no study
    result = import_module(f"cuebank.pipeline.studies.{kind}.report").write_report(root)
    for message in result.warnings:
        warn(message)
    return result.table


def export_parts(root: UPath) -> list[Part]:
    kind = _kind_of(root)
    module = f"studies.{kind}.export" if kind else "export.fit"
    return import_module(f"cuebank.pipeline.{module}").export_parts(root)
