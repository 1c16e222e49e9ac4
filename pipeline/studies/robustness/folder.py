"""The folder of a specification curve: all that its report is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.storage.files import Json
from cuebank.storage.fits import StoredFit
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_csv

TABLES = ("specifications", "choices", "baselines")
DESIGN = "design-check"


@dataclass(frozen=True)
class CurveFolder(ReportFolder):
    FORMAT, STATE_FILE, HOLDS = Format("cuebank-robustness", 1), "robustness.json", "curve"
    RESULTS = ("fit", "values.parquet", *(f"{name}.csv" for name in (*TABLES, DESIGN)))

    @property
    def working(self) -> UPath:
        return self.output.working

    @property
    def fit(self) -> StoredFit:
        return StoredFit(self.results / "fit")

    @property
    def values(self) -> UPath:
        return self.results / "values.parquet"

    def seal(self, tables: Mapping[str, pd.DataFrame], values: pd.DataFrame, record: Json) -> None:
        for name, table in tables.items():
            write_table(table, self.results / f"{name}.csv")
        write_table(values, self.values)
        self._write_state({"finished": True, **record})

    def read(self, name: str) -> pd.DataFrame:
        labels = ["choice", "value", *self.load()["choices"]]
        return read_stored_csv(self.results / f"{name}.csv", labels)

    def load(self) -> Json:
        return self._finished_state()


LAYOUT = CurveFolder
