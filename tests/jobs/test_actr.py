"""The actr retriever, through the commands. The sentences are model-written."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuebank
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention

CELLS = [("door", "was"), ("doors", "was"), ("doors", "were"), ("door", "were")]
NUMBER = {"door": "Singular", "doors": "plural", "was": "singular", "were": "plural"}


@pytest.fixture
def items():
    return pd.DataFrame(
        {
            "sentence": f"The {{target:map}} near the {{distractor:{noun}}} {{cue:{verb}}} torn.",
            "cue_features": f"+subject, +{NUMBER[verb]}",
            "target_features": "subject singular",
            "distractor_features": NUMBER[noun],
        }
        for noun, verb in CELLS
    )


@pytest.mark.parametrize("retriever", ["actr", "actr:columns"])
def test_the_two_reference_effects(cli, items, retriever):
    (items if "columns" in retriever else items[["sentence"]]).to_csv("items.csv", index=False)
    names = [f"latency@{retriever}", f"relret@{retriever}"]
    done = cli("score", "items.csv", "-p", names[0], "-p", names[1], "--workers", 0)
    time, share = pd.read_csv(io.StringIO(done.out))[names].to_numpy().T
    assert time[0] - time[1] == pytest.approx(19, abs=1)
    assert time[2] - time[3] == pytest.approx(-25, abs=1)
    assert share[1] > share[0] > 0.5 == pytest.approx(share[2])


def test_parameters_are_set_and_recorded(cli, items):
    items.to_csv("items.csv", index=False)
    common = ("score", "items.csv", "-p", "latency@actr:columns", "--workers", 0)
    cli(*common, "-o", "out.csv")
    plain = pd.read_csv("out.csv")["latency@actr:columns"]
    cli(*common, "-o", "out.csv", "--set", "actr-factor=0.4", "--set", "actr_threshold=-2.5")
    assert pd.read_csv("out.csv")["latency@actr:columns"].tolist() == pytest.approx(
        2 * plain, abs=0.01
    )
    manifest = json.loads(Path("out.csv.cuebank/manifest.json").read_text())
    recorded = manifest["convention"]
    assert (recorded["actr_threshold"], recorded["actr_noise"]) == (-2.5, 0.2)
    assert manifest["weights"] == []
    assert "from 0 to 2" in cli(*common, "--set", "actr_noise=-1").refusal()
    assert "cannot both be 0" in cli(*common, "--set", "actr_age=0").refusal()


def test_other_results_do_not_record_actrs_parameters():
    record = DEFAULT_CONVENTION.record()
    assert not any(choice.startswith("actr_") for choice in record)
    assert Convention(**record) == DEFAULT_CONVENTION


def test_age_comes_from_a_column_or_from_distance(items):
    names = ["relret@actr:columns", "manhattan@actr:columns"]
    paced = cuebank.score(items, names, choices={"actr_age": 0, "actr_pace": 0.25})
    aged = cuebank.score(items.assign(target_age="1", distractor_age="0,25"), names)
    assert paced[names[0]].tolist() == pytest.approx(aged[names[0]])
    assert aged[names[0]][2] < 0.2


@pytest.mark.parametrize(
    ("change", "predictor", "message"),
    [
        ({}, "latency@recency", "Write latency@actr"),
        ({}, "latency@4.3", "Write latency@actr"),
        ({}, "target@actr:column", "Write actr or actr:columns"),
        ({"cue_features": ""}, "target@actr:columns", "row 1, 2, 3, 4: cue_features is empty"),
        ({"target_age": "-1"}, "target@actr:columns", "3, 4: target_age is '-1'"),
    ],
)
def test_faults_are_refused(items, change, predictor, message):
    with pytest.raises(cuebank.InputError, match=message):
        cuebank.score(items.assign(**change), predictor)


def test_slips_in_the_columns_are_pointed_out(items):
    with pytest.raises(cuebank.InputError, match="no column target_features"):
        cuebank.score(items.drop(columns="target_features"), "target@actr:columns")
    with pytest.warns(cuebank.CuebankWarning, match="has the feature subj,"):
        cuebank.score(items.assign(cue_features="subj plural"), "target@actr:columns")
    with pytest.warns(cuebank.CuebankWarning, match="write actr:columns"):
        cuebank.score(items, "target@actr")


def test_running_text_gives_what_the_stimulus_gives(items, tmp_path):
    (text := tmp_path / "text.txt").write_text("It rained. The map near the door was torn.\n")
    names = ["latency@actr", "entropy@actr"]
    words = cuebank.annotate(text, names, workers=0).set_index("word")
    expected = cuebank.score(items[["sentence"]], names)[names].iloc[0]
    np.testing.assert_allclose(words.loc["was", names].astype(float), expected)
    assert words["latency@actr"].dropna().index.tolist()[:2] == ["rained.", "was"]
    with pytest.raises(cuebank.InputError, match="needs a table of stimuli"):
        cuebank.annotate(text, "latency@actr:columns")


def test_a_misspelt_feature_is_questioned_and_a_factor_in_milliseconds_refused():
    items = pd.DataFrame(
        {
            "sentence": "The {target:keys} to the {distractor:doors} {cue:were} lost.",
            "cue_features": "+plural",
            "target_features": "+plural",
            "distractor_features": ["+plural", "+plurl"],
        }
    )
    with pytest.warns(cuebank.CuebankWarning, match="Does it mean 'plural'"):
        cuebank.score(items, "latency@actr:columns", workers=0)
    with pytest.raises(cuebank.InputError, match=r"For 200 ms, give 0\.2"):
        cuebank.score(items, "latency@actr:columns", choices={"actr_factor": 200})
