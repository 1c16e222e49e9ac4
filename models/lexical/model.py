"""A trained Asymw2v model: one vector for each word as a cue, and one for each word in a role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuebank.errors import InputError, suggestion
from cuebank.models.lexical.names import (
    PREPOSITION,
    UNKNOWN,
    canonical_relation,
    canonical_word,
    context_name,
    split_context,
)

_WITH_PREPOSITION = r"^(nmod|obl)(?=:(?!poss|tmod|npmod|unmarked))"


@dataclass(frozen=True, eq=False)
class LexicalModel:
    """The two vocabularies, with a vector and a count for each of their entries.

    `words` holds UNKNOWN, and `contexts` holds UNKNOWN/relation for every relation.
    """

    words: Sequence[str]
    contexts: Sequence[str]
    word_vectors: NDArray[np.float32]
    context_vectors: NDArray[np.float32]
    word_counts: NDArray[np.int64]
    context_counts: NDArray[np.int64]
    about: Mapping[str, Any] = field(default_factory=dict)  # settings and provenance

    @cached_property
    def word_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def context_index(self) -> dict[str, int]:
        return {context: row for row, context in enumerate(self.contexts)}

    @cached_property
    def relations(self) -> list[str]:
        parts = map(split_context, self.contexts)
        return [relation for word, relation in parts if word == UNKNOWN]

    def relation(self, label: str) -> str:
        """This model's name for a relation, given in ClearNLP's terms or UD's."""
        # Enhanced UD names the preposition, as in obl:in.
        relation = canonical_relation(re.sub(_WITH_PREPOSITION, PREPOSITION, label.lower()))
        if context_name(UNKNOWN, relation) not in self.context_index:
            raise InputError(
                f"The lexical model has no relation '{label}'. {suggestion(label, self.relations)}"
            )
        return relation

    def word_rows(self, words: Iterable[str]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Each word's row, or else the unknown word's, and whether it had its own."""
        index, unknown = self.word_index, self.word_index[UNKNOWN]
        rows = np.fromiter((index.get(canonical_word(word), unknown) for word in words), np.intp)
        return rows, rows != unknown
