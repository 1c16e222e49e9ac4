"""The same estimates side by side: across a sweep, or from one firing to the next."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing

MOST_PANELS, ACROSS, MOST_LABELS = 24, 3, 12


def draw_sweep(estimates: pd.DataFrame, name: str) -> Drawing:
    """A panel for each `panel`, with a row for each `place`."""
    panels = _panels(estimates)
    heights = np.array([len(rows) for _, rows in panels])
    with style.house_style():
        figure = Figure(figsize=(6.4, min(0.3 + 0.7 * len(panels) + 0.22 * heights.sum(), 60)))
        grid = style.wrapped_panels(figure, len(panels), 1, height_ratios=heights + 1)
        for axes, (title, rows) in zip(grid, panels, strict=True):
            axes.set_title(": ".join(title), fontsize=9)
            axes.hlines(range(len(rows)), rows["lower"], rows["upper"], style.BLUE)
            axes.plot(rows["mean"], range(len(rows)), "o", color=style.BLUE, markersize=4)
            style.label_rows(axes, rows["place"], 50)
            style.against_zero(axes, "")
    return Drawing(name, "Each estimate across the sweep", _caption(estimates), figure)


def draw_history(estimates: pd.DataFrame, runs: list[str]) -> Drawing:
    """A panel for each `panel`, in which each `place` is one of the `runs`."""
    panels = _panels(estimates)
    across, down = min(len(panels), ACROSS), math.ceil(len(panels) / ACROSS)
    ticks = range(0, len(runs), math.ceil(len(runs) / MOST_LABELS))
    with style.house_style():
        figure = Figure(figsize=(2.4 + 2 * across, 0.7 + 1.9 * down))
        grid = style.wrapped_panels(figure, len(panels), across)
        for axes, (title, rows) in zip(grid, panels, strict=True):
            axes.set_title("\n".join(title), fontsize=9)
            at = rows["place"].map(runs.index)
            axes.vlines(at, rows["lower"], rows["upper"], style.BLUE)
            axes.plot(at, rows["mean"], "o-", color=style.BLUE, markersize=4, linewidth=0.8)
            style.zero_line(axes)
            axes.set_xticks(ticks, [runs[tick] for tick in ticks])
            axes.set_xlim(-0.5, len(runs) - 0.5)
        figure.supxlabel("Run", fontsize="medium")
    caption = (
        f"{_caption(estimates)} A run that failed or was skipped has no point. Runs share most of "
        "their data, so they are not replications of each other."
    )
    return Drawing("", "Each estimate from run to run", caption, figure)


def _caption(estimates: pd.DataFrame) -> str:
    cut = (
        f" Only the first {MOST_PANELS} are drawn."
        if estimates["panel"].nunique() > MOST_PANELS
        else ""
    )
    return f"Each estimate has its 95% interval.{cut}"


def _panels(estimates: pd.DataFrame) -> list[tuple[list[str], pd.DataFrame]]:
    """The lines of each one's title, and its rows."""
    return [
        ([style.shortened(line, 36) for line in str(title).split("\n")], rows)
        for title, rows in list(estimates.groupby("panel", sort=False))[:MOST_PANELS]
    ]


def panel_names(estimates: pd.DataFrame) -> list[str]:
    """A fit's name, or else its outcome, and the term."""
    rows = estimates[["stage", "fit", "model", "term"]].to_numpy()
    return [
        f"{' '.join(filter(None, [stage, fit or model.partition('~')[0].strip()]))}\n{term}"
        for stage, fit, model, term in rows
    ]
