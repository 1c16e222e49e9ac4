"""An intervention, read back from its folder."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.conventions import Convention
from cuebank.pipeline.studies.intervene.estimates import LEVEL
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

    def whole(self, term: str) -> "pd.Series[float]":
        return self.contrasts.set_index("term").astype(float).T[term]

    def of_term(self, term: str) -> pd.DataFrame:
        """Every head with its attention. Those that carry most of the contrast come first."""
        heads = self.heads[self.heads["term"] == term].merge(self.attention)
        heads["name"] = heads["layer"].astype(str) + "." + heads["head"].astype(str)
        heads["is_clear"] = heads["p_holm"] < LEVEL
        heads["along"] = heads["carried"] * (np.sign(self.whole(term)["estimate"]) or 1)
        return heads.sort_values("along", ascending=False, kind="stable", ignore_index=True)
