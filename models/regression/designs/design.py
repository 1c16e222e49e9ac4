"""From a formula and a typed table to the matrices of a mixed model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing, suggestion
from cuebank.memory import check_memory
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.centring import Centred, centre, multiply
from cuebank.models.regression.designs.families import DISCRETE, FAMILIES
from cuebank.models.regression.designs.outcomes import outcome_of
from cuebank.models.regression.formulas.columns import (
    Product,
    covariates_of,
    factor_codes,
    label_of,
    products_of,
)
from cuebank.models.regression.formulas.contrasts import Factor, coding_named
from cuebank.models.regression.formulas.formula import (
    Formula,
    formula_error,
    parse_formula,
    too_large,
)
from cuebank.models.regression.formulas.inverses import Step, inverse_of
from cuebank.models.regression.formulas.levels import in_order, in_stated_order, match_level
from cuebank.models.regression.formulas.terms import (
    MOST_COEFFICIENTS,
    spelt_out,
    too_many_coefficients,
)

MOST_LEVELS = 200
MOST_EFFECTS, MOST_CORRELATIONS = 200, 1000  # that vary by group
MOST_CELLS = 200_000_000  # rows times columns
BYTES_A_CELL = 88  # in all the copies of a design that exist at once during a fit
INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Specification:
    """What to fit. `baseline`, `coding` and `levels` are keyed by column."""

    formula: str
    family: str = "gaussian"
    baseline: Mapping[str, str] = field(default_factory=dict)
    coding: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # in their order
    priors: Mapping[str, str] = field(default_factory=dict)  # as the user wrote them

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            hint = suggestion(self.family, FAMILIES)
            raise InputError(f"There is no family '{self.family}'. {hint}")
        for coding in self.coding.values():
            coding_named(coding)


@dataclass(frozen=True)
class Group:
    """Everything that varies by one grouping factor."""

    name: str
    levels: list[str]
    index: NDArray[np.intp]  # each row's level
    terms: list[str]
    matrix: Floats  # rows x terms
    centred: list[Centred]  # for each run of terms that may correlate
    encoding: Sequence[Product] = ()  # what each column of `matrix` is the product of

    @property
    def effect_count(self) -> int:
        return len(self.levels) * len(self.terms)

    @property
    def blocks(self) -> list[int]:
        """The number of terms in each of those runs."""
        return [block.matrix.shape[1] for block in self.centred]


@dataclass(frozen=True)
class Design:
    family: str
    outcome: Floats  # on the scale of the linear predictor, or 0 and 1
    terms: list[str]
    matrix: Floats
    centred: Centred
    groups: list[Group]
    factors: dict[str, Factor]  # those of the fixed effects, by placeholder
    interactions: list[set[str]]  # the placeholders in each fixed term
    means: dict[str, float]  # of the numeric predictors, by placeholder
    encoding: Sequence[Product]  # what each column of `matrix` is the product of
    trials: Floats | None = None  # of a binomial outcome, which counts the successes
    categories: tuple[str, ...] = ()  # of a cumulative outcome, which numbers them from 0
    inverse: tuple[Step, ...] = ()  # from the formula's outcome back to its column


@dataclass(frozen=True)
class _Predictors:
    """By placeholder."""

    formula: Formula
    rows: int
    factors: dict[str, Factor]
    levels: dict[str, NDArray[np.intp]]  # of each factor, in each row
    covariates: dict[str, Floats]

    def matrix(self, terms: str) -> tuple[list[str], Floats, Centred, list[Product]]:
        """The columns' labels, the columns as given and centred, and what they are products of."""
        columns = products_of(terms, self.formula, self.factors)
        labels = [label_of(column, self.formula, self.factors) or INTERCEPT for column in columns]
        codes = factor_codes(columns, self.factors, self.levels, self.rows)
        if not any(names := covariates_of(columns)):
            return labels, codes, Centred.unchanged(codes), columns
        values = {name: self.covariates[name] for name in frozenset().union(*names)}
        return labels, multiply(codes, names, values), centre(codes, names, values), columns


def build_design(data: pd.DataFrame, specification: Specification) -> Design:
    """Build the matrices from complete rows: float columns are numbers, the others factors.

    The index of `data` numbers the rows in messages.
    """
    formula = parse_formula(specification.formula)
    predictors = _Predictors(formula, len(data), {}, {}, {})
    factors = predictors.factors
    for name, variable in formula.predictors.items():
        values = data[variable.column]
        if not variable.is_column or values.dtype.kind == "f":
            predictors.covariates[name] = variable.varying_values(data)
        else:
            factor = factors[name] = factor_of(values, specification)
            predictors.levels[name] = pd.Index(factor.levels).get_indexer(pd.Index(values))

    _check_size(formula, factors, len(data))
    terms, matrix, centred, encoding = predictors.matrix(formula.fixed)
    _check_estimable(terms, centred)
    if specification.family == "cumulative" and () not in encoding:
        raise InputError(
            "The thresholds of a cumulative model are its intercepts. Take 0 or -1 out of the "
            "formula."
        )
    interactions = dict.fromkeys(frozenset(p.placeholder for p in column) for column in encoding)
    fixed = formula.variables_in(formula.fixed)
    labels = specification.levels.get(formula.outcome.column, ())
    outcome = outcome_of(data, formula, specification.family, labels)
    return Design(
        family=specification.family,
        outcome=outcome.values,
        terms=terms,
        matrix=matrix,
        centred=centred,
        groups=_groups(data, predictors, specification.family),
        factors={name: factors[name] for name in fixed if name in factors},
        interactions=list(map(set, interactions)),
        means={n: float(predictors.covariates[n].mean()) for n in fixed if n not in factors},
        encoding=encoding,
        trials=outcome.trials,
        categories=outcome.categories,
        inverse=() if specification.family in DISCRETE else inverse_of(formula.outcome, data),
    )


def factor_of(values: "pd.Series[str]", specification: Specification) -> Factor:
    column = str(values.name)
    levels = in_order(list(values.unique()))
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"'{column}' has {len(levels)} levels, and a factor may have at most {MOST_LEVELS}. "
            f"Give it a random intercept instead: (1|{column})."
        )
    for first, second in pairwise(levels):
        if first.casefold() == second.casefold():
            row = values.index[values == min(first, second, key=lambda v: (values == v).sum())][0]
            raise InputError(
                f"Row {row}: '{column}' has both '{first}' and '{second}'. Spell them alike if "
                "they are one condition, or rename one."
            )
    if len(levels) < 2:
        raise InputError(f"'{column}' is '{levels[0]}' in every row. Take it out of the formula.")
    if stated := specification.levels.get(column):
        levels = in_stated_order(levels, stated, column)
    wanted = specification.baseline.get(column, levels[0])
    if (baseline := match_level(wanted, levels)) is None:
        raise InputError(
            f"The baseline '{wanted}' is not a level of '{column}'. {suggestion(wanted, levels)}"
        )
    levels.remove(baseline)
    coding = coding_named(specification.coding.get(column, "treatment"))
    return Factor(column, (baseline, *levels), coding)


def _check_size(formula: Formula, factors: dict[str, Factor], rows: int) -> None:
    """Before any matrix is made."""
    fixed, effects, correlations = _width(formula.fixed, formula, factors), 0, 0
    for term in formula.groups:
        width = _width(term.effects, formula, factors)
        effects += width
        if term.correlated:
            correlations += math.comb(width, 2)
        if effects > MOST_EFFECTS:
            raise too_large(formula.text, MOST_EFFECTS, "random effects")
        if correlations > MOST_CORRELATIONS:
            raise too_large(formula.text, MOST_CORRELATIONS, "correlations (|| leaves them out)")
    if rows * (fixed + effects) > MOST_CELLS:
        cells = f"cells in its design ({rows:,} rows by {fixed + effects:,} columns)"
        raise too_large(formula.text, MOST_CELLS, cells)
    work = f"A design of {rows:,} rows by {fixed + effects:,} columns"
    check_memory(BYTES_A_CELL * rows * (fixed + effects), work, "Simplify the formula.")


def _width(terms: str, formula: Formula, factors: dict[str, Factor]) -> int:
    """How many columns they make. A term brings along whatever lower ones of its factors lack."""
    widths: dict[frozenset[str], int] = {}
    for term in spelt_out(terms, formula.text):
        variables = formula.variables_in(str(term))
        names = variables.keys()
        degrees = math.prod(
            v.power.highest for v in variables.values() if v.power and v.power.degree == 1
        )
        levels = {name: len(factors[name].levels) for name in names & factors.keys()}
        if math.prod(levels.values()) > MOST_COEFFICIENTS:
            raise too_many_coefficients(formula.text)
        for count in range(len(levels) + 1):
            for some in combinations(levels, count):
                width = degrees * math.prod(levels[name] - 1 for name in some)
                widths[frozenset(names - levels.keys()).union(some)] = width
        if sum(widths.values()) > MOST_COEFFICIENTS:
            raise too_many_coefficients(formula.text)
    if not widths:
        raise formula_error(formula.text, "a part of it has no terms left")
    return sum(widths.values())


def _check_estimable(terms: list[str], centred: Centred) -> None:
    if (rows := len(centred.matrix)) <= len(terms):
        raise InputError(f"{rows} rows are too few to estimate {len(terms)} coefficients.")
    if (redundant := centred.first_redundant()) is not None:
        raise InputError(
            f"The data cannot tell '{terms[redundant]}' from the terms before "
            "it: a combination of conditions is missing, or one predictor repeats others. "
            "Look for a mistyped label, as `cuebank check` does, or simplify the formula."
        )


def _groups(data: pd.DataFrame, predictors: _Predictors, family: str) -> list[Group]:
    formula, groups = predictors.formula, []
    for grouping in dict.fromkeys(term.grouping for term in formula.groups):
        columns = [variable.column for variable in grouping]
        name = ":".join(columns)
        index, keys = pd.MultiIndex.from_frame(data[columns]).factorize(sort=True)
        if len(keys) < 2:
            raise InputError(f"'{name}' has one level, so nothing can vary by it.")
        if len(keys) == len(data) and family not in ("bernoulli", "binomial"):
            raise InputError(
                f"Every row has its own '{name}', so its variation cannot be separated from the "
                "residual. Take that term out of the formula."
            )
        terms: list[str] = []
        matrices, blocks, encoding = [], [], []
        for term in (term for term in formula.groups if term.grouping == grouping):
            labels, matrix, centred, products = predictors.matrix(term.effects)
            if repeated := [label for label in labels if label in terms]:
                raise InputError(
                    f"{listing(repeated)} varies by '{name}' in two terms of the formula. "
                    f"Join them, as in (1 + x | {name}) or (1 + x || {name})."
                )
            terms += labels
            encoding += products
            matrices.append(matrix)
            if term.correlated:
                blocks.append(centred)
            else:
                blocks += [Centred.unchanged(column[:, None]) for column in matrix.T]
        levels = [":".join(str(part) for part in key) for key in keys]
        groups.append(Group(name, levels, index, terms, np.hstack(matrices), blocks, encoding))
    return groups
