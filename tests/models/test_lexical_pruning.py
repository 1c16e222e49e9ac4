import numpy as np

from cuebank.models.lexical.model import LexicalModel
from cuebank.models.lexical.prune import prune

WORDS = {"sang": 10, "oak": 10, "owl": 50, "hummed": 4, "<UNK>": 0}
CONTEXTS = {
    "owl/nsubj": 5,
    "oak/nsubj": 4,
    "<UNK>/nsubj": 0,
    "sang/nsubj-1": 9,
    "hummed/nsubj-1": 4,
    "<UNK>/nsubj-1": 900,
    "old/amod": 1000,
    "wet/amod": 99,
    "<UNK>/amod": 3,
}


def test_predicates_and_arguments_are_worth_more_and_keep_their_vectors():
    random = np.random.default_rng(0)
    vectors = [random.normal(size=(len(side), 3)).astype(np.float32) for side in (WORDS, CONTEXTS)]
    counts = [np.array(list(side.values())) for side in (WORDS, CONTEXTS)]
    whole = LexicalModel(list(WORDS), list(CONTEXTS), *vectors, *counts)

    small = prune(whole, np.ones(14, int), 8)
    assert small.words == ["sang", "owl", "<UNK>"]
    assert small.contexts == ["owl/nsubj", "<UNK>/nsubj", "old/amod", "<UNK>/amod"]
    assert small.context_counts.tolist() == [5, 0, 1000, 3]
    np.testing.assert_array_equal(small.word_vectors, whole.word_vectors[[0, 2, 4]])
    np.testing.assert_array_equal(small.context_vectors, whole.context_vectors[[0, 2, 6, 8]])
