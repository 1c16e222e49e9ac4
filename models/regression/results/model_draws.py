"""Draws of all of a model's parameters in the formula's own terms, and what they predict."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import INTERCEPT, Design, Group
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.designs.rows import Places
from cuebank.models.regression.results.responses import effects_in_units, response_of

CELLS_AT_ONCE = 1_000_000  # draws times rows


@dataclass(frozen=True)
class ModelDraws:
    coefficients: Floats  # draws x terms
    parameters: Mapping[str, Floats]  # deviations, correlations and the family's own, by name
    effects: list[Floats]  # per group: draws x levels x terms

    @classmethod
    def of(cls, posterior: Mapping[Any, Any], design: Design) -> "ModelDraws":
        """From the variables and coordinates of a fit's draws, which begin with chain and draw."""

        def joined(name: str) -> Floats:
            return np.asarray(posterior[name]).reshape(-1, *posterior[name].shape[2:])

        parameters = {}
        if "variation" in posterior:
            names = map(str, np.asarray(posterior["parameter"]))
            parameters = dict(zip(names, joined("variation").T, strict=True))
        coefficients = joined("coefficient")
        if design.categories:  # thresholds take the intercept's place
            coefficients = np.insert(coefficients, design.terms.index(INTERCEPT), 0, axis=1)
        return cls(coefficients, parameters, list(map(joined, effect_names(design))))

    def __len__(self) -> int:
        return len(self.coefficients)

    def take(self, draws: Places | slice) -> "ModelDraws":
        parameters = {name: values[draws] for name, values in self.parameters.items()}
        return ModelDraws(self.coefficients[draws], parameters, [e[draws] for e in self.effects])

    def thinned(self, most: int) -> "ModelDraws":
        return self.take(np.linspace(0, len(self) - 1, min(most, len(self))).astype(np.intp))

    def in_parts(self, cells: int) -> Iterator["ModelDraws"]:
        """A few at a time, so that memory is bounded when each draw needs so many `cells`."""
        step = max(1, CELLS_AT_ONCE // cells)
        return (self.take(slice(start, start + step)) for start in range(0, len(self), step))

    def singly(self) -> Iterator["ModelDraws"]:
        return self.in_parts(CELLS_AT_ONCE)

    def mean(self) -> "ModelDraws":
        """One draw, with the means that a fit's summary shows, and without the groups' effects."""
        means = {name: values.mean(keepdims=True) for name, values in self.parameters.items()}
        return ModelDraws(self.coefficients.mean(axis=0, keepdims=True), means, [])

    def factors(self, group: Group) -> Floats:
        """Cholesky factors of the covariance of a level's effects, as draws x terms x terms."""
        size = len(group.terms)
        correlations = np.tile(np.eye(size), (len(self), 1, 1))
        for (column, first), (row, second) in combinations(enumerate(group.terms), 2):
            values = self.parameters.get(f"cor({first},{second}|{group.name})", 0.0)
            correlations[:, row, column] = correlations[:, column, row] = values
        deviations = [self.parameters[f"sd({term}|{group.name})"] for term in group.terms]
        # Rounding can leave a correlation at exactly 1.
        roots = np.linalg.cholesky(correlations + 1e-14 * size * np.eye(size))
        return np.column_stack(deviations)[:, :, None] * roots

    def with_new_levels(self, design: Design, random: np.random.Generator) -> "ModelDraws":
        """As if the study were run again, with other readers and items."""
        effects = [
            random.standard_normal((len(self), len(group.levels), len(group.terms)))
            @ self.factors(group).transpose(0, 2, 1)
            for group in design.groups
        ]
        return replace(self, effects=effects)

    def predictor(self, design: Design) -> Floats:
        """The linear predictor, as draws x rows."""
        predictor = self.coefficients @ design.matrix.T
        for group, effects in zip(design.groups, self.effects, strict=True):
            predictor += group_predictor(group, effects)
        return predictor

    def simulate(self, design: Design, random: np.random.Generator) -> Floats:
        """An outcome for each draw and row, on the scale of `Design.outcome`."""
        family = FAMILIES[design.family]
        return family.simulate(design, self.predictor(design), self.parameters, random)

    def in_units(self, design: Design) -> Floats:
        """Each coefficient in the outcome's own units, as draws x terms."""
        if response_of(design) is None:
            return self.coefficients
        return effects_in_units(design, design.terms, self.coefficients, self.parameters)

    def log_density(self, design: Design, predictor: Floats) -> Floats:
        return FAMILIES[design.family].log_density(design, predictor, self.parameters)


def effect_names(design: Design) -> list[str]:
    """For each group, the variable of a fit's draws that holds its effects."""
    names: list[str] = []
    for group in design.groups:
        name = "by_" + re.sub(r"\W", "_", group.name)
        while name in names:
            name += "_"
        names.append(name)
    return names


def group_predictor(group: Group, effects: Floats) -> Floats:
    """What one group's effects add to each draw and row."""
    return np.einsum("drt,rt->dr", effects[:, group.index], group.matrix)
