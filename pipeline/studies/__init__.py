"""The kinds of study. Each is a folder here, and one entry of `STUDIES`.

settings.py   the schema of its job file, or the settings of its command, or both
folder.py     `LAYOUT`, the names of the files in its run folder
run.py        `prepare_job(job, root, text)` for a job file, and `prepare(settings)` for a command
report.py     `write_report(root)`, which draws the report from what the run stored
export.py     `export_parts(root)`, which says what an export of the run holds
"""

from collections.abc import Collection
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cuebank.pipeline.command import Command, StageOutput
from cuebank.pipeline.settings.job_file import JobFile
from cuebank.pipeline.studies.reading.settings import ReadingJob, ReadingSettings
from cuebank.pipeline.studies.robustness.settings import RobustnessSettings
from cuebank.pipeline.studies.scoreboard.settings import ScoreboardJob
from cuebank.pipeline.studies.stimuli.settings import Job

if TYPE_CHECKING:
    from upath import UPath

    from cuebank.pipeline.plan import Plan
    from cuebank.storage.folders import ReportFolder


@dataclass(frozen=True)
class Study:
    folder: str
    job: type[JobFile] | None = None
    tables: tuple[str, ...] = ()  # any of which tells a job file of this kind
    command: Command | None = None

    def module(self, name: str) -> ModuleType:
        """It is imported on demand, which can take seconds."""
        return import_module(f"{__name__}.{self.folder}.{name}")

    @property
    def layout(self) -> "type[ReportFolder]":
        return self.module("folder").LAYOUT

    def prepare(self, job: JobFile, root: "UPath", text: str) -> "Plan[Any]":
        return self.module("run").prepare_job(job, root, text)


STUDIES = (
    Study("scoreboard", ScoreboardJob, ("scoreboard",)),
    Study(
        "reading",
        ReadingJob,
        ("reading", "corpus"),
        Command("reading", ReadingSettings, "pipeline.studies.reading.run", StageOutput(growth=5)),
    ),
    Study(
        "robustness",
        command=Command(
            "robustness",
            RobustnessSettings,
            "pipeline.studies.robustness.run",
            StageOutput(fixed=1e7),
        ),
    ),
    Study("demo"),
    Study("stimuli", Job),
)


def job_schema(tables: Collection[str]) -> type[JobFile]:
    """The schema of a job file with these tables. Most are studies of stimuli."""
    marked = (study.job for study in STUDIES if set(study.tables) & set(tables))
    return next(marked, None) or Job


def study_of_job(job: JobFile) -> Study:
    return next(study for study in STUDIES if study.job is type(job))


def study_of_folder(files: Collection[str]) -> Study | None:
    """The kind of study that wrote a folder with these files, if any did."""
    return next((study for study in STUDIES if study.layout.STATE_FILE in files), None)
