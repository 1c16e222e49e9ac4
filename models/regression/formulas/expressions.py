"""Arithmetic on columns, read with R's precedence into a tree. The user's text is never run."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuebank.errors import suggestion
from cuebank.models.arrays import Floats

MOST_OPERATIONS = 100  # in one expression

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda values: values,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "center": lambda values: values - np.mean(values),
    "scale": lambda values: (values - np.mean(values)) / np.std(values, ddof=1),
    # Smithson and Verkuilen's way to move proportions of exactly 0 and 1 inside those bounds.
    "squeeze": lambda values: (values * (np.size(values) - 1) + 0.5) / np.size(values),
}
COMPARISONS: dict[str, Callable[..., Any]] = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
# How tightly each operator binds. As in R, -x^2 is -(x^2), and a^b^c is a^(b^c).
_RANKS = {**dict.fromkeys(COMPARISONS, 1), "+": 2, "-": 2, "*": 3, "/": 3, "^": 5}
_SIGN_RANK, _ATOM_RANK = 4, 6

# A predictor's name, such as emd@8-11 or relret@mixed:obj, is one name.
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))
      |`(?P<quoted>[^`]+)`
      |(?P<name>[^\W\d][\w.]*(?:@(?:[\w.]+(?:-\d+)?(?::[\w-]+)+|\d+-\d+(?![\w.])|[\w.]+))?)
      |(?P<sign>\*\*|[<>=!]=|\S)
      |(?P<end>$))""",
    re.VERBOSE,
)


class ExpressionError(Exception):
    """Its message is a clause, which the caller puts in a sentence about the whole text."""


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Operation:
    operator: str
    operands: tuple["Expression", ...]  # two, or one after a minus sign


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Expression", ...]
    options: tuple[tuple[str, "Expression"], ...] = ()  # the arguments that were given by name


Expression = Column | Number | Operation | Call


class Reader:
    """Reads expressions from a place in a text, and keeps the place that it has reached."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at, self._operations = text, at, 0

    def expression(self, least_rank: int = 0) -> Expression:
        left = self._signed()
        while (rank := _RANKS.get(operator := self._next_sign(), -1)) >= least_rank:
            self._take_operator()
            left = Operation(operator, (left, self.expression(rank + (operator != "^"))))
            if operator in COMPARISONS and self._next_sign() in COMPARISONS:
                raise ExpressionError("a comparison has only two sides")
        return left

    def atom(self) -> Expression:
        """A number, a column, a call or an expression in brackets."""
        token = self._peek()
        if token["end"] is not None or token["sign"] not in (None, "("):
            raise self.unexpected()
        self.at = token.end()
        if token["number"]:
            if not np.isfinite(value := float(token["number"])):
                raise ExpressionError("a number is too large")
            return Number(value)
        if token["sign"]:
            self._count()
            inner = self.expression()
            self._close()
            return inner
        if token["name"] and self.takes("("):
            return self._call(token["name"])
        return Column(token["quoted"] or token["name"])

    def takes(self, sign: str) -> bool:
        """Moves past the sign, if it comes next."""
        if is_next := self._next_sign() == sign:
            self.at = self._peek().end()
        return is_next

    def unexpected(self) -> ExpressionError:
        token, rest = self._peek(), self.text[self.at :].strip()
        if not rest:
            return ExpressionError("it ends where a value or a closing bracket should follow")
        if token["sign"] is None:
            return ExpressionError(
                "two terms have no operator between them (a name with spaces needs `backticks`)"
            )
        return ExpressionError(f"'{rest[:40]}' is unexpected (an unusual name goes in `backticks`)")

    def _signed(self) -> Expression:
        if (sign := self._next_sign()) not in ("+", "-"):
            return self.atom()
        self._take_operator()
        operand = self.expression(_SIGN_RANK)
        return Operation("-", (operand,)) if sign == "-" else operand

    def _call(self, function: str) -> Call:
        self._count()
        arguments: list[Expression] = []
        options: list[tuple[str, Expression]] = []
        while self.takes(",") if arguments or options else self._next_sign() != ")":
            argument = self.expression()
            if isinstance(argument, Column) and self.takes("="):
                options.append((argument.name, self.expression()))
            else:
                arguments.append(argument)
        self._close()
        return Call(function, tuple(arguments), tuple(options))

    def _close(self) -> None:
        if not self.takes(")"):
            raise self.unexpected()

    def _peek(self) -> re.Match[str]:
        token = _TOKEN.match(self.text, self.at)
        assert token  # any character is a sign
        return token

    def _next_sign(self) -> str:
        sign = self._peek()["sign"] or ""
        return {"**": "^", "−": "-"}.get(sign, sign)

    def _take_operator(self) -> None:
        self._count()
        self.at = self._peek().end()

    def _count(self) -> None:
        self._operations += 1
        if self._operations > MOST_OPERATIONS:
            raise ExpressionError(
                f"an expression has more than {MOST_OPERATIONS} operations, which is the limit"
            )


def arguments_of(call: Call, *names: str) -> dict[str, Expression]:
    """By the names of the function's parameters, matched as R does. The first must be given."""
    given = dict(call.options)
    free = [name for name in names if name not in given]
    is_known = given.keys() <= set(names) and len(given) == len(call.options)
    given |= dict(zip(free, call.arguments, strict=False))
    if not is_known or len(call.arguments) > len(free) or names[0] not in given:
        takes = f"the arguments {', '.join(names)}" if names[1:] else "one value and nothing else"
        raise ExpressionError(f"{call.function}() takes {takes}")
    return given


def truth(given: Mapping[str, Expression], name: str, default: bool) -> bool:
    match given.get(name):
        case None:
            return default
        case Column("TRUE" | "True" | "T" | "FALSE" | "False" | "F" as word):
            return word.startswith("T")
    raise ExpressionError(f"{name} is TRUE or FALSE")


def checked(expression: Expression) -> Expression:
    """With every call known, and rewritten so that it has one argument."""
    if isinstance(expression, Operation):
        return Operation(expression.operator, tuple(map(checked, expression.operands)))
    if not isinstance(expression, Call):
        return expression
    function = expression.function
    if function not in FUNCTIONS:
        hint = suggestion(function, [*FUNCTIONS, "factor", "poly"])
        raise ExpressionError(f"it calls the unknown function '{function}' ({hint})")
    others = {"log": ["base"], "scale": ["center", "scale"]}.get(function, [])
    given = arguments_of(expression, "x", *others)
    inner = checked(given["x"])
    if not truth(given, "center", True):
        raise ExpressionError("scale() always centres")
    if not truth(given, "scale", True):
        function = "center"
    if (base := given.get("base")) in (Number(2), Number(10)):
        function = "log2" if base == Number(2) else "log10"
    elif base is not None:
        ratio = Operation("/", (Call("log", (inner,)), Call("log", (checked(base),))))
        return Call("I", (ratio,))
    return Call(function, (inner,))


def nodes(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Operation | Call):
        inner = expression.operands if isinstance(expression, Operation) else expression.arguments
        for part in inner:
            yield from nodes(part)


def evaluate(expression: Expression, columns: Mapping[str, Floats]) -> Floats:
    """Of a `checked` expression. A row in which any step is undefined or infinite gives NaN."""
    match expression:
        case Column(name):
            return columns[name]
        case Number(value):
            return np.asarray(value, dtype=np.float64)
        case Call(function, parts):
            operate = FUNCTIONS[function]
        case Operation(operator, parts):
            operate = (_ARITHMETIC | COMPARISONS)[operator] if parts[1:] else np.negative
    operands = [evaluate(part, columns) for part in parts]
    is_defined = np.isfinite(np.broadcast_arrays(*operands)).all(axis=0)
    with np.errstate(all="ignore"):
        # A stand-in keeps one undefined row from spoiling a mean, and so hiding which row it is.
        values = operate(*(np.where(is_defined, operand, 1.0) for operand in operands))
    return np.where(is_defined & np.isfinite(values), values, np.nan)


def written(
    expression: Expression,
    column: Callable[[str], str] = str,
    functions: Mapping[str, str] | None = None,
) -> str:
    """As R prints it. `column` spells a column's name, and `functions` renames functions.

    >>> written(Reader("-(a+b)**2 / (1000*log(x+1))").expression())
    '-(a + b)^2/(1000 * log(x + 1))'
    """

    def part(inner: Expression, least_rank: int = 0) -> str:
        text = written(inner, column, functions)
        return text if _rank(inner) >= least_rank else f"({text})"

    match expression:
        case Column(name):
            return column(name)
        case Number(value):
            return repr(float(value)).removesuffix(".0")
        case Call(function, arguments):
            return f"{(functions or {}).get(function, function)}({', '.join(map(part, arguments))})"
    operator, rank, (left, *others) = expression.operator, _rank(expression), expression.operands
    if not others:
        return f"-{part(left, rank + 1)}"
    left_rank = rank + (operator == "^" or operator in COMPARISONS)
    joint = operator if operator in "/^" else f" {operator} "
    return f"{part(left, left_rank)}{joint}{part(others[0], rank + (operator != '^'))}"


def _rank(expression: Expression) -> int:
    if not isinstance(expression, Operation):
        return _ATOM_RANK
    return _RANKS[expression.operator] if expression.operands[1:] else _SIGN_RANK
