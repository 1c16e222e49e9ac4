"""Yue & Hale's Figure 8: held-out nouns along the probe's animacy axis."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuebank.pipeline.report import style

_CLASSES = ((False, "Inanimate", style.BLUE), (True, "Animate", style.ORANGE))


def draw_animacy(items: pd.DataFrame, kind: str) -> bytes:
    with style.house_style():
        figure = Figure(figsize=(6.4, 3.6))
        axes = figure.subplots()
        edges = np.histogram_bin_edges(items["projection"], 60).tolist()
        for animate, name, colour in _CLASSES:
            values = items["projection"][items["animate"] == animate]
            label = f"{name} ({len(values):,} nouns)"
            axes.hist(values, edges, density=True, color=colour, alpha=0.5, label=label)
            axes.axvline(values.mean(), color=colour, linestyle="--")
        axes.set_xlabel("Projection on the animacy axis (log odds; dashed lines are means)")
        axes.set_ylabel("Density")
        figure.legend(loc="outside upper center", ncols=2, frameon=False)
        return style.render(figure, kind)
