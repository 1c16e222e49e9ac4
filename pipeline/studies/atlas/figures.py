"""The atlas's figures. Their sizes depend on the model and the job, and not on the corpus."""

import math
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.head_map import layers_by_heads
from cuebank.pipeline.studies.atlas.analysis import head_of

FEWEST_SITES = 10  # at one distance, for a point of a curve
MOST_PANELS = 6


def head_map(rows: pd.DataFrame, label: str, *, is_difference: bool) -> Figure:
    """`rows` have a `predictor` and its `mean`. A difference is framed if its `p_holm` < 0.05."""
    heads = rows.join(head_of(rows["predictor"])).dropna(subset="layer")
    grid = heads.set_index(["layer", "head"])["mean"].unstack().to_numpy()
    framed = (
        heads.loc[heads["p_holm"] < 0.05, ["layer", "head"]].to_numpy() if is_difference else ()
    )
    return layers_by_heads(grid, label, framed, is_signed=is_difference)


def distance_curves(rows: pd.DataFrame, predictors: list[str], levels: list[str]) -> Figure:
    """A panel for each predictor, and a line for each level of one column."""
    shown, rows = predictors[:MOST_PANELS], rows[rows["sites"] >= FEWEST_SITES]
    with style.house_style():
        figure = Figure(figsize=(7.2, 0.7 + 2.1 * math.ceil(len(shown) / 3)))
        panels = style.wrapped_panels(figure, len(shown), 3)
        for axes, predictor in zip(panels, shown, strict=True):
            for level, colour, marker in zip(levels, style.SERIES, "osD^vPX", strict=False):
                line = rows[(rows["predictor"] == predictor) & (rows["level"] == level)]
                look: dict[str, Any] = {
                    "color": colour,
                    "marker": marker,
                    "markersize": 3,
                    "label": level,
                }
                axes.plot(line["distance"], line["mean"], **look)
            axes.set_title(style.shortened(predictor, 28), fontsize=10)
            axes.locator_params(axis="x", integer=True, nbins=5)
        figure.supxlabel("Distance from the target to the cue, in words", fontsize=10)
        figure.supylabel("Mean", fontsize=10)
        handles, labels = panels[0].get_legend_handles_labels()
        title = style.shortened(rows["column"].iloc[0]) if len(rows) else None
        options: dict[str, Any] = {
            "loc": "outside upper center",
            "ncols": len(labels),
            "frameon": False,
        }
        figure.legend(handles, list(map(style.shortened, labels)), title=title, **options)
    return figure
