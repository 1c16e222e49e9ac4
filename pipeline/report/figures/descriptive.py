"""Figures of the scores themselves, which need no fit."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.studies.stimuli.spreads import region_of_words, word_weights
from cuebank.storage.study.job import BoxesSection, PositionsSection, RegionsSection

MAX_POSITIONS = 40


def draw_boxes(results: Results, wanted: BoxesSection) -> Drawing:
    groups, count = results.groups(wanted.by), len(wanted.predictors)
    figure = Figure(figsize=(8.4, 1.1 + 0.42 * len(groups)))
    panels = figure.subplots(1, count, sharey=True, squeeze=False)[0]
    for axes, predictor in zip(panels, wanted.predictors, strict=True):
        values = [
            own[~np.isnan(own)] for own in map(results.values(predictor).take, groups.values())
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
        axes.set_xlabel(style.shortened(predictor))
    style.label_rows(panels[0], groups)
    key = "Boxes span the middle half of the rows; the line is the median and the diamond the mean."
    return Drawing.of(wanted, key, figure)


def draw_regions(results: Results, wanted: RegionsSection) -> Drawing:
    groups, count = results.groups(wanted.by), len(wanted.retrievers)
    before = {row: s.words[: s.roles["cue"]] for row, s in results.sentences.items()}
    regions = region_of_words(results.stimuli.table, wanted.columns, before)
    figure = Figure(figsize=(8.4, 1.7 + 0.36 * len(wanted.columns)))
    panels = figure.subplots(1, count, sharey=True, squeeze=False)[0]
    for axes, retriever in zip(panels, wanted.retrievers, strict=True):
        sums = np.zeros((len(results.stimuli.table.frame), len(wanted.columns)))
        for row, weights in word_weights(results, retriever).items():
            np.add.at(sums[row], regions[row], weights)
        means = np.array([sums[rows].mean(axis=0) for rows in groups.values()]).T
        style.annotated_cells(axes, means, np.char.mod("%.2f", means), style.SEQUENTIAL, 0, 1)
        style.label_columns(axes, groups)
        axes.set_title(style.shortened(retriever), fontsize=10)
    style.label_rows(panels[0], wanted.columns)
    key = "Each cell is the mean weight on a region. A head also attends to the cue itself."
    return Drawing.of(wanted, key, figure)


def draw_positions(results: Results, wanted: PositionsSection) -> Drawing:
    weights = word_weights(results, wanted.retriever)
    means = pd.DataFrame(dict(enumerate(own[:MAX_POSITIONS])) for own in weights.values()).mean()
    figure = Figure(figsize=(8.4, 2.6))
    axes = figure.subplots()
    bars = axes.bar(means.index + 1, means, color=style.BLUE)
    axes.bar_label(bars, fmt="%.2f", fontsize=8)
    axes.set(xticks=means.index + 1, xlabel="Position of the word in the sentence")
    axes.set_ylabel(f"Mean weight from {style.shortened(wanted.retriever, 16)}")
    axes.margins(y=0.15)
    return Drawing.of(wanted, "Means over the rows whose cue comes later.", figure)
