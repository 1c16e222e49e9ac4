"""lme4-style formulas, read without ever evaluating the user's text.

Each variable is replaced by a placeholder (`v0`, `v1`, ...), so what reaches formulaic's term
algebra holds nothing but placeholders, digits and operators.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from cuebank.errors import InputError, shortened, suggestion

TRANSFORMS: dict[str, Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "center": lambda values: values - values.mean(),
    "scale": lambda values: (values - values.mean()) / values.std(ddof=1),
}
AS_FACTOR = ("factor", "as.factor", "C")
LONGEST = 5000  # characters
DEEPEST = 20  # brackets

_VARIABLE = re.compile(
    r"""(?P<calls>(?:[^\W\d][\w.]*\s*\(\s*)*)
        (?:`(?P<quoted>[^`]+)`
          |(?P<bare>[^\W\d][\w.]*(?:@(?:\d+-\d+(?![\w.])|[\w.]+))?))""",
    re.VERBOSE,
)
# Elsewhere a colon is an interaction, but in an outcome it can only be part of a predictor's name.
_OUTCOME_WITH_VARIANT = re.compile(r"^([\w.(\s]*?)(\w+@[\w.-]+(?::[\w-]+)+)(?=[\s)]*~)")
_SYMBOL = re.compile(r"\|\||\*\*|[0-9]+(?![\w.])|[~+\-*:/^()|]")
# formulaic would multiply a column by the 2 in 2:x, and keep its name.
_STRAY_NUMBER = re.compile(r"(?<![\^v\d])(?![01]\b)\d|\^(?![1-9]\d?\b)|\^\d+\^")
_CLOSING = re.compile(r"\s*\)")
_BAR_TERM = re.compile(r"(?:^|\+)\(((?:[^()|]|\([^()|]*\))+)(\|\|?)([^()|]+)\)(?=$|[+-])")


@dataclass(frozen=True)
class Variable:
    """A column, inside any functions that the formula applies to it (outermost first)."""

    column: str
    functions: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        calls = "".join(f"{name}(" for name in self.functions)
        return f"{calls}{self.column}{')' * len(self.functions)}"

    @property
    def is_declared_factor(self) -> bool:
        return any(name in AS_FACTOR for name in self.functions)


@dataclass(frozen=True)
class GroupTerm:
    """One `(effects | grouping)`."""

    effects: str
    grouping: tuple[Variable, ...]
    correlated: bool


@dataclass(frozen=True)
class Formula:
    text: str
    variables: dict[str, Variable]
    outcome: Variable
    fixed: str
    groups: tuple[GroupTerm, ...]

    def variables_in(self, terms: str) -> dict[str, Variable]:
        return {name: self.variables[name] for name in re.findall(r"v\d+", terms)}

    @property
    def predictors(self) -> dict[str, Variable]:
        return self.variables_in(" ".join([self.fixed, *(term.effects for term in self.groups)]))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(variable.column for variable in self.variables.values()))


def parse_formula(text: str) -> Formula:
    """Read a formula.

    >>> formula = parse_formula("log(rt) ~ length + (1|reader)")
    >>> formula.outcome.label, formula.columns
    ('log(rt)', ['rt', 'length', 'reader'])
    >>> parse_formula("log(relret@mixed:obj) ~ a:b").columns
    ['relret@mixed:obj', 'a', 'b']
    """
    if len(text) > LONGEST:
        raise too_large(text, LONGEST, "characters")
    if max(accumulate((sign == "(") - (sign == ")") for sign in text), default=0) > DEEPEST:
        raise too_large(text, DEEPEST, "brackets within each other")
    skeleton, variables = _skeleton(_OUTCOME_WITH_VARIANT.sub(r"\1`\2`", text))
    if _STRAY_NUMBER.search(skeleton):
        raise formula_error(text, "a number is 0 or 1, or an order of interaction, as in (a+b+c)^2")
    outcome, tilde, right = skeleton.partition("~")
    if not tilde or "~" in right or outcome not in variables or not right:
        raise formula_error(text, "it needs one outcome, a ~ and at least one term")
    if variables[outcome].is_declared_factor or re.search(rf"{outcome}\b", right):
        raise formula_error(text, "the outcome must be a number, and cannot predict itself")
    groups = [
        GroupTerm(effects, grouping, correlated=bar == "|")
        for effects, bar, groupings in _BAR_TERM.findall(right)
        for grouping in _groupings(groupings, variables, text)
    ]
    fixed = _BAR_TERM.sub("", right).removeprefix("+") or "1"
    if "|" in fixed:
        raise formula_error(text, "a term with | is added in brackets of its own")
    return Formula(text, variables, variables[outcome], fixed, tuple(groups))


def formula_error(text: str, reason: str) -> InputError:
    return InputError(
        f"Cannot read the formula '{shortened(text)}': {reason}. "
        "Write it like 'y ~ condition + (1|item)'."
    )


def too_large(text: str, limit: int, things: str) -> InputError:
    return InputError(
        f"The formula '{shortened(text)}' has more than {limit:,} {things}, which is the limit. "
        "Simplify it."
    )


def _skeleton(text: str) -> tuple[str, dict[str, Variable]]:
    placeholders: dict[Variable, str] = {}
    tokens: list[str] = []
    at = 0
    while at < len(text):
        if text[at].isspace():
            at += 1
            continue
        if match := _SYMBOL.match(text, at):
            token, at = match[0].replace("**", "^"), match.end()
        elif match := _VARIABLE.match(text, at):
            variable, at = _variable(match, text)
            token = placeholders.setdefault(variable, f"v{len(placeholders)}")
        else:
            raise formula_error(
                text, f"'{text[at:]}' is unexpected (an unusual column name goes in `backticks`)"
            )
        if tokens and tokens[-1][-1].isdigit() and token[-1].isdigit():
            raise formula_error(
                text,
                "two terms have no operator between them (a name with spaces needs `backticks`)",
            )
        if token == "(" and tokens and tokens[-1][0] == "v":
            raise formula_error(
                text, "a function takes one column, and a bracket needs an operator"
            )
        if token == "*" and tokens[-1:] == ["*"]:
            raise formula_error(text, "its operators or brackets are out of place")
        tokens.append(token)
    return "".join(tokens), {name: variable for variable, name in placeholders.items()}


def _variable(match: re.Match[str], text: str) -> tuple[Variable, int]:
    functions = tuple(re.findall(r"[\w.]+", match["calls"]))
    at = match.end()
    for name in reversed(functions):
        if name not in TRANSFORMS and name not in AS_FACTOR:
            hint = suggestion(name, [*TRANSFORMS, "factor"])
            raise InputError(f"The formula '{text}' calls the unknown function '{name}'. {hint}")
        if name in AS_FACTOR and len(functions) > 1:
            raise formula_error(text, f"{name}() cannot be combined with another function")
        if not (closing := _CLOSING.match(text, at)):
            raise formula_error(text, f"{name}() takes one column and nothing else")
        at = closing.end()
    return Variable(match["quoted"] or match["bare"], functions), at


def _groupings(
    expression: str, variables: dict[str, Variable], text: str
) -> list[tuple[Variable, ...]]:
    """`a:b` is one grouping; `a/b` is `a` and `a:b`."""
    groupings: list[tuple[Variable, ...]] = []
    outer: tuple[Variable, ...] = ()
    for level in expression.split("/"):
        names = level.split(":")
        if any(name not in variables for name in names):
            raise formula_error(text, "after | comes a column, or columns joined by : or /")
        outer += tuple(Variable(variables[name].column) for name in names)
        groupings.append(outer)
    return groupings
