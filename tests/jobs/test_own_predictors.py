"""Measures and retrievers from a user's script."""

import re
import runpy
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from items import few_items, parker_items
from reading_times import GIVEN, simulated_means
from servers import DaskProcesses
from tiny_models import tiny_pair
from toy_treebank import TREES, conllu

import cuebank
from cuebank.jobs.built_in import as_in_a_new_process
from cuebank.models.retrieval.measures import MEASURES
from cuebank.models.retrieval.retrievers import RETRIEVERS

ROOT = Path(__file__).parents[2]
ITEM = pd.DataFrame({"sentence": ["The {target:maps}, near {distractor:it}, {cue:were}."]})


@pytest.fixture(autouse=True)
def fresh_folder_and_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = [(registry, dict(registry)) for registry in (MEASURES, RETRIEVERS)]
    yield
    for registry, entries in before:
        registry.clear()
        registry.update(entries)


@pytest.fixture
def twins():
    """Each does what a built-in one does."""

    @cuebank.measure
    def share(weights, target, distractors):
        whole = weights[target] + weights[distractors].sum()
        value, weights[:] = weights[target] / whole, 0  # no other predictor may notice
        return value

    cuebank.measure(lambda weights: weights[-1], name="Last")
    cuebank.retriever(lambda words: 7 / np.arange(len(words), 0, -1), name="near")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


@pytest.fixture(scope="module")
def lab(tmp_path_factory, private_home):
    """The name of a cluster whose processes cannot import the tests or the examples."""
    processes = DaskProcesses(tmp_path_factory.mktemp("dask"), workers=1)
    (file := private_home / "clusters.toml").write_text(f"[lab]\n{processes.profile}")
    yield "lab"
    file.unlink()
    processes.stop()


def test_they_score_as_their_built_in_twins_do(twins, tiny):
    pairs = {"share@near": "relret@recency", "delta_nae@near": "delta_nae@recency"}
    pairs |= {f"share@{heads}": f"relret@{heads}" for heads in ("1.2", "all", "1:norm", "uniform")}
    scores = cuebank.score(few_items(), [*pairs, *pairs.values()], model=tiny)
    np.testing.assert_allclose(scores[list(pairs)], scores[list(pairs.values())], rtol=1e-6)
    each = cuebank.score(few_items(), "share@each", model=tiny)
    np.testing.assert_allclose(each["share@1.2"], scores["relret@1.2"], rtol=1e-6)


def test_they_annotate_as_their_built_in_twins_do(twins, tiny):
    Path("texts.txt").write_text("The nurse near the nurse slept.\n")
    Path("trees.conllu").write_text(conllu(TREES[1:2]))
    pairs = {"last@all": "previous@all", "last@near": "previous@recency"}
    pairs |= {"share@0": "relret@0", "share@near": "relret@recency"}
    names = [*pairs, *pairs.values()]
    words = cuebank.annotate("texts.txt", names, model=tiny, parse="trees.conllu")
    np.testing.assert_allclose(words[list(pairs)], words[list(pairs.values())], rtol=1e-5)
    assert words["share@near"][5] == pytest.approx(1 / 5)


def test_the_other_functions_take_them(twins):
    times = simulated_means(texts=4)
    gains = cuebank.reading(times, ["last@near", "previous@recency"], columns=GIVEN)
    by_name = gains.set_index("predictor")["delta_ll"]
    assert by_name["last@near"] == pytest.approx(by_name["previous@recency"])
    findings = cuebank.check_design(parker_items(2), predictors="share@near")
    assert findings.isin(["share@recency"]).any(axis=None)


@pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")
def test_a_job_takes_them_and_its_report_outlives_the_script(twins, tiny):
    few_items().to_csv("items.csv", index=False)
    Path("job.toml").write_text(
        f'[stimuli]\npath = "items.csv"\n[score]\nmodel = "{tiny}"\n'
        'predictors = ["share@near", "relret@near", "share@1"]\n'
    )
    cuebank.run("job.toml", output="run")
    assert pd.read_csv("run/scores.csv")["share@near"][0] == pytest.approx(1 / 6)
    with as_in_a_new_process():
        assert "share@near" in Path(cuebank.report("run").attrs["report"]).read_text("utf-8")
        cuebank.export("run", output="paper")
    assert "your own retriever, near" in " ".join(Path("paper/methods.txt").read_text().split())
    with pytest.raises(cuebank.InputError, match="only in the Python process that registered it"):
        cuebank.schedule("job.toml", dry_run=True)


def test_a_retriever_gets_bare_words_and_their_tags():
    seen = []

    @cuebank.retriever
    def spy(words, cue, tags, cue_tag, unused=None):
        seen.append((words, cue, tags, cue_tag))
        return np.zeros(4, int)

    Path("tags.txt").write_text("NP/N N , (NP\\NP)/NP NP , S[dcl]\\NP .\n")
    assert cuebank.score(ITEM, "target@spy", tags="tags.txt")["target@spy"][0] == 0
    tags = ["NP/N", "N", "(NP\\NP)/NP", "NP"]
    assert seen == [(["The", "maps", "near", "it"], "were", tags, "S[dcl]\\NP")]


def test_an_edited_function_is_never_served_from_old_parts():
    for power in (1, 2):
        cuebank.retriever(lambda words, n=power: [len(word) ** n for word in words], name="own")
        cuebank.measure(lambda target, n=power: target * n, name="own")
        one = cuebank.score(ITEM, "relret@own", output="one.csv")["relret@own"][0]
        other = cuebank.score(ITEM, "own@uniform", output="other.csv")["own@uniform"][0]
        assert (one, other) == pytest.approx((4**power / (4**power + 2**power), power))


@pytest.mark.parametrize(
    ("register", "function", "name", "message"),
    [
        (cuebank.measure, lambda weights: 1, "Entropy", "has a measure 'entropy' already"),
        (cuebank.measure, lambda weights: 1, "surprisal", "already"),
        (cuebank.retriever, lambda words: 1, "actr", "has a retriever 'actr' already"),
        (cuebank.retriever, lambda words: 1, "all", "already"),
        (cuebank.retriever, lambda words: 1, "11", "cannot be called '11'"),
        (cuebank.retriever, lambda words: 1, None, "cannot be called '<lambda>'"),
        (cuebank.measure, partial(np.average), None, "Give it a name"),
        (cuebank.measure, "target", None, "takes a function, not 'target'"),
        (cuebank.measure, lambda distractor: 1, "x", "Did you mean 'distractors'"),
        (cuebank.retriever, lambda *words: 1, "x", "at least one of: words, cue"),
    ],
)
def test_a_bad_registration_is_refused(register, function, name, message):
    with pytest.raises(cuebank.InputError, match=message):
        register(function, name=name)


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ([1, 2, 3], "a list of 3"),
        ([1, 2, -3, 4], "the weight -3"),
        ([1, 2, np.nan, 4], "the weight nan"),
        ([1, 2, np.inf, 4], "the weight inf"),
        (list("1234"), "['1', '2', '3', '4']"),
        ([1, [2], 3, 4], "[1, [2], 3, 4]"),
        (None, "None"),
    ],
)
def test_bad_weights_are_refused(answer, shown):
    cuebank.retriever(lambda words: answer, name="own")
    expected = f"Your retriever 'own' returned {shown} for 'The maps, near it, were.'. Return a"
    with pytest.raises(cuebank.InputError, match=re.escape(expected)):
        cuebank.score(ITEM, "target@own", output="out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("answer", [np.nan, -np.inf, np.ones(4), "1", 1j])
def test_a_bad_value_is_refused(answer):
    cuebank.measure(lambda weights: answer, name="own")
    with pytest.raises(cuebank.InputError, match=r"measure 'own' returned .* \[0.25, 0.25,"):
        cuebank.score(ITEM, "own@uniform")


@pytest.mark.parametrize(("answer", "value"), [(None, np.nan), (np.True_, 1), (np.array(2), 2)])
def test_a_measure_may_answer_nothing_or_a_truth(answer, value):
    cuebank.measure(lambda weights: answer, name="own")
    np.testing.assert_equal(cuebank.score(ITEM, "own@uniform")["own@uniform"][0], value)


def test_the_manuals_examples(tiny, monkeypatch):
    few_items().to_csv("items.csv", index=False)
    page, names = (ROOT / "docs/how-to/extending.md").read_text("utf-8"), {}
    monkeypatch.setattr(cuebank, "score", partial(cuebank.score, model=tiny), raising=False)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)).replace("4.3", "1.3"), names)
    assert names["scores"].loc[2, ["margin@nouns", "entropy@nouns"]].tolist() == [0, 1]
    assert cuebank.score(ITEM, "relret@decay50")["relret@decay50"][0] == pytest.approx(1 / 5)


@pytest.mark.parametrize("joins", [False, True], ids=["local workers", "a scheduler"])
def test_the_example_runs_on_workers(joins, request, monkeypatch, capsys):
    script = str(ROOT / "examples/own_predictors.py")
    monkeypatch.setattr(
        sys, "argv", [script, request.getfixturevalue("lab")] if joins else [script]
    )
    runpy.run_path(script, run_name="__main__")
    assert ("Joined tls://" if joins else "Local workers: 2") in capsys.readouterr().err
    expected = [[1 / 2, 300 / 137, 3], [1 / 5, 300 / 137, 18 / 8]]
    np.testing.assert_allclose(pd.read_csv("own-scores.csv").iloc[:, 1:], expected)


def test_workers_need_the_imports_of_a_users_module_but_not_the_module(lab, monkeypatch):
    Path("lab_only.py").write_text("POWER = 2\n")
    Path("lab_models.py").write_text(
        "import cuebank, lab_only\n"
        "def size(word): return {'The': 1, 'maps': 3, 'near': 1, 'it': 1}[word]\n"
        "@cuebank.retriever\n"
        "def sized(words): return [size(word) for word in words]\n"
        "@cuebank.retriever\n"
        "def needy(words): return [lab_only.POWER for word in words]\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    import_module("lab_models")
    score = partial(cuebank.score, scheduler=lab)
    assert score(ITEM, "target@sized")["target@sized"][0] == 0.5
    with pytest.raises(
        cuebank.InputError, match=r"raised KeyError\('hostess'\) in line 2 for 'The"
    ):
        score(few_items(), "target@sized")
    with pytest.raises(cuebank.InputError, match=r"cannot load your .* named 'lab_only'"):
        score(ITEM, "target@needy")
    lock = threading.Lock()
    cuebank.measure(lambda weights: lock.locked(), name="locked")
    with pytest.raises(cuebank.InputError, match="'locked' uses something that cannot be sent"):
        score(ITEM, "locked@uniform")
