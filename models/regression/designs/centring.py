"""A model's columns with their covariates centred, wherever that leaves the model the same.

Products must be formed after centring. The product of two timestamps has too few digits left to
show how it differs from a sum of the two.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cuebank.models.arrays import Floats

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Centred:
    """Other columns for the same model: `matrix` is the formula's own columns times `to_given`.

    So `to_given @ coefficients` gives the coefficients that the formula asks for.
    """

    matrix: Floats
    to_given: Floats
    origins: dict[str, float]  # what was subtracted from each covariate that could be centred
    precision: float = _ROUNDING  # a smaller share of a column may be rounding error

    @classmethod
    def unchanged(cls, matrix: Floats) -> "Centred":
        return cls(matrix, np.eye(matrix.shape[1]), {})

    def first_redundant(self) -> int | None:
        """The first column that the columns before it determine, if there is one."""
        rows, columns = self.matrix.shape
        lengths = np.linalg.norm(self.matrix, axis=0)
        triangle = np.linalg.qr(self.matrix / np.where(lengths, lengths, 1), mode="r")
        redundant = np.flatnonzero(np.abs(np.diag(triangle)) < self.precision)
        if len(redundant):
            return int(redundant[0])
        return rows if rows < columns else None


def multiply(
    codes: Floats, covariates: Sequence[frozenset[str]], values: Mapping[str, Floats]
) -> Floats:
    """Each column of the factors' `codes`, times the covariates that its term names."""
    matrix = codes.copy(order="F")
    for column, names in enumerate(covariates):
        for name in sorted(names):
            matrix[:, column] *= values[name]
    return matrix


def centre(
    codes: Floats, covariates: Sequence[frozenset[str]], values: Mapping[str, Floats]
) -> Centred:
    """Centre each covariate whose origin the other terms can absorb.

    They can if every term with the covariate is also there without it: `x` needs an intercept or
    all levels of a factor, and `a:x` needs `a`. Otherwise the origin is a part of the model.
    """
    columns: dict[frozenset[str], list[int]] = defaultdict(list)
    for column, names in enumerate(covariates):
        columns[names].append(column)
    to_given, origins, precision = np.eye(len(covariates)), {}, _ROUNDING
    for name in sorted(frozenset().union(*covariates)):
        pairs = [
            (columns[names], columns.get(names - {name}, [])) for names in columns if name in names
        ]
        found = [_combination(codes[:, lower], codes[:, higher]) for higher, lower in pairs]
        weights = [weight for weight in found if weight is not None]
        if len(weights) < len(pairs):
            continue
        origin = origins[name] = float(values[name].mean())
        precision = max(precision, 1e-14 * abs(origin) / (float(values[name].std()) or 1))
        for (higher, lower), combination in zip(pairs, weights, strict=True):
            to_given[:, higher] -= origin * to_given[:, lower] @ combination
    shifted = {name: column - origins.get(name, 0) for name, column in values.items()}
    return Centred(multiply(codes, covariates, shifted), to_given, origins, precision)


def _combination(parts: Floats, wanted: Floats) -> Floats | None:
    """The weights that make the `wanted` columns out of `parts`, if any do."""
    weights = np.linalg.lstsq(parts, wanted)[0]
    if np.abs(parts @ weights - wanted).max() > _ROUNDING:
        return None
    # A large origin would magnify the rounding error in a weight of 0 or 1.
    return np.where(abs(weights - weights.round()) < _ROUNDING, weights.round(), weights)
