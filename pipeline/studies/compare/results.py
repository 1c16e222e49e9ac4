"""A comparison, read back from its folder, and the verdicts that its report gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cuebank.models.conventions import Convention
from cuebank.pipeline.studies.compare.folder import CompareFolder
from cuebank.pipeline.studies.compare.predictors import PEOPLE
from cuebank.pipeline.studies.compare.ranking import OVER_SURPRISAL
from cuebank.pipeline.studies.compare.settings import CompareJob
from cuebank.storage.files import Json

LEVEL = 0.05
MOST_SHOWN = 24
RIGHT_SIZE, TOO_SMALL, TOO_LARGE, REVERSED = "compatible", "too small", "too large", "reversed"

Row = dict[Any, Any]


@dataclass(frozen=True)
class Results:
    job: CompareJob
    record: Json
    ranking: pd.DataFrame
    differences: pd.DataFrame
    references: pd.DataFrame
    effects: pd.DataFrame
    items: pd.DataFrame
    scales: pd.DataFrame
    regions: pd.DataFrame

    @classmethod
    def of(cls, folder: CompareFolder) -> "Results":
        names = ("ranking", "differences", "references", "effects", "items", "scales", "regions")
        return cls(*folder.load(), *map(folder.read, names))

    @property
    def convention(self) -> Convention:
        return Convention.from_record(self.record["convention"])

    @cached_property
    def shown(self) -> list[str]:
        """The predictors with most gain, best first. The files have all."""
        return self.ranking["predictor"].head(MOST_SHOWN).tolist()

    @cached_property
    def drawn(self) -> list[str]:
        """Those of them that differ between an item's conditions."""
        return self._named(self.ranking["varies"])[:MOST_SHOWN]

    @cached_property
    def helping(self) -> list[str]:
        return self._named(self.ranking["p"] < LEVEL)

    @cached_property
    def helping_over_surprisal(self) -> list[str]:
        return self._named(self.ranking[f"p{OVER_SURPRISAL}"] < LEVEL)

    def _named(self, is_chosen: "pd.Series[bool]") -> list[str]:
        return self.ranking.loc[is_chosen, "predictor"].tolist()

    @cached_property
    def best(self) -> str:
        """The predictor with the largest clear gain, or else with the largest gain."""
        return next(iter([*self.helping, *self.drawn, *self.shown]))

    @cached_property
    def against_best(self) -> pd.DataFrame:
        """By the other predictor. `is_same` if the two are one predictor in different units."""
        rows = self.differences[self.differences["predictor"] == self.best].set_index("against")
        is_same = (rows[["delta_ll", "lower", "upper"]] == 0).all(axis=1)
        return rows.assign(is_same=is_same, is_apart=rows["p"] < LEVEL)

    def gain_of(self, predictor: str) -> Row:
        return self.ranking[self.ranking["predictor"] == predictor].to_dict("records")[0]

    def reference(self, name: str) -> Row:
        return self.references[self.references["reference"] == name].to_dict("records")[0]

    @cached_property
    def contrasts(self) -> list[str]:
        return [contrast["name"] for contrast in self.record["contrasts"]]

    @cached_property
    def people(self) -> pd.DataFrame:
        """With `is_clear`, and `clearness`: the effect in half-widths of its interval."""
        rows = self.effects[self.effects["predictor"] == PEOPLE].dropna(subset="effect_ms")
        clearness = 2 * rows["effect_ms"].abs() / (rows["upper"] - rows["lower"]).clip(lower=1e-9)
        return rows.assign(is_clear=(rows["lower"] > 0) | (rows["upper"] < 0), clearness=clearness)

    @cached_property
    def clearest(self) -> Row | None:
        """People's effect that is farthest from zero for its uncertainty, if any is clear."""
        clear = self.people[self.people["is_clear"]].nlargest(1, "clearness")
        return next(iter(clear.to_dict("records")), None)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """The predictors' effects, each with its `size` beside people's."""
        keys = ["contrast", "region"]
        rows = self.effects[self.effects["predictor"] != PEOPLE].dropna(subset="effect_ms")
        people = self.people[[*keys, "effect_ms", "lower", "upper", "is_clear"]]
        both = rows.merge(people, on=keys, suffixes=("", "_people"))
        predicted, theirs = both["effect_ms"], both["effect_ms_people"]
        widths = both["upper"] - both["lower"], both["upper_people"] - both["lower_people"]
        is_apart = (predicted - theirs).abs() > np.hypot(*widths) / 2
        is_reversed = (
            both["is_clear"] & (predicted * theirs < 0) & (both["lower"] * both["upper"] > 0)
        )
        size = np.select(
            [is_reversed, ~is_apart, predicted.abs() < theirs.abs()],
            [REVERSED, RIGHT_SIZE, TOO_SMALL],
            TOO_LARGE,
        )
        return both.assign(size=size)

    def on_scale(self, scale: str) -> list[str]:
        """The predictors that were converted to ms in this way."""
        names = set(self.scales.loc[self.scales["scale"] == scale, "predictor"])
        return [name for name in self.drawn if name in names]


def region_name(offset: int) -> str:
    """
    >>> [region_name(offset) for offset in (-1, 0, 2)]
    ['cue − 1', 'cue', 'cue + 2']
    """
    return f"cue {'+' if offset > 0 else '−'} {abs(offset)}" if offset else "cue"
