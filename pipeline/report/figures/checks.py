"""The figures that test a fit: its predictive checks, and its Bayes factors over prior widths."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from cuebank.models.regression.designs.design import INTERCEPT
from cuebank.models.regression.results.predictive import PosteriorCheck, PriorCheck
from cuebank.pipeline.commands.fit.checks import Checks
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing

PANELS_ACROSS = 3
MOST_TERMS = 30
WIDEST_LINEAR = 10  # times a typical value
_PLAIN = FuncFormatter(
    lambda value, _: format(value, ",.0f" if 1 <= abs(value) < 1e7 else ".2g").replace("-", "−")
)


def draw_posterior_checks(checks: Sequence[Checks], name: str) -> Drawing:
    """A panel for each fit."""
    across = 2 if len(checks) in (2, 4) else min(len(checks), PANELS_ACROSS)
    rows = math.ceil(len(checks) / across)
    figure = Figure(figsize=(8.4, 0.4 + (2.9, 2.4, 1.9)[across - 1] * rows))
    for each, axes in zip(checks, style.wrapped_panels(figure, len(checks), across), strict=True):
        _histograms(axes, each.fit, each.posterior, 90 // across)
        if len(checks) > 1:
            axes.set_title(style.shortened(each.fit.name, 90 // across), size=10)
            axes.locator_params(axis="y", nbins=3)
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, frameon=False)
    caption = (
        "Each regression simulated its own data again, from draws of its posterior. Where the "
        "observed counts leave the band, the regression does not describe the data's distribution."
    )
    if any(each.fit.can_leave_range for each in checks):
        caption += " Any dashed line marks 0 or 1, which no real proportion passes."
    return Drawing(name, "Posterior predictive check", caption, figure)


def _histograms(axes: Axes, fit: FitResult, check: PosteriorCheck, letters: int) -> None:
    quantity, (lower, upper) = check.quantity, np.quantile(check.simulated, [0.025, 0.975], axis=0)
    simulated = "95% of simulations"
    if names := quantity.categories:
        places = np.arange(len(names))
        axes.bar(places, upper - lower, 0.7, lower, color=style.PALE_BLUE, label=simulated)
        axes.hlines(check.observed, places - 0.35, places + 0.35, style.INK, label="Observed")
        step = math.ceil(len(names) / (letters // 6))
        width = max(letters // len(names[::step]), 4)
        axes.set_xticks(places[::step], [style.shortened(name, width) for name in names[::step]])
    else:
        # As lines, since Matplotlib's own stairs take ten times as long to place.
        steps = check.edges.repeat(2)[1:-1]
        lower, upper = lower.repeat(2), upper.repeat(2)
        axes.fill_between(steps, lower, upper, color=style.PALE_BLUE, linewidth=0, label=simulated)
        axes.plot(steps, check.observed.repeat(2), color=style.INK, linewidth=1.2, label="Observed")
        axes.locator_params(axis="x", nbins=max(3, letters // 10))
        for bound in (0, 1):
            if fit.can_leave_range and steps[0] < bound < steps[-1]:
                axes.axvline(bound, color=style.ORANGE, linestyle="--", linewidth=1)
    axes.set_ylim(0, 1.05 * max(upper.max(), check.observed.max(), 1))
    axes.set_xlabel(style.wrapped(fit.with_unit(quantity.label), letters, 2))
    axes.set_ylabel(style.shortened(quantity.counted.capitalize(), 24))


def draw_prior_check(fit: FitResult, check: PriorCheck, name: str) -> Drawing:
    statistics, effects = check.statistics, check.effects.head(MOST_TERMS)
    heights = [0.3 * (len(statistics) + 1), *([0.3 + 0.45 * len(effects)] if len(effects) else [])]
    figure = Figure(figsize=(8.4, 0.4 + 0.9 * len(heights) + sum(heights)))
    layout = {"height_ratios": heights, "hspace": 0.1}
    top, *below = figure.subplots(len(heights), squeeze=False, gridspec_kw=layout).ravel()
    _intervals(top, statistics)
    places, typical = range(len(statistics)), statistics["observed"].abs().max()
    top.plot(statistics["observed"], places, "|", c=style.ORANGE, ms=14, mew=2, label="Observed")
    top.set_title("Whole studies, from the stated and the default priors", size=10, weight="bold")
    top.set_xlabel(style.shortened(fit.with_unit(check.label), 70))
    _scale_for(top, statistics[["observed", "lower", "upper"]].to_numpy(), typical)
    for axes in below:
        _intervals(axes, effects)
        stated = fit.manifest["stated_priors"]
        labels = [
            f"{style.shortened(term)}\n{style.shortened(stated[term])}"
            for term in effects["statistic"]
        ]
        axes.set_yticks(range(len(labels)), labels)
        axes.set_title("Coefficients, from the stated priors alone", size=10, weight="bold")
        # Without an intercept, some coefficients are the conditions' means.
        kind = "as a change in" if INTERCEPT in fit.design.terms else "in"
        response = style.shortened(fit.with_unit(fit.response), 50)
        style.against_zero(axes, f"Coefficient, {kind} {response}")
        ends = effects[["lower", "upper"]].to_numpy()
        _scale_for(axes, ends, min(typical, abs(ends).max(axis=1).min()))
    handles = top.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, frameon=False)
    caption = (
        "Whole studies were simulated from the priors alone. The priors should allow what was "
        "observed, and should give little weight to values that no study could have."
    )
    if below:
        caption += " For the coefficients, whatever has no stated prior is held at a typical value."
    return Drawing(name, f"Prior predictive check of {fit.mention}", caption, figure)


def _intervals(axes: Axes, rows: pd.DataFrame) -> None:
    places, label = range(len(rows)), "Median and 95% of the priors' simulations"
    axes.hlines(places, rows["lower"], rows["upper"], style.BLUE, linewidth=1.8, label=label)
    axes.plot(rows["simulated"], places, "o", color=style.BLUE, markersize=4.5)
    style.label_rows(axes, rows["statistic"], margin=0.6)


def _scale_for(axes: Axes, values: np.ndarray, typical: float) -> None:
    """Logarithmic, where a linear axis would shrink values of the `typical` size to a dot."""
    if not abs(values).max() > WIDEST_LINEAR * typical > 0:
        return
    last = np.ceil(np.log10(abs(values).max()))
    if values.min() > typical / 1000:
        axes.set_xscale("log")
    else:  # linear up to the typical size, since the values reach zero or pass it
        first = np.floor(np.log10(typical))
        step = np.ceil((last - first) / (3 if values.min() < 0 else 5))
        ticks = 10 ** np.arange(first, last + step, step)
        axes.set_xscale("symlog", linthresh=ticks[0], linscale=step)
        axes.set_xticks([*-ticks[::-1], 0, *ticks])
        axes.set_xlim(1.5 * min(values.min(), 0), 1.5 * max(values.max(), 0))
    axes.xaxis.set(major_formatter=_PLAIN, minor_locator=NullLocator())
    axes.set_xlabel(f"{axes.get_xlabel()}, on a logarithmic axis")


def draw_bayes_factors(fit: FitResult, name: str) -> Drawing:
    """A panel for each term."""
    factors, curves = fit.bayes_factors, fit.stored.table("bayes-factor-curve")
    across = min(len(factors), 2)
    figure = Figure(figsize=(8.4, 0.4 + 3.2 * math.ceil(len(factors) / across)))
    panels = style.wrapped_panels(figure, len(factors), across)
    for stated, axes in zip(factors.to_dict("records"), panels, strict=True):
        _curve(axes, curves[curves["term"] == stated["term"]], stated["prior"])
        lines = (style.wrapped(stated[part], 84 // across) for part in ("term", "prior"))
        axes.set_title("\n".join(lines), size=10)
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, frameon=False)
    caption = (
        "Above the dashed line the data favour the effect, and below it they favour none. Only the "
        "prior's width changes along a curve. The band is two Monte Carlo errors to each side."
    )
    title = f"Bayes factors of {fit.mention}, by the width of the prior"
    return Drawing(name, title, caption, figure)


def _curve(axes: Axes, curve: pd.DataFrame, stated: str) -> None:
    widths, logs = curve["width"], np.log10(curve["bf10"].clip(1e-300, 1e300))
    reach = 2 * (curve["error"] / curve["bf10"]).fillna(0) / np.log(10)
    axes.fill_between(widths, logs - reach, logs + reach, color=style.PALE_BLUE, linewidth=0)
    axes.plot(widths, logs, color=style.BLUE, label="Other widths")
    is_stated = curve["prior"] == stated
    axes.plot(widths[is_stated], logs[is_stated], "o", c=style.ORANGE, label="The stated prior")
    style.zero_line(axes)
    axes.set(xscale="log", xlabel="Width of the prior", ylabel="Bayes factor (BF10)")
    steps = LogLocator(subs=(1, 3))
    axes.xaxis.set(major_locator=steps, major_formatter=_PLAIN, minor_locator=NullLocator())
    low, high = min(logs.min(), -1), max(logs.max(), 1)
    axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    if high - low < 4:  # 1/10, 1/3, 1, 3, 10: the usual grades of evidence
        grades = np.log10([1, 3, 10, 30, 100, 300, 1000, 3000, 10_000])
        ticks = [tick for tick in (*-grades[:0:-1], *grades) if low <= tick <= high]
        axes.set_yticks(ticks)
    else:
        axes.locator_params(axis="y", integer=True, nbins=6)
    axes.yaxis.set_major_formatter(FuncFormatter(_as_odds))


def _as_odds(exponent: float, _: object) -> str:
    size = f"{10 ** abs(exponent):,.0f}" if abs(exponent) < 5 else f"1e{abs(exponent):.0f}"
    return size if exponent >= 0 else f"1/{size}"
