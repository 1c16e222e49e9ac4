"""Questions to a lexical model: how alike two words are, and which word suits which."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from cuebank.errors import InputError
from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.names import UNKNOWN, split_context
from cuebank.models.lexical.vocabulary import SMOOTHING


def pair_scores(
    model: LexicalModel, first: Sequence[str], second: Sequence[str], relation: str | None
) -> NDArray[np.float64]:
    """The fit of each second word to the first in a relation, or with none their cosine.

    A pair with an unknown word has NaN.
    """
    rows, known = model.word_rows(first)
    left = model.word_vectors[rows]
    if relation is None:
        rows, also_known = model.word_rows(second)
        left, right = _unit(left), _unit(model.word_vectors[rows])
    else:
        rows, also_known = model.context_rows(second, relation)
        right = model.context_vectors[rows]
    return np.where(known & also_known, np.einsum("ij,ij->i", left, right, dtype=float), np.nan)


def rank_neighbours(model: LexicalModel, word: str) -> pd.DataFrame:
    """Every other word, the nearest first."""
    row = _row(model, word)
    vectors = _unit(model.word_vectors)
    table = pd.DataFrame(
        {"word": model.words, "cosine": vectors @ vectors[row], "count": model.word_counts}
    )
    return _ranked(table.drop([row, model.word_index[UNKNOWN]]), "cosine")


def rank_dependents(model: LexicalModel, head: str, relation: str, by: str) -> pd.DataFrame:
    """Every word that the model has in a relation, the best for `head` first.

    Negative sampling makes `score` the log of how much likelier a context is with this head than
    as noise, less a constant. Multiplying the noise back in gives its `probability`.
    """
    relation, cue = model.relation(relation), model.word_vectors[_row(model, head)]
    parts = map(split_context, model.contexts)
    words = {row: word for row, (word, role) in enumerate(parts) if role == relation}
    scores = (model.context_vectors[list(words)] @ cue).astype(np.float64)
    counts = model.context_counts[list(words)]
    probability = softmax(scores + SMOOTHING * np.log(np.maximum(counts, 1)))
    table = pd.DataFrame(
        {"word": list(words.values()), "score": scores, "probability": probability, "count": counts}
    )
    return _ranked(table[table["word"] != UNKNOWN], by)


def _row(model: LexicalModel, word: str) -> int:
    (row,), (known,) = model.word_rows([word.strip()])
    if not known:
        raise InputError(
            f"The lexical model does not know '{word}'. Try another form of the word, or a model "
            "of more text with --weights."
        )
    return int(row)


def _ranked(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table.sort_values(by, ascending=False, kind="stable", ignore_index=True)


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
