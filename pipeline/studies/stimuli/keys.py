"""Whether nearer keys go with a more even split of attention, among sentences of one length."""

from dataclasses import dataclass

import pandas as pd

from cuebank.models.retrieval.keys import correlations, within_strata
from cuebank.pipeline.commands.check.properties import DISTANCE, LENGTH, PROPERTIES
from cuebank.pipeline.studies.stimuli.key_stage import BY_HEAD
from cuebank.pipeline.studies.stimuli.results import Results

_SIMILARITIES = ("key_distance", "key_cosine")
_FEWEST_ROWS = 4


@dataclass(frozen=True)
class KeyTest:
    rows: pd.DataFrame  # the means over heads, centred within each length
    by_head: pd.DataFrame  # layer, head, and each similarity's correlation with the split

    @classmethod
    def of(cls, results: Results) -> "KeyTest | None":
        """None without `[keys]`, or if too few sentences share a length."""
        if (keys := results.folder.read_keys()) is None:
            return None
        keys = keys.assign(row=keys["row"].astype(int) - 1)
        lengths = results.properties.loc[keys["row"].unique()]
        held = [name for name in lengths if PROPERTIES[str(name)].kind in (LENGTH, DISTANCE)]
        strata = lengths.groupby(held).ngroup()
        means = pd.DataFrame({name: results.values(name) for name in BY_HEAD}).loc[strata.index]
        if len(rows := within_strata(means, strata)) < _FEWEST_ROWS:
            return None
        wide = {
            name: within_strata(
                keys.pivot(index="row", columns=["layer", "head"], values=name), strata
            )
            for name in BY_HEAD
        }
        by_head = {name: correlations(wide[name], wide["split"]) for name in _SIMILARITIES}
        return cls(rows, pd.DataFrame(by_head).reset_index())

    @property
    def slope(self) -> float:
        """Of the split on the keys' distance. Missing if the distance never varies."""
        distance, split = self.rows["key_distance"], self.rows["split"]
        spread = float((distance**2).sum())
        return float((distance * split).sum()) / spread if spread else float("nan")

    @property
    def overall(self) -> dict[str, float]:
        split = self.rows["split"]
        return {name: float(self.rows[name].corr(split)) for name in _SIMILARITIES}
