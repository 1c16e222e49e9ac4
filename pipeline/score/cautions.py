"""Input that is valid, but seldom what its author meant."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cuebank.errors import listing
from cuebank.models.retrieval.predictors import Predictor
from cuebank.storage.files import Json

_CURLY_APOSTROPHE = re.compile(r"\w’\w")


def cautions(
    rows: Mapping[int, Json],
    predictors: Sequence[Predictor],
    models: Mapping[str, Any],
    unit: str = "Row",
) -> list[str]:
    notes = [
        f"'{p.name}' means two whole layers. One head is written {p.selection.replace(',', '.')}."
        for p in predictors
        if re.fullmatch(r"\d+,\d+", p.selection)
    ]
    curly = [n + 1 for n, row in rows.items() if _CURLY_APOSTROPHE.search(" ".join(row["words"]))]
    if curly and any(predictor.uses_language_model for predictor in predictors):
        notes.append(
            f"{unit} {listing(curly, 10)}: a word has a curly apostrophe (’), as word processors "
            "type it. It is scored as it stands, and a model may find it far more surprising "
            "than a straight one (')."
        )
    if {"supertagger", "grammar"} <= models.keys() and (
        foreign := [c for c in models["supertagger"].categories if c not in models["grammar"].codes]
    ):
        notes.append(
            f"The grammar model was trained on another tagger's categories, and {len(foreign)} of "
            f"this one's add nothing to a score: {listing(foreign, 3)}. Train it again with "
            "`cuebank train grammar --weights supertagger=PATH`."
        )
    return notes
