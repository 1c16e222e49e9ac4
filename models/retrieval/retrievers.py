"""Retrievers that weigh whole words and need no language model."""

from collections.abc import Callable, Sequence

import numpy as np

from cuebank.models.retrieval.spread import Floats

# Takes the words up to and including the cue, and gives a weight to each word before it.
WordRetriever = Callable[[Sequence[str]], Floats]

RETRIEVERS: dict[str, WordRetriever] = {}


def retriever(function: WordRetriever) -> WordRetriever:
    """Register a function as the retriever of its name."""
    RETRIEVERS[function.__name__] = function
    return function


@retriever
def uniform(words: Sequence[str]) -> Floats:
    """Knows only how many words there are, so it shows what length alone does to a measure."""
    return np.ones(len(words) - 1) / max(len(words) - 1, 1)
