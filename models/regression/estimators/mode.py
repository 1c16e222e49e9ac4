"""One coefficient of a Gaussian mixed model in milliseconds, for many outcomes of one design.

The likelihood is the sampler's, with every effect integrated out. The variances are then set to
their posterior mode, and a t distribution stands in for the uncertainty about them.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from cuebank.models.arrays import Floats, is_constant
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.priors.defaults import DEVIATION
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.results.evidence import Estimate
from cuebank.models.regression.sampling.marginal import NOISE_FLOOR, MarginalModel
from cuebank.models.regression.sampling.marginal_kernel import eliminate, penalties

ROUNDING = 1e-5  # of the outcome's deviation; float32 attention cannot show a smaller effect
NO_EFFECT = Estimate(0.0, 0.0, 0.0, 0.0, 0.5)
SD_PRIOR_DEGREES, _, SD_PRIOR_SCALE = DEVIATION.arguments


class ModeEstimator:
    def __init__(self, design: Design, term: str) -> None:
        scaling, at = standardise(design), design.terms.index(term)
        self._layout = layout = scaling.model.layout
        self._marginal = MarginalModel(scaling.model)
        self._degrees = _degrees_of_freedom(design, term)
        self._term_weights = np.zeros(len(self._marginal.arrays[3]) - 1)
        self._term_weights[-len(design.terms) :] = scaling.basis.to_given[at]
        self._rounding = ROUNDING * np.linalg.norm(self._term_weights)
        constant = scaling.basis.constant()
        self._is_centred = constant.any()
        # How much of the outcome's mean the term holds: all of it in `0 + a`, and usually none.
        share = float(scaling.basis.to_given[at] @ constant)
        self._share_of_mean = share if abs(share) > 1e-7 * self._rounding else 0.0
        self._cells = layout.factor_cells
        self._prior_scales = SD_PRIOR_SCALE * np.append(1, layout.overlaps[self._cells[0]])
        self._starts = [
            np.concatenate([[-0.5], start, np.zeros(len(layout.rows))]) for start in layout.starts()
        ]
        widths = self._prior_scales / SD_PRIOR_SCALE
        self._bounds = [(-10, 3 + np.log(width)) for width in widths[: 1 + layout.size]]
        self._bounds += [(-20 * width, 20 * width) for width in widths[1 + layout.size :]]

    def estimate(self, outcome: Floats) -> Estimate:
        if is_constant(outcome):
            return NO_EFFECT
        location = float(outcome.mean()) if self._is_centred else 0.0
        y = outcome - location
        scale = float(np.sqrt(np.mean(y**2)))
        self._marginal.set_outcome(y / scale, NOISE_FLOOR)
        searches = (
            minimize(self._cost, start, method="L-BFGS-B", jac=True, bounds=self._bounds)
            for start in self._starts
        )
        mode = min(searches, key=lambda search: search.fun).x
        values, factor = self._variances(mode)
        root = eliminate(values[0], penalties(values[0], factor)[0], *self._marginal.arrays)[2]
        weights = solve_triangular(
            root[:-1, :-1], self._term_weights, lower=True, check_finite=False
        )
        mean, error = float(weights @ root[-1, :-1]), float(values[0] * np.linalg.norm(weights))
        mean += self._share_of_mean * location / scale
        if abs(mean) < self._rounding:
            mean = 0.0
        return Estimate.of_t(mean, error, self._degrees, unit=scale)

    def _variances(self, point: Floats) -> tuple[Floats, Floats]:
        """Sigma and the covariance factor's diagonal are searched as logarithms."""
        values, logged = point.copy(), 1 + self._layout.size
        values[:logged] = np.exp(point[:logged])
        factor = np.eye(max(self._layout.size, 1))
        factor[self._cells] = values[1:]
        return values, factor

    def _cost(self, point: Floats) -> tuple[float, Floats]:
        """Minus the log posterior and its gradient. The Jacobian keeps each variance above zero."""
        (values, factor), logged = self._variances(point), 1 + self._layout.size
        density, by_sigma, by_factor = self._marginal.log_likelihood(values[0], factor)
        if not np.isfinite(density):
            return 1e12, np.zeros_like(point)
        tails = SD_PRIOR_DEGREES * self._prior_scales**2 + values**2
        density += point[:logged].sum() - (SD_PRIOR_DEGREES + 1) / 2 * np.log(tails).sum()
        slope = np.append(by_sigma, by_factor[self._cells])
        slope -= (SD_PRIOR_DEGREES + 1) * values / tails
        slope[:logged] = slope[:logged] * values[:logged] + 1
        return -density, -slope


def _degrees_of_freedom(design: Design, term: str) -> int:
    """A group's, if the term varies by it or between its levels; otherwise the residual's.

    A flat prior on a deviation costs one more than the classical count.
    """
    column, counts = design.centred.matrix[:, design.terms.index(term)], []
    residual = len(column) - len(design.terms)
    for group in design.groups:
        residual -= (len(group.levels) - 1) * len(group.terms)
        means = np.bincount(group.index, column) / np.bincount(group.index)
        if sorted(term.split(":")) in (sorted(varying.split(":")) for varying in group.terms):
            counts.append(len(group.levels) - 1)
        elif np.abs(column - means[group.index]).max() <= 1e-6 * np.ptp(column):
            counts.append(len(group.levels) - 2)
    fewest = min((len(group.levels) - 1 for group in design.groups), default=0)
    return max(min(counts, default=max(residual, fewest)) - 1, 1)
