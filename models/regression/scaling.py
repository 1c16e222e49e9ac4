"""The model on a standard scale, where one set of priors is weakly informative for any data.

The columns are made uncorrelated, with a mean square of 1. A prior on their coefficients is then
a prior on what the model predicts (Zellner's g-prior), so it does not depend on any predictor's
origin, unit or coding, and it does not shrink the coefficients of correlated predictors more.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from cuebank.models.regression.centring import Centred
from cuebank.models.regression.design import Design, Floats

COEFFICIENT_PRIOR_SD = 2.5
SD_PRIOR_SCALE = 2.5
SD_PRIOR_DEGREES = 3
LKJ_SHAPE = 2.0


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
    """A standardised design, and the way back to the data's units."""

    design: Design
    basis: Basis
    outcome_scale: float
    outcome_offset: Floats  # the basis's coefficients that add the outcome's mean again
    effect_maps: list[Floats]  # per group: this @ standardised effects = those of the formula

    def coefficients(self, standardised: Floats) -> Floats:
        """Draws of the coefficients that the formula asks for."""
        return self._in_outcome_units(standardised) @ self.basis.to_given.T

    def centred_coefficients(self, standardised: Floats) -> Floats:
        """Draws of the coefficients of the design's centred columns."""
        return self._in_outcome_units(standardised) @ self.basis.to_centred.T

    def _in_outcome_units(self, standardised: Floats) -> Floats:
        return standardised * self.outcome_scale + self.outcome_offset


def standardise(design: Design) -> Scaling:
    """The same model over uncorrelated columns, and with an outcome of unit size."""
    basis = Basis.of(design.centred)
    constant, location, scale = basis.constant(), 0.0, 1.0
    if design.family != "bernoulli":
        location = float(design.outcome.mean()) if constant.any() else 0.0
        scale = float(np.sqrt(np.mean((design.outcome - location) ** 2)))

    groups, effect_maps = [], []
    for group in design.groups:
        # Only effects that may correlate can be mixed without changing the model.
        bases = [_basis_of_effects(block) for block in group.centred]
        matrices = [block.matrix for block in bases]
        centred = [Centred.unchanged(matrix) for matrix in matrices]
        groups.append(replace(group, matrix=np.hstack(matrices), centred=centred))
        effect_maps.append(scale * block_diag(*(block.to_given for block in bases)))
    standardised = replace(
        design,
        outcome=(design.outcome - location) / scale,
        matrix=basis.matrix,
        centred=Centred.unchanged(basis.matrix),
        groups=groups,
    )
    return Scaling(standardised, basis, scale, location * constant, effect_maps)


def describe_priors(design: Design) -> str:
    """The priors that this model has, in sentences for a paper's methods."""
    has_sigma = design.family != "bernoulli"
    scaled = "The outcome was standardised, and the" if has_sigma else "The"
    sentences = [
        f"{scaled} columns of the design matrix were made orthogonal with unit mean square, so "
        "that the priors do not depend on the predictors' units or coding.",
        f"On that scale, the coefficients had Normal(0, {COEFFICIENT_PRIOR_SD}) priors.",
    ]
    if has_sigma or design.groups:
        widened = ""
        if any(len(group.blocks) > 1 for group in design.groups):
            widened = (
                ", which for uncorrelated random effects were widened by the square root of each "
                "column's variance inflation factor"
            )
        sentences.append(
            f"Standard deviations had half-t({SD_PRIOR_DEGREES}, {SD_PRIOR_SCALE}) priors{widened}."
        )
    if any(max(group.blocks) > 1 for group in design.groups):
        sentences.append(f"Correlations had LKJ({LKJ_SHAPE:g}) priors.")
    return " ".join(sentences)


def _basis_of_effects(block: Centred) -> Basis:
    """Unlike fixed effects, random effects may repeat each other. Those are only scaled."""
    if block.first_redundant() is None:
        return Basis.of(block)
    sizes = np.sqrt(np.mean(block.matrix**2, axis=0))
    factors = 1 / np.where(sizes > 0, sizes, 1)
    return Basis(block.matrix * factors, np.diag(factors), block.to_given * factors)
