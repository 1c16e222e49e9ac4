"""What an export takes from one study, whatever its kind."""

from dataclasses import dataclass, field

import pandas as pd

from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report.model import Report


@dataclass(frozen=True)
class Methods:
    template: str  # its path within cuebank.pipeline
    values: dict[str, object]


@dataclass(frozen=True)
class Part:
    report: Report  # gives the tables and the figures
    methods: Methods
    fits: dict[str, FitResult] = field(default_factory=dict)
    data: dict[str, pd.DataFrame] = field(default_factory=dict)  # besides each fit's own rows
    prefix: str = ""  # what the names of its files begin with
    about_fits: str = ""  # what a reader of the R script must know about the models' terms
