import io
import math
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_lexical import CONTEXTS, WORDS, save_toy_lexical

import cuebank
from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.retrieval.retrievers import RETRIEVERS
from cuebank.pipeline.weights.lexical import load_lexical

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.errors.CuebankWarning")

SENTENCES = [
    "The {target:nurse} by the {distractor:gate} {cue:sang} loudly.",
    "The {target:“Nurse’s”} by the {distractor:gate}, {cue:SANG}!",
    "The {target:nurse} by the {distractor:blicket} {cue:gorped}.",
]
ITEMS = pd.DataFrame({"sentence": SENTENCES})


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return save_toy_lexical(tmp_path_factory.mktemp("toy") / "model.safetensors")


def logistic(difference):
    return 1 / (1 + math.exp(-difference))


@given(
    st.lists(st.sampled_from(["nurse", "gate", "choir", "the", "sang"]), min_size=1, max_size=9),
    st.sampled_from([*WORDS, "gate"]),
)
def test_weights_are_a_softmax_of_dot_products(toy, words, cue):
    head = WORDS.get(cue, WORDS["<UNK>"])
    contexts = [CONTEXTS.get(f"{word}/nsubj", CONTEXTS["<UNK>/nsubj"]) for word in words]
    odds = [math.exp(head[0] * x + head[1] * y) for x, y in contexts]
    found = RETRIEVERS["lexical"].retrieve(
        [*words, cue], {"lexical": Vectors(load_lexical(toy))}, DEFAULT_CONVENTION, None
    )
    assert found.weights.tolist() == pytest.approx([share / sum(odds) for share in odds], rel=1e-5)


def test_scores_and_unknown_words_for_each_row_and_relation(cli, toy):
    ITEMS.to_csv("items.csv", index=False)
    predictors = ["-p", "relret@lexical", "-p", "relret@lexical:dobj"]
    done = cli("score", "items.csv", *predictors, "--weights", f"lexical={toy.parent}")
    scores = pd.read_csv(io.StringIO(done.out), keep_default_na=False)
    assert scores["relret@lexical"].tolist() == pytest.approx(list(map(logistic, [3, 3, 1.0625])))
    assert scores["relret@lexical:dobj"].tolist() == pytest.approx(
        list(map(logistic, [-3, -3, -1]))
    )
    assert scores["unknown_roles@lexical"].tolist() == ["", "", "cue distractor"]
    assert scores["unknown_words@lexical"].tolist()[1:] == [
        "The by the",
        "The by the blicket gorped",
    ]
    assert "knew are cue 66.7%, target 100.0%, distractor 66.7%" in done.err


def test_skipped_rows_and_a_cue_with_nothing_before_it(toy):
    items = pd.DataFrame({"sentence": ["No cue.", "{cue:Sang} it.", "A gate {cue:gorped}."]})
    options = {"weights": {"lexical": toy}, "skip_bad_rows": True}
    scores = cuebank.score(items, "entropy@lexical", **options)
    assert scores["entropy@lexical"].isna().tolist() == [True, True, False]
    assert scores["unknown_roles@lexical"].tolist() == ["", "", "cue"]
    assert scores.attrs["cuebank"]["coverage"] == {"lexical": {"cue": 0.5, "all": 0.5}}
    assert cuebank.score(items[:1].assign(cue="x"), "nae@lexical", **options).shape == (1, 6)


def test_parts_are_reused_only_for_the_same_weights(tmp_path):
    def score():
        scores = cuebank.score(ITEMS, "relret@lexical", output=output, weights={"lexical": file})
        (part,) = tmp_path.glob("out.csv.cuebank/parts/*/*")
        return scores["relret@lexical"][0], part.stat().st_mtime_ns

    file, output = save_toy_lexical(tmp_path / "model.safetensors"), tmp_path / "out.csv"
    assert score() == score()
    save_toy_lexical(file, scale=0.5)
    assert score()[0] == pytest.approx(logistic(3 / 4))


@pytest.mark.parametrize(
    ("predictor", "weights", "message"),
    [
        ("relret@lexical:nsbj", "lexical={}", "no relation 'nsbj'. Did you mean 'nsubj'?"),
        ("relret@lexical:", "lexical={}", "Did you mean 'lexical:nsubj'?"),
        ("relret@uniform:obj", "lexical={}", "Did you mean 'uniform'?"),
        ("relret@lexical", "lexcal={}", "Did you mean 'lexical'?"),
        ("relret@lexical", "{}", "--weights takes KIND=PATH"),
        ("relret@lexical", "lexical=absent", "There is no lexical model at"),
        ("relret@lexical", "lexical=items.csv", "is not a lexical model"),
    ],
)
def test_faults_are_refused_before_anything_is_written(cli, toy, predictor, weights, message):
    ITEMS.to_csv("items.csv", index=False)
    done = cli(
        "score", "items.csv", "-p", predictor, "--weights", weights.format(toy), "-o", "o.csv"
    )
    assert message in done.refusal()
    assert [path.name for path in Path().iterdir()] == ["items.csv"]


def test_a_job_names_its_weights_from_its_own_folder(cli, tmp_path):
    save_toy_lexical(tmp_path / "study" / "mine" / "model.safetensors")
    ITEMS.to_csv("study/items.csv", index=False)
    Path("study/job.toml").write_text(
        '[stimuli]\npath = "items.csv"\n'
        '[score]\npredictors = "relret@lexical"\nweights = { lexical = "mine" }\n'
    )
    assert cli("run", "study/job.toml", "-o", "run").status == 0
    assert pd.read_csv("run/scores.csv")["relret@lexical"][0] == pytest.approx(logistic(3))
    page = Path("run/report.html").read_text("utf-8")
    assert "has no trained vector" in page
    assert "<dt>Lexical" in page

    other = save_toy_lexical(tmp_path / "other.safetensors", scale=0.5)
    assert cli("run", "study/job.toml", "-o", "run", "--weights", f"lexical={other}").status == 0
    assert pd.read_csv("run/scores.csv")["relret@lexical"][0] == pytest.approx(logistic(3 / 4))
