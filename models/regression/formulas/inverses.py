"""The inverse of the arithmetic in a formula's outcome, such as from `-1000/rt` back to `rt`."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.regression.formulas.expressions import (
    Call,
    Column,
    Expression,
    Operation,
    evaluate,
    nodes,
)
from cuebank.models.regression.formulas.variables import Variable

LARGEST = 1e100  # which a vague prior passes on a logarithmic scale
_LINEAR = ("I", "center", "scale", "squeeze")


class Step(NamedTuple):
    """The inverse of one operation, and that inverse's derivative."""

    undo: Callable[[Floats], Floats]
    slope: Callable[[Floats], Any]


def _linear(slope: float, offset: float = 0.0) -> Step:
    return Step(lambda y: slope * y + offset, lambda _: slope)


def _exponential(base: float) -> Step:
    return Step(lambda y: base**y, lambda y: np.log(base) * base**y)


def _power(power: float, factor: float = 1.0) -> Step:
    """It keeps the sign, so that a simulation which is out of range stays so."""
    return Step(
        lambda y: factor * np.sign(y) * np.abs(y) ** power,
        lambda y: factor * power * np.abs(y) ** (power - 1),
    )


INVERSES = {
    "log": _exponential(math.e),
    "log2": _exponential(2.0),
    "log10": _exponential(10.0),
    "log1p": Step(np.expm1, np.exp),
    "exp": Step(lambda y: np.log(y.clip(1 / LARGEST)), np.reciprocal),
    "sqrt": _power(2),
}


def inverse_of(outcome: Variable, rows: pd.DataFrame) -> tuple[Step, ...]:
    """Empty if there is nothing to undo, or if the outcome does not tell its column's value."""
    if _mentions(outcome.expression) > 1:
        return ()
    return tuple(_steps(outcome.expression, {outcome.column: rows[outcome.column].to_numpy(float)}))


def undone(steps: Sequence[Step], values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        for step in steps:
            values = step.undo(values).clip(-LARGEST, LARGEST)
    return values


def _mentions(expression: Expression) -> int:
    return sum(isinstance(node, Column) for node in nodes(expression))


def _steps(expression: Expression, cells: Mapping[str, Floats]) -> list[Step]:
    """From the outermost operation inwards. Empty if one of them is not one-to-one."""
    steps = []
    while isinstance(expression, Call | Operation):
        parts = expression.arguments if isinstance(expression, Call) else expression.operands
        inner = next(filter(_mentions, parts))
        before, after = evaluate(inner, cells), evaluate(expression, cells)
        step = _inverse(expression, before, after)
        if step is None or not np.allclose(step.undo(after), before, atol=1e-6 * np.ptp(before)):
            return []
        steps.append(step)
        expression = inner
    return steps


def _inverse(operation: Call | Operation, before: Floats, after: Floats) -> Step | None:
    match operation:
        case Call(function) if function not in _LINEAR:
            return INVERSES.get(function)
        case Operation("/", (left, _)) if not _mentions(left):
            return _power(-1, float(evaluate(left, {})))
        case Operation("^", (left, _)) if not _mentions(left):
            return None
        case Operation("^", (_, right)):
            return _power(1 / float(evaluate(right, {})))
        case Operation(operator) if operator not in ("+", "-", "*", "/"):
            return None
    low, high = before.argmin(), before.argmax()
    slope = float((before[high] - before[low]) / (after[high] - after[low]))
    return _linear(slope, float(before[low] - slope * after[low]))
