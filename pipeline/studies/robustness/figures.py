"""The specification curve: every estimate in order, above the choices that gave it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.report.prose import percent
from cuebank.pipeline.studies.robustness.results import Results

_KINDS = {  # by whether the interval lies below zero, spans it, or lies above
    "Clearly negative": (style.ORANGE, style.PALE_ORANGE, "v"),
    "Interval includes zero": (style.GREY, "#dde1e7", "o"),
    "Clearly positive": (style.BLUE, style.PALE_BLUE, "^"),
}


def draw_figures(results: Results) -> list[Drawing]:
    with style.house_style():
        return [_curve(results.curve, results.choices, results.record["effect"])]


def _curve(curve: pd.DataFrame, choices: pd.DataFrame, term: str) -> Drawing:
    ranked = curve.sort_values("standardised", kind="stable", ignore_index=True)
    kinds = 1 + (ranked["lower"] > 0).to_numpy(int) - (ranked["upper"] < 0).to_numpy(int)
    depth = 0.19 * (len(choices) + choices["choice"].nunique())
    figure = Figure(figsize=(8.4, 3.6 + depth))
    heights = [3, depth] if depth else [3]
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    _draw_estimates(panels[0], ranked, kinds)
    panels[0].set_ylabel(f"{style.shortened(term, 34)}\nin SDs of the predictor")
    if depth:
        _draw_choices(panels[1], ranked, kinds, choices)
    panels[-1].set(xlim=(0.5, len(ranked) + 0.5), xlabel="Specifications, in order of the estimate")
    panels[-1].locator_params(axis="x", integer=True, min_n_ticks=1)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    caption = (
        "Each column is one specification: above, its estimate and 95% interval; below, its "
        "choices. A choice whose marks gather at one end moves the effect. On the right is the "
        "share that has the reference's sign."
    )
    return Drawing("curve", "The specification curve", caption, figure)


def _draw_estimates(axes: Axes, ranked: pd.DataFrame, kinds: np.ndarray) -> None:
    places = np.arange(len(ranked)) + 1
    steps = np.add.outer(places, [-0.5, 0.5]).ravel()  # the two edges of each column
    lower, upper = ((ranked[end] / ranked["predictor_sd"]).fillna(0) for end in ("lower", "upper"))
    size = float(np.clip(300 / len(ranked), 1.5, 5))
    for kind, (label, (colour, pale, marker)) in enumerate(_KINDS.items()):
        if (is_kind := kinds == kind).any():
            floor, top = (end.where(is_kind).repeat(2) for end in (lower, upper))
            axes.fill_between(steps, floor, top, color=pale, linewidth=0)
            axes.plot(
                places[is_kind], ranked["standardised"][is_kind], marker, color=colour, ms=size
            )
            axes.plot([], [], marker, color=colour, label=label)
    first = (ranked["specification"] == 1).to_numpy(bool)
    reference = places[first], ranked["standardised"][first]
    axes.plot(*reference, "D", label="Reference", color=style.INK, mec="white", markersize=8)
    axes.axhline(0, color=style.INK, linewidth=0.8, linestyle="--")
    axes.use_sticky_edges = False


def _draw_choices(
    axes: Axes, ranked: pd.DataFrame, kinds: np.ndarray, choices: pd.DataFrame
) -> None:
    """One image, since thousands of marks as shapes would make a page of megabytes."""
    colours = to_rgba_array([colour for colour, *_ in _KINDS.values()])[kinds]
    labels, shares, marks = [], [], []
    for choice, values in choices.groupby("choice", sort=False):
        labels += [
            str(choice),
            *(style.shortened(v.rpartition("/")[2], 26) for v in values["value"]),
        ]
        shares += ["", *map(percent, values["agree"])]
        marks += [np.zeros(len(ranked)), *(ranked[choice] == value for value in values["value"])]
    image = np.repeat(np.where(np.array(marks, bool)[..., None], colours, 1.0), 5, axis=0)
    image[::5] = image[4::5] = 1
    extent = (0.5, len(ranked) + 0.5, len(marks) - 0.5, -0.5)
    axes.imshow(image, aspect="auto", interpolation="none", extent=extent)
    axes.set_yticks(range(len(labels)), labels, size=9)
    for label, share in zip(axes.get_yticklabels(), shares, strict=True):
        label.set_fontweight("normal" if share else "bold")
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(shares)), shares, size=9)
    for side, edge in (("left", axes), ("right", right)):
        edge.spines[side].set_visible(False)
        edge.tick_params(axis="y", length=0)
