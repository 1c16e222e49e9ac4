"""Corpora and folders, read in slices, give what the same text gives as one table."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.dataset
import pytest
from tiny_models import tiny_pair
from toy_sites import conllu, varied_sentences

import cuebank
from cuebank.errors import InputError
from cuebank.pipeline.commands.heads import search
from cuebank.pipeline.commands.parse import corpus as parsing
from cuebank.pipeline.commands.query import weights
from cuebank.pipeline.streaming import corpora, long_table, stage, tables
from cuebank.storage.files import locate
from cuebank.storage.sources.recognising import holds_articles
from cuebank.storage.tables.files import read_table

SENTENCES = list(varied_sentences())[::6]
WORDS = ["length", "site", "relret@recency", "entropy@uniform"]


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    for module in (corpora, tables):
        monkeypatch.setattr(module, "SLICE_WORDS", 40)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    file = tmp_path_factory.mktemp("trees") / "trees.conllu"
    file.write_text("".join(conllu(*SENTENCES[n::6], document=f"d{n}") for n in range(6)))
    return file


@pytest.fixture(scope="module")
def corpus(treebank):
    """Its parts end in the middle of documents."""
    root = locate(treebank.parent / "corpus")
    plan = parsing.Parsing.prepare(root.parent / treebank.name, root, "", chunk_characters=1500)
    assert len(plan.run(stage.in_this_process)["parts"]) > 2
    return root.path


@pytest.fixture(scope="module")
def words():
    """The same text as a table, built without cuebank."""
    rows = []
    for n in range(6):
        sentences = (" ".join(t.rsplit("/", 3)[0] for t in s.split()) for s in SENTENCES[n::6])
        text = " ".join(sentences).replace(" .", ".")
        rows += [(f"d{n}", at, word) for at, word in enumerate(text.split(), 1)]
    return pd.DataFrame(rows, columns=["text_id", "position", "word"])


@pytest.fixture(scope="module")
def items():
    frame = "The {} near the {} that we saw {} there."
    rows = [
        (frame.format(noun, other, verb), verb, noun, other, number % 5 or None)
        for number, (noun, other, verb) in enumerate(
            (a, b, c)
            for a in ("key", "dogs")
            for b in ("door", "cats", "men")
            for c in ("is", "fell")
        )
    ]
    frame = pd.DataFrame(rows, columns=["sentence", "cue", "target", "distractor", "rating"])
    return frame.astype({"rating": "Int64"})


def in_files(table, folder, cuts):
    folder.mkdir(exist_ok=True)
    for number, (start, stop) in enumerate(zip([0, *cuts], [*cuts, len(table)], strict=True)):
        table[start:stop].to_parquet(folder / f"{number}.parquet", index=False)
    return folder


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-4)


@pytest.fixture
def slices_run(monkeypatch):
    ran, compute = [], stage.compute_slice
    monkeypatch.setattr(stage, "compute_slice", lambda *a: ran.append(a[-1].number) or compute(*a))
    return ran


def test_a_corpus_or_its_source_is_annotated_as_its_words_and_trees_are(
    corpus, treebank, words, model, tmp_path
):
    predictors = [*WORDS, "surprisal", "target@1.2"]
    expected = cuebank.annotate(words, predictors, parse=treebank, model=model)
    files = cuebank.annotate(corpus, predictors, output=tmp_path / "words", model=model, workers=0)
    assert len(files) > 2
    assert files["rows"].sum() == len(words)
    same(pyarrow.dataset.dataset(tmp_path / "words").to_table().to_pandas(), expected)
    manifest = json.loads((tmp_path / "words/_manifest.json").read_text())
    assert manifest["sites"] == expected["site"].sum() > 20
    assert manifest["input"]["texts"] == 6
    assert manifest["model"] == expected.attrs["cuebank"]["model"]
    assert cuebank.verify(tmp_path / "words").empty
    same(cuebank.annotate(treebank, WORDS), expected.iloc[:, :7])


def test_spacing_that_a_corpus_did_not_keep_is_warned_of(corpus, monkeypatch):
    monkeypatch.setattr(corpora.Corpus, "has_tags", False)
    with pytest.warns(cuebank.CuebankWarning, match="did not keep its spacing"):
        cuebank.annotate(corpus, "length")


def test_a_source_of_wikipedia_is_parsed_on_the_way(tmp_path):
    text = "The nurse near the door left early. She said that a_b | c was a formula."
    pd.DataFrame({"id": ["7"], "text": [text]}).to_parquet(tmp_path / "train.parquet")
    cuebank.annotate(tmp_path, ["site"], output=tmp_path.with_suffix(".csv"), workers=0)
    found = pd.read_csv(tmp_path.with_suffix(".csv"))
    assert found["word"].tolist() == text.split()
    assert found.loc[found["site"] == 1, "word"].tolist()[:2] == ["left", "said"]


@pytest.mark.parametrize("cuts", [[], [5], [31, 32, 100]])
def test_a_table_of_words_may_be_cut_anywhere(words, tmp_path, cuts):
    folder = in_files(
        words.sample(frac=1, random_state=0) if cuts == [5] else words, tmp_path, cuts
    )
    same(cuebank.annotate(folder, "previous@recency"), cuebank.annotate(words, "previous@recency"))


def test_a_text_is_whole_although_two_files_spell_its_id_in_two_ways(words, tmp_path, monkeypatch):
    text = words[words["text_id"] == "d0"].assign(text_id="caf\u00e9")
    mixed = text.assign(text_id=text["text_id"].where(text["position"] < 9, "cafe\u0301"))
    monkeypatch.setattr(tables, "SLICE_WORDS", 10)
    same(
        cuebank.annotate(in_files(mixed, tmp_path, [8]), "length"), cuebank.annotate(text, "length")
    )


def test_tables_that_are_named_txt_are_not_parsed_as_prose(items, tmp_path):
    for number in range(2):
        items[6 * number :][:6].to_csv(tmp_path / f"list{number}.txt", sep="\t", index=False)
    found, expected = (cuebank.score(given, "relret@recency") for given in (tmp_path, items))
    same(found.filter(like="@"), expected.filter(like="@"))


def test_a_folder_of_prose_is_parsed(tmp_path):
    (tmp_path / "story.txt").write_text("The word, and its sentence, were long.\nShe left early.")
    assert holds_articles(locate(tmp_path), None)


def test_the_fillers_of_a_folder_are_counted(items, tmp_path, cli):
    filler = pd.DataFrame({"sentence": ["It rained all day."], "condition": ["filler"]})
    folder = in_files(pd.concat([filler, items]), tmp_path / "in", [4])
    assert "1 of 13 rows are fillers" in cli("score", folder, "-p", "relret@recency").err


def test_a_dash_is_not_made_a_folder(items):
    with pytest.raises(InputError, match="name a file that ends in"):
        cuebank.annotate(items, "length", output="-")


def test_a_query_does_not_choose_between_texts_with_one_id(model, tmp_path):
    (source := tmp_path / "trees").mkdir()
    for number in range(2):
        (source / f"{number}.conllu").write_text(conllu(SENTENCES[number], document="d"))
    cuebank.attend(source, tmp_path / "store", model=model, workers=0)
    with pytest.raises(InputError, match="2 texts with the id 'd'"):
        cuebank.query(tmp_path / "store", "d", "0.0")


def test_a_text_that_two_files_repeat_is_refused(words, tmp_path):
    in_files(pd.concat([words, words[:3]]), tmp_path, [len(words)])
    with pytest.raises(InputError, match="is repeated"):
        cuebank.annotate(tmp_path, "length")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out", "out.parquet/"])
def test_every_kind_of_output_has_the_rows_of_one_table(items, tmp_path, name):
    folder, output = in_files(items, tmp_path / "in", [1, 2, 11]), f"{tmp_path}/{name}"
    read = {"csv": pd.read_csv, "lsx": partial(pd.read_excel, engine="calamine")}.get(
        name[-3:], pd.read_parquet
    )
    results = []
    for given in (folder, items, folder):
        cuebank.annotate(given, WORDS, output=output)
        results.append(read(output))
        assert cuebank.verify(output).empty
    same(results[0], results[1])
    same(results[2], results[1])


def test_a_folder_is_scored_as_one_table_with_its_skipped_rows(items, model, tmp_path):
    broken = items.assign(cue=items["cue"].where(items.index != 9, "absent"))
    folder, predictors = in_files(broken, tmp_path, [1, 2]), ["relret@1.2", "relret@lexical"]
    with pytest.raises(InputError, match=r"row 8 of 2\.parquet"):
        cuebank.score(folder, "relret@uniform")
    with pytest.warns(cuebank.CuebankWarning, match="1 of 12 rows were skipped"):
        found, expected = (
            cuebank.score(given, predictors, model=model, skip_bad_rows=True)
            for given in (folder, broken)
        )
    same(found, expected)
    for key in ("skipped", "coverage", "paths", "convention"):
        assert found.attrs["cuebank"][key] == expected.attrs["cuebank"][key]


def test_a_column_is_the_context_in_every_slice_or_in_none(items, tmp_path):
    given = items.assign(context=["It was very late that night.", *["Then"] * 11])
    found = cuebank.score(in_files(given, tmp_path, [4]), "previous@uniform")
    same(found, cuebank.score(given, "previous@uniform"))


def test_a_corpus_is_scored_at_the_sites_that_sites_finds(corpus, tmp_path):
    cuebank.sites(corpus, tmp_path / "sites", workers=0)
    expected = cuebank.score(pd.read_parquet(tmp_path / "sites"), "relret@recency")
    for given in (corpus, tmp_path / "sites"):
        cuebank.score(given, "relret@recency", output=tmp_path / "scores")
        found = pyarrow.dataset.dataset(tmp_path / "scores").to_table().to_pandas()
        assert found["site"].tolist() == expected["site"].tolist()
        same(found.filter(like="@"), expected.filter(like="@"))


def test_only_missing_and_new_slices_are_done_again(items, tmp_path, slices_run, monkeypatch):
    folder, output = in_files(items[:8], tmp_path / "in", [4]), tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr(stage, "seal_parts", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cuebank.annotate(folder, "length", output=output)
    with pytest.raises(InputError, match="unfinished"):
        cuebank.annotate(output, "length")
    cuebank.annotate(folder, "length", output=output)
    assert slices_run == [0, 1]
    (output / "part-000000.parquet").unlink()
    in_files(items, folder, [4, 8])
    cuebank.annotate(folder, "length", output=output)
    assert slices_run == [0, 1, 0, 2]
    same(pd.read_parquet(output), cuebank.annotate(items, "length"))
    cuebank.annotate(folder / "0*", "frequency", output=output)
    same(pd.read_parquet(output), cuebank.annotate(items[:4], "frequency"))


def test_a_folder_with_other_files_is_no_output(items, tmp_path):
    with pytest.raises(InputError, match="holds other work"):
        cuebank.annotate(items, "length", output=in_files(items, tmp_path, []))


def test_a_store_of_slices_holds_what_one_table_gives_and_can_grow(items, model, tmp_path):
    folder, store = in_files(items[:8], tmp_path / "in", [4]), tmp_path / "store"
    cuebank.attend(folder, store, model=model, workers=0)
    first = (store / "surprisal/c/0").stat().st_ino
    found = cuebank.attend(in_files(items, folder, [4, 8]), store, model=model, workers=0)
    assert (store / "surprisal/c/0").stat().st_ino == first
    assert found["text_name"].values.tolist() == [str(n) for n in range(1, 13)]
    assert np.unique(found["text"]).tolist() == list(range(13))
    predictors = ["relret@1.2", "surprisal"]
    same(cuebank.score(store, predictors), cuebank.score(items, predictors, model=model))
    assert cuebank.verify(store).empty
    (folder / "0.parquet").unlink()
    with pytest.raises(InputError, match="with other rows"):
        cuebank.attend(folder, store, model=model)


@pytest.mark.parametrize("name", ["scores", "scores.parquet"])
def test_an_ordered_factor_stays_one(items, tmp_path, name):
    loads = pd.Categorical(["low", "high", None] * 4, ["low", "high", "unused"], ordered=True)
    folder = in_files(items.assign(load=loads), tmp_path / "in", [2, 7])
    items[:2].assign(load=loads[:2].remove_unused_categories()).to_parquet(folder / "0.parquet")
    cuebank.score(folder, "relret@recency", output=tmp_path / name, workers=0)
    pd.testing.assert_series_equal(
        pd.read_parquet(tmp_path / name)["load"], pd.Series(loads, name="load")
    )
    assert read_table(tmp_path / name, []).level_order("load") == ["low", "high", "unused"]


@pytest.mark.parametrize("command", [cuebank.annotate, cuebank.score])
def test_more_rows_than_a_sheet_holds_are_refused_before_any_work(
    command, corpus, tmp_path, slices_run, monkeypatch
):
    rows = len(command(corpus, "length", workers=0))
    slices_run.clear()
    monkeypatch.setattr(stage, "MOST_ROWS", rows - 1)
    with pytest.raises(InputError, match=r"out.xlsx: the table would have more rows"):
        command(corpus, "length", output=tmp_path / "out.xlsx", workers=0)
    assert slices_run == []
    monkeypatch.setattr(stage, "MOST_ROWS", rows)
    assert command(corpus, "length", output=tmp_path / "out.xlsx", workers=0)["rows"][0] == rows


@pytest.mark.filterwarnings("ignore:.*It was found for this model")
@pytest.mark.parametrize("command", [cuebank.annotate, cuebank.score])
def test_heads_are_found_once_although_no_cache_keeps_them(
    command, items, model, tmp_path, monkeypatch
):
    (unwritable := tmp_path / "cache").touch()
    monkeypatch.setenv("CUEBANK_CACHE", str(unwritable))
    searches, chosen = [], search._chosen
    monkeypatch.setattr(search, "_chosen", lambda tables: searches.append(1) or chosen(tables))
    folder = in_files(items, tmp_path / "in", [4, 8])
    found = command(folder, "entropy@subject_head", model=model, workers=0)
    assert len(searches) == 1
    assert found.attrs["cuebank"]["found_heads"][0]["selection"] == "subject_head"


def test_text_that_joins_the_last_part_of_a_corpus_is_only_added(model, tmp_path, monkeypatch):
    def run(*documents, **options):
        source.write_text("".join(conllu(*SENTENCES[n::12], document=f"d{n}") for n in documents))
        assert len(cuebank.parse(source, "corpus", **options).attrs["cuebank"]["parts"]) == 1

    def stored():
        cuebank.sites("corpus", "sites", workers=0)
        cues = cuebank.attend("sites", "cues", model=model, at_cues=True, workers=0)
        texts = cuebank.attend("corpus", "texts", model=model, workers=0)
        assert cues["site_id"].values.tolist() == pd.read_parquet("sites")["site"].tolist()
        return texts["text_name"].values.tolist()

    monkeypatch.chdir(tmp_path)
    source = tmp_path / "trees.conllu"
    run(0)
    assert stored() == ["d0"]
    run(0, 1)
    run(0, 1, 2, overwrite=True)
    assert stored() == ["d0", "d1", "d2"]
    run(1, 2, 3, 4, overwrite=True)
    with pytest.raises(InputError, match="now lacks some of that text"):
        stored()
    cuebank.sites("corpus", "sites", overwrite=True, workers=0)
    with pytest.raises(InputError, match="some are changed or gone"):
        stored()
    with pytest.raises(InputError, match="with other rows"):
        cuebank.attend("corpus", "texts", model=model, workers=0)


def test_a_query_of_a_stored_corpus_is_written_in_pieces(corpus, words, model, cli, monkeypatch):
    cuebank.attend(words, "whole", model=model, workers=0)
    cuebank.attend(corpus, "sliced", model=model, workers=0)
    expected = cuebank.query("whole", "d4", "all")
    monkeypatch.setattr(weights, "QUERIES_AT_ONCE", 9)
    monkeypatch.setattr(weights, "WEIGHTS_AT_ONCE", len(expected) * 3 // 8)
    monkeypatch.setattr(long_table, "MAX_ROWS", 100)
    assert cuebank.query("sliced", "d4", "all", output="q.parquet")["file"][0] == "q.parquet"
    same(pd.read_parquet("q.parquet"), expected)
    assert (
        cli("query", "sliced", "--text", "d4", "--heads", "all").out.count("\n")
        == len(expected) + 1
    )
    with pytest.raises(InputError, match="limit for a plot or a data frame"):
        cuebank.query("sliced", "d4", "all")


@pytest.mark.slow
def test_slices_are_read_and_written_on_s3(s3, treebank, words):
    cuebank.parse(treebank, "s3://lab/streamed/corpus", workers=0)
    cuebank.annotate("s3://lab/streamed/corpus", "length", output="s3://lab/streamed/words")
    cuebank.annotate("s3://lab/streamed/words", "frequency", output="s3://lab/streamed/all.csv")
    same(pd.read_csv("s3://lab/streamed/all.csv"), cuebank.annotate(words, "frequency"))


def test_scoring_a_corpus_counts_the_sites_that_it_drops(tmp_path):
    twice = "Ann/NNP/3/nsubj Bob/NNP/3/nsubj fell/VBD/0/ROOT"
    endless = "It/PRP/2/nsubj fell/VBD/0/ROOT" + " far/RB/2/advmod" * 200
    articles = [conllu(endless, document="only"), conllu(twice, *SENTENCES[:2], document="mixed")]
    (source := tmp_path / "trees.conllu").write_text("".join(articles))
    cuebank.parse(source, corpus := tmp_path / "corpus", workers=0)
    expected = cuebank.sites(corpus, tmp_path / "sites", workers=0).attrs["cuebank"]["dropped"]
    assert list(expected.values()) == [1, 1]
    scores = cuebank.score(corpus, "target@recency", workers=0)
    assert scores.attrs["cuebank"]["input"]["dropped_sites"] == expected


@pytest.mark.parametrize("first", [0, 8])
def test_attend_skips_a_slice_whose_rows_are_all_bad(items, model, tmp_path, first):
    broken = items[["sentence"]].replace({" (is|fell) ": r" {cue:\1} "}, regex=True)
    broken.loc[first : first + 3, "sentence"] = "The key near the door that we saw {cue:fell there."
    folder = in_files(broken, tmp_path / "in", [4, 8])
    options = {"model": model, "skip_bad_rows": True, "workers": 0}
    with pytest.warns(cuebank.CuebankWarning, match="4 of 12 rows were skipped"):
        found, expected = (
            cuebank.attend(given, tmp_path / name, **options)
            for name, given in (("sliced", folder), ("whole", broken))
        )
    assert found.attrs["skipped"] == expected.attrs["skipped"]
    assert found["text"][-1] == expected["text"][-1]
    with pytest.warns(cuebank.CuebankWarning, match="skipped"):
        scores = [
            cuebank.score(tmp_path / name, "entropy@1.2", skip_bad_rows=True, workers=0)
            for name in ("sliced", "whole")
        ]
    same(*scores)
    only_bad = in_files(broken[first : first + 4], tmp_path / "bad", [2])
    with pytest.raises(InputError, match="no row that can be used"):
        cuebank.attend(only_bad, tmp_path / "none", **options)
