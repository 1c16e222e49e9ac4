"""A Gaussian mixed model with its coefficients and group effects integrated out.

The sampler then moves only the variance parameters, and reads the data only through
cross-products. The effects are drawn afterwards from their exact Gaussian conditional.

Only a normal prior can be integrated out. A normal stand-in takes the place of any other, and
`tilt` gives the weight that corrects for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Group
from cuebank.models.regression.priors.model import Model
from cuebank.models.regression.sampling import marginal_kernel
from cuebank.models.regression.sampling.tilting import Likelihood, stand_in

# A variance on the standard scale. With no noise at all, sigma would have no posterior.
NOISE_FLOOR = 1e-8


@dataclass(frozen=True)
class Conditional:
    """The likelihood at each draw of the variances, and the last coefficients' posterior there.

    `roots.T @ (coefficients - their prior means) - shifts` is standard normal.
    """

    log_likelihood: Floats
    roots: Floats  # draws x last x last, lower triangular
    shifts: Floats


class MarginalModel:
    """The widest group leads: its block is block-diagonal, so it is eliminated level by level.

    The coefficients come after the other groups. Those in `last`, and then those whose priors
    are not normal, stand at the very end, where the factorisation shows their posterior.
    """

    def __init__(self, model: Model, last: Sequence[int] = ()) -> None:
        self.model, design = model, model.design
        self.last = [column for column in last if column not in model.not_normal] + model.not_normal
        self._columns = [c for c in range(len(design.terms)) if c not in self.last] + self.last
        self.stand_ins = [stand_in(prior) for prior in model.coefficients]
        self.prior_means, scales = np.array([prior.arguments for prior in self.stand_ins]).T
        self._groups = sorted(
            range(len(design.groups)), key=lambda g: -design.groups[g].effect_count
        )

        groups = [design.groups[g] for g in self._groups]
        blocks = [
            (model.layout.spans[g].start, len(group.terms), len(group.levels))
            for g, group in zip(self._groups, groups, strict=True)
        ] or [(0, 1, 0)]
        _, terms, levels = blocks[0]
        rows, edge = len(design.outcome), levels * terms
        indicators = sparse.hstack([sparse.csr_array((rows, 0)), *map(_indicators, groups)])
        self._indicators, self._fixed = indicators.T.tocsr(), design.matrix[:, self._columns]
        others, count = self._indicators[edge:], self._indicators.shape[0]

        # The other groups, the coefficients and a place for the outcome, against all of them.
        crossed = np.zeros((self.effect_count + 1 - edge, self.effect_count + 1))
        crossed[: count - edge, :count] = (others @ indicators).toarray()
        crossed[count - edge : -1, :count] = (self._indicators @ self._fixed).T
        crossed[: count - edge, count:-1] = others @ self._fixed
        crossed[count - edge : -1, count:-1] = self._fixed.T @ self._fixed
        lead_gram = self._indicators[:edge] @ groups[0].matrix if groups else np.zeros(0)
        self.arrays = (  # the sufficient statistics, in the order that the kernel takes them
            np.array(blocks, dtype=np.int64),
            np.ascontiguousarray(lead_gram.reshape(levels, terms, terms).T),
            np.ascontiguousarray(crossed[:, :edge].reshape(len(crossed), levels, terms).mT),
            np.ascontiguousarray(crossed[:, edge:]),
            np.append(rows, scales[self._columns]),
        )
        self.set_outcome(design.outcome - model.offset - design.matrix @ self.prior_means)

    def set_outcome(self, outcome: Floats, noise: float = 0.0) -> None:
        """Take another outcome of the same design, with `noise` added to its residual variance."""
        _, _, lead_cross, rest_gram, _ = self.arrays
        _, terms, levels = lead_cross.shape
        products = np.append(self._indicators @ outcome, outcome @ self._fixed)
        lead, rest = np.split(products, [levels * terms])
        lead_cross[-1] = lead.reshape(levels, terms).T
        rest_gram[-1] = rest_gram[:, -1] = np.append(rest, outcome @ outcome)
        self.add_noise(noise)

    def add_noise(self, variance: float) -> None:
        self.arrays[3][-1, -1] += variance * len(self.model.design.outcome)

    def log_likelihood(self, sigma: float, factor: Floats) -> tuple[float, float, Floats]:
        """The value, and its derivatives by `sigma` and by the covariance `factor`."""
        return marginal_kernel.log_likelihood(sigma, factor, *self.arrays)

    def conditional(self, sigma: Floats, factors: Floats) -> Conditional:
        values, corners = np.empty(len(sigma)), np.empty((len(sigma), *[len(self.last) + 1] * 2))
        for part in self._parts(len(sigma)):
            marginal_kernel.conditionals(
                values[part], corners[part], sigma[part], factors[part], *self.arrays
            )
        return Conditional(values, corners[:, :-1, :-1], corners[:, -1, :-1])

    def tilt(self, given: Conditional, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Log weights that put the true priors in their stand-ins' place, and noise for `effects`.

        The noise draws each such coefficient from its posterior given those after it.
        """
        weights, noise = np.zeros(len(given.shifts)), np.zeros_like(given.shifts)
        drawn, first = np.zeros_like(noise), len(self.last) - len(self.model.not_normal)
        for at in reversed(range(first, len(self.last))):
            column, root = self.last[at], given.roots[:, at, at]
            mean = (given.shifts[:, at] - (given.roots[:, :, at] * drawn).sum(axis=1)) / root
            normal, origin = self.stand_ins[column], self.prior_means[column]
            likelihood = Likelihood.behind(origin + mean, 1 / root, normal)
            integral, values = likelihood.against(self.model.coefficients[column], random)
            weights += integral - likelihood.against(normal, random)[0]
            drawn[:, at] = values - origin
            noise[:, at] = (drawn[:, at] - mean) * root
        return weights, noise[:, first:]

    @property
    def effect_count(self) -> int:
        """Of coefficients and group effects together."""
        return self._indicators.shape[0] + len(self._columns)

    def effects(self, sigma: Floats, factors: Floats, noise: Floats) -> tuple[Floats, list[Floats]]:
        """Turn standard normal `noise`, in place, into coefficients and each group's effects."""
        for part in self._parts(len(sigma)):
            marginal_kernel.effects_from_noise(
                noise[part], sigma[part], factors[part], *self.arrays
            )
        blocks = self.arrays[0]
        *effects, coefficients = np.split(noise, np.cumsum(blocks[:, 1] * blocks[:, 2]), axis=1)
        by_group = {
            group: effect.reshape(len(sigma), count, width)
            for group, effect, (_, width, count) in zip(self._groups, effects, blocks, strict=False)
        }
        coefficients = coefficients[:, np.argsort(self._columns)] + self.prior_means
        return coefficients, [by_group[group] for group in sorted(by_group)]

    @staticmethod
    def _parts(count: int) -> list[slice]:
        """Compiled code cannot be interrupted, so it gets a few draws at a time."""
        return [slice(start, start + 64) for start in range(0, count, 64)]


def _indicators(group: Group) -> sparse.csr_array:
    rows, terms = group.matrix.shape
    columns = group.index[:, None] * terms + np.arange(terms)
    return sparse.csr_array(
        (group.matrix.ravel(), columns.ravel(), np.arange(rows + 1) * terms),
        shape=(rows, group.effect_count),
    )
