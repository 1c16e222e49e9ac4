"""The report and the export of a finished folder, of whichever kind it is."""

from collections.abc import Callable
from importlib import import_module

import pandas as pd
from upath import UPath

from cuebank.jobs.cautions import warn
from cuebank.pipeline.export.contents import Part
from cuebank.pipeline.report.result import StudyResult
from cuebank.storage.files import names_in
from cuebank.storage.folders import ReportFolder
from cuebank.storage.reading.folder import ReadingFolder
from cuebank.storage.robustness import CurveFolder
from cuebank.storage.scoreboard.folder import ScoreboardFolder
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.study.folder import RunFolder, StudiesFolder

_KINDS: dict[type[ReportFolder], str] = {
    CurveFolder: "robustness",
    ScoreboardFolder: "scoreboard",
    ReadingFolder: "reading",
    StudiesFolder: "demo",
    RunFolder: "stimuli",
}


def _layout_of(root: UPath) -> type[ReportFolder] | None:
    present = names_in(root)
    return next((layout for layout in _KINDS if layout.STATE_FILE in present), None)


def publish_study(
    draft: ReportFolder, work: Callable[[], None], job_text: str | None = None
) -> pd.DataFrame:
    """Do a study's work in its draft, and publish that with its report. Returns its main table."""
    with draft.output.claimed():
        draft.begin()
        work()
        if job_text is not None:
            draft.keep_job_file(job_text)
        result = _write_report(draft)
    return _announced(result, draft)


def draw_report(root: UPath) -> pd.DataFrame:
    """Draw the report of a finished folder again, and return its main table."""
    folder = (_layout_of(root) or RunFolder)(root)  # which refuses a folder that holds no study
    with folder.redrawing():
        result = _write_report(folder.draft)
    return _announced(result, folder)


def draw_overview(root: UPath) -> pd.DataFrame:
    """Draw the report of a job with several stages, and return a row for each."""
    from cuebank.pipeline.overview.stages import write_overview  # slow to import

    with (folder := StagesFolder(root)).redrawing() as draft:
        table = write_overview(StagesFolder(root, drawn_in=draft))
    table.attrs["report"] = str(folder.report)
    return table


def _write_report(draft: ReportFolder) -> StudyResult:
    module = import_module(f"cuebank.pipeline.studies.{_KINDS[type(draft)]}.report")
    return module.write_report(draft.root)


def _announced(result: StudyResult, folder: ReportFolder) -> pd.DataFrame:
    result.table.attrs["report"] = str(folder.output.path / folder.report.name)
    for message in result.warnings:
        warn(message)
    return result.table


def export_parts(root: UPath) -> list[Part]:
    layout = _layout_of(root)
    module = f"studies.{_KINDS[layout]}.export" if layout else "export.fit"
    return import_module(f"cuebank.pipeline.{module}").export_parts(root)
