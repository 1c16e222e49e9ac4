"""Files of trials read in pieces, against the same files read whole. The pieces are made tiny."""

import io
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from cuebank.errors import InputError
from cuebank.pipeline.studies.reading.corpus import read_corpus
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.storage import inputs
from cuebank.storage.files import locate
from cuebank.storage.tables import codes, compact, delimited, limits, runs
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.header import Wanted

WORDS = ["None", "of", "us", "left,", '"Stay', 'here,"', "Zoë", "said."]


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module, name, size in [
        (inputs, "MOST_HELD", 0),
        (inputs, "FIRST_BLOCK", 100),
        (inputs, "LARGEST_BLOCK", 400),
        (delimited, "FIRST_ROWS", 10),
        (codes, "ROWS_AT_ONCE", 50),
        (compact, "MOST_TEXTS", 20),
        (limits, "_BATCH_ROWS", 70),
    ]:
        monkeypatch.setattr(module, name, size)


def trials(seed=0):
    random = np.random.default_rng(seed)
    rows = [
        (f"p{reader}", text, place, word)
        for reader in range(8)
        for text in (1, 2, 10)
        for place, word in enumerate(WORDS, 1)
    ]
    table = pd.DataFrame(rows, columns=["reader", "text_id", "position", "word"])
    rt = random.lognormal(5.5, 0.4, len(table)).round(random.choice([0, 3, 5]))
    table["rt"] = rt * (random.random(len(table)) > 0.2)
    table = table.assign(first_pass=table["rt"], go_past=table["rt"] + 200 * (rt > 300))
    return table.assign(note="seen, twice").sample(frac=1, random_state=seed)


def read(source, **options):
    return read_corpus(CorpusSection(name="test", path="", **options), source, [])


def whole_file_oracle(content, outlier_sd):
    """The word means and the regressions, with pandas alone."""
    table = pd.read_csv(io.StringIO(content), keep_default_na=False).query("rt > 0")
    by_reader = table.groupby("reader")["rt"]
    distance = (table["rt"] - by_reader.transform("mean")).abs()
    table = table[distance <= outlier_sd * by_reader.transform("std")]
    means = table.groupby(["text_id", "position"])["rt"].mean()
    return means, table["reader"], table["go_past"] > table["rt"]


def save(table, name):
    if name == "a.parquet":
        table.to_parquet(name, row_group_size=100)
    elif name == "parts":
        table.to_parquet(name, partition_cols=["reader"])
    elif name == "a.zip":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", table.to_csv(index=False, lineterminator="\r\n"))
    elif name == "commas.csv":
        table.to_csv(name, index=False, sep=";", decimal=",", float_format="%.5f")
    elif "://" in name:
        locate(name).write_bytes(table.to_csv(index=False).encode())
    else:
        table.to_csv(name, index=False, sep="\t" if ".tsv" in name else ",")


NAMES = ["a.csv", "a.tsv.gz", "a.zip", "a.parquet", "commas.csv", "parts", "memory://big/a.csv"]


@pytest.mark.parametrize("name", NAMES)
def test_pieces_give_what_pandas_gives_for_the_whole_file(name):
    save(table := trials(NAMES.index(name)), name)
    corpus = read(name, outlier_sd=2)
    means, readers, regressions = whole_file_oracle(table.to_csv(), 2)
    assert corpus.words["word"].tolist() == WORDS * 3
    np.testing.assert_allclose(corpus.words["rt"], means, rtol=1e-12)
    found = corpus.trials_of("regressions-out")
    assert sorted(zip(found["reader"], found["rt"], strict=True)) == sorted(
        zip(readers, regressions, strict=True)
    )


def outcome(only):
    """The cells, numbers, rows' names and warnings, or else the refusal."""
    names = ["reader", "word", "rt"]
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            table = read_table("a.csv", Wanted([names], only=only))
            found = [table.texts("reader"), table.texts("word"), str(table.numbers("rt").tolist())]
        except InputError as error:
            return str(error)
    return found, table.namer(np.arange(len(table.frame))), [str(one.message) for one in warned]


ODD_LINES = [
    *("", " ", ",,,", "p,a,1,x,", "p,a,1,x,y", "p,a,1", "p,a", "p,a,1,", "reader,word,rt,note"),
    *('p,"a\nb",1,x', 'p,a,1,"' + "x\n" * 300 + '"', 'p,"a"b,1,x', 'p,a"b,1,x', 'p,"a,1,x'),
    *('p, "a,b",1,x', 'p,a,1,"x" ', 'p,"""a""",1,""', 'p,a,"1,5",x', "p,a,fast,x", "p,a,1.250,x"),
    *(" p , a , 1.5 , x", "\ufeffp,a,NA,x", "p,a,1e3,x", "p,a,1,x\r", "p,a,1," + "x" * 140_000),
]


@pytest.mark.parametrize("seed", range(2 * len(ODD_LINES)))
def test_odd_lines_deep_in_a_file_are_read_or_refused_as_in_a_small_one(seed, tmp_path):
    random = np.random.default_rng(seed)
    word, margin = random.choice(["word", '"a,b"', 'say"']), random.choice(["", ","], p=[0.8, 0.2])
    lines = [f"p{n % 7},{word},{random.random():.4f},x{margin}" for n in range(150)]
    for odd in (ODD_LINES[seed // 2], *(ODD_LINES[at] for at in random.choice(24, seed % 2))):
        lines.insert(random.integers(60, 150), odd)
    lines = [*["My study"] * (seed % 3 == 0), f"reader,word,rt,note{margin}", *lines]
    separator, ending = random.choice([*",,\t;"]), random.choice(["\n", "\r\n", "\r"])
    (tmp_path / "a.csv").write_bytes(ending.join(lines).replace(",", separator).encode())
    assert outcome(only=True) == outcome(only=False)


def test_regular_lines_are_read_as_a_run_and_many_decimals_are_not_held_as_text():
    run = runs.read_run('a,"b,""c""",1\r\n', 5, ["x", "y", "z"], [1], ",", False)
    assert run.columns[0].to_pylist() == ['b,"c"']
    trials().assign(rt=np.arange(192) + 0.0625).to_csv("a.csv")
    assert read_table("a.csv", Wanted([["rt"]], only=True)).frame["rt"].nunique() < 60


@pytest.mark.parametrize(
    ("name", "row"), [("a.csv", r"151 \(line 152\)"), ("a.parquet", "151"), ("a.zip", r"151 \(l")]
)
@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("position", 3, "reader p6, text_id 1, position 3 is repeated from row 147"),
        ("word", "Zoe", "word 7 of text 1 is 'Zoe', but row 7"),
        ("reader", None, "'reader' is empty"),
        ("length", 9, "'length' differs"),
    ],
)
def test_a_fault_in_a_late_piece_names_its_row(name, row, column, cell, message):
    table = trials().sort_index().assign(length=1)
    table.loc[150, column] = cell
    save(table, name)
    with pytest.raises(InputError, match=f"row {row}.*: {message}"):
        read(name)


def test_a_byte_of_another_encoding_is_placed_without_holding_the_file(tmp_path):
    content = trials().replace("Zoë", "Zoe").to_csv().encode()
    (tmp_path / "a.csv").write_bytes(content + "0,p9,1,1,Zoë,1,1,1,\n".encode("cp1252"))
    with pytest.raises(InputError, match="line 194: the text is not in the encoding utf-8"):
        read("a.csv")


def test_groups_and_repeats_equal_those_of_pandas():
    random = np.random.default_rng(0)
    for largest in (3, 40, 10**9):
        table = pd.DataFrame(random.choice(random.integers(0, largest, 6), (400, 3)))
        columns, repeated = list(table.to_numpy().T), table.duplicated()
        groups, firsts = codes.distinct_rows(columns)
        assert groups.tolist() == table.groupby([0, 1, 2], sort=False).ngroup().tolist()
        assert firsts.tolist() == np.flatnonzero(~repeated).tolist()
        assert codes.first_repeat(columns) == (repeated.idxmax(), firsts[groups[repeated.idxmax()]])
