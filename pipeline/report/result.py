"""Writing a report into its folder, and what the command that asked for it gets back."""

from dataclasses import dataclass

import pandas as pd

from cuebank.pipeline.report.html import render_html
from cuebank.pipeline.report.model import Drawing, Report
from cuebank.pipeline.report.terminal import render_summary
from cuebank.storage.files import write_bytes
from cuebank.storage.folders import ReportFolder


@dataclass(frozen=True)
class StudyResult:
    table: pd.DataFrame  # its attrs hold the path of the `report`, and the terminal's `summary`
    warnings: list[str]

    @property
    def summary(self) -> str:
        return self.table.attrs["summary"]


def publish(report: Report, folder: ReportFolder, table: pd.DataFrame) -> StudyResult:
    """Write the page and its figures. Nothing is written until all of it has been drawn."""
    page = render_html(report)
    if not report.parts:
        folder.write_figures({drawing.name: drawing.svg for drawing in report.find(Drawing)})
    write_bytes(folder.report, page)
    table.attrs |= {"report": str(folder.report), "summary": render_summary(report)}
    reports = (report, *report.parts.values())
    return StudyResult(table, [warning for each in reports for warning in each.warnings])
