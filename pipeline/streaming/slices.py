"""What every input that is read in slices offers to a command."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.pipeline.plan import Context
from cuebank.pipeline.stage import Stage
from cuebank.storage.files import Json, digest_of
from cuebank.storage.reading.texts import Texts
from cuebank.storage.tables.table import Table

SLICE_WORDS = 25_000  # a minute or two of GPT-2 on one core


class Slice(Protocol):
    """A small dataclass that says where its rows are, and changes when they do."""

    @property
    def count(self) -> int:
        """About how many texts it has."""

    @property
    def words(self) -> int:
        """About how many words it has."""

    @property
    def columns(self) -> dict[str, str]:
        """Its table's names for the columns that cuebank needs, where they are known."""

    def table(self) -> Table:
        """As stimuli. It may have no rows."""

    def texts(self, convention: Convention) -> Texts | None:
        """As running text, if it has any."""


@dataclass(frozen=True)
class Sliced:
    slices: Sequence[Slice]
    source: str
    digests: list[str]  # of its files, in order
    is_text: bool  # running text, and not stimuli
    about: Json = field(default_factory=dict)
    grown_from: Sequence[str] = ()  # the digests of earlier files that only gained text

    def record(self) -> Json:
        return {"source": self.source, "sha256": digest_of(self.digests), **self.about}


class SlicedInput(Protocol):
    choices: ClassVar[dict[str, str]]  # of the convention, which suit it unless the user sets them

    def first_stages(self, working: UPath) -> list[Stage[Any]]:
        """Those that `cut` begins with. `working` is a folder for their files."""

    def cut(self, working: UPath, context: Context) -> Sliced:
        """It runs on workers whatever needs the rows."""
