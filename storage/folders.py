"""The names that all folders with a report share. `Output` has their life cycle."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Json, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind, Output
from cuebank.storage.workspace import published

JOB_COPY = "job-as-given.toml"  # not job.toml, which may be the user's


@dataclass(frozen=True)
class ReportFolder:
    """The names of a study's files, and its record of whether it has finished.

    `root` is a published folder for reading, or its draft for writing.
    """

    FORMAT: ClassVar[Format]
    STATE_FILE: ClassVar[str]
    HOLDS: ClassVar[str]  # in a word or two, for messages
    RESULTS: ClassVar[Sequence[str]] = ()  # the files and folders that the study writes
    DRAWN: ClassVar[Sequence[str]] = ("report.html", "figures")  # those that its report writes

    root: UPath

    @property
    def output(self) -> Output:
        return Output(published(self.root), self._kind())

    @property
    def draft(self) -> Self:
        """The same folder in its draft. Write to it only within `output.claimed()`."""
        return replace(self, root=self.output.draft)

    def redrawing(self) -> AbstractContextManager[UPath]:
        """Claim a finished folder to replace only its report. Yields the draft."""
        self.check_finished()
        return self.output.claimed(only=self.DRAWN)

    def check_finished(self) -> None:
        self._finished_state()

    def check_destination(self, inputs: Iterable[object] = ()) -> None:
        """`inputs` are paths, among data frames and settings that are None."""
        self.output.check(inputs)

    def begin(self) -> None:
        """Mark the draft as one that will have results of its own."""
        self._write_state({"finished": False})

    @property
    def results(self) -> UPath:
        """A draft that holds only a new report is drawn from the published results."""
        is_complete = self.root == published(self.root) or (self.root / self.STATE_FILE).exists()
        return self.root if is_complete else published(self.root)

    @property
    def figures(self) -> UPath:
        return self._pages / "figures"

    @property
    def report(self) -> UPath:
        return self._pages / "report.html"

    def exists(self) -> bool:
        return (self.results / self.STATE_FILE).exists()

    def keep_job_file(self, text: str) -> None:
        write_bytes(self.root / JOB_COPY, text.encode())

    def write_figures(self, figures: Mapping[str, bytes]) -> None:
        for name, content in figures.items():
            write_bytes(self.figures / f"{name}.svg", content)

    @property
    def _pages(self) -> UPath:
        return self.root

    def _kind(self) -> Kind:
        names = [self.STATE_FILE, JOB_COPY, *self.RESULTS, *self.DRAWN]
        return Kind(self.HOLDS, names, self.STATE_FILE, self._is_in)

    def _is_in(self, root: UPath) -> bool:
        return self.FORMAT.read_if_intact(root / self.STATE_FILE) is not None

    def _read_state(self) -> Json:
        return self.FORMAT.read(self.results / self.STATE_FILE)

    def _write_state(self, state: Json) -> None:
        self.FORMAT.write(self.root / self.STATE_FILE, state)

    def _finished_state(self) -> Json:
        if not self.exists():
            raise InputError(
                f"{published(self.root)} holds no finished {self.HOLDS}. Run the command that "
                "makes it, or run it again if it was interrupted: it does only what is missing."
            )
        state = self._read_state()
        if not state.pop("finished", True):
            raise InputError(
                f"The {self.HOLDS} in {published(self.root)} is unfinished. Run it again: it does "
                "only what is missing."
            )
        return state
