"""What a retriever cannot model is refused. The sentences are model-written."""

import pandas as pd
import pytest
from toy_scoreboard import JOB, write_toy_scoreboard

import cuebank
from cuebank.pipeline.weights.trained import BUNDLED

GERMAN = "Der {target:Gast}, der den {distractor:Koch} kannte, {cue:lachte}."
ENGLISH = "The {target:key} to the {distractor:doors} {cue:was} lost."
NOT_MODELLED = {
    "The {target:boy} said that the girls hurt {cue:himself}.": "the reflexive's clause",
    "The {target:book} that the boy {cue:wanted} to read was lost.": "lies after a later verb",
    "The {target:book} was hard to {cue:read}.": "is a gap",
    "The {target:nurse} said that {cue:she} left.": "not tagged as a verb",
    "The {target:pilot} that warned the {cue:mechanic} left.": "not tagged as a verb",
    "The key to the {target:doors} {cue:was} lost.": "not tagged as the cue's subject",
}
MODELLED = [
    "The banker that the barber {cue:praised} climbed the mountain.",
    "The banker that the {target:barber} {cue:praised} climbed the mountain.",
    "The {target:banker} that the barber praised {cue:climbed} the mountain.",
    "Sue saw the {target:boy} who {cue:left}.",
    "The {target:pilot}, a brave man, {cue:left}.",
    "The {target:boy} and the girl {cue:are} here.",
    "The {target:horse} raced past the barn {cue:fell}.",
    "The {target:keys} to the cabinet {cue:opens} the door.",
    "The {target:nurse} who waited near the surgeon late that morning {cue:yawned}.",
    "The {target:man} opened the door and {cue:left}.",
]


def table(*sentences):
    return pd.DataFrame({"sentence": sentences})


def skipping(stimuli, predictors, **options):
    with pytest.warns(cuebank.CuebankWarning):
        return cuebank.score(stimuli, predictors, skip_bad_rows=True, workers=0, **options)


@pytest.mark.parametrize(
    "name",
    [
        "relret@actr",
        "relret@grammar",
        "relret@lexical",
        "relret@mixed",
        "relret@agreement",
        "frequency",
    ],
)
def test_predictors_for_english_refuse_german(name):
    for command in (cuebank.score, cuebank.annotate):
        with pytest.raises(cuebank.InputError, match="row 2: the sentence is not English"):
            command(table(ENGLISH, GERMAN), name)


def test_a_german_row_can_be_skipped():
    scores = skipping(table(ENGLISH, GERMAN), "relret@lexical")
    assert scores["relret@lexical"].isna().tolist() == [False, True]
    assert "lexical is for English only" in scores["skip_reason"][1]


def test_german_is_scored_with_the_users_features_or_weights():
    stimuli = table(GERMAN).assign(
        cue_features="subject", target_features="subject", distractor_features=""
    )
    names = ["relret@actr:columns", "relret@recency", "relret@lexical"]
    with pytest.warns(cuebank.CuebankWarning):  # the stand-in weights lack the words
        scores = cuebank.score(stimuli, names, weights={"lexical": BUNDLED / "lexical.safetensors"})
    assert scores[names].notna().all(axis=None)


def test_running_text_may_quote_german_but_not_consist_of_it():
    german = "Der Gast lachte sehr laut."
    with pytest.raises(cuebank.InputError, match="1 of 1 sentences are not English"):
        cuebank.annotate(table(german), "entropy@lexical")
    with pytest.warns(cuebank.CuebankWarning, match="no values in 1 of 2 sentences"):
        words = cuebank.annotate(
            table(f"The sign on the door said this. {german}"), ["nae@lexical", "nae@uniform"]
        )
    assert words["nae@lexical"].notna().tolist() == [False] + [True] * 6 + [False] * 5
    assert words["nae@uniform"].count() == 10


def test_automatic_actr_refuses_what_it_does_not_model():
    scores = skipping(table(*NOT_MODELLED, *MODELLED), ["latency@actr", "length"])
    refused, kept = scores[: len(NOT_MODELLED)], scores[len(NOT_MODELLED) :]
    for reason, cause in zip(refused["skip_reason"], NOT_MODELLED.values(), strict=True):
        assert cause in reason
    assert refused[["latency@actr", "length"]].isna().all(axis=None)
    assert len(scores.attrs["cuebank"]["skipped"]) == len(refused)
    assert kept["latency@actr"].notna().all()


@pytest.mark.parametrize("command", [cuebank.score, cuebank.annotate])
def test_nothing_is_written_if_a_row_is_not_modelled(command, tmp_path):
    stimuli = table(ENGLISH, next(iter(NOT_MODELLED)))
    with pytest.raises(cuebank.InputError, match=r"row 2: .*reflexive's clause.*actr:columns"):
        command(stimuli, "target@actr", output=tmp_path / "out.csv", workers=0)
    assert not (tmp_path / "out.csv").exists()


def test_the_head_of_a_subject_relative_is_its_verbs_subject():
    scores = cuebank.score(table("Sue saw the {target:boys} who {cue:were} late."), "correct@actr")
    assert scores["correct@actr"][0] == 1


def test_the_design_check_applies_no_english_frequencies_to_german():
    stimuli = table(GERMAN, GERMAN.replace("Koch", "Hausmeister")).assign(item=1, noun=["a", "b"])
    checks = cuebank.check_design(stimuli, conditions="noun")["check"]
    assert "words before the cue" in set(checks)
    assert not checks.str.contains("frequency|unknown").any()


def test_a_scoreboard_says_what_is_not_modelled_and_judges_the_rest(tmp_path):
    write_toy_scoreboard(tmp_path)  # its cues are nouns
    (tmp_path / "job.toml").write_text(JOB.replace("target@uniform", "target@actr"))
    with pytest.warns(cuebank.CuebankWarning):
        cuebank.run(tmp_path / "job.toml", output=tmp_path / "out", workers=0)
    effects = pd.read_csv(tmp_path / "out/effects.csv").set_index("predictor")
    assert effects.loc["target@actr", "verdict"].tolist() == ["not modelled"] * 2
    assert effects.loc["target@actr", "slowdown"].isna().all()
    assert effects.loc["length", "verdict"].tolist() == ["agrees"] * 2


def test_a_noun_with_a_complement_clause_is_a_subject_like_any_other():
    frame = "The {{target:rumor}} {} {{distractor:doctor}} {} {{cue:was}} false."
    sentences = [frame.format("that the", "resigned"), frame.format("about the", "sadly")]
    scores = cuebank.score(pd.DataFrame({"sentence": sentences}), "relret@actr")
    assert scores["relret@actr"].between(0.01, 0.99).all()
