"""A smaller model that keeps what retrieval asks for most."""

from dataclasses import dataclass, replace

import numpy as np

from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.names import INVERSE, UNKNOWN, split_context

ARGUMENTS = ("nsubj", "nsubj:pass", "obj", "iobj")


@dataclass(frozen=True)
class Pruning:
    """The least counts at which rows stay. Whatever goes is scored as unknown."""

    predicates: int  # words that were seen to have a subject or an object
    other_words: int
    arguments: int  # contexts in those relations
    other_contexts: int


def prune(model: LexicalModel, least: Pruning) -> LexicalModel:
    """The rows that stay are unchanged. A relation goes only if it has no known word left."""
    words, relations = zip(*map(split_context, model.contexts), strict=True)
    inverses = {relation + INVERSE for relation in ARGUMENTS}
    predicates = {w for w, relation in zip(words, relations, strict=True) if relation in inverses}
    needed = [least.predicates if w in predicates else least.other_words for w in model.words]
    kept_words = model.word_counts >= np.array(needed)
    kept_words[model.word_index[UNKNOWN]] = True

    needed = [least.arguments if r in ARGUMENTS else least.other_contexts for r in relations]
    is_unknown = np.array([word == UNKNOWN for word in words])
    kept = (model.context_counts >= np.array(needed)) & ~is_unknown
    alive = {relations[row] for row in np.flatnonzero(kept).tolist()}
    kept |= is_unknown & np.array([relation in alive for relation in relations])
    return replace(
        model,
        words=[model.words[row] for row in np.flatnonzero(kept_words).tolist()],
        word_vectors=model.word_vectors[kept_words],
        word_counts=model.word_counts[kept_words],
        contexts=[model.contexts[row] for row in np.flatnonzero(kept).tolist()],
        context_vectors=model.context_vectors[kept],
        context_counts=model.context_counts[kept],
    )
