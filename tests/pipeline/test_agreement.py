"""`score` and `annotate` agree on the transparent retrievers. The sentences are model-written."""

import re

import numpy as np
import pandas as pd
import pytest
from corpus_sources import needs_pipeline
from hypothesis import given, settings
from hypothesis import strategies as st

import cuebank
from cuebank.models.retrieval.measures import MEASURES

RETRIEVERS = ("uniform", "recency", "grammar", "lexical", "mixed", "actr")
NAMES = [
    f"{name}@{retriever}"
    for name, measure in MEASURES.items()
    for retriever in RETRIEVERS
    if not measure.paired and (retriever == "actr" or not measure.timed)
]
CUE_ONLY = [name for name in NAMES if not MEASURES[name.partition("@")[0]].roles]
CAPTAIN = (
    "The old {target:captain} whose daughter had noticed that the {distractor:sailor} was strange "
    "very suddenly {cue:shouted} across the deck."
)
STIMULI = [
    CAPTAIN,
    "The {target:key} to the {distractor:doors} {cue:were} lost.",
    "The {target:shelf} with the {distractor:plants} quickly {cue:wobble}.",
    "“The {target:nurse}, who met Dr. {distractor:Lee}, will {cue:leave},” he said.",
    "The {target:pilot} , who did n't see the {distractor:crew} , {cue:sighed} .",
]
OTHER_SENTENCES = st.lists(
    st.sampled_from(["It had been a long week.", "“Were they ill?”", "Ms. Ito has a Ph.D. now!"]),
    max_size=2,
)


def table(sentences):
    return pd.DataFrame({"sentence": sentences})


def unmarked(sentence):
    return re.sub(r"\{\w+:(.*?)\}", r"\1", sentence)


def at_cues(words, sentences):
    cues = [
        (str(row), len(sentence.partition("{cue:")[0].split()) + 1)
        for row, sentence in enumerate(sentences, 1)
    ]
    return words.set_index(["text_id", "position"]).loc[cues]


@pytest.mark.parametrize("tagging", ["prefix", "sentence"])
@settings(max_examples=3)
@given(st.lists(st.tuples(OTHER_SENTENCES, OTHER_SENTENCES), min_size=5, max_size=5))
def test_every_predictor_agrees_whatever_stands_around_the_sentence(tagging, surroundings):
    sentences = [
        " ".join([*before, stimulus, *after])
        for stimulus, (before, after) in zip(STIMULI, surroundings, strict=True)
    ]
    options = {"choices": {"tagging": tagging}, "workers": 0}
    scores = cuebank.score(table(STIMULI + sentences), NAMES, **options)[NAMES]
    alone, scored = scores[:5], scores[5:]
    assert alone.notna().all(axis=None)
    np.testing.assert_allclose(scored, alone, atol=1e-9)
    marked = cuebank.annotate(table(sentences), NAMES, **options)
    np.testing.assert_allclose(at_cues(marked, sentences)[NAMES], alone, atol=1e-9)
    plain = cuebank.annotate(table(list(map(unmarked, sentences))), CUE_ONLY, **options)
    np.testing.assert_allclose(at_cues(plain, sentences)[CUE_ONLY], alone[CUE_ONLY], atol=1e-9)


def test_a_context_sentence_adds_no_time():
    scores = cuebank.score(table([CAPTAIN, f"It had been a long week. {CAPTAIN}"]), "latency@actr")
    assert scores["latency@actr"].tolist() == pytest.approx([102.1, 102.1], abs=0.05)


def test_a_role_in_an_earlier_sentence_brings_that_sentence_into_reach():
    sentences = ["It rained. The {target:vet} met {distractor:Ann}. Then {cue:she} left."]
    names = ["entropy@uniform", "relret@recency"]
    expected = [np.log2(5), (1 / 4) / (1 / 4 + 1 / 2)]
    assert cuebank.score(table(sentences), names)[names].iloc[0].tolist() == pytest.approx(expected)
    assert cuebank.score(table(sentences), names[0])[names[0]][0] == pytest.approx(expected[0])
    words = at_cues(cuebank.annotate(table(sentences), names), sentences)
    assert words[names].iloc[0].tolist() == pytest.approx(expected)


def test_annotate_takes_roles_from_columns_and_does_not_parse():
    stimuli = table(["The boat that the guy sailed sank."] * 2).assign(
        verb="sailed", target="boat", distractor=["guy", ""]
    )
    names, options = (
        ["target@recency", "relret@recency", "relret@0.1"],
        {"columns": {"cue": "verb"}},
    )
    words = cuebank.annotate(stimuli, [*names, "site"], convention="parker", **options)
    assert words.attrs["cuebank"]["parse"] is None
    first, second = (row for _, row in words[words["site"] == 1].iterrows())
    scored = cuebank.score(stimuli[:1], names, **options)
    assert first[names].tolist() == pytest.approx(scored[names].iloc[0].tolist(), abs=1e-5)
    assert second[names].isna().tolist() == [False, True, True]
    with pytest.raises(cuebank.InputError, match="the target 'ship' is not in the sentence"):
        cuebank.annotate(stimuli.assign(target=["boat", "ship"]), names[0], **options)


@needs_pipeline
def test_rows_without_roles_are_parsed():
    sentences = [
        "The {target:boat} that we {cue:sailed} sank.",
        "We {cue:ran} as it sank.",
        "I ran.",
    ]
    words = cuebank.annotate(table(sentences), ["target@recency", "site"])
    sites = words[words["site"] == 1]
    assert sites["word"].tolist() == ["sailed", "ran", "ran."]
    assert sites["target@recency"].tolist() == pytest.approx([4 / 25, 1, 1])


def test_the_workings_leave_out_earlier_sentences_as_the_scores_do():
    sentence = STIMULI[1]
    alone, after = (cuebank.explain(text) for text in (sentence, f"It rained. {sentence}"))
    expected = [0, 0, *alone["mixed_probability"][:-1]]
    assert after["mixed_probability"][:-1].tolist() == pytest.approx(expected)


def test_a_long_stimulus_is_searched_whole():
    items = pd.DataFrame({"sentence": ["the old dog and " * 64 + "{cue:ran}."]})
    assert cuebank.score(items, "entropy@uniform")["entropy@uniform"].item() == pytest.approx(8)
    assert cuebank.annotate(items, "entropy@uniform")["entropy@uniform"].iloc[-1] == pytest.approx(
        8
    )
