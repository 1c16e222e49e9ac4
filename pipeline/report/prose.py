"""Numbers and lists as they are written in a sentence or a table. A missing number is blank."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from cuebank.models.regression.results.evidence import Estimate  # it imports SciPy

Form = Callable[[float], str]


def number(value: float) -> str:
    """Three significant digits, or a whole number, with a true minus sign."""
    if not value:
        return "0"
    return _formatted(value, ",.0f" if abs(value) >= 99.95 else "#.3g")


def rough(value: float) -> str:
    """Two significant digits, or a whole number."""
    return _formatted(value, ",.0f" if abs(value) >= 9.95 or not value else "#.2g")


def tenths(value: float) -> str:
    return _formatted(value, "z.1f")


def hundredths(value: float) -> str:
    return _formatted(value, "z.2f")


def signed(value: float) -> str:
    return "0" if abs(value) < 0.005 else _formatted(value, "+.2f")


def probability(value: float) -> str:
    if value > 0.999:
        return "> 0.999"
    return "< 0.001" if value < 0.001 else _formatted(value, ".3f")


def percent(share: float) -> str:
    """Never rounded to all or none."""
    return _formatted(min(max(share, 0.01), 0.99) if 0 < share < 1 else share, ".0%")


def _formatted(value: float, specification: str) -> str:
    return "" if math.isnan(value) else format(value, specification).replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else f'{noun}s'}"


def joined(names: Iterable[str], conjunction: str = "and") -> str:
    listed = list(names)
    return f" {conjunction} ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


def sentences(*parts: str) -> str:
    """Those that are not empty, one after another."""
    return " ".join(filter(None, parts))


def capitalised(text: str) -> str:
    """A name such as `rt` is left as it is; a phrase that opens with an article is not."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "a ")) else text


def interval(estimate: "Estimate") -> str:
    return bracketed(estimate.mean, estimate.lower, estimate.upper)


def bracketed(mean: float, lower: float, upper: float, form: Form = number, unit: str = "") -> str:
    return sentences(form(mean), unit, bounds(lower, upper, form))


def bounds(lower: float, upper: float, form: Form = number) -> str:
    return "" if math.isnan(lower) else f"[{form(lower)}, {form(upper)}]"


def cells(values: "pd.Series[float]", form: Form = number) -> list[str]:
    """A column of a table."""
    return list(map(form, _floats(values)))


def intervals(table: pd.DataFrame, form: Form = number, columns: str = "{}") -> list[str]:
    """A column of a table, from `lower` and `upper`, whose names have the pattern `columns`."""
    lower, upper = (_floats(table[columns.format(end)]) for end in ("lower", "upper"))
    return [bounds(low, high, form) for low, high in zip(lower, upper, strict=True)]


def _floats(values: "pd.Series[float]") -> list[float]:
    return [math.nan if pd.isna(value) else value for value in values.tolist()]


def first_of_each(labels: Iterable[str]) -> list[str]:
    """A column of a table, blank where a label repeats the one above it."""
    every = list(labels)
    above = ["", *every]
    return [label if label != above[row] else "" for row, label in enumerate(every)]
