"""The folder of a comparison: all that its report is drawn from."""

from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.pipeline.studies.compare.settings import CompareJob
from cuebank.storage.files import Json
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_csv
from cuebank.storage.workspace import Workspace

TABLES = (
    *("ranking", "effects", "differences", "references"),
    *("items", "scales", "regions", "times", "predictors"),
)
_LABELS = (
    *("predictor", "against", "reference", "contrast", "scale", "direction"),
    *("reader", "item", "condition", "words"),
)


@dataclass(frozen=True)
class CompareFolder(ReportFolder):
    FORMAT, STATE_FILE, HOLDS = Format("cuebank-compare", 1), "compare.json", "comparison"
    RESULTS = ("fits", *(f"{name}.csv" for name in TABLES))

    @property
    def fits(self) -> UPath:
        return self.results / "fits"

    @property
    def working(self) -> UPath:
        return Workspace.inside(self.root).root

    def seal(self, job: CompareJob, tables: dict[str, pd.DataFrame], record: Json) -> None:
        for name in TABLES:
            write_table(tables[name], self.results / f"{name}.csv")
        self._write_state({"finished": True, "job": job.model_dump(), **record})

    def read(self, name: str) -> pd.DataFrame:
        return read_stored_csv(self.results / f"{name}.csv", _LABELS)

    def load(self) -> tuple[CompareJob, Json]:
        state = self._finished_state()
        return CompareJob.model_validate(state.pop("job")), state


LAYOUT = CompareFolder


def main_estimates(root: UPath) -> pd.DataFrame:
    named = {"predictor": "term", "delta_ll": "mean"}
    gains = CompareFolder(root).read("ranking").rename(columns=named)
    return gains.assign(model="held-out gain, in nats a trial")
