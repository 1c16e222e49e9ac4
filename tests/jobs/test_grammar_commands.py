import json
import lzma
from pathlib import Path

import pandas as pd
import pytest
from public_data import public
from toy_lexical import save_toy_lexical
from toy_treebank import TAG_FORMATS, TAGGED, TREES, conllu

import cuebank
from cuebank.pipeline.weights.trained import BUNDLED
from cuebank.storage import weights
from cuebank.storage.files import locate
from cuebank.storage.formats import Format

FIGURE_2 = (
    r"the|NP/N coach|N of|(NP\NP)/NP the|NP/N player|N was|(S[dcl]\NP)/(S[adj]\NP) "
    r"frustrated|S[adj]\NP"
)


@pytest.fixture
def toy(cli):
    Path("trees.conllu").write_text(conllu())
    for name, write in TAG_FORMATS.items():
        Path(name).write_text(write(TAGGED))


def test_the_sentence_of_figure_2_gets_the_papers_tags_and_lines_stay_in_place(cli):
    Path("text.txt").write_text("the coach of the player was frustrated\n\nShe didn't.\n")
    first, empty, last = cli("supertag", "text.txt").out.splitlines()
    assert (first, empty) == (FIGURE_2, "")
    assert [item.split("|")[0] for item in last.split()] == ["She", "did", "n't", "."]
    cli("supertag", "text.txt", "--tokenized", "-o", "tags.txt")
    assert Path("tags.txt").read_text().splitlines()[2].count("|") == 2


def test_with_prefix_tagging_later_words_change_no_tag(tmp_path):
    endings = ["", " the race.", " yesterday, they said.", " to be admired."]
    (tmp_path / "text.txt").write_text("\n".join(f"The horse ran{end}" for end in endings))
    counts = {}
    for tagging in ("prefix", "sentence"):
        tags = cuebank.supertag(tmp_path / "text.txt", tagging=tagging).query("position <= 3")
        counts[tagging] = tags.groupby("position")["category"].nunique().max()
    assert counts["prefix"] == 1 < counts["sentence"]


def test_categories_come_from_trees_and_refusals_are_counted(cli):
    untagged = [(word, upos, "_", *rest) for word, upos, _, *rest in TREES[0]]
    Path("trees.conllu").write_text(conllu([untagged, TREES[1]]))
    done = cli("supertag", "trees.conllu", "--from-trees")
    assert done.out == "\n" + TAG_FORMATS["ours"](TAGGED[1:2])
    assert "1 trees could not be turned into categories" in done.err


def test_a_tagger_learns_from_trees_or_from_the_same_tags_imported(toy, cli):
    assert cli("train", "supertagger", "trees.conllu", "-o", "tagger", "--layer", 2).status == 0
    derived = weights.safetensors.numpy.load_file("tagger/model.safetensors")
    features = {path: path.stat().st_mtime_ns for path in Path("tagger").rglob("features.*")}
    cuebank.train_supertagger("AUTO", "tagger", layer=2, overwrite=True)
    imported = weights.safetensors.numpy.load_file("tagger/model.safetensors")
    assert (derived["choose.weight"] == imported["choose.weight"]).all()
    assert {path: path.stat().st_mtime_ns for path in features} == features != {}
    for tagging in ("sentence", "prefix"):
        done = cli("evaluate", "supertagger", "C&C", "--weights", "tagger", "--tagging", tagging)
        assert json.loads(done.out)["score"] == 1


@pytest.mark.parametrize("tags", [*TAG_FORMATS, None])
def test_a_grammar_model_learns_from_any_tags(toy, cli, tags):
    given = ["--tags", tags] if tags else ["--tagging", "prefix"]
    cli("train", "grammar", "trees.conllu", "-o", "model", *given)
    cli("evaluate", "grammar", "trees.conllu", "--weights", "model", "-o", "result.json", *given)
    result = json.loads(Path("result.json").read_text())
    assert (result["score"], result["previous_word_accuracy"], result["arcs"]) == (1, 0.5, 96)


def test_the_relation_is_an_option(toy):
    assert (
        cuebank.train_grammar("trees.conllu", "model", tags="ours", relation="det")["arcs"] == 144
    )
    assert cuebank.evaluate_grammar("trees.conllu", weights="model", tags="ours")["score"] == 1


@pytest.mark.slow
def test_windows_are_ablated_as_tasks_on_workers(toy, cli):
    tags = ["--train-tags", "ours", "--test-tags", "AUTO"]
    options = ["--windows", "2,0", "-o", "w.csv", "--plot", "w.svg", "--workers", 2]
    done = cli("ablate", "trees.conllu", "trees.conllu", *tags, *options)
    assert "grammar: 2 of 2 partitions done" in done.err
    assert pd.read_csv("w.csv")[["window", "accuracy"]].to_numpy().tolist() == [[0, 0.75], [2, 1]]
    assert "Mean entropy" in Path("w.svg").read_text()


@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        ("ours", "nurse|N slept", "cook|N slept", "line 1, does not line up .* token 2 is 'cook'"),
        ("tags only", "NP/N N S", "N S", "it has 3 tags for 4 tokens"),
        ("tags only", "NP/N N S", "NP/N NN S", "line 1, tag 2: .*NN"),
        ("tags only", ".\n", ".\nN\n", "has tags for 97 sentences, and .* has 96"),
    ],
)
def test_tags_that_do_not_fit_the_treebank_are_refused(toy, name, right, wrong, message):
    Path(name).write_text(Path(name).read_text().replace(right, wrong, 1))
    with pytest.raises(cuebank.InputError, match=message):
        cuebank.train_grammar("trees.conllu", "model", tags=name)
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train grammar ours -o m", "has no trees"),
        ("train grammar trees.conllu -o m --relation nsub", "Did you mean 'nsubj'"),
        ("train grammar trees.conllu -o m --window 99", "--window is 99"),
        ("train grammar trees.conllu -o ours --tags ours", "would change the input"),
        ("evaluate supertagger trees.conllu --tagging causal", "--tagging is 'causal'"),
        (
            "evaluate grammar trees.conllu --weights lexical.bin",
            "is a lexical model, where a grammar",
        ),
        ("supertag ours --weights lexical.bin", "is a lexical model, where a supertagger"),
        ("supertag ours --weights trees.conllu", "is not a supertagger model"),
        ("evaluate grammar trees.conllu --weights newer.bin", "has version 99"),
    ],
)
def test_bad_input_gets_one_message(toy, cli, monkeypatch, arguments, message):
    save_toy_lexical("lexical.bin")
    with monkeypatch.context() as patch:
        patch.setitem(weights.FORMATS, "grammar", Format("cuebank-grammar", 99))
        weights.write_model(locate("newer.bin"), "grammar", {}, {})
    assert message in cli(*arguments.split()).refusal()


def test_the_bundled_weights_are_small_and_their_stored_evaluations_are_theirs():
    size = {kind: (BUNDLED / f"{kind}.safetensors").stat().st_size for kind in weights.FORMATS}
    assert size["supertagger"] + size["grammar"] <= 10e6
    assert size["lexical"] <= 25e6
    stored = json.loads((BUNDLED / "lexical-animacy.json").read_text())
    found = cuebank.evaluate_lexical(public("wordnet"))
    assert found["weights_sha256"] == stored["weights_sha256"]
    assert found["score"] == pytest.approx(stored["score"], abs=2e-3)


@pytest.mark.slow
def test_the_bundled_tagger_on_held_out_gold_tags():
    assert cuebank.evaluate_supertagger(public("pmb-ccg/test.conll.gz"))["score"] >= 0.85


@pytest.mark.slow
def test_the_bundled_models_on_the_treebanks_test_set(tmp_path):
    trees = public("ud-english-ewt/en_ewt-ud-test.conllu.xz")
    every_fifth = lzma.decompress(Path(trees).read_bytes()).split(b"\n\n")[::5]
    (sample := tmp_path / "sample.conllu").write_bytes(b"\n\n".join([*every_fifth, b""]))
    assert cuebank.evaluate_supertagger(sample, workers=0)["score"] >= 0.90
    found, stored = cuebank.evaluate_grammar(trees), pd.read_csv(BUNDLED / "grammar-windows.csv")
    assert (found["arcs"], found["score"] >= 0.81) == (1974, True)
    assert found["score"] > stored["accuracy"][2]  # that of the treebank alone
