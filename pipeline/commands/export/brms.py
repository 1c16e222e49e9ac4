"""A fitted model as a call of brms with the same priors, and each Bayes factor's null model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cuebank.models.regression.designs.design import INTERCEPT
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.formulas.columns import Product
from cuebank.models.regression.priors.defaults import COEFFICIENT, LKJ_SHAPE, PRECISION
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.stated import correlations_name, deviation_name
from cuebank.pipeline.commands.export.r_data import RData, r_string

BRIDGE_DRAWS = 10_000  # a chain. Bridge sampling needs far more than estimation does.

Bounds = tuple[float, float]
_UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class BrmsCall:
    formulas: list[tuple[str, list[str]]]  # each left side and its terms; several if non-linear
    priors: list[str]
    notes: list[str]  # on where it differs from our model


@dataclass(frozen=True)
class BrmsModel:
    family: str
    full: BrmsCall
    nulls: dict[str, BrmsCall]  # by the tested term, as a literal


def brms_model(data: RData, stated: Mapping[str, Prior], tested: Sequence[str]) -> BrmsModel:
    family = data.design.family
    return BrmsModel(
        "Beta" if family == "beta" else family,
        _Translation(data, stated, None).call(),
        {r_string(term): _Translation(data, stated, term).call() for term in tested},
    )


class _Translation:
    def __init__(self, data: RData, stated: Mapping[str, Prior], without: str | None) -> None:
        self.data, self.design, self.stated, self.without = data, data.design, stated, without
        columns = zip(self.design.terms, self.design.encoding, strict=True)
        self.columns = {term: column for term, column in columns if term != without}
        self.priors: list[str] = []
        self.notes: list[str] = []
        self.defaults: dict[str, None] = {}  # the kinds of parameter that are left to brms

    def call(self) -> BrmsCall:
        data, outcome = self.data, self.data.outcome
        if data.trials:
            outcome += f" | trials({data.trials})"
        elif self.design.family == "cumulative":
            outcome = data.derive(f"{outcome} ordered", f"ordered(d${outcome})")
        bars = [bar for *_, bars in data.groups() for bar in bars]
        # A null model takes the form of the full one, so that they share all other priors.
        if len({self._bounds(term) for term in self.design.terms if term != INTERCEPT}) > 1:
            formulas, part = self._in_parts(outcome, bars)
        else:
            formulas, part = [(outcome, [*self._linear(), *bars])], ""
        self._variation(part)
        if self.defaults:
            self.notes.append(
                f"No prior was stated for some {' and '.join(self.defaults)}. brms gives those its "
                "own defaults, which are not cuebank's: see the note above."
            )
        return BrmsCall(formulas, self.priors, self.notes)

    def _linear(self) -> list[str]:
        """The usual formula. All its coefficients but the intercept have the same bounds."""
        columns = list(self.columns.values())
        if self.without == INTERCEPT:
            names = list(map(self._centred, columns))
            parts = ["0", *names]
        else:
            parts, names = (self.data.products if self.without else self.data.terms)(columns)
        slopes = {t: name for t, name in zip(self.columns, names, strict=True) if t != INTERCEPT}
        if INTERCEPT in self.columns:
            self._state(INTERCEPT, {"class": "Intercept"}, self._bounds(INTERCEPT))
        if slopes and (bounds := self._bounds(next(iter(slopes)))) != _UNBOUNDED:
            self._state(next(iter(slopes)), {"class": "b"}, bounds)
            if len({self.stated[term] for term in slopes}) == 1:
                return parts
        for term, name in slopes.items():
            self._state(term, {"class": "b", "coef": name})
        return parts

    def _in_parts(self, outcome: str, bars: list[str]) -> tuple[list[tuple[str, list[str]]], str]:
        """brms bounds only whole classes, so each bounded coefficient gets a part of its own."""
        note = "brms cannot bound one coefficient of a formula, so this one is a sum of parts."
        if INTERCEPT in self.design.terms:
            note += " Its columns are centred, so its intercept is at their means."
        self.notes.append(
            f"{note} Each coefficient then needs a prior, and has a wide normal one if none was "
            "stated."
        )
        rest, free = self.data.part_name("rest"), ["0"]
        bounded: list[tuple[str, list[str]]] = []
        for term, column in self.columns.items():
            if not column and self.design.family == "cumulative":
                self._state(term, {"class": "Intercept"})
                continue
            name = self._centred(column) if column else "Intercept"
            if (bounds := self._bounds(term)) != _UNBOUNDED:
                part = self.data.part_name(f"bounded{len(bounded) + 1}")
                bounded.append((part, ["0", name] if column else ["1"]))
                self._state(term, {"class": "b", "nlpar": part}, bounds)
            else:
                free = [*free, name] if column else ["1", *free[1:]]
                prior = self.stated.get(term) or self._stand_in(term)
                self.priors.append(_set_prior(prior, {"class": "b", "coef": name, "nlpar": rest}))
        parts = bounded
        if free != ["0"] or bars:
            parts = [(rest, [*free, *bars]), *bounded]
        return [(outcome, [name for name, _ in parts]), *parts], rest

    def _stand_in(self, term: str) -> Prior:
        """Roughly our default, for a column that is uncorrelated with the others."""
        design, family = self.design, FAMILIES[self.design.family]
        outcome = np.log(design.outcome) if design.family == "shifted_lognormal" else design.outcome
        mean, spread = (0, 1) if family.link == "logit" else (outcome.mean(), outcome.std())
        if term != INTERCEPT:
            column = design.matrix[:, design.terms.index(term)]
            if INTERCEPT in design.terms:
                column = column - column.mean()
            else:
                spread = math.hypot(mean, spread)
            mean, spread = 0, spread / np.sqrt(np.mean(column**2))
        return Prior("normal", (float(f"{mean:.4g}"), float(f"{COEFFICIENT.width * spread:.2g}")))

    def _centred(self, column: Product) -> str:
        """As a variable of its own. Without an intercept to take up its mean, it keeps that."""
        (name,) = self.data.products([column]).names
        product = " * ".join(f"d${part}" for part in name.split(":"))
        if INTERCEPT not in self.design.terms:
            return self.data.derive(f"{name} product", product)
        return self.data.derive(f"{name} centred", f"center({product})")

    def _variation(self, part: str) -> None:
        within = {"nlpar": part} if part else {}
        for group, by, blocks, _ in self.data.groups():
            place = {"class": "sd", "group": by}
            deviations = [deviation_name(term, group) for term in group.terms]
            if len({self.stated.get(name) for name in deviations}) == 1:
                self._state(deviations[0], place | within, self._bounds(deviations[0], 0))
            else:
                names = [name.strip("()") for block in blocks for name in block.names]
                for deviation, name in zip(deviations, names, strict=True):
                    self._state(deviation, place | {"coef": name} | within)
                    if self._bounds(deviation, 0) != _UNBOUNDED:
                        self.notes.append(
                            f"brms cannot bound one standard deviation, so that of {name} by {by} "
                            "lacks the bounds that its prior had in cuebank."
                        )
            if max(group.blocks) > 1:
                prior = self.stated.get(correlations_name(group), Prior("lkj", (LKJ_SHAPE,)))
                self.priors.append(_set_prior(prior, {"class": "cor", "group": by}))
        for name in FAMILIES[self.design.family].parameters:
            most = float(self.design.outcome.min()) if name == "ndt" else math.inf
            if name in self.stated or name == "sigma":
                self._state(name, {"class": name}, self._bounds(name, 0, most))
            elif name == "phi":  # and the default of ndt is the same in both
                self.priors.append(_set_prior(PRECISION, {"class": name}))

    def _bounds(self, name: str, least: float = -math.inf, most: float = math.inf) -> Bounds:
        """Of its prior, unless they are the `least` and the `most` that brms allows anyway."""
        if name not in self.stated or (bounds := self.stated[name].support) == (least, most):
            return _UNBOUNDED
        return bounds

    def _state(self, name: str, place: Mapping[str, str], bounds: Bounds = _UNBOUNDED) -> None:
        if name in self.stated:
            self.priors.append(_set_prior(self.stated[name], place, bounds))
        elif place["class"] in ("sd", "sigma"):
            self.defaults["standard deviations"] = None
        elif (name, self.design.family) != (INTERCEPT, "cumulative"):  # the same in both
            self.defaults["coefficients"] = None


def _set_prior(prior: Prior, place: Mapping[str, str], bounds: Bounds = _UNBOUNDED) -> str:
    arguments = [f'"{prior.name}({", ".join(f"{value:.15g}" for value in prior.arguments)})"']
    arguments += [f'{key} = "{value}"' for key, value in place.items()]
    ends = zip(("lb", "ub"), bounds, strict=True)
    arguments += [f"{key} = {end:.15g}" for key, end in ends if math.isfinite(end)]
    return f"set_prior({', '.join(arguments)})"
