"""The folder of a study of reading times: all that its report is drawn from."""

from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.storage.files import Json
from cuebank.storage.folders import ReportFolder
from cuebank.storage.formats import Format
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_csv, read_stored_parquet
from cuebank.storage.workspace import Workspace

ON_TRIALS, AT_SITES = "single-trials", "at-sites"
# A study has only the tables of the analyses that it ran.
TABLES = (
    "gain",
    "effects",
    "ladder",
    "mixed",
    ON_TRIALS,
    AT_SITES,
    "search",
    "search-heads",
    "search-carried",
)
_LABELS = ("measure", "predictor", "corpus", "controls", "fit", "problems", "source")


@dataclass(frozen=True)
class ReadingFolder(ReportFolder):
    FORMAT, STATE_FILE, HOLDS = Format("cuebank-reading", 1), "reading.json", "study"
    RESULTS = ("corpora", *(f"{name}.csv" for name in TABLES))

    @property
    def corpora(self) -> UPath:
        return self.results / "corpora"

    def corpus(self, name: str) -> UPath:
        return self.corpora / name

    def working(self, name: str) -> UPath:
        """The folder of a corpus's stages."""
        return Workspace.inside(self.corpus(name)).root

    def table(self, name: str) -> UPath:
        return self.results / f"{name}.csv"

    def seal(self, job: ReadingJob, tables: dict[str, pd.DataFrame], record: Json) -> None:
        for name in TABLES:
            if name in tables:
                write_table(tables[name], self.table(name))
            else:
                self.table(name).unlink(missing_ok=True)  # an interrupted run may have left it
        names = [corpus.name for corpus in job.corpus]
        self._write_state({"finished": True, "names": names, "job": job.model_dump(), **record})

    def write_words(self, name: str, words: pd.DataFrame) -> None:
        write_table(words, self.corpus(name) / "words.parquet")

    def words(self, name: str) -> pd.DataFrame:
        return read_stored_parquet(self.corpus(name) / "words.parquet")

    def read(self, name: str) -> pd.DataFrame:
        return read_stored_csv(self.table(name), _LABELS)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self.read(name) for name in TABLES if self.table(name).exists()}

    def load(self) -> tuple[ReadingJob, Json]:
        state = self._finished_state()
        return ReadingJob.model_validate(state.pop("job")), state


LAYOUT = ReadingFolder


def main_estimates(root: UPath) -> pd.DataFrame:
    named = {"corpus": "fit", "predictor": "term", "delta_ll": "mean"}
    gains = ReadingFolder(root).read("gain").rename(columns=named)
    return gains.assign(model="held-out gain, in nats a word")
