"""Trying each of a job's fits before any score exists."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from cuebank.errors import InputError, suggestion, warn_caller
from cuebank.models.regression.designs.families import DISCRETE
from cuebank.models.regression.formulas.formula import Formula, parse_formula
from cuebank.models.regression.priors.one_sided import OneSided
from cuebank.models.regression.results.evidence import size_cautions
from cuebank.pipeline.commands.fit.data import columns_needed, stacked
from cuebank.pipeline.commands.fit.stage import FitRequest, check_fit
from cuebank.pipeline.commands.score.stage import Alignment
from cuebank.pipeline.settings.filters import as_where, row_filters
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.studies.stimuli.key_stage import KEY_COLUMNS, KeyRows
from cuebank.pipeline.studies.stimuli.sections import check_section
from cuebank.pipeline.studies.stimuli.settings import ClaimSection, FigureSection, Job
from cuebank.storage.tables.table import spelling

_BINARY = ("correct@", "misled@", "astray@")


def check_fits(
    job: Job,
    requests: dict[str, FitRequest],
    stimuli: Stimuli,
    alignment: Alignment,
    keyed: KeyRows | None,
) -> None:
    """Build each fit's design on stand-in scores, so that a typo costs no run of the model."""
    frame, random = stimuli.table.frame, np.random.default_rng(0)
    users: list[ClaimSection | FigureSection] = [*job.claim, *job.report.figure]
    for name, request in requests.items():
        stand_ins = random.uniform(0.1, 0.9, (len(frame), len(alignment.columns)))
        is_binary = np.array([c.lower().startswith(_BINARY) for c in alignment.columns])
        stand_ins[:, is_binary] = stand_ins[:, is_binary].round()
        formula = parse_formula(request.specification.formula)
        outcome = spelling(formula.outcome.label)
        continuous = map(spelling, np.array(alignment.columns)[~is_binary])
        if (family := request.specification.family) in DISCRETE and outcome in continuous:
            values = "a rating" if family == "cumulative" else "0 or 1"
            raise InputError(f"The fit '{name}' is {family}, but '{outcome}' is not {values}.")
        stand_ins[[row not in alignment.rows for row in range(len(frame))]] = np.nan
        scores = pd.DataFrame(stand_ins, index=frame.index, columns=alignment.columns)
        if keyed:
            has_keys = np.isin(np.arange(len(frame)), list(keyed.rows))
            for column in KEY_COLUMNS:
                scores[column] = np.where(has_keys, random.uniform(0.1, 0.9, len(frame)), np.nan)
        table = stimuli.without(alignment.fillers)
        table = replace(table, frame=table.frame.join(scores))
        for column in (needed := columns_needed(formula.text, request.where)):
            if "@" in column and not request.stack and table.find(column) is None:
                raise InputError(
                    f"The fit '{name}' uses '{column}', which is not among the predictors in "
                    f"[score]. Add it there, or change the formula. "
                    f"{suggestion(column, alignment.columns)}"
                )
        scored = set(map(spelling, scores.columns))
        if request.stack:
            scored.add("value")
        # Stand-ins cannot tell which rows a score will choose, or what arithmetic will make of it.
        filters = [f for f in row_filters(request.where) if spelling(f.column) not in scored]
        try:
            if _computes_with(formula, scored):
                list(map(stacked(table, request.stack).column, needed))
                continue
            checked = check_fit(table, replace(request, where=as_where(filters)))
            design, one_sided = checked.design, OneSided(checked.design, checked.priors)
            doubts = [check_section(user, design, one_sided) for user in users if user.fit == name]
        except InputError as error:
            raise InputError(f"The fit '{name}' cannot be made as the job asks. {error}") from None
        for doubt in chain.from_iterable(doubts):
            warn_caller(doubt)
    for name, size in dict.fromkeys((claim.fit, job.smallest_effect(claim)) for claim in job.claim):
        for caution in size_cautions(size, requests[name].specification.family):
            warn_caller(f"Fit {name}: {caution}")


def _computes_with(formula: Formula, scored: set[str]) -> bool:
    return any(
        variable.has_arithmetic
        for variable in [formula.outcome, *formula.predictors.values()]
        if scored.intersection(map(spelling, variable.columns))
    )
