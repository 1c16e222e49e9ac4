"""Yue & Hale's Figure 8: held-out nouns along the probe's animacy axis."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

_CLASSES = ((False, "Inanimate", "#0072B2"), (True, "Animate", "#E69F00"))


def animacy_histogram(items: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    edges = np.histogram_bin_edges(items["projection"], 60).tolist()
    for animate, name, colour in _CLASSES:
        values = items["projection"][items["animate"] == animate]
        label = f"{name} ({len(values):,} nouns)"
        axes.hist(values, edges, density=True, color=colour, alpha=0.6, label=label)
        axes.axvline(values.mean(), color=colour, linestyle="--")
    axes.set(xlabel="Projection on the animacy axis (log odds; dashed: mean)", ylabel="Density")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure
