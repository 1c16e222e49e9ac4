"""What the bundled models retrieve. The sentences are model-written."""

import numpy as np
import pandas as pd
import pytest
from public_data import public
from scipy.special import logit

import cuebank
from cuebank.pipeline.weights.trained import find_trained

pytestmark = pytest.mark.filterwarnings("ignore:.*has no trained vector")

GAPS = [
    "Sue saw the {target:plate} that the {distractor:butler} {cue:broke} today.",
    "The {target:letter} the {distractor:clerk} {cue:wrote} was lost.",
    "It was the {target:boat} that the {distractor:sailor} {cue:painted} today.",
    "Which {target:song} did the {distractor:choir} {cue:sing} today?",
]


def scored(sentences, predictors, **options):
    stimuli = pd.DataFrame({"sentence": sentences})
    return cuebank.score(stimuli, predictors, workers=0, **options)[predictors]


def test_the_hostess_and_not_the_room_will_forget():
    sentence = "The {target:hostess} near the {distractor:room} will {cue:forget} the mess."
    assert (scored([sentence], ["relret@lexical", "relret@mixed"]) > 0.5).all(axis=None)


def test_rare_people_beat_common_things_as_subjects_of_verbs_of_the_mind():
    sentences = [
        f"The {{target:{person}}} near the {{distractor:{thing}}} will {{cue:{verb}}}."
        for person in ("toddler", "florist", "bridesmaid", "busboy", "podiatrist", "co-workers")
        for thing in ("room", "table", "building", "road")
        for verb in ("remember", "complain", "laugh", "worry")
    ]
    assert (scored(sentences, ["relret@lexical"]) > 0.5).mean(axis=None) > 0.8


def test_the_antecedent_is_retrieved_and_not_the_pronoun():
    sentence = "The {target:hostess} who {cue:yelled} about the room left."
    assert scored([sentence], ["correct@grammar", "correct@mixed"]).all(axis=None)
    words = cuebank.annotate(
        pd.DataFrame({"sentence": ["The hostess who yelled left."]}), "target@recency"
    )
    assert words["target@recency"][3] == pytest.approx((1 / 2) / (1 / 3 + 1 / 2 + 1))


def test_the_filler_of_an_object_gap_is_retrieved():
    assert scored(GAPS, ["correct@mixed:obj", "correct@actr"]).all(axis=None)
    as_object, as_subject = scored(GAPS, ["relret@grammar:obj", "relret@grammar"]).T.to_numpy()
    assert as_object.mean() > 0.5 > as_subject.mean()
    table = cuebank.explain(GAPS[0], relation="obj")
    assert table["mixed_probability"][3] == pytest.approx(
        scored(GAPS, ["target@mixed:obj"]).iloc[0, 0]
    )


def test_a_gap_takes_the_same_time_whichever_noun_is_marked():
    frame = "The {} that the {} {{cue:praised}} left."
    nouns = [("{target:banker}", "barber"), ("banker", "{target:barber}"), ("banker", "barber")]
    subject_relative = "The {target:banker} that {cue:praised} the barber left."
    *at_gap, without = scored(
        [*(frame.format(*n) for n in nouns), subject_relative], ["latency@actr"]
    )["latency@actr"]
    assert at_gap == pytest.approx([at_gap[0]] * 3)
    assert at_gap[0] > without


def test_a_matching_distractor_slows_a_good_reflexive_and_speeds_a_bad_one():
    frame = "The {{target:boy}} who treated {{distractor:{}}} had pricked {{cue:{}}} today."
    sentences = [frame.format(n, r) for r in ("himself", "herself") for n in ("John", "Mary")]
    both, target_only, neither, distractor_only = scored(sentences, ["latency@actr"])[
        "latency@actr"
    ]
    assert target_only < both < distractor_only < neither


def test_agreement_shows_attraction_and_joins_the_mixture_only_when_asked():
    frame = "The {{target:key}} to the {{distractor:{}}} {{cue:{}}} lost."
    sentences = [frame.format(n, verb) for verb in ("was", "were") for n in ("door", "doors")]
    names = [f"relret@{name}" for name in ("grammar", "lexical", "agreement", "mixed")]
    for weight in (0, 0.5):
        scores = scored(sentences, names, choices={"agreement_weight": weight} if weight else {})
        grammar, lexical, agreement, mixed = logit(scores).T.to_numpy()
        np.testing.assert_allclose(agreement, [0, 2, 0, -2], atol=1e-9)
        np.testing.assert_allclose(
            mixed, 0.4 * grammar + 0.6 * lexical + weight * agreement, atol=1e-5
        )
    features = cuebank.explain(sentences[-1])["features"].tolist()
    assert features[-2:] == ["third plural neuter", "plural or second singular"]


def test_agreement_refuses_a_cue_that_agrees_with_nothing():
    with pytest.raises(cuebank.InputError, match="not tagged as either"):
        scored(["The {target:pilot} warned the {cue:mechanic} today."], ["target@agreement"])


def test_a_verb_that_fails_to_agree_is_not_taken_for_part_of_a_compound():
    sentences = [
        "The {target:author} of the {distractor:speech} {cue:work} hard.",
        "The {target:pilot} near the {distractor:guard} {cue:smile}.",
    ]
    assert scored(sentences, ["relret@agreement"]).to_numpy() == pytest.approx(0.5)


def test_an_object_is_never_scored_by_agreement():
    with pytest.raises(cuebank.InputError, match="agrees with its subject"):
        scored(GAPS, ["relret@mixed:obj"], choices={"agreement_weight": 1})


def test_animacy_agrees_with_peoples_ratings():
    nouns = pd.read_csv(public("animacy/animacy.csv"), keep_default_na=False)
    judged = nouns["Word"].map(find_trained("animacy", None).load().is_animate).astype(bool)
    assert judged[nouns["Person"] >= 600].mean() > 0.9
    assert judged[nouns["Living"] <= 200].mean() < 0.1
    assert cuebank.evaluate_lexical(public("animacy/animacy.csv"))["score"] > 0.7
