"""The folder of an intervention: all that its report is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from cuebank.storage.files import Json
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_csv

TABLES = ("heads", "contrasts", "attention")
VALUES = "values.parquet"


@dataclass(frozen=True)
class InterventionFolder(ReportFolder):
    FORMAT, STATE_FILE = Format("cuebank-intervention", 1), "intervention.json"
    HOLDS, RESULTS = "intervention", (VALUES, *(f"{name}.csv" for name in TABLES))

    def seal(self, tables: Mapping[str, pd.DataFrame], values: pd.DataFrame, record: Json) -> None:
        for name in TABLES:
            write_table(tables[name], self.results / f"{name}.csv")
        write_table(values, self.results / VALUES)
        self._write_state({"finished": True, **record})

    def read(self, name: str) -> pd.DataFrame:
        return read_stored_csv(self.results / f"{name}.csv", ["term"])

    def load(self) -> Json:
        return self._finished_state()


LAYOUT = InterventionFolder
