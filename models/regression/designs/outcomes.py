"""A formula's outcome as each family needs it. A value that the family cannot have is refused."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.regression.formulas.expressions import Call
from cuebank.models.regression.formulas.formula import Formula
from cuebank.models.regression.formulas.variables import Variable

MOST_CATEGORIES = 101  # a slider from 0 to 100


@dataclass(frozen=True)
class Outcome:
    values: Floats
    trials: Floats | None = None
    categories: tuple[str, ...] = ()


def check_family(formula: Formula, family: str) -> None:
    if formula.trials and family != "binomial":
        raise InputError(
            f"The outcome counts successes among trials, which the family {family} cannot model. "
            "Choose --family=binomial."
        )


def outcome_of(rows: pd.DataFrame, formula: Formula, family: str, labels: Sequence[str]) -> Outcome:
    """If the outcome has `labels`, its column holds their places, counted from 0."""
    check_family(formula, family)
    variable = formula.outcome
    if family == "lognormal":
        return Outcome(Variable(Call("log", (variable.expression,))).varying_values(rows))
    if formula.trials:
        return _counts(rows, variable, formula.trials)
    values = variable.varying_values(rows)

    def refuse(is_bad: NDArray[np.bool_], rule: str) -> None:
        _refuse(rows, variable.label, values, is_bad, rule)

    match family:
        case "bernoulli" | "binomial":
            refuse(
                ~np.isin(values, (0, 1)),
                "a Bernoulli outcome is 0 or 1. For counts, write cbind(successes, failures) with "
                "the family binomial",
            )
            return Outcome(values, np.ones(len(values)) if family == "binomial" else None)
        case "shifted_lognormal":
            rule = "a shifted log-normal outcome is above 0. Leave such rows out with --where"
            refuse(values <= 0, rule)
        case "beta":
            # Shares that were summed in single precision can pass 1 by a rounding error.
            refuse(abs(values - 0.5) > 0.5 + 1e-6, "a beta outcome is a proportion between 0 and 1")
            refuse(
                (values <= 0) | (values >= 1),
                "a beta outcome lies strictly between 0 and 1. To keep those rows, write "
                f"squeeze({variable.label}), which moves all values slightly towards 0.5. To leave "
                "them out, use --where",
            )
        case "cumulative":
            refuse(values != values.round(), "a cumulative outcome is a rating in whole numbers")
            return _ratings(values, variable, labels)
    return Outcome(values)


def _counts(rows: pd.DataFrame, successes: Variable, total: Variable) -> Outcome:
    counts = []
    for variable in (successes, total):
        values = np.broadcast_to(variable.values(rows), len(rows))
        is_bad = (abs(values - values.round()) > 1e-6) | (values.round() < 0)
        _refuse(rows, variable.label, values, is_bad, "a count is a whole number, and not negative")
        counts.append(values.round() + 0.0)
    hits, trials = counts
    _refuse(rows, successes.label, hits, hits > trials, "that is more than the row has trials")
    _refuse(rows, total.label, trials, trials == 0, "a row needs trials")
    if not hits.any() or (hits == trials).all():
        raise InputError("Every trial has the same result, so nothing varies.")
    return Outcome(hits, trials)


def _ratings(values: Floats, variable: Variable, labels: Sequence[str]) -> Outcome:
    """Only the ratings that occur are categories, since nothing would place other thresholds."""
    ratings, codes = np.unique(values, return_inverse=True)
    if len(ratings) > MOST_CATEGORIES:
        raise InputError(
            f"'{variable.label}' has {len(ratings):,} different values, and the limit for a "
            f"cumulative outcome is {MOST_CATEGORIES}. Choose another family."
        )
    names = (labels[int(rating)] if labels else str(int(rating)) for rating in ratings)
    return Outcome(codes.astype(np.float64), categories=tuple(names))


def _refuse(
    rows: pd.DataFrame, label: str, values: Floats, is_bad: NDArray[np.bool_], rule: str
) -> None:
    if is_bad.any():
        first = int(is_bad.argmax())
        raise InputError(
            f"Row {rows.index[first]}: '{label}' is {values[first]:.10g} (rows affected: "
            f"{is_bad.sum():,}), but {rule}."
        )
