"""Inputs on which tools like this one have misaligned words."""

import numpy as np
import pandas as pd
import pytest
from oracle import S, at_cue

import cuebank

PREDICTORS = ["target@4.3", "entropy@all", "surprisal"]


def score(sentences, cue, target=1, **options):
    table = pd.DataFrame({"sentence": sentences, "cue": cue, "target": target})
    return cuebank.score(table, PREDICTORS, **options)[PREDICTORS]


def stored(folder, sentence, **options):
    store = cuebank.attend(pd.DataFrame({"sentence": [sentence]}), folder / "store", **options)
    return store, np.bincount(store["word_position"].values)[1:].tolist()


def test_a_fault_that_many_rows_share_is_said_once_with_examples():
    absent = [f"verb{n}" for n in range(40)]
    table = pd.DataFrame({"sentence": "The dog ran.", "cue": [*absent, "9", "ran"], "target": 1})
    with pytest.raises(cuebank.InputError) as refusal:
        cuebank.score(table, "target@recency")
    lines = str(refusal.value).splitlines()
    assert "41 of 42 rows" in lines[0]
    assert lines[1] == "  In 40 rows, the cue is not in the sentence. For example:"
    assert lines[2].startswith("    row 1: the cue 'verb0' is not in the sentence.")
    assert lines[5] == "  row 41: the cue's position 9 is not between 1 and 3."
    assert len(lines) == 7

    with pytest.warns(cuebank.CuebankWarning, match="2 of 3 rows"):
        scores = cuebank.score(table[-3:], "target@recency", skip_bad_rows=True)
    assert "verb39" in scores.attrs["cuebank"]["skipped"][0]["reason"]


def test_pieces_are_summed_into_words(tmp_path):
    sentence = "The hostess who scolded the toddler left."
    store, pieces = stored(tmp_path, sentence)
    assert (len(pieces), sum(pieces)) == (7, 10)
    totals = cuebank.query(tmp_path / "store", 1, "4.3").groupby("query")["attention"].sum()
    np.testing.assert_allclose(totals, np.ones(7), atol=1e-5)
    of_pieces = store["surprisal"].values[store["word"].values == "scolded"] / np.log(2)
    assert len(of_pieces) == 2
    assert score([sentence], "scolded")["surprisal"][0] == pytest.approx(of_pieces.sum(), abs=1e-3)


def test_a_first_word_has_surprisal_only_after_a_start_token():
    table = pd.DataFrame({"sentence": S, "cue": [1, 2]})
    first, second = cuebank.score(table, "surprisal")["surprisal"]
    assert np.isnan(first)
    assert second == pytest.approx(at_cue(["The", "banker"])[1], abs=1e-3)
    started = cuebank.score(table, "surprisal", choices={"start_token": True})["surprisal"]
    assert started[0] == pytest.approx(at_cue(["The"], start=True)[1], abs=1e-3)


@pytest.mark.parametrize(("start", "expected"), [(False, 0.052), (True, 0.084)])
def test_a_start_token_shifts_no_word(start, expected):
    scores = score([S], "praised", "banker", choices={"start_token": start})
    assert scores["target@4.3"][0] == pytest.approx(expected, abs=5e-4)


def test_a_long_neighbour_changes_nothing():
    forty = " ".join(["A very old dog barked and"] * 6 + ["then it went home."])
    alone, batched = score([S], 6, 2), score([forty, S], [40, 6], 2)
    np.testing.assert_allclose(batched.iloc[1], alone.iloc[0], atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("pieces", [1023, 1024])
def test_a_stimulus_up_to_the_limit_is_read_whole(pieces):
    words = ["Dogs", *["bark", "and", "cats", "sleep"] * 256][: pieces - 1]  # "Dogs" is two pieces
    table = pd.DataFrame({"sentence": [" ".join(words)], "cue": len(words), "target": 1})
    found = cuebank.score(table, "target@1", model="distilbert/distilgpt2")["target@1"][0]
    assert found == pytest.approx(
        at_cue(words, "distilbert/distilgpt2")[0][1, :, 0].mean(), abs=1e-5
    )


@pytest.mark.parametrize("pieces", [1025, 2500])
def test_a_longer_one_is_refused_and_never_cut(pieces):
    with pytest.raises(cuebank.InputError, match=f"{pieces} tokens long, and the limit is 1024"):
        score([" ".join(["the"] * pieces)], pieces)


def test_characters_of_several_bytes_stay_with_their_word(tmp_path):
    kept = {"typography": "keep"}
    assert stored(tmp_path, "Zoë said “naïve” 🙂 twice.", choices=kept)[1] == [3, 1, 6, 1, 2]


@pytest.mark.parametrize(
    "sentence",
    [f" {S}", f"{S} ", S.replace(" ", "  "), S.replace(" ", "\u00a0"), S.replace(" ", "\t")],
)
def test_stray_spaces_change_nothing(sentence):
    pd.testing.assert_frame_equal(score([sentence], "praised"), score([S], "praised"))


def test_punctuation_after_the_cue_is_not_part_of_it():
    scores = score(["The dog barked", "The dog barked!”", "The dog barked, twice."], "barked")
    assert len(scores.drop_duplicates()) == 1


def test_the_end_of_text_marker_is_ordinary_text(tmp_path):
    words = ["It", "printed", "<|endoftext|>", "twice"]
    assert 50256 not in stored(tmp_path, " ".join(words))[0]["piece_id"].values
    assert score([" ".join(words)], 4)["surprisal"][0] == pytest.approx(at_cue(words)[1], abs=1e-3)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_words_that_look_like_values_stay_words(tmp_path, suffix):
    words = ["NA", "None", "null", "true", "007"]
    given = pd.DataFrame({"sentence": [f"We saw {word}" for word in words], "cue": words})
    given.to_csv(tmp_path / "in.csv", index=False)
    scores = cuebank.score(tmp_path / "in.csv", "surprisal", output=tmp_path / f"out.{suffix}")
    again = cuebank.score(tmp_path / f"out.{suffix}", "entropy@0")
    assert scores["cue"].tolist() == again["cue"].tolist() == words
    assert scores["surprisal"].tolist() == pytest.approx(
        [at_cue(["We", "saw", word])[1] for word in words], abs=1e-3
    )
