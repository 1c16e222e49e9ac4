"""The columns of a design matrix, each a product of covariates and of factors' codes."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.arrays import Floats
from cuebank.models.regression.formulas.contrasts import Factor
from cuebank.models.regression.formulas.formula import Formula
from cuebank.models.regression.formulas.terms import spelt_out

_PART = re.compile(r"(v\d+)(?:\[(T\.)?(\d+)\])?")


class Part(NamedTuple):
    """A covariate, one of a factor's contrasts, or the indicator of one of its levels."""

    placeholder: str
    contrast: int | None = None
    level: int | None = None


Product = tuple[Part, ...]  # empty for the intercept


def products_of(terms: str, formula: Formula, factors: Mapping[str, Factor]) -> list[Product]:
    """formulaic decides where a factor needs its contrasts, and where all of its levels."""
    row = {
        name: pd.Categorical([0], range(len(factors[name].levels))) if name in factors else [1.0]
        for name in formula.variables_in(terms)
    }
    built = spelt_out(terms, formula.text).get_model_matrix(
        pd.DataFrame(row, index=[0]), output="numpy", context={}
    )

    def parts(name: str, is_contrast: str, level: str) -> list[Part]:
        if not level:
            return list(map(Part, formula.placeholders(name)))
        return [Part(name, int(level) - 1) if is_contrast else Part(name, level=int(level))]

    return [
        column
        for name in built.model_spec.column_names
        for column in product(*(parts(*found) for found in _PART.findall(name)))
    ]


def label_of(column: Product, formula: Formula, factors: Mapping[str, Factor]) -> str:
    def label(part: Part) -> str:
        if (factor := factors.get(part.placeholder)) is None:
            return formula.variables[part.placeholder].label
        if part.level is not None:
            return f"{factor.column}[{factor.levels[part.level]}]"
        return factor.term(factor.contrasts[part.contrast or 0])

    return ":".join(map(label, column))


def factor_codes(
    columns: Sequence[Product],
    factors: Mapping[str, Factor],
    levels: Mapping[str, NDArray[np.intp]],
    rows: int,
) -> Floats:
    """The columns with every covariate at 1. `levels` has each row's level of each factor."""
    codes = np.ones((rows, len(columns)), order="F")
    for place, column in enumerate(columns):
        for name, contrast, level in column:
            if contrast is not None:
                codes[:, place] *= factors[name].codes[levels[name], contrast]
            elif level is not None:
                codes[:, place] *= levels[name] == level
    return codes


def covariates_of(columns: Sequence[Product]) -> list[frozenset[str]]:
    return [
        frozenset(part.placeholder for part in column if part == Part(part.placeholder))
        for column in columns
    ]
