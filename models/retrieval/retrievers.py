"""Retrievers that weigh whole words and need no language model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from cuebank.errors import InputError
from cuebank.models.lexical.model import LexicalModel
from cuebank.models.retrieval.spread import Floats
from cuebank.models.words import host_token


@dataclass(frozen=True)
class Cue:
    """What a retriever is given."""

    words: Sequence[str]  # as written, up to and including the cue
    variant: str  # what follows the colon in the retriever's name
    models: Mapping[str, Any]  # the trained models that it registered for, by kind


@dataclass(frozen=True)
class Retrieval:
    weights: Floats  # one for each word before the cue
    unknown: Sequence[int] = ()  # 0-based places of words outside the vocabulary


Retrieve = Callable[[Cue], Retrieval]


@dataclass(frozen=True)
class Retriever:
    name: str
    compute: Retrieve
    models: tuple[str, ...]
    variant: str  # empty if it has no variants
    has_vocabulary: bool

    def retrieve(self, words: Sequence[str], models: Mapping[str, Any]) -> Retrieval:
        found = self.compute(Cue(words, self.variant, {kind: models[kind] for kind in self.models}))
        if np.shape(found.weights) != (len(words) - 1,) or np.any(np.less(found.weights, 0)):
            raise InputError(
                f"The retriever '{self.name}' must give a weight of 0 or more to each of the "
                f"{len(words) - 1} words before the cue in '{' '.join(words)}'."
            )
        return found


RETRIEVERS: dict[str, Retriever] = {}


def retriever(
    *models: str, variant: str = "", has_vocabulary: bool = False
) -> Callable[[Retrieve], Retrieve]:
    """Register a function as the retriever of its name.

    `models` are the kinds of trained model that it needs, and `variant` is the default for one
    that is named as in `lexical:obj`. With `has_vocabulary`, its unknown words are reported.
    """

    def register(function: Retrieve) -> Retrieve:
        name = function.__name__.lower()
        RETRIEVERS[name] = Retriever(name, function, models, variant, has_vocabulary)
        return function

    return register


@retriever()
def uniform(cue: Cue) -> Retrieval:
    """Knows only how many words there are, so it shows what length alone does to a measure."""
    return Retrieval(np.ones(len(cue.words) - 1) / max(len(cue.words) - 1, 1))


@retriever("lexical", variant="nsubj", has_vocabulary=True)
def lexical(cue: Cue) -> Retrieval:
    """Yue & Hale's Asymw2v: a softmax over how well each word suits the cue in a relation."""
    scores, unknown = lexical_scores(cue.models["lexical"], cue.words, cue.variant)
    return Retrieval(softmax(scores) if len(scores) else scores, unknown)


def lexical_scores(
    model: LexicalModel, words: Sequence[str], relation: str
) -> tuple[Floats, list[int]]:
    """Each earlier word's score for the last, and the places that took the unknown vector."""
    *candidates, head = map(host_token, words)
    known = np.append(model.context_rows(candidates, relation)[1], model.word_rows([head])[1])
    scores = model.scores(head, candidates, relation).astype(np.float64)
    return scores, np.flatnonzero(~known).tolist()
