"""The folder of an atlas: all that its report is drawn from. None of it grows with the corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from upath import UPath

from cuebank.pipeline.studies.atlas.settings import AtlasJob
from cuebank.storage.files import Json
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_csv

_LABELS = (
    "analysis",
    "contrast",
    "predictor",
    "column",
    "level",
    "site",
    "sentence",
    "claim",
    "verdict",
    "expect",
)


class Tables(NamedTuple):
    verdicts: pd.DataFrame  # a row for each claim
    contrasts: pd.DataFrame  # for each contrast and predictor
    curves: pd.DataFrame  # for each predictor, level of a contrast's column, and distance
    examples: pd.DataFrame  # for a few sites of each level, and each predictor


@dataclass(frozen=True)
class AtlasFolder(ReportFolder):
    FORMAT, STATE_FILE, HOLDS = Format("cuebank-atlas", 1), "atlas.json", "atlas"
    RESULTS = tuple(f"{name}.csv" for name in Tables._fields)

    def seal(self, job: AtlasJob, tables: Tables, record: Json) -> None:
        for name, table in tables._asdict().items():
            write_table(table, self.results / f"{name}.csv")
        self._write_state({"finished": True, "job": job.model_dump(), **record})

    def table(self, name: str) -> pd.DataFrame:
        return read_stored_csv(self.results / f"{name}.csv", _LABELS)

    def load(self) -> tuple[AtlasJob, Tables, Json]:
        record = self._finished_state()
        tables = Tables(*map(self.table, Tables._fields))
        return AtlasJob.model_validate(record.pop("job")), tables, record


LAYOUT = AtlasFolder


def main_estimates(root: UPath) -> pd.DataFrame:
    claims = AtlasFolder(root).table("verdicts").dropna(subset="mean")
    named = {"contrast": "term", "predictor": "model"}
    return claims.rename(columns=named).drop_duplicates(["term", "model"])
