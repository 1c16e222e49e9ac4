"""One fit, read back from its folder, and the estimates that can be had from its draws."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import INTERCEPT, Design, Specification, build_design
from cuebank.models.regression.designs.units import Units
from cuebank.models.regression.formulas.contrasts import Factor
from cuebank.models.regression.formulas.formula import parse_formula
from cuebank.models.regression.formulas.levels import match_level
from cuebank.models.regression.formulas.variables import Variable
from cuebank.models.regression.priors.one_sided import OneSided
from cuebank.models.regression.priors.stated import stated_priors
from cuebank.models.regression.results.evidence import Estimate
from cuebank.models.regression.results.model_draws import ModelDraws
from cuebank.pipeline.glossary import PROPORTION, Named
from cuebank.pipeline.settings.filters import row_filters
from cuebank.storage.files import locate, names_in
from cuebank.storage.fits import FILES, MANIFEST, StoredFit
from cuebank.storage.tables.table import spelling

Cell = tuple[str, str, str]  # factor, `column=level` or empty, level


# By family: what its coefficients are changes in, and what its typical outcome is called.
_SCALES = {
    "gaussian": ("{}", "median {}"),
    "lognormal": ("log({})", "median {}"),
    "shifted_lognormal": ("log({} − ndt)", "median {}"),
    "bernoulli": ("log odds of {}", "probability of {}"),
    "binomial": ("log odds of {}", "probability of {}"),
    "beta": ("logit of {}", "mean {}"),
    "cumulative": ("log odds of a higher {}", "mean {}"),
}
_UNBOUNDED = ("gaussian", "lognormal", "shifted_lognormal")
# Words in the name of a column of reading times, with the usual measures of eye movements.
_TIMES = {"rt", "rts", "time", "times", "ms", "duration", "dur", "latency", "gaze"}
_TIMES |= {"ffd", "sfd", "gd", "fprt", "rpd", "rrt", "tft", "trt", "tfd"}


def cells_of(conditions: pd.DataFrame) -> list[Cell]:
    return list(zip(conditions["factor"], conditions["within"], conditions["level"], strict=True))


def matching(given: str, known: Iterable[str], kind: str) -> str:
    """The name that the user means, in whatever case or spacing."""
    names = list(known)
    for name in sorted(names, key=lambda name: name != given):
        if spelling(name) == spelling(given):
            return name
    raise InputError(
        f"'{given}' is not {kind}. {suggestion(given, names) if names else ''}".strip()
    )


class FitResult:
    def __init__(
        self, name: str, stored: StoredFit, column_units: Mapping[str, str] | None = None
    ) -> None:
        """`column_units` has the units of any columns that cuebank computed."""
        self.name, self.stored = name, stored
        self._column_units = {spelling(key): unit for key, unit in (column_units or {}).items()}
        self.manifest = stored.manifest
        self.summary, self.contrasts = stored.table("summary"), stored.table("contrasts")
        self.conditions, self.data = stored.table("conditions"), stored.data
        self.family: str = self.manifest["model"]["family"]
        formula = parse_formula(self.manifest["model"]["formula"])
        self.outcome: Variable = formula.outcome
        self.outcome_columns = formula.outcome_columns
        self.predictors = [name for v in formula.predictors.values() for name in v.columns]
        self.codings = [Factor(**record) for record in self.manifest["factors"]]
        self.filters = row_filters(self.manifest["where"])
        self.problems: list[str] = self.manifest["diagnostics"]["problems"]

    @property
    def mention(self) -> str:
        """How a title refers to it. A bare name, such as "model", would read as a word."""
        return f"the regression named {self.name}"

    @property
    def quantity(self) -> str:
        """What the coefficients and differences are differences of."""
        return _SCALES[self.family][0].format(self.outcome.label)

    @property
    def response(self) -> str:
        """What the columns `response_*` hold: a typical outcome, in its column's own units."""
        if self.family == "gaussian" and not self.design.inverse:
            return self.quantity
        return _SCALES[self.family][1].format(self.units.label)

    @cached_property
    def unit(self) -> str:
        """That of `response`: its column's, or "ms" if its name and values are those of times."""
        if self.units.label != self.outcome.column:
            return ""
        known = {self._column_units.get(spelling(named.name), "") for named in self.outcomes}
        if len(known) == 1 and known.isdisjoint(("", PROPORTION)):
            return known.pop()
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.units.label)
        names = {word.lower() for word in words}
        return "ms" if names & _TIMES and 30 < np.median(self.units.observed) < 60_000 else ""

    def with_unit(self, label: str) -> str:
        return f"{label} ({self.unit})" if self.unit else label

    @property
    def quantity_with_unit(self) -> str:
        """A logarithm or log odds has none."""
        return self.with_unit(self.quantity) if self.quantity == self.response else self.quantity

    @cached_property
    def specification(self) -> Specification:
        return Specification(**self.manifest["model"])

    @cached_property
    def design(self) -> Design:
        return build_design(self.data, self.specification)

    @cached_property
    def _one_sided(self) -> OneSided:
        return OneSided(self.design, stated_priors(self.design, self.specification.priors))

    def one_sided(
        self, factor: str, levels: list[str], against: list[str], within: str = ""
    ) -> list[str]:
        """The coefficients whose priors of one sign make this difference's interval no test."""
        if not self.one_sided_terms:
            return []
        return self._one_sided.of_difference(factor, levels, against, within)

    @cached_property
    def one_sided_terms(self) -> list[str]:
        """The coefficients whose priors allow only one sign."""
        if not self.specification.priors:
            return []
        return [term for term in self.coefficients if self._one_sided.of_term(term)]

    @cached_property
    def units(self) -> Units:
        return Units.of(self.outcome, self.data, self.design)

    def draws(self) -> ModelDraws:
        """They are read anew each time, since they can be large."""
        return ModelDraws.of(self.stored.posterior(), self.design)

    @property
    def outcomes(self) -> list[Named]:
        """The columns that were fitted, or the several that were stacked."""
        is_stacked = self.manifest["stack"] and self.outcome.column.lower() == "value"
        return list(map(Named.of, self.manifest["stack"] if is_stacked else self.outcome.columns))

    @property
    def is_proportion(self) -> bool:
        """Whether its means are proportions, which a Gaussian regression does not know."""
        return self.quantity == self.outcome.column and self.is_of_proportions

    @cached_property
    def is_of_proportions(self) -> bool:
        """Whether the outcome's column holds proportions, on whatever scale they were fitted."""
        if len(self.outcome.columns) != 1:
            return False
        values = self.data[self.outcome.column]
        meanings = [named.meaning for named in self.outcomes]
        if all(meaning and meaning.unit == PROPORTION for meaning in meanings):
            return bool(values.between(-1e-6, 1 + 1e-6).all())
        return not any(meanings) and bool(values.isin([0, 1]).all())

    @cached_property
    def can_leave_range(self) -> bool:
        """Whether it is of proportions, and its family allows values outside 0 and 1."""
        if self.family not in _UNBOUNDED or not self.is_of_proportions:
            return False
        return self.is_proportion or self.units.label == self.outcome.column

    def condition_means(self) -> pd.DataFrame:
        """A true proportion lies within 0 and 1, so cutting an interval there loses nothing."""
        return self._bounded(self.conditions, self.conditions.index)

    def bounded_summary(self) -> pd.DataFrame:
        """Where all predictors are factors, some coefficients are means, and are cut likewise."""
        means = []
        if self.can_leave_range and set(self.predictors) <= set(self.factors):
            means = [INTERCEPT] if INTERCEPT in self.coefficients else self._cell_means()
        return self._bounded(self.summary, self.summary.index[self.summary["term"].isin(means)])

    def _cell_means(self) -> list[str]:
        """The coefficients that alone give some row's mean, as in `0 + condition`."""
        matrix = self.design.matrix
        is_alone = (matrix[np.count_nonzero(matrix, axis=1) == 1] == 1).any(axis=0)
        return list(compress(self.design.terms, is_alone))

    def _bounded(self, table: pd.DataFrame, rows: "pd.Index[int]") -> pd.DataFrame:
        """A copy, with the proportions of those rows held within 0 and 1."""
        table, prefix = table.copy(), "" if self.is_proportion else "response_"
        if self.can_leave_range and len(rows) and f"{prefix}mean" in table:
            columns = [prefix + name for name in ("mean", "lower", "upper")]
            table.loc[rows, columns] = table.loc[rows, columns].clip(0, 1)
        return table

    @cached_property
    def coefficients(self) -> dict[str, Estimate]:
        """The fixed effects, which the summary lists first."""
        rows = self.summary.head(self.manifest["coefficients"]).to_dict("records")
        return {row["term"]: Estimate(*(row[f.name] for f in fields(Estimate))) for row in rows}

    @cached_property
    def bayes_factors(self) -> pd.DataFrame:
        """Empty unless some were asked for."""
        is_tested = self.manifest["bayes_factors"]
        return self.stored.table("bayes-factors") if is_tested else pd.DataFrame()

    @property
    def smallest_effect(self) -> float | None:
        """What `cuebank fit` tested its effects against, if it was asked to."""
        tables = [table for table in (self.summary, self.contrasts) if "smallest_effect" in table]
        stated = (size for table in tables for size in table["smallest_effect"] if size > 0)
        return next(stated, None)

    @cached_property
    def factors(self) -> dict[str, list[str]]:
        """Each factor's levels, the baseline first."""
        shown = set(self.conditions["factor"])
        return {f["column"]: f["levels"] for f in self.manifest["factors"] if f["column"] in shown}

    def factor(self, given: str) -> str:
        return matching(given, self.factors, f"a factor of the fit '{self.name}'")

    def subsets(self, factor: str) -> list[str]:
        """The levels of the factors that it interacts with, each as `column=level`."""
        return (
            self.conditions.loc[self.conditions["factor"] == factor, "within"].unique().tolist()[1:]
        )

    def rows(self, within: str) -> pd.DataFrame:
        column, _, level = within.partition("=")
        return self.data[self.data[column] == level] if within else self.data

    def present(self, factor: str, wanted: list[str]) -> list[str]:
        """Those of the wanted levels that the data have, as the data spell them."""
        matches = (match_level(level, self.factors[factor]) for level in wanted)
        return list(dict.fromkeys(level for level in matches if level is not None))

    def mean(self, factor: str, levels: list[str], within: str = "") -> NDArray[np.float64]:
        """Draws of the levels' mean, each level counting equally."""
        return np.mean([self._draws[factor, within, level] for level in levels], axis=0)

    @cached_property
    def _draws(self) -> dict[Cell, NDArray[np.float64]]:
        return dict(zip(cells_of(self.conditions), self.stored.condition_draws().T, strict=True))

    def difference(
        self, factor: str, levels: list[str], against: list[str], within: str = ""
    ) -> Estimate:
        return Estimate.of(self.mean(factor, levels, within) - self.mean(factor, against, within))

    def effect(self, factors: Mapping[str, list[str]]) -> Estimate | None:
        """One factor's second level minus its first, or how that differs by another's levels."""
        spelt = {spelling(name): name for name in self.factors}
        names = [spelt.get(spelling(factor), "") for factor in factors]
        if not all(names):
            return None
        levels = list(map(self.present, names, factors.values()))
        subsets = [f"{names[1]}={level}" for level in levels[1]] if names[1:] else [""]
        if min(map(len, levels)) < 2 or not {"", *self.subsets(names[0])}.issuperset(subsets):
            return None

        def contrast(mean: Callable[[str, list[str], str], Floats]) -> Floats:
            low, high = ([mean(names[0], [n], within) for within in subsets] for n in levels[0])
            rises = np.subtract(high, low)
            return rises[1] - rises[0] if names[1:] else rises[0]

        if self.one_sided_terms and self._one_sided.of_weights(contrast(self._one_sided.weights)):
            return None
        return Estimate.of(contrast(self.mean))


def open_fit(location: str, name: str) -> FitResult:
    """The fit that a user named. If that is a run, the error lists its fits."""
    present = set(names_in(folder := locate(location)))
    if MANIFEST in present and present & set(FILES):
        return FitResult(name, StoredFit(folder))
    if not folder.exists():
        raise InputError(f"{folder} does not exist. Name the output folder of `cuebank fit`.")
    below = [*present, *(f"fits/{each}" for each in names_in(folder / "fits"))]
    fits = sorted(each for each in below if (folder / each / "draws.nc").exists())
    hint = (
        f"Name one of the fits in it: {listing(fits)}." if fits else "Make one with `cuebank fit`."
    )
    raise InputError(f"{folder} is not the folder of a fit. {hint}")
