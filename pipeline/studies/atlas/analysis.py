"""One analysis of an atlas, from its measured sites to small tables. The sites are never held."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cuebank.models.reading.gain import holm
from cuebank.models.regression.results.evidence import Estimate, judge
from cuebank.models.roles import ROLES
from cuebank.models.sites.contrasts import Batch, estimate_contrasts
from cuebank.models.words import core_span
from cuebank.pipeline.studies.atlas.measuring import Parts
from cuebank.pipeline.studies.atlas.settings import BASELINES, AnalysisSection, AtlasClaimSection

CLUSTER, DISTANCE = "article_id", "distance"
COLUMNS_NEEDED = (CLUSTER, DISTANCE, "site", "sentence", *ROLES)
EXAMPLES = 3  # of each level
NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Analysis:
    section: AnalysisSection
    predictors: list[str]  # the names of their columns
    parts: Parts

    def sites(self) -> Iterator[pd.DataFrame]:
        """Those that were scored and have every feature, part by part."""
        needed = [column for columns in self.section.features for column in columns]
        for part in self.parts():
            is_usable = part[needed].notna().all(axis=1) & part[self.predictors].notna().any(axis=1)
            yield part[is_usable]

    @cached_property
    def counts(self) -> Counter[tuple[int, str]]:
        """Of the sites with each value of each term."""
        return Counter(
            (term, value)
            for sites in self.sites()
            for term, values in enumerate(self._terms(sites))
            for value in values.tolist()
        )

    @property
    def size(self) -> int:
        return sum(count for (term, _), count in self.counts.items() if not term)

    def contrasts(self) -> pd.DataFrame:
        section, terms = self.section, [":".join(columns) for columns in self.section.features]
        sides = [
            (terms.index(contrast.column), level.lower())
            for contrast in section.contrast
            for level in (contrast.level, contrast.against)
        ]
        column_of = {value: n for n, value in enumerate(sorted({*self.counts, *sides}))}

        def batches() -> Iterator[Batch]:
            for sites in self.sites():
                indicators = [
                    [column_of[term, value] for value in values.tolist()]
                    for term, values in enumerate(self._terms(sites))
                ]
                outcomes = sites[self.predictors].to_numpy(np.float64)
                clusters = sites[CLUSTER].to_numpy(object)
                yield Batch(np.array(indicators, np.intp).T, outcomes, clusters)

        places = np.reshape([column_of[side] for side in sides], (-1, 2))
        found = estimate_contrasts(batches, len(column_of), places)
        tables = [
            pd.DataFrame(
                {
                    "analysis": section.name,
                    "contrast": contrast.name,
                    "predictor": self.predictors,
                    **{name: getattr(found, name)[:, n] for name in found._fields[:-1]},
                    "sites": found.sites[:, n, 0],
                    "sites_against": found.sites[:, n, 1],
                }
            )
            for n, contrast in enumerate(section.contrast)
        ]
        table = pd.concat(tables, ignore_index=True)
        heads = table[head_of(table["predictor"])["layer"].notna()]
        families = heads.groupby([heads["contrast"], heads["predictor"].str.partition("@")[0]])
        return table.assign(p_holm=families["p"].transform(lambda p: holm(p.to_numpy())))

    def curves(self) -> pd.DataFrame:
        """Plain means by distance, for each level of each contrast's column."""
        totals, keys = None, ["column", "level", DISTANCE]
        for sites in self.sites():
            grouped = self._by_level(sites).groupby(keys)[self.predictors]
            more = pd.concat({"sum": grouped.sum(), "sites": grouped.count()}, axis=1).astype(float)
            totals = more if totals is None else totals.add(more, fill_value=0)
        assert totals is not None
        table = totals.rename_axis(columns=["total", "predictor"]).stack().reset_index()
        table = table[table["sites"] > 0].astype({"sites": int})
        table["mean"] = table.pop("sum") / table["sites"]
        return table.assign(analysis=self.section.name)[
            ["analysis", "predictor", *keys, "mean", "sites"]
        ]

    def examples(self, predictors: Sequence[str]) -> pd.DataFrame:
        """The sites of each level whose ids hash lowest, which no result has a part in choosing."""
        kept = pd.DataFrame()
        for sites in self.sites():
            chances = pd.util.hash_array(sites["site"].to_numpy(object))
            both = pd.concat(
                [kept, self._by_level(sites.assign(chance=chances))], ignore_index=True
            )
            kept = both.sort_values("chance").groupby(["column", "level"]).head(EXAMPLES)
        roles = kept[["sentence", *ROLES]].to_dict("records")
        kept = kept.assign(analysis=self.section.name, sentence=[_marked(row) for row in roles])
        labels = ["analysis", "column", "level", "site", "sentence"]
        return kept.melt(labels, list(predictors), "predictor").sort_values(
            labels[:4], kind="stable"
        )

    def _terms(self, sites: pd.DataFrame) -> Iterator["pd.Series[str]"]:
        for first, *others in self.section.features:
            values = as_text(sites[first])
            for column in others:
                values = values + ":" + as_text(sites[column])
            yield values

    def _by_level(self, sites: pd.DataFrame) -> pd.DataFrame:
        """Each site once for each column that a contrast is about."""
        columns = dict.fromkeys(contrast.column for contrast in self.section.contrast)
        sites = sites.copy()
        return pd.concat(sites.assign(column=name, level=as_text(sites[name])) for name in columns)


def head_of(predictors: "pd.Series[str]") -> pd.DataFrame:
    """`layer` and `head`, which are missing for a predictor that is no single head's."""
    return predictors.str.extract(r"@(?P<layer>\d+)\.(?P<head>\d+)$").astype(float)


def overall_means(section: AnalysisSection, curves: pd.DataFrame) -> pd.DataFrame:
    """Each `predictor` and its `mean` over all the sites of one analysis."""
    # Every site is under each contrast's column once, so any one of those gives the overall mean.
    curves = curves[curves["column"] == section.contrast[0].column]
    weighted = curves.assign(sum=curves["mean"] * curves["sites"])
    sums = weighted.groupby("predictor")[["sum", "sites"]].sum()
    return (sums["sum"] / sums["sites"]).rename("mean").reset_index()


def verdicts(claims: Sequence[AtlasClaimSection], contrasts: pd.DataFrame) -> pd.DataFrame:
    """Beside each estimate stands the same contrast for the baselines, which know only places."""
    found, rows = contrasts.set_index(["contrast", "predictor"]).to_dict("index"), []
    for claim in claims:
        row, measure = found[claim.contrast, claim.predictor], claim.predictor.partition("@")[0]
        estimate = Estimate(row["mean"], row["error"], row["lower"], row["upper"], np.nan)
        is_tested = not np.isnan(estimate.mean)
        verdict = judge(estimate, claim.expect, claim.smallest_effect) if is_tested else NOT_TESTED
        baselines = [found[claim.contrast, f"{measure}@{name}"]["mean"] for name in BASELINES]
        figures = [estimate.mean, estimate.lower, estimate.upper, claim.smallest_effect or np.nan]
        stated = [claim.text, verdict, claim.predictor, claim.contrast, claim.expect]
        rows.append([*stated, *figures, *baselines, row["sites"], row["sites_against"]])
    labels = ["claim", "verdict", "predictor", "contrast", "expect"]
    numbers = ["mean", "lower", "upper", "smallest_effect", *BASELINES, "sites", "sites_against"]
    return pd.DataFrame(rows, columns=labels + numbers)


def as_text(column: "pd.Series[Any]") -> "pd.Series[str]":
    return column.astype("str").str.lower()


def _marked(site: dict[Any, Any]) -> str:
    """As `explain` takes it."""
    words = site["sentence"].split()
    for role in ROLES:
        if not pd.isna(position := site[role]):
            word = words[int(position) - 1]
            start, stop = core_span(word)
            words[int(position) - 1] = f"{word[:start]}{{{role}:{word[start:stop]}}}{word[stop:]}"
    return " ".join(words)
