import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy_lexical import CONTEXTS, WORDS, save_toy_lexical

import cuebank
from cuebank.pipeline.weights.trained import BUNDLED

RATINGS = "verb,subject,rating\nsang,choir,7\nsang,nurse,5\nsang,gate,1\nsang,blicket,4\n"


@pytest.fixture
def toy(cli):
    Path("ratings.csv").write_text(RATINGS)
    return save_toy_lexical(Path("toy/model.safetensors")).parent


def test_evaluate_writes_flat_json_with_score_and_coverage(cli, toy):
    command = ["evaluate", "lexical", "ratings.csv", "--relation", "nsubj", "--weights", toy]
    done = cli(*command, "-o", "result.json", "--details", "pairs.csv")
    assert (done.status, done.out) == (0, "")
    assert "3 of 4 pairs" in done.err
    result = json.loads(Path("result.json").read_text())
    assert (result["score"], result["coverage"]) == (pytest.approx(1), 0.75)
    assert not any(isinstance(value, dict | list) for value in result.values())
    np.testing.assert_array_equal(pd.read_csv("pairs.csv")["model"], [3, 2, -1, np.nan])
    assert json.loads(cli(*command).out).keys() == result.keys()
    assert cuebank.evaluate_lexical("ratings.csv", weights=toy)["score"] == result["score"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ratings.csv", "-o", "result.csv"], "ends in .json"),
        (["ratings.csv", "--details", "ratings.csv"], "would change the input"),
        (["ratings.csv", "--plot", "figure.svg"], "draws the animacy probe"),
        (["ratings.csv", "--relation", "iobj"], "no relation 'iobj'"),
        (["ratings.csv", "--column", "agent=subject"], "cannot play the role 'agent'"),
        (["ratings.csv", "--column", "noun=subject"], "or noun and animacy"),
        (["absent.csv"], "Cannot read"),
    ],
)
def test_evaluate_refuses_and_loses_nothing(cli, toy, arguments, message):
    assert message in cli("evaluate", "lexical", *arguments, "--weights", toy).refusal()
    assert Path("ratings.csv").read_text() == RATINGS


def test_subjects_and_neighbours(cli, toy):
    def listed(*arguments):
        lines = cli("lexical", *arguments, "--weights", f"lexical={toy}").out.splitlines()
        return [line.partition(",")[0] for line in lines[1:]]

    assert listed("subjects", "Sang") == ["choir", "nurse", "gate"]
    assert listed("subjects", "sang", "--relation", "obj", "--by", "score", "--top", 1) == ["gate"]
    assert listed("neighbours", "sang") == ["hummed", "rusted"]
    assert "does not know" in cli("lexical", "subjects", "gorped", "--weights", toy).refusal()


@pytest.mark.parametrize(("side", "expected"), [("words", WORDS), ("contexts", CONTEXTS)])
def test_gensim_reads_the_export_exactly(cli, toy, side, expected):
    models = pytest.importorskip("gensim.models")
    assert (
        cli("lexical", "export", "-o", "out.txt", "--vectors", side, "--weights", toy).status == 0
    )
    read = models.KeyedVectors.load_word2vec_format("out.txt")
    assert read.index_to_key == list(expected)
    np.testing.assert_array_equal(read.vectors, np.float32(list(expected.values())))


def test_export_does_not_overwrite_a_model(cli, toy):
    done = cli("lexical", "export", "-o", toy / "model.safetensors", "--weights", toy)
    assert "ends in .txt or .vec" in done.refusal()


def test_a_shrunk_model_fits_its_size_and_scores_nearly_alike(cli, tmp_path):
    cli(
        "lexical",
        "shrink",
        BUNDLED / "lexical.safetensors",
        "-o",
        "s.safetensors",
        "--megabytes",
        2,
    )
    assert 1.9e6 < (tmp_path / "s.safetensors").stat().st_size <= 2e6
    small, whole = (cuebank.subjects("wrote", top=2, weights=w) for w in ("s.safetensors", None))
    assert small["word"].tolist() == whole["word"].tolist()
    assert small["score"].tolist() == pytest.approx(whole["score"].tolist(), abs=0.1)
