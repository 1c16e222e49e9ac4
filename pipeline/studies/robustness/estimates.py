"""The effect that is asked about, and its fast estimate from each specification's values."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError, listing, suggestion
from cuebank.models.arrays import Floats, is_constant
from cuebank.models.regression.designs.design import INTERCEPT, Specification, build_design
from cuebank.models.regression.estimators.mode import ModeEstimator
from cuebank.models.regression.formulas.formula import parse_formula
from cuebank.models.regression.formulas.terms import match_term
from cuebank.pipeline.commands.fit.stage import FitRequest, check_fit
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.tables.table import Table, spelling
from cuebank.storage.workspace import Workspace, input_name

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
AT_ONCE = 250
SECONDS_EACH = 4e-3


def whole_formula(formula: str, predictor: str) -> str:
    """The predictor is the outcome, so it need not be written."""
    left, _, right = formula.rpartition("~")
    if spelling(left.strip().strip("`")) not in ("", spelling(predictor)):
        raise InputError(
            f"The outcome is the predictor, '{predictor}', not '{left.strip()}'. Leave it out, as "
            "in '~ condition + (1|item)'."
        )
    return f"`{predictor}` ~ {right.strip()}"


@dataclass(frozen=True)
class Effect:
    """One term of a model, on the rows of a table that it uses."""

    table: Table  # with stand-ins for the outcome
    request: FitRequest
    term: str
    terms: list[str]  # all that could have been chosen
    dropped: Mapping[str, int]  # rows, by reason
    missing: Mapping[str, int]  # those of them that were not asked to be left out

    @classmethod
    def of(cls, table: Table, request: FitRequest, wanted: str | None) -> "Effect":
        """Whatever is wrong with the model shows here, before anything is scored."""
        outcome = parse_formula(request.specification.formula).outcome.column
        table = _with_column(table, outcome, np.arange(len(table.frame), dtype=float))
        checked = check_fit(table, request)
        data, design = checked.data, checked.design
        terms = [term for term in design.terms if term != INTERCEPT]
        used = replace(table, frame=table.frame.loc[data.frame.index])
        return cls(
            used,
            replace(request, where={}),
            _term(terms, wanted),
            terms,
            data.dropped,
            data.missing,
        )

    def scored(self, values: Floats) -> Table:
        outcome = parse_formula(self.request.specification.formula).outcome.column
        return _with_column(self.table, outcome, values)

    @property
    def scope(self) -> list[str]:
        """Where a term holds, if the model has its interaction with something else."""
        design = check_fit(self.table, self.request).design
        variables, term = (
            parse_formula(self.request.specification.formula).variables,
            f":{self.term}:",
        )
        in_term = {name for name, f in design.factors.items() if f":{f.column}[" in term}
        in_term |= {name for name in design.means if f":{variables[name].label}:" in term}
        others = {name for both in design.interactions if in_term < both for name in both - in_term}
        factors = [f for name, f in design.factors.items() if name in others]
        return [
            *(
                f"{f.column} is {f.levels[f.intercept.argmax()]}"
                for f in factors
                if 1 in f.intercept
            ),
            *(f"{variables[name].label} is 0" for name in design.means if name in others),
        ]

    def on_rows(self, kept: np.ndarray) -> "Effect":
        if kept.all():
            return self
        if not kept.any():
            raise InputError(f"{self.table.source}: no row has a value in every specification.")
        fewer = Effect.of(
            replace(self.table, frame=self.table.frame[kept]), self.request, self.term
        )
        lost = {"some specification gives no value": int((~kept).sum())}
        return replace(fewer, dropped={**self.dropped, **lost}, missing={**self.missing, **lost})


@dataclass(frozen=True)
class EstimateTask:
    data: str  # the name of the rows among the workspace's inputs
    model: Specification
    term: str
    outcomes: list[list[float]]
    revision: int = REVISION


def plan_estimates(effect: Effect, outcomes: Floats, workspace: Workspace) -> Stage[pd.DataFrame]:
    """A row for each row of `outcomes`."""
    data = check_fit(effect.table, effect.request).data
    content = to_parquet(data.frame, index=True)
    name = input_name(content)
    tasks = [
        Task.of(
            EstimateTask(name, data.specification, effect.term, run.tolist()),
            SECONDS_EACH * len(run),
        )
        for run in np.split(outcomes, range(AT_ONCE, len(outcomes), AT_ONCE))
    ]

    def finalise(reports: list[Json]) -> pd.DataFrame:
        rows = [row for report in reports for row in report["estimates"]]
        table = pd.DataFrame(rows, columns=["estimate", "se", "lower", "upper", "p_positive"])
        deviations = [0.0 if is_constant(y) else y.std(ddof=1) for y in outcomes]
        standardised = (table["estimate"] / deviations).fillna(0)
        return table.assign(predictor_sd=deviations, standardised=standardised)

    return Stage("estimates", workspace, tasks, estimate_all, finalise, inputs={name: content})


def estimate_all(workspace: Workspace, key: str, task: EstimateTask) -> tuple[list[UPath], Json]:
    frame = read_stored_parquet(workspace.input(task.data))
    estimator = ModeEstimator(build_design(frame, task.model), task.term)
    return [], {"estimates": [astuple(estimator.estimate(y)) for y in np.array(task.outcomes)]}


def _with_column(table: Table, name: str, values: Floats) -> Table:
    return replace(table, frame=table.frame.assign(**{name: values}))


def _term(terms: Sequence[str], wanted: str | None) -> str:
    """By its name, or by its factor's or level's if that is unambiguous."""
    if not terms:
        raise InputError("The formula has no effect. Write it like '~ condition + (1|item)'.")
    if found := terms[0] if wanted is None else match_term(wanted, terms):
        return found
    wanted = wanted or ""
    names = {term: (term, *term.removesuffix("]").split("[")) for term in terms if ":" not in term}
    alike = [term for term in names if spelling(wanted) in map(spelling, names[term])]
    if len(alike) != 1:
        hint = f"Choose from: {listing(alike)}." if alike else suggestion(wanted, terms)
        raise InputError(f"'{wanted}' does not name exactly one effect of the model. {hint}")
    return alike[0]
