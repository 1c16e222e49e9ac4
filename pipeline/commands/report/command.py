"""`cuebank report`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.pipeline.commands.report.settings import ReportSettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.studies import study_of_folder
from cuebank.pipeline.studies.plan import announced, write_report
from cuebank.pipeline.studies.stimuli.folder import RunFolder
from cuebank.storage.files import locate, names_in
from cuebank.storage.folders import ReportFolder
from cuebank.storage.service.stages import StagesFolder


@dataclass(frozen=True)
class StudyReportPlan(Plan[pd.DataFrame]):
    folder: ReportFolder

    def execute(self, context: Context) -> pd.DataFrame:
        with self.folder.redrawing():
            result = write_report(self.folder.draft)
        return announced(result, self.folder, context)


@dataclass(frozen=True)
class OverviewPlan(Plan[pd.DataFrame]):
    root: UPath

    def execute(self, context: Context) -> pd.DataFrame:
        from cuebank.pipeline.overview.stages import draw_overview  # slow to import

        return draw_overview(self.root)


def prepare(settings: ReportSettings) -> Plan[pd.DataFrame]:
    root = locate(settings.run)
    if StagesFolder(root).exists():
        return OverviewPlan(root)
    study = study_of_folder(names_in(root))
    folder = study.layout(root) if study else RunFolder(root)
    folder.check_finished()
    return StudyReportPlan(folder)
