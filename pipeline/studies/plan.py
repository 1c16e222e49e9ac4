"""What executing a study does, whatever its kind: fill a draft, draw its report, publish both."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.report.result import StudyResult
from cuebank.pipeline.stage import Runner
from cuebank.pipeline.studies import STUDIES
from cuebank.storage.folders import ReportFolder

Layout = TypeVar("Layout", bound=ReportFolder)


@dataclass(frozen=True)
class StudyPlan(Plan[pd.DataFrame], Generic[Layout]):
    """Its result is the study's main table."""

    place: Folder
    draft: Layout
    job_text: str | None  # to keep with the results, if the study came from a job file

    @abstractmethod
    def run(self, runner: Runner) -> None:
        """Run the stages, and store their results in the draft."""

    def execute(self, context: Context) -> pd.DataFrame:
        with self.place.in_use(), self.draft.output.claimed():
            self.fill(context.runner)
            result = write_report(self.draft)
        table = announced(result, self.draft, context)
        if self.place.is_scratch:
            del table.attrs["report"]
        return table

    def fill(self, runner: Runner) -> None:
        self.draft.begin()
        self.run(runner)
        if self.job_text is not None:
            self.draft.keep_job_file(self.job_text)


def write_report(draft: ReportFolder) -> StudyResult:
    study = next(study for study in STUDIES if study.layout is type(draft))
    return study.module("report").write_report(draft.root)


def announced(result: StudyResult, folder: ReportFolder, context: Context) -> pd.DataFrame:
    """The study's table, once its report is published and its warnings are given."""
    result.table.attrs["report"] = str(folder.output.path / folder.report.name)
    context.warn_of(result.warnings)
    return result.table
