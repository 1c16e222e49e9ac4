"""Columns of a regression of reading times: lags, splines, and those that add nothing."""

from collections.abc import Sequence

import numpy as np
from scipy import interpolate

from cuebank.models.arrays import Codes, Floats

# Times and attention change fastest over the first few words, so the knots are closest there.
SENTENCE_KNOTS = (2, 3, 4, 6, 9, 14, 22)
TEXT_KNOTS = (10, 30, 100, 300)
WORDS_PER_KNOT = 30
SMOOTH_KNOTS = (0.05, 0.275, 0.5, 0.725, 0.95)  # quantiles


def lagged(values: Floats, places: Codes, lags: int) -> Floats:
    """Words x lags from 0, for words in order at 0-based `places` of their texts."""
    back = np.arange(lags + 1)
    earlier = (np.arange(len(values))[:, None] - back).clip(0)
    return np.where(places[:, None] >= back, values[earlier], np.nan)


def position_spline(positions: Codes, candidate_knots: Sequence[int]) -> Floats:
    """A basis, without the intercept, for a natural cubic spline of log position.

    Positions count from 1. A candidate becomes a knot if enough words lie on each side of it, so
    few words give a straight line in log position, and a constant position gives no column.
    """
    first, last = positions.min(), positions.max()
    if first == last:
        return np.empty((len(positions), 0))
    knots = [first]
    for knot in candidate_knots:
        before = ((positions >= knots[-1]) & (positions < knot)).sum()
        if min(before, (positions > knot).sum()) >= WORDS_PER_KNOT:
            knots.append(knot)
    knots.append(last)
    spline = interpolate.CubicSpline(np.log(knots), np.eye(len(knots)), bc_type="natural")
    return spline(np.log(positions))[:, 1:]


def smooth_terms(values: Floats) -> Floats:
    """The curved columns of a natural cubic spline, which goes with `values` as its straight one.

    The knots are at quantiles, and the spline is straight beyond the outer two. So an outlier in
    a held-out fold is predicted as a line would predict it. A missing value stays missing.
    """
    known = values[~np.isnan(values)]
    knots = np.unique(np.quantile(known, SMOOTH_KNOTS, method="nearest")) if len(known) else known
    if len(knots) < 3:
        return np.empty((len(values), 0))
    spline = interpolate.CubicSpline(knots, np.eye(len(knots))[:, 1:-1], bc_type="natural")
    inside = values.clip(knots[0], knots[-1])
    return spline(inside) + (values - inside)[:, None] * spline(inside, 1)


def intercept(rows: int) -> Floats:
    """As a basis of one column."""
    return np.full((rows, 1), 1 / np.sqrt(rows))


def orthonormal(columns: Floats, basis: Floats) -> tuple[Floats, Codes]:
    """What `columns` add to an orthonormal `basis`, and which of them add anything."""
    rests = columns.T - (columns.T @ basis) @ basis.T
    rests -= (rests @ basis) @ basis.T  # a second pass removes the rounding of the first
    kept: list[int] = []
    for number, size in enumerate(np.linalg.norm(columns, axis=0)):
        rest, earlier = rests[number], rests[: len(kept)]
        for _ in range(2):
            rest -= (earlier @ rest) @ earlier
        if (left := np.linalg.norm(rest)) > 1e-7 * size:
            rests[len(kept)] = rest / left
            kept.append(number)
    return rests[: len(kept)].T, np.array(kept, np.intp)


def basis_of(columns: Floats) -> Floats:
    """An orthonormal one, with the intercept first."""
    constant = intercept(len(columns))
    return np.hstack([constant, orthonormal(columns, constant)[0]])


def independent_columns(design: Floats) -> Codes:
    """The columns that are neither constant nor collinear with the columns before them."""
    return orthonormal(design, intercept(len(design)))[1]
