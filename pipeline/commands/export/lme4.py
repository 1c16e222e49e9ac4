"""A fitted model as R code, which codes the rows itself and fits them with lme4.

Users' text reaches R only inside string literals. Every variable has a plain name of our making.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from math import prod
from typing import NamedTuple

import pandas as pd

from cuebank.models.regression.design import Design, Factor, Specification, build_design, factor_of
from cuebank.models.regression.formula import Variable, parse_formula
from cuebank.pipeline.commands.export.names import Names

_RESERVED = (
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "true", "false"),
    *("null", "inf", "nan", "na", "sigma"),
)
_PART = re.compile(r"(v\d+)\)*(?:\[(S\.)?(\d+)\])?")
_SCRIPT_FUNCTIONS = {"scale": "standardise"}  # R's scale() gives a matrix


class _Part(NamedTuple):
    """One of the numbers whose product is a column of the design."""

    placeholder: str
    level: int | None  # the baseline is 0
    is_sum: bool


_Column = tuple[_Part, ...]


@dataclass(frozen=True)
class Refit:
    columns: dict[str, str]  # R's name and class for each column of the rows
    factors: dict[str, tuple[str, list[str], list[str]]]  # coding, levels as literals, suffixes
    derived: dict[str, str]  # further columns, as expressions over the rows `d`
    function: str
    outcome: str
    parts: list[str]  # of the formula's right side
    terms: list[str]  # for each row of the summary, its name in the script


def r_string(text: str) -> str:
    r"""A literal in ASCII, so that it means the same in every locale.

    >>> print(r_string('a "é"'))
    "a \"\U{e9}\""
    """
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + re.sub(r"[^ -~]", lambda char: rf"\U{{{ord(char[0]):x}}}", escaped) + '"'


def translate(rows: pd.DataFrame, specification: Specification) -> Refit:
    """`rows` are those of a stored fit: floats for numbers, and text for factors and groups."""
    return _Translation(rows, specification).refit()


class _Translation:
    def __init__(self, rows: pd.DataFrame, specification: Specification) -> None:
        self.rows, self.family = rows, specification.family
        self.formula = parse_formula(specification.formula)
        self.names = Names("_", _RESERVED)
        self.columns = {column: self.names.new(column) for column in rows.columns}
        self.derived: dict[str, str] = {}
        self.variables = {p: self._variable(v) for p, v in self.formula.variables.items()}
        self.factors: dict[str, Factor] = {
            placeholder: factor_of(rows[variable.column], specification)
            for placeholder, variable in self.formula.predictors.items()
            if rows[variable.column].dtype.kind != "f"
        }
        # What R's model.matrix calls a factor's columns, given the suffixes that it is told.
        self.contrasts = {
            _Part(placeholder, level, factor.coding == "sum"): self.names.new(
                factor.levels[level], after=f"{self.variables[placeholder]}_"
            )
            for placeholder, factor in self.factors.items()
            for level in range(1, len(factor.levels))
        }
        self.indicators: dict[_Part, str] = {}

    def refit(self) -> Refit:
        design = self._skeleton()
        fixed = list(map(_column, design.terms))
        parts, terms = self._terms(fixed), list(map(self._name, fixed))
        parts = parts[1:] if parts[0] == "1" and parts[1:] else parts
        groupings = dict.fromkeys(term.grouping for term in self.formula.groups)
        for group, grouping in zip(design.groups, groupings, strict=True):
            by = ":".join(self.columns[variable.column] for variable in grouping)
            columns = list(map(_column, group.terms))
            blocks = [columns[a:b] for a, b in pairwise(accumulate(group.blocks, initial=0))]
            if len(blocks) == len(columns) > 1:  # lme4's || would leave a factor's columns together
                parts.append(f"({' + '.join(self._products(columns))} || {by})")
            else:
                parts += [f"({' + '.join(self._terms(block))} | {by})" for block in blocks]
            terms += [f"sd({self._name(column)}|{by})" for column in columns]
            terms += [
                f"cor({self._name(earlier)},{self._name(later)}|{by})"
                for block in blocks
                for place, later in enumerate(block)
                for earlier in block[:place]
            ]
        outcome, is_binary = self.variables["v0"], self.family == "bernoulli"
        return Refit(
            {
                name: "numeric" if self.rows[column].dtype.kind == "f" else "character"
                for column, name in self.columns.items()
            },
            {
                self.variables[placeholder]: self._coding(placeholder)
                for placeholder in self.factors
            },
            self.derived,
            ("glm" if is_binary else "lm") + ("er" if groupings else ""),
            f"log({outcome})" if self.family == "lognormal" else outcome,
            parts,
            terms if is_binary else [*terms, "sigma"],
        )

    def _variable(self, variable: Variable) -> str:
        name = self.columns[variable.column]
        if not variable.functions or variable.is_declared_factor:
            return name
        functions = tuple(
            _SCRIPT_FUNCTIONS.get(function, function) for function in variable.functions
        )
        derived = self.names.new(variable.label)
        self.derived[derived] = Variable(f"d${name}", functions).label
        return derived

    def _coding(self, placeholder: str) -> tuple[str, list[str], list[str]]:
        factor, name = self.factors[placeholder], self.variables[placeholder]
        # R reads any line break in a cell as \n.
        levels = [r_string(re.sub("\r\n?", "\n", level)) for level in factor.levels]
        columns = (r for part, r in self.contrasts.items() if part.placeholder == placeholder)
        return factor.coding, levels, [r_string(each.removeprefix(name)) for each in columns]

    def _skeleton(self) -> Design:
        """The same design over placeholders and level numbers, whose labels can be taken apart."""
        formula, groups = self.formula, {name: f"g{n}" for n, name in enumerate(self.rows.columns)}
        frame = self.rows.rename(columns=groups)
        for placeholder, variable in formula.variables.items():
            frame[placeholder] = values = self.rows[variable.column]
            if factor := self.factors.get(placeholder):
                frame[placeholder] = (
                    pd.Index(factor.levels).get_indexer(pd.Index(values)).astype(str)
                )
        bars = "".join(
            f"+({term.effects}{'|' if term.correlated else '||'}"
            f"{':'.join(groups[variable.column] for variable in term.grouping)})"
            for term in formula.groups
        )
        text = re.sub(
            r"v\d+",
            lambda found: Variable(found[0], formula.variables[found[0]].functions).label,
            f"v0~{formula.fixed}{bars}",
        )
        coding = {placeholder: factor.coding for placeholder, factor in self.factors.items()}
        return build_design(frame, Specification(text, self.family, coding=coding))

    def _terms(self, columns: list[_Column]) -> list[str]:
        """Whole factors where R is sure to code them as we did; else each column by itself."""
        widths = Counter(tuple(part.placeholder for part in column) for column in columns)
        present = set(map(frozenset, widths))
        is_hierarchical = all(
            all(frozenset(rest) in present for rest in combinations(term, len(term) - 1))
            and width == prod(len(self.factors[p].levels) - 1 for p in term if p in self.factors)
            for term, width in widths.items()
            if term
        )
        if not is_hierarchical:
            return self._products(columns)
        return ["1", *(":".join(map(self.variables.__getitem__, term)) for term in widths if term)]

    def _products(self, columns: list[_Column]) -> list[str]:
        for part in (part for column in columns for part in column if part.level is not None):
            assert part.level is not None
            codes = f"as.integer(d${self.variables[part.placeholder]})"
            value = f"({codes} == {part.level + 1}) - ({codes} == 1)"
            if not part.is_sum:
                value = f"as.numeric({codes} == {part.level + 1})"
            self.derived[self._part_name(part)] = value
        return ["1" if () in columns else "0", *map(self._name, filter(None, columns))]

    def _name(self, column: _Column) -> str:
        return ":".join(sorted(map(self._part_name, column))) or "(Intercept)"

    def _part_name(self, part: _Part) -> str:
        name = self.variables[part.placeholder]
        if part.level is None:
            return name
        if part not in self.contrasts and part not in self.indicators:
            level = self.factors[part.placeholder].levels[part.level]
            self.indicators[part] = self.names.new(level, after=f"{name}_is_")
        return self.contrasts.get(part) or self.indicators[part]


def _column(label: str) -> _Column:
    found = _PART.findall(label)
    return tuple(_Part(name, int(level) if level else None, bool(s)) for name, s, level in found)
