"""The vectors that retrieval uses, which exist for every word.

Most nouns are seldom or never a subject in the corpus, but that does not make them poor subjects.
So a word's vector in a relation is predicted from its vector as a word, and its trained vector
counts only as far as its count allows.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from cuebank.models.lexical.linear import LinearMap, Vector, fit_ridge, unit
from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.names import UNKNOWN, canonical_word, context_name, split_context
from cuebank.models.lexical.spelling import Spellings
from cuebank.models.lexical.vocabulary import SMOOTHING

# A trained vector of this count weighs as much as the predicted one. Chosen on the treebank.
PRIOR_COUNT = 300
RELIABLE_COUNT = 200  # a context of this count has half its full weight in the regression
CACHED_WORDS = 20_000


class WordVector(NamedTuple):
    vector: Vector
    is_known: bool  # whether the word had a trained vector of its own


class Dependents(NamedTuple):
    """Words that were trained in one relation, the commonest first."""

    words: list[str]
    vectors: Vector
    counts: NDArray[np.int64]

    def probabilities(self, cue: Vector) -> NDArray[np.float64]:
        """Negative sampling makes a score the log of how much likelier a context is with this cue
        than as noise, less a constant. Multiplying the noise back in gives its probability."""
        return softmax(self.vectors @ cue + SMOOTHING * np.log(np.maximum(self.counts, 1)))


class Vectors:
    def __init__(self, model: LexicalModel) -> None:
        self.model, self._spellings = model, Spellings(model.word_index)
        self.cue = lru_cache(CACHED_WORDS)(self._cue)
        self.dependent = lru_cache(CACHED_WORDS)(self._dependent)
        self._prediction = lru_cache(None)(self._fit_prediction)

    def scores(self, head: str, dependents: list[str], relation: str) -> NDArray[np.float32]:
        """How well each word suits `head` in the relation: the paper's dot product."""
        cue = self.cue(head).vector
        vectors = [self.dependent(word, relation).vector for word in dependents]
        # A sum for each row, so that a word's score does not depend on the words beside it.
        return np.einsum("ij,j->i", np.reshape(vectors, (-1, len(cue))), cue)

    def known_form(self, word: str) -> str | None:
        """The word itself if the model has a vector for it, or else its lemma."""
        word = canonical_word(word)
        return word if word in self.model.word_index else self._spellings.lemma(word)

    def dependents(self, relation: str, most: int | None = None) -> Dependents:
        model, relation = self.model, self.model.relation(relation)
        trained = self._trained_rows(relation)
        words = sorted(trained, key=lambda word: -model.context_counts[trained[word]])[:most]
        rows = [trained[word] for word in words]
        vectors, counts = model.context_vectors[rows], model.context_counts[rows]
        if prediction := self._prediction(relation):
            directions = np.array([self.direction(word) for word in words])
            vectors = _shrunk(vectors, counts[:, None], prediction.of(directions))
        return Dependents(words, vectors, counts)

    def direction(self, word: str) -> Vector:
        """Its vector at unit length. A mean of several stays shorter, since it is less certain."""
        rows, weights = self._stand_ins(word)
        return weights @ unit(self.model.word_vectors[rows])

    def _cue(self, word: str) -> WordVector:
        rows, weights = self._stand_ins(word)
        is_known = canonical_word(word) in self.model.word_index
        return WordVector(weights @ self.model.word_vectors[rows], is_known)

    def _stand_ins(self, word: str) -> tuple[list[int], Vector]:
        """Its own row, or its lemma's, or those of words that are spelt like it, with weights."""
        form = self.known_form(word)
        if form or not (groups := self._spellings.sharers(canonical_word(word))):
            return [self.model.word_index[form or UNKNOWN]], np.ones(1, np.float32)
        weights = np.array(
            [weight / len(rows) for rows, weight in groups for _ in rows], np.float32
        )
        return [row for rows, _ in groups for row in rows], weights / weights.sum()

    def _dependent(self, word: str, relation: str) -> WordVector:
        model, word, relation = self.model, canonical_word(word), self.model.relation(relation)
        forms = (word, self.known_form(word) or word)
        rows = [model.context_index.get(context_name(form, relation)) for form in forms]
        row, is_known = next((row for row in rows if row is not None), None), rows[0] is not None
        if (prediction := self._prediction(relation)) is None:
            pooled = model.context_index[context_name(UNKNOWN, relation)]
            return WordVector(model.context_vectors[pooled if row is None else row], is_known)
        vector = prediction.of(self.direction(word))
        if row is not None:
            vector = _shrunk(model.context_vectors[row], model.context_counts[row], vector)
        return WordVector(vector, is_known)

    def _trained_rows(self, relation: str) -> dict[str, int]:
        ending, contexts = context_name("", relation), self.model.contexts
        rows = (row for row, context in enumerate(contexts) if context.endswith(ending))
        found = {split_context(contexts[row])[0]: row for row in rows}
        del found[UNKNOWN]
        return found

    def _fit_prediction(self, relation: str) -> LinearMap | None:
        """A ridge regression over the words that have both vectors, if any have.

        Negative sampling scores a rare word lower with every verb. So the regression also knows
        each word's frequency, and predicts as if all were as frequent as a typical dependent.
        """
        model, trained = self.model, self._trained_rows(relation)
        words = [word for word in trained if word in model.word_index]
        if not words:
            return None
        rows = [trained[word] for word in words]
        counts = np.maximum(model.context_counts[rows], 1)
        as_words = [model.word_index[word] for word in words]
        frequency = np.log(np.maximum(model.word_counts[as_words], 1))
        frequency -= np.average(frequency, weights=counts)
        inputs = np.column_stack([unit(model.word_vectors[as_words]), frequency])
        fitted = fit_ridge(inputs, model.context_vectors[rows], counts / (counts + RELIABLE_COUNT))
        return LinearMap(fitted.slopes[:-1], fitted.intercept)


def _shrunk(trained: Vector, count: NDArray[np.int64], predicted: Vector) -> Vector:
    return ((count * trained + PRIOR_COUNT * predicted) / (count + PRIOR_COUNT)).astype(np.float32)
