"""Text as people type it scores as the text that participants saw, in every command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from oracle import GPT2, load

import cuebank

CASES = Path(__file__).parents[1] / "cases"
PREDICTORS = [
    *("surprisal", "relret@4.3", "entropy@4.3", "relret@mixed", "latency@actr"),
    *("entropy@recency", "frequency", "length"),
]
TWINS = {
    **dict.fromkeys(["curly", "acute", "leftcurly", "mojibake"], "straight"),
    **dict.fromkeys(["underscore", "at", "linger", "slashpre", "bar", "nl", "eot"], "plain"),
    "plposscurly": "plposs",
    "spcomma": "comma",
    "pct": "comma",
    "lig": "nolig",
}


def total_bits(text):
    tokenizer, model = load(GPT2)
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text).input_ids]])
    with torch.inference_mode():
        return model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) / np.log(2)


def word_table(*texts):
    rows = [(n, at, word) for n, text in enumerate(texts) for at, word in enumerate(text.split())]
    return pd.DataFrame(rows, columns=["text_id", "position", "word"])


@pytest.fixture(scope="module")
def typed():
    return pd.read_csv(CASES / "typed-marks.csv", dtype=str)


@pytest.fixture(scope="module")
def scores():
    return cuebank.score(CASES / "typed-marks.csv", PREDICTORS).set_index("id")


@pytest.mark.parametrize(("row", "twin"), TWINS.items())
def test_a_row_scores_as_its_plain_twin(scores, row, twin):
    values = scores[PREDICTORS]
    np.testing.assert_allclose(values.loc[row], values.loc[twin], atol=1e-4)


def test_users_columns_stay_as_typed(scores, typed):
    assert set(typed["id"]) == {*TWINS, *TWINS.values()}
    assert scores.reset_index()[typed.columns].to_numpy().tolist() == typed.to_numpy().tolist()
    assert scores.loc["curly", "surprisal"] == pytest.approx(10.8, abs=0.05)


def test_typography_is_a_recorded_choice(typed):
    kept = cuebank.score(typed.query("id == 'curly'"), "surprisal", choices={"typography": "keep"})
    assert kept["surprisal"][0] == pytest.approx(51.5, abs=0.05)
    assert kept.attrs["cuebank"]["convention"]["typography"] == "keep"


def test_a_store_gives_the_same_scores(scores, typed, tmp_path):
    cuebank.attend(typed, tmp_path / "store", heads="4.3")
    names = PREDICTORS[:3]
    stored = cuebank.score(tmp_path / "store", names)
    np.testing.assert_allclose(stored[names], scores[names], atol=1e-3)
    with pytest.raises(cuebank.InputError, match="made with typography=plain"):
        cuebank.score(tmp_path / "store", names, choices={"typography": "keep"})


def test_a_store_that_names_no_text_choices_kept_the_text_as_typed(typed, tmp_path):
    kept = dict.fromkeys(["typography", "markup", "spacing"], "keep")
    items = typed[typed["id"].isin(["plain", "curly", "spcomma"])]
    cuebank.attend(items, store := tmp_path / "store", heads="4.3", choices=kept)
    metadata = json.loads((store / "zarr.json").read_text())
    for choice in kept:
        del metadata["attributes"]["convention"][choice]
    (store / "zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(cuebank.InputError, match="typography of row 2 as it was typed"):
        cuebank.score(store, "surprisal")
    with pytest.raises(cuebank.InputError, match="spacing of row 3 as it was typed"):
        cuebank.score(store, "surprisal", choices={"typography": "keep"})
    assert len(cuebank.query(store, 2, "4.3"))
    found = cuebank.score(store, "surprisal", choices=kept)
    assert found["surprisal"][1] == pytest.approx(51.5, abs=0.05)
    assert kept.items() <= found.attrs["cuebank"]["convention"].items()
    with pytest.raises(cuebank.InputError, match="made with typography=keep"):
        cuebank.score(
            store,
            "surprisal",
            convention="parker",
            choices={"markup": "keep", "spacing": "keep", "typography": "plain"},
        )


def test_a_doubtful_mark_costs_only_its_row():
    items = pd.DataFrame({"sentence": ["The key @fell", "The key fell"], "cue": 3})
    with pytest.raises(cuebank.InputError, match="row 1: the @ in '@fell'"):
        cuebank.score(items, "length")
    with pytest.warns(cuebank.CuebankWarning, match="skipped"):
        found = cuebank.score(items, "length", skip_bad_rows=True)
    assert found["length"].isna().tolist() == [True, False]


def test_split_punctuation_has_the_total_of_the_whole_text():
    found = cuebank.annotate(
        CASES / "split-punctuation.tsv", "surprisal", choices={"surprisal": "plain"}
    )
    totals = found.groupby("text_id")["surprisal"].sum()
    np.testing.assert_allclose(totals, total_bits("The dog didn't bark, so we slept."), atol=1e-3)
    split = found[found["text_id"] == "2"].set_index("word")["surprisal"]
    assert split[","] == pytest.approx(2.57, abs=0.01)
    assert split["did"] + split["n't"] == pytest.approx(9.15, abs=0.01)


@pytest.mark.parametrize("convention", ["running-text", "oh-schuler"])
def test_rows_that_share_a_token_share_its_cost(convention, tmp_path):
    texts = word_table('He said, "Go (now)." We left."', 'He said , " Go ( now ) . " We left . "')
    texts.loc[len(texts) - 1, "word"], texts.loc[5, "word"] = ")", "left.)"
    names = ["surprisal", "pieces", "context", "nae@0.0", "manhattan@0.0"]
    found = cuebank.annotate(texts, names, convention=convention)
    whole, split = (rows for _, rows in found.groupby("text_id"))
    assert split["surprisal"].sum() == pytest.approx(whole["surprisal"].sum(), abs=1e-3)
    assert split["surprisal"].min() >= 0
    assert split["pieces"].sum() == whole["pieces"].sum()
    assert (split["pieces"] == 0).any()
    assert split["nae@0.0"][split["pieces"] == 0].isna().all()
    cuebank.attend(texts, tmp_path / "store", heads="0.0", convention=convention)
    rows = cuebank.query(tmp_path / "store", 1, "0.0")
    assert rows["query_word"].tolist() == split["word"].iloc[rows["query"] - 1].tolist()


def test_a_comma_region_is_read_without_a_space(tmp_path):
    regions = ["The dog didn't bark", ",", "so we slept ."]
    contents = [{"region_number": n, "content": text} for n, text in enumerate(regions, 1)]
    suite = {
        "region_meta": {"1": "clause", "2": "comma", "3": "rest"},
        "items": [{"item_number": 1, "conditions": [{"condition_name": "a", "regions": contents}]}],
    }
    (file := tmp_path / "suite.json").write_text(json.dumps(suite))
    comma, rest = (
        cuebank.score(file, "surprisal", columns={"cue": cue}, choices={"start_token": True})
        for cue in ("comma", "rest")
    )
    assert comma["surprisal"][0] == pytest.approx(2.57, abs=0.01)
    slept = total_bits("The dog didn't bark, so we slept") - total_bits(
        "The dog didn't bark, so we"
    )
    assert rest["surprisal"][0] == pytest.approx(slept, abs=1e-3)


def test_texts_keep_their_spelling_and_score_as_plain(tmp_path):
    names = ["surprisal", "entropy@mixed", "frequency", "length"]
    (file := tmp_path / "a.txt").write_text(
        "The_ﬁles | weren’t%2C sadly.\nThe \x1b[32mfiles\x1b[0m weren't, sadly.\n", "utf-8"
    )
    marked, plain = (rows for _, rows in cuebank.annotate(file, names).groupby("text_id"))
    assert marked["word"].tolist() == ["The", "ﬁles", "weren’t,", "sadly."]
    np.testing.assert_allclose(marked[names], plain[names], atol=1e-4)
    tags = cuebank.supertag(file).groupby("sentence")[["word", "category"]].agg(list)
    assert tags.loc[1].tolist() == tags.loc[2].tolist()


def test_a_row_of_joined_words_stays_one_row():
    texts = word_table("The folk_dancer smiled@V", "The folk dancer smiled")
    found = cuebank.annotate(texts, ["surprisal", "entropy@mixed", "site"])
    assert found["word"].tolist() == texts["word"].tolist()
    assert found["surprisal"][1] == pytest.approx(found["surprisal"][4:6].sum(), abs=1e-3)
    assert found["site"].tolist() == [0, 0, 1, 0, 0, 0, 1]
    with pytest.raises(cuebank.InputError, match=r"word 1 of text 0 has only the mark '\|'"):
        cuebank.annotate(word_table("It | fell"), "length")


def test_explain_reads_what_was_shown():
    marked = cuebank.explain("The_{target:ﬁles} , sadly , weren’t@V here", "weren't")
    pd.testing.assert_frame_equal(marked, cuebank.explain("The files, sadly, weren't here", 4))
