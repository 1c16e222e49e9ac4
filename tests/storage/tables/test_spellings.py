"""Every reader of a user's table, on every way of saving it."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pytest
from spellings import OF_ANY_LIST, OF_TEXT, SPELLINGS, save, text, workbook

from cuebank import CuebankWarning, InputError
from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.regression.designs.design import Specification
from cuebank.pipeline.commands.fit.data import select_data
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.studies.scoreboard.people import human_effect, read_people
from cuebank.pipeline.studies.scoreboard.sets import read_set
from cuebank.pipeline.studies.scoreboard.settings import EffectSection, PeopleSection, SetSection
from cuebank.pipeline.texts import read_texts
from cuebank.storage.files import locate
from cuebank.storage.heads import read_chosen_heads
from cuebank.storage.lexical.ratings import read_ratings
from cuebank.storage.reading.layouts import PUBLISHED, plain_layout
from cuebank.storage.reading.texts import read_provo_texts
from cuebank.storage.reading.times import read_times
from cuebank.storage.tables.files import read_table

pytestmark = pytest.mark.filterwarnings("error::cuebank.CuebankWarning")

WORDS = ["NA", "null", "None", "TRUE", "007", "1e5", '"', "Zoë,", "nan;", "#N/A"]
NUMBERS = [310.5, 287.0, 1234.25, 0.125, 402.75, 1.234, 199.0, 350.5, 12.5, 640.0]
SENTENCES = [f"We typed {word} twice; it stayed." for word in WORDS]
ROWS = list(zip(range(1, 11), WORDS, NUMBERS, SENTENCES, strict=True))


class Reader(NamedTuple):
    rows: list  # the header first
    read: Callable
    expected: list
    numbers: str | None = None  # a column of them


def stimuli(path, **options):
    read = read_stimuli(path, convention=replace(DEFAULT_CONVENTION, spacing="keep"), **options)
    sentences = read.sentences({"cue"})[0].values()
    pairs = zip(sentences, read.table.texts("typed_word"), strict=True)
    return [(" ".join(sentence.words), sentence.roles["cue"], word) for sentence, word in pairs]


def texts(path, **options):
    return [" ".join(words) for words in read_texts(path, **options).by_text().values()]


def provo_texts(path, encoding=None, sheet=None):
    return [" ".join(words) for words in read_provo_texts(path, encoding, sheet).by_text().values()]


def fit(path, **options):
    table = read_table(path, ["rt", "word_length", "word"], **options)
    specification = Specification("rt ~ word_length + (1|word)", "gaussian", {}, {})
    frame = select_data(table, specification, {}).frame
    return frame[["rt", "word_length", "word"]].to_numpy().tolist()


def ratings(path, **options):
    read = read_ratings(path, **options)
    return list(zip(read.first, read.second, read.values, strict=True))


def stimulus_set(path, **options):
    places = [{"name": "verb", "named_in": "cue"}, {"name": "subject", "word": 1}]
    section = SetSection(
        name="a", path=path, places=places, retrieves={"verb": "subject"}, **options
    )
    return read_set(section).table.frame.drop(columns="at").to_numpy().tolist()


def people(path, **options):
    section = PeopleSection(
        name="a", path="", effect="mean_ms", item="item", estimates="plain", **options
    )
    effect = EffectSection(name="a", title="")
    return list(human_effect(effect, section, read_people(section, path), None).by_item.items())


def times(layout, path, **options):
    read = read_times(path, {}, **options)
    assert read.layout.name == layout
    return read.rows[["position", "word"]].assign(rt=read.measures[read.measure]).values.tolist()


def reading_times(layout):
    time = next(iter(layout.times.values()))
    rows = [
        dict.fromkeys(layout.needed, 1)
        | {layout.position: at - 1 + layout.first_position, layout.word: word, time: number}
        for at, word, number, _ in ROWS
    ]
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    return Reader(cells, partial(times, layout.name), [list(row[:3]) for row in ROWS], time)


STIMULI = [["item", "sentence", "cue", "typed_word"], *([n, s, "twice", w] for n, w, _, s in ROWS)]
PAIRS = [(word, "owl", number) for _, word, number, _ in ROWS]
READERS = {
    "stimuli": Reader(STIMULI, stimuli, [(s, 3, w) for _, w, _, s in ROWS]),
    "stimuli as texts": Reader(STIMULI, texts, SENTENCES),
    "words": Reader(
        [["text_id", "position", "word"], *(["a", n, w] for n, w, _, _ in ROWS)],
        texts,
        [" ".join(WORDS)],
    ),
    "words with their sentences": Reader(
        [["text_id", "position", "word", "sentence"], *(["a", n, w, n // 4] for n, w, *_ in ROWS)],
        texts,
        [" ".join(WORDS)],
    ),
    "Provo's texts": Reader(
        [["Text_ID", "Text"], *([n, s] for n, _, _, s in ROWS)], provo_texts, SENTENCES
    ),
    "fit": Reader(
        [["word", "word_length", "rt"], *([w, n / 2, x] for n, w, x, _ in ROWS)],
        fit,
        [[x, n / 2, w] for n, w, x, _ in ROWS if w not in ("NA", "#N/A")],  # missing, as in R
        "rt",
    ),
    "ratings": Reader([["verb", "subject", "rating"], *map(list, PAIRS)], ratings, PAIRS, "rating"),
    "scoreboard's stimuli": Reader(
        [["item", "condition", "sentence", "cue"], *([n, w, s, "twice"] for n, w, _, s in ROWS)],
        stimulus_set,
        [[str(n), w, s, "4", "1"] for n, w, _, s in ROWS],
    ),
    "scoreboard's people": Reader(
        [["item", "mean_ms", "lower", "upper"], *([w, x, -0.5, 2000.5] for _, w, x, _ in ROWS)],
        people,
        list(zip(WORDS, NUMBERS, strict=True)),
        "mean_ms",
    ),
    "times": reading_times(plain_layout({})),
}

UNTIDY = ["German Excel.csv", "EyeLink.xls", "header from R.csv", "old Mac.csv", "untidy.xlsx"]

every_reader = pytest.mark.parametrize("reader", READERS.values(), ids=READERS)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spellings")
    return lambda name, content: locate(save(folder / name, content))


@every_reader
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_values(saved, reader, spelling):
    assert reader.read(saved(spelling, SPELLINGS[spelling](reader.rows))) == reader.expected


@pytest.mark.parametrize("layout", PUBLISHED, ids=lambda layout: layout.name)
@pytest.mark.parametrize("spelling", UNTIDY)
def test_a_published_corpus_is_known_however_it_was_saved(saved, layout, spelling):
    reader = reading_times(layout)
    assert reader.read(saved(spelling, SPELLINGS[spelling](reader.rows))) == reader.expected


@pytest.mark.parametrize("spelling", OF_ANY_LIST)
def test_so_does_a_list_of_ratings_with_no_header(saved, spelling):
    assert ratings(saved(spelling, OF_ANY_LIST[spelling](list(map(list, PAIRS))))) == PAIRS


@pytest.mark.parametrize("spelling", ["commas.csv", "one sheet.xlsx"])
def test_the_numbers_that_pandas_puts_over_such_a_list_are_no_pair(saved, spelling):
    assert ratings(saved(spelling, OF_ANY_LIST[spelling]([[0, 1, 2], [], *PAIRS]))) == PAIRS


@every_reader
def test_an_encoding_is_named_and_never_guessed(saved, reader):
    for encoding, fault in (("cp1252", r"line \d+: "), ("utf-16-le", "")):
        path = saved("a.csv", text(reader.rows, ending="\r").encode(encoding))
        with pytest.raises(InputError, match=f"{fault}.*--encoding"):
            reader.read(path)
        assert reader.read(path, encoding=encoding) == reader.expected
    marked = saved("a.csv", text(reader.rows).encode("utf-8-sig"))
    assert reader.read(marked, encoding="cp1252") == reader.expected


@every_reader
def test_two_sheets_that_fit_need_a_choice_even_if_one_has_more_columns(saved, reader):
    old = [[*reader.rows[0], "length", "object"], [*reader.rows[1], 1, "a"]]
    path = saved("a.xlsx", workbook(old=old, new=reader.rows))
    with pytest.raises(InputError, match=r"old, new.*--sheet"):
        reader.read(path)
    assert reader.read(path, sheet="New") == reader.expected
    with pytest.raises(InputError, match=r"no sheet 'neww'\. Did you mean 'new'"):
        reader.read(path, sheet="neww")


@every_reader
def test_a_damaged_table_is_refused_with_its_cause(saved, reader):
    header, first, *rest = reader.rows
    noted = [[*row, ""] for row in rest]
    for rows, message in (
        ([[*row, row[-1]] for row in reader.rows], f"two columns named '{header[-1]}'"),
        ([header, [*first, "x"], *rest], rf"line 2: there are {len(header) + 1} cells"),
        ([[*header, "note"], ["Yes", *first, ""], *noted], r"line 2: there are \d+ cells"),
        ([*reader.rows, *reader.rows], "line 12: the header is repeated"),
        ([header], "has no rows"),
        ([], "is empty"),
    ):
        with pytest.raises(InputError, match=message):
            reader.read(saved("a.csv", text(rows)))


@every_reader
def test_a_short_row_is_pointed_out(saved, reader):
    header, first, *rest = reader.rows
    path = saved("a.csv", text([[*header, "note"], first, *([*row, "x"] for row in rest)]))
    with pytest.warns(CuebankWarning, match="line 2: there are fewer cells"):
        assert reader.read(path) == reader.expected


@pytest.mark.parametrize("name", [name for name, reader in READERS.items() if reader.numbers])
def test_thousands_separators_are_never_misread(saved, name):
    header, *rows = (reader := READERS[name]).rows
    at = header.index(reader.numbers)
    for spelt in ("1,234", "1.234", "1,234.5", "1.234,5", "1\xa0234", "1'234"):
        cells = [spelt, *["310"] * (len(rows) - 1)]
        changed = [[*row[:at], cell, *row[at + 1 :]] for row, cell in zip(rows, cells, strict=True)]
        for mark in ".,":
            with pytest.raises(InputError, match=r"row 1 \(line 2\).*thousands separator"):
                reader.read(saved("a.csv", text([header, *changed], ";", mark=mark)))


@pytest.mark.parametrize("spell", OF_TEXT.values(), ids=OF_TEXT)
def test_files_that_are_no_tables(saved, spell):
    assert texts(saved("a.txt", spell("\n\n".join(SENTENCES)))) == SENTENCES

    regions = [{"region_number": 1, "content": "Zoë"}, {"region_number": 2, "content": "left"}]
    items = [{"item_number": 1, "conditions": [{"condition_name": "NA", "regions": regions}]}]
    suite = {"region_meta": {"1": "who", "2": "did"}, "items": items}
    read = read_stimuli(saved("a.json", spell(json.dumps(suite, indent=1, ensure_ascii=False))))
    assert read.table.frame.to_numpy().tolist() == [[1, "NA", "Zoë left", "Zoë", "left"]]

    lines = "".join(json.dumps({"Sentence": one}, ensure_ascii=False) + "\n" for one in SENTENCES)
    assert texts(saved("a.jsonl", spell(lines))) == SENTENCES

    heads = {"format": "cuebank-heads", "version": 1, "heads": [{"layer": 4, "head": 3}]}
    content = json.dumps(heads | {"model": {"name": "Zoë", "revision": "007"}}, indent=1)
    assert read_chosen_heads(saved("a.json", spell(content))).model.name == "Zoë"
