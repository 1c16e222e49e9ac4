"""A run's design check, on the conditions and items that its job uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from cuebank.pipeline.commands.check import summary
from cuebank.pipeline.commands.check.conditions import (
    Conditions,
    comparable,
    find_conditions,
    guess_item,
)
from cuebank.pipeline.commands.check.faults import find_faults
from cuebank.pipeline.commands.check.findings import FAULT, design_findings
from cuebank.pipeline.commands.check.properties import LENGTH, WORDS
from cuebank.pipeline.commands.check.roles import role_columns, with_every_role
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import LENGTH_IS_HARMLESS, Named
from cuebank.pipeline.settings.filters import row_filters
from cuebank.pipeline.studies.stimuli.key_stage import KEY_COLUMNS
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.studies.stimuli.settings import Job
from cuebank.storage.tables.table import Table


@dataclass(frozen=True)
class DesignCheck:
    findings: pd.DataFrame
    item: str | None
    length_matters: bool  # whether length can move any outcome, or without fits any predictor

    @classmethod
    def of(cls, results: Results) -> "DesignCheck":
        stimuli, sentences = results.stimuli, results.marked_sentences
        taken = [*role_columns(stimuli, sentences), *results.scoring["predictors"], *KEY_COLUMNS]
        items, rows = stimuli.without(results.fillers), range(len(stimuli.table.frame))
        design = job_conditions(results.job, items, list(results.fits.values()), taken)
        design = design.numbered([row for row in rows if row not in results.fillers])
        _, misplaced = with_every_role(stimuli, results.sentences)
        faults = find_faults(sentences, design, misplaced, stimuli.table.frame.index.tolist())
        outcomes = [named for fit in results.fits.values() for named in fit.outcomes]
        outcomes += map(Named.of, results.job.factorial.predictors if results.job.factorial else ())
        outcomes = outcomes or list(map(Named.of, results.scoring["predictors"]))
        matters = any(named.is_moved_by(WORDS, results.convention) for named in outcomes)
        return cls(design_findings(results.properties, design, faults), design.item, matters)

    @property
    def headline(self) -> str:
        is_uneven = (self.findings["flagged"] & (self.findings["kind"] == LENGTH)).any()
        if is_uneven and not self.length_matters:
            return f"{LENGTH_IS_HARMLESS} {summary.further_differences(self.findings)}".rstrip()
        return summary.headline(self.findings)

    @property
    def faults(self) -> list[str]:
        return self.findings.loc[self.findings["kind"] == FAULT, "message"].tolist()

    @property
    def overall(self) -> pd.DataFrame:
        return self.findings[(self.findings["kind"] != FAULT) & (self.findings["within"] == "")]


def job_conditions(
    job: Job, table: Table, fits: Sequence[FitResult] = (), taken: Sequence[str] = ()
) -> Conditions:
    """As `[design]` names them; else what the job compares; else as the table suggests."""
    named = list(map(table.column, job.design.conditions))
    groups = [name for fit in fits for name in fit.manifest["groups"]]
    item = job.design.item or (job.factorial.item if job.factorial else None)
    item = table.column(item) if item else guess_item(table, named, groups)

    baseline = {
        column: levels[0]
        for fit in reversed(fits)
        for name, levels in fit.factors.items()
        if (column := table.find(name)) and levels[0] in table.texts(column)
    }
    used = [name for fit in fits for name in fit.factors]
    used += [*(job.factorial.factors if job.factorial else ()), job.score.contrast or ""]
    used += [f.column for fit in job.fit for f in row_filters(fit.where) if not f.compares_sizes]
    factors = named or [column for column in comparable(table, used) if column != item]
    baseline = {column: level for column, level in baseline.items() if column in factors}
    return find_conditions(table, factors, item, baseline, taken)
