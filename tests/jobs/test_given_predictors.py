"""Predictors that a corpus of reading times takes from other files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from public_data import public
from reading_times import simulated_means, word_table

import cuebank
from cuebank.errors import InputError
from cuebank.pipeline.studies.reading.given_predictors import read_column
from cuebank.pipeline.studies.reading.settings import PredictorSection
from cuebank.storage.reading.texts import Texts, read_word_table

WORDS = word_table(texts=2, sentences=1).astype({"text_id": str})
TABLE = WORDS.assign(load=np.arange(len(WORDS)) / 4)
JOB = """
[reading]
predictors = ["noise", "load", "lost"]

[[corpus]]
name = "first"
path = "first.csv"
columns = { surprisal = "made_up" }

[[corpus]]
name = "second"
path = "second.csv"
columns = { surprisal = "made_up" }

[[corpus.predictor]]
name = "load"
path = "loads.csv"
column = "planted"
description = "the load that we planted"

[[corpus.predictor]]
name = "lost"
path = "absent.csv"
optional = true
"""


def joined(table, folder, words=WORDS, **keys):
    table.to_csv(file := folder / "loads.csv", index=False)
    further = PredictorSection(name="load", path=file, **keys)
    values, _, notes = read_column(further, Texts(words, "times.csv", ""))
    return values, notes


@pytest.mark.slow
def test_a_predictor_is_tested_in_the_one_corpus_that_has_it(cli):
    simulated_means(1, texts=3).to_csv("first.csv", index=False)
    second = simulated_means(2, texts=3)
    second.drop(columns="planted").to_csv("second.csv", index=False)
    second[["word", "planted"]].to_csv("loads.csv", index=False)
    Path("job.toml").write_text(JOB)
    assert "absent.csv was not found, so lost is left out" in cli("run", "job.toml").err
    gains = pd.read_csv("runs/job/gain.csv", index_col=["corpus", "predictor"])
    assert gains.index.tolist() == [("first", "noise"), ("second", "noise"), ("second", "load")]
    assert (gains["p"] < 0.05).tolist() == [False, False, True]

    said = "load that we planted. It was read from loads.csv for second."
    assert said in Path("runs/job/report.html").read_text("utf-8")
    cuebank.export("runs/job", output="paper")
    methods = " ".join(Path("paper/methods.txt").read_text("utf-8").split())
    assert said in methods
    assert "We tested noise and load." in methods


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"noise", "load"', '"noise"', "Add it to the predictors"),
        ('name = "lost"', 'name = "load"', "two predictors of second are named 'load'"),
        ('"load"', '"storage_cost"', "cuebank already has a 'storage_cost'"),
        ('"load"', '"planted"', "second.csv already has a 'planted'"),
        ('"noise", ', "", "first.csv has none of the job's predictors"),
        ("optional = true", "", "absent.csv"),
    ],
)
def test_a_job_that_cannot_mean_one_thing_is_refused(cli, old, new, message):
    for name in ("first", "second", "loads"):
        simulated_means(texts=3).to_csv(f"{name}.csv", index=False)
    Path("job.toml").write_text(JOB.replace(old, new))
    assert message in cli("run", "job.toml").refusal()


@settings(max_examples=15)
@given(st.permutations(range(len(WORDS))), st.integers(0, 1))
def test_numbered_rows_may_come_in_any_order_and_leave_words_out(tmp_path_factory, order, first):
    kept = sorted({0, *order[:12]}, key=order.index)
    table = TABLE.iloc[kept].rename(columns={"text_id": "Story"})
    table["position"] += first - 1
    values, _ = joined(table, tmp_path_factory.mktemp("loads"), columns={"text_id": "story"})
    np.testing.assert_array_equal(values, TABLE["load"].where(TABLE.index.isin(kept)))


def test_rows_in_order_may_differ_in_case_and_punctuation(tmp_path):
    table = TABLE[["word", "load"]].assign(word=TABLE["word"].str.upper().str.strip("."))
    assert joined(table, tmp_path)[0].tolist() == TABLE["load"].tolist()


def test_accents_and_brackets_may_be_spelt_in_another_way(tmp_path):
    words = pd.DataFrame({"text_id": "1", "position": [1, 2], "word": ["Zo\u00eb", "(left)"]})
    table = pd.DataFrame({"word": ["Zoe\u0308", "-LRB- left -RRB-"], "load": [1, 2]})
    assert joined(table, tmp_path, words)[0].tolist() == [1, 2]


IN_ORDER = TABLE[["word", "load"]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (IN_ORDER.drop(index=2), r"row 3 .*'had', but in times.csv word 3 of text 1 is 'who'"),
        (IN_ORDER[:-1], f"ends after {len(WORDS) - 1} words"),
        (pd.concat([IN_ORDER, IN_ORDER[:1]]), "comes after the last word"),
        (TABLE[1:].assign(word=TABLE["word"].shift()), "word 2 of text 1 is"),
        (TABLE.assign(text_id="s" + TABLE["text_id"]), "has no word 1 in a text s1"),
        (pd.concat([TABLE, TABLE[:1]]), "word 1 of text 1 is repeated"),
        (TABLE.replace({"load": {1.0: -999}}), "row 5 .*'load' is -999"),
        (TABLE.assign(load=np.nan), "empty in every row"),
        (TABLE.drop(columns="word"), "no column 'word'"),
    ],
)
def test_a_table_that_does_not_line_up_is_refused(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        joined(table, tmp_path)


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("ns_dlt.csv", "dlt_stor"),
        ("ns_bert_stor_sum.csv", "stor"),
        ("seed0_tg_gold.csv", "sum_projected_metrics_nae"),
    ],
)
def test_the_published_predictors_line_up_with_natural_stories(file, column):
    stories = public("natural-stories") / "naturalstories_RTS/all_stories.tok"
    texts = read_word_table(stories, {"text_id": "item", "position": "zone"}, None, None)
    path = public("memory-predictors") / file
    values, _, notes = read_column(PredictorSection(name="it", path=path, column=column), texts)
    np.testing.assert_allclose(values, pd.read_csv(path)[column])
    assert notes == ["word 749 of text 2 is 'peaked', but 'peeked'"]
