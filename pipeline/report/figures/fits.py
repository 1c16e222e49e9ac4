"""The figures of fits: conditions with their differences, or else coefficients."""

from dataclasses import replace
from itertools import product
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from cuebank.models.regression.design import INTERCEPT
from cuebank.models.regression.evidence import Estimate
from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing, render
from cuebank.pipeline.studies.stimuli.narrative import scope
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.study.job import FigureSection

MAX_DOTS = 200  # for each level
MAX_INCHES = 90


def draw_fits(results: Results) -> list[Drawing]:
    """The job's figures of fits; if it names no figure of any kind, one for each factor of each."""
    if (report := results.job.report).drawings:
        fitted = (wanted for wanted in report.figure if wanted.fit in results.fits)
        return [_conditions(results.fits[wanted.fit], wanted) for wanted in fitted]
    return [drawing for fit in results.fits.values() for drawing in default_figures(fit)]


def default_figures(fit: FitResult) -> list[Drawing]:
    drawings = []
    for number, factor in enumerate(fit.factors, 1):
        by = next((subset.partition("=")[0] for subset in fit.subsets(factor)), None)
        wanted = FigureSection(name="default", fit=fit.name, factor=factor, by=by)
        drawings.append(replace(_conditions(fit, wanted), name=f"{fit.name}-{number}"))
    main_effects = sum(len(levels) - 1 for levels in fit.factors.values())
    has_more = len(fit.coefficients) > 1 + main_effects
    return [*drawings, _coefficients(fit)] if has_more else drawings


def _conditions(fit: FitResult, wanted: FigureSection) -> Drawing:
    factor, by = fit.factor(wanted.factor), fit.factor(wanted.by) if wanted.by else None
    baseline, striped = fit.factors[factor][0], fit.present(factor, wanted.striped)
    subsets = [f"{by}={level}" for level in fit.factors[by]] if by else [""]
    cells = list(product(subsets, fit.present(factor, wanted.levels) or fit.factors[factor]))
    has_dots = fit.quantity == fit.outcome.column

    figure = Figure(figsize=(8.4, min(1.0 + 0.42 * len(cells), MAX_INCHES)))
    means, differences = figure.subplots(
        1, 2, sharey=True, width_ratios=(3, 2), gridspec_kw={"wspace": 0.08}
    )
    for row, (within, level) in enumerate(cells):
        colour = style.ORANGE if level in striped else style.BLUE
        _bar(means, row, Estimate.of(fit.mean(factor, [level], within)), level in striped)
        if has_dots:
            rows = fit.rows(within)
            _dots(
                means, row, rows.loc[rows[factor] == level, fit.outcome.column].to_numpy(), colour
            )
        if level != baseline:
            _interval(differences, row, fit.difference(factor, [level], [baseline], within), colour)
    labels = [f"{within.partition('=')[2]}: {level}" if by else level for within, level in cells]
    style.label_rows(means, labels, margin=0.6)
    means.set_xlabel(style.shortened(wanted.label or fit.quantity, 60))
    style.against_zero(differences, fill(f"Difference from {style.shortened(baseline, 24)}", 28))
    differences.locator_params(axis="x", nbins=4)
    shown = [factor, by] if by else [factor]
    key = f"Means{scope(fit, shown)} with 95% credible intervals{'; dots are rows' * has_dots}."
    title = wanted.title or f"{fit.quantity} by {' within '.join(shown)}"
    return Drawing(wanted.name, title, f"{wanted.caption} {key}".strip(), render(figure))


def _bar(axes: Axes, row: int, mean: Estimate, is_striped: bool) -> None:
    if is_striped:
        axes.barh(row, mean.mean, 0.7, color="white", edgecolor=style.PALE_ORANGE, hatch="////")
    else:
        axes.barh(row, mean.mean, 0.7, color=style.PALE_BLUE)
    _interval(axes, row, mean, style.INK)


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
        _interval(axes, row, effect, style.BLUE)
    style.label_rows(axes, terms, 60, margin=0.6)
    style.against_zero(axes, f"Change in {style.shortened(fit.quantity)}")
    caption = f"Posterior means{scope(fit)} with 95% credible intervals."
    return Drawing(f"{fit.name}-terms", f"Coefficients of {fit.name}", caption, render(figure))


def _interval(axes: Axes, row: int, estimate: Estimate, colour: str) -> None:
    axes.plot([estimate.lower, estimate.upper], [row, row], color=colour, linewidth=1.8)
    axes.plot(estimate.mean, row, "o", color=colour, markersize=4.5)
