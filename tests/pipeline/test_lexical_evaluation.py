import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from cuebank.errors import InputError
from cuebank.models.lexical import probe
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.lookup import rank_dependents, rank_neighbours
from cuebank.models.lexical.model import LexicalModel
from cuebank.pipeline.commands.evaluate.ratings import evaluate_lexical

WORDS = [f"w{number}" for number in range(200)]


@pytest.fixture(scope="module")
def model():
    """Random but for the first dimension, which tells the even words from the odd."""
    random = np.random.default_rng(0)
    words = [*WORDS, "<UNK>"]
    contexts = [f"{word}/{relation}" for relation in ("nsubj", "obj") for word in words[100:]]
    vectors = random.normal(size=(len(words) + len(contexts), 40)).astype(np.float32)
    vectors[: len(WORDS), 0] += np.resize([4, -4], len(WORDS))
    counts = random.integers(1, 1000, len(vectors))
    at = len(words)
    return LexicalModel(words, contexts, vectors[:at], vectors[at:], counts[:at], counts[at:])


def cue(model, word):
    return model.word_vectors[model.words.index(word)].tolist()


def fit(model, head, dependent, relation):
    context = Vectors(model).dependent(dependent, relation).vector.tolist()
    return sum(a * b for a, b in zip(cue(model, head), context, strict=True))


def cosine(model, first, second):
    left, right = cue(model, first), cue(model, second)
    product = sum(a * b for a, b in zip(left, right, strict=True))
    return product / math.hypot(*left) / math.hypot(*right)


def wordnet(folder: Path, animate) -> Path:
    lines = [
        f"{at:08} {'18' if is_animate else '06'} n 01 {word} 0 000 | a gloss\n"
        for at, (word, is_animate) in enumerate(zip([*WORDS, "absent"], animate, strict=False))
    ]
    (folder / "data.noun").write_text("".join(lines))
    return folder


@pytest.mark.parametrize("relation", [None, "nsubj", "obj"])
def test_rho_is_that_of_the_known_rated_pairs(model, relation):
    ratings = np.random.default_rng(1).integers(1, 8, 30).tolist()
    pairs = list(zip(WORDS[:30], WORDS[100:130], ratings, strict=True))
    values = [fit(model, a, b, relation) if relation else cosine(model, a, b) for a, b, _ in pairs]
    listed = [(a.upper(), b, rating) for a, b, rating in pairs]
    listed += [("absent", "w100", 7), ("w1", "absent", 1), ("w1", "w101", None)]
    frame = pd.DataFrame(listed, columns=["word1", "word2", "rating"])

    result = evaluate_lexical(Vectors(model), frame, relation=relation)
    assert result.summary["score"] == pytest.approx(spearmanr(ratings, values).statistic)
    assert result.summary["lower"] < result.summary["score"] < result.summary["upper"]
    assert (result.summary["coverage"], result.summary["pairs_unrated"]) == (30 / 32, 1)
    np.testing.assert_allclose(result.items["model"][:32], [*values, np.nan, np.nan], atol=1e-5)


def test_a_word_that_was_never_a_subject_is_scored_but_a_word_without_a_vector_is_not(model):
    frame = pd.DataFrame({"verb": "w0", "subject": [*WORDS[97:101], "absent"], "rating": range(5)})
    assert evaluate_lexical(Vectors(model), frame).summary["pairs_scored"] == 4
    with pytest.raises(InputError, match="the words of 2 of the 3 rated pairs"):
        evaluate_lexical(Vectors(model), frame[2:])


def test_rated_animacy_is_predicted_for_nouns_that_the_probe_has_not_seen(model):
    def rho(ratings, **options):
        frame = pd.DataFrame({"Word": [*WORDS, *WORDS], "Living": 1, "AnimMental": [*ratings] * 2})
        return evaluate_lexical(Vectors(model), frame, **options).summary["score"]

    assert rho([700, 100] * 100) > 0.8
    assert rho(np.random.default_rng(0).uniform(100, 700, 200)) < 0.15
    with pytest.raises(InputError, match="no correlation"):
        rho(range(200), columns={"animacy": "Living"})


def test_constant_ratings_have_no_correlation(model):
    frame = pd.DataFrame({"verb": "w0", "subject": WORDS[100:105], "rating": 4})
    with pytest.raises(InputError, match="no correlation"):
        evaluate_lexical(Vectors(model), frame)


def test_the_probe_finds_a_planted_axis(model, tmp_path):
    result = evaluate_lexical(Vectors(model), wordnet(tmp_path, [True, False] * 101))
    summary = result.summary
    assert summary["score"] > 0.97
    assert summary["auc"] > 0.99
    assert (summary["animate_support"], summary["coverage"]) == (100, 200 / 201)
    assert result.items.groupby("animate")["projection"].mean().tolist()[1] > 0


def test_the_probe_is_at_chance_on_labels_that_mean_nothing(model, tmp_path):
    # Scored on its own training words, it would reach about 0.7.
    folder = wordnet(tmp_path, np.random.default_rng(2).permutation([True, False] * 100))
    first, again, other = (
        evaluate_lexical(Vectors(model), folder, seed=s).summary for s in (0, 0, 1)
    )
    assert 0.38 < first["score"] < 0.62
    assert first == again
    assert first["auc"] != other["auc"]


def test_table_3_counts_each_class_after_the_cut(model, tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "MOST_PER_CLASS", 80)
    result = evaluate_lexical(Vectors(model), wordnet(tmp_path, [True, False, False, False] * 50))
    summary, items = result.summary, result.items
    assert (summary["animate_support"], summary["inanimate_support"]) == (50, 80)
    assert (summary["majority_accuracy"], summary["coverage"]) == (80 / 130, 1)
    found = items["projection"] > 0
    assert summary["animate_precision"] == items["animate"][found].mean()
    assert summary["animate_recall"] == found[items["animate"]].mean()


def test_too_few_nouns_or_a_folder_of_something_else(model, tmp_path):
    with pytest.raises(InputError, match="a folder without WordNet's"):
        evaluate_lexical(Vectors(model), tmp_path)
    with pytest.raises(InputError, match="knows 2 animate nouns"):
        evaluate_lexical(Vectors(model), wordnet(tmp_path, [True] * 2 + [False] * 50))


def test_neighbours_are_the_other_words_by_cosine(model):
    expected = sorted(WORDS[1:], key=lambda word: -cosine(model, "w0", word))
    assert rank_neighbours(model, "W0")["word"].tolist() == expected
    with pytest.raises(InputError, match="does not know 'absent'"):
        rank_neighbours(model, "absent")


def test_dependents_are_ranked_within_their_relation(model):
    by_score = rank_dependents(Vectors(model), "w0", "dobj", "score")
    assert by_score["word"].tolist() == sorted(
        WORDS[100:], key=lambda word: -fit(model, "w0", word, "obj")
    )
    likeliest = rank_dependents(Vectors(model), "w0", "obj", "probability")
    odds = np.exp(likeliest["score"]) * likeliest["count"] ** 0.75
    assert odds.is_monotonic_decreasing
    np.testing.assert_allclose(
        likeliest["probability"] / odds, likeliest["probability"][0] / odds[0]
    )
