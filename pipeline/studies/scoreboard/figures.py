"""The figures of the scoreboard's report."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.studies.scoreboard.compare import (
    AGREES,
    NO_EFFECT,
    NOT_MODELLED,
    OPEN,
    OPPOSITE,
)
from cuebank.pipeline.studies.scoreboard.folder import Tables

_SIGNS = {"slower": "+", "faster": "−", "unclear": "·", "": ""}
_PAPER = "#eef0f3"
_LOOKS: dict[str, dict[str, Any]] = {
    AGREES: {"facecolor": style.BLUE, "edgecolor": style.BLUE},
    OPPOSITE: {"facecolor": style.PALE_ORANGE, "edgecolor": style.ORANGE, "linewidth": 2},
    NO_EFFECT: {"facecolor": _PAPER, "edgecolor": _PAPER},
    NOT_MODELLED: {"facecolor": "white", "edgecolor": "#c4cad3", "hatch": "////"},
    OPEN: {"facecolor": "white", "edgecolor": "#c4cad3"},
}


def draw_figures(tables: Tables) -> list[Drawing]:
    with style.house_style():
        drawings = [_directions(tables)]
        if tables.effects["ms"].notna().any():
            drawings.append(_sizes(tables))
        if not tables.correlations.empty:
            drawings.append(_correlations(tables))
    return drawings


def _directions(tables: Tables) -> Drawing:
    people = tables.people[tables.people["counted"] & (tables.people["stimuli"] != "")]
    rows, columns = people["effect"].tolist(), ["People", *tables.scoreboard["predictor"]]
    figure = Figure(figsize=(max(8.4, 3 + 0.23 * len(columns)), 1.9 + 0.33 * len(rows)))
    axes = figure.subplots()

    def cell(row: int, column: int, direction: str, **look: Any) -> None:
        axes.add_patch(Rectangle((column - 0.42, row - 0.42), 0.84, 0.84, **look))
        ink = "white" if look["facecolor"] in (style.BLUE, style.INK) else style.INK
        axes.text(column, row, _SIGNS[direction], ha="center", va="center", color=ink)

    for row, direction in enumerate(people["direction"]):
        cell(row, 0, direction, facecolor=style.INK)
    for found in tables.effects.to_dict("records"):
        if found["effect"] in rows and found["verdict"]:
            place = rows.index(found["effect"]), columns.index(found["predictor"])
            direction = "" if found["verdict"] == NOT_MODELLED else found["direction"]
            cell(*place, direction, **_LOOKS[found["verdict"]])
    names = list(map(style.shortened, columns))
    axes.set_xticks(range(len(columns)), names, rotation=90, size=9)
    axes.set_yticks(range(len(rows)), [_wrapped(title, 40) for title in people["title"]], size=8.5)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    key = [Patch(label=verdict, **look) for verdict, look in _LOOKS.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=5, frameon=False)
    caption = (
        "+ is slower and − is faster, after the measure's link; a dot is an interval that includes "
        "zero. For a suite, the first column is the suite's own prediction."
    )
    return Drawing("directions", "The direction of each effect", caption, figure)


def _sizes(tables: Tables) -> Drawing:
    sized = tables.effects.dropna(subset="ms")
    figure = Figure()
    for axes, found, human in _panels(figure, tables, sized, 4):
        axes.axvspan(human["lower"], human["upper"], color=style.PALE_ORANGE, zorder=0)
        axes.axvline(human["ms"], color=style.ORANGE, linewidth=1)
        _points(
            axes, found["ms"], *(found[end] * found["ms_per_unit"] for end in ("lower", "upper"))
        )
    figure.supxlabel("Slowdown (ms)", fontsize="medium")
    caption = (
        "The band is people's effect with its 95% interval. A predictor's is converted by the "
        "scale that best fits the other effects, unless its link gives one. It stands at zero "
        "where no positive scale fits. The intervals are over items, and leave out the scale's "
        "uncertainty."
    )
    return Drawing("sizes", "The size of each effect", caption, figure)


def _correlations(tables: Tables) -> Drawing:
    figure = Figure()
    for axes, found, human in _panels(figure, tables, tables.correlations, 3):
        axes.axvspan(human["ceiling"], 1, color=style.PALE_ORANGE, zorder=0)
        axes.axvline(human["ceiling"], color=style.ORANGE, linewidth=1)
        _points(axes, found["r"], found["lower"], found["upper"])
        axes.set_xlim(-1, 1)
    figure.supxlabel("Correlation with people's effects, over items", fontsize="medium")
    caption = (
        "The band begins at the ceiling: what a perfect model would reach on average. The 95% "
        "intervals are not corrected for the number of predictors. One whose effect is the same "
        "in every item has no correlation."
    )
    return Drawing("items", "Item by item", caption, figure)


def _panels(
    figure: Figure, tables: Tables, values: pd.DataFrame, across: int
) -> Iterator[tuple[Axes, pd.DataFrame, pd.Series]]:
    """For each effect, a panel with a line for each predictor."""
    predictors, effects = tables.scoreboard["predictor"].tolist(), values["effect"].unique()
    across = min(across, len(effects))
    down = math.ceil(len(effects) / across)
    figure.set_size_inches(8.4, 0.3 + down * (1 + 0.16 * len(predictors)))
    panels = style.wrapped_panels(figure, len(effects), across, sharey=True)
    for axes, effect in zip(panels, effects, strict=True):
        human = tables.people[tables.people["effect"] == effect].iloc[0]
        found = values[values["effect"] == effect].set_index("predictor").reindex(predictors)
        yield axes, found, human
        style.against_zero(axes, "")
        axes.locator_params(axis="x", nbins=4)
        axes.set_title(_wrapped(human["title"], 100 // across), fontsize=8.5)
        axes.tick_params(labelsize=8)
        axes.grid(axis="y", color=_PAPER)
        axes.set_axisbelow(True)
    style.label_rows(panels[0], predictors)


def _points(axes: Axes, means: pd.Series, lower: pd.Series, upper: pd.Series) -> None:
    rows = np.arange(len(means))
    axes.hlines(rows, lower, upper, style.BLUE, linewidth=1)
    axes.plot(means.to_numpy(), rows, "o", color=style.BLUE, markersize=3.5)


def _wrapped(title: str, width: int) -> str:
    return textwrap.fill(style.shortened(title, 80), width)
