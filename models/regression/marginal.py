"""A Gaussian mixed model with its coefficients and group effects integrated out.

The sampler then moves only the variance parameters, and reads the data only through
cross-products. The effects are drawn afterwards from their exact Gaussian conditional.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cuebank.models.regression.covariance import Layout
from cuebank.models.regression.design import Design, Floats, Group
from cuebank.models.regression.marginal_kernel import effects_from_noise
from cuebank.models.regression.scaling import COEFFICIENT_PRIOR_SD

# A variance on the standard scale. With no noise at all, sigma would have no posterior.
NOISE_FLOOR = 1e-8


@dataclass(frozen=True)
class CrossProducts:
    """Sufficient statistics, by the names and in the order that the kernel takes them."""

    arrays: dict[str, np.ndarray]
    order: list[int]  # the design's groups, the lead first
    columns: sparse.csr_array  # of all effects, transposed: the lead's, then the rest

    def of_outcome(self, y: Floats) -> dict[str, np.ndarray]:
        """The arrays for another outcome of the same design."""
        lead_cross, rest_gram = (self.arrays[name].copy() for name in ("lead_cross", "rest_gram"))
        _, terms, levels = lead_cross.shape
        lead, rest = np.split(self.columns @ y, [levels * terms])
        lead_cross[-1] = lead.reshape(levels, terms).T
        rest_gram[-1] = rest_gram[:, -1] = np.append(rest, y @ y)
        return self.arrays | {"lead_cross": lead_cross, "rest_gram": rest_gram}


def cross_products(design: Design, layout: Layout) -> CrossProducts:
    """The widest group leads: its block is block-diagonal, so it is eliminated level by level."""
    order = sorted(range(len(design.groups)), key=lambda g: -_width(design.groups[g]))
    groups = [design.groups[g] for g in order]
    blocks = [
        (layout.spans[g].start, len(group.terms), len(group.levels))
        for g, group in zip(order, groups, strict=True)
    ] or [(0, 1, 0)]
    _, terms, levels = blocks[0]

    y = design.outcome
    lead = _indicators(groups[0]) if groups else sparse.csr_array((len(y), 0))
    rest = sparse.hstack([*map(_indicators, groups[1:]), sparse.csr_array(design.matrix)]).tocsr()
    lead_gram = lead.T @ groups[0].matrix if groups else np.zeros(0)
    lead_cross = np.column_stack([(lead.T @ rest).toarray(), lead.T @ y])
    rest_gram = (rest.T @ rest).toarray()
    arrays = {
        "blocks": np.array(blocks, dtype=np.int64),
        "lead_gram": lead_gram.reshape(levels, terms, terms).T,
        "lead_cross": lead_cross.reshape(levels, terms, len(rest_gram) + 1).T,
        "rest_gram": np.block([[rest_gram, (rest.T @ y)[:, None]], [rest.T @ y, y @ y]]),
        "constants": np.array([len(y), len(design.terms), COEFFICIENT_PRIOR_SD], dtype=float),
    }
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return CrossProducts(contiguous, order, sparse.hstack([lead, rest]).T.tocsr())


def draw_effects(
    products: CrossProducts, sigma: Floats, factors: Floats, random: np.random.Generator
) -> tuple[Floats, list[Floats]]:
    """One draw of the coefficients, and of each group's effects, per draw of the variances."""
    blocks = products.arrays["blocks"]
    draws = random.standard_normal((len(sigma), products.columns.shape[0]))
    effects_from_noise(draws, sigma, factors, *products.arrays.values())
    *effects, coefficients = np.split(draws, np.cumsum(blocks[:, 1] * blocks[:, 2]), axis=1)
    by_group = {
        group: effect.reshape(len(sigma), count, width)
        for group, effect, (_, width, count) in zip(products.order, effects, blocks, strict=False)
    }
    return coefficients, [by_group[group] for group in sorted(by_group)]


def _width(group: Group) -> int:
    return len(group.levels) * len(group.terms)


def _indicators(group: Group) -> sparse.csr_array:
    rows, terms = group.matrix.shape
    columns = group.index[:, None] * terms + np.arange(terms)
    return sparse.csr_array(
        (group.matrix.ravel(), columns.ravel(), np.arange(rows + 1) * terms),
        shape=(rows, _width(group)),
    )
