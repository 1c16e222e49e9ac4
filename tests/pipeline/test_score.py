import json

import numpy as np
import pandas as pd
import pytest
from items import FEW_PLACES, few_items, parker_items
from oracle import at_cue
from scipy.special import entr

import cuebank
from cuebank import InputError

PAIRS = {"contrast": "structure", "pair_by": ["item", "referent"]}


def test_every_measure_matches_a_plain_script():
    names = ["target@8-11", "distractor@4.3", "relret@3", "correct@all", "entropy@all", "nae@11"]
    items = few_items()
    scores = cuebank.score(items, names)
    pd.testing.assert_frame_equal(scores[items.columns], items)
    for row, (cue, target, distractor) in enumerate(FEW_PLACES):
        *context, last = items["sentence"][row].split()[: cue + 1]
        before = at_cue([*context, last.rstrip(".,")])[0][..., :-1]
        shares = before / before.sum(-1, keepdims=True)
        expected = [
            before[8:, :, target].mean(),
            before[4, 3, distractor],
            (before[3, :, target] / before[3][:, [target, distractor]].sum(-1)).mean(),
            (before.argmax(-1) == target).mean(),
            entr(before).sum(-1).mean() / np.log(2),
            entr(shares[11]).sum(-1).mean() / np.log(cue),
        ]
        assert scores.loc[row, names].tolist() == pytest.approx(expected, abs=1e-5)


def test_each_gives_a_column_for_every_head():
    scores = cuebank.score(few_items(), ["relret@each", "RelRet@4.10", "relret@all"])
    heads = scores[[f"relret@{layer}.{head}" for layer in range(12) for head in range(12)]]
    np.testing.assert_allclose(heads["relret@4.10"], scores["RelRet@4.10"])
    np.testing.assert_allclose(heads.mean(axis=1), scores["relret@all"])


def test_emd_stands_on_both_rows_of_a_pair_in_any_order():
    items = parker_items(1).sample(frac=1, random_state=0)
    scores = cuebank.score(items, "emd@8-11", **PAIRS)
    first, second = (
        at_cue(clause.split())[0][8:].mean((0, 1))
        for clause in ("The pilot that you warned", "The pilot that warned you")
    )
    expected = np.abs(np.cumsum(first - second)).sum()
    found = scores.loc[scores["referent"] == "pronoun", "emd@8-11"]
    assert found.tolist() == pytest.approx([expected] * 2, abs=1e-5)


def test_emd_needs_whole_pairs_of_equal_length():
    items = parker_items(1)
    with pytest.raises(InputError, match="--contrast=structure --pair-by=item"):
        cuebank.score(items, "emd@0")
    with pytest.raises(InputError, match="Check --pair-by"):
        cuebank.score(items.iloc[1:], "emd@0", **PAIRS)
    with pytest.raises(InputError, match="6 and 5 words"):
        cuebank.score(items.iloc[[0, 5]], "emd@0", contrast="structure", pair_by="item")


def test_words_positions_marks_and_other_column_names_agree():
    sentence = "The hostess who scolded the toddler left."
    forms = [
        ({"sentence": sentence, "cue": "left", "target": "hostess"}, {}),
        ({"sentence": sentence, "cue": 7, "target": 2}, {}),
        ({"sentence": "The {target:hostess} who scolded the toddler {cue:left}."}, {}),
        ({"text": sentence, "verb": "left.", "target": 2.0}, {"sentence": "text", "cue": "verb"}),
    ]
    values = {
        cuebank.score(pd.DataFrame([row]), "target@4.3", columns=names)["target@4.3"][0]
        for row, names in forms
    }
    assert len(values) == 1


def test_a_syntaxgym_suite_takes_its_cue_from_the_tested_region(tmp_path):
    def condition(name, *contents):
        regions = [{"region_number": n, "content": text} for n, text in enumerate(contents, 1)]
        return {"condition_name": name, "regions": regions}

    conditions = [
        condition("match", "The ferry", "near the docks", "is", "late"),
        condition("mismatch", "The ferry", "", "are", "late"),
    ]
    suite = {
        "region_meta": {"1": "subject", "2": "modifier", "3": "verb", "4": "rest"},
        "predictions": [{"type": "formula", "formula": "(3;%match%) < (3;%mismatch%)"}],
        "items": [{"item_number": 1, "conditions": conditions}],
    }
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    scores = cuebank.score(tmp_path / "suite.json", "target@4.3", columns={"target": "subject"})
    prefixes = ("The ferry near the docks is", "The ferry are")
    expected = [at_cue(prefix.split())[0][4, 3, 1] for prefix in prefixes]
    assert scores["target@4.3"].tolist() == pytest.approx(expected, abs=1e-5)


def test_bad_rows_are_listed_together_or_left_empty():
    items = few_items()
    items.loc[[0, 2], "cue"] = ["lef", "hostess"]
    with pytest.raises(
        InputError, match=r"(?s)2 of 4 rows.*row 1: .*'lef'.*row 3: .*before the cue"
    ):
        cuebank.score(items, "target@0")
    with pytest.warns(cuebank.CuebankWarning, match="2 of 4 rows were skipped"):
        scores = cuebank.score(items, "target@0", skip_bad_rows=True)
    assert scores["target@0"].isna().tolist() == (scores["skip_reason"] != "").tolist()
    assert scores["target@0"].isna().tolist() == [True, False, True, False]


def test_a_row_without_its_partner_is_wholly_empty():
    with pytest.warns(cuebank.CuebankWarning, match="1 of 15"):
        scores = cuebank.score(
            parker_items(1)[1:], ["emd@0", "target@0"], skip_bad_rows=True, **PAIRS
        )
    assert scores[["emd@0", "target@0"]].isna().sum(axis=1).tolist() == [2] + [0] * 14


def test_a_likely_slip_is_pointed_out():
    with pytest.warns(cuebank.CuebankWarning, match=r"written 1\.0"):
        cuebank.score(pd.DataFrame({"sentence": ["It was open"], "cue": 3}), "entropy@1,0")


def test_a_changed_setting_or_sentence_reuses_nothing_stale(tmp_path):
    def score(items, **options):
        kept = cuebank.score(items, "entropy@1", output=tmp_path / "out.csv", **options)
        pd.testing.assert_frame_equal(kept, cuebank.score(items, "entropy@1", **options))
        return tuple(kept["entropy@1"])

    items = few_items()
    edited = items.assign(sentence=items["sentence"].str.replace("The", "One"))
    assert len({score(items), score(items, choices={"logarithm": "nats"}), score(edited)}) == 3


def test_the_choices_are_recorded_with_the_result(tmp_path):
    output = tmp_path / "out.csv"
    cuebank.score(few_items(), "surprisal", convention="timkey-linzen", output=output)
    manifest = json.loads((tmp_path / "out.csv.cuebank" / "manifest.json").read_text())
    assert (manifest["version"], manifest["convention"]["cue_piece"]) == (1, "first")
    assert len(manifest["model"]["revision"]) == 40


def test_uniform_needs_no_model():
    scores = cuebank.score(few_items(), "target@uniform")
    assert scores["target@uniform"].tolist() == pytest.approx([1 / cue for cue, *_ in FEW_PLACES])
    assert scores.attrs["cuebank"]["model"] is None


def test_decimal_commas_become_points_like_those_of_the_scores(tmp_path):
    rows = "sentence;rating;note;cue\nWell, it ran.;6,75;1,2 or 3;ran\nIt ran.;NA;2,5;ran\n"
    (tmp_path / "a.csv").write_text(rows)
    cuebank.score(tmp_path / "a.csv", "length", output=tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores["rating"].dropna().tolist() == [6.75]
    assert scores["note"].tolist() == ["1,2 or 3", "2,5"]


def test_two_columns_that_could_both_be_the_item_or_the_cue_are_refused():
    rows = pd.DataFrame({"sentence": ["It ran off."], "item": [1], "Item": [1], "cue": ["ran"]})
    with pytest.raises(cuebank.InputError, match="'item' and 'Item', which differ"):
        cuebank.score(rows.assign(Item=2), "length")
    with pytest.raises(cuebank.InputError, match="'cue' and 'Cue', which differ"):
        cuebank.score(rows.assign(Cue="It"), "length")
    assert cuebank.score(rows.assign(Cue="It"), "length", columns={"cue": "Cue"})["length"][0] == 2
