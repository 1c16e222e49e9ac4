import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from items import parker_items, yue_hale_items
from public_data import public

import cuebank
from cuebank.pipeline.commands.check.conditions import find_conditions, guess_item
from cuebank.pipeline.commands.check.faults import find_faults
from cuebank.pipeline.commands.check.findings import design_findings
from cuebank.pipeline.commands.check.properties import count_properties
from cuebank.pipeline.commands.check.summary import headline
from cuebank.pipeline.stimuli import read_stimuli


def flagged(findings, kind):
    flags = findings[findings["flagged"] & (findings["kind"] == kind)]
    return set(zip(flags["check"], flags["factor"], flags["level"], flags["within"], strict=True))


def without_pieces(items, **named):
    """The check's core, which needs no tokenizer."""
    stimuli = read_stimuli(items)
    sentences, problems = stimuli.sentences({"cue", "target"})
    design = find_conditions(stimuli.table, taken=["sentence"], **named)
    faults = find_faults(sentences, design, problems, stimuli.table.frame.index.tolist())
    return design_findings(count_properties(sentences, {}, {}), design, faults)


def matched(count=8):
    return yue_hale_items(count)[["item", "syntactic", "semantic", "sentence"]].copy()


def lengthened(items, rows):
    longer = items["sentence"].str.replace(" will ", " soon will ")
    return items.assign(sentence=longer.where(rows, items["sentence"]))


def test_gordons_length_confound_is_flagged_in_the_file_as_published():
    with pytest.warns(cuebank.CuebankWarning, match="No cue|No column looks like the item"):
        findings = cuebank.check_design(public("gordon-2001/gordon_questions.jsonl"))
    assert flagged(findings, "length") == {
        (f"{unit} in the sentence", "condition_distractor", level, "")
        for unit in ("words", "pieces")
        for level in ("indexical_pronoun", "name")
    }
    assert len(findings.set_index("check").loc["duplicate sentence", "rows"].split()) == 288


def test_wagerss_items_are_matched_in_length(cli):
    file = public("ryu-lewis-2021/materials/WagersExp4_5.csv")
    roles = ["--column", "cue=crit", "--column", "distractor=attractor"]
    done = cli("check", file, *roles, "-o", "check.csv")
    findings = pd.read_csv("check.csv")
    assert (findings["kind"] == "length").sum() == 8  # words and pieces, for four factors
    assert not flagged(findings, "length") | flagged(findings, "distance")
    assert "confounded" not in done.out
    assert cuebank.verify("check.csv").empty
    assert (
        "Row 65 (line 66), 67 (line 68): the distractor" in done.out
    )  # misspelt in the published file
    assert "missing cell" not in set(findings["check"])


def test_a_planted_artefact_is_caught_and_uniform_reproduces_it():
    items = matched()
    items = lengthened(items, items["semantic"] == "high")
    findings = cuebank.check_design(items, predictors=["entropy@4.3", "relret@lexical"])
    assert flagged(findings, "length") == {
        (f"{unit} before the cue", "semantic", "high", "") for unit in ("words", "pieces")
    }
    assert "'semantic' is confounded with length" in findings.attrs["summary"]
    found = findings.query("factor == 'semantic'").set_index("check")
    assert found.loc["words before the cue", ["difference", "items_differing"]].tolist() == [1, 8]
    with pytest.warns(cuebank.CuebankWarning, match="has no trained vector"):
        scores = cuebank.score(
            items.replace({"sentence": {"landlord": "landlrod"}}, regex=True),
            ["entropy@uniform", "relret@recency", "relret@lexical"],
        )
    means = scores.groupby("semantic").mean(numeric_only=True)
    for name in ("entropy@uniform", "relret@recency"):
        assert found.loc[name, "difference"] == pytest.approx(means[name].diff(-1)["high"])
    assert "role words unknown to the lexical model" in found.index


def test_an_artefact_that_cancels_over_another_factor_is_caught():
    items = matched()
    findings = without_pieces(lengthened(items, items["semantic"] == items["syntactic"]))
    assert {within for *_, within in flagged(findings, "length")} == {
        f"{factor}={level}" for factor in ("syntactic", "semantic") for level in ("low", "high")
    }


def test_the_headline_names_what_differs_in_the_role_words():
    sentences = [
        "The {target:man} near the {distractor:house} {cue:was} old.",
        "The {target:cobbler} near the {distractor:gazebo} {cue:was} old.",
    ]
    items = pd.DataFrame({"item": 1, "condition": ["common", "rare"], "sentence": sentences})
    assert headline(cuebank.check_design(items)).endswith(
        "differs in the number of tokens in the target and the distractor and in the frequency of "
        "the target and the distractor."
    )


def test_one_odd_item_or_a_missing_row_is_no_confound():
    items = matched()
    odd = lengthened(items, (items["item"] == 1) & (items["semantic"] == "high"))
    long = lengthened(lengthened(items, items["item"] <= 4), items["item"] <= 4)
    for table in (odd, long[(long["item"] > 4) | (long["semantic"] == "low")]):
        assert not flagged(without_pieces(table), "length")


def test_slips_in_the_table_are_named_by_row():
    items = matched()
    items.loc[1, "sentence"] = items.loc[0, "sentence"]
    items.loc[5, "sentence"] = items.loc[4, "sentence"].replace("night", "day")
    items.loc[8, "sentence"] = items.loc[8, "sentence"].replace("messy", "mesyy")
    items.loc[12, "semantic"] = "high"
    items.loc[16, "semantic"] = ""
    items.loc[20, "sentence"] = "Nothing is marked."
    faults = without_pieces(items).query("kind == 'fault'").set_index("check")
    assert faults["rows"].to_dict() == {
        "duplicate sentence": "1 2",
        "same up to the cue": "5 6",
        "unknown words": "9",
        "repeated cell": "13 14",
        "no label": "17",
        "unaligned role": "21",
        "missing cell": "",
    }
    assert "item 4 lacks low/low, 5 lacks low/low." in faults.loc["missing cell", "message"]


@pytest.mark.parametrize("slip", [str.title, lambda label: label + label[-1]])
def test_a_forgotten_role_and_a_slip_of_spelling_are_one_fault_each(slip):
    items = matched()
    items.loc[2, "semantic"] = slip(items.loc[2, "semantic"])
    items.loc[5, "sentence"] = re.sub(r"\{distractor:(\w+)\}", r"\1", items.loc[5, "sentence"])
    faults = cuebank.check_design(items).query("kind == 'fault'").set_index("check")
    assert faults["rows"].to_dict() == {"misspelt label": "3", "unaligned role": "6"}


@pytest.mark.parametrize(("row", "slip"), [(0, str.title), (3, lambda label: label + label[-1])])
def test_a_slip_of_spelling_changes_no_comparison(row, slip):
    clean = lengthened(matched(), matched()["item"] == 1)
    typed = clean.copy()
    typed.loc[row, "semantic"] = slip(typed.loc[row, "semantic"])
    found = without_pieces(typed).query("check != 'misspelt label'")
    pd.testing.assert_frame_equal(found, without_pieces(clean))


def test_faults_are_named_by_their_rows_in_the_spreadsheet(tmp_path):
    items = matched(4)
    items.loc[1, "sentence"] = items.loc[1, "sentence"].replace("{cue:", "{verb:")
    items.loc[3, "sentence"] = items.loc[2, "sentence"]
    items.loc[4, "semantic"] = items.loc[4, "semantic"].upper()
    items.loc[5, "semantic"] = ""
    items.loc[8, "sentence"] = items.loc[8, "sentence"].replace("messy", "mesyy")
    items.to_excel(tmp_path / "items.xlsx", index=False, startrow=2)
    faults = without_pieces(tmp_path / "items.xlsx").query("kind == 'fault' and rows != ''")
    assert faults["rows"].tolist() == ["5", "2", "6", "3 4", "9"]
    for rows, message in zip(faults["rows"], faults["message"], strict=True):
        assert all(f"{row} (sheet row {int(row) + 3})" in message for row in rows.split())


def test_a_row_with_a_broken_mark_is_no_missing_cell():
    items = matched(4)
    items.loc[1, "sentence"] = items.loc[1, "sentence"].replace("{cue:", "{verb:")
    assert without_pieces(items).query("kind == 'fault'")["check"].tolist() == ["unaligned role"]


def test_a_condition_that_no_item_has_is_a_missing_cell():
    findings = without_pieces(matched().query("syntactic == 'low' or semantic == 'low'"))
    assert findings["message"].iloc[-1] == "No row has the syntactic/semantic high/high."


def test_the_order_of_rows_changes_nothing():
    items, named = parker_items(4), {"baseline": {"referent": "NAME", "structure": "ORC"}}
    first, second = (
        without_pieces(table, **named).set_index(["check", "level", "within"]).sort_index()
        for table in (items, items.sample(frac=1, random_state=0))
    )
    assert set(first["against"]) == {"name", "ORC"}
    np.testing.assert_allclose(first["difference"], second["difference"], atol=1e-12)


def test_conditions_and_items_are_guessed_from_the_table():
    items = yue_hale_items(12).rename(columns={"item": "Item No"}).assign(id=range(48))
    design = find_conditions(read_stimuli(items).table)
    assert (design.item, list(design.levels)) == ("Item No", ["condition", "syntactic", "semantic"])


def test_the_item_is_a_fits_group_before_any_name_and_item_before_set():
    items = matched().assign(frame=lambda rows: rows["item"], id=0)
    items.insert(0, "set", items["item"] % 2)
    table = read_stimuli(items).table
    assert find_conditions(table).item == "item"
    groups = (["frame"], ["set", "item"], ["item:semantic"])
    assert [guess_item(table, [], names) for names in groups] == ["frame", "item", "item"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--condition", "semantik"], "Did you mean 'semantic'"),
        (["--condition", "item", "--item", "item"], "both a condition and the item"),
        (["--baseline", "semantic=lo"], "Did you mean 'low'"),
        (["--condition", "sentence"], "has 60 levels"),
        (["-o", "items.csv"], "would change the input"),
    ],
)
def test_a_slip_in_the_options_is_one_message(cli, options, message):
    matched(15).to_csv("items.csv", index=False)
    before = Path("items.csv").read_bytes()
    assert message in cli("check", "items.csv", *options).refusal()
    assert Path("items.csv").read_bytes() == before
