"""The mean of each condition, as a weighting of the coefficients."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.formulas.columns import covariates_of, factor_codes

MAX_CELLS = 20_000


@dataclass(frozen=True)
class Conditions:
    table: pd.DataFrame  # factor, level, within; each factor's baseline first
    weights: Floats  # conditions x coefficients


def marginal_conditions(design: Design, *, centred: bool = False) -> Conditions:
    """Each level of each factor, overall and within each level of a factor it interacts with.

    Other factors are averaged with equal weights and numeric predictors held at their means, so
    the result does not depend on the coding. With `centred`, the weights are for the coefficients
    of the design's centred columns, which lose no precision to a covariate's large mean.
    """
    origins = design.centred.origins if centred else {}
    means = {name: mean - origins.get(name, 0) for name, mean in design.means.items()}
    sizes = [len(factor.levels) for factor in design.factors.values()]
    rows: list[tuple[str, str, str]] = []
    weights: list[Floats] = []
    if sizes and math.prod(sizes) <= MAX_CELLS:
        codes = dict(zip(design.factors, np.indices(sizes).reshape(len(sizes), -1), strict=True))
        cells = factor_codes(design.encoding, design.factors, codes, math.prod(sizes))
        cells *= [math.prod(means[n] for n in sorted(c)) for c in covariates_of(design.encoding)]

        subsets = [(name, "", np.ones(len(cells), bool)) for name in design.factors]
        subsets += [
            (name, f"{design.factors[other].column}={level}", codes[other] == code)
            for name, other in permutations(design.factors, 2)
            if any({name, other} <= term for term in design.interactions)
            for code, level in enumerate(design.factors[other].levels)
        ]
        for name, within, chosen in subsets:
            for code, level in enumerate(design.factors[name].levels):
                rows.append((design.factors[name].column, level, within))
                weights.append(cells[chosen & (codes[name] == code)].mean(axis=0))
    return Conditions(
        pd.DataFrame(rows, columns=["factor", "level", "within"]),
        np.reshape(weights, (len(rows), len(design.terms))),
    )
