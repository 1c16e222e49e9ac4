"""Other people's items, against their published values and independent references."""

import csv

import numpy as np
import pandas as pd
import pytest
from public_data import public

import cuebank


def test_ryu_and_lewis_2021():
    names = {"target@4.3": "attn_to_target", "entropy@4.3": "entropy", "surprisal": "surprisal"}
    scores = cuebank.score(
        public("ryu-lewis-2021/materials/WagersExp4_5.csv"),
        list(names),
        convention="ryu-lewis-2021",
        columns={"cue": "crit"},
    )
    published = pd.read_csv(public("ryu-lewis-2021/results/W2009_exp45.csv"))
    expected = published.set_index("sentence").loc[scores["sentence"], list(names.values())]
    assert len(expected) == 96
    np.testing.assert_allclose(scores[list(names)], expected, atol=1e-3)


def test_timkey_and_linzen_2023():
    items = pd.read_csv(public("timkey-linzen-2023/exp3_no_compounds.csv"), sep="\t")
    regions = items[["head", "ppmod", "adverb", "verb"]]
    ends = regions.map(lambda text: len(text.split())).cumsum(axis=1)
    stimuli = pd.DataFrame(
        {
            "sentence": regions.agg(" ".join, axis=1),
            "cue": ends["adverb"] + 1,
            "target": ends["head"],
            "distractor": ends["ppmod"],
        }
    )
    heads, measures = ("4.3", "3.6", "6.0", "2.9"), ("target", "distractor", "entropy")
    names = [f"{measure}@{head}" for head in heads for measure in measures]
    scores = cuebank.score(stimuli, [*names, "surprisal"], convention="timkey-linzen")
    published = pd.read_csv(public("timkey-linzen-2023/exp3_results_gpt2.csv"))
    for head in heads:
        theirs = published[published["model"] == f"gpt2_{head.replace('.', '_')}"]
        theirs = theirs.set_index(["item", "condition"]).loc[
            list(zip(items["New.item.no"], items["condition"], strict=True))
        ]
        np.testing.assert_allclose(
            scores[[*(f"{measure}@{head}" for measure in measures), "surprisal"]],
            theirs[["target_attn", "dist_attn", "attn_entropy", "surp"]],
            atol=1e-3,
        )


@pytest.mark.slow
def test_gordons_items_through_parkers_job(tmp_path):
    rows = pd.read_json(public("gordon-2001/gordon_questions.jsonl"), lines=True)
    rows = rows.drop_duplicates("sentence")
    referent = rows["condition_distractor"].replace(
        {"definite_description": "description", "indexical_pronoun": "pronoun"}
    )
    items = pd.DataFrame(
        {
            "item": rows["sentence"].str.split().str[1],
            "referent": referent,
            # This copy's labels are swapped.
            "structure": np.where(rows["condition_sentence"] == "subject_extracted", "ORC", "SRC"),
            "sentence": rows["sentence"],
            "cue": np.where(referent == "description", 6, 5),
            "target": 2,
        }
    )
    with pytest.warns(cuebank.CuebankWarning, match="levels of 'referent' that the items lack"):
        verdicts = cuebank.run("parker", stimuli=items, output=tmp_path).set_index("claim")

    scores = pd.read_csv(tmp_path / "scores.csv").query("structure == 'ORC'")
    means = scores.groupby("referent")[["target@all", "entropy@all", "emd@8-11"]].mean()
    reference = [[0.0555, 1.1349, 0.1313], [0.0667, 0.9506, 0.0960], [0.0672, 0.9297, 0.2587]]
    np.testing.assert_allclose(means.loc[["description", "pronoun", "name"]], reference, atol=1e-3)
    for findings in (pd.read_csv(tmp_path / "design-check.csv"), cuebank.check_design(items)):
        words = findings.query("check == 'words before the cue' and flagged")
        assert words.set_index("level")["difference"].to_dict() == {"pronoun": -1, "name": -1}
    assert set(verdicts.query("fit == 'entropy'")["uniform"].dropna().round(6)) == {
        round(np.log2(4 / 5), 6)
    }
    claim = "EMD is lower for names than for descriptions"
    assert verdicts.loc[claim, "verdict"] == "reversed"
    assert (
        verdicts.loc[verdicts["levels"] == "quantifier", "verdict"].tolist() == ["not tested"] * 3
    )
    assert f"The claim “{claim}” is reversed." in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("suite", ["center_embed", "number_prep", "reflexive_src_fem"])
def test_published_syntaxgym_suites_are_scored(suite):
    columns = {"cue": "7"} if suite == "center_embed" else {}  # it tests two regions
    scores = cuebank.score(public(f"syntaxgym/{suite}.json"), "entropy@0", columns=columns)
    assert scores["entropy@0"].gt(0).all()


def test_the_ucl_fit_agrees_with_lme4():
    trials = pd.read_csv(
        public("ucl/eyetracking.RT.txt"), sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False
    )
    trials = trials[trials["RTfirstpass"] > 0].assign(length=trials["word"].str.len())
    formula = "log(RTfirstpass) ~ length + word_pos + (1|subj_nr) + (1|sent_nr)"
    summary = cuebank.fit(trials, formula).set_index("term")
    assert len(trials) == 53_070
    assert summary["r_hat"].max() <= 1.01
    for term, mean, error in (("length", 0.04115, 0.001111), ("word_pos", -0.0008076, 0.0006407)):
        assert summary.loc[term, "mean"] == pytest.approx(mean, abs=0.1 * error)
        assert summary.loc[term, "sd"] == pytest.approx(error, rel=0.05)
    deviations = summary.loc[["sd(Intercept|subj_nr)", "sd(Intercept|sent_nr)", "sigma"], "mean"]
    np.testing.assert_allclose(deviations, [0.1277, 0.04992, 0.4469], rtol=0.05)
