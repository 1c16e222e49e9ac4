"""The order of a factor's levels, kept when the tables of several files are joined."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from cuebank.storage.tables.table import Table, cell_text, spelling


class Factor(NamedTuple):
    """A column whose levels have an order that someone chose, which decides its contrasts."""

    column: str
    levels: tuple[str, ...]
    is_ordered: bool  # as R means it; the levels of another factor may still be arranged


def factors_of(table: Table) -> list[Factor]:
    return [
        Factor(str(name), tuple(levels), bool(column.cat.ordered))
        for name, column in table.frame.items()
        if column.dtype == "category" and (levels := table.level_order(str(name)))
    ]


def common_factors(columns: Iterable[str], files: Collection[Sequence[Factor]]) -> list[Factor]:
    """The columns that are factors in every file, in the order of a file that has all levels."""
    by_column = [{spelling(factor.column): factor for factor in file} for file in files]
    common = []
    for column in columns:
        if all(spelling(column) in file for file in by_column):
            factors = [file[spelling(column)] for file in by_column]
            fullest = max(factors, key=lambda factor: len(factor.levels))
            if all(set(factor.levels) <= set(fullest.levels) for factor in factors):
                common.append(fullest._replace(column=column))
    return common


def with_factors(whole: Table, factors: Iterable[Factor]) -> Table:
    columns = {
        name: pd.Categorical(_labels(whole.frame[name]), levels, is_ordered)
        for name, levels, is_ordered in factors
    }
    return replace(whole, frame=whole.frame.assign(**columns), arranged=tuple(columns))


def with_level_orders(whole: Table, tables: Iterable[Table]) -> Table:
    """With all rows at hand, one file's factor can also order a column that others have as text."""
    found = [factor for table in tables for factor in factors_of(table)]
    fullest = {whole.column(f.column): f for f in sorted(found, key=lambda f: len(f.levels))}
    factors = (
        factor._replace(column=name)
        for name, factor in fullest.items()
        if _labels(whole.frame[name]).dropna().isin(factor.levels).all()
    )
    return with_factors(whole, factors)


def _labels(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return column.map(lambda cell: cell_text(cell).strip() or None)
