"""Several measures of one file, and the second-hand copies, on model-written tables."""

import numpy as np
import pandas as pd
import pytest
from public_data import public
from reading_times import kept_trials

from cuebank.errors import InputError
from cuebank.pipeline.studies.reading.corpus import read_corpus
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.storage.files import locate
from cuebank.storage.tables.files import write_table

# Word 2 is read only on return, word 3 ends in a look back, and word 5 is never read.
OWN = pd.DataFrame(
    {
        "reader": "a",
        "text_id": 1,
        "position": range(1, 6),
        "word": ["Owls", "do", "hunt", "at", "dusk."],
        "first_pass": [200, 0, 250, 180, 0],
        "go_past": [200, 150, 900, 180, 0],
        "total": [200, 150, 750, 180, 0],
    }
)
EYELINK = OWN.assign(first_pass=[200, 150, 250, 180, "."], IA_SKIP=[0, 1, 0, 0, 1]).rename(
    columns={
        "first_pass": "IA_FIRST_RUN_DWELL_TIME",
        "go_past": "IA_REGRESSION_PATH_DURATION",
        "total": "IA_DWELL_TIME",
    }
)
PROVO = EYELINK.rename(
    columns={
        "reader": "Participant_ID",
        "text_id": "Text_ID",
        "position": "IA_ID",
        "word": "IA_LABEL",
    }
)
EXPECTED = {
    "first-pass": {0: 200, 2: 250, 3: 180},
    "go-past": {0: 200, 2: 900, 3: 180},
    "total": {0: 200, 1: 150, 2: 750, 3: 180},
    "regressions-out": {0: 0, 2: 1, 3: 0},
}


def read(source, extra=(), **options):
    return read_corpus(CorpusSection(name="test", path="", **options), source, extra)


def by_measure(corpus):
    return {
        measure: corpus.trials_of(measure).set_index("word")["rt"].to_dict()
        for measure in corpus.measures
    }


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        (OWN, {}),
        (OWN.rename(columns={"go_past": "RPD", "total": "Total"}), {"go_past": "rpd"}),
        (EYELINK, {"rt": "IA_FIRST_RUN_DWELL_TIME"}),
        (PROVO, {}),
    ],
)
def test_trials_have_every_measure_and_a_skip_has_only_a_total_time(table, columns):
    corpus = read(table, columns=columns)
    assert by_measure(corpus) == EXPECTED
    assert (corpus.record["measure"], corpus.record["notes"]) == ("first-pass", [])
    total = read(table, columns=columns, measure="total")
    assert (by_measure(total), total.words["rt"][2]) == (EXPECTED, 750)


def test_the_files_own_regressions_are_used_except_at_skips():
    for table in (
        PROVO.assign(IA_REGRESSION_OUT=[0, 1, 0, 1, "."]),
        OWN.assign(regressions_out=["no", "yes", "no", "yes", ""]),
    ):
        assert by_measure(read(table, skips="zero"))["regressions-out"] == {0: 0, 2: 0, 3: 1}


def test_trimming_long_times_keeps_their_regressions_but_a_code_is_none():
    trimmed = by_measure(read(OWN, max_rt=800))
    assert (2 in trimmed["go-past"], trimmed["regressions-out"][2]) == (False, 1)
    coded = read(OWN.assign(go_past=[9999, 0, 900, 180, 0]))
    assert by_measure(coded)["regressions-out"] == {2: 1, 3: 0}


@pytest.mark.parametrize("cells", ["high", 12, [-3, 1, 2, 4, "?"]])
def test_a_column_that_only_shares_a_measures_name_is_passed_over(cells):
    corpus = read(OWN.assign(total=cells))
    assert "total" not in corpus.measures
    assert corpus.record["notes"][0].startswith("The measure total is not used.")


def test_a_named_measure_must_be_usable_and_a_predictor_is_no_measure():
    with pytest.raises(InputError, match="row 3: 'back' must be 1 if the eyes went back"):
        read(OWN.assign(back=[0, 0, 2, 0, 0]), columns={"regressions_out": "back"})
    with pytest.raises(InputError, match="--measure chooses a time"):
        read(OWN, measure="regressions-out")
    assert "total" not in read(OWN, ["total"]).measures


def test_the_copy_of_geco_gets_capitals_and_stops_and_loses_the_word_after_a_gap(tmp_path):
    material = pd.DataFrame(
        {
            "WORD_ID": ["1-5-1", "1-5-2", "1-5-4", "1-5-5", "1-5-6", "1-5-7", "1-10-1"],
            "SENTENCE_ID": ["1-1", "1-1", "1-1", "1-2", "1-2", "1-2", "1-3"],
            "WORD": ["We", "met", "Ada", "She", "", "waved", "Goodbye"],
        }
    )
    trials = pd.DataFrame(
        {
            "sentence_id": [0, 0, 0, 1, 1, 1, 2],
            "word_id": [0, 1, 2, 0, 1, 2, 0],
            "word_id_orig": material["WORD_ID"],
            "word": material["WORD"].str.lower(),
            "TRT": [210.0, 0, 230, 240, 250, 260, 270],
            "subject": "pp1",
        }
    )
    trials.to_csv(file := tmp_path / "trials.csv.gz", index=False)
    alone = read(file)
    assert " ".join(alone.words["word"]) == "We met ada. She waved. Goodbye."
    assert "--texts EnglishMaterial" in alone.record["notes"][0]
    material.to_csv(beside := tmp_path / "EnglishMaterial_corrected.csv.gz", index=False)
    for corpus in (read(file), read(trials, texts=str(beside))):
        assert " ".join(corpus.words["word"]) == "We met Ada. She waved. Goodbye."
        np.testing.assert_array_equal(corpus.words["rt"], [210, np.nan, np.nan, 240, np.nan, 270])
        assert list(corpus.record["left_out"].values()) == [1, 1, 2]
    with pytest.raises(InputError, match="row 1: '01/05/2001' in the column 'word_id_orig'"):
        read(trials.replace("1-5-1", "01/05/2001"))
    for column in ("word", "sentence_id"):
        with pytest.raises(InputError, match=f"'{column}' is empty"):
            read(trials.assign(**{column: ""}))


@pytest.mark.parametrize(("lags", "left_out"), [(0, [3]), (1, [3]), (3, [3, 4, 5])])
def test_the_copy_of_geco_keeps_its_sentences_and_no_spillover_from_a_gap(lags, left_out, tmp_path):
    ids = [f"1-1-{position}" for position in (1, 2, 3, 5, 6, 7, 8, 9)]
    words = ["Ask", "for", "Mr", "seemed", "to", "agree", "She", "left"]
    sentences = [0, 0, 0, 1, 1, 1, 2, 2]
    material = pd.DataFrame({"WORD_ID": ids, "SENTENCE_ID": sentences, "WORD": words})
    material.to_csv(texts := tmp_path / "material.csv", index=False)
    columns = {"sentence_id": sentences, "word_id": range(8), "word_id_orig": ids, "word": words}
    trials = pd.DataFrame(columns).assign(TRT=200.0, subject="pp1")
    corpus = read_corpus(CorpusSection(name="a", path="", texts=str(texts)), trials, [], lags=lags)
    assert corpus.words["sentence"].tolist() == sentences
    assert np.flatnonzero(corpus.words["rt"].isna()).tolist() == left_out
    assert np.flatnonzero(corpus.follows_gap).tolist() == [3]


def test_the_copy_of_ucl_keeps_sentences_without_a_number_and_the_word_none():
    shown = {"Tom ran.": 7, "nan came.": None, "Tmo hid.": None}
    rows = [
        (reader, sentence, place, word, 300, number)
        for reader in (1, 2)
        for sentence, number in shown.items()
        for place, word in enumerate(sentence.split(), 1)
    ]
    table = pd.DataFrame(rows, columns=["subject", "sentence", "word_pos", "word", "RT", "sent_nr"])
    corpus = read(table[:-1])  # the last reader's record breaks off
    assert corpus.texts.by_text() == {
        "7": ["Tom", "ran."],
        "unnumbered-1": ["Tmo", "hid."],
        "unnumbered-2": ["None", "came."],
    }
    assert (corpus.measures, len(kept_trials(corpus))) == (("self-paced",), 11)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "readers", "words", "rows"),
    [("geco", 14, 54_360, 761_068), ("ucl-self-paced", 117, 4957, 178_401)],
)
def test_every_row_of_the_real_copies_is_used_or_counted(name, readers, words, rows):
    corpus = read(public(f"{name}/trials.csv.gz"))
    assert (corpus.record["readers"], len(corpus.words)) == (readers, words)
    assert len(kept_trials(corpus)) + sum(corpus.record["left_out"].values()) == rows
    assert kept_trials(corpus)["rt"].min() > 0


@pytest.mark.parametrize("saved", ["frame", "a.csv", "a.xlsx", "a.parquet", "folder/a.csv"])
def test_the_columns_of_numbers_that_are_not_read_are_named(saved, tmp_path):
    source = table = OWN.rename(columns={"first_pass": "FPRT", "go_past": "gopast_ms"}).assign(
        RRT=[".", "150 ms", "500 ms", ".", "."], font="Courier", rare=np.nan, load=1.5
    )
    if saved != "frame":
        (file := tmp_path / saved).parent.mkdir(exist_ok=True)
        write_table(table, locate(file))
        source = tmp_path / saved.partition("/")[0]
    record = read(source, ["load"], columns={"first_pass": "fprt"}).record
    assert record["columns"] == {"first-pass": "FPRT", "total": "total"}
    assert record["unread_columns"] == ["gopast_ms", "RRT", "rare"]


def test_word_means_leave_their_further_measures_unread():
    record = read(OWN.drop(columns="reader")).record
    assert record["columns"] == {"first-pass": "first_pass"}
    assert record["unread_columns"] == ["go_past", "total"]
