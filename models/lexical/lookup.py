"""Questions to a lexical model: how alike two words are, and which word suits which."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.linear import unit
from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.names import UNKNOWN


def similarities(model: LexicalModel, first: Sequence[str], second: Sequence[str]) -> Floats:
    """The cosine of each pair, or NaN if a word has no vector."""
    (left, known), (right, also_known) = model.word_rows(first), model.word_rows(second)
    cosines = (unit(model.word_vectors[left]) * unit(model.word_vectors[right])).sum(axis=1)
    return np.where(known & also_known, cosines.astype(float), np.nan)


def plausibilities(
    vectors: Vectors, heads: Sequence[str], dependents: Sequence[str], relation: str
) -> Floats:
    """Each pair's score in retrieval, or NaN if neither a word nor its lemma has a vector."""
    scores = np.full(len(heads), np.nan)
    for number, (head, dependent) in enumerate(zip(heads, dependents, strict=True)):
        has_vector = (
            vectors.known_form(dependent) or vectors.dependent(dependent, relation).is_known
        )
        if has_vector and vectors.known_form(head):
            scores[number] = vectors.scores(head, [dependent], relation).item()
    return scores


def rank_neighbours(model: LexicalModel, word: str) -> pd.DataFrame:
    """Every other word, the nearest first."""
    row = _row(model, word)
    vectors = unit(model.word_vectors)
    table = pd.DataFrame(
        {"word": model.words, "cosine": vectors @ vectors[row], "count": model.word_counts}
    )
    return _ranked(table.drop([row, model.word_index[UNKNOWN]]), "cosine")


def rank_dependents(vectors: Vectors, head: str, relation: str, by: str) -> pd.DataFrame:
    """Every word that the model has in a relation, the best for `head` first."""
    found = vectors.dependents(relation)
    cue = vectors.model.word_vectors[_row(vectors.model, head)]
    columns = {
        "word": found.words,
        "score": (found.vectors @ cue).astype(np.float64),
        "probability": found.probabilities(cue),
        "count": found.counts,
    }
    return _ranked(pd.DataFrame(columns), by)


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
