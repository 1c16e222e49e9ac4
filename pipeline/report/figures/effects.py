"""The figures of a 2 x 2 design: its effects, and how they depend on the mixed model's settings."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cuebank.models.conventions import Convention
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing, render
from cuebank.pipeline.studies.stimuli.factorial import Layout
from cuebank.pipeline.studies.stimuli.mixing import WEIGHTS

_ESTIMATES = (
    ("", -0.14, style.BLUE, "o", "paired t"),
    ("posterior_", 0.14, style.ORANGE, "s", "PyMC"),
)


def draw_effects(tests: pd.DataFrame, layout: Layout) -> Drawing:
    predictors = tests["predictor"].unique().tolist()
    figure = Figure(figsize=(8.4, 1.4 + 0.5 * len(predictors)))
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (factor, (low, high)) in zip(panels, layout.factors.items(), strict=True):
        own = tests[tests["contrast"] == factor]
        for prefix, shift, colour, marker, label in _ESTIMATES:
            rows, mean = np.arange(len(own)) + shift, own[f"{prefix}mean"]
            axes.hlines(rows, own[f"{prefix}lower"], own[f"{prefix}upper"], colour, linewidth=1.8)
            axes.plot(mean, rows, marker, color=colour, markersize=4.5, label=label)
        style.against_zero(axes, style.shortened(f"{factor}: {high} − {low}", 50))
    style.label_rows(panels[0], predictors)
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper right", ncols=2, frameon=False)
    caption = (
        f"Main effects over {len(layout.rows)} items, with 95% confidence intervals from paired "
        "t-tests and 95% credible intervals from the fits."
    )
    return Drawing("effects", "The two effects in each model", caption, render(figure))


def draw_mixing(table: pd.DataFrame, convention: Convention) -> Drawing:
    on_grid = table[table["grammar_weight"].isin(WEIGHTS) & table["lexical_weight"].isin(WEIGHTS)]
    modes, effects = on_grid["tagging"].unique(), on_grid["effect"].unique()
    reach, ticks = max(on_grid["mean"].abs().max(), 1e-9), [f"{weight:g}" for weight in WEIGHTS]
    figure = Figure(figsize=(8.4, 0.5 + 2.7 * len(modes)))
    panels = figure.subplots(len(modes), 3, sharex=True, sharey=True, squeeze=False)
    for (*first, last), mode in zip(panels, modes, strict=True):
        for axes, effect in zip(first, effects, strict=True):
            own = on_grid[(on_grid["tagging"] == mode) & (on_grid["effect"] == effect)]
            mean, p, correct = (
                own.pivot(index="grammar_weight", columns="lexical_weight", values=name).to_numpy()
                for name in ("mean", "p", "correct")
            )
            labels = np.where(p < 0.05, style.short(mean), "·")
            style.annotated_cells(axes, mean, labels, style.DIVERGING, -reach, reach)
            axes.set_title(f"{style.shortened(effect, 16)} effect\n{mode} tags", fontsize=10)
        style.annotated_cells(last, correct, style.short(correct), style.SEQUENTIAL, 0, 1)
        last.set_title(f"mean of correct\n{mode} tags", fontsize=10)
    used = (convention.lexical_weight, convention.grammar_weight)
    for axes in panels.ravel():
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set_yticks(range(len(ticks)), ticks)
        if set(used) <= set(WEIGHTS):
            x, y = (WEIGHTS.index(weight) - 0.5 for weight in used)
            axes.add_patch(Rectangle((x, y), 1, 1, fill=False, edgecolor="black", linewidth=1.8))
    figure.supxlabel("lexical_weight", fontsize="medium")
    figure.supylabel("grammar_weight", fontsize="medium")
    caption = (
        "Main effects on relret@mixed, and its accuracy. A dot stands for an effect whose paired "
        "t-test has p ≥ 0.05. This run's weights are outlined; mixing.csv has every interval."
    )
    title = "The mixed model under other weights, and each mode of the tagger"
    return Drawing("mixing", title, caption, render(figure))
