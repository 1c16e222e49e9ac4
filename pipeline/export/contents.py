"""What an export takes from one study, whatever its kind."""

from dataclasses import dataclass, field

import pandas as pd

from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.report.figures.drawing import Drawing


@dataclass(frozen=True)
class Tabular:
    """A table as it is to be printed. All of it is plain text."""

    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int  # how many columns, from the left, hold words and not numbers


@dataclass(frozen=True)
class Methods:
    template: str  # its path within cuebank.pipeline
    values: dict[str, object]


@dataclass(frozen=True)
class Part:
    title: str
    methods: Methods
    fits: dict[str, FitResult] = field(default_factory=dict)
    data: dict[str, pd.DataFrame] = field(default_factory=dict)  # besides each fit's own rows
    tables: list[Tabular] = field(default_factory=list)
    figures: list[Drawing] = field(default_factory=list)
    prefix: str = ""  # what the names of its files begin with
