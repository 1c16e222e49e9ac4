"""A design's fixed effects on other outcomes, without sampling."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cuebank.models.arrays import Floats
from cuebank.models.groups import indicators
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.priors.scaling import Basis

# As if groups varied a thousand times as much as rows: a contrast within items is then the
# paired one, and a contrast between items is still left to the fixed effects.
_RIDGE = 1e-6


def least_squares(design: Design, outcomes: Floats) -> Floats:
    """Coefficients x outcomes, with an intercept for each level of each group."""
    fixed, basis = len(design.terms), Basis.of(design.centred)
    # Solving only for what the groups change keeps a large mean from costing precision.
    plain = basis.project(outcomes)
    residuals = outcomes - basis.matrix @ plain
    groups = [indicators(group.index) for group in design.groups]
    matrix = sparse.hstack([sparse.csr_array(basis.matrix), *groups])
    penalty = sparse.diags_array(_RIDGE * (np.arange(matrix.shape[1]) >= fixed))
    change = splu(sparse.csc_array(matrix.T @ matrix + penalty)).solve(matrix.T @ residuals)
    return basis.to_given @ (plain + change[:fixed])


def exact_coefficients(design: Design) -> dict[str, float]:
    """Empty unless the fixed effects alone leave no noise, as a rule-based predictor may."""
    if not FAMILIES[design.family].is_normal:
        return {}
    basis, rounding = Basis.of(design.centred), 1e-9 * np.ptp(design.outcome)
    solved = basis.project(design.outcome)
    if np.abs(basis.matrix @ solved - design.outcome).max() > rounding:
        return {}
    coefficients = basis.to_given @ solved
    coefficients[abs(coefficients) < rounding * np.linalg.norm(basis.to_given, axis=1)] = 0
    return dict(zip(design.terms, coefficients.tolist(), strict=True))
