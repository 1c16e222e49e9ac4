"""How a factor is coded: what each coefficient compares, and the columns that make it do so.

Every coding is stated as hypotheses, which weigh the means of the levels. The codes are the
inverse of the matrix of those weights (Schad, Vasishth, Hohenstein & Kliegl 2020).
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuebank.errors import InputError, listing, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.regression.formulas.hypotheses import (
    hypothesis_weights,
    is_hypotheses,
    read_hypotheses,
)
from cuebank.models.regression.formulas.variables import HIGHEST_DEGREE, orthogonal_polynomials

_ROUNDING = 1e-9


class Contrast(NamedTuple):
    name: str  # its term is COLUMN[name]
    weights: Floats  # of the levels' means, whose weighted sum the coefficient estimates
    is_effect: bool = True  # and not a share of a difference, a trend or a filler


Levels = Sequence[str]


def _difference(levels: Levels, these: Sequence[int], those: Sequence[int]) -> Floats:
    """The mean of these levels minus the mean of those."""
    weights = np.zeros(len(levels))
    weights[list(these)] += 1 / len(these)
    weights[list(those)] -= 1 / len(those)
    return weights


def _between(levels: Levels, these: Sequence[int], those: Sequence[int]) -> Contrast:
    sides = ["&".join(levels[at] for at in side) for side in (these, those)]
    name = (" vs " if any("-" in side for side in sides) else "-").join(sides)
    return Contrast(name, _difference(levels, these, those))


def _treatment(levels: Levels) -> list[Contrast]:
    return [Contrast(levels[at], _difference(levels, [at], [0])) for at in range(1, len(levels))]


def _sum(levels: Levels) -> list[Contrast]:
    every = range(len(levels))
    return [
        Contrast(f"S.{levels[at]}", _difference(levels, [at], every), False) for at in every[1:]
    ]


def _simple(levels: Levels) -> list[Contrast]:
    return [_between(levels, [at], [0]) for at in range(1, len(levels))]


def _successive(levels: Levels) -> list[Contrast]:
    return [_between(levels, [at], [at - 1]) for at in range(1, len(levels))]


def _helmert(levels: Levels) -> list[Contrast]:
    return [
        Contrast(f"H.{levels[at]}", _difference(levels, [at], range(at)) / (at + 1), False)
        for at in range(1, len(levels))
    ]


def _scaled_helmert(levels: Levels) -> list[Contrast]:
    return [
        Contrast(f"{levels[at]}-earlier", _difference(levels, [at], range(at)))
        for at in range(1, len(levels))
    ]


def _nested(levels: Levels) -> list[Contrast]:
    starts = range(0, len(levels), 2)
    between = [_between(levels, [at, at + 1], [at - 2, at - 1]) for at in starts[1:]]
    return between + [_between(levels, [at + 1], [at]) for at in starts]


def _polynomial(levels: Levels) -> list[Contrast]:
    trends = orthogonal_polynomials(np.arange(float(len(levels))), len(levels) - 1)
    names = ["linear", "quadratic", "cubic", *(f"degree{n}" for n in range(4, len(levels)))]
    return [Contrast(name, trend, False) for name, trend in zip(names, trends.T, strict=False)]


@dataclass(frozen=True)
class Coding:
    contrasts: Callable[[Levels], list[Contrast]]
    wording: str  # follows "condition is"
    aliases: tuple[str, ...] = ()
    counts: Sequence[int] | None = None  # the numbers of levels that it can code, if not all
    needs: str = ""  # the same in words
    follows_order: bool = False  # of all the levels, and not only which one is first


CODINGS = {
    "treatment": Coding(_treatment, "treatment-coded, against {first}", ("dummy",)),
    "sum": Coding(_sum, "sum-coded, against {first}"),
    "half": Coding(
        _simple,
        "coded −0.5 for {first} and +0.5 for {last}",
        ("0.5", ".5", "±0.5", "+-0.5", "+/-0.5", "-0.5,0.5", "c(-0.5,0.5)", "sum/2"),
        [2],
        "two levels. To compare each of several levels with the baseline, choose simple",
    ),
    "simple": Coding(_simple, "simple-coded, against {first} and centred on the grand mean"),
    "successive": Coding(
        _successive,
        "coded as successive differences, in the order {order}",
        ("sdif", "diff", "repeated", "sliding", "successive-differences"),
        follows_order=True,
    ),
    "helmert": Coding(_helmert, "Helmert-coded, in the order {order}", follows_order=True),
    "scaled-helmert": Coding(
        _scaled_helmert,
        "coded so that each level is compared with the mean of the earlier ones, in the order "
        "{order}",
        follows_order=True,
    ),
    "nested": Coding(
        _nested,
        "coded as differences between and within the pairs {pairs}",
        counts=range(4, 201, 2),
        needs="four, six or more levels, which it takes in pairs. To nest one factor in another, "
        "write a/b in the formula",
        follows_order=True,
    ),
    "polynomial": Coding(
        _polynomial,
        "coded as orthogonal polynomials, in the order {order}",
        ("poly",),
        range(2, HIGHEST_DEGREE + 2),
        f"at most {HIGHEST_DEGREE + 1} levels. For a trend over numbers, write poly(x, 2)",
        follows_order=True,
    ),
}


def coding_named(given: str) -> str:
    """Our name for a coding, also from R's. Hypotheses are only checked.

    >>> coding_named("contr.sdif"), coding_named("±0.5")
    ('successive', 'half')
    """
    if is_hypotheses(given):
        read_hypotheses(given)
        return given
    plain = re.sub(r"(?<=[a-z])[ _](?=[a-z])", "-", given.lower()).replace(" ", "")
    for name, coding in CODINGS.items():
        if plain.removeprefix("contr.") in (name, *coding.aliases):
            return name
    raise InputError(
        f"There is no coding '{given}'. {suggestion(given, CODINGS)} For contrasts of your own, "
        "write NAME: LEVEL - LEVEL."
    )


@dataclass(frozen=True)
class Factor:
    column: str
    levels: tuple[str, ...]  # the baseline first
    coding: str  # one of CODINGS, or the user's hypotheses

    @property
    def contrasts(self) -> list[Contrast]:
        """One fewer than the levels."""
        return self._hypotheses[1:]

    @property
    def intercept(self) -> Floats:
        """The weights of the levels in the intercept, and in the effects of other predictors."""
        return self._hypotheses[0].weights

    @cached_property
    def codes(self) -> Floats:
        """Levels x contrasts."""
        codes = np.linalg.inv([hypothesis.weights for hypothesis in self._hypotheses])[:, 1:]
        whole = codes.round()  # so that 0 and 1 are exact
        return np.where(abs(codes - whole) < 1e-12 * abs(codes).max(axis=0), whole, codes) + 0.0

    def term(self, contrast: Contrast) -> str:
        return f"{self.column}[{contrast.name}]"

    @property
    def fillers(self) -> list[Contrast]:
        """The contrasts that complete the user's own."""
        return [c for c in self.contrasts if is_hypotheses(self.coding) and not c.is_effect]

    @property
    def description(self) -> str:
        """A clause for a report or a paper."""
        if is_hypotheses(self.coding):
            fillers = listing(contrast.name for contrast in self.fillers)
            stated = " ".join(self.coding.replace("`", "").split()).rstrip(";,")
            completed = f", and completed by the orthogonal {fillers}" if fillers else ""
            return f"{self.column} is coded to test the hypotheses [{stated}]{completed}"
        levels = self.levels
        wording = CODINGS[self.coding].wording.format(
            first=levels[0],
            last=levels[-1],
            order=listing(levels),
            pairs=listing(f"({a}, {b})" for a, b in zip(levels[::2], levels[1::2], strict=False)),
        )
        return f"{self.column} is {wording}"

    @cached_property
    def _hypotheses(self) -> list[Contrast]:
        """The intercept, and then the contrasts."""
        count = len(self.levels)
        mean = Contrast("Intercept", np.full(count, 1 / count))
        if is_hypotheses(self.coding):
            return self._stated_hypotheses(mean)
        coding = CODINGS[self.coding]
        if coding.counts and count not in coding.counts:
            raise InputError(
                f"'{self.column}' has {count} levels, but the coding {self.coding} needs "
                f"{coding.needs}."
            )
        baseline = mean._replace(weights=np.eye(count)[0])
        return [baseline if self.coding == "treatment" else mean, *coding.contrasts(self.levels)]

    def _stated_hypotheses(self, intercept: Contrast) -> list[Contrast]:
        contrasts = []
        for name, weights in hypothesis_weights(self.coding, self.levels, self.column).items():
            is_intercept = name.casefold() == "intercept"
            total = 1 if is_intercept else 0
            if abs(weights.sum() - total) > _ROUNDING * abs(weights).max():
                raise InputError(
                    f"The weights of the hypothesis '{name}' about '{self.column}' add up to "
                    f"{weights.sum():.4g}. Those of a comparison must add up to 0, and those of "
                    "a hypothesis named Intercept to 1. Write a third as 1/3, not as 0.33."
                )
            if is_intercept:
                intercept = intercept._replace(weights=weights)
            else:
                contrasts.append(Contrast(name, weights))
        return [intercept, *self._completed(contrasts)]

    def _completed(self, contrasts: list[Contrast]) -> list[Contrast]:
        """Differences that no hypothesis is about get contrasts too, orthogonal to the others.

        Without them the model would hold those differences at 0, and unequal cells would bias the
        planned contrasts.
        """
        count = len(self.levels)
        spanned = [np.full(count, count**-0.5)]
        for contrast in contrasts:
            if (rest := _unit_remainder(contrast.weights, spanned)) is None:
                raise InputError(
                    f"The hypothesis '{contrast.name}' about '{self.column}' follows from those "
                    f"before it, and {count} levels allow at most {count - 1} that do not. Take it "
                    "out. contrasts.csv has the difference between any two levels."
                )
            spanned.append(rest)
        completed, taken = contrasts.copy(), {contrast.name.casefold() for contrast in contrasts}
        names = (f"rest{n}" for n in range(1, 2 * count) if f"rest{n}" not in taken)
        for level in np.eye(count):
            if (rest := _unit_remainder(level, spanned)) is not None:
                spanned.append(rest)
                completed.append(Contrast(next(names), rest / rest[rest > 0].sum(), False))
        return completed


def _unit_remainder(weights: Floats, spanned: list[Floats]) -> Floats | None:
    """The direction of what the orthonormal `spanned` leave of the weights, if they leave any."""
    basis, rest = np.array(spanned), weights / abs(weights).max()
    for _ in range(2):  # the second pass removes the rounding error of the first
        rest = rest - basis.T @ (basis @ rest)
    length = float(np.linalg.norm(rest))
    return rest / length if length > 1e-6 else None
