"""Published layouts, on small model-written files with their columns, and tables of times."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading_times import kept_trials

from cuebank.errors import InputError
from cuebank.pipeline.studies.reading.corpus import read_corpus
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.storage.reading import times

WORDS = ["None", "of", "us", "left.", '"Stay', 'here,"', "he", "said."]
TRIALS = pd.DataFrame(
    [(r, p, w, 100 * r + 10 * p) for r in (1, 2) for p, w in enumerate(WORDS, 1)],
    columns=["reader", "position", "word", "rt"],
).assign(text_id=1)
MEANS = (150 + 10 * np.arange(1, 9)).tolist()
EYELINK = {"IA_FIRST_RUN_DWELL_TIME": "rt", "IA_DWELL_TIME": "twice"}
LAYOUTS = {
    "natural-stories": {
        "WorkerId": "reader",
        "item": "text_id",
        "zone": "position",
        "RT": "rt",
        "word": "word",
    },
    "ucl-self-paced": {
        "subj_nr": "reader",
        "sent_nr": "text_id",
        "word_pos": "position",
        "word": "word",
        "RT": "rt",
    },
    "onestop": {
        "participant_id": "reader",
        "article_batch": "text_id",
        "article_id": "text_id",
        "paragraph_id": "text_id",
        "difficulty_level": "text_id",
        "IA_ID": "position",
        "IA_LABEL": "word",
        **EYELINK,
    },
    "geco": {
        "PP_NR": "reader",
        "PART": "text_id",
        "TRIAL": "text_id",
        "WORD_ID_WITHIN_TRIAL": "position",
        "WORD": "word",
        "WORD_GAZE_DURATION": "rt",
    },
    "provo": {
        "Participant_ID": "reader",
        "Text_ID": "text_id",
        "IA_LABEL": "word",
        "IA_ID": "position",
        **EYELINK,
    },
}


def laid_out(name):
    trials = TRIALS.assign(twice=2 * TRIALS["rt"])
    return pd.DataFrame({theirs: trials[ours] for theirs, ours in LAYOUTS[name].items()}).astype(
        object
    )


def read(source, **options):
    return read_corpus(CorpusSection(name="test", path="", **options), source, [])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["natural-stories", "ucl-self-paced"])
def test_unquoted_tabs(name):
    table = laid_out(name)
    Path("times.txt").write_text(
        "\n".join("\t".join(map(str, row)) for row in [table, *table.values])
    )
    corpus = read("times.txt")
    assert (corpus.record["layout"], corpus.record["readers"]) == (name, 2)
    assert (corpus.words["word"].tolist(), corpus.words["rt"].tolist()) == (WORDS, MEANS)


def test_onestop_zipped_with_practice_trials_and_dots_for_skips():
    table = laid_out("onestop").assign(practice_trial=False)
    table.loc[0, "IA_DWELL_TIME"] = "."
    table = pd.concat([table, table.assign(practice_trial=True)])
    with zipfile.ZipFile("ia_Paragraph.csv.zip", "w") as archive:
        archive.writestr("ia_Paragraph.csv", table.to_csv(index=False))
    corpus = read("ia_Paragraph.csv.zip", measure="total")
    assert corpus.words["rt"].tolist() == [420, *(2 * mean for mean in MEANS[1:])]
    assert corpus.record["left_out"] == {
        "practice_trial is not false": 16,
        "the word was skipped": 1,
    }
    assert read("ia_Paragraph.csv.zip", measure="total", skips="zero").words["rt"][0] == 210


def test_geco_as_a_workbook():
    laid_out("geco").to_excel("data.xlsx", index=False)
    corpus = read("data.xlsx")
    assert (corpus.words["text_id"][0], corpus.words["rt"].tolist()) == ("1-1", MEANS)
    with pytest.raises(InputError, match="no measure 'right-bounded', only: first-pass"):
        read("data.xlsx", measure="right-bounded")


def test_provo_with_texts_from_the_norms():
    table = laid_out("provo")
    norms = pd.DataFrame({"Text_ID": 1, "Text": [" ".join(WORDS) + " Café"] * 2})
    norms.to_csv("norms.csv", encoding="mac-roman")
    words = read(table[table["IA_ID"] > 2], texts="norms.csv", encoding="mac-roman").words
    np.testing.assert_array_equal(words["rt"], [np.nan, np.nan, *MEANS[2:], np.nan])


def test_meco_keeps_one_models_rows_and_passes_over_only_the_number_that_it_does_not_use():
    places = [*range(1, 149), 150]
    table = pd.DataFrame({"trialid": 3, "ianum": places, "ia": "Again", "gaze_rt": 200})
    corpus = read(pd.concat([table.assign(model=name) for name in ("monot_all", "mgpt_lc")]))
    assert (corpus.words["position"].tolist(), corpus.record["notes"]) == (places, [])
    for absent in (1, 70, 148):
        with pytest.raises(InputError, match="text 3 has no word"):
            read(table[table["ianum"] != absent])


def test_natural_stories_trials_are_not_taken_for_the_means_that_they_repeat():
    header = "WorkerId WorkTimeInSeconds correct item zone RT word nItem meanItemRT sdItemRT "
    lines = [header + "gmeanItemRT gsdItemRT"]
    lines += [
        f"A{reader} 3600 {2 + 2 * reader} 1 {zone} {rt} {word} 2 {MEANS[zone - 1]} 70.7 150.1 1.4"
        for reader, zone, word, rt, _ in TRIALS.to_numpy()
    ]
    Path("processed_RTs.tsv").write_text("\n".join(lines).replace(" ", "\t"))
    corpus = read("processed_RTs.tsv")
    assert (corpus.record["layout"], corpus.record["readers"]) == ("natural-stories", 2)
    assert (corpus.words["rt"].tolist(), corpus.record["notes"]) == (MEANS, [])
    assert set(kept_trials(read("processed_RTs.tsv", min_accuracy=0.8))["reader"]) == {"A2"}


def onestop(*versions):
    """A participant for each version of one paragraph. A time is 100 ms for each character."""
    rows = [
        (f"l{reader}_1", 1, 6, 2, "Adv", False, False, place, word, 100 * len(word), 0)
        for reader, version in enumerate(versions)
        for place, word in enumerate(version.split(), 1)
    ]
    names = (
        "participant_id article_batch article_id paragraph_id difficulty_level practice_trial "
        "repeated_reading_trial IA_ID IA_LABEL IA_FIRST_RUN_DWELL_TIME IA_SKIP"
    )
    return pd.DataFrame(rows, columns=names.split())


WHOLE = 'Her well-kept garden won pre- and post-war "prizes".'
BROKEN = WHOLE.replace("well-", "well- ")


@pytest.mark.parametrize(
    ("versions", "unmatched"),
    [
        ([WHOLE, BROKEN], 2),
        ([BROKEN, BROKEN, WHOLE], 4),
        ([BROKEN, WHOLE.replace("post-", "post- ")], 4),
        ([WHOLE, WHOLE, WHOLE.replace("well-kept", "well-kept well-kept")], 1),
        ([WHOLE, WHOLE.replace('".', '"".'), WHOLE], 1),
    ],
)
def test_onestops_versions_of_a_paragraph_become_one_text(versions, unmatched):
    table = onestop(*versions)
    corpus = read(table.sample(frac=1, random_state=0))
    assert corpus.words["word"].tolist() == WHOLE.split()
    assert corpus.words["rt"].tolist() == [100 * len(word) for word in WHOLE.split()]
    assert list(corpus.record["left_out"].values()) == [unmatched]
    assert len(kept_trials(corpus)) == len(table) - unmatched


def test_two_different_paragraphs_under_one_id_are_refused():
    with pytest.raises(InputError, match="word 1 of text 1-6-2-Adv is"):
        read(onestop(WHOLE, "Nobody came to the fair."))


@pytest.mark.parametrize(
    ("name", "flag", "total"),
    [
        ("geco", "WORD_SKIP", "WORD_TOTAL_READING_TIME"),
        ("onestop", "IA_SKIP", "IA_DWELL_TIME"),
        ("provo", "IA_SKIP", "IA_DWELL_TIME"),
    ],
)
def test_a_word_that_was_read_only_on_return_has_a_total_time_and_no_first_pass(name, flag, total):
    table = laid_out(name).assign(**{flag: [0, 1, *[0] * 14], total: 2 * TRIALS["rt"]})
    assert read(table).words["rt"].tolist() == [MEANS[0], 220, *MEANS[2:]]
    assert read(table, skips="zero").words["rt"][1] == 110
    for corpus in (read(table, measure="total"), read(table, columns={"rt": total})):
        assert (corpus.record["measure"], corpus.words["rt"][1]) == ("total", 2 * MEANS[1])


@pytest.mark.parametrize(
    ("time", "flag"), [("IA_FIRST_RUN_DWELL_TIME", "IA_SKIP"), ("firstrun.dur", "firstrun.skip")]
)
def test_skips_are_known_in_an_eye_trackers_report_of_ones_own_experiment(time, flag):
    table = TRIALS.rename(columns={"rt": time}).assign(**{flag: [0, 1, *[0] * 14]})
    assert read(table, columns={"rt": time}).words["rt"][1] == 220


def test_a_zero_that_is_no_skip_enters_no_mean():
    self_paced = laid_out("ucl-self-paced")
    self_paced.loc[0, "RT"] = 0
    fixated = laid_out("geco").assign(WORD_SKIP=0)
    fixated.loc[0, "WORD_GAZE_DURATION"] = "."
    unread = TRIALS.assign(rt=TRIALS["rt"].where(TRIALS["reader"] == 2, 0))
    for table in (self_paced, fixated, unread):
        assert read(table, skips="zero").words["rt"][0] == 210


@pytest.mark.parametrize("skips", ["drop", "zero"])
@pytest.mark.parametrize("code", [-1, -999, -0.5, 999, 9999, 99999, 2**31 - 1])
def test_a_value_that_is_no_time_enters_no_mean(code, skips):
    table = TRIALS.assign(rt=TRIALS["rt"].astype(float).mask(TRIALS.index < 3, code))
    corpus = read(table, skips=skips)
    assert corpus.words["rt"].tolist() == [210, 220, 230, *MEANS[3:]]
    assert (len(kept_trials(corpus)), list(corpus.record["left_out"].values())) == (13, [3])


def test_slow_times_are_kept_and_residual_times_are_refused():
    slow = TRIALS.assign(rt=[999, 999, 999, 940, 980, 1010, 1060, 20000, *[300] * 8])
    assert len(kept_trials(read(slow))) == 16
    with pytest.raises(InputError, match=r"8 of 16 times are negative.* residuals"):
        read(TRIALS.assign(rt=TRIALS["rt"] - 195))


def test_texts_that_lack_their_first_word_are_refused_or_mended():
    both = pd.concat([TRIALS, TRIALS.assign(text_id=2)], ignore_index=True)
    from_zero = both.assign(position=both["position"] - 1)
    assert read(from_zero).words["rt"].tolist() == MEANS * 2
    Path("texts.txt").write_text("\n".join([" ".join(WORDS)] * 2))
    for table in (both, from_zero):
        lacking = table[(both["position"] > 1) | (both["text_id"] == 1)]
        with pytest.raises(InputError, match=r"text 2 has no word [01] before this one"):
            read(lacking)
        mended = read(lacking, texts="texts.txt").words["rt"]
        np.testing.assert_array_equal(mended, [*MEANS, np.nan, *MEANS[1:]])
    with pytest.raises(InputError, match=r"lack their first word.*text 1 with 'of'"):
        read(from_zero[from_zero["position"] > 0])
    assert len(read(both.assign(word=both["word"].str.lower())).words) == 16


def zipf_table():
    """300 words drawn by Zipf's law, with their rank and their count in ten million."""
    chances = 1 / np.arange(1, 5001) / 9.1
    ranks = np.random.default_rng(0).choice(5000, 300, p=chances / chances.sum())
    words = {"text_id": 1, "position": range(1, 301), "word": [f"W{rank}" for rank in ranks]}
    return pd.DataFrame(words).assign(rt=200, count=np.round(1e7 * chances[ranks]))


@pytest.mark.parametrize(
    "scale",
    [
        lambda count: count,
        lambda count: count / 10,
        lambda count: count / 1e4,
        lambda count: count / 1e7,
        np.log,
        lambda count: np.log10(count) + 2,
        lambda count: np.log(count / 1e7),
        lambda count: -np.log2(count / 1e7),
        lambda count: np.log(count) - np.log(count).mean(),
    ],
    ids=[
        "count",
        "per-million",
        "per-thousand",
        "share",
        "log",
        "zipf",
        "log-share",
        "surprisal",
        "centred",
    ],
)
def test_frequency_on_any_scale_enters_as_a_logarithm(scale):
    table = zipf_table()
    used = read(table.assign(frequency=scale(table["count"]))).words["frequency"]
    assert abs(used.corr(np.log(table["count"]))) == pytest.approx(1)


def test_counts_of_zero_and_counts_within_the_texts_get_logarithms():
    table = zipf_table()
    within = table.groupby("word")["word"].transform("size")
    used = read(table.assign(frequency=within)).words["frequency"]
    np.testing.assert_allclose(used, np.log10(within))
    used = read(table.assign(frequency=table["count"].mask(table.index == 0, 0))).words["frequency"]
    assert used[0] == pytest.approx(used[1:].min() - np.log10(2))


@pytest.mark.parametrize(("code", "scale"), [(-1, np.abs), (-1, np.log10), (999, np.log10)])
def test_a_code_for_a_missing_frequency_is_refused(code, scale):
    table = zipf_table()
    with pytest.raises(InputError, match=f"row 8: 'frequency' is {code}, .* missing value"):
        read(table.assign(frequency=scale(table["count"]).mask(table.index == 7, code)))


def test_frequencies_that_are_neither_counts_nor_logarithms_are_refused():
    table = zipf_table()
    with pytest.raises(InputError, match="too large for a logarithm"):
        read(table.assign(frequency=100 * np.log10(table["count"])))


def test_natural_stories_shift_is_repaired_unless_that_is_declined(monkeypatch):
    means = pd.DataFrame({"word": WORDS, "zone": range(1, 9), "item": 1, "meanItemRT": MEANS})
    repaired = read(means.sort_values("word"))
    np.testing.assert_array_equal(repaired.words["rt"], [np.nan, *MEANS[:-1]])
    assert "--no-repair" in repaired.record["notes"][0]
    other = read(means.assign(gmean=range(1, 9)), columns={"rt": "gmean", "position": "zone"})
    assert other.words["rt"][1] == 1
    assert read(means, repair=False).words["rt"].tolist() == MEANS

    Path("trials.tsv").write_text("WorkerId\titem\tzone\tword\tRT\nA\t1\t1\ta\t5\nA\t1\t2\tb\t7\n")
    assert read("trials.tsv").words["rt"][1] == 7
    monkeypatch.setattr(
        times, "SHIFTED_TRIALS", "5f2034013df249f362f246d5c249311d9b1a6a6d"
    )  # git's id of this file
    assert read("trials.tsv").words["rt"][1] == 5


@pytest.mark.parametrize(
    ("options", "reason", "count"),
    [
        ({"min_rt": 125}, "the time is below 125", 2),
        ({"max_rt": 265}, "the time is above 265", 2),
        ({"outlier_sd": 1.2}, "the time is over 1.2 SD from the mean", 4),
        ({"drop_edges": True}, "the word begins or ends a sentence", 8),
        ({"min_accuracy": 0.6}, "the participant's accuracy is below 0.6", 8),
    ],
)
def test_exclusions_are_counted(options, reason, count):
    corpus = read(TRIALS.assign(correct=TRIALS["reader"] / 2), **options)
    assert (corpus.record["left_out"], len(kept_trials(corpus))) == ({reason: count}, 16 - count)


def test_times_in_seconds_are_not_recorded_as_milliseconds():
    assert read(TRIALS).record["in_milliseconds"]
    assert not read(TRIALS.assign(rt=TRIALS["rt"] / 1000)).record["in_milliseconds"]


def test_a_length_that_is_not_the_words_is_used_only_if_it_is_named():
    assert read(TRIALS.assign(length=11 * TRIALS["word"].str.len())).words["length"][0] == 44
    for other in (8, 1 + TRIALS["position"] % 2):
        corpus = read(TRIALS.assign(length=other))
        assert "length" not in corpus.words
        assert "--column length=length" in corpus.record["notes"][0]
        assert "length" in read(TRIALS.assign(length=other), columns={"length": "length"}).words


def test_a_reader_without_answers_is_kept_and_named():
    corpus = read(TRIALS.assign(correct=TRIALS["reader"].map({1: 1})), min_accuracy=0.8)
    assert len(kept_trials(corpus)) == 16
    assert corpus.record["notes"] == [
        "These participants answered no question, so --min-accuracy keeps them: 2."
    ]


def test_any_table_through_its_own_column_names():
    table = TRIALS.rename(columns={"rt": "Gaze (ms)", "reader": "subject"})
    Path("mine.csv").write_text("My study\n\n" + table.to_csv(sep=";", index=False).upper())
    corpus = read("mine.csv", columns={"rt": "gaze (ms)", "reader": "subject"})
    assert corpus.words["rt"].tolist() == MEANS


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("position", 1, r"row 10: reader 2, text_id 1, position 1 is repeated from row 9"),
        ("rt", "fast", r"row 10: 'fast' in the column 'rt' is not a plain number"),
        ("word", "off", r"row 10: word 2 of text 1 is 'off', but row 2 has 'of'"),
        ("text_id", "NA", r"row 10: 'text_id' is empty"),
        ("reader", "", r"row 10: 'reader' is empty"),
        ("length", 9, r"row 10: 'length' differs from an earlier row of the same word"),
    ],
)
def test_a_fault_names_its_row(column, cell, message):
    table = TRIALS.assign(length=1).astype(object)
    table.loc[9, column] = cell
    with pytest.raises(InputError, match=message):
        read(table)


def test_times_labelled_b_c_against_the_text_a_b_c_are_refused():
    Path("text.txt").write_text("a b c")
    table = pd.DataFrame({"text_id": 1, "position": [1, 2], "word": ["b", "c"], "rt": 200})
    with pytest.raises(InputError, match=r"row 1: word 1 of text 1 is 'b', but text.txt has 'a'"):
        read(table, texts="text.txt")
    words = read(table.assign(position=[2, 3]), texts="text.txt").words
    assert words["rt"].isna().tolist() == [True, False, False]
