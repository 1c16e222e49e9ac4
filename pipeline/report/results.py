"""A run's results, read back from its folder for the report."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.regression.design import match_level
from cuebank.models.regression.evidence import Estimate
from cuebank.models.regression.formula import Variable, parse_formula
from cuebank.pipeline.stimuli import Sentence, Stimuli
from cuebank.storage.files import Json
from cuebank.storage.fits import StoredFit
from cuebank.storage.job import ClaimSection, FigureSection, Job
from cuebank.storage.runs import RunFolder
from cuebank.storage.scores import read_scores
from cuebank.storage.tables.table import spelling


class FitResult:
    def __init__(self, name: str, stored: StoredFit) -> None:
        self.name, self._stored = name, stored
        self.manifest = stored.manifest
        self.summary, self.contrasts = stored.table("summary"), stored.table("contrasts")
        self.conditions, self.data = stored.table("conditions"), stored.data
        self.family: str = self.manifest["model"]["family"]
        self.outcome: Variable = parse_formula(self.manifest["model"]["formula"]).outcome
        self.problems: list[str] = self.manifest["diagnostics"]["problems"]
        self._draws: dict[str, pd.DataFrame] = {}

    @property
    def quantity(self) -> str:
        """What the coefficients and differences are differences of."""
        link = {"lognormal": "log({})", "bernoulli": "log odds of {}"}.get(self.family, "{}")
        return link.format(self.outcome.label)

    @property
    def coefficients(self) -> dict[str, Estimate]:
        """The fixed effects, which the summary lists first."""
        rows = self.summary.head(self.manifest["coefficients"]).to_dict("records")
        return {row["term"]: Estimate(*(row[f.name] for f in fields(Estimate))) for row in rows}

    @property
    def factors(self) -> dict[str, list[str]]:
        """Each factor's levels, the baseline first."""
        shown = set(self.conditions["factor"])
        return {f["column"]: f["levels"] for f in self.manifest["factors"] if f["column"] in shown}

    def factor(self, given: str) -> str:
        return next(column for column in self.factors if spelling(column) == spelling(given))

    def present(self, factor: str, wanted: list[str]) -> list[str]:
        """Those of the wanted levels that the data have, as the data spell them."""
        matches = (match_level(level, self.factors[factor]) for level in wanted)
        return list(dict.fromkeys(level for level in matches if level is not None))

    def mean(self, factor: str, levels: list[str]) -> NDArray[np.float64]:
        """Draws of the levels' mean, each level counting equally."""
        if factor not in self._draws:
            self._draws[factor] = self._stored.condition_draws(factor)
        return self._draws[factor][levels].to_numpy().mean(axis=1)

    def difference(self, factor: str, levels: list[str], against: list[str]) -> Estimate:
        return Estimate.of(self.mean(factor, levels) - self.mean(factor, against))


@dataclass(frozen=True)
class Results:
    folder: RunFolder
    job: Job
    provenance: Json
    stimuli: Stimuli  # with their scores
    scoring: Json  # the scores' manifest
    fits: dict[str, FitResult]

    @classmethod
    def of(cls, folder: RunFolder) -> "Results":
        job, provenance = folder.load()
        table, scoring = read_scores(folder.scores)
        fits = {fit.name: FitResult(fit.name, folder.fit(fit.name)) for fit in job.fit}
        return cls(
            folder, job, provenance, Stimuli(table, scoring["input"]["columns"]), scoring, fits
        )

    @cached_property
    def sentences(self) -> dict[int, Sentence]:
        """The rows that were scored, with the roles that their scores used."""
        return self.stimuli.sentences(self.scoring["roles"])[0]

    def absent_levels(self) -> dict[str, tuple[list[str], list[str]]]:
        """By factor: the levels that claims or figures name in vain, and those that there are."""
        named: list[tuple[ClaimSection | FigureSection, list[str]]]
        named = [(c, [*c.levels, *c.against]) for c in self.job.claim]
        named += [(f, [*f.levels, *f.striped]) for f in self.job.report.figure]
        found: dict[str, tuple[list[str], list[str]]] = {}
        for section, levels in named:
            fit = self.fits[section.fit]
            factor = fit.factor(section.factor)
            for level in (level for level in levels if not fit.present(factor, [level])):
                absent, _ = found.setdefault(factor, ([], fit.factors[factor]))
                absent += [level] * (level not in absent)
        return found

    def words_before_cue(self, fit: FitResult, factor: str) -> "pd.Series[float]":
        """The mean for each level, over the rows that were fitted."""
        rows = self.stimuli.table.frame.index.get_indexer(fit.data.index).tolist()
        counts = [self.sentences[r].roles["cue"] if r in self.sentences else np.nan for r in rows]
        return pd.Series(counts, dtype=float).groupby(fit.data[factor].to_numpy()).mean()
