import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from items import few_items, yue_hale_items
from pages import explorer_data
from scipy.special import logit
from toy_treebank import TAG_FORMATS

import cuebank
from cuebank.models.retrieval.measures import MEASURES

pytestmark = pytest.mark.filterwarnings("ignore:.*has no trained vector")

SENTENCE = "The {target:nurse's} friend, near the {distractor:gate}, didn't {cue:sing}."
LINE = (
    r"The|NP/N nurse|N 's|(NP/N)\NP friend|N ,|, near|(NP\NP)/NP the|NP/N gate|N ,|, "
    r"did|(S[dcl]\NP)/(S[b]\NP) n't|(S\NP)\(S\NP) sing|S[b]\NP .|."
)
TAGGED = [item.split("|") for item in LINE.split()]


@pytest.fixture
def one_item(cli):
    pd.DataFrame({"sentence": [SENTENCE]}).to_csv("item.csv", index=False)


@pytest.mark.parametrize(
    "retriever", ["grammar", "mixed", "uniform", "recency", "actr", "agreement", "mixed:obj"]
)
def test_every_measure_works_on_every_retriever(retriever):
    names = [f"{measure}@{retriever}" for measure in MEASURES]
    names = [name for name in names if "latency" not in name or retriever == "actr"]
    scores = cuebank.score(
        yue_hale_items(2), names, contrast="syntactic", pair_by=["item", "semantic"]
    )
    assert np.isfinite(scores[names]).all(axis=None)
    outcomes = [f"{measure}@{retriever}" for measure in ("correct", "misled", "astray")]
    np.testing.assert_allclose(scores[outcomes].sum(axis=1), 1)


def test_recency_falls_with_distance():
    names = [f"{measure}@recency" for measure in ("first", "target", "previous")]
    scores = cuebank.score(pd.DataFrame({"sentence": ["a {target:b} c {cue:d}"]}), names)
    assert scores[names].iloc[0].tolist() == pytest.approx([2 / 11, 3 / 11, 6 / 11])


@pytest.mark.parametrize(
    ("choices", "alpha", "beta"),
    [({}, 0.4, 0.6), ({"grammar-weight": "1,5", "lexical_weight": 0}, 1.5, 0)],
)
def test_the_mixture_is_of_scores_not_of_probabilities(choices, alpha, beta):
    names = ["relret@grammar", "relret@lexical", "relret@mixed"]
    grammar, lexical, mixed = logit(
        cuebank.score(few_items(), names, choices=choices)[names]
    ).T.to_numpy()
    np.testing.assert_allclose(mixed, alpha * grammar + beta * lexical, atol=1e-5)


def test_only_whole_sentence_tagging_lets_later_words_matter():
    endings = [".", " the race.", " to be admired."]
    items = pd.DataFrame({"sentence": [f"The old horse {{cue:ran}}{end}" for end in endings]})
    whole = cuebank.score(items, "entropy@grammar")["entropy@grammar"]
    prefix = cuebank.score(items, "entropy@grammar", choices={"tagging": "prefix"})
    assert prefix["entropy@grammar"].nunique() == 1 < whole.nunique()


def test_a_first_word_has_nothing_to_retrieve():
    scores = cuebank.score(
        pd.DataFrame({"sentence": ["{cue:Stop}!"]}), ["nae@mixed", "first@recency"]
    )
    assert scores[["nae@mixed", "first@recency"]].isna().all(axis=None)


@pytest.mark.slow
def test_workers_and_a_store_give_the_same_scores(tmp_path):
    cuebank.attend(few_items(), tmp_path / "store")
    here = cuebank.score(few_items(), "relret@mixed")["relret@mixed"]
    there = cuebank.score(tmp_path / "store", "relret@mixed", workers=1)["relret@mixed"]
    np.testing.assert_allclose(here, there)


def test_explain_gives_the_numbers_behind_the_scores(cli, one_item):
    table = pd.read_csv(io.StringIO(cli("explain", SENTENCE, "--plot", "why.svg").out))
    names = ["grammar", "lexical", "agreement", "mixed"]
    scores = cuebank.score("item.csv", [f"distractor@{name}" for name in names])
    gate = table.set_index("word").loc["gate,"]
    for name in names:
        assert gate[f"{name}_probability"] == pytest.approx(
            scores[f"distractor@{name}"][0], abs=1e-4
        )
    assert gate["window"] == r"(NP\NP)/NP NP/N N"
    assert table["window"][0] == "<START> <START> NP/N"
    assert gate["tag_pairs"].count(" × ") == 3
    assert "gate, (distractor)" in Path("why.svg").read_text("utf-8")


def test_the_tag_pairs_add_up_to_the_syntactic_score(monkeypatch):
    monkeypatch.setattr("cuebank.models.retrieval.explanation.PAIRS", 9)
    row = cuebank.explain("The dog near the gate sang", "sang").iloc[1]
    terms = [float(pair.split(" = ")[1]) for pair in row["tag_pairs"].split("; ")]
    assert sum(terms) == pytest.approx(row["grammar_score"], abs=0.05)
    assert list(map(abs, terms)) == sorted(map(abs, terms), reverse=True)


@pytest.mark.parametrize("name", TAG_FORMATS)
def test_imported_tags_stand_on_the_right_words(one_item, name):
    Path("tags").write_text(TAG_FORMATS[name]([TAGGED]).replace("NP/N N (", "NP[nb]/N N ("))
    table = cuebank.explain(SENTENCE, tags="tags")
    hosts = [0, 1, 3, 5, 6, 7, 9, 11]
    assert table["supertag"].tolist() == [TAGGED[host][1] for host in hosts]
    scores = cuebank.score("item.csv", "target@grammar", tags="tags")
    assert scores["target@grammar"][0] == pytest.approx(table["grammar_probability"][1])
    assert scores.attrs["cuebank"]["weights"][0]["kind"] == "grammar"


@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        ("ours", "gate|", "door|", "word 6 is 'gate,', but the tagged words go on 'door"),
        ("tags only", "NP/N N ", "N ", "12 tags do not fit the 8 words, which are 13 tokens"),
        ("tags only", "NP/N N (NP/N)\\NP N , ", "", "its 8 tags do not fit the 8 words"),
        ("ours", "gate|N", "gate|NOUN", "tags, line 1, tag 8: "),
        ("ours", "gate|N", "gate|(PP/PP)/((N/N)/S[q])", "does not know the category (PP/PP)/"),
        ("ours", "\n", "\nYes|S\n", "has tags for 2 sentences"),
    ],
)
def test_tags_that_do_not_fit_the_stimuli_are_refused(cli, one_item, name, right, wrong, message):
    Path("tags").write_text(TAG_FORMATS[name]([TAGGED]).replace(right, wrong, 1))
    assert message in cli("score", "item.csv", "-p", "relret@grammar", "--tags", "tags").refusal()


def test_the_taggers_own_output_for_a_table_gives_the_same_scores(one_item):
    cuebank.supertag("item.csv", output="tags.txt")
    bundled, imported = (
        cuebank.score("item.csv", "target@grammar", tags=t) for t in (None, "tags.txt")
    )
    pd.testing.assert_frame_equal(bundled, imported)


def test_a_job_takes_imported_tags_and_explains_without_a_language_model(one_item):
    Path("tags").write_text(TAG_FORMATS["AUTO"]([TAGGED]))
    job = '[stimuli]\npath = "item.csv"\ntags = "tags"\n[score]\npredictors = "relret@mixed"'
    Path("job.toml").write_text(job)
    data = explorer_data(Path(cuebank.run("job.toml").attrs["report"]))
    assert data["heads"] == 0
    assert data["sentences"][0]["why"][-1][0].endswith(r"(S\NP)\(S\NP) S[b]\NP")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["The dog sang"], "no cue is given"),
        (["The dog sang", "--cue", "The"], "nothing to retrieve"),
        (["The dog sang", "--cue", "sing"], "Did you mean 'sang'"),
        (["The dog {cue:sang}", "--set", "grammar_weight=nan"], "Give a number from 0"),
    ],
)
def test_explain_refuses_with_one_message(cli, arguments, message):
    assert message in cli("explain", *arguments).refusal()
