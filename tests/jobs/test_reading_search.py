import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading_times import GIVEN, simulated_means
from tiny_models import tiny_pair

import cuebank
from cuebank.pipeline.studies.reading import search as searching

JOB = """
[reading]
predictors = ["noise"]
search = ["nae", "manhattan:norm"]
model = '{model}'
lags = 1
"""
CORPUS = '[[corpus]]\nname = "{0}"\npath = "{0}.csv"\ncolumns = {{ surprisal = "made_up" }}\n'


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


@pytest.mark.slow
def test_a_planted_head_is_found_and_carried_to_other_corpora(cli, model):
    times = simulated_means(texts=20, sentences=3)
    head = cuebank.annotate(times[["text_id", "position", "word"]], "nae@1.2", model=model)
    effect = 20 * (head["nae@1.2"] - head["nae@1.2"].mean()) / head["nae@1.2"].std()
    first, rt = times["text_id"] <= 10, times["rt"] + effect.fillna(0)
    corpora = {
        "one": times.assign(rt=rt)[first],
        "other": times.assign(rt=rt)[~first],
        "reversed": times.assign(rt=2 * times["rt"] - rt)[times["text_id"] <= 6],
    }
    for name, table in corpora.items():
        table.to_csv(f"{name}.csv", index=False)
    Path("job.toml").write_text(JOB.format(model=model) + "".join(map(CORPUS.format, corpora)))
    cli("run", "job.toml", "-o", "out")

    found = pd.read_csv("out/search.csv").query("measure == 'nae' and kind == 'head'")
    assert found["predictor"].tolist() == ["nae@1.2"] * 3
    assert found["held_out"].tolist() == ["texts", "texts", "sentences"]
    assert (found["p"] < 0.05).all()
    assert (found["detectable"] < found["bound"]).all()
    heads = pd.read_csv("out/search-heads.csv").query("corpus == 'one' and measure == 'nae'")
    assert heads.loc[heads["delta_ll"].idxmax(), ["layer", "head"]].tolist() == [1, 2]
    carried = pd.read_csv("out/search-carried.csv").query("source == 'one' and measure == 'nae'")
    carried = carried.query("kind == 'head'").set_index("corpus")
    assert (carried["p"] < 0.05).all()
    assert carried["bound"].tolist() == pytest.approx([23, 23], abs=5)
    assert carried["detectable"].between(1, 15).all()
    assert carried["same_direction"].to_dict() == {"other": True, "reversed": False}
    np.testing.assert_array_equal(carried["shared"], [0, 1])
    assert "nae@1.2" not in pd.read_parquet("out/corpora/one/words.parquet")

    page = Path("out/report.html").read_text("utf-8")
    assert "finds a clear gain on held-out words in one (nae@1.2" in page
    assert "Some corpora share sentences (one and reversed)" in page
    shutil.copytree("out", "moved", ignore=shutil.ignore_patterns("report.html", ".cuebank"))
    cli("report", "moved")
    assert Path("moved/report.html").read_text("utf-8") == page


def test_a_search_that_finds_nothing_says_so_and_is_in_the_methods(tmp_path, model):
    times = simulated_means(texts=2, sentences=25)
    cuebank.reading(times, "noise", search="nae", columns=GIVEN, model=model, output=tmp_path)
    found = pd.read_csv(tmp_path / "search.csv")
    assert (found["p"] > 0.05).all()
    assert found[["held_out", "units"]].to_numpy().tolist() == [["passages", 40]] * 2
    assert "finds no head, and no mix of heads" in (tmp_path / "report.html").read_text("utf-8")
    cuebank.export(tmp_path)
    methods = " ".join((tmp_path / "export/methods.txt").read_text("utf-8").split())
    assert "We searched nae at all 8 heads" in methods


@pytest.mark.parametrize(
    ("searched", "message"),
    [
        ("nea", "Did you mean 'nae'"),
        ("nae@11", "without any heads"),
        ("surprisal", "takes a measure of attention"),
        ("nae:nrom", "no weighting 'nrom'"),
        ("nae", "has 32 columns, and the limit is 30"),
    ],
)
def test_a_search_that_cannot_be_done_is_refused(cli, model, monkeypatch, searched, message):
    monkeypatch.setattr(searching, "MOST_COLUMNS", 30)
    simulated_means().to_csv("times.csv", index=False)
    options = ["-p", "noise", "--search", searched, "--model", model, "-o", "out"]
    assert message in cli("reading", "times.csv", *options).refusal()
    assert not Path("out").exists()


def test_a_head_that_is_named_twice_is_tested_once(cli, model):
    options = {"model": model, "columns": GIVEN, "lags": 0, "workers": 0}
    gains = cuebank.reading(simulated_means(texts=3), ["nae@each", "nae@1.2"], **options)
    assert gains["predictor"].tolist().count("nae@1.2") == 1
