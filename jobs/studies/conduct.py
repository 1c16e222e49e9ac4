"""One study, with the options that replace its settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.jobs.arguments import TableSource
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.orders import DATA_FRAME, home_of, read_order
from cuebank.pipeline.stage import Runner
from cuebank.pipeline.weights.trained import weights_by_kind
from cuebank.storage.files import Json, Location, locate, within
from cuebank.storage.folders import ReportFolder
from cuebank.storage.reading.folder import ReadingFolder
from cuebank.storage.reading.job import ReadingJob
from cuebank.storage.scoreboard.folder import ScoreboardFolder
from cuebank.storage.scoreboard.job import ScoreboardJob
from cuebank.storage.settings.schema import Section, validated
from cuebank.storage.settings.toml import parse_toml
from cuebank.storage.study.folder import RunFolder
from cuebank.storage.study.job import Job

_PATHS = ("path", "texts", "parse")

SectionType = TypeVar("SectionType", bound=Section)


@dataclass(frozen=True)
class StudyFile:
    source: str  # for messages
    text: str
    home: UPath  # its relative paths count from here
    document: Json

    @classmethod
    def read(cls, job: Location, home: UPath | None = None) -> "StudyFile":
        order, _ = read_order(job)
        return cls(order.source, order.text, home or home_of(order), parse_toml(order.text, job))

    def job(self) -> Job | ReadingJob | ScoreboardJob:
        if "scoreboard" in self.document:
            return validated(ScoreboardJob, self.document, self.source)
        if "reading" in self.document or "corpus" in self.document:
            return validated(ReadingJob, self.document, self.source)
        return validated(Job, self.document, self.source)

    def model_paths(self) -> list[str]:
        """The weights and any model folder that it names."""
        scored = _scored(self.job())
        folders = [name for name in [scored.model] if name and within(self.home, name).is_dir()]
        return [str(within(self.home, path)) for path in (*scored.weights.values(), *folders)]


def _scored(job: Job | ReadingJob | ScoreboardJob) -> Any:
    return getattr(
        job, {Job: "score", ReadingJob: "reading", ScoreboardJob: "scoreboard"}[type(job)]
    )


def conduct(
    job: StudyFile,
    output: Location,
    *,
    stimuli: TableSource | None = None,
    columns: Mapping[str, str] | None = None,
    model: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    tags: Location | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """The arguments replace the job's own settings. It runs on the workers of the job's driver."""
    given, home, root = job.job(), job.home, locate(output)
    scored = _scored(given)
    if model is None and scored.model and within(home, scored.model).is_dir():
        model = within(home, scored.model)
    trained = weights_by_kind({kind: within(home, at) for kind, at in scored.weights.items()})
    changes = {
        "model": model and str(model),
        "weights": {
            kind: str(locate(at)) for kind, at in (trained | weights_by_kind(weights)).items()
        },
        "convention": convention,
        "set": {**scored.set, **{name: str(value) for name, value in (choices or {}).items()}},
    }
    has_own_reading = stimuli is not None or any((columns, tags, skip_bad_rows, encoding, sheet))
    if has_own_reading and not isinstance(given, Job):
        raise InputError("In this kind of job, each [[corpus]] or set says how its file is read.")
    if isinstance(given, ScoreboardJob):
        from cuebank.jobs.studies.scoreboard import run_scoreboard

        board = ScoreboardFolder(root).draft
        edited = _replaced(given, scoreboard=_replaced(scored, **changes))
        board.check_destination()
        return _publish(board, lambda runner: run_scoreboard(edited, home, board, runner), job)
    if isinstance(given, ReadingJob):
        study = _replaced(given, seed=seed, reading=_replaced(given.reading, **changes))
        return _conduct_reading(validated(ReadingJob, study.model_dump(), job.source), job, root)

    from cuebank.jobs.studies.stimuli import prepare_study

    folder = RunFolder(root).draft
    if stimuli is None:
        stimuli = within(home, given.stimuli.path)
    if tags is None and given.stimuli.tags:
        tags = within(home, given.stimuli.tags)
    settings = _replaced(
        given,
        seed=seed,
        stimuli=_replaced(
            given.stimuli,
            path=DATA_FRAME if isinstance(stimuli, pd.DataFrame) else str(stimuli),
            columns={**given.stimuli.columns, **(columns or {})},
            skip_bad_rows=skip_bad_rows or None,
            encoding=encoding,
            sheet=sheet,
            tags=tags and str(locate(tags)),
        ),
        score=_replaced(given.score, **changes),
    )
    folder.check_destination([stimuli, tags])
    return _publish(folder, prepare_study(settings, stimuli, folder, home), job)


def _conduct_reading(job: ReadingJob, file: StudyFile, root: UPath) -> pd.DataFrame:
    from cuebank.jobs.studies.reading import prepare_reading

    folder, home = ReadingFolder(root).draft, file.home
    corpora = [
        _replaced(own, **{key: at and str(within(home, at)) for key, at in own if key in _PATHS})
        for own in job.corpus
    ]
    present = {c.name: c.path for c in corpora if not c.optional or locate(c.path).exists()}
    if not present:
        raise InputError(
            f"None of the job's corpora is there, such as {job.corpus[0].path}. Name the folder "
            "that holds them with --data DIR."
        )
    execute = prepare_reading(_replaced(job, corpus=corpora), present, folder, home)
    return _publish(folder, execute, file)


def conduct_for_joint_report(file: StudyFile, folder: RunFolder, seed: int | None) -> None:
    """Without a report of its own, which the joint one will draw."""
    from cuebank.jobs.studies.stimuli import prepare_study

    job = file.job()
    assert isinstance(job, Job)
    stimuli = _replaced(job.stimuli, path=str(file.home / job.stimuli.path))
    folder.begin()
    prepare_study(_replaced(job, seed=seed, stimuli=stimuli), stimuli.path, folder)(Cluster())
    folder.keep_job_file(file.text)


def _publish(
    draft: ReportFolder, execute: Callable[[Runner], None], file: StudyFile
) -> pd.DataFrame:
    from cuebank.jobs.studies.reports import publish_study

    return publish_study(draft, lambda: execute(Cluster()), file.text)


def _replaced(section: SectionType, **settings: Any) -> SectionType:
    return section.model_copy(update={k: v for k, v in settings.items() if v is not None})
