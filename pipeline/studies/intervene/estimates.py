"""A formula's contrasts in surprisal, and the part of each that a cut removes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing
from cuebank.models.arrays import Floats
from cuebank.models.reading.gain import holm
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.estimators.jackknife import Estimates, Jackknife
from cuebank.pipeline.commands.fit.stage import check_fit
from cuebank.pipeline.studies.effect import Effect
from cuebank.storage.files import Json

LEVEL = 0.05
SLIGHT = 0.1  # of the squared weights: with missing rows, a term borrows from other conditions
SHARES = ["share", "share_lower", "share_upper"]


@dataclass(frozen=True)
class Contrasts:
    effect: Effect
    design: Design
    items: NDArray[np.intp]  # the number of each row's
    jackknife: Jackknife

    @classmethod
    def of(cls, effect: Effect) -> "Contrasts":
        design = check_fit(effect.table, effect.request).design
        if len(design.groups) > 1:
            raise InputError(
                f"The formula groups the rows by {listing(g.name for g in design.groups)}. Keep "
                "only the items, as in '~ condition + (1|item)'."
            )
        items = design.groups[0].index if design.groups else np.arange(len(design.matrix))
        return cls(effect, design, items, Jackknife(design.matrix, items))

    def record(self) -> Json:
        groups = self.design.groups
        return {
            "items": {"column": groups[0].name, "count": len(groups[0].levels)} if groups else None,
            "terms": {term: self._in_words(term) for term in self.effect.terms},
        }

    def resting_on(self, rows: Sequence[bool], others: Sequence[bool]) -> list[str]:
        """The terms to which `rows` matter, and beside them the `others` hardly do."""
        weights = pd.DataFrame(self.jackknife.weights**2, columns=self.design.terms)
        of_rows, of_others = (weights.loc[np.array(some)].sum() for some in (rows, others))
        return [term for term in self.effect.terms if of_others[term] < SLIGHT * of_rows[term]]

    def overall(self, uncut: Floats, all_cut: Floats) -> pd.DataFrame:
        """For each term: the contrast, and what all heads carry together."""
        found = self._estimate(np.array([uncut, uncut - all_cut]))
        whole, carried = (found.iloc[number::2].reset_index(drop=True) for number in (0, 1))
        carried = carried.drop(columns="term").rename(columns={"estimate": "carried"})
        return whole.join(carried.add_prefix("all_"))

    def by_head(self, heads: pd.DataFrame, uncut: Floats, one_cut: Floats) -> pd.DataFrame:
        """`one_cut` is heads x rows. A contrast that is not clear itself has no shares."""
        table = self._estimate(uncut - one_cut).rename(columns={"estimate": "carried"})
        whole = self._estimate(uncut[None]).set_index("term")
        contrast = table["term"].map(whole["estimate"])
        is_clear = table["term"].map(whole["p"]) < LEVEL
        table["p_holm"] = table.groupby("term")["p"].transform(lambda p: holm(p.to_numpy()))
        table["share"] = table["carried"] / contrast.where(is_clear)
        table["when_cut"] = contrast - table["carried"]
        left = self._estimate(one_cut)
        table["share_lower"], table["share_upper"] = _fieller(
            table["carried"],
            contrast.where(is_clear),
            table["upper"] - table["carried"],
            table["term"].map(whole["upper"]) - contrast,
            left["upper"] - left["estimate"],
        )
        places = pd.concat([heads] * len(whole), ignore_index=True)
        return pd.concat([table.pop("term"), places, table], axis=1)

    def _estimate(self, outcomes: Floats) -> pd.DataFrame:
        """A row for each outcome, term by term."""
        terms = self.effect.terms
        chosen = list(map(self.design.terms.index, terms))
        found = (values[:, chosen].T.ravel() for values in self.jackknife.estimate(outcomes))
        columns = dict(zip(Estimates._fields, found, strict=True))
        return pd.DataFrame({"term": np.repeat(terms, len(outcomes)), **columns})

    def _in_words(self, term: str) -> str:
        """A level is named with its baseline, and a simple effect with where it holds."""
        against = {
            f"{factor.column}[{level}]": f"{factor.column} ({level} against {factor.levels[0]})"
            for factor in self.design.factors.values()
            if factor.coding == "treatment" and 1 in factor.intercept and self._has_intercept
            for level in factor.levels[1:]
        }
        parts = term.split(":")
        said = f"the effect of {against.get(term, term)}"
        if term not in against and all(part in against for part in parts):
            said = "the interaction of " + " and ".join(against[part] for part in parts)
        scope = replace(self.effect, term=term).scope
        return f"{said} where {' and '.join(scope)}" if scope else said

    @property
    def _has_intercept(self) -> bool:
        return len(self.design.terms) > len(self.effect.terms)


def _fieller(
    part: "pd.Series[float]",
    whole: "pd.Series[float]",
    of_part: "pd.Series[float]",
    of_whole: "pd.Series[float]",
    of_rest: "pd.Series[float]",
) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Fieller's interval for part / whole: each share for which part - share * whole may be 0.

    The last three are half-widths of intervals. That of whole - part gives the covariance.
    """
    squared = whole**2 - of_whole**2
    middle = (part * whole - (of_part**2 + of_whole**2 - of_rest**2) / 2) / squared
    reach = (middle**2 - (part**2 - of_part**2) / squared).clip(lower=0) ** 0.5
    return middle - reach, middle + reach
