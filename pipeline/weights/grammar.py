"""Between the supertagger and the grammar model in memory and their files."""

from typing import TYPE_CHECKING

import numpy as np
from upath import UPath

from cuebank.limits import MOST_WINDOW
from cuebank.models.grammar.bilinear import GrammarModel
from cuebank.storage.weights import opened_model, write_model

if TYPE_CHECKING:
    from cuebank.models.grammar.tagger import Supertagger


def load_supertagger(path: UPath) -> "Supertagger":
    from cuebank.models.grammar.tagger import Supertagger  # needs torch

    with opened_model(path, "supertagger") as (about, tensors):
        categories, encoder, layer = map(about.pop, ("categories", "encoder", "layer"))
        tagger = Supertagger(categories, tensors, encoder, layer, about)
        _ = tagger.network
    return tagger


def save_supertagger(tagger: "Supertagger", file: UPath) -> None:
    settings = {
        "encoder": tagger.encoder,
        "layer": tagger.layer,
        "categories": list(tagger.categories),
    }
    write_model(file, "supertagger", {**tagger.about, **settings}, tagger.weights)


def load_grammar(path: UPath) -> GrammarModel:
    with opened_model(path, "grammar") as (about, tensors):
        categories, window, relation = map(about.pop, ("categories", "window", "relation"))
        cells, values = tensors["cells"].astype(np.int64), tensors["values"]
        if not (0 <= window <= MOST_WINDOW and 0 < len(cells) == len(values)):
            raise ValueError("the parts disagree")
    return GrammarModel(categories, window, relation, cells, values, about)


def save_grammar(model: GrammarModel, file: UPath) -> None:
    settings = {
        "window": model.window,
        "relation": model.relation,
        "categories": list(model.categories),
    }
    cells = model.cells.astype(np.min_scalar_type(model.cells[-1]))
    write_model(
        file, "grammar", {**model.about, **settings}, {"cells": cells, "values": model.values}
    )
