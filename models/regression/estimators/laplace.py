"""One coefficient of a generalised mixed model as glmer gives it, for many outcomes of one design.

The groups' effects are integrated out by Laplace's method, all else maximises the likelihood that
is left, and the interval is Wald's. The widest group leads: each of its levels has a small block
of the Hessian to itself, and is eliminated first.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit, ndtr, ndtri

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.designs.families import FAMILIES, threshold_names
from cuebank.models.regression.designs.rows import Places
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.results.evidence import Estimate

PARAMETER_STEP = 1e-3
FLAT = 0.1
MOST_STEPS, MOST_HALVINGS = 50, 20
LARGEST = 30.0  # on the scale of log odds. Only a cell with no errors at all gets there.


class LaplaceEstimator:
    """A point is the coefficients, the family's own parameters, and the covariance factor's cells.

    The effects are kept in units in which their prior is standard normal.
    """

    def __init__(self, design: Design, term: str) -> None:
        scaling = standardise(design)
        self._design, self._family = design, FAMILIES[design.family]
        first = 1 if design.categories else 0  # thresholds take the intercept's place
        self._matrix = scaling.basis.matrix[:, first:]
        self._term_weights = scaling.basis.to_given[design.terms.index(term), first:]
        groups, layout = scaling.model.design.groups, scaling.model.layout
        self._cells = layout.factor_cells
        self._columns = np.hstack([group.matrix for group in groups])
        widths = [len(group.levels) * len(group.terms) for group in groups]
        lead = int(np.argmax(widths))
        starts, self._count = {}, 0
        for g in sorted(range(len(groups)), key=lambda g: g != lead):
            starts[g], self._count = self._count, self._count + widths[g]
        self._places = np.hstack(
            [
                starts[g] + len(group.terms) * group.index[:, None] + np.arange(len(group.terms))
                for g, group in enumerate(groups)
            ]
        )
        self._pattern = _Pattern(self._places, len(groups[lead].terms), widths[lead], self._count)
        self._effects = np.zeros(self._count)

    def estimate(self, outcome: Floats) -> Estimate:
        if self._family.name == "beta":  # a simulation can round to either bound
            outcome = outcome.clip(1e-12, 1 - 1e-12)
        self._design, self._effects = replace(self._design, outcome=outcome), np.zeros(self._count)
        fixed = np.append(np.zeros(len(self._term_weights)), self._family_start())
        start = np.append(fixed, 0.5 * np.equal(*self._cells))
        bounds, options = [(-LARGEST, LARGEST)] * len(start), {"ftol": 1e-7, "maxcor": 20}
        best = minimize(
            self._cost, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options
        )
        nearby = best.x + PARAMETER_STEP * np.eye(len(start))
        slopes = np.array([self._cost(point)[1] - best.jac for point in nearby])
        hessian = (slopes + slopes.T) / (2 * PARAMETER_STEP)
        curvatures, directions = np.linalg.eigh(_profiled(hessian, len(fixed)))
        along = self._term_weights @ directions[: len(self._term_weights)]
        error = float(np.sqrt((along**2 / curvatures.clip(1e-6)).sum()))
        mean, margin = (
            float(self._term_weights @ best.x[: len(self._term_weights)]),
            ndtri(0.975) * error,
        )
        return Estimate(mean, error, mean - margin, mean + margin, ndtr(mean / error))

    def _family_start(self) -> Floats:
        if not self._design.categories:
            return np.full(len(self._family.parameters), 2.0)
        codes = self._design.outcome.astype(int)
        counts = np.bincount(codes, minlength=len(self._design.categories)) + 0.5
        thresholds = logit(counts.cumsum()[:-1] / counts.sum())
        return np.append(thresholds[0], np.log(np.diff(thresholds)))

    def _derivatives(self, predictor: Floats, of_family: Floats) -> tuple[Floats, ...]:
        """Each row's log density, its slope, minus its curvature, and the slope of that."""
        names, values = list(self._family.parameters), np.exp(of_family)
        if self._design.categories:  # the first threshold, and the logs of the gaps
            names, values = (
                threshold_names(self._design),
                np.append(of_family[0], values[1:]).cumsum(),
            )
        parameters = dict(zip(names, values[:, None], strict=True))
        found = self._family.derivatives(self._design, predictor, parameters, third=True)
        return tuple(each[0] for each in found)

    def _summed(self, loadings: Floats, values: Floats) -> Floats:
        """For each effect, its column times `values`."""
        return _sums(self._places, loadings * values[:, None], self._count)

    def _mode(
        self, offset: Floats, loadings: Floats, of_family: Floats
    ) -> tuple[float, Floats, tuple[Floats, ...], "_Hessian"]:
        """Newton's method, from the last point's effects."""

        def at(effects: Floats) -> tuple[float, Floats, tuple[Floats, ...]]:
            predictor = offset + _dot(loadings, effects[self._places])
            found = self._derivatives(predictor, of_family)
            return found[0].sum() - effects @ effects / 2, predictor, found

        value, predictor, found = at(self._effects)
        for _ in range(MOST_STEPS):
            hessian = _Hessian(self._pattern, loadings, found[2])
            gradient_of_effects = self._summed(loadings, found[1]) - self._effects
            step = hessian.solve(gradient_of_effects)
            if gradient_of_effects @ step < 1e-8:
                break
            for _ in range(MOST_HALVINGS):
                if (moved := at(self._effects + step))[0] >= value:
                    break
                step /= 2
            self._effects, (value, predictor, found) = self._effects + step, moved
        return value, predictor, found, hessian

    def _cost(self, point: Floats) -> tuple[float, Floats]:
        """Minus the log likelihood, and its gradient, in which the mode moves too."""
        edges = [len(self._term_weights), len(point) - len(self._cells[0])]
        coefficients, of_family, cells = np.split(point, edges)
        factor = np.zeros((self._columns.shape[1],) * 2)
        factor[self._cells] = cells
        loadings = self._columns @ factor
        value, predictor, found, hessian = self._mode(
            self._matrix @ coefficients, loadings, of_family
        )
        _, slope, weight, rise = found

        spread = hessian.inverse_times(loadings)
        leverage = _dot(loadings, spread)
        adjoint = hessian.solve(self._summed(loadings, -rise * leverage / 2))[self._places]
        shift = _dot(loadings, adjoint)
        by_row = slope - rise * leverage / 2 - weight * shift
        by_loadings = by_row[:, None] * self._effects[self._places]
        by_loadings += slope[:, None] * adjoint - weight[:, None] * spread
        by_family = []
        for nudge in PARAMETER_STEP * np.eye(len(of_family)):
            above, below = (
                self._derivatives(predictor, of_family + side * nudge) for side in (1, -1)
            )
            change = np.subtract(above, below) / (2 * PARAMETER_STEP)
            by_family.append(change[0].sum() + change[1] @ shift - change[2] @ leverage / 2)
        by_cells = (self._columns.T @ by_loadings)[self._cells]
        gradient = np.concatenate([by_row @ self._matrix, by_family, by_cells])
        return hessian.log_determinant / 2 - value, -gradient


class _Pattern:
    """Where each pair of a row's effects lies, among the Hessian's three parts laid end to end.

    Those are the lead's blocks, the lead against the rest, and the rest against itself.
    """

    def __init__(self, places: Places, terms: int, lead: int, count: int) -> None:
        self.terms, self.lead, self.rest = terms, lead, count - lead
        self.edges = np.cumsum([lead * terms, lead * self.rest, self.rest**2])
        down, across = np.broadcast_arrays(places[:, :, None], places[:, None, :])
        first, second = np.minimum(down, across), np.maximum(down, across)
        in_rest = self.edges[1] + (down - lead) * self.rest + across - lead
        in_cross = self.edges[0] + first * self.rest + second - lead
        in_blocks = down * terms + across % terms
        self.cells = np.where(second < lead, in_blocks, np.where(first < lead, in_cross, in_rest))


class _Hessian:
    """Of the effects: the identity, plus each row's weight times the product of its loadings."""

    def __init__(self, pattern: _Pattern, loadings: Floats, weight: Floats) -> None:
        self._pattern, terms, rest = pattern, pattern.terms, pattern.rest
        products = np.einsum("ri,rj->rij", loadings * weight[:, None], loadings)
        sums = _sums(pattern.cells, products, pattern.edges[-1])
        blocks, cross, others = np.split(sums, pattern.edges[:-1])
        blocks = blocks.reshape(-1, terms, terms) + np.eye(terms)
        cross = cross.reshape(len(blocks), terms, rest) / 2  # each was counted from both sides
        self._blocks_inverse = np.linalg.inv(blocks)
        self._solved = (self._blocks_inverse @ cross).reshape(pattern.lead, rest)
        left = others.reshape(rest, rest) + np.eye(rest)
        self._left = left - cross.reshape(pattern.lead, rest).T @ self._solved
        self._blocks = blocks

    @property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self._blocks)[1].sum() + np.linalg.slogdet(self._left)[1])

    def solve(self, vector: Floats) -> Floats:
        lead, given = np.split(vector, [self._pattern.lead])
        rest = np.linalg.solve(self._left, given - lead @ self._solved)
        alone = self._blocks_inverse @ lead.reshape(-1, self._pattern.terms, 1)
        return np.append(alone.ravel() - self._solved @ rest, rest)

    def inverse_times(self, loadings: Floats) -> Floats:
        """For each row, the inverse's cells among its own effects, times its loadings."""
        rest = np.linalg.inv(self._left)
        cross = -self._solved @ rest
        by_level = (len(self._blocks), self._pattern.terms, self._pattern.rest)
        blocks = self._blocks_inverse - cross.reshape(by_level) @ self._solved.reshape(by_level).mT
        inverse = np.concatenate([blocks.ravel(), cross.ravel(), rest.ravel()])
        return np.einsum("rij,rj->ri", inverse[self._pattern.cells], loadings)


def _profiled(hessian: Floats, kept: int) -> Floats:
    """That of the first parameters, where the others follow them.

    A variance of zero leaves directions in which the likelihood is flat, and those are held still.
    """
    curvatures, directions = np.linalg.eigh(hessian[kept:, kept:])
    cross = hessian[:kept, kept:] @ directions[:, curvatures > FLAT]
    return hessian[:kept, :kept] - cross / curvatures[curvatures > FLAT] @ cross.T


def _sums(places: Places, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(places.ravel(), values.ravel(), count), np.float64)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("ri,ri->r", left, right)
