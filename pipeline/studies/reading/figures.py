"""The figures of the report on reading times."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.studies.reading.baseline import STEPS
from cuebank.pipeline.studies.reading.gain import LEVEL
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.studies.reading.settings import UNNAMED

_MARKERS = "os^DvPX"
_ACROSS, _LADDERS_ACROSS = 4, 3
_CELLS = {
    "No clear gain": "#f1f3f6",
    "Clear gain": style.PALE_BLUE,
    "Clear on the top step: it survives": style.BLUE,
    "The gain disappears here": style.PALE_ORANGE,
}


def draw_figures(results: Results) -> list[Drawing]:
    with style.house_style():
        return [
            _gains(results.ladder, results.shown),
            _lags(results.effects, results.shown, results.time_unit),
            _correlations(results.correlations(), len(results.words)),
        ]


def draw_ladder(results: Results) -> Drawing:
    shown, corpora = results.shown, list(results.words)
    steps = [step for step in STEPS if step in set(results.ladder["step"])]
    rows = results.ladder.merge(results.verdicts[["corpus", "predictor", "lost_at"]])
    is_clear = rows["p"] < LEVEL
    kinds = [is_clear & ~rows["is_top"], is_clear, rows["step"] == rows["lost_at"]]
    rows = rows.assign(kind=np.select(kinds, [1, 2, 3])).set_index(["corpus", "predictor", "step"])
    labels = [f"{'+ ' if at else ''}{STEPS[step]}" for at, step in enumerate(steps)]
    numbers = [str(number) for number in range(1, len(steps) + 1)]
    down = math.ceil(len(corpora) / _LADDERS_ACROSS)
    with style.house_style():
        figure = Figure(figsize=(8.4, 0.9 + down * (0.6 + 0.2 * len(shown))))
        panels = style.wrapped_panels(figure, len(corpora), _LADDERS_ACROSS, sharey=True)
        for axes, corpus in zip(panels, corpora, strict=True):
            cells = rows.reindex(pd.MultiIndex.from_product([[corpus], shown, steps]))
            _ladder_cells(axes, cells, (len(shown), len(steps)))
            if len(corpora) > 1:
                axes.set_xticks(range(len(steps)), numbers)
                axes.set_title(style.shortened(corpus, 24), fontsize=10)
            else:
                axes.set_xticks(range(len(steps)), [style.wrapped(one, 14) for one in labels])
        if len(corpora) > 1:
            key = (f"({number}) {label}" for number, label in zip(numbers, labels, strict=True))
            figure.supxlabel(", ".join(key), fontsize=9)
        style.label_rows(panels[0], shown)
        keys = [Patch(color=colour, label=label) for label, colour in _CELLS.items()]
        figure.legend(handles=keys, loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    caption = (
        "Each cell is a predictor's gain over the steps up to that one, in thousandths of a nat a "
        "word. A cell is empty where the predictor is not tested. A gain disappears on the step "
        "after its last clear one, which need not mean that it falls to zero."
    )
    return Drawing("ladder", "On which step each gain disappears", caption, figure)


def _ladder_cells(axes: Axes, cells: pd.DataFrame, shape: tuple[int, int]) -> None:
    kinds, gains = (cells[name].to_numpy(float).reshape(shape) for name in ("kind", "delta_ll"))
    edges = [np.arange(size + 1) - 0.5 for size in shape[::-1]]
    colours = ListedColormap(list(_CELLS.values()))
    axes.pcolormesh(*edges, kinds, cmap=colours, vmin=-0.5, vmax=3.5, edgecolors="white", lw=0.5)
    for (row, column), gain in np.ndenumerate(gains):
        ink, label = "white" if kinds[row, column] == 2 else style.INK, prose.tenths(1000 * gain)
        axes.text(column, row, label, ha="center", va="center", size=8, c=ink, in_layout=False)
    axes.set(frame_on=False)
    axes.tick_params(length=0, labelsize=9)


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


def _gains(ladder: pd.DataFrame, shown: list[str]) -> Drawing:
    ladder = ladder[ladder["predictor"].isin(shown)]
    figure = Figure(figsize=(8.4, 1.5 + len(shown) * (0.2 + 0.06 * ladder["corpus"].nunique())))
    panels, lowest = figure.subplots(1, 2, sharey=True), ladder["step"].iloc[0]
    ends = {"On the lowest step": ladder["step"] == lowest, "On the top step": ladder["is_top"]}
    for axes, (title, chosen) in zip(panels, ends.items(), strict=True):
        for corpus, offset, look in _by_corpus(ladder[chosen]):
            rows = corpus["predictor"].map(shown.index) + offset
            axes.hlines(rows, 1000 * corpus["lower"], 1000 * corpus["upper"], look["color"])
            axes.plot(1000 * corpus["delta_ll"], rows, **look)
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
        for rows, offset, look in _by_corpus(effects):  # all, so that each keeps its colour
            corpus = rows[rows["predictor"] == name]
            axes.vlines(corpus["lag"] + offset, corpus["lower"], corpus["upper"], look["color"])
            axes.plot(corpus["lag"] + offset, corpus["mean"], **look)
        style.zero_line(axes)
        axes.set_title(style.shortened(name, 24), fontsize=10)
        axes.set_xticks(effects["lag"].unique())
    figure.supxlabel("Words after the one that has the value", fontsize="medium")
    figure.supylabel(f"Effect of one SD ({unit})", fontsize="medium")
    _legend(figure, panels[0])
    caption = (
        "These are least-squares effects on word means, on the step of surprisal, with "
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
