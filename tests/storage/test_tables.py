import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuebank import CuebankWarning, InputError
from cuebank.storage.files import Format, locate
from cuebank.storage.tables.delimited import parse_delimited
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.numbers import parse_numbers

HEADER = ["item", "sentence", "cue"]
ROWS = [["007", 'Zoë said "no", twice; loudly.', "NA"], ["2", "None of it is true", "true"]]


def saved(separator=",", ending="\n", header=HEADER):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([header, *ROWS])
    return text.getvalue()


def cells(path, **options):
    table = read_table(path, ["sentence"], **options)
    return [list(row) for row in zip(*map(table.texts, HEADER), strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        saved().encode(),
        saved(";").encode(),
        saved("\t").encode("utf-16"),
        saved(ending="\r\n").encode("utf-8-sig"),
        saved(ending="\r").encode(),
        saved(ending="\r\r\n").encode(),
        saved(ending=",,\n").encode(),
        saved(header=[" Item", "SENTENCE ", "Cue"]).encode(),
        ("Experiment 2, final\n\n" + saved() + ",,\n\n").encode(),
        ("sep=;\n" + saved(";")).encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    (tmp_path / "items.csv").write_bytes(content)
    assert cells(tmp_path / "items.csv") == ROWS


def test_every_format_gives_the_same_cells(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet(tmp_path / "items.parquet")
    frame.to_json(tmp_path / "items.jsonl", orient="records", lines=True)
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes for the lab"])
    sheet = workbook.create_sheet("items")
    for row in [["Experiment 2"], [], HEADER, ROWS[0], [], [2, *ROWS[1][1:]]]:
        sheet.append(row)
    workbook.save(tmp_path / "items.xlsx")
    assert [cells(path) for path in tmp_path.iterdir()] == [ROWS] * 3


def test_two_sheets_of_stimuli_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "items.xlsx") as workbook:
        for name, rows in (("old", ROWS[:1]), ("new", ROWS)):
            pd.DataFrame(rows, columns=HEADER).to_excel(workbook, sheet_name=name, index=False)
    with pytest.raises(InputError, match=r"old, new.*--sheet"):
        cells(tmp_path / "items.xlsx")
    assert cells(tmp_path / "items.xlsx", sheet="new") == ROWS


def test_an_encoding_is_never_guessed(tmp_path):
    (tmp_path / "items.csv").write_bytes(saved().encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        cells(tmp_path / "items.csv")
    assert cells(tmp_path / "items.csv", encoding="cp1252") == ROWS


def test_a_short_row_is_pointed_out():
    with pytest.warns(CuebankWarning, match="line 3: there are fewer cells"):
        parse_delimited("item,cond,rt\n1,a,310\n2,450\n", ["rt"], "times")


def test_a_lone_quote_in_an_unquoted_file_swallows_no_rows():
    frame = parse_delimited('word\trt\n"Well,\t310\nno"\t280\n', ["word"], "times")
    assert frame["word"].tolist() == ['"Well,', 'no"']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("sentence,cue\n", "has no rows"),
        ("sentense,cue\na,b\n", "Did you mean 'sentense'"),
        ("sentence,cue\nYes, he left,left\n", "line 2: there are 3 cells"),
        ('sentence,cue\n"Yes, he\nleft",left\n', "line 2: .*one row or several"),
        ('sentence\n"He\nleft"\n', "line 2: .*one row or several"),
        ("The key, sadly, was rusty and bent out of shape.\n", "add a header"),
        ("sentence,cue,cue\na,b,c\n", "two columns named 'cue'"),
        ('sentence,cue\n"a, b,b\nc,c\n', "line 2: a quoted cell is not closed"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, text, message):
    (tmp_path / "items.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        cells(tmp_path / "items.csv")


cell = st.text('ab ,;"\né', min_size=1, max_size=6).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_a_csv_writer_saved_comes_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("sentence", "cue"), *rows])
    try:
        found = parse_delimited(text.getvalue(), ["sentence"], "items").to_numpy().tolist()
    except InputError as error:
        found = str(error)
    assert found == list(map(list, rows)) or "one row or several" in found


def numbers(*texts):
    return parse_numbers(texts, [str(n) for n in range(1, len(texts) + 1)], "times", "rt")


def test_numbers_take_either_decimal_mark():
    np.testing.assert_equal(
        numbers("0,5", "−2", "1,234", "", "NA"), [0.5, -2, 1.234, np.nan, np.nan]
    )
    np.testing.assert_equal(numbers("0.5", "1e3", "."), [0.5, 1000, np.nan])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (("310", "1,234"), r"row 2.*thousands"),
        (("310", "1.234"), r"row 2.*thousands"),
        (("1", "2", "none"), r"row 3.*not a plain number"),
        (("0,5", "0.5"), "one decimal mark"),
        (("310", "280 ms"), r"row 2.*not a plain number"),
    ],
)
def test_an_ambiguous_number_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        numbers(*texts)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": "cuebank-run", "version": 2}))
    with pytest.raises(InputError, match="Upgrade cuebank"):
        Format("cuebank-run", 1).read(locate(tmp_path / "run.json"))
