"""The run folder: everything that a job made, and all that its report is drawn from."""

from dataclasses import dataclass, replace

import pandas as pd
from upath import UPath

from cuebank.pipeline.studies.stimuli.settings import Job
from cuebank.storage.attention.writer import store_files
from cuebank.storage.files import Json
from cuebank.storage.fits import StoredFit
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_parquet

STORE = "attention.zarr"
_TABLES = ("verdicts", "design-check", "factorial", "mixing", "key-correlations")


@dataclass(frozen=True)
class RunFolder(ReportFolder):
    FORMAT, STATE_FILE, HOLDS = Format("cuebank-run", 1), "run.json", "run"
    RESULTS = (
        STORE,
        "scores.csv",
        "scores.parquet",
        "scores.parquet.cuebank",
        "fits",
        "workings.parquet",
        "keys.parquet",
    )
    DRAWN = (*ReportFolder.DRAWN, *(f"{name}.csv" for name in _TABLES))

    @property
    def store(self) -> UPath:
        return self.results / STORE

    @property
    def drafted_store(self) -> UPath:
        """Known before the draft is begun, for planning."""
        return self.root / STORE

    @property
    def scores(self) -> UPath:
        return self.results / "scores.parquet"

    @property
    def readable_scores(self) -> UPath:
        """A copy for people, which nothing reads back."""
        return self.results / "scores.csv"

    @property
    def fits(self) -> UPath:
        return self.results / "fits"

    @property
    def workings(self) -> UPath:
        return self.results / "workings.parquet"

    @property
    def keys(self) -> UPath:
        return self.results / "keys.parquet"

    @property
    def tables(self) -> dict[str, UPath]:
        return {name.replace("-", "_"): self.root / f"{name}.csv" for name in _TABLES}

    def fit(self, name: str) -> StoredFit:
        return StoredFit(self.fits / name)

    def record(self, job: Job, provenance: Json) -> None:
        self._write_state({"finished": True, "job": job.model_dump(), **provenance})

    def write_tables(self, **tables: pd.DataFrame | None) -> None:
        """A table that is None is one that the job does not have."""
        for name, table in tables.items():
            _write_if_any(table, self.tables[name])

    def write_workings(self, workings: pd.DataFrame | None) -> None:
        _write_if_any(workings, self.workings)

    def read_workings(self) -> pd.DataFrame | None:
        """Those of a run from before the agreement model have its columns empty."""
        workings = _read_table(self.workings)
        if workings is None or "agreement_score" in workings:
            return workings
        return workings.assign(agreement_score=float("nan"), features="")

    def write_keys(self, keys: pd.DataFrame | None) -> None:
        _write_if_any(keys, self.keys)

    def read_keys(self) -> pd.DataFrame | None:
        return _read_table(self.keys)

    def load(self) -> tuple[Job, Json]:
        """The job of a finished run, and its provenance."""
        state = self._finished_state()
        return Job.model_validate(state.pop("job")), state

    def _kind(self) -> Kind:
        return replace(super()._kind(), lists=stored_attention, partitioned=[STORE])


LAYOUT = RunFolder


def stored_attention(run: UPath) -> list[str]:
    return [f"{STORE}/{name}" for name in store_files(run / STORE)]


def _read_table(file: UPath) -> pd.DataFrame | None:
    return read_stored_parquet(file) if file.exists() else None


def _write_if_any(table: pd.DataFrame | None, file: UPath) -> None:
    if table is not None and not table.columns.empty:
        write_table(table, file)
