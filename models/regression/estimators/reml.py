"""One coefficient of a Gaussian mixed model as lmerTest gives it, for many outcomes of one design.

The variances maximise the restricted likelihood (REML), and the interval is a t interval with
Satterthwaite's degrees of freedom (Kuznetsova, Brockhoff & Christensen 2017).
"""

import numpy as np
from scipy.optimize import minimize

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.results.evidence import Estimate
from cuebank.models.regression.sampling.marginal import NOISE_FLOOR, MarginalModel

LEAST_DEVIATION = 1e-3  # in units of sigma. It stands for zero, which the likelihood cannot take.
NUDGE = 1e-4
FLAT = 1e-3  # a smaller curvature belongs to a parameter that the data say nothing about


class RemlEstimator:
    """A point is the log of sigma, and then the cells of the covariance factor over sigma."""

    def __init__(self, design: Design, term: str) -> None:
        scaling = standardise(design)
        self._basis, layout = scaling.basis, scaling.model.layout
        self._marginal = MarginalModel(scaling.model, range(len(design.terms)))
        self._term_weights = scaling.basis.to_given[design.terms.index(term)]
        self._size = layout.size
        self._cells = layout.factor_cells
        # The search is shortest if all parameters are about equally well known.
        self._unit = 5 / np.sqrt(len(design.outcome))
        self._start = np.concatenate([[0], np.full(layout.size, 0.3), np.zeros(len(layout.rows))])
        self._bounds = [(-10 / self._unit, 1 / self._unit), *[(LEAST_DEVIATION, 1e4)] * layout.size]
        self._bounds += [(-1e4, 1e4)] * len(layout.rows)

    def estimate(self, outcome: Floats) -> Estimate:
        # Of the residuals, so that the coefficients' weak prior pulls them nowhere.
        plain = self._basis.project(outcome)
        residuals = outcome - self._basis.matrix @ plain
        scale = float(residuals.std())
        self._marginal.set_outcome(residuals / scale, NOISE_FLOOR)
        options = {"ftol": 1e-11, "gtol": 1e-3, "maxcor": 20}
        best = minimize(
            self._cost,
            self._start,
            method="L-BFGS-B",
            jac=True,
            bounds=self._bounds,
            options=options,
        )
        nearby = best.x + NUDGE * np.eye(len(best.x))
        sigma, factors = zip(*map(self._variances, [best.x, *nearby]), strict=True)
        given = self._marginal.conditional(np.array(sigma), np.array(factors))
        weights = np.linalg.solve(given.roots, self._term_weights[None, :, None])[..., 0]
        variances = (weights**2).sum(axis=1)
        hessian = np.array([self._cost(point)[1] - best.jac for point in nearby]) / NUDGE
        degrees = _satterthwaite(variances[0], (variances[1:] - variances[0]) / NUDGE, hessian)
        mean = float(self._term_weights @ plain + scale * weights[0] @ given.shifts[0])
        error = scale * float(np.sqrt(variances[0]))
        return Estimate.of_t(mean, error, degrees)

    def _variances(self, point: Floats) -> tuple[float, Floats]:
        sigma, factor = np.exp(self._unit * point[0]), np.eye(max(self._size, 1))
        factor[self._cells] = sigma * point[1:]
        return sigma, factor

    def _cost(self, point: Floats) -> tuple[float, Floats]:
        sigma, factor = self._variances(point)
        density, by_sigma, by_factor = self._marginal.log_likelihood(sigma, factor)
        if not np.isfinite(density):
            return 1e12, np.zeros_like(point)
        by_cells = sigma * by_factor[self._cells]
        return -density, -np.append(
            self._unit * (sigma * by_sigma + by_cells @ point[1:]), by_cells
        )


def _satterthwaite(variance: float, slope: Floats, hessian: Floats) -> float:
    """`slope` is that of the coefficient's variance, and `hessian` that of the cost."""
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    is_curved = curvatures > FLAT
    uncertainty = ((slope @ directions)[is_curved] ** 2 / curvatures[is_curved]).sum()
    return max(2 * variance**2 / max(uncertainty, 1e-12 * variance**2), 1.0)
