"""What writing a study's report gives back to the command that asked for it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class StudyResult:
    table: pd.DataFrame  # its attrs hold the path of the `report`, and the terminal's `summary`
    warnings: list[str]

    @property
    def summary(self) -> str:
        return self.table.attrs["summary"]
