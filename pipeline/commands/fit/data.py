"""The rows and columns that one fit uses, typed, with everything left out counted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing, suggestion
from cuebank.models.regression.design import Specification, in_order, match_level
from cuebank.models.regression.formula import Formula, parse_formula
from cuebank.pipeline.commands.fit.cautions import cautions, check_columns
from cuebank.pipeline.commands.fit.missing import levels_or_missing
from cuebank.storage.tables.numbers import MISSING, TRUTH
from cuebank.storage.tables.table import Table, spelling

Value = TypeVar("Value")


@dataclass(frozen=True)
class FitData:
    frame: pd.DataFrame  # complete rows: floats for numbers, text for factors and groups
    specification: Specification  # its columns named as in the formula
    dropped: dict[str, int]  # rows, by reason
    missing: dict[str, int]  # those of them that were not asked to be left out
    notes: list[str]
    outcome_levels: list[str]  # if the outcome was given as labels, those counted as 0 and as 1


def stacked(table: Table, columns: Sequence[str]) -> Table:
    """Each row once for each of `columns`, with its name as `predictor` and its cell as `value`."""
    copies = [table.frame.assign(predictor=c, value=table.frame[table.column(c)]) for c in columns]
    return replace(table, frame=pd.concat(copies)) if copies else table


def select_data(
    table: Table, specification: Specification, where: Mapping[str, Sequence[str]]
) -> FitData:
    """The complete rows that meet `where`, with the formula's columns as numbers or as labels."""
    formula = parse_formula(specification.formula)
    outcome, baseline = formula.outcome.column, dict(specification.baseline)
    failure = None
    if specification.family == "bernoulli":
        named = [name for name in baseline if spelling(name) == spelling(outcome)]
        failure = baseline.pop(named[0]) if named else None
    specification = replace(
        specification,
        baseline=_by_predictor(baseline, formula, "baseline"),
        coding=_by_predictor(specification.coding, formula, "coding"),
    )
    dropped: dict[str, int] = {}
    for column, values in where.items():
        kept, absent = table.rows_with(column, values)
        if absent or not values:
            value = absent[0] if absent else ""
            hint = suggestion(value, set(table.texts(column)))
            raise InputError(f"{table.source} has no row with {column}={value}. {hint}")
        dropped[f"{column} is not {' or '.join(values)}"] = int((~kept).sum())
        table = replace(table, frame=table.frame[kept])

    numbers, outcome_levels = _outcome(table, outcome, specification.family, failure)
    typed = {
        column: _typed(table, column, formula, specification, where)
        for column in formula.columns
        if column != outcome
    }
    frame = pd.DataFrame({outcome: numbers, **typed}, index=table.frame.index)
    missing: dict[str, int] = {}
    for column in formula.columns:
        present = frame[column].notna()
        if not present.any():
            raise InputError(f"{table.source}: no row is left that has a value for '{column}'.")
        if not present.all():
            missing[f"{column} is missing"] = int((~present).sum())
        frame = frame[present]
    dropped = {reason: count for reason, count in dropped.items() if count} | missing
    check_columns(frame, formula, specification, table.source)
    notes = cautions(frame, formula, specification)
    if outcome_levels and [TRUTH.get(level.lower()) for level in outcome_levels] != [0, 1]:
        zero, one = outcome_levels
        notes.append(
            f"The outcome '{outcome}' counts '{one}' as 1 and '{zero}' as 0, so a positive "
            f"coefficient makes '{one}' more likely. To reverse that, make '{one}' the baseline "
            f"of '{outcome}'."
        )
    return FitData(frame, specification, dropped, missing, notes, outcome_levels)


def _outcome(
    table: Table, column: str, family: str, failure: str | None
) -> tuple[np.ndarray, list[str]]:
    """The outcome as numbers and, if it has two labels, those that count as 0 and as 1.

    As in R's glmer, the first level counts as 0, unless `failure` names the other.
    """
    values = table.frame[table.column(column)]
    if failure is None and table.looks_numeric(column):
        return table.numbers(column, TRUTH), []
    cells = pd.Series(table.texts(column), dtype=object)
    cells = cells.mask(cells.str.lower().isin(MISSING))
    spellings = {cell.casefold(): cell for cell in cells.dropna().unique()[::-1]}
    levels = in_order(list(spellings.values()))
    if family != "bernoulli" or len(levels) != 2:
        if set(spellings) <= {*TRUTH, "0", "1"}:
            return table.numbers(column, TRUTH), []
        if family == "bernoulli":
            raise InputError(
                f"{table.source}: a Bernoulli outcome has two values, but '{column}' has "
                f"{len(levels)}: {listing(levels, 5)}. Correct the cells, or empty those that "
                "are missing."
            )
        remedy = "; for an outcome with two labels, choose the family bernoulli"
        return table.numbers(column, TRUTH, remedy if len(levels) == 2 else ""), []

    if failure is None and set(spellings) <= TRUTH.keys():
        levels.sort(key=lambda level: TRUTH[level.lower()])
    elif failure is None and isinstance(values.dtype, pd.CategoricalDtype):
        matches = (match_level(str(category), levels) for category in values.cat.categories)
        failure = next(filter(None, matches), None)
    if failure is not None:
        if (first := match_level(failure, levels)) is None:
            hint = suggestion(failure, levels)
            raise InputError(f"The baseline '{failure}' is not a level of '{column}'. {hint}")
        levels.sort(key=lambda level: level != first)
    codes = {level.casefold(): float(code) for code, level in enumerate(levels)}
    return cells.str.casefold().map(codes).to_numpy(float), levels


def _by_predictor(given: Mapping[str, Value], formula: Formula, option: str) -> dict[str, Value]:
    columns = {spelling(v.column): v.column for v in formula.predictors.values()}
    for name in given:
        if spelling(name) not in columns:
            raise InputError(
                f"A {option} is given for '{name}', which is not a predictor in '{formula.text}'."
            )
    return {columns[spelling(name)]: value for name, value in given.items()}


def _typed(
    table: Table,
    column: str,
    formula: Formula,
    specification: Specification,
    where: Mapping[str, Sequence[str]],
) -> "np.ndarray | pd.api.extensions.ExtensionArray":
    values = table.frame[table.column(column)]
    uses = [v for v in formula.predictors.values() if v.column == column]
    must_be_number = any(v.functions and not v.is_declared_factor for v in uses)
    must_be_factor = (
        any(variable.is_declared_factor for variable in uses)
        or column in {**specification.baseline, **specification.coding}
        or (isinstance(values.dtype, pd.CategoricalDtype) and not must_be_number)
    )
    if must_be_factor and (must_be_number or len(uses) > 1):
        raise InputError(f"'{column}' is used both as a number and as a factor. Choose one.")
    if uses and not must_be_factor and (must_be_number or table.looks_numeric(column)):
        remedy = f"; for a column of labels write factor({column})"
        return table.numbers(column, {}, remedy)
    named = [value for name in where if spelling(name) == spelling(column) for value in where[name]]
    if column in specification.baseline:
        named.append(specification.baseline[column])
    return pd.array(levels_or_missing(table, column, named), dtype="str")


def left_out_notes(missing: Mapping[str, int]) -> list[str]:
    return [f"Rows left out because {reason}: {count}." for reason, count in missing.items()]
