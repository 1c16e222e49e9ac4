"""Maps of layers by heads."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import render


def layers_by_heads(
    grid: np.ndarray, label: str, framed: Iterable[Sequence[float]] = (), *, is_signed: bool
) -> Figure:
    """`framed` has the layer and head of each cell that is to stand out."""
    reach = float(np.nanmax(np.abs(grid))) or 1.0
    colours = (style.DIVERGING, -reach, reach) if is_signed else (style.SEQUENTIAL, 0, reach)
    layers, count = grid.shape
    with style.house_style():
        figure = Figure(figsize=(max(6.4, 1.8 + 0.42 * count), max(3, 1 + 0.28 * layers)))
        axes = figure.subplots()
        if reach < 10:
            labels = style.short(np.round(grid, 2) + 0.0)
        else:  # more digits would not fit the cells
            digits = int(reach < 100)
            labels = np.char.mod(f"%.{digits}f", np.round(grid, digits) + 0.0)
            labels = np.char.replace(labels, "-", "−")
        style.annotated_cells(axes, grid, np.char.replace(labels, "nan", ""), *colours)
        for layer, head in framed:
            corner = (head - 0.46, layer - 0.44)
            for colour, width in (("white", 2.2), (style.INK, 0.9)):  # it shows on any cell
                axes.add_patch(Rectangle(corner, 0.92, 0.88, fill=False, color=colour, lw=width))
        axes.set(xticks=range(count), yticks=range(layers), xlabel="Head", ylabel="Layer")
        figure.colorbar(axes.collections[0], label=style.shortened(label), shrink=0.8)
    return figure


def draw_head_map(table: pd.DataFrame, kind: str) -> bytes:
    """Every head's accuracy, from the result of `heads`. `kind` is a picture's format."""
    record = table.attrs["cuebank"]
    baseline, model = record["baseline"], record["model"]["name"].rpartition("/")[2]
    grid = table.pivot_table("accuracy", index="layer", columns="head").to_numpy()
    layers, heads = grid.shape
    with style.house_style():
        figure = Figure(figsize=(max(6.4, 1.8 + 0.42 * heads), max(3, 1.4 + 0.3 * layers)))
        axes = figure.subplots()
        style.annotated_cells(axes, grid, style.short(grid), style.SEQUENTIAL, 0, 1)
        for layer, head in np.argwhere(grid > baseline["accuracy"]):
            corner = (head - 0.46, layer - 0.45)
            axes.add_patch(Rectangle(corner, 0.92, 0.9, fill=False, color=style.ORANGE, lw=1.5))
        axes.set(xticks=range(heads), yticks=range(layers), xlabel="Head", ylabel="Layer")
        scale = figure.colorbar(axes.collections[0], label="Accuracy", shrink=0.8)
        scale.ax.axhline(baseline["accuracy"], color=style.ORANGE, linewidth=2)
        axes.set_title(
            f"{style.shortened(model)} on {record['arcs']:,} "
            f"{style.shortened(record['relation'], 20)} arcs\nFramed: above the best fixed offset "
            f"(−{-baseline['offset']}, {baseline['accuracy']:.2f})",
            fontsize=10,
        )
        return render(figure, kind)
