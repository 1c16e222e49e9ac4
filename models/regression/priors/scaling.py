"""The model on a standard scale, where one set of priors is weakly informative for any data.

The columns are made uncorrelated, with a mean square of 1. A prior on their coefficients is then
a prior on what the model predicts (Zellner's g-prior), so it does not depend on any predictor's
origin, unit or coding, and it does not shrink the coefficients of correlated predictors more.

A parameter with a stated prior keeps its meaning, and only its unit changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.centring import Centred
from cuebank.models.regression.designs.design import INTERCEPT, Design, Group
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.priors.covariance import Layout, covariance_layout, inflation
from cuebank.models.regression.priors.defaults import COEFFICIENT, DEVIATION, PRECISION, THRESHOLDS
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.model import AT_ZERO, Model
from cuebank.models.regression.priors.stated import (
    correlations_name,
    deviation_name,
    has_stated_prior,
)


@dataclass(frozen=True)
class Basis:
    """Uncorrelated columns for the same model, and the way back from their coefficients."""

    matrix: Floats
    to_centred: Floats
    to_given: Floats

    @classmethod
    def of(cls, centred: Centred) -> "Basis":
        """The columns must be linearly independent."""
        matrix, triangle = np.linalg.qr(centred.matrix)
        sizes = np.sign(np.diag(triangle)) * np.sqrt(len(matrix))
        to_centred = solve_triangular(triangle, np.diag(sizes))
        return cls(matrix * sizes, to_centred, centred.to_given @ to_centred)

    def project(self, outcome: Floats) -> Floats:
        """The least-squares coefficients of these columns."""
        return self.matrix.T @ outcome / len(outcome)

    def constant(self) -> Floats:
        """The coefficients that add 1 to every row, or zeros if none can.

        They can with an intercept, and also with a coefficient for each level, as in `0 + a`.
        """
        weights = self.project(np.ones(len(self.matrix)))
        is_exact = np.abs(self.matrix @ weights - 1).max() < 1e-10
        return weights if is_exact else np.zeros_like(weights)


@dataclass(frozen=True)
class Scaling:
    """A standardised model, and the way back to the data's units."""

    model: Model
    basis: Basis
    outcome_scale: float  # 1 unless the outcome is normal
    to_basis: Floats  # this @ the model's coefficients + `shift` = the basis's, in the data's units
    shift: Floats
    effect_maps: list[Floats]  # per group: this @ standardised effects = those of the formula
    columns: dict[str, int]  # the model's column for each term with a stated prior

    def coefficients(self, standardised: Floats) -> Floats:
        """Draws of the coefficients that the formula asks for."""
        return self._of_basis(standardised) @ self.basis.to_given.T

    def centred_coefficients(self, standardised: Floats) -> Floats:
        """Draws of the coefficients of the design's centred columns."""
        return self._of_basis(standardised) @ self.basis.to_centred.T

    def _of_basis(self, standardised: Floats) -> Floats:
        return standardised @ self.to_basis.T + self.shift


def standardise(design: Design, priors: Mapping[str, Prior] | None = None) -> Scaling:
    """The same model over uncorrelated columns, and with an outcome of unit size.

    `priors` are the stated ones, by parameter.
    """
    priors, family, basis = dict(priors or {}), FAMILIES[design.family], Basis.of(design.centred)
    thresholds = None
    if design.family == "cumulative":
        thresholds, priors[INTERCEPT] = priors.get(INTERCEPT, THRESHOLDS), AT_ZERO
    constant, location, scale, outcome = basis.constant(), 0.0, 1.0, design.outcome
    if family.is_normal:
        location = float(outcome.mean()) if constant.any() else 0.0
        scale = float(np.sqrt(np.mean((outcome - location) ** 2)))
    elif family.link == "log":
        location = float(np.log(outcome).mean()) if constant.any() else 0.0

    terms = [term for term in design.terms if term in priors]
    columns, units, shift = _coordinates(design, basis, terms, location * constant)
    matrix, offset = basis.matrix @ columns, basis.matrix @ shift / scale
    if family.is_normal:
        outcome, offset = outcome / scale - offset, np.zeros_like(offset)
    stated = {term: column for column, term in enumerate(terms)}
    coefficients = [priors[term].scaled(1 / (scale * units[stated[term]])) for term in terms]
    coefficients += [COEFFICIENT] * (len(design.terms) - len(terms))

    groups, effect_maps = [], []
    for group in design.groups:
        basis_of_effects, to_given = _standard_group(group, priors)
        groups.append(basis_of_effects)
        effect_maps.append(scale * to_given)
    shapes = {
        g.name: priors[n].arguments[0] for g in groups if (n := correlations_name(g)) in priors
    }
    layout = covariance_layout(groups, shapes)

    defaults = {"sigma": DEVIATION, "phi": PRECISION, "ndt": Prior("uniform", (0, outcome.min()))}
    of_family = {
        name: priors[name].scaled(1 / scale) if name in priors else defaults[name]
        for name in family.parameters
    }
    model = Model(
        replace(
            design, outcome=outcome, matrix=matrix, centred=Centred.unchanged(matrix), groups=groups
        ),
        offset,
        layout,
        coefficients,
        _deviation_priors(groups, layout, effect_maps, priors),
        of_family,
        thresholds,
    )
    return Scaling(model, basis, scale, scale * columns, shift, effect_maps, stated)


def _coordinates(
    design: Design, basis: Basis, terms: list[str], centre: Floats
) -> tuple[Floats, Floats, Floats]:
    """Coordinates for the basis's coefficients, of which the first are the stated `terms`.

    The others are orthogonal to them, and so have the default prior given those terms' values.
    Returns each coordinate's direction, each term's unit, and the coefficients where all are 0.
    """
    if not terms:
        return np.eye(len(centre)), np.zeros(0), centre
    # As in brms, the intercept's prior is for the intercept at the predictors' means.
    means = basis.matrix.mean(axis=0)
    picks = np.array(
        [means if term == INTERCEPT else basis.to_given[design.terms.index(term)] for term in terms]
    )
    orthogonal, triangle = np.linalg.qr(picks.T, mode="complete")
    spanned, others = np.split(orthogonal, [len(terms)], axis=1)
    directions = solve_triangular(triangle[: len(terms)], spanned.T).T
    units = 1 / np.linalg.norm(directions, axis=0)
    return np.hstack([directions * units, others]), units, others @ (others.T @ centre)


def _standard_group(group: Group, priors: Mapping[str, Prior]) -> tuple[Group, Floats]:
    """Effects can be mixed only if they may correlate, and if no prior is about them as given."""
    if has_stated_prior(group, priors):
        edges = np.cumsum(group.blocks)[:-1]
        parts = np.split(group.matrix, edges, axis=1)
        bases = [_scaled_only(Centred.unchanged(part)) for part in parts]
    else:
        # Unlike fixed effects, random effects may repeat each other.
        bases = [
            Basis.of(block) if block.first_redundant() is None else _scaled_only(block)
            for block in group.centred
        ]
    matrices = [block.matrix for block in bases]
    centred = [Centred.unchanged(matrix) for matrix in matrices]
    to_given = block_diag(*(block.to_given for block in bases))
    return replace(group, matrix=np.hstack(matrices), centred=centred), to_given


def _scaled_only(block: Centred) -> Basis:
    sizes = np.sqrt(np.mean(block.matrix**2, axis=0))
    factors = 1 / np.where(sizes > 0, sizes, 1)
    return Basis(block.matrix * factors, np.diag(factors), block.to_given * factors)


def _deviation_priors(
    groups: list[Group], layout: Layout, effect_maps: list[Floats], priors: Mapping[str, Prior]
) -> list[Prior]:
    found = []
    for group, span, to_given in zip(groups, layout.spans, effect_maps, strict=True):
        is_stated = has_stated_prior(group, priors)
        overlaps = inflation(group.matrix) if is_stated else layout.overlaps[span]
        for term, unit, overlap in zip(group.terms, np.diag(to_given), overlaps, strict=True):
            prior = priors.get(deviation_name(term, group))
            found.append(prior.scaled(1 / unit) if prior else DEVIATION.scaled(overlap))
    return found
