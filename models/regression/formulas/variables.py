"""A variable of a formula: a column, or the numbers that are computed from columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.regression.formulas.expressions import (
    Call,
    Column,
    Expression,
    ExpressionError,
    Number,
    Operation,
    arguments_of,
    checked,
    evaluate,
    nodes,
    truth,
    written,
)

AS_FACTOR = ("factor", "as.factor", "C")
HIGHEST_DEGREE = 12  # of a polynomial


@dataclass(frozen=True)
class Power:
    """One column of `poly(x, highest)`."""

    degree: int
    highest: int
    is_raw: bool


@dataclass(frozen=True)
class Variable:
    expression: Expression
    is_declared_factor: bool = False
    power: Power | None = None

    @property
    def label(self) -> str:
        text = written(self.expression)
        if power := self.power:
            raw = ", raw" if power.is_raw else ""
            return f"poly({text}, {power.highest}{raw}){power.degree}"
        return f"factor({text})" if self.is_declared_factor else text

    @property
    def columns(self) -> list[str]:
        names = (node.name for node in nodes(self.expression) if isinstance(node, Column))
        return list(dict.fromkeys(names))

    @property
    def column(self) -> str:
        """The first of its columns."""
        return self.columns[0]

    @property
    def is_column(self) -> bool:
        """Whether it is a column as it stands, with nothing computed."""
        return isinstance(self.expression, Column) and self.power is None

    @property
    def has_arithmetic(self) -> bool:
        """If so, it may fall as its column rises, as 1/rt does."""
        return any(isinstance(node, Operation) for node in nodes(self.expression))

    def values(self, rows: pd.DataFrame) -> Floats:
        """Its numbers. A row in which it is undefined is refused, by its label in the index."""
        values = evaluate(self.expression, self._cells(rows))
        if (bad := np.isnan(values)).any():
            first = int(bad.argmax())
            cells = " and ".join(f"'{name}' is {rows[name].iloc[first]:g}" for name in self.columns)
            raise InputError(
                f"Row {rows.index[first]}: {self.label} is undefined, because {cells} (rows "
                f"affected: {bad.sum()}). Leave such rows out with --where, or empty those cells."
            )
        return self._raised(values, self.power) if self.power else values

    def varying_values(self, rows: pd.DataFrame) -> Floats:
        """The same, unless they are all equal."""
        cells = self._cells(rows)
        if len(cells) == 1 and np.ptp(only := cells[self.column]) == 0:
            raise InputError(f"'{self.column}' is {only[0]:g} in every row, so nothing varies.")
        if np.ptp(values := self.values(rows)) == 0:
            raise InputError(f"{self.label} is {values[0]:g} in every row, so nothing varies.")
        return values

    def _cells(self, rows: pd.DataFrame) -> Mapping[str, Floats]:
        return {name: rows[name].to_numpy(np.float64) for name in self.columns}

    def _raised(self, values: Floats, power: Power) -> Floats:
        if (distinct := len(np.unique(values))) <= power.highest:
            raise InputError(
                f"{written(self.expression)} has {distinct} different values, which is too few "
                f"for a polynomial of degree {power.highest}. Lower the degree."
            )
        if not power.is_raw:
            return orthogonal_polynomials(values, power.degree)[:, -1]
        if np.abs(values).max() > 1e100 ** (1 / power.degree):
            raise InputError(f"{self.label} is too large to compute. Leave out raw = TRUE.")
        return values**power.degree


def variables_of(expression: Expression) -> list[Variable]:
    """What one term of a formula stands for. Only `poly()` stands for several variables."""
    match expression:
        case Call(function) if function in AS_FACTOR:
            if not isinstance(inner := arguments_of(expression, "x")["x"], Column):
                raise ExpressionError(f"{function}() takes one column and nothing else")
            return [Variable(inner, is_declared_factor=True)]
        case Call("poly"):
            given = arguments_of(expression, "x", "degree", "raw")
            degree = given.get("degree", Number(1))
            if not isinstance(degree, Number) or degree.value not in range(1, HIGHEST_DEGREE + 1):
                raise ExpressionError(f"poly() takes a degree from 1 to {HIGHEST_DEGREE}")
            inner, highest = computed(given["x"]).expression, int(degree.value)
            powers = [Power(n + 1, highest, truth(given, "raw", False)) for n in range(highest)]
            return [Variable(inner, power=power) for power in powers]
    return [computed(expression)]


def computed(expression: Expression) -> Variable:
    """A variable that is one column, or one number in each row."""
    for node in nodes(expression):
        if isinstance(node, Call) and node.function in (*AS_FACTOR, "poly"):
            raise ExpressionError(
                f"{node.function}() makes a predictor, and cannot be combined with another "
                "function or be the outcome"
            )
    variable = Variable(checked(expression))
    if not variable.columns:
        raise ExpressionError(f"{variable.label} names no column")
    return variable


def orthogonal_polynomials(values: Floats, highest: int) -> Floats:
    """A column of unit length for each degree from 1, as R's `poly` and `contr.poly` give them."""
    powers = np.vander((values - values.mean()) / values.std(), highest + 1, increasing=True)
    columns, triangle = np.linalg.qr(powers)
    return (columns * np.sign(np.diag(triangle)))[:, 1:]
