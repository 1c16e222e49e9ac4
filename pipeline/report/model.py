"""A report: a tree of sections, text, tables and figures, which computes nothing.

All strings are plain text. Each renderer escapes them for its own language.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from matplotlib.figure import Figure

from cuebank.pipeline.report.figures.drawing import render
from cuebank.storage.files import Json


@dataclass(frozen=True)
class Span:
    """Text with extras that only a web page shows."""

    text: str
    style: str = ""  # a class of report.css
    link: str = ""
    hint: str = ""  # shown when the pointer rests on it
    details: Sequence[str] = ()  # further lines beneath it

    def __str__(self) -> str:
        return self.text


Text = str | Span


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Passage:
    """Running text, in which each word has a shade of its own."""

    words: Sequence[Span]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Notes:
    """How to read what stands above them. The terminal leaves them out."""

    items: Sequence[str]


@dataclass(frozen=True)
class Definitions:
    entries: Sequence[tuple[str, Text]]


@dataclass(frozen=True)
class Table:
    """Columns of words and then columns of numbers, each under its heading."""

    title: str
    words: Mapping[str, Sequence[Text]]
    numbers: Mapping[str, Sequence[Text]] = field(default_factory=dict)
    caption: str = ""
    cautions: Sequence[str] = ()  # these go wherever the table goes
    context: str = ""  # what the page says elsewhere, and a table printed alone must say too
    name: str = ""  # of its file in an export, which leaves out a table that has none
    file: str = ""  # the stored file that holds its figures in full
    # A claim is a Span in the second column. On a phone, a stacked row has a line for each cell.
    layout: Literal["grid", "folded", "claims", "stacked"] = "grid"

    @cached_property
    def columns(self) -> list["Column"]:
        """Those that are not empty throughout."""
        return [
            Column(heading, cells, is_numeric)
            for is_numeric, columns in ((False, self.words), (True, self.numbers))
            for heading, cells in columns.items()
            if any(map(str, cells))
        ]

    @property
    def rows(self) -> list[tuple[Text, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Text]
    is_numeric: bool


@dataclass(frozen=True)
class Drawing:
    name: str  # of its file, if it has one
    title: str
    caption: str
    figure: Figure | bytes  # bytes are a stored SVG picture

    @cached_property
    def svg(self) -> bytes:
        return self.figure if isinstance(self.figure, bytes) else render(self.figure)


@dataclass(frozen=True)
class Explorer:
    """The data of explorer.js, with which a reader looks at single sentences."""

    data: Json


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    anchor: str = ""
    is_folded: bool = False


Block = Section | Paragraph | Passage | Bullets | Notes | Definitions | Table | Drawing | Explorer
BlockType = TypeVar("BlockType", bound=Block)

FINDINGS = "findings"  # the anchor of the section that the terminal shows


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section] = ()
    byline: str = ""
    question: str = ""
    language_model: str = ""
    answer: Sequence[Text] = ()  # in one sentence, and then any that qualify it
    background: str = ""
    warnings: Sequence[str] = ()
    parts: Mapping[str, "Report"] = field(default_factory=dict)  # by the folder of each
    has_several_answers: bool = False  # so the terminal shows them all, and not only the first

    def find(self, kind: type[BlockType]) -> list[BlockType]:
        """Every block of one kind, in the order of the page, without those of its parts."""
        return [block for block in walk(self.sections) if isinstance(block, kind)]


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
