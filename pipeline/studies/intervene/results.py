"""An intervention, read back from its folder."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.conventions import Convention
from cuebank.pipeline.studies.intervene.estimates import LEVEL, SHARES
from cuebank.pipeline.studies.intervene.folder import TABLES, InterventionFolder
from cuebank.storage.files import Json


@dataclass(frozen=True)
class Results:
    record: Json
    heads: pd.DataFrame
    contrasts: pd.DataFrame
    attention: pd.DataFrame

    @classmethod
    def of(cls, folder: InterventionFolder) -> "Results":
        return cls(folder.load(), *map(folder.read, TABLES))

    @property
    def convention(self) -> Convention:
        return Convention.from_record(self.record["convention"])

    @property
    def unit(self) -> str:
        return self.convention.logarithm

    @property
    def attended(self) -> str:
        """The target, or the role that was cut if the items mark none."""
        return "target" if "target_at_cue" in self.attention else str(self.record["role"])

    @property
    def at_cue(self) -> str:
        """The column of each head's weight on that role."""
        return f"{self.attended}_at_cue"

    def is_reached(self, term: str) -> bool:
        """Whether a word stands between the role and the cue in the rows that it compares."""
        return bool(self.record["changeable"]) and term not in self.record.get("unreached", ())

    def whole(self, term: str) -> "pd.Series[float]":
        return self.contrasts.set_index("term").astype(float).T[term]

    def of_term(self, term: str) -> pd.DataFrame:
        """Every head with its attention. Those that carry most of the contrast come first."""
        heads = self.heads[self.heads["term"] == term].merge(self.attention)
        heads[SHARES] = heads.reindex(columns=SHARES)  # a stored table may lack the intervals
        heads["name"] = heads["layer"].astype(str) + "." + heads["head"].astype(str)
        heads["is_clear"] = heads["p_holm"] < LEVEL
        heads["along"] = heads["carried"] * (np.sign(self.whole(term)["estimate"]) or 1)
        return heads.sort_values("along", ascending=False, kind="stable", ignore_index=True)
