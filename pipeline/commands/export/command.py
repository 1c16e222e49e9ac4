"""`cuebank export`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd

from cuebank.pipeline.commands.export import fit
from cuebank.pipeline.commands.export.files import Export, export_files
from cuebank.pipeline.commands.export.settings import ExportSettings
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import provenance
from cuebank.pipeline.studies import study_of_folder
from cuebank.storage.exports import ExportFolder
from cuebank.storage.files import locate, names_in


@dataclass(frozen=True)
class ExportPlan(Plan[pd.DataFrame]):
    folder: ExportFolder
    export: Export

    def execute(self, context: Context) -> pd.DataFrame:
        files = self.export.files
        self.folder.write({name: file.content for name, file in files.items()}, provenance())
        context.warn_of(self.export.cautions)
        rows = [(name, file.kind, file.about) for name, file in files.items()]
        listed = pd.DataFrame(rows, columns=["file", "kind", "about"])
        listed.attrs = {"folder": str(self.folder.root), "cautions": self.export.cautions}
        return listed


def prepare(settings: ExportSettings) -> ExportPlan:
    root = locate(settings.run)
    folder = ExportFolder(root / "export" if settings.output is None else locate(settings.output))
    study = study_of_folder(names_in(root))
    export_parts = study.module("export").export_parts if study else fit.export_parts
    return ExportPlan(folder, export_files(export_parts(root)))
