"""What each head carries, as a map and beside where that head attends."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.head_map import layers_by_heads
from cuebank.pipeline.report.model import Drawing
from cuebank.pipeline.studies.intervene.results import Results

MOST_LABELLED = 3  # at either end of either axis


def attention_labels(results: Results) -> dict[str, str]:
    return {
        results.at_cue: f"Weight on the {results.attended}, at the cue",
        "role_before_cue": f"Weight on the {results.record['role']}, just before the cue",
    }


def attention_maps(results: Results) -> list[Drawing]:
    role, (at_cue, before) = results.record["role"], attention_labels(results).items()
    captions = {
        at_cue: f"The mean weight that the cue gives to the {results.attended} in the uncut model. "
        "Studies of attention measure it here, but by now the cue has been read, so this attention "
        "cannot affect how well the cue's first token was predicted.",
        before: f"The mean weight that the token before the cue gives to the {role} in the uncut "
        "model. The cue is predicted from that token.",
    }
    return [
        Drawing(
            column.replace("_", "-"),
            label,
            caption,
            layers_by_heads(_grid(results.attention, column), "Mean weight", is_signed=False),
        )
        for (column, label), caption in captions.items()
    ]


def term_figures(results: Results, term: str, number: int) -> list[Drawing]:
    heads = results.of_term(term)
    label = f"{results.unit.capitalize()} of {style.shortened(term, 32)}"
    framed = heads.loc[heads["is_clear"], ["layer", "head"]].to_numpy().tolist()
    carried = Drawing(
        f"carried-{number}",
        f"How much of {term} each head carries",
        "Each cell is the contrast in the uncut model minus the contrast with the "
        f"{results.record['role']} cut in that head. A head carries the contrast if its value has "
        "the contrast's sign. Framed values are clear after correction for the number of heads.",
        layers_by_heads(_grid(heads, "carried"), label, framed, is_signed=True),
    )
    with style.house_style():
        figure = _beside_attention(heads, attention_labels(results), label)
    beside = Drawing(
        f"beside-{number}",
        f"What a head carries of {term}, beside where it attends",
        "Each point is a head, with its 95% interval. A head that lies far to the right and near "
        "the dashed line attends to the word, but carries little of the contrast.",
        figure,
    )
    return [carried, beside]


def _grid(heads: pd.DataFrame, column: str) -> np.ndarray:
    return heads.set_index(["layer", "head"])[column].sort_index().unstack().to_numpy(float)


def _beside_attention(heads: pd.DataFrame, labels: dict[str, str], carried: str) -> Figure:
    figure = Figure(figsize=(8.4, 4))
    kinds = {
        "Not clear": (False, style.GREY, "o"),
        "Clear after correction": (True, style.BLUE, "D"),
    }
    largest = heads["carried"].abs().nlargest(MOST_LABELLED).index
    for axes, (column, label) in zip(
        figure.subplots(1, 2, sharey=True), labels.items(), strict=True
    ):
        style.zero_line(axes)
        for kind, (is_clear, colour, marker) in kinds.items():
            some = heads[heads["is_clear"] == is_clear]
            axes.vlines(some[column], some["lower"], some["upper"], color=colour, lw=0.8, alpha=0.6)
            axes.plot(some[column], some["carried"], marker, color=colour, ms=3.5, label=kind)
        named = heads.loc[largest.union(heads[column].nlargest(MOST_LABELLED).index)]
        for name, x, y in named[["name", column, "carried"]].to_numpy():
            axes.annotate(name, (x, y), (4, 4), textcoords="offset points", size=8)
        axes.set_xlabel(label)
        axes.margins(x=0.08)
    figure.axes[0].set_ylabel(carried)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False
    )
    return figure
