"""Commands keep finished work, and other people's files."""

import errno
import shutil
import uuid

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from items import few_items, parker_items
from toy_corpus import write_toy_corpus
from toy_job import toy_items

import cuebank
from cuebank import CuebankError, InputError
from cuebank.pipeline import stage
from cuebank.pipeline.commands.parse.corpus import Parsing
from cuebank.storage import files
from cuebank.storage.corpus import open_corpus, read_part
from cuebank.storage.files import locate, read_bytes, remove, sizes_under, write_bytes

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.slow)])
def home(request, tmp_path):
    if request.param == "disk":
        return locate(tmp_path / "run[1]")
    request.getfixturevalue("s3")
    return locate(f"s3://lab/{uuid.uuid4().hex}/run[1]")


def contents(root):
    return {name: read_bytes(root / name) for name in sizes_under(root) if ".cuebank/" not in name}


def write_trees(file, *nouns):
    line = "{}\t{}\t_\t_\t_\t_\t{}\t{}\t_\t_\n"
    trees = (
        line.format(1, noun, 2, "nsubj") + line.format(2, "sleep", 0, "root") for noun in nouns
    )
    write_bytes(file, "\n".join([*trees, ""]).encode())


def nouns_in(root):
    corpus = open_corpus(root)
    tables = (table for part in corpus.parts for table in read_part(corpus.root, part))
    return [word for table in tables for word in table["word"].to_pylist()[::2]]


def parse(source, output, stop_after=None, overwrite=False):
    """With a part for each sentence. Returns how many were made."""
    made = []

    def runner(batch):
        for key in batch.keys:
            if batch.stage == "parse":
                if len(made) == stop_after:
                    raise KeyboardInterrupt
                made.append(key)
            batch.run(key)

    Parsing.prepare(source, output, "none", overwrite=overwrite, chunk_characters=1).run(runner)
    return len(made)


def test_a_corpus_grows_freely_but_is_replaced_only_when_told_and_whole(home):
    source, corpus = home / "trees", home / "corpus"
    write_trees(source / "a.conllu", "cats", "dogs")
    parse(source, corpus)
    write_trees(source / "b.conllu", "owls")
    assert parse(source, corpus) == 1
    write_bytes(corpus / "part-00099.parquet", b"mine")
    before = contents(corpus)

    write_trees(source / "a.conllu", "bats", "dogs")
    with pytest.raises(InputError, match=r"its 6 tokens .* changed or missing.*--overwrite"):
        parse(source, corpus)
    write_trees(other := home / "other.conllu", "ants", "bees")
    with pytest.raises(InputError, match=r"lacks all or part of a.conllu, b.conllu.*--overwrite"):
        parse(other, corpus)
    with pytest.raises(KeyboardInterrupt):
        parse(other, corpus, stop_after=1, overwrite=True)
    assert (contents(corpus), len(cuebank.verify(corpus))) == (before, 0)

    assert parse(other, corpus, overwrite=True) == 1
    assert (nouns_in(corpus), len(cuebank.verify(corpus))) == (["ants", "bees"], 0)
    assert (len(contents(corpus)), contents(corpus)["part-00099.parquet"]) == (4, b"mine")


def test_text_added_within_a_file_needs_no_option_and_other_text_does(cli, tmp_path):
    write_trees(source := locate(tmp_path / "a.conllu"), "cats")
    cli("parse", source, "-o", "corpus")
    write_trees(source, "cats", "dogs")
    assert cli("parse", source, "-o", "corpus").status == 0
    write_trees(source, "ants", "bees", "owls")
    assert "--overwrite" in cli("parse", source, "-o", "corpus").refusal()
    assert nouns_in("corpus") == ["cats", "dogs"]
    assert cli("parse", source, "-o", "corpus", "--overwrite").status == 0
    assert nouns_in("corpus") == ["ants", "bees", "owls"]


def test_a_file_and_then_a_pattern_is_refused_for_its_new_ids(tmp_path):
    home = locate(tmp_path)
    write_trees(home / "trees/a.conllu", "cats")
    write_trees(home / "trees/b.conllu", "owls")
    parse(home / "trees/a.conllu", home / "corpus")
    ids = r"still has that text.*from 'a.conllu' to 'trees/a.conllu'.*--overwrite"
    with pytest.raises(InputError, match=ids):
        parse(home / "*/*.conllu", home / "corpus")
    parse(home / "trees/*.conllu", home / "corpus")  # the ids stay, so the corpus only grows
    assert nouns_in(home / "corpus") == ["cats", "owls"]


def test_a_store_is_replaced_only_when_told_and_whole(home, narrow, monkeypatch):
    def attend(items, **options):
        return cuebank.attend(
            items, store, **{"model": narrow, "heads": "0", "workers": 0} | options
        )

    store, items = home / "store", few_items()
    attend(items[:-1])
    attend(items)
    write_bytes(store / "attention/c/notes.txt", b"mine")
    before = contents(store)
    for other, options, difference in [
        (items[:1], {}, "the input now has 1"),
        (items[::-1], {}, "some have changed"),
        (items, {"heads": "1"}, r"layers was \[0\], and is now \[1\]"),
        (items, {"choices": {"start_token": True}}, "start token was False, and is now True"),
    ]:
        with pytest.raises(InputError, match=f"{difference}.*--overwrite"):
            attend(other, **options)

    with monkeypatch.context() as patch:
        patch.setattr("cuebank.storage.attention.writer.seal", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            attend(items[:1], overwrite=True)
    assert (contents(store), len(cuebank.verify(store))) == (before, 0)
    with monkeypatch.context() as patch:
        patch.setattr(
            "cuebank.pipeline.commands.attend.stage.attend_block", None
        )  # its block is done
        assert attend(items[:1], overwrite=True).sizes["text_id"] == 1
    assert (contents(store)["attention/c/notes.txt"], len(cuebank.verify(store))) == (b"mine", 0)


def test_going_back_after_an_interrupted_replacement_keeps_the_first_store(
    narrow, tmp_path, monkeypatch
):
    first = cuebank.attend(few_items(), tmp_path, model=narrow, heads="0").load()
    with monkeypatch.context() as patch:
        patch.setattr("cuebank.storage.attention.writer.seal", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cuebank.attend(few_items()[::-1], tmp_path, model=narrow, heads="0", overwrite=True)
    xr.testing.assert_equal(cuebank.attend(few_items(), tmp_path, model=narrow, heads="0"), first)
    assert cuebank.verify(tmp_path).empty


def test_every_missing_chunk_is_an_error_and_attend_mends_it(narrow, tmp_path):
    options = {"model": narrow, "heads": "0-1", "choices": {"start_token": True}, "workers": 0}
    cuebank.attend(parker_items(10), store := locate(tmp_path / "store"), **options)
    whole = contents(store)
    assert {"punctuation/c/0", "attention/c/1/1/0/0", "head/c/0"} < set(whole)
    for name in whole.keys() - {"zarr.json"}:
        remove(store / name)
        with pytest.raises(InputError, match=f"is damaged: {name}"):
            cuebank.score(store, "relret@0.0")
        write_bytes(store / name, whole[name])

    remove(store / "punctuation/c/0")
    with pytest.raises(InputError, match="is damaged: punctuation/c/0"):
        cuebank.query(store, 1, "0.0")
    bare = shutil.copytree(store, tmp_path / "bare", ignore=shutil.ignore_patterns(".cuebank"))
    assert cuebank.verify(bare)["file"].tolist() == [str(bare / "punctuation/c/0")]
    cuebank.attend(pd.concat([parker_items(10), parker_items(1)]), store, **options)
    assert read_bytes(store / "punctuation/c/0") == whole["punctuation/c/0"]


def test_a_model_is_replaced_only_when_told_and_whole(tmp_path, monkeypatch):
    def train(**options):
        settings = {"dimensions": 4, "min_count": 5, "epochs": 1, "engine": "cpu", "workers": 0}
        return cuebank.train_lexical(tmp_path / "corpus", model, **settings | options)

    write_toy_corpus(tmp_path / "corpus")
    model = locate(tmp_path / "model")
    train()
    write_bytes(model / "notes.txt", b"mine")
    before = contents(model)
    train()
    with pytest.raises(InputError, match=r"settings: seed was 0, and is now 1\. .*--overwrite"):
        train(seed=1)
    with monkeypatch.context() as patch:
        patch.setattr("cuebank.pipeline.commands.train.replica.write_weights", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(seed=1, overwrite=True)
    assert (contents(model), len(cuebank.verify(model))) == (before, 0)
    assert train(seed=1, overwrite=True).attrs["cuebank"]["settings"]["seed"] == 1
    assert contents(model) != before
    assert (contents(model)["notes.txt"], len(cuebank.verify(model))) == (b"mine", 0)


def test_a_grammar_model_of_other_trees_is_not_replaced(tmp_path):
    def train(*nouns, **options):
        write_trees(trees := locate(tmp_path / "trees.conllu"), *nouns)
        (tags := tmp_path / "tags.txt").write_text("".join(f"{n}|NP sleep|S\n" for n in nouns))
        return cuebank.train_grammar(trees, tmp_path / "model", tags=tags, epochs=1, **options)

    assert train("cats", "dogs")["arcs"] == train("cats", "dogs")["arcs"] == 2
    with pytest.raises(InputError, match=r"the digest of its data was .*--overwrite"):
        train("owls")
    assert train("owls", overwrite=True)["arcs"] == 1


def test_a_disk_that_fills_at_any_write_leaves_the_earlier_scores(tmp_path, monkeypatch):
    def filling(path):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()
        return replacing(path)

    file, replacing = tmp_path / "scores.csv", files._replacing
    cuebank.score(toy_items(4), "target@uniform", output=file)
    before = file.read_bytes()
    monkeypatch.setattr(files, "_replacing", filling)
    for writes in range(20):
        room = [None] * writes
        try:
            cuebank.score(toy_items(6 + writes), "target@uniform", output=file, workers=0)
            break
        except InputError:
            assert (file.read_bytes(), len(cuebank.verify(file))) == (before, 0)
    assert (writes > 4, len(pd.read_csv(file))) == (True, len(toy_items(6 + writes)))


def test_two_scores_with_one_output_do_not_both_succeed(home, monkeypatch):
    def meanwhile(*task):
        monkeypatch.undo()
        with pytest.raises(CuebankError, match="Another command is writing"):
            cuebank.score(toy_items(6), "target@recency", output=file)
        stage.run_partition(*task)

    file = home / "scores.csv"
    monkeypatch.setattr(stage, "run_partition", meanwhile)
    scores = cuebank.score(toy_items(4), "target@uniform", output=file, workers=0)
    assert read_bytes(file).decode() == scores.to_csv(index=False)
    assert cuebank.verify(file).empty


def interrupt(*_):
    raise KeyboardInterrupt


def test_an_interrupted_fit_leaves_the_earlier_one(tmp_path, monkeypatch):
    table = pd.DataFrame({"x": np.arange(30), "y": np.random.default_rng(0).normal(size=30)})
    options = {"output": locate(tmp_path), "chains": 2, "draws": 100, "tune": 100, "workers": 0}
    cuebank.fit(table, "y ~ x", **options)
    before = contents(options["output"])
    monkeypatch.setattr("cuebank.storage.fits.publish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        cuebank.fit(table, "y ~ 1", **options)
    assert (contents(options["output"]), len(cuebank.verify(tmp_path))) == (before, 0)


JOB = """
[stimuli]
path = "items.csv"

[score]
predictors = ["relret@recency", "relret@0.0"]
model = "{model}"

[[fit]]
name = "{name}"
formula = "relret@0.0 ~ gap"
chains = 2
draws = 100
tune = 100
"""


def test_a_run_survives_an_interrupt_and_a_renamed_fit_leaves_notes(home, narrow, monkeypatch):
    def run(name, rows):
        write_bytes(home / "items.csv", toy_items(rows).to_csv().encode())
        write_bytes(home / "job.toml", JOB.format(model=narrow, name=name).encode())
        return cuebank.run(home / "job.toml", output=folder, workers=0)

    folder = home / "out"
    assert run("first", 12).attrs["report"] == str(folder / "report.html")
    write_bytes(folder / "fits/first/notes.txt", b"mine")
    before = contents(folder)
    assert [name for name, content in before.items() if b".cuebank/draft" in content] == []

    with monkeypatch.context() as patch:
        patch.setattr("cuebank.storage.folders.ReportFolder.write_figures", interrupt)
        for command in (lambda: run("second", 16), lambda: cuebank.report(folder)):
            with pytest.raises(KeyboardInterrupt):
                command()
            assert contents(folder) == before
    begun = sizes_under(folder / ".cuebank/draft/attention.zarr")
    cuebank.report(folder)
    assert contents(folder).keys() == before.keys()
    assert begun
    assert sizes_under(folder / ".cuebank/draft/attention.zarr") == begun  # for the rerun

    run("second", 12)
    assert [name for name in contents(folder) if "first" in name] == ["fits/first/notes.txt"]
    assert "fits/second/summary.csv" in contents(folder)
    assert cuebank.verify(folder).empty
