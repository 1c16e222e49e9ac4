"""The effect that a study asks about, in a formula whose outcome is a predictor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cuebank.errors import InputError, listing, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import INTERCEPT
from cuebank.models.regression.formulas.formula import parse_formula
from cuebank.models.regression.formulas.terms import match_term
from cuebank.pipeline.commands.fit.stage import FitRequest, check_fit
from cuebank.storage.tables.table import Table, spelling


def whole_formula(formula: str, predictor: str) -> str:
    """The predictor is the outcome, so it need not be written."""
    left, _, right = formula.rpartition("~")
    if spelling(left.strip().strip("`")) not in ("", spelling(predictor)):
        raise InputError(
            f"The outcome is the predictor, '{predictor}', not '{left.strip()}'. Leave it out, as "
            "in '~ condition + (1|item)'."
        )
    return f"`{predictor}` ~ {right.strip()}"


@dataclass(frozen=True)
class Effect:
    """One term of a model, on the rows of a table that it uses."""

    table: Table  # with stand-ins for the outcome
    request: FitRequest
    term: str
    terms: list[str]  # all that could have been chosen
    dropped: Mapping[str, int]  # rows, by reason
    missing: Mapping[str, int]  # those of them that were not asked to be left out

    @classmethod
    def of(cls, table: Table, request: FitRequest, wanted: str | None) -> "Effect":
        """Whatever is wrong with the model shows here, before anything is scored."""
        outcome = parse_formula(request.specification.formula).outcome.column
        table = _with_column(table, outcome, np.arange(len(table.frame), dtype=float))
        checked = check_fit(table, request)
        data, design = checked.data, checked.design
        terms = [term for term in design.terms if term != INTERCEPT]
        used = replace(table, frame=table.frame.loc[data.frame.index])
        return cls(
            used,
            replace(request, where={}),
            _term(terms, wanted),
            terms,
            data.dropped,
            data.missing,
        )

    def scored(self, values: Floats) -> Table:
        outcome = parse_formula(self.request.specification.formula).outcome.column
        return _with_column(self.table, outcome, values)

    @property
    def scope(self) -> list[str]:
        """Where a term holds, if the model has its interaction with something else."""
        design = check_fit(self.table, self.request).design
        variables, term = (
            parse_formula(self.request.specification.formula).variables,
            f":{self.term}:",
        )
        in_term = {name for name, f in design.factors.items() if f":{f.column}[" in term}
        in_term |= {name for name in design.means if f":{variables[name].label}:" in term}
        others = {name for both in design.interactions if in_term < both for name in both - in_term}
        factors = [f for name, f in design.factors.items() if name in others]
        return [
            *(
                f"{f.column} is {f.levels[f.intercept.argmax()]}"
                for f in factors
                if 1 in f.intercept
            ),
            *(f"{variables[name].label} is 0" for name in design.means if name in others),
        ]

    def on_rows(self, kept: np.ndarray) -> "Effect":
        if kept.all():
            return self
        if not kept.any():
            raise InputError(f"{self.table.source}: no row has a value in every specification.")
        fewer = Effect.of(
            replace(self.table, frame=self.table.frame[kept]), self.request, self.term
        )
        lost = {"some specification gives no value": int((~kept).sum())}
        return replace(fewer, dropped={**self.dropped, **lost}, missing={**self.missing, **lost})


def _with_column(table: Table, name: str, values: Floats) -> Table:
    return replace(table, frame=table.frame.assign(**{name: values}))


def _term(terms: Sequence[str], wanted: str | None) -> str:
    """By its name, or by its factor's or level's if that is unambiguous."""
    if not terms:
        raise InputError("The formula has no effect. Write it like '~ condition + (1|item)'.")
    if found := terms[0] if wanted is None else match_term(wanted, terms):
        return found
    wanted = wanted or ""
    names = {term: (term, *term.removesuffix("]").split("[")) for term in terms if ":" not in term}
    alike = [term for term in names if spelling(wanted) in map(spelling, names[term])]
    if len(alike) != 1:
        hint = f"Choose from: {listing(alike)}." if alike else suggestion(wanted, terms)
        raise InputError(f"'{wanted}' does not name exactly one effect of the model. {hint}")
    return alike[0]
