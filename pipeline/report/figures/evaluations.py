"""Yue & Hale's Figure 8, of the animacy probe, and Figure 7, of the window ablation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import render

_CLASSES = ((False, "Inanimate", style.BLUE, ""), (True, "Animate", style.ORANGE, "////"))


def draw_animacy(items: pd.DataFrame, kind: str) -> bytes:
    with style.house_style():
        figure = Figure(figsize=(6.4, 3.6))
        axes = figure.subplots()
        edges = np.histogram_bin_edges(items["projection"], 60)
        for animate, name, colour, hatch in _CLASSES:
            values = items["projection"][items["animate"] == animate]
            label = f"{name} ({len(values):,} nouns)"
            density, _ = np.histogram(values, edges, density=True)
            axes.stairs(
                density, edges, fill=True, facecolor=(colour, 0.4), hatch=hatch, label=label
            )
            axes.axvline(values.mean(), color=colour, linestyle="--")
        axes.set_xlabel("Projection on the animacy axis (log odds; dashed lines are means)")
        axes.set_ylabel("Density")
        figure.legend(loc="outside upper center", ncols=2, frameon=False)
        return render(figure, kind)


def draw_ablation(windows: pd.DataFrame, kind: str) -> bytes:
    return render(ablation_figure(windows), kind)


def ablation_figure(windows: pd.DataFrame) -> Figure:
    with style.house_style():
        figure = Figure(figsize=(7.2, 3.0))
        accuracy, entropy = figure.subplots(1, 2, sharex=True)
        sizes = windows["window"]
        accuracy.vlines(sizes, windows["lower"], windows["upper"], color=style.BLUE)
        accuracy.plot(sizes, windows["accuracy"], "o-", color=style.BLUE)
        accuracy.set(ylabel="Accuracy, with 95% intervals", xticks=sizes)
        entropy.plot(sizes, windows["entropy"], "o-", color=style.ORANGE)
        entropy.set(ylabel="Mean entropy (bits)", ylim=(0, None))
        figure.supxlabel("Window: earlier supertags beside a token's own", fontsize="medium")
        return figure
