"""A fitted model's rows and terms in R, which codes the rows itself for lme4 and for brms.

Users' text reaches R only inside string literals. Every variable has a plain name of our making.
"""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, combinations, pairwise
from math import isclose, prod
from typing import NamedTuple

import pandas as pd

from cuebank.models.regression.designs.design import Group, Specification, build_design, factor_of
from cuebank.models.regression.formulas.columns import Part, Product
from cuebank.models.regression.formulas.contrasts import Factor
from cuebank.models.regression.formulas.expressions import COMPARISONS, Operation, nodes, written
from cuebank.models.regression.formulas.formula import parse_formula
from cuebank.models.regression.formulas.variables import Variable
from cuebank.pipeline.commands.export.names import Names

_RESERVED = (
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "true", "false"),
    *("null", "inf", "nan", "na", "sigma", "intercept"),
)
_SCRIPT_FUNCTIONS = {"scale": "standardise", "I": ""}  # R's scale() gives a matrix
# R's own function for a coding of k levels, where it has one.
_CODES = {
    "treatment": "contr.treatment({k})",
    "sum": "rbind(-1, diag({k} - 1))",
    "half": "cbind(c(-0.5, 0.5))",
    "simple": "contr.treatment({k}) - 1 / {k}",
    "successive": "MASS::contr.sdif({k})",
    "helmert": "contr.helmert({k})",
    "polynomial": "contr.poly({k})",
}


class RFactor(NamedTuple):
    levels: list[str]  # as literals
    suffixes: list[str]  # of its columns' names, as literals
    codes: str  # the matrix of contrasts, or else empty
    hypotheses: list[list[str]]  # the weights in the intercept and in each contrast


class RTerms(NamedTuple):
    """One side of a formula."""

    parts: list[str]  # to be joined by +
    names: list[str]  # what R calls each column


def r_string(text: str) -> str:
    r"""A literal in ASCII, so that it means the same in every locale.

    >>> print(r_string('a "é"'))
    "a \"\U{e9}\""
    """
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + re.sub(r"[^ -~]", lambda char: rf"\U{{{ord(char[0]):x}}}", escaped) + '"'


def r_number(value: float) -> str:
    """As a fraction, if it is a simple one.

    >>> r_number(-1 / 3), r_number(2.0), r_number(0.123456)
    ('-1/3', '2', '0.123456')
    """
    fraction = Fraction(value).limit_denominator(1000)
    return str(fraction) if isclose(fraction, value, rel_tol=1e-13, abs_tol=1e-15) else repr(value)


class RData:
    """`rows` are those of a stored fit: floats for numbers, and text for factors and groups."""

    def __init__(self, rows: pd.DataFrame, specification: Specification) -> None:
        self.formula = formula = parse_formula(specification.formula)
        self.design = build_design(rows, specification)
        self._names = Names("_", _RESERVED)
        self._columns = {column: self._names.new(column) for column in rows.columns}
        self.classes = {
            name: "numeric" if rows[column].dtype.kind == "f" else "character"
            for column, name in self._columns.items()
        }
        self.derived: dict[str, str] = {}  # further columns, as expressions over the rows `d`
        self.outcome = self._variable(formula.outcome)
        self.trials = self._variable(formula.trials) if formula.trials else ""
        self._variables = {name: self._variable(v) for name, v in formula.predictors.items()}
        self._factors = {
            placeholder: factor_of(rows[variable.column], specification)
            for placeholder, variable in formula.predictors.items()
            if rows[variable.column].dtype.kind != "f"
        }
        # What R's model.matrix calls a factor's columns, given the suffixes that it is told.
        self._part_names = {
            Part(placeholder, at): self._names.new(
                contrast.name.removeprefix("S.") if factor.coding == "sum" else contrast.name,
                after=f"{self._variables[placeholder]}_",
            )
            for placeholder, factor in self._factors.items()
            for at, contrast in enumerate(factor.contrasts)
        }
        self.factors = {self._variables[p]: self._coded(p, f) for p, f in self._factors.items()}

    def derive(self, label: str, expression: str) -> str:
        """The name of a further column."""
        known = (name for name, other in self.derived.items() if other == expression)
        name = next(known, None) or self._names.new(label)
        self.derived[name] = expression
        return name

    def part_name(self, name: str) -> str:
        """For a part of a non-linear formula in brms, which allows no underscore in it."""
        while name in {*self.classes, *self.derived}:
            name += "x"
        return name

    def terms(self, columns: Sequence[Product]) -> RTerms:
        """Whole factors where R is sure to code them as we did; else each column by itself."""
        widths = Counter(tuple(part.placeholder for part in column) for column in columns)
        present = set(map(frozenset, widths))
        is_hierarchical = all(
            all(frozenset(rest) in present for rest in combinations(term, len(term) - 1))
            and width == prod(len(self._factors[p].contrasts) for p in term if p in self._factors)
            for term, width in widths.items()
            if term
        )
        if not is_hierarchical:
            return self.products(columns)
        parts = [":".join(map(self._variables.__getitem__, term)) for term in widths if term]
        order = [placeholder for term in widths for placeholder in term]
        ordered = (sorted(c, key=lambda part: order.index(part.placeholder)) for c in columns)
        return RTerms(["1", *parts], list(map(self._name, ordered)))

    def products(self, columns: Sequence[Product]) -> RTerms:
        """Each column as a product of numbers, so that R has no factor to code."""
        order = list(dict.fromkeys(part for column in columns for part in column))
        for part in order:
            factor = f"d${self._variables[part.placeholder]}"
            if part.contrast is not None:
                value = f"unname(contrasts({factor})[as.integer({factor}), {part.contrast + 1}])"
                self.derived[self._part_name(part)] = value
            elif part.level is not None:
                value = f"as.numeric(as.integer({factor}) == {part.level + 1})"
                self.derived[self._part_name(part)] = value
        # R names an interaction's parts in the order in which the formula first has them.
        names = [self._name(sorted(column, key=order.index)) for column in columns]
        parts = [name for name, column in zip(names, columns, strict=True) if column]
        return RTerms(["1" if () in columns else "0", *parts], names)

    def groups(self) -> list[tuple[Group, str, list[RTerms], list[str]]]:
        """Each group with its name in R, its blocks of correlated terms, and its `(x | g)`s."""
        found = []
        groupings = dict.fromkeys(term.grouping for term in self.formula.groups)
        for group, grouping in zip(self.design.groups, groupings, strict=True):
            by = ":".join(self._columns[variable.column] for variable in grouping)
            if len(group.blocks) == len(group.encoding) > 1:
                # lme4's || would leave a factor's columns together.
                parts, names = self.products(group.encoding)
                blocks = [RTerms([], [name]) for name in names]
                bars = [f"({' + '.join(parts)} || {by})"]
            else:
                ends = pairwise(accumulate(group.blocks, initial=0))
                blocks = [self.terms(group.encoding[start:stop]) for start, stop in ends]
                bars = [f"({' + '.join(block.parts)} | {by})" for block in blocks]
            found.append((group, by, blocks, bars))
        return found

    def _variable(self, variable: Variable) -> str:
        if variable.is_column:
            return self._columns[variable.column]
        value = written(variable.expression, lambda c: f"d${self._columns[c]}", _SCRIPT_FUNCTIONS)
        if any(
            isinstance(node, Operation) and node.operator in COMPARISONS
            for node in nodes(variable.expression)
        ):
            value = f"as.numeric({value})"
        if power := variable.power:
            raw = ", raw = TRUE" if power.is_raw else ""
            value = f"poly({value}, {power.highest}{raw})[, {power.degree}]"
        return self.derive(variable.label, value)

    def _coded(self, placeholder: str, factor: Factor) -> RFactor:
        # R reads any line break in a cell as \n.
        levels = [r_string(re.sub("\r\n?", "\n", level)) for level in factor.levels]
        names = (self._part_names[Part(placeholder, at)] for at in range(len(factor.contrasts)))
        suffixes = [r_string(name.removeprefix(self._variables[placeholder])) for name in names]
        if factor.coding in _CODES:
            return RFactor(levels, suffixes, _CODES[factor.coding].format(k=len(levels)), [])
        weights = [factor.intercept, *(contrast.weights for contrast in factor.contrasts)]
        return RFactor(levels, suffixes, "", [list(map(r_number, row.tolist())) for row in weights])

    def _name(self, column: Sequence[Part]) -> str:
        return ":".join(map(self._part_name, column)) or "(Intercept)"

    def _part_name(self, part: Part) -> str:
        name = self._variables[part.placeholder]
        if part.level is not None and part not in self._part_names:
            level = self._factors[part.placeholder].levels[part.level]
            self._part_names[part] = self._names.new(level, after=f"{name}_is_")
        return self._part_names.get(part, name)
