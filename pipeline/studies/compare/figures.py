"""The figures of a comparison."""

import math
from itertools import cycle, product
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuebank.pipeline.glossary import PROPORTION, Named
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.studies.compare.narrative import where
from cuebank.pipeline.studies.compare.predictors import PEOPLE
from cuebank.pipeline.studies.compare.ranking import CEILING, CONDITIONS, OVER_SURPRISAL
from cuebank.pipeline.studies.compare.results import Results, Row, region_name

MOST_PANELS, MOST_CONTRASTS = 4, 9  # predictors in a figure; contrasts in one
_WIDTH, _ACROSS = 8.4, 3
_MARKERS, _LINES = "os^DvPX", ("-", "--", ":", "-.")
_SHADE = "#f1f3f6"


def draw_regions(results: Results) -> Drawing:
    names, table = [PEOPLE, *results.drawn[:MOST_PANELS]], results.regions
    looks = dict(zip(results.record["conditions"], _condition_looks(results), strict=False))
    heights = [3.0] + [1.45] * (len(names) - 1)
    figure = Figure(figsize=(_WIDTH, 1.4 + sum(heights)))
    panels = figure.subplots(len(names), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        axes.axvspan(-0.5, max(results.record["regions"]) + 0.5, color=_SHADE, zorder=0)
        for number, (condition, look) in enumerate(looks.items()):
            rows = table[(table["predictor"] == name) & (table["condition"] == condition)]
            dodged = rows["region"] + 0.3 * ((number + 0.5) / len(looks) - 0.5)
            axes.errorbar(dodged, rows["mean"], rows["error"], elinewidth=0.8, **look)
        axes.set_title("People" if name == PEOPLE else style.shortened(name), size=10, loc="left")
        axes.set_ylabel("Reading time (ms)" if name == PEOPLE else _unit(results, name))
    people = table[table["predictor"] == PEOPLE]
    _label_regions(panels[-1], people)
    labels = [style.shortened(_condition_label(results, n)) for n in range(len(looks))]
    across = 4 if max(map(len, labels)) < 20 else 2
    marks = panels[0].containers
    figure.legend(marks, labels, loc="outside upper center", ncols=across, frameon=False)
    caption = (
        "People's times are geometric means, and the bars are standard errors within readers and "
        "items. The tested regions are shaded, and the words are those of the first item. Below "
        "are the predictors with most gain, in their own units. A predictor that has a value only "
        "at the cue is drawn only there."
    )
    return Drawing("regions", "People and models, region by region", caption, figure)


def _condition_looks(results: Results) -> list[dict[str, Any]]:
    """With crossed factors, colour shows the first, and the kind of line the others."""
    first, *others = (pd.factorize(np.array(one))[0] for one in results.record["factors"].values())
    pairs = pd.MultiIndex.from_arrays([first, *others])
    if others and pairs.is_unique and first.max() < len(style.SERIES):
        kinds = pd.MultiIndex.from_arrays(others).factorize()[0]
        chosen = list(zip(first.tolist(), kinds.tolist(), kinds.tolist(), strict=True))
    else:
        every = product(range(len(_LINES)), range(len(style.SERIES)))
        chosen = [(colour, line, colour) for line, colour in every]
    return [
        {
            "color": style.SERIES[colour],
            "linestyle": _LINES[line % len(_LINES)],
            "marker": _MARKERS[marker % len(_MARKERS)],
            "markerfacecolor": "white" if line % 2 else style.SERIES[colour],
            "markersize": 4.5,
            "linewidth": 1.3,
        }
        for colour, line, marker in chosen
    ]


def _condition_label(results: Results, number: int) -> str:
    name = results.record["conditions"][number]
    levels = [levels[number] for levels in results.record["factors"].values()]
    return name if all(level in name for level in levels) else f"{name}: {', '.join(levels)}"


def _unit(results: Results, name: str) -> str:
    unit = "" if name in results.record["given"] else Named.of(name).unit(results.convention)
    return "" if unit == PROPORTION else unit


def _label_regions(axes: Axes, people: pd.DataFrame) -> None:
    offsets = sorted(people["region"].unique().tolist())
    most = max(8, 120 // len(offsets))
    labels = []
    for offset in offsets:
        words = people.loc[(people["region"] == offset) & (people["words"] != ""), "words"].unique()
        shown = _told_apart(words[:2].tolist(), most)
        if len(words) > 2:
            shown.append("…")
        labels.append("\n".join([f"{offset:+}".replace("-", "−") if offset else "cue", *shown]))
    axes.set_xticks(offsets, labels, fontsize=9 if len(offsets) < 12 else 7.5)
    axes.set_xlim(offsets[0] - 0.5, offsets[-1] + 0.5)
    axes.set_xlabel("Region, counted from the cue's")


def _told_apart(texts: list[str], most: int) -> list[str]:
    """Long texts lose the words that they all begin with, so that their difference shows."""
    words = [text.split() for text in texts]
    while (
        len(words) > 1
        and max(map(len, texts)) > most
        and all(len(phrase) > 1 and phrase[0] == words[0][0] for phrase in words)
    ):
        words = [phrase[1:] for phrase in words]
        texts = [f"…{' '.join(phrase)}" for phrase in words]
    return [style.shortened(text, most) for text in texts]


def draw_gains(results: Results) -> Drawing:
    ranking = results.ranking.head(len(results.shown))
    references = results.references.set_index("reference").loc[[CONDITIONS, CEILING]]
    figure = Figure(figsize=(_WIDTH, 1.3 + 0.3 * (len(ranking) + 2)))
    titles = {"": "Over the baseline"}
    if ranking[f"delta_ll{OVER_SURPRISAL}"].notna().any():
        titles[OVER_SURPRISAL] = "Over the baseline and surprisal"
    panels = figure.subplots(1, len(titles), sharey=True, sharex=True, squeeze=False)[0]
    for axes, (suffix, title) in zip(panels, titles.items(), strict=True):
        _intervals(axes, ranking, np.arange(len(ranking)), style.BLUE, suffix)
        axes.axhspan(len(ranking) - 0.5, len(ranking) + 1.5, color=_SHADE, zorder=0)
        style.against_zero(axes, "Gain (thousandths of a nat a trial)")
        axes.set_title(title, fontsize=10)
    _intervals(panels[0], references, len(ranking) + np.arange(2), style.INK, "")
    style.label_rows(panels[0], [*results.shown, CONDITIONS, CEILING])
    caption = (
        "The lines are 95% intervals, which are not corrected for the number of predictors. The "
        "two shaded rows are not predictors, and show how large a gain could be."
    )
    return Drawing("ranking", "What each predictor gains", caption, figure)


def _intervals(axes: Axes, rows: pd.DataFrame, at: np.ndarray, colour: str, suffix: str) -> None:
    axes.hlines(at, 1000 * rows[f"lower{suffix}"], 1000 * rows[f"upper{suffix}"], colour)
    axes.plot(1000 * rows[f"delta_ll{suffix}"], at, "o", color=colour, markersize=4.5)


def draw_sizes(results: Results) -> Drawing:
    contrasts, offsets = results.contrasts[:MOST_CONTRASTS], results.record["regions"]
    names = [PEOPLE, *results.drawn[:MOST_PANELS]]
    colours = [style.INK, *(colour for colour in style.SERIES if colour != style.INK)]
    figure = Figure(figsize=(_WIDTH, 0.9 + 2.3 * math.ceil(len(contrasts) / _ACROSS)))
    panels = style.wrapped_panels(figure, len(contrasts), _ACROSS, sharey=True)
    for axes, contrast in zip(panels, contrasts, strict=True):
        of_contrast = results.effects[results.effects["contrast"] == contrast]
        for number, (name, colour, marker) in enumerate(zip(names, colours, cycle(_MARKERS))):
            rows = of_contrast[of_contrast["predictor"] == name]
            dodged = rows["region"] + 0.7 * ((number + 0.5) / len(names) - 0.5)
            axes.vlines(dodged, rows["lower"], rows["upper"], colour, linewidth=1.2)
            axes.plot(dodged, rows["effect_ms"], marker, color=colour, markersize=4.5)
        marks = list(axes.lines)
        style.zero_line(axes)
        axes.set_title(fill(style.shortened(contrast, 64), 34), fontsize=9)
        axes.set_xticks(offsets, map(region_name, offsets), fontsize=9 if len(offsets) < 5 else 6)
    figure.supylabel("Effect (ms)", fontsize="medium")
    labels = [style.shortened(name, 28) for name in names]
    across = len(names) if sum(map(len, labels)) < 70 else 3
    figure.legend(marks, labels, loc="outside upper center", ncols=across, frameon=False)
    caption = (
        "These are people's effects, and those of the predictors with most gain, with 95% "
        "intervals. A positive effect is a slowdown."
    )
    return Drawing("sizes", "Effects in milliseconds", caption, figure)


def draw_items(results: Results, effect: Row) -> Drawing:
    items, names = results.items, results.drawn[:_ACROSS]
    is_it = (items["contrast"] == effect["contrast"]) & (items["region"] == effect["region"])
    wide = items[is_it].pivot(index="item", columns="predictor", values="effect_ms")
    wide = wide.reindex(columns=[PEOPLE, *names])
    figure = Figure(figsize=(1.5 + 2.3 * len(names), 2.9))
    panels = style.wrapped_panels(figure, len(names), _ACROSS, sharex=True, sharey=True)
    least, most = min(wide.min().min(), 0), max(wide.max().max(), 0)
    limits = least - (margin := (most - least) / 20 + 1), most + margin
    for axes, name in zip(panels, names, strict=True):
        axes.plot(wide[name], wide[PEOPLE], "o", color=style.BLUE, markersize=4, alpha=0.7)
        axes.set(xlim=limits, ylim=limits, xlabel="Predicted effect (ms)")
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=1, linestyle="--")
        axes.set_title(style.shortened(name, 28), fontsize=10)
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_ylabel("People's effect (ms)")
    caption = (
        f"Each point is one item's effect of “{effect['contrast']}”, {where(effect['region'])}. "
        "On the dashed line, prediction and people agree."
    )
    return Drawing("items", "People's clearest effect, item by item", caption, figure)
