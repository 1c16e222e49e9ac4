"""A smaller model that keeps what retrieval asks for most."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.names import INVERSE, UNKNOWN, split_context

ARGUMENTS = ("nsubj", "nsubj:pass", "obj", "iobj")
# What one occurrence is worth, where that of any other context is 1.
PREDICATE, OTHER_WORD, ARGUMENT = 200, 50, 200


def prune(model: LexicalModel, costs: NDArray[np.int64], budget: int) -> LexicalModel:
    """Keep the most useful rows within the budget. `costs` are of the words, then the contexts.

    A predicate is a word that was seen with a subject or an object. The rows that stay are
    unchanged, and a relation goes only if it has no known word left.
    """
    words, relations = (
        np.array(side, object) for side in zip(*map(split_context, model.contexts), strict=True)
    )
    inverses = {relation + INVERSE for relation in ARGUMENTS}
    predicates = {w for w, relation in zip(words, relations, strict=True) if relation in inverses}
    priority = np.concatenate(
        [
            model.word_counts * [PREDICATE if w in predicates else OTHER_WORD for w in model.words],
            model.context_counts * [ARGUMENT if r in ARGUMENTS else 1 for r in relations],
        ]
    )
    is_unknown = np.concatenate([np.array(model.words, object), words]) == UNKNOWN
    order = np.lexsort([-priority, ~is_unknown])
    kept = is_unknown.copy()
    kept[order[costs[order].cumsum() <= budget]] = True
    of_words, of_contexts = np.split(kept, [len(model.words)])
    kept_relations = set(relations[of_contexts & (words != UNKNOWN)])
    of_contexts &= [relation in kept_relations for relation in relations]
    return replace(
        model,
        words=[model.words[row] for row in np.flatnonzero(of_words).tolist()],
        word_vectors=model.word_vectors[of_words],
        word_counts=model.word_counts[of_words],
        contexts=[model.contexts[row] for row in np.flatnonzero(of_contexts).tolist()],
        context_vectors=model.context_vectors[of_contexts],
        context_counts=model.context_counts[of_contexts],
    )
