"""Word position and wrap-up in the baseline, on simulated times."""

import numpy as np
import pandas as pd
import pytest

import cuebank
from cuebank.models.reading.ladder import Ladder, assess
from cuebank.pipeline.studies.reading.baseline import describe_baseline
from cuebank.pipeline.studies.reading.design import Candidate, Design

WORDS = ["the", "harbour", "was", "quiet", "when", "several", "boats", "returned", "to", "it"]
SHAPES = {
    "falls": lambda words: 60 * np.exp(-words["in_sentence"] / 3),
    "rises": lambda words: 3 * words["in_sentence"],
    "first word": lambda words: 70 * (words["in_sentence"] == 1),
    "practice": lambda words: -0.2 * words["position"],
    "wrap-up": lambda words: 50 * words["is_final"] + 30 * words["is_final"].shift(fill_value=0),
    "comma": lambda words: 50 * words["has_comma"] + 30 * words["has_comma"].shift(fill_value=0),
}
BY_WORD = ["length", "frequency", "length_by_frequency"]


def simulated(texts=6, sentences=15, lengths=(5, 25), commas=0.08):
    """Strings of model-written words, with times that are noise."""
    random, rows = np.random.default_rng(0), []
    for sentence in range(texts * sentences):
        length = random.integers(*lengths)
        for place, word in enumerate(random.choice(WORDS, length), 1):
            is_final = place == length
            has_comma = not is_final and random.random() < commas
            mark = "." if is_final else "," if has_comma else ""
            shown = (word.title() if place == 1 else word) + mark
            rows.append((sentence // sentences, sentence, place, shown, is_final, has_comma))
    names = ["text_id", "sentence", "in_sentence", "word", "is_final", "has_comma"]
    words = pd.DataFrame(rows, columns=names).astype({"is_final": int, "has_comma": int})
    for name in ("frequency", "surprisal", "planted", "noise"):
        words[name] = random.normal(size=len(words))
    return words.assign(
        position=words.groupby("text_id").cumcount() + 1,
        length=words["word"].str.strip(".,").str.len(),
        rt=random.normal(300, 15, len(words)),
    )


def compared(design, name):
    controls = design.controls(Candidate(name), "surprisal")
    ladder = Ladder([controls], design.times, design.clusters, 0)
    return ladder.compare(0, controls[:, :0], design.predictor(Candidate(name)))


def gain(words, name, *, with_position=True, lags=3):
    design = Design(words, lags, True, with_position)
    return assess([compared(design, name)], design.clusters.units, 0)[0][0]


@pytest.mark.parametrize("shape", SHAPES)
def test_times_from_position_alone_give_no_gain_even_to_a_copy_of_their_cause(shape):
    words = simulated()
    effect = SHAPES[shape](words)
    words = words.assign(rt=words["rt"] + effect, copy=effect / effect.std() + words["noise"] / 4)
    assert gain(words, "copy", with_position=False).lower > 0.05
    found = gain(words, "copy")
    assert found.p > 0.05
    assert found.delta_ll < 0.003


def test_an_effect_that_is_correlated_with_position_is_still_found_at_its_size():
    words = simulated()
    words["measure"] = words["planted"] + np.log(words["in_sentence"])
    words["rt"] += 10 * words["measure"] + sum(shape(words) for shape in SHAPES.values())
    found = gain(words, "measure")
    assert found.lower < 0.5 * np.log(1 + 10**2 / 15**2) < found.upper
    effects = compared(Design(words, 3, True), "measure").slopes.values
    np.testing.assert_allclose(effects, [10 * words["measure"].std(), 0, 0, 0], atol=1.5)


@pytest.mark.parametrize(
    ("sizes", "lags", "terms"),
    [
        ({}, 3, ["sentence_position", "text_position", "sentence_final", "before_comma"]),
        ({"texts": 90, "sentences": 1, "commas": 0}, 3, ["sentence_position", "sentence_final"]),
        ({"texts": 200, "sentences": 1, "lengths": (4, 5), "commas": 0}, 3, []),
        ({"texts": 150, "sentences": 1, "lengths": (2, 3), "commas": 0}, 0, ["sentence_position"]),
    ],
)
def test_constant_and_collinear_terms_are_left_out_and_no_word_is(sizes, lags, terms):
    words = simulated(**sizes)
    words["rt"] += 15 * words["planted"]
    design = Design(words, lags, True)
    assert design.baseline_terms == BY_WORD + terms
    assert len(design.rows) == (words["position"] > lags).sum()
    assert gain(words, "planted", lags=lags).p < 0.01


def test_a_predictor_that_the_baseline_already_holds_has_no_gain():
    words = simulated()
    words = words.assign(
        rt=words["rt"] + 40 * words["is_final"], place=np.log(words["in_sentence"])
    )
    assert gain(words, "place", lags=0) == (0, 0, 0, 1)


def test_a_term_that_varies_in_one_fold_only_does_not_predict_wildly():
    words = simulated()
    words["rare"] = np.where(words.index == 100, 1, 1e-4 * words["noise"])
    assert abs(gain(words, "rare").delta_ll) < 0.01


def test_the_published_baseline_is_kept_by_its_convention_and_the_methods_say_which(tmp_path):
    words = simulated()
    words["rt"] += SHAPES["falls"](words)
    options = {"columns": {"surprisal": "surprisal"}, "output": tmp_path, "workers": 0}
    found = cuebank.reading(words, "entropy@uniform", **options)
    assert found["p_over_surprisal"][0] > 0.05

    words["place"] = np.log(words["in_sentence"])
    options["output"] = None
    for choice in ({"convention": "pimentel-meister"}, {"choices": {"position_terms": "no"}}):
        found = cuebank.reading(words, "place", **options, **choice)
        assert found["p_over_surprisal"][0] < 0.001
        assert found.attrs["cuebank"]["corpora"]["times"]["baseline"] == BY_WORD


def test_punctuation_that_experiment_software_encoded_still_marks_wrap_up():
    words = simulated(texts=2)
    encoded = words.assign(word=words["word"].str.replace(",", "%2C").str.replace(".", "%2E"))
    options = {"columns": {"surprisal": "surprisal"}, "workers": 0}
    plain, marked = (cuebank.reading(table, "noise", **options) for table in (words, encoded))
    assert marked["delta_ll"][0] == pytest.approx(plain["delta_ll"][0])


def test_a_study_is_described_by_the_terms_that_it_recorded():
    unrecorded = {"corpora": {"times": {}}}
    assert describe_baseline(unrecorded, 0).endswith("no term for word position or wrap-up.")
    terms = [*BY_WORD, "sentence_position", "sentence_final", "before_comma"]
    two = {"corpora": {"a": {"baseline": [*terms, "text_position"]}, "b": {"baseline": terms}}}
    assert "In a" not in describe_baseline(two, 3)
    assert describe_baseline(two, 3).endswith("spline of log position in the text.")
