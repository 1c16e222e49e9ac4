"""The vectors of rare and unknown words."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.model import LexicalModel

SUBJECTS = ["nurse", "pilot", "city", "stop", "biologist", "geologist", "ecologist", "room"]
WORDS = [*SUBJECTS, "hostess", "fireman", "<UNK>"]


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    contexts = [f"{word}/nsubj" for word in (*SUBJECTS, "<UNK>")]
    vectors = [random.normal(size=(len(side), 5)).astype("f4") for side in (WORDS, contexts)]
    counts = [random.integers(5, 500, len(side)) for side in (WORDS, contexts)]
    return LexicalModel(WORDS, contexts, *vectors, *counts)


def test_a_vector_is_shrunk_by_its_count_towards_a_ridge_regression(model):
    directions = model.word_vectors / np.linalg.norm(model.word_vectors, axis=1, keepdims=True)
    own, counts = model.context_vectors[:-1], model.context_counts[:-1, None]
    frequency = np.log(model.word_counts[: len(own)])
    inputs = np.column_stack([directions[: len(own)], frequency])
    ridge = Ridge(1).fit(inputs, own, (counts / (counts + 200)).ravel())
    typical = np.full(len(WORDS), np.average(frequency, weights=counts.ravel()))
    predicted = ridge.predict(np.column_stack([directions, typical]))
    expected = [*(counts * own + 300 * predicted[: len(own)]) / (counts + 300), predicted[len(own)]]

    found = [Vectors(model).dependent(word, "nsubj") for word in (*SUBJECTS, "hostess")]
    np.testing.assert_allclose([one.vector for one in found], expected, atol=1e-5)
    assert [one.is_known for one in found] == [True] * len(SUBJECTS) + [False]
    words, vectors, _ = Vectors(model).dependents("nsubj")
    np.testing.assert_allclose(vectors, [expected[WORDS.index(w)] for w in words], atol=1e-5)


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("Nurses", "nurse"),
        ("nursing", "nurse"),
        ("cities", "city"),
        ("stopped", "stop"),
        ("hostesses", "hostess"),
        ("firemen", "fireman"),
        ("fire-man", "fireman"),
        ("co-pilots", "pilot"),
    ],
)
def test_a_word_without_a_vector_takes_its_lemmas_and_is_reported(model, word, lemma):
    vectors = Vectors(model)
    for look_up in (vectors.cue, lambda form: vectors.dependent(form, "nsubj")):
        np.testing.assert_array_equal(look_up(word).vector, look_up(lemma).vector)
        assert not look_up(word).is_known


def test_without_a_lemma_it_takes_after_words_with_its_ending(model):
    rows = [WORDS.index(word) for word in ("biologist", "geologist", "ecologist")]
    vectors = Vectors(model)
    mean = model.word_vectors[rows].mean(axis=0)
    np.testing.assert_allclose(vectors.cue("zymologist").vector, mean, atol=1e-6)
    np.testing.assert_array_equal(vectors.cue("xqzv").vector, model.word_vectors[-1])


@given(st.lists(st.text(min_size=1, max_size=12) | st.sampled_from(WORDS), max_size=6), st.text())
def test_any_word_has_a_score_that_no_other_word_changes(model, words, cue):
    together = Vectors(model).scores(cue, words, "nsubj")
    assert np.isfinite(together).all()
    assert together.tolist() == [Vectors(model).scores(cue, [w], "nsubj").item() for w in words]
