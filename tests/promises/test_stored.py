"""The second promise: what a release stored still opens, in a folder that has been moved.

The archives in stored/ come from write_stored.py, and are never changed. Each example is read,
verified, and given again as the output of the command that made it.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xarray as xr
from pytest import approx  # noqa: PT013
from stored_examples import ARCHIVES, WRITTEN_IN, call, copy_example, members

import cuebank
from cuebank.models.regression.arviz_import import import_arviz
from cuebank.pipeline.parsed import read_parsed
from cuebank.pipeline.weights.lexical import load_lexical
from cuebank.storage.corpus import open_corpus
from cuebank.storage.files import locate
from cuebank.storage.service.attempts import Attempts
from cuebank.storage.service.history import History
from cuebank.storage.service.profiles import find_profile
from cuebank.storage.sources.chunks import read_chunk

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

ON_TARGET = [0.74345, 0.89663, 0.90242, 0.91577, 0.54030, 0.79055, 0.82522, 0.86451]  # head 4.3


def each(name):
    """Runs a test for every archive that has the example, with a copy of it as `example`."""
    found = {archive.name: (archive, name) for archive in ARCHIVES if name in members(archive)}
    assert found
    return pytest.mark.parametrize("example", found.values(), ids=list(found), indirect=True)


@pytest.fixture
def example(request, unpacked, tmp_path, monkeypatch):
    archive, name = request.param
    copy_example(unpacked[archive], name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return Path(name)


def assert_whole(output):
    faults = call("verify", output)
    assert faults.to_dict("records") == []
    assert faults.attrs["cuebank"]["files"] > 0


@each("scores")
def test_scores(example):
    assert_whole(file := example / "scores.parquet")
    stored = pd.read_parquet(file)
    again = call("score", "items.csv", ["relret@recency", "length"], output=file)
    assert (
        stored["relret@recency"].tolist() == again["relret@recency"].tolist() == approx([0.25] * 8)
    )
    assert call("check_design", file).attrs["conditions"] == ["number"]


@each("annotations")
def test_annotations(example):
    assert_whole(file := example / "words.csv")
    expected = approx([np.nan, 1, 2 / 3, np.nan, 1], nan_ok=True)
    assert pd.read_csv(file)["previous@recency"].tolist() == expected
    again = call("annotate", "texts.txt", "previous@recency", output=file)
    assert again["previous@recency"].tolist() == expected


@each("trials")
def test_trials(example):
    assert_whole(file := example / "trials.csv")
    stored, again = call("trials", file), call("trials", example / "1.dat", output=file)
    assert stored["rt"].tolist() == again["rt"].tolist() == [300, 301, 302]


@each("store")
def test_store(example):
    assert_whole(example)
    plain = xr.open_zarr(example).load()
    plain = plain.isel(token=plain["text"] > 0)
    assert plain["word"].values[:5].tolist() == ["The", "nurse", "near", "it", "is"]
    np.testing.assert_allclose(plain["attention"].sum("lag") + plain["start_attention"], 1, 1e-5)
    rows = call("query", example, 1, "4.3").set_index(["query", "key"])
    assert rows.loc[(5, 2), "attention"] == approx(plain["attention"][4, 0, 3, 3].item())
    names, choices = ["target@4.3", "surprisal"], {"start_token": True}
    fresh = cuebank.score("items.csv", names, choices=choices)[names]
    np.testing.assert_allclose(cuebank.score(example, names)[names], fresh, rtol=1e-3)
    again = call("attend", "items.csv", example, heads="4", choices=choices)
    np.testing.assert_allclose(again["surprisal"][:40], plain["surprisal"], rtol=1e-3)


@each("fit")
def test_fit(example):
    assert_whole(example)
    draws = import_arviz().from_netcdf(example / "draws.nc").posterior
    assert np.diff(draws["condition_mean"].mean(["chain", "draw"])) == approx([1.99618], abs=1e-5)
    table = pd.read_parquet(example / "data.parquet")
    again = call("fit", table, "y ~ condition + (1|item)", output=example, chains=2, draws=200)
    assert again.set_index("term")["mean"]["condition[b]"] == approx(2, abs=0.05)


@each("fit")
def test_a_stored_fit_can_be_checked_compared_and_taken_as_a_pilot(example):
    assert "figures/posterior-predictive.pdf" in set(call("export", example)["file"])
    by_rows, by_items = (
        call("loo", example),
        call("loo(folds)", example, folds="item", fold_count=2),
    )
    assert by_rows["elpd"][0] > by_items["elpd"][0] > -5
    found = call("power", example, "condition", 1, items=[6, 24], simulations=20)
    assert found["power"].tolist() == [1, 1]


@each("loo")
def test_loo(example):
    assert_whole(example)
    assert pd.read_csv(example / "loo.csv")["elpd"][0] == approx(
        pd.read_csv(example / "pointwise.csv")["elpd"].sum()
    )


@each("power")
def test_power(example):
    assert_whole(example)
    assert pd.read_csv(example / "power.csv")["items"].tolist() == [6, 12]


@each("studies")
def test_a_run_and_the_demos_folder(example):
    assert_whole(run := example / "first")
    (verdict,) = call("report(studies)", example).to_dict("records")
    assert (verdict["study"], verdict["verdict"]) == ("first", "inconclusive")
    assert (verdict["mean"], verdict["lower"]) == approx((0.11674, -0.06832), abs=1e-5)
    assert "leaves the target more attention" in (example / "report.html").read_text("utf-8")
    scores = cuebank.score(run / "attention.zarr", "target@4.3")
    assert scores["target@4.3"].tolist() == approx(ON_TARGET, abs=1e-5)
    call("export", run, output="paper")
    assert pd.read_csv("paper/data/scores.csv")["sentence"].size == len(ON_TARGET)
    again = call("run(study)", run / "job-as-given.toml", output=run, data=".")
    assert again["mean"][0] == approx(verdict["mean"], abs=0.05)


@each("export")
def test_export(example, unpacked, request):
    assert_whole(example)
    (example / "methods.txt").write_text("Edited.")
    run = unpacked[request.node.callspec.params["example"][0]] / "studies/first"
    with pytest.raises(cuebank.InputError, match=r"not as cuebank wrote it: methods.txt\. Move"):
        cuebank.export(run, output=example)


@each("reading")
def test_reading(example):
    assert_whole(example)
    assert call("report(reading)", example)["delta_ll"].tolist() == approx([2.99057], abs=1e-5)
    assert "no term for word position" in (example / "report.html").read_text("utf-8")
    job = example / "job-as-given.toml"
    assert cuebank.run(job, output=example, data=".", dry_run=True)["command"].tolist() == ["run"]


@each("compare")
def test_compare(example):
    assert_whole(example)
    ranking = call("report(compare)", example)
    assert ranking[["predictor", "direction"]].to_numpy().tolist() == [["planted", "slower"]]
    assert "slower in plural than in singular" in (example / "report.html").read_text("utf-8")
    assert "methods.txt" in call("export", example)["file"].tolist()


@each("corpus")
def test_corpus(example):
    assert_whole(example)
    tokens = pq.read_table(example).to_pandas()
    first = tokens[["word", "head", "relation"]][:3].to_numpy().tolist()
    assert first == [["The", 2, "det"], ["nurse", 3, "nsubj"], ["slept", 0, "root"]]
    corpus = open_corpus(example)
    assert next(read_parsed(corpus.root, corpus.parts[0])).texts()[0].as_py() == "The nurse slept"
    assert corpus.spacing == "restored by rule"
    (chunk,) = example.rglob("*.arrow")
    assert "".join(article.text for article in read_chunk(locate(chunk))).count("nsubj") == 16
    call("parse", "trees.conllu", example)
    assert pq.read_table(example).num_rows == len(tokens) == 72


@each("sites")
def test_sites(example):
    assert_whole(example)
    before = pq.read_table(example)
    assert before.num_rows == 10
    assert call("sites", "corpus", example, sample=10)["count"].tolist()[:3] == [72, 16, 10]
    assert pq.read_table(example) == before


@each("site-store")
def test_site_store(example):
    assert_whole(example)
    assert cuebank.score(example, "target@4.3")["target@4.3"].tolist() == approx(
        ON_TARGET, abs=1e-4
    )
    again = cuebank.attend("items.csv", example, at_cues=True, heads="4.3")
    assert again["attention"].dims == ("site", "layer", "head", "lag")
    assert again["target_attention"].to_numpy().ravel().tolist() == approx(ON_TARGET, abs=1e-4)


@each("atlas")
def test_atlas(example):
    assert_whole(example)
    assert call("report(atlas)", example)["verdict"].tolist() == ["not tested"]


@each("lexical")
def test_lexical(example):
    assert_whole(example)
    found = call("subjects", "slept", weights=example)
    assert sorted(found["word"]) == ["child", "dog", "nurse", "pilot"]
    model = load_lexical(example)
    trained = model.context_vectors[model.context_index["dog/nsubj"]]
    assert trained @ model.word_vectors[model.word_index["slept"]] == approx(-1.17756, abs=1e-4)
    nearest = call("neighbours", "slept", weights=example).iloc[0]
    assert (nearest["word"], nearest["cosine"]) == ("left", approx(0.99722, abs=1e-4))
    ratings = pd.DataFrame({"verb": "slept", "subject": ["dog", "nurse", "pilot", "child"]})
    ratings["rating"] = [4, 3, 1, 2]
    assert call("evaluate_lexical", ratings, weights=example, relation="nsubj")["coverage"] == 1
    options = {"dimensions": 4, "min_count": 1, "epochs": 20, "engine": "cpu"}
    with pytest.raises(cuebank.InputError, match="relative pronouns was pronoun"):
        cuebank.train_lexical("corpus", example, **options)
    history = call("train_lexical", "corpus", example, relative_pronouns="pronoun", **options)
    assert history["loss"].tolist() == approx([2.982], abs=0.01)


@each("supertagger")
def test_supertagger(example):
    assert_whole(example)
    tags = call("supertag", "two-trees.conllu", weights=example)["category"].tolist()
    assert tags[3:] == ["NP/N", "N", r"(NP\NP)/NP", "NP/N", "N", r"S[dcl]\NP"]
    assert call("evaluate_supertagger", "two-trees.conllu", weights=example)["score"] == 1
    options = {"layer": 1, "epochs": 1}
    with pytest.raises(cuebank.InputError, match="settings: epochs was 200, and is now 1"):
        cuebank.train_supertagger("two-trees.conllu", example, **options)
    again = call("train_supertagger", "two-trees.conllu", example, overwrite=True, **options)
    assert again["tokens"] == 9


@each("grammar")
def test_grammar(example):
    assert_whole(example)
    why = call("explain", "The dog near the door slept", "slept", weights={"grammar": example})
    assert (why["window"][0], why["grammar_score"][0]) == (
        "<START> NP/N",
        approx(-0.74887, abs=1e-4),
    )
    again = call("train_grammar", "trees.conllu", example, window=1, relative_pronouns="pronoun")
    assert again["arcs"] == 16


@each("evaluation")
def test_evaluation(example):
    stored = json.loads((file := example / "grammar.json").read_text())
    again = call("evaluate_grammar", "trees.conllu", output=file)
    assert set(stored) <= set(json.loads(file.read_text()))
    assert (stored["score"], stored["arcs"]) == (again["score"], again["arcs"]) == (1, 16)


@each("ablation")
def test_ablation(example):
    stored = pd.read_csv(file := example / "all.csv")
    again = call("ablate", "trees.conllu", "two-trees.conllu", windows=[0, 1], output=file)
    assert stored["accuracy"].tolist() == again["accuracy"].tolist() == [0.75, 0.75]


@each("heads")
def test_heads(example):
    assert_whole(file := example / "heads.csv")
    scores = cuebank.score("items.csv", ["target@heads/best.json", "target@3.6,4.3"])
    assert scores.iloc[:, -1].tolist() == scores.iloc[:, -2].tolist()
    again = call("heads", "trees.conllu", output=file, save=example / "best.json")
    assert again.set_index(["layer", "head"])["accuracy"][4, 3] == 1


@each("intervention")
def test_intervention(example):
    assert_whole(example)
    heads = call("report(intervention)", example)
    assert heads.set_index(["layer", "head"])["when_cut"][4, 3] == approx(-0.48330, abs=1e-5)
    again = call("intervene", "items.csv", "target", "~ number + (1|item)", output=example)
    assert again["carried"].tolist() == approx(heads["carried"].tolist(), abs=1e-4)


@each("robustness")
def test_robustness(example):
    assert_whole(example)
    curve = call("report(robustness)", example)
    assert curve["estimate"][[0, 7]].tolist() == approx([-0.48313, -0.74184], abs=1e-5)
    formula, options = "~ number + (1|item)", {"output": example, "draws": 100}
    again = call("robustness", "items.csv", "surprisal", formula, **options)
    assert again["estimate"].tolist() == approx(curve["estimate"].tolist(), abs=1e-3)


@each("scoreboard")
def test_scoreboard(example):
    assert_whole(example)
    stored = call("report(scoreboard)", example)
    again = cuebank.run(example / "job-as-given.toml", output=example, data=".")
    for board in (stored, again):
        assert board[["predictor", "agrees", "opposite"]].to_numpy().tolist() == [["length", 1, 0]]


@each("stages")
def test_stages_their_history_and_the_accounts_lists(example, monkeypatch):
    for entry in Path("state").rglob("*.json"):  # as if the run were still where it was written
        entry.write_text(entry.read_text().replace(WRITTEN_IN, str(Path.cwd())))
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("state").resolve()))
    assert_whole(example)
    assert call("list_jobs")[["name", "state"]].to_numpy().tolist() == [["stages", "finished"]]
    assert call("list_schedules")["every"].tolist() == ["30 2 * * *"]
    assert [stage["state"] for stage in call("status", example)["stages"]] == ["finished"]
    assert call("logs", example)["message"].iloc[-1] == "Finished."
    assert call("report(stages)", example)["stage"].tolist() == ["baseline"]
    attempts = Attempts(locate(example))
    assert attempts.order(attempts.last_order()).text == Path("stages.toml").read_text()
    assert len(call("run(dry_run)", "stages.toml", output=example, dry_run=True)) == 1
    assert call("schedule", "stages.toml", output=example, dry_run=True)["via"] == "cron"
    assert call("fire", "stages.toml", output=example)["state"] == "finished"
    assert [firing["state"] for firing in History(locate(example)).firings().values()] == [
        "finished"
    ] * 2


@each("clusters")
def test_clusters(example, monkeypatch):
    monkeypatch.setenv("CUEBANK_CLUSTERS", str(example / "clusters.toml"))
    laptop, lab, hpc, cloud = (find_profile(None, n) for n in ("laptop", "lab", "hpc", "cloud"))
    assert (laptop.workers, lab.address, cloud.image) == (2, "tcp://127.0.0.1:8786", "cuebank:cpu")
    assert (hpc.cpu.workers, hpc.cpu.memory, hpc.cpu.seconds) == (8, 4e9, 7200)


@each("data")
def test_data(example):
    listed = call("list_data", cache=example)
    assert listed["name"][listed["path"] != ""].tolist() == ["wikipedia-en-shard"]
