"""The kinds of study. Each is a folder here, and one entry of `STUDIES`.

settings.py   the schema of its job file, or the settings of its command, or both
folder.py     `LAYOUT`, the names of the files in its run folder. With `has_estimates`, also
              `main_estimates(root)`, a table with some of the columns of overview/estimates.py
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

if TYPE_CHECKING:
    from upath import UPath

    from cuebank.pipeline.plan import Plan
    from cuebank.pipeline.settings.job_file import JobFile
    from cuebank.storage.folders import ReportFolder


@dataclass(frozen=True)
class Study:
    folder: str
    job_name: str = ""  # the class in settings.py that is the schema of its job file, if it has one
    tables: tuple[str, ...] = ()  # any of which tells a job file of this kind
    command: Command | None = None
    has_estimates: bool = False  # besides its fits', for the overview of a job or a schedule

    def module(self, name: str) -> ModuleType:
        """It is imported on demand, which can take seconds."""
        return import_module(f"{__name__}.{self.folder}.{name}")

    @property
    def job(self) -> "type[JobFile]":
        return getattr(self.module("settings"), self.job_name)

    @property
    def layout(self) -> "type[ReportFolder]":
        return self.module("folder").LAYOUT

    def prepare(self, job: "JobFile", root: "UPath", text: str) -> "Plan[Any]":
        return self.module("run").prepare_job(job, root, text)


def _command(name: str, settings: str, in_jobs: StageOutput) -> Command:
    """That of a study whose folder has the command's name."""
    return Command(
        name,
        f"pipeline.studies.{name}.settings:{settings}",
        f"pipeline.studies.{name}.run",
        in_jobs,
    )


_STIMULI = Study("stimuli", "Job")
STUDIES = (
    Study("scoreboard", "ScoreboardJob", ("scoreboard",)),
    Study(
        "compare",
        "CompareJob",
        ("compare", "trials"),
        _command("compare", "CompareSettings", StageOutput(growth=1, fixed=6e7)),
        has_estimates=True,
    ),
    Study(
        "reading",
        "ReadingJob",
        ("reading", "corpus"),
        _command("reading", "ReadingSettings", StageOutput(growth=5)),
        has_estimates=True,
    ),
    Study(
        "robustness", command=_command("robustness", "RobustnessSettings", StageOutput(fixed=1e7))
    ),
    Study("intervene", command=_command("intervene", "InterveneSettings", StageOutput(growth=50))),
    Study("atlas", "AtlasJob", ("atlas",), has_estimates=True),
    Study("demo"),
    _STIMULI,
)


def job_schema(tables: Collection[str]) -> "type[JobFile]":
    """The schema of a job file with these tables. Most are studies of stimuli."""
    return next((study for study in STUDIES if set(study.tables) & set(tables)), _STIMULI).job


def study_of_job(job: "JobFile") -> Study:
    return next(study for study in STUDIES if study.job_name and study.job is type(job))


def study_of_folder(files: Collection[str]) -> Study | None:
    """The kind of study that wrote a folder with these files, if any did."""
    return next((study for study in STUDIES if study.layout.STATE_FILE in files), None)
