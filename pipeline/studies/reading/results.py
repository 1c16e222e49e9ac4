"""A study of reading times, read back from its folder, and the summaries that its report shows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cuebank.models.reading.gain import Gain, holm
from cuebank.pipeline.studies.reading.baseline import has_position
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.gain import LEVEL, OVER_SURPRISAL
from cuebank.pipeline.studies.reading.given_predictors import without_absent
from cuebank.pipeline.studies.reading.overlap import MOST_SHARED, sentences_of, shared_share
from cuebank.pipeline.studies.reading.settings import UNNAMED, ReadingJob
from cuebank.storage.files import Json

MOST_SHOWN = 24
PASSAGE_WORDS = 90

_KEYS = ["corpus", "predictor"]
_SLOWER, _FASTER = (f"a higher value goes with {way} reading" for way in ("slower", "faster"))
_NEITHER = "summed over the word and its spillover, the effect has no clear direction"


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
    def ladder(self) -> pd.DataFrame:
        """A row for each corpus, predictor and step. Without that table, the gains give two."""
        if "ladder" in self.tables:
            return self.tables["ladder"]
        steps = {"": "position" if has_position(self.record) else "words"}
        steps[OVER_SURPRISAL] = "surprisal"
        rows = [
            self.gains[_KEYS].assign(
                step=step, **{name: self.gains[name + suffix] for name in Gain._fields}
            )
            for suffix, step in steps.items()
        ]
        ladder = pd.concat(rows).dropna(subset="p").sort_index(kind="stable")
        return ladder.assign(is_top=~ladder.duplicated(_KEYS, keep="last")).reset_index(drop=True)

    @cached_property
    def shown(self) -> list[str]:
        """The predictors with most gain, for figures and passages. The tables have all."""
        top = self.ladder[self.ladder["is_top"]]
        best = top.groupby("predictor")["delta_ll"].mean().nlargest(MOST_SHOWN).index
        return [name for name in self.gains["predictor"].unique() if name in best]

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """The gains, with whether each `survives`, its `direction`, and the step it is `lost_at`.

        That step follows the last one with a clear gain. It is empty if there is none.
        """
        gains, ladder = self.gains.set_index(_KEYS), self.ladder
        ladder = ladder.assign(lost_at=ladder.groupby(_KEYS)["step"].shift(-1).fillna(""))
        last = ladder[ladder["p"] < LEVEL].drop_duplicates(_KEYS, keep="last").set_index(_KEYS)
        last = last.reindex(gains.index)
        if "effect" in gains:
            slows, speeds = gains["effect_lower"] > 0, gains["effect_upper"] < 0
        else:
            slows = self.effects.groupby(_KEYS)["mean"].sum().reindex(gains.index) > 0
            speeds = ~slows
        return gains.assign(
            survives=last["is_top"].eq(True),
            lost_at=last["lost_at"].fillna(""),
            direction=np.select([slows, speeds], [_SLOWER, _FASTER], _NEITHER),
        ).reset_index()

    def held_back_by_slopes(self) -> pd.DataFrame:
        """The top steps that would survive if p were that of the gain alone."""
        top = self.ladder[self.ladder["is_top"]]
        alone = top.groupby("corpus")["p_of_gain"].transform(lambda p: holm(p.to_numpy(float)))
        return top[(alone < LEVEL) & (top["p"] >= LEVEL)]

    @property
    def predictors(self) -> list[str]:
        """The job's, apart from those whose files were absent."""
        return without_absent(self.job, set(self.gains["predictor"]))

    @cached_property
    def texts_of(self) -> dict[str, str]:
        """For each corpus, the first one that shares sentences with it, which may be itself."""
        timed = {
            name: sentences_of(words, np.flatnonzero(words["rt"].notna()))
            for name, words in self.words.items()
        }
        firsts: dict[str, str] = {}
        for name, sentences in timed.items():
            sharing = (
                first
                for other, first in firsts.items()
                if max(shared_share(sentences, timed[other]), shared_share(timed[other], sentences))
                > MOST_SHARED
            )
            firsts[name] = next(sharing, name)
        return firsts

    def label(self, corpus: str) -> str:
        """What a reader knows it by: the name that a job gave it, or else its file's."""
        if list(self.words) != [UNNAMED]:
            return corpus
        return re.split(r"[/\\]", self.record["corpora"][corpus]["source"])[-1]

    def correlations(self) -> pd.DataFrame:
        """Pearson's r among the baseline's and the shown predictors, averaged over corpora."""
        names = list(dict.fromkeys(["length", "frequency", "surprisal", *self.shown]))
        each = pd.concat(
            [words.reindex(columns=names).astype(float).corr() for words in self.words.values()]
        )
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
