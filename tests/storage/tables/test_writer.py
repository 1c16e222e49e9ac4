import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from spellings import save, text, workbook

import cuebank
from cuebank import InputError
from cuebank.storage.files import locate
from cuebank.storage.tables import xlsx
from cuebank.storage.tables.files import check_output, read_table, write_table

AWKWARD = [
    *("=1+1", "+x", "-1+2", "@a", "{=A1}", "=HYPERLINK(A1)", "http://example.org", "mailto:a"),
    *("007", "1e5", "TRUE", "NA", "#N/A", "1/2", '"', "'a", "a\tb", "a\nb", "a\rb", "\x01\x1b[0m"),
    *("_x000D_", "<r><t>a</t></r>", "<b>&amp;", "Zoë 🙂", "trailing "),
]
FRAME = pd.DataFrame({"=SUM(A1)": AWKWARD, "sentence": AWKWARD[::-1]})


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_text_reads_back_as_it_was(tmp_path, suffix):
    write_table(FRAME, path := locate(tmp_path / f"a.{suffix}"))
    assert read_table(path, ["sentence"]).frame.to_dict("list") == FRAME.to_dict("list")


def test_csv_adds_nothing_to_a_formula_and_loses_no_digit(tmp_path):
    write_table(FRAME.assign(x=0.1 + 0.2), path := locate(tmp_path / "a.csv"))
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    assert [(row[0], float(row[2])) for row in rows] == [(cell, 0.1 + 0.2) for cell in AWKWARD]


def test_a_workbook_holds_no_formula_and_no_link(tmp_path):
    write_table(FRAME, locate(tmp_path / "a.xlsx"))
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {(cell.data_type, cell.hyperlink) for row in sheet for cell in row} == {("s", None)}


def test_numbers_stay_numbers_unless_that_would_respell_them(tmp_path):
    columns = {
        "score": ([0.125, np.nan, -np.inf], [0.125, None, "-inf"]),
        "count": (pd.array([1, None, 2**60]), [1, None, str(2**60)]),
        "flag": ([True, False, True], [True, False, True]),
        "rt": (["310", "NA", "-0.5"], [310, "NA", -0.5]),
        "id": (["1", "007", "1.10"], ["1", "007", "1.10"]),
    }
    frame = pd.DataFrame({name: given for name, (given, _) in columns.items()})
    write_table(frame, locate(tmp_path / "a.xlsx"))
    found = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_cols(values_only=True)
    assert {name: cells for name, *cells in found} == {
        name: read for name, (_, read) in columns.items()
    }


@pytest.mark.parametrize(
    ("shape", "cell", "message"),
    [
        ((1_048_576, 1), 0, "1,048,576 rows"),
        ((1, 16_385), 0, "16,385 columns"),
        ((1, 1), "a" * 32_768, "row 1 is longer than a cell's 32,767 characters"),
    ],
    ids=["rows", "columns", "cell"],
)
def test_what_excel_cannot_hold_is_refused(tmp_path, shape, cell, message):
    frame = pd.DataFrame(np.full(shape, cell))
    check_output(locate(tmp_path / "a.csv"), frame)
    with pytest.raises(InputError, match=f"{message}.*Name a .csv or .parquet file"):
        write_table(frame, locate(tmp_path / "a.xlsx"))


RELEASED = Path(__file__).with_name("released.xlsx")  # as version 0.1.0 wrote it


def test_a_workbook_of_ours_is_replaced(tmp_path):
    path = locate(save(tmp_path / "a.xlsx", RELEASED.read_bytes()))
    for frame in (FRAME, pd.DataFrame(columns=["sentence"]), FRAME.head(2)):
        write_table(frame, path)
    assert len(read_table(path, ["sentence"]).frame) == 2


@pytest.mark.parametrize("change", ["sheet", "cell", "pandas", "another's", "not a workbook"])
def test_any_other_workbook_is_left_as_it_is(tmp_path, change):
    document, path = openpyxl.load_workbook(RELEASED), locate(tmp_path / "a.xlsx")
    match change:
        case "sheet":
            document.create_sheet("notes")["A1"] = "Keep this."
            document.save(path)
        case "cell":
            document.active["F2"] = "Check this."
            document.save(path)
        case "pandas":
            FRAME.to_excel(str(path), sheet_name="cuebank", engine="xlsxwriter", index=False)
        case "another's":
            save(path, workbook(notes=[["Keep this."]]))
        case _:
            save(path, "Keep this.")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"would lose its other sheets.*Name a new file"):
        write_table(FRAME, path)
    assert path.read_bytes() == before


ITEMS = [["item", "sentence", "cue"], [1, "=1+1 is two", "is"], [2, "@a has left", "left"]]


@pytest.mark.parametrize("command", ["score", "annotate"])
def test_a_command_writes_a_workbook_or_refuses_before_any_work(
    cli, tmp_path, monkeypatch, command
):
    save(tmp_path / "in.csv", text(ITEMS))
    arguments = (command, "in.csv", "-p", "length", "--workers", 0, "-o")
    with monkeypatch.context() as patch:
        patch.setattr(xlsx, "MOST_ROWS", 1)
        assert "a sheet holds 1." in cli(*arguments, "out.xlsx").refusal()
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
    save(tmp_path / "book.xlsx", workbook(notes=[["Keep this."]]))
    assert "other sheets" in cli(*arguments, "book.xlsx").refusal()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.xlsx", "in.csv"]
    assert cli(*arguments, "out.xlsx").status == cli(*arguments, "out.csv").status == 0
    sheet, plain = (read_table(name, ["length"]) for name in ("out.xlsx", "out.csv"))
    assert sheet.numbers("length").tolist() == plain.numbers("length").tolist()
    assert sheet.frame.iloc[:, :3].to_dict("list") == plain.frame.iloc[:, :3].to_dict("list")


def test_ratings_come_from_a_sheet_and_their_details_go_to_one(cli, tmp_path):
    rows = [
        ["word1", "word2", "rating"],
        ["king", "queen", 9],
        ["dog", "cat", 7],
        ["war", "red", 1],
    ]
    save(tmp_path / "in.xlsx", workbook(old=rows[:2], new=rows))
    done = cli("evaluate", "lexical", "in.xlsx", "--sheet", "new", "--details", "out.xlsx")
    assert json.loads(done.out)["pairs"] == 3
    assert read_table("out.xlsx", ["rating"]).texts("word1") == ["king", "dog", "war"]


def test_whatever_reads_a_table_takes_an_encoding_and_a_sheet():
    functions = (getattr(cuebank, name) for name in cuebank.__all__)
    taken = [getattr(function, "__annotations__", {}) for function in functions]
    readers = [types for types in taken if "DataFrame" in str({**types, "return": None})]
    assert len(readers) > 7
    assert all({"encoding", "sheet"} <= types.keys() for types in readers)
