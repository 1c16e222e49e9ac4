"""The tests that the bundled models passed when they were trained, which need data not at hand."""

import io
from dataclasses import dataclass

import pandas as pd

from cuebank.pipeline.report.figures.drawing import Drawing
from cuebank.pipeline.report.figures.evaluations import draw_ablation
from cuebank.pipeline.weights.trained import BUNDLED
from cuebank.storage.evaluations import EVALUATION
from cuebank.storage.files import Json, read_bytes

_STORED = "It was measured when the bundled models were trained, and not in this run."


@dataclass(frozen=True)
class Evaluations:
    animacy: Json
    figures: list[Drawing]


def bundled_evaluations() -> Evaluations:
    windows = pd.read_csv(io.BytesIO(read_bytes(BUNDLED / "grammar-windows.csv")))
    figures = [
        Drawing(
            "windows",
            "The grammar model by the size of its window",
            f"After Yue & Hale's Figure 7, on {windows['arcs'][0]:,} subjects in the English Web "
            f"Treebank's test set, with predicted supertags. {_STORED}",
            draw_ablation(windows, "svg"),
        ),
        Drawing(
            "animacy",
            "Animacy in the lexical model's vectors",
            f"After Yue & Hale's Figure 8, on held-out nouns that WordNet classes. {_STORED}",
            read_bytes(BUNDLED / "lexical-animacy.svg"),
        ),
    ]
    return Evaluations(EVALUATION.read(BUNDLED / "lexical-animacy.json"), figures)
