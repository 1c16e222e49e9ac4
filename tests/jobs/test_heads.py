import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from items import few_items, parker_items
from oracle import at_cue
from public_data import public
from reading_times import GIVEN, simulated_means
from tiny_models import tiny_pair
from toy_treebank import TREES, conllu

import cuebank
from cuebank.pipeline.studies.stimuli.folder import RunFolder
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.studies.stimuli.spreads import word_weights
from cuebank.storage.files import locate

ODD = [  # a subtype, words of several pieces, and a subject after its verb, which does not count
    [
        ("Yesterday", "NOUN", "NN", 4, "obl"),
        ("kiosks", "NOUN", "NNS", 4, "nsubj:pass"),
        ("were", "AUX", "VBD", 4, "aux"),
        ("vandalised", "VERB", "VBN", 0, "root"),
    ],
    [("Said", "VERB", "VBD", 0, "root"), ("she", "PRON", "PRP", 1, "nsubj")],
]
BANK = [*TREES[:7], *ODD]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return tiny_pair(tmp_path_factory)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    (file := tmp_path_factory.mktemp("bank") / "toy.conllu").write_text(conllu(BANK))
    return file


@pytest.fixture
def saved(models, bank, tmp_path, monkeypatch):
    """The heads that `Subjects.json` holds, as a list."""
    monkeypatch.chdir(tmp_path)
    with pytest.warns(cuebank.CuebankWarning, match="no better than a fixed offset"):
        table = cuebank.heads(bank, model=models[0], save="Subjects.json", top=5)
    best = table.nlargest(5, "accuracy")
    return ",".join(best["layer"].astype(str) + "." + best["head"].astype(str))


@pytest.mark.parametrize("family", [0, 1], ids=["gpt2", "llama"])
def test_accuracies_are_those_of_a_plain_loop(models, bank, family, monkeypatch):
    monkeypatch.setattr("cuebank.pipeline.commands.heads.stage.PARTITION_TOKENS", 12)
    right = [
        at_cue([t[0] for t in tree[: token[3]]], models[family])[0][..., :-1].argmax(-1) == place
        for tree in BANK
        for place, token in enumerate(tree)
        if token[4].startswith("nsubj") and place < token[3]
    ]
    table = cuebank.heads(bank, "nsubj", model=models[family])
    np.testing.assert_allclose(table["accuracy"], np.mean(right, axis=0).ravel())
    assert table["accuracy"].nunique() > 1
    assert table.attrs["cuebank"]["arcs"] == 8
    assert table.attrs["cuebank"]["baseline"] == {"offset": -1, "accuracy": 4 / 8}


def test_head_4_3_is_among_the_three_best_for_subjects_in_ewt(cli):
    """On every tenth sentence of the test set."""
    text = lzma.decompress(public("ud-english-ewt/en_ewt-ud-test.conllu.xz").read_bytes()).decode()
    Path("ewt.conllu").write_text("\n\n".join(text.split("\n\n")[::10]), "utf-8")
    done = cli("heads", "ewt.conllu", "--relation", "nsubj", "-o", "out.csv", "--plot", "map.svg")
    table = pd.read_csv("out.csv")
    assert (list(table), len(table)) == (["layer", "head", "accuracy"], 144)
    assert (4, 3) in table.set_index(["layer", "head"])["accuracy"].nlargest(3).index
    assert "best fixed offset" in done.err
    assert "nsubj arcs" in Path("map.svg").read_text("utf-8")


def test_saved_heads_stand_for_their_list_in_every_command(saved, models):
    model, items = models[0], few_items()
    for weighting in ("", ":norm"):
        names = [f"entropy@{heads}{weighting}" for heads in ("Subjects.json", saved)]
        for command in (cuebank.score, cuebank.annotate):
            table = command(items, names, model=model)
            np.testing.assert_array_equal(table[names[0]], table[names[1]])
    cuebank.attend(items, "store", model=model, heads="Subjects.json")
    assert cuebank.query("store", 1, "Subjects.json").equals(cuebank.query("store", 1, saved))
    stored = cuebank.score("store", "target@Subjects.json").iloc[:, -1]
    np.testing.assert_allclose(
        stored, cuebank.score(items, f"target@{saved}", model=model).iloc[:, -1], atol=1e-6
    )
    times, names = simulated_means(texts=2), ["nae@Subjects.json", f"nae@{saved}"]
    gains = cuebank.reading(times, names, model=model, columns=GIVEN)["delta_ll"]
    assert gains[0] == pytest.approx(gains[1])


def test_a_job_finds_saved_heads_beside_its_file(saved, models):
    Path("study").mkdir()
    shutil.move("Subjects.json", "study")
    parker_items(1).to_csv("study/items.csv", index=False)
    Path("study/job.toml").write_text(
        f'[stimuli]\npath = "items.csv"\n[score]\nmodel = "{models[0]}"\n'
        f'predictors = ["target@Subjects.json", "target@{saved}"]\n'
        '[[report.positions]]\nname = "where"\nretriever = "Subjects.json"\n'
    )
    cuebank.run("study/job.toml", output="run")
    scores = pd.read_csv("run/scores.csv")
    np.testing.assert_array_equal(scores["target@Subjects.json"], scores[f"target@{saved}"])
    Path("study/Subjects.json").unlink()
    cuebank.report("run")
    assert Path("run/figures/where.svg").exists()


def test_a_figure_of_positions_shows_the_weights_of_the_named_head(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parker_items(1).to_csv("items.csv", index=False)
    Path("job.toml").write_text(
        f'[stimuli]\npath = "items.csv"\n[score]\nmodel = "{models[0]}"\n'
        'predictors = ["target@1.2"]\n'
    )
    cuebank.run("job.toml", output="run")
    results = Results.of(RunFolder(locate("run")))
    weights = word_weights(results, "1.2")
    shown = [weights[row][sentence.roles["target"]] for row, sentence in results.sentences.items()]
    np.testing.assert_allclose(shown, pd.read_csv("run/scores.csv")["target@1.2"], atol=1e-6)


def test_a_changed_file_is_not_served_old_results_and_reaches_workers(saved, models):
    name, items, model = "target@Subjects.json", few_items(), models[0]
    before = cuebank.score(items, name, model=model, output="scores.csv")[name]
    document = json.loads(Path("Subjects.json").read_text())
    Path("Subjects.json").write_text(json.dumps(document | {"heads": [{"layer": 1, "head": 2}]}))
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        after = cuebank.score(items, name, model=model, output="scores.csv", scheduler=address)
    np.testing.assert_allclose(
        after[name], cuebank.score(items, "target@1.2", model=model).iloc[:, -1]
    )
    assert not np.allclose(after[name], before)
    assert after.attrs["cuebank"]["saved_heads"] == {"Subjects.json": "1.2"}


def test_heads_of_another_model_or_a_damaged_file_are_refused(saved, models, cli):
    few_items().to_csv("items.csv", index=False)
    score = ("score", "items.csv", "-p", "target@Subjects.json", "--model")
    assert "mean nothing for" in cli(*score, models[1]).refusal()
    document = json.loads(Path("Subjects.json").read_text())
    for content, message in [
        (json.dumps(document | {"version": 2}), "Upgrade cuebank"),
        (json.dumps(document | {"heads": [{"layer": 1, "head": 1.5}]}), "heads #1 head"),
        (json.dumps(document | {"heads": []}), "at least 1"),
        ("4.3, 3.6", "line 1: it is not JSON"),
    ]:
        Path("Subjects.json").write_text(content)
        assert message in cli(*score, models[0]).refusal()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--relation", "nsubjj"], "Did you mean 'nsubj'"),
        (["--relation", "nmod"], "comes before its head"),
        (["--save", "heads.txt"], "ends in .json"),
        (["--save", "mine.json"], "something other than heads"),
        (["--plot", "map.jpg"], ".svg, .png or .pdf"),
        (["--top", "0"], "--top"),
    ],
)
def test_refusals(cli, bank, arguments, message):
    Path("mine.json").write_text("{}")
    assert message in cli("heads", bank, *arguments).refusal()
