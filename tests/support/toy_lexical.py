"""A lexical model small enough to score by hand."""

import numpy as np

from cuebank.models.lexical.model import LexicalModel
from cuebank.pipeline.weights.lexical import save_lexical

WORDS = {"sang": (1, 0), "hummed": (0.9, 0.1), "rusted": (0, 1), "<UNK>": (0.5, 0.25)}
CONTEXTS = {
    "nurse/nsubj": (2, -1),
    "gate/nsubj": (-1, 3),
    "choir/nsubj": (3, -2),
    "<UNK>/nsubj": (-0.5, -0.25),
    "nurse/obj": (-2, 0),
    "gate/obj": (1, 0),
    "<UNK>/obj": (0, 0),
}


def save_toy_lexical(file, scale=1):
    vectors = [scale * np.array(list(side.values()), np.float32) for side in (WORDS, CONTEXTS)]
    counts = [np.full(len(side), 10) for side in (WORDS, CONTEXTS)]
    save_lexical(LexicalModel(list(WORDS), list(CONTEXTS), *vectors, *counts), file)
    return file
