"""The figures of the report on reading times."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuebank.pipeline.reading.gain import OVER_SURPRISAL
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing, render

_MARKERS = "os^DvPX"
_ACROSS = 4


def _by_corpus(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, float, dict[str, Any]]]:
    """Each corpus's rows, its offset from the others, and its look."""
    names = table["corpus"].unique()
    looks = cycle(zip(style.SERIES, _MARKERS, strict=True))
    for number, (name, (colour, marker)) in enumerate(zip(names, looks, strict=False)):
        look = {"color": colour, "marker": marker, "markersize": 4, "linestyle": "", "label": name}
        yield table[table["corpus"] == name], 0.7 * ((number + 0.5) / len(names) - 0.5), look


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )


def draw_gains(gains: pd.DataFrame, shown: list[str]) -> Drawing:
    gains = gains[gains["predictor"].isin(shown)]
    figure = Figure(figsize=(8.4, 1.5 + len(shown) * (0.2 + 0.1 * gains["corpus"].nunique())))
    panels = figure.subplots(1, 2, sharey=True)
    titles = {"": "Over length and frequency", OVER_SURPRISAL: "Over those and surprisal"}
    for axes, (suffix, title) in zip(panels, titles.items(), strict=True):
        for own, offset, look in _by_corpus(gains):
            rows = own["predictor"].map(shown.index) + offset
            axes.hlines(rows, own[f"lower{suffix}"], own[f"upper{suffix}"], look["color"])
            axes.plot(own[f"delta_ll{suffix}"], rows, **look)
        for row in range(0, len(shown), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f1f3f6", zorder=0)
        style.against_zero(axes, "Held-out gain (nats a word)")
        axes.set_title(title, fontsize=10)
    style.label_rows(panels[0], shown)
    _legend(figure, panels[0])
    caption = "With 95% intervals, which are not corrected for the number of predictors."
    return Drawing("gain", "What each predictor adds", caption, render(figure))


def draw_lags(effects: pd.DataFrame, shown: list[str]) -> Drawing:
    figure = Figure(figsize=(8.4, 0.9 + 1.9 * math.ceil(len(shown) / _ACROSS)))
    panels = style.wrapped_panels(figure, len(shown), _ACROSS, sharex=True)
    for axes, name in zip(panels, shown, strict=True):
        for own, offset, look in _by_corpus(effects[effects["predictor"] == name]):
            axes.vlines(own["lag"] + offset, own["lower"], own["upper"], look["color"])
            axes.plot(own["lag"] + offset, own["mean"], **look)
        style.zero_line(axes)
        axes.set_title(style.shortened(name, 24), fontsize=10)
        axes.set_xticks(effects["lag"].unique())
    figure.supxlabel("Words after the one that has the value", fontsize="medium")
    figure.supylabel("ms for a standard deviation", fontsize="medium")
    _legend(figure, panels[0])
    caption = (
        "Least squares on word means, over the baseline and surprisal, with 95% intervals. Where a "
        "predictor changes smoothly from word to word, its lags cannot be told apart."
    )
    return Drawing("lags", "Effects by lag", caption, render(figure))


def draw_correlations(words: Mapping[str, pd.DataFrame], shown: list[str]) -> Drawing:
    names = list(dict.fromkeys(["length", "frequency", "surprisal", *shown]))
    each = pd.concat([own[names].astype(float).corr() for own in words.values()])
    values = each.groupby(level=0).mean().loc[names].to_numpy()
    figure = Figure(figsize=(8.4, 1.8 + 0.33 * len(names)))
    axes = figure.subplots()
    cells = np.where(np.isnan(values), "", style.short(values))
    style.annotated_cells(axes, np.nan_to_num(values), cells, style.DIVERGING, -1, 1)
    style.label_columns(axes, names)
    style.label_rows(axes, names)
    caption = (
        f"Pearson's r over the words that have both{', averaged over corpora' * (len(words) > 1)}."
    )
    return Drawing("correlations", "Correlations among the predictors", caption, render(figure))
