"""A study of reading times, read back from its folder, and the summaries that its report shows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.gain import OVER_SURPRISAL
from cuebank.pipeline.studies.reading.settings import UNNAMED, ReadingJob
from cuebank.storage.files import Json

LEVEL = 0.05
MOST_SHOWN = 16
PASSAGE_WORDS = 90


@dataclass(frozen=True)
class Results:
    job: ReadingJob
    record: Json
    words: dict[str, pd.DataFrame]  # by corpus
    tables: dict[str, pd.DataFrame]  # those that the study has

    @classmethod
    def of(cls, folder: ReadingFolder) -> "Results":
        job, record = folder.load()
        words = {name: folder.words(name) for name in record["corpora"]}
        return cls(job, record, words, folder.tables())

    @property
    def gains(self) -> pd.DataFrame:
        return self.tables["gain"]

    @property
    def effects(self) -> pd.DataFrame:
        return self.tables["effects"]

    @property
    def mixed(self) -> pd.DataFrame:
        return self.tables["mixed"]

    @cached_property
    def shown(self) -> list[str]:
        """The predictors with most gain, for figures and passages. The tables have all."""
        best = self.gains.groupby("predictor")["delta_ll"].mean().nlargest(MOST_SHOWN).index
        return [name for name in self.gains["predictor"].unique() if name in best]

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each corpus and predictor, whether it clearly helps, and its direction."""
        keys = ["corpus", "predictor"]
        gains, totals = self.gains.set_index(keys), self.effects.groupby(keys)["mean"].sum()
        verdicts = {
            "helps": gains["p"] < LEVEL,
            "helps_over_surprisal": gains[f"p{OVER_SURPRISAL}"] < LEVEL,
            "slows": totals.reindex(gains.index) > 0,
        }
        return pd.DataFrame(verdicts).reset_index()

    def label(self, corpus: str) -> str:
        """What a reader knows it by: the name that a job gave it, or else its file's."""
        if list(self.words) != [UNNAMED]:
            return corpus
        return re.split(r"[/\\]", self.record["corpora"][corpus]["source"])[-1]

    def correlations(self) -> pd.DataFrame:
        """Pearson's r among the baseline's and the shown predictors, averaged over corpora."""
        names = list(dict.fromkeys(["length", "frequency", "surprisal", *self.shown]))
        each = pd.concat([words[names].astype(float).corr() for words in self.words.values()])
        return each.groupby(level=0).mean().loc[names]

    def passage(self, corpus: str, column: str) -> pd.DataFrame:
        """The first words, their `value`, and which `fifth` of the corpus's values that is."""
        words = self.words[corpus]
        values = pd.Series(words[column].to_numpy(float, na_value=np.nan), words.index)
        fifths = np.ceil(5 * values.rank(pct=True).fillna(0)).astype(int)
        return words[["word"]].assign(value=values, fifth=fifths).head(PASSAGE_WORDS)

    @property
    def time_unit(self) -> str:
        corpora = self.record["corpora"].values()
        is_known = all(corpus.get("in_milliseconds", True) for corpus in corpora)
        return "ms" if is_known else "units of the table"
