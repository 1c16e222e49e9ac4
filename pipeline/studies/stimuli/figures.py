"""The figures of a study of stimuli."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from more_itertools import map_reduce

from cuebank.models.conventions import Convention
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.evaluations import ablation_figure
from cuebank.pipeline.report.figures.fits import default_figures, draw_conditions
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.studies.stimuli.analysis import Analysis
from cuebank.pipeline.studies.stimuli.factorial import Layout
from cuebank.pipeline.studies.stimuli.keys import KeyTest
from cuebank.pipeline.studies.stimuli.means import position_means, region_means
from cuebank.pipeline.studies.stimuli.mixing import WEIGHTS
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.studies.stimuli.settings import (
    BoxesSection,
    FigureSection,
    PositionsSection,
    RegionsSection,
    Titled,
)
from cuebank.pipeline.weights.trained import BUNDLED
from cuebank.storage.files import read_bytes

_ESTIMATES = (
    ("", -0.14, style.BLUE, "o", "paired t-test"),
    ("posterior_", 0.14, style.ORANGE, "s", "regression"),
)


def draw_figures(analysis: Analysis) -> list[Drawing]:
    """If the job names no figure of any kind, each fit gets its default ones."""
    results, wanted, drawings = analysis.results, analysis.results.job.report, []
    fits = {name: fit for name, fit in results.fits.items() if not results.mixes_units(fit)}
    with style.house_style():
        if analysis.layout and analysis.tests is not None and len(analysis.tests):
            drawings.append(_effects(analysis.tests, analysis.layout, results.convention))
        if not wanted.drawings:
            drawings += _default_figures(list(fits.values()))
        drawings += [
            _conditions(fits[each.fit], each) for each in wanted.figure if each.fit in fits
        ]
        if analysis.keys:
            drawings.append(_keys(analysis.keys))
        drawings += [_boxes(results, each) for each in wanted.boxes]
        drawings += [_regions(results, each) for each in results.marked_regions]
        drawings += [_positions(results, each) for each in wanted.positions]
        if analysis.mixing is not None:
            drawings.append(_mixing(analysis.mixing, results.convention))
    return drawings + _evaluations() if wanted.evaluations else drawings


def _default_figures(fits: list[FitResult]) -> list[Drawing]:
    """Where several fits would give the same title, each title names its fit."""
    drawn = [(fit, drawing) for fit in fits for drawing in default_figures(fit)]
    titles = [drawing.title for _, drawing in drawn]
    return [
        replace(drawing, title=f"{drawing.title}, in {fit.mention}")
        if titles.count(drawing.title) > 1
        else drawing
        for fit, drawing in drawn
    ]


def _titled(wanted: Titled, key: str, figure: Figure) -> Drawing:
    caption = prose.sentences(wanted.caption, key)
    return Drawing(wanted.name, wanted.title or wanted.name, caption, figure)


def _conditions(fit: FitResult, wanted: FigureSection) -> Drawing:
    factor, by = fit.factor(wanted.factor), fit.factor(wanted.by) if wanted.by else None
    levels, striped = fit.present(factor, wanted.levels), fit.present(factor, wanted.striped)
    drawing = draw_conditions(fit, wanted.name, factor, by, levels, striped, wanted.label)
    caption = prose.sentences(wanted.caption, drawing.caption)
    return replace(drawing, title=wanted.title or drawing.title, caption=caption)


def _effects(tests: pd.DataFrame, layout: Layout, convention: Convention) -> Drawing:
    """Predictors share an axis only if they have the same unit."""
    named = list(map(Named.of, tests["predictor"].unique()))
    by_unit = map_reduce(
        named, lambda each: each.unit(convention) or each.name, lambda each: each.name
    )
    heights = [len(names) for names in by_unit.values()]
    figure = Figure(figsize=(8.4, 0.6 + 0.8 * len(by_unit) + 0.5 * len(named)))
    grid = figure.subplots(
        len(by_unit), 2, sharex="row", sharey="row", squeeze=False, height_ratios=heights
    )
    for panels, (unit, predictors) in zip(grid, by_unit.items(), strict=True):
        for axes, (factor, (low, high)) in zip(panels, layout.factors.items(), strict=True):
            effects = tests[(tests["contrast"] == factor) & tests["predictor"].isin(predictors)]
            for prefix, shift, colour, marker, label in _ESTIMATES:
                rows = np.arange(len(effects)) + shift
                mean, lower, upper = (effects[prefix + name] for name in ("mean", "lower", "upper"))
                axes.hlines(rows, lower, upper, colour, linewidth=1.8)
                axes.plot(mean, rows, marker, color=colour, markersize=4.5, label=label)
            style.against_zero(axes, style.shortened(f"{factor}: {high} − {low} ({unit})", 50))
        style.label_rows(panels[0], predictors)
    legend = grid[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper right", ncols=2, frameon=False)
    caption = (
        f"These are main effects over {len(layout.rows)} items, with 95% confidence intervals from "
        "paired t-tests and 95% credible intervals from the regressions."
    )
    return Drawing("effects", "The two effects on each predictor", caption, figure)


def _mixing(table: pd.DataFrame, convention: Convention) -> Drawing:
    on_grid = table[table["grammar_weight"].isin(WEIGHTS) & table["lexical_weight"].isin(WEIGHTS)]
    modes, effects = on_grid["tagging"].unique(), on_grid["effect"].unique()
    reach, ticks = max(on_grid["mean"].abs().max(), 1e-9), [f"{weight:g}" for weight in WEIGHTS]
    figure = Figure(figsize=(8.4, 0.5 + 2.7 * len(modes)))
    panels = figure.subplots(len(modes), 3, sharex=True, sharey=True, squeeze=False)
    for (*first, last), mode in zip(panels, modes, strict=True):
        for axes, effect in zip(first, effects, strict=True):
            cells = on_grid[(on_grid["tagging"] == mode) & (on_grid["effect"] == effect)]
            mean, p, correct = (
                cells.pivot(
                    index="grammar_weight", columns="lexical_weight", values=name
                ).to_numpy()
                for name in ("mean", "p", "correct")
            )
            labels = np.where(p < 0.05, style.short(mean), "·")
            style.annotated_cells(axes, mean, labels, style.DIVERGING, -reach, reach)
            axes.set_title(f"{style.shortened(effect, 16)} effect\n{mode} tags", fontsize=10)
        style.annotated_cells(last, correct, style.short(correct), style.SEQUENTIAL, 0, 1)
        last.set_title(f"accuracy\n{mode} tags", fontsize=10)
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
        "These are the main effects on relret@mixed, and the accuracy. A dot stands for an "
        "effect whose paired t-test has p ≥ 0.05. This run's weights are outlined; mixing.csv "
        "has every interval."
    )
    title = "Yue & Hale's mixed model under other weights, and each mode of the tagger"
    return Drawing("mixing", title, caption, figure)


def _keys(test: KeyTest) -> Drawing:
    figure = Figure(figsize=(8.4, 3.8))
    dots, heads = figure.subplots(1, 2)
    x, y = test.rows["key_distance"], test.rows["split"]
    dots.scatter(x, y, s=9, color=style.BLUE, alpha=0.55, linewidths=0)
    ends = np.array([x.min(), x.max()])
    dots.plot(ends, ends * test.slope, color=style.ORANGE)
    dots.set(xlabel="Distance between the keys", ylabel="Split of attention, bits")
    grid = test.by_head.pivot(index="layer", columns="head", values="key_distance")
    cells = heads.pcolormesh(grid.to_numpy(float), cmap=style.DIVERGING, vmin=-1, vmax=1)
    for axis, labels in ((heads.xaxis, grid.columns), (heads.yaxis, grid.index)):
        step = 1 + len(labels) // 17
        axis.set_ticks(np.arange(len(labels))[::step] + 0.5, list(map(str, labels))[::step])
    heads.set(xlabel="Head", ylabel="Layer", frame_on=False)
    heads.tick_params(length=0)
    figure.colorbar(cells, label="Correlation of distance and split")
    caption = (
        "Left: a dot for each sentence, averaged over heads, less the mean of the sentences that "
        "have as many words and tokens before the cue and their nouns in the same places. Right: "
        "the same correlation in each head. If near keys split attention, it is negative."
    )
    title = "The two nouns' keys and the split of attention, with length held constant"
    return Drawing("keys", title, caption, figure)


def _boxes(results: Results, wanted: BoxesSection) -> Drawing:
    groups, count = results.groups(wanted.by), len(wanted.predictors)
    figure = Figure(figsize=(8.4, 1.1 + 0.42 * len(groups)))
    panels = figure.subplots(1, count, sharey=True, squeeze=False)[0]
    for axes, predictor in zip(panels, wanted.predictors, strict=True):
        values = [
            scores[~np.isnan(scores)]
            for scores in map(results.values(predictor).take, groups.values())
        ]
        axes.boxplot(
            values,
            positions=range(len(groups)),
            orientation="horizontal",
            widths=0.6,
            patch_artist=True,
            showmeans=True,
            boxprops={"facecolor": style.PALE_BLUE, "edgecolor": style.BLUE},
            medianprops={"color": style.INK},
            whiskerprops={"color": style.BLUE},
            capprops={"color": style.BLUE},
            flierprops={"marker": ".", "markersize": 3, "markeredgecolor": style.GREY},
            meanprops={"marker": "D", "markersize": 4, "mfc": style.ORANGE, "mec": style.ORANGE},
        )
        unit = Named.of(predictor).unit(results.convention)
        axes.set_xlabel(style.shortened(predictor) + (f" ({unit})" if unit else ""))
    style.label_rows(panels[0], groups)
    key = "Boxes span the middle half of the rows; the line is the median and the diamond the mean."
    return _titled(wanted, key, figure)


def _regions(results: Results, wanted: RegionsSection) -> Drawing:
    by_retriever = region_means(results, wanted)
    figure = Figure(figsize=(8.4, 1.7 + 0.36 * len(wanted.columns)))
    panels = figure.subplots(1, len(by_retriever), sharey=True, squeeze=False)[0]
    for axes, (retriever, table) in zip(panels, by_retriever.items(), strict=True):
        means = table.to_numpy()
        style.annotated_cells(axes, means, np.char.mod("%.2f", means), style.SEQUENTIAL, 0, 1)
        style.label_columns(axes, table.columns)
        axes.set_title(style.shortened(retriever), fontsize=10)
    style.label_rows(panels[0], wanted.columns)
    key = "Each cell is the mean weight on a region. A head also attends to the cue itself."
    return _titled(wanted, key, figure)


def _positions(results: Results, wanted: PositionsSection) -> Drawing:
    means = position_means(results, wanted.retriever)
    figure = Figure(figsize=(8.4, 2.6))
    axes = figure.subplots()
    axes.bar_label(axes.bar(means.index, means, color=style.BLUE), fmt="%.2f", fontsize=8)
    axes.set(xticks=means.index, xlabel="Position of the word in the sentence")
    axes.set_ylabel(f"Mean weight from {style.shortened(wanted.retriever, 16)}")
    axes.margins(y=0.15)
    return _titled(wanted, "Each bar is a mean over the sentences whose cue comes later.", figure)


def _evaluations() -> list[Drawing]:
    """The tests that the bundled models passed, which need data that a run does not have."""
    windows = pd.read_csv(io.BytesIO(read_bytes(BUNDLED / "grammar-windows.csv")))
    stored = "It was measured when the bundled models were trained, and not in this run."
    return [
        Drawing(
            "windows",
            "The grammar model by the size of its window",
            f"After Yue & Hale's Figure 7, on {windows['arcs'][0]:,} subjects in the English Web "
            f"Treebank's test set, with predicted supertags. These models learnt from the treebank "
            f"alone. {stored}",
            ablation_figure(windows),
        ),
        Drawing(
            "animacy",
            "Animacy in the lexical model's vectors",
            f"After Yue & Hale's Figure 8, on held-out nouns that WordNet classes. {stored}",
            read_bytes(BUNDLED / "lexical-animacy.svg"),
        ),
    ]
