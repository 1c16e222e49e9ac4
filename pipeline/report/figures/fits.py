"""The figures of fits: conditions with their differences, or else coefficients."""

from collections.abc import Mapping, Sequence
from itertools import product
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from cuebank.models.regression.designs.design import INTERCEPT
from cuebank.models.regression.priors.one_sided import why_untested
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.fits import BOUNDED, has_response, scope
from cuebank.pipeline.report.model import Drawing

MAX_DOTS = 200  # for each level
MAX_INCHES = 90
_SOLID: dict[str, Any] = {"color": style.PALE_BLUE}
_STRIPED: dict[str, Any] = {"color": "white", "edgecolor": style.PALE_ORANGE, "hatch": "////"}


def default_figures(fit: FitResult) -> list[Drawing]:
    """One for each factor, and one for any slopes and interactions."""
    drawings = []
    for number, factor in enumerate(fit.factors, 1):
        by = next((subset.partition("=")[0] for subset in fit.subsets(factor)), None)
        drawings.append(draw_conditions(fit, f"{fit.name}-{number}", factor, by))
    main_effects = sum(len(levels) - 1 for levels in fit.factors.values())
    has_more = len(fit.coefficients) > (fit.family != "cumulative") + main_effects
    return [*drawings, _coefficients(fit)] if has_more else drawings


def draw_conditions(
    fit: FitResult,
    name: str,
    factor: str,
    by: str | None = None,
    levels: Sequence[str] = (),
    striped: Sequence[str] = (),
    label: str = "",
) -> Drawing:
    """The mean of each level, or of `levels`, beside its difference from the first.

    They are in the outcome's own units, unless the user has written a `label` for the axis.
    """
    baseline = fit.factors[factor][0]
    subsets = [f"{by}={level}" for level in fit.factors[by]] if by else [""]
    cells = list(product(subsets, levels or fit.factors[factor]))
    in_units = has_response(fit.conditions) and not label
    estimates = _by_cell(fit.condition_means(), in_units)
    contrasts = _by_cell(fit.contrasts[fit.contrasts["against"] == baseline], in_units)
    is_share = in_units and fit.family == "beta" and fit.units.label == fit.outcome.column
    has_dots = is_share or fit.quantity == fit.outcome.column

    figure = Figure(figsize=(8.4, min(1.0 + 0.42 * len(cells), MAX_INCHES)))
    means, differences = figure.subplots(
        1, 2, sharey=True, width_ratios=(3, 2), gridspec_kw={"wspace": 0.08}
    )
    for row, (within, level) in enumerate(cells):
        colour, found = (
            style.ORANGE if level in striped else style.BLUE,
            estimates[factor, within, level],
        )
        means.barh(row, found["mean"], 0.7, **(_STRIPED if level in striped else _SOLID))
        _interval(means, row, found, style.INK)
        if has_dots:
            rows = fit.rows(within)
            _dots(
                means, row, rows.loc[rows[factor] == level, fit.outcome.column].to_numpy(), colour
            )
        if level != baseline:
            _interval(differences, row, contrasts[factor, within, level], colour)
    shown = [factor, by] if by else [factor]
    labels = [f"{within.partition('=')[2]}: {level}" if by else level for within, level in cells]
    style.label_rows(means, labels, margin=0.6)
    means.set_ylabel(style.shortened(": ".join(reversed(shown)), 10 + 4 * len(cells)))
    means.set_xlabel(
        style.shortened(
            label or (fit.with_unit(fit.response) if in_units else fit.quantity_with_unit), 60
        )
    )
    style.against_zero(differences, fill(f"Difference from {style.shortened(baseline, 24)}", 28))
    differences.locator_params(axis="x", nbins=4)
    bars = "the regression's estimates" if in_units else "means"
    caption = prose.sentences(
        f"Bars are {bars}{scope(fit, shown)}, and lines are 95% credible intervals.",
        "Each dot is one row of the data." if has_dots else "",
        BOUNDED if fit.is_proportion or (in_units and fit.can_leave_range) else "",
        _one_sided(fit),
    )
    subject = prose.joined(outcome.phrase for outcome in fit.outcomes)
    if fit.outcome.has_arithmetic:
        subject = fit.response if in_units else fit.quantity
    return Drawing(
        name, f"{prose.capitalised(subject)}, by {' within '.join(shown)}", caption, figure
    )


def _one_sided(fit: FitResult) -> str:
    return why_untested(fit.one_sided_terms) if fit.one_sided_terms else ""


def _by_cell(table: pd.DataFrame, in_units: bool) -> dict[Any, dict[Any, Any]]:
    if in_units:
        table = table.assign(
            **{end: table[f"response_{end}"] for end in ("mean", "lower", "upper")}
        )
    return table.set_index(["factor", "within", "level"]).to_dict("index")


def _dots(axes: Axes, row: int, values: NDArray[np.float64], colour: str) -> None:
    random = np.random.default_rng(row)
    values = random.permutation(values)[:MAX_DOTS]
    heights = row + random.uniform(-0.25, 0.25, len(values))
    axes.scatter(values, heights, s=7, color=colour, alpha=0.5, linewidths=0, zorder=1.5)


def _coefficients(fit: FitResult) -> Drawing:
    terms = {term: effect for term, effect in fit.coefficients.items() if term != INTERCEPT}
    figure = Figure(figsize=(8.4, min(1.0 + 0.32 * len(terms), MAX_INCHES)))
    axes = figure.subplots()
    for row, effect in enumerate(terms.values()):
        _interval(axes, row, vars(effect), style.BLUE)
    style.label_rows(axes, terms, 60, margin=0.6)
    style.against_zero(axes, f"Change in {style.shortened(fit.quantity_with_unit)}")
    caption = f"Posterior means{scope(fit)} with 95% credible intervals."
    caption = prose.sentences(caption, _one_sided(fit))
    return Drawing(f"{fit.name}-terms", f"Coefficients of {fit.mention}", caption, figure)


def _interval(axes: Axes, row: int, estimate: Mapping[Any, float], colour: str) -> None:
    axes.plot([estimate["lower"], estimate["upper"]], [row, row], color=colour, linewidth=1.8)
    axes.plot(estimate["mean"], row, "o", color=colour, markersize=4.5)
