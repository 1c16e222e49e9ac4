"""What a job file calls a stage is a `Step` here: one command with its settings. It may itself run
several of the pipeline's stages."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from glob import has_magic

from upath import UPath

from cuebank.pipeline.command import Command, StageOutput
from cuebank.pipeline.commands.run.settings import StudySettings
from cuebank.pipeline.settings.model import Settings
from cuebank.pipeline.settings.paths import NamedPath, paths_in
from cuebank.pipeline.settings.wording import with_keys
from cuebank.storage.files import Json, digest, locate
from cuebank.storage.remote import reported

_CHANGE_WITH_A_FILE = ("name", "size", "mtime", "ETag")  # among what file systems say of one


@dataclass(frozen=True)
class Step:
    name: str  # also its folder, below the run's
    command: Command
    settings: Settings  # with absolute paths
    folder: UPath
    after: tuple[str, ...] = ()
    resources: Mapping[str, float] = field(default_factory=dict)
    swept: Json = field(default_factory=dict)
    saved_heads: Mapping[str, str] = field(default_factory=dict)  # paths, by their reference

    @property
    def writes(self) -> StageOutput:
        assert self.command.in_jobs is not None
        return self.command.in_jobs

    @property
    def output(self) -> UPath:
        return self.folder / self.writes.file if self.writes.file else self.folder

    def inputs(self) -> list[NamedPath]:
        """The paths that it reads, without names such as a model's."""
        return [
            named
            for named in paths_in(self.settings)
            if not named.use.is_written and is_absolute(named.path)
        ]

    def reworded(self, message: str) -> str:
        """With the keys of its job file in place of flags."""
        if isinstance(self.settings, StudySettings) and self.settings.study:
            return with_keys(message, type(self.settings.study))
        return with_keys(message, self.command.settings)


@dataclass(frozen=True)
class JobSteps:
    title: str
    steps: list[Step]  # each after all that it needs
    is_chain: bool  # or one study, whose folder is the run's own

    def folders_before(self, step: Step) -> list[str]:
        return [str(other.folder) for other in self.steps if other.name in step.after]

    def fingerprint(self, step: Step, earlier: Mapping[str, str]) -> str:
        """It changes with the step's settings and inputs. `earlier` has those of earlier steps."""
        made = self.folders_before(step)
        given = [n.path for n in step.inputs() if not n.use.is_job and not is_below(n.path, made)]
        described = [step.settings.model_dump(), list(map(_listing, given))]
        described += [earlier[name] for name in step.after]
        return digest(json.dumps(described, default=str).encode())[:32]


def is_absolute(path: str) -> bool:
    return path.startswith("/") or "://" in path


def is_below(path: str, folders: list[str]) -> bool:
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


def _listing(location: str) -> list[list[str]]:
    """Of a file, or of the files at the top of a folder, where each output has its manifest."""
    if has_magic(location):
        return []
    path = locate(location)
    with reported("list", path), suppress(FileNotFoundError):
        files = [entry for entry in path.fs.ls(path.path, detail=True) if entry["type"] == "file"]
        return sorted([str(file.get(key)) for key in _CHANGE_WITH_A_FILE] for file in files)
    return []
