"""The report's figures: conditions with their differences, or else coefficients."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuebank.models.regression.design import INTERCEPT
from cuebank.models.regression.evidence import Estimate
from cuebank.pipeline.report import style
from cuebank.pipeline.report.results import FitResult, Results
from cuebank.storage.job import FigureSection

MAX_DOTS = 200  # for each level


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    caption: str
    svg: bytes


def draw_figures(results: Results) -> list[Drawing]:
    """The job's figures; if it names none, one for each factor of each fit."""
    with style.house_style():
        if named := results.job.report.figure:
            return [_conditions(results.fits[wanted.fit], wanted) for wanted in named]
        return [drawing for fit in results.fits.values() for drawing in _default_figures(fit)]


def _default_figures(fit: FitResult) -> list[Drawing]:
    drawings = [
        _conditions(
            fit,
            FigureSection.model_construct(name=f"{fit.name}-{number}", fit=fit.name, factor=factor),
        )
        for number, factor in enumerate(fit.factors, 1)
    ]
    main_effects = sum(len(levels) - 1 for levels in fit.factors.values())
    has_more = len(fit.coefficients) > 1 + main_effects
    return [*drawings, _coefficients(fit)] if has_more else drawings


def _conditions(fit: FitResult, wanted: FigureSection) -> Drawing:
    factor = fit.factor(wanted.factor)
    baseline = fit.factors[factor][0]
    levels = fit.present(factor, wanted.levels) or fit.factors[factor]
    striped = fit.present(factor, wanted.striped)
    has_dots = fit.quantity == fit.outcome.column
    jitter = np.random.default_rng(0)

    figure = Figure(figsize=(8.4, 1.0 + 0.42 * len(levels)))
    means, differences = figure.subplots(
        1, 2, sharey=True, width_ratios=(3, 2), gridspec_kw={"wspace": 0.08}
    )
    for row, level in enumerate(levels):
        dark, pale = (
            (style.ORANGE, style.PALE_ORANGE) if level in striped else (style.BLUE, style.PALE_BLUE)
        )
        mean = Estimate.of(fit.mean(factor, [level]))
        fill = {"hatch": "////", "facecolor": "white"} if level in striped else {"facecolor": pale}
        means.barh(row, mean.mean, height=0.7, edgecolor=pale, **fill)
        if has_dots:
            values = fit.data.loc[fit.data[factor] == level, fit.outcome.column].to_numpy()
            values = jitter.permutation(values)[:MAX_DOTS]
            heights = row + jitter.uniform(-0.25, 0.25, len(values))
            means.plot(
                values, heights, ".", color=dark, alpha=0.45, markersize=4, markeredgewidth=0
            )
        _interval(means, row, mean, style.INK)
        if level != baseline:
            _interval(differences, row, fit.difference(factor, [level], [baseline]), dark)
    means.set_yticks(range(len(levels)), [style.shortened(level) for level in levels])
    means.set(
        ylim=(len(levels) - 0.4, -0.6), xlabel=style.shortened(wanted.label or fit.quantity, 60)
    )
    _against_zero(differences, f"Difference from {style.shortened(baseline, 24)}")
    key = "Lines are 95% credible intervals" + ("; dots are the fitted rows." if has_dots else ".")
    title = wanted.title or f"{fit.quantity} by {factor}"
    return Drawing(wanted.name, title, f"{wanted.caption} {key}".strip(), style.render(figure))


def _coefficients(fit: FitResult) -> Drawing:
    terms = {term: effect for term, effect in fit.coefficients.items() if term != INTERCEPT}
    figure = Figure(figsize=(8.4, 1.0 + 0.32 * len(terms)))
    axes = figure.subplots()
    for row, effect in enumerate(terms.values()):
        _interval(axes, row, effect, style.BLUE)
    axes.set_yticks(range(len(terms)), [style.shortened(term, 60) for term in terms])
    axes.set_ylim(len(terms) - 0.4, -0.6)
    _against_zero(axes, f"Change in {style.shortened(fit.quantity)}")
    caption = "Posterior means with 95% credible intervals."
    return Drawing(
        f"{fit.name}-terms", f"Coefficients of {fit.name}", caption, style.render(figure)
    )


def _interval(axes: Axes, row: int, estimate: Estimate, colour: str) -> None:
    axes.plot([estimate.lower, estimate.upper], [row, row], color=colour, linewidth=1.8)
    axes.plot(estimate.mean, row, "o", color=colour, markersize=4.5)


def _against_zero(axes: Axes, label: str) -> None:
    axes.axvline(0, color=style.GREY, linewidth=1, linestyle="--")
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(label)
