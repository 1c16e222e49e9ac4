"""The rows and columns that one fit uses, typed, with everything left out counted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.designs.outcomes import check_family
from cuebank.models.regression.formulas.contrasts import CODINGS, coding_named
from cuebank.models.regression.formulas.expressions import evaluate
from cuebank.models.regression.formulas.formula import Formula, parse_formula
from cuebank.models.regression.formulas.levels import in_order, match_level
from cuebank.pipeline.commands.fit.cautions import cautions, check_columns
from cuebank.pipeline.commands.fit.missing import levels_or_missing
from cuebank.pipeline.commands.fit.outcome import read_outcome
from cuebank.pipeline.commands.fit.rows import choose_rows
from cuebank.pipeline.settings.filters import row_filters
from cuebank.storage.tables.numbers import TRUTH
from cuebank.storage.tables.table import Table, spelling

Value = TypeVar("Value")


@dataclass(frozen=True)
class FitData:
    frame: pd.DataFrame  # complete rows: floats for numbers, text for factors and groups
    specification: Specification  # its columns named as in the formula
    dropped: dict[str, int]  # rows, by reason
    missing: dict[str, int]  # those of them that were not asked to be left out
    notes: list[str]
    outcome_levels: list[str]  # if the outcome was given as labels, those in their order


def stacked(table: Table, columns: Sequence[str]) -> Table:
    """Each row once for each of `columns`, with its name as `predictor` and its cell as `value`."""
    copies = [table.frame.assign(predictor=c, value=table.frame[table.column(c)]) for c in columns]
    return replace(table, frame=pd.concat(copies)) if copies else table


def columns_needed(formula: str, where: Mapping[str, Sequence[str]]) -> list[str]:
    return [*parse_formula(formula).columns, *(each.column for each in row_filters(where))]


def select_data(
    table: Table, specification: Specification, where: Mapping[str, Sequence[str]]
) -> FitData:
    """The complete rows that meet `where`, with the formula's columns as numbers or as labels."""
    formula = parse_formula(specification.formula)
    check_family(formula, family := specification.family)
    if family == "binomial" and formula.trials is None:
        family = "bernoulli"  # as in glmer, each row is then one trial
    baseline, levels = dict(specification.baseline), dict(specification.levels)
    failure, order = None, None
    if formula.outcome.is_column and family in ("bernoulli", "cumulative"):
        order = _taken(levels, formula.outcome.column)
        failure = _taken(baseline, formula.outcome.column) if family == "bernoulli" else None
    specification = replace(
        specification,
        family=family,
        baseline=_by_predictor(baseline, formula, "A baseline"),
        coding=_by_predictor(specification.coding, formula, "A coding"),
        levels=_by_predictor(levels, formula, "An order of levels"),
    )
    _check_baselines(specification)
    chosen = choose_rows(table, row_filters(where))
    table, missing = chosen.table, dict(chosen.missing)

    outcome = read_outcome(table, formula, family, failure, order)
    typed = {
        column: _typed(table, column, formula, specification, chosen.named(column))
        for column in formula.columns
        if column not in outcome.columns
    }
    frame = pd.DataFrame(outcome.columns | typed, index=table.frame.index)
    for column in formula.columns:
        present, reason = frame[column].notna(), f"{column} is missing"
        if not present.any():
            raise InputError(f"{table.source}: no row is left that has a value for '{column}'.")
        if not present.all():
            missing[reason] = missing.get(reason, 0) + int((~present).sum())
        frame = frame[present]
    if formula.trials and (is_empty := _has_no_trials(frame, formula)).any():
        missing["there are no trials"], frame = int(is_empty.sum()), frame[~is_empty]
    orders = _stored_orders(table, frame, formula) | dict(specification.levels)
    if family == "cumulative" and outcome.labels:
        orders[formula.outcome.column] = outcome.labels
    specification = replace(specification, levels=orders)
    check_columns(frame, formula, specification, table.source)
    notes = cautions(frame, formula, specification) + outcome.notes
    return FitData(frame, specification, chosen.dropped | missing, missing, notes, outcome.labels)


def _has_no_trials(frame: pd.DataFrame, formula: Formula) -> np.ndarray:
    """Such rows say nothing. If all are like that, the design's own check explains it."""
    counts = {name: frame[name].to_numpy() for name in formula.outcome_columns}
    hits, trials = (
        evaluate(variable.expression, counts)
        for variable in (formula.outcome, formula.trials or formula.outcome)
    )
    is_empty = (hits == 0) & (trials == 0)
    return is_empty & ~is_empty.all()


def _taken(given: dict[str, Value], column: str) -> Value | None:
    named = [name for name in given if spelling(name) == spelling(column)]
    return given.pop(named[0]) if named else None


def _by_predictor(given: Mapping[str, Value], formula: Formula, what: str) -> dict[str, Value]:
    columns = {spelling(name): name for v in formula.predictors.values() for name in v.columns}
    for name in given:
        if spelling(name) not in columns:
            raise InputError(
                f"{what} is given for '{name}', which is not a predictor in '{formula.text}'. "
                "Name one of the formula's predictors instead, or remove it."
            )
    return {columns[spelling(name)]: value for name, value in given.items()}


def _check_baselines(specification: Specification) -> None:
    """A baseline is moved to the front, which would undo an order that the coding follows."""
    for column, baseline in specification.baseline.items():
        coding = CODINGS.get(coding_named(specification.coding.get(column, "treatment")))
        stated = specification.levels.get(column)
        if stated and coding and coding.follows_order and not match_level(baseline, stated[:1]):
            raise InputError(
                f"The levels of '{column}' begin with '{stated[0]}', but its baseline is "
                f"'{baseline}'. Its coding follows their order, so leave out --baseline."
            )


def _stored_orders(table: Table, frame: pd.DataFrame, formula: Formula) -> dict[str, Sequence[str]]:
    """The order of each factor for which the table itself has one, as an R file does."""
    orders: dict[str, Sequence[str]] = {}
    for column in dict.fromkeys(v.column for v in formula.predictors.values() if v.is_column):
        if frame[column].dtype.kind != "f" and (stored := table.level_order(column)):
            present = set(frame[column])
            levels = [level for level in stored if level in present]
            orders[column] = levels + in_order(list(present - set(levels)))
    return orders


def _typed(
    table: Table, column: str, formula: Formula, specification: Specification, named: list[str]
) -> "np.ndarray | pd.api.extensions.ExtensionArray":
    """`named` are the levels by which rows were chosen."""
    values = table.frame[table.column(column)]
    uses = [v for v in formula.predictors.values() if column in v.columns]
    must_be_number = any(not variable.is_column for variable in uses)
    must_be_factor = (
        any(variable.is_declared_factor for variable in uses)
        or column in {*specification.baseline, *specification.coding, *specification.levels}
        or (isinstance(values.dtype, pd.CategoricalDtype) and not must_be_number)
    )
    if must_be_factor and (must_be_number or len(uses) > 1):
        raise InputError(f"'{column}' is used both as a number and as a factor. Choose one.")
    if uses and not must_be_factor and (must_be_number or table.looks_numeric(column)):
        remedy = f"; for a column of labels write factor({column})"
        return table.numbers(column, TRUTH if must_be_number else {}, remedy)
    named = [*named, *specification.levels.get(column, ())]
    if column in specification.baseline:
        named.append(specification.baseline[column])
    return pd.array(levels_or_missing(table, column, named), dtype="str")


def left_out_notes(missing: Mapping[str, int]) -> list[str]:
    return [f"Rows left out because {reason}: {count}." for reason, count in missing.items()]
