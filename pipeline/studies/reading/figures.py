"""The figures of the report on reading times."""

import math
from collections.abc import Iterator
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.studies.reading.baseline import baseline_label
from cuebank.pipeline.studies.reading.gain import OVER_SURPRISAL
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.studies.reading.settings import UNNAMED

_MARKERS = "os^DvPX"
_ACROSS = 4


def draw_figures(results: Results) -> list[Drawing]:
    with style.house_style():
        return [
            _gains(results.gains, results.shown, baseline_label(results.record)),
            _lags(results.effects, results.shown, results.time_unit),
            _correlations(results.correlations(), len(results.words)),
        ]


def _by_corpus(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, float, dict[str, Any]]]:
    """Each corpus's rows, its offset from the others, and its look."""
    names = table["corpus"].unique()
    looks = cycle(zip(style.SERIES, _MARKERS, strict=True))
    for number, (name, (colour, marker)) in enumerate(zip(names, looks, strict=False)):
        look = {"color": colour, "marker": marker, "markersize": 4, "linestyle": "", "label": name}
        yield table[table["corpus"] == name], 0.7 * ((number + 0.5) / len(names) - 0.5), look


def _legend(figure: Figure, axes: Axes) -> None:
    marks, corpora = axes.get_legend_handles_labels()
    if corpora != [UNNAMED]:
        figure.legend(marks, corpora, loc="outside upper center", ncols=4, frameon=False)


def _gains(gains: pd.DataFrame, shown: list[str], baseline: str) -> Drawing:
    gains = gains[gains["predictor"].isin(shown)]
    figure = Figure(figsize=(8.4, 1.5 + len(shown) * (0.2 + 0.1 * gains["corpus"].nunique())))
    panels = figure.subplots(1, 2, sharey=True)
    titles = {"": fill(f"Over {baseline}", 34), OVER_SURPRISAL: "Over those and surprisal"}
    for axes, (suffix, title) in zip(panels, titles.items(), strict=True):
        for corpus, offset, look in _by_corpus(gains):
            rows = corpus["predictor"].map(shown.index) + offset
            axes.hlines(
                rows, *(1000 * corpus[end + suffix] for end in ("lower", "upper")), look["color"]
            )
            axes.plot(1000 * corpus[f"delta_ll{suffix}"], rows, **look)
        for row in range(0, len(shown), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f1f3f6", zorder=0)
        style.against_zero(axes, "Gain (thousandths of a nat a word)")
        axes.set_title(title, fontsize=10)
    style.label_rows(panels[0], shown)
    _legend(figure, panels[0])
    caption = "The lines are 95% intervals, which are not corrected for the number of predictors."
    return Drawing("gain", "What each predictor adds", caption, figure)


def _lags(effects: pd.DataFrame, shown: list[str], unit: str) -> Drawing:
    figure = Figure(figsize=(8.4, 0.9 + 1.9 * math.ceil(len(shown) / _ACROSS)))
    panels = style.wrapped_panels(figure, len(shown), _ACROSS, sharex=True)
    for axes, name in zip(panels, shown, strict=True):
        for corpus, offset, look in _by_corpus(effects[effects["predictor"] == name]):
            axes.vlines(corpus["lag"] + offset, corpus["lower"], corpus["upper"], look["color"])
            axes.plot(corpus["lag"] + offset, corpus["mean"], **look)
        style.zero_line(axes)
        axes.set_title(style.shortened(name, 24), fontsize=10)
        axes.set_xticks(effects["lag"].unique())
    figure.supxlabel("Words after the one that has the value", fontsize="medium")
    figure.supylabel(f"Effect of one SD ({unit})", fontsize="medium")
    _legend(figure, panels[0])
    caption = (
        "These are least-squares effects on word means, beyond the baseline and surprisal, with "
        "95% intervals. Where a predictor changes smoothly from word to word, its lags cannot be "
        "told apart."
    )
    return Drawing("lags", "Effects by lag", caption, figure)


def _correlations(correlations: pd.DataFrame, corpora: int) -> Drawing:
    names, values = correlations.index.tolist(), correlations.to_numpy()
    figure = Figure(figsize=(8.4, 1.8 + 0.33 * len(names)))
    axes = figure.subplots()
    cells = np.where(np.isnan(values), "", style.short(values))
    style.annotated_cells(axes, np.nan_to_num(values), cells, style.DIVERGING, -1, 1)
    style.label_columns(axes, names)
    style.label_rows(axes, names)
    averaged = ", averaged over corpora" if corpora > 1 else ""
    caption = f"Each cell is Pearson's r over the words that have both{averaged}."
    return Drawing("correlations", "Correlations among the predictors", caption, figure)
