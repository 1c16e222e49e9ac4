"""A user's own contrasts, written as in `attraction: d - c; grammar: (a + b)/2 - (c + d)/2`."""

import re
from collections.abc import Sequence

import numpy as np

from cuebank.errors import InputError, shortened, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.regression.formulas.expressions import (
    Column,
    Expression,
    ExpressionError,
    Number,
    Operation,
    Reader,
)
from cuebank.models.regression.formulas.levels import match_level

LONGEST = 20_000  # characters, for all the hypotheses about one factor

_NAME = re.compile(r"\s*(\w[\w.-]*)\s*[:=]")
_NOT_LINEAR = "a hypothesis is a weighted sum of levels"


def is_hypotheses(coding: str) -> bool:
    return ":" in coding or "=" in coding


def read_hypotheses(text: str) -> dict[str, Expression]:
    """By name. As in R's hypr, `a ~ b` is `a - b`."""
    if len(text) > LONGEST:
        raise _unreadable(text, f"they have more than {LONGEST:,} characters, which is the limit")
    hypotheses: dict[str, Expression] = {}
    at = 0
    while text[at:].strip():
        if not (name := _NAME.match(text, at)):
            raise _unreadable(text, "each begins with a name and a colon")
        if name[1].casefold() in map(str.casefold, hypotheses):
            raise _unreadable(text, f"two are named '{name[1]}'")
        reader = Reader(text, name.end())
        try:
            hypothesis = reader.expression()
            if reader.takes("~"):
                hypothesis = Operation("-", (hypothesis, reader.expression()))
            if not (reader.takes(";") or reader.takes(",")) and text[reader.at :].strip():
                raise reader.unexpected()
        except ExpressionError as error:
            raise _unreadable(text, str(error)) from None
        hypotheses[name[1]], at = hypothesis, reader.at
    return hypotheses


def hypothesis_weights(text: str, levels: Sequence[str], column: str) -> dict[str, Floats]:
    """For each hypothesis, the weight of each level's mean."""
    found = {}
    for name, hypothesis in read_hypotheses(text).items():
        try:
            with np.errstate(all="ignore"):
                weights = _linear(hypothesis, levels)
            if not np.isfinite(weights).all() or weights[-1] or not weights.any():
                raise ExpressionError(_NOT_LINEAR)
        except ExpressionError as error:
            is_plain = all(level.replace(".", "_").isidentifier() for level in levels)
            reason = str(error) if str(error).endswith((".", "?")) else f"{error}."
            hint = "" if is_plain else " Put a level that is no plain name in `backticks`."
            raise InputError(
                f"Cannot use the hypothesis '{name}' about '{column}': {reason}{hint}"
            ) from None
        found[name] = weights[:-1]
    return found


def _linear(expression: Expression, levels: Sequence[str]) -> Floats:
    """The weight of each level, and then a constant."""
    units = np.eye(len(levels) + 1)
    match expression:
        case Number(value):
            return value * units[-1]
        case Column(name):
            if (level := match_level(name, levels)) is None:
                raise ExpressionError(f"'{name}' is not a level. {suggestion(name, levels)}")
            return units[levels.index(level)]
        case Operation("-", (operand,)):
            return -_linear(operand, levels)
        case Operation(operator, (first, second)):
            left, right = _linear(first, levels), _linear(second, levels)
            if operator in ("+", "-"):
                return left + right if operator == "+" else left - right
            if operator in ("*", "/") and not right[:-1].any():
                return left * right[-1] if operator == "*" else left / right[-1]
            if operator == "*" and not left[:-1].any():
                return left[-1] * right
    raise ExpressionError(_NOT_LINEAR)


def _unreadable(text: str, reason: str) -> InputError:
    return InputError(
        f"Cannot read the hypotheses '{shortened(text)}': {reason}. Write them like "
        "'attraction: d - c; grammar: (a + b)/2 - (c + d)/2'."
    )
