"""`reading` on single trials and at retrieval sites, with simulated times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading_times import GIVEN, simulated_means
from scipy.special import expit

import cuebank
from cuebank.models.grammar.tree import Node
from cuebank.models.sites.counting import COUNTED, count_distractors
from cuebank.pipeline.report.terminal import render_summary
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.report import report_of
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.weights.trained import find_weights
from cuebank.storage.files import locate

QUICK = {"columns": GIVEN, "mixed_model": False, "lags": 1, "workers": 0}

# Subjects that are six words before their verb, with from none to three distractors, and others.
SUBJECTS = [
    "The/DET/2/det man/NOUN/0/nsubj " + between
    for between in (
        "who/PRON/4/nsubj left/VERB/2/acl:relcl so/ADV/6/advmod very/ADV/7/advmod "
        "early/ADV/4/advmod",
        "in/ADP/7/case the/DET/7/det big/ADJ/7/amod old/ADJ/7/amod rooms/NOUN/2/nmod",
        "with/ADP/4/case dogs/NOUN/2/nmod in/ADP/7/case the/DET/7/det park/NOUN/2/nmod",
        "whom/PRON/5/obj she/PRON/5/nsubj gave/VERB/2/acl:relcl boys/NOUN/5/iobj tea/NOUN/5/obj",
        "in/ADP/4/case town/NOUN/2/nmod",
        "",
    )
]


def tree_of(subject):
    cells = [token.split("/") for token in subject.split()]
    verb = len(cells) + 1
    cells = [(word, tag, int(head) or verb, label) for word, tag, head, label in cells]
    cells += [("slept", "VERB", 0, "root")]
    cells += [(word, "ADV", verb, "advmod") for word in ("soundly", "there", "again.")]
    return [Node(word, "", tag, "", "", head, label) for word, tag, head, label in cells]


def test_distractors_are_counted_by_the_cues_that_they_match():
    lexicon, found = find_weights("animacy", None).load(), []
    for tree in map(tree_of, SUBJECTS):
        counts = count_distractors([(tree, range(len(tree)))], len(tree), lexicon)
        found.append([counts[name][-4] for name in COUNTED])
        assert np.isnan(counts[COUNTED[0]][-3:]).all()
    assert found == [
        [6, 0, 0, 0, 0],
        [6, 1, 0, 0, 0],
        [6, 2, 0, 1, 1],
        [6, 3, 1, 2, 2],
        [3, 1, 0, 0, 1],
        [1, 0, 0, 0, 0],
    ]


def write_parse(trees):
    lines = (
        "".join(
            f"{at}\t{node.word}\t_\t{node.upos}\t_\t_\t{node.head}\t{node.relation}\t_\t_\n"
            for at, node in enumerate(tree, 1)
        )
        for tree in trees
    )
    Path("trees.conllu").write_text("\n".join(lines) + "\n")


def read_by(words, readers, random):
    trials = words.merge(pd.DataFrame({"reader": range(readers)}), how="cross")
    noise = random.normal(0, 30, readers)[trials["reader"]] + random.normal(0, 20, len(trials))
    return trials.assign(rt=trials["rt"] + noise)


def test_an_effect_that_only_late_measures_have_is_found_there(cli):
    random = np.random.default_rng(0)
    trials = read_by(simulated_means(texts=4), 12, random).rename(columns={"noise": "late"})
    trials["go_past"] = trials["rt"] + 100 + 20 * trials["late"]
    trials["regressions_out"] = 1 * (random.random(len(trials)) < expit(trials["late"] - 1))
    trials["unrelated"] = random.normal(size=len(trials) // 12).repeat(12)
    cuebank.reading(trials, ["late", "unrelated"], output="out", **QUICK)
    found = pd.read_csv("out/single-trials.csv").set_index(["measure", "predictor"])
    assert (found["p"] < 0.05).tolist() == [True, False, True, False]
    assert found.loc[("go-past", "late"), "mean"] == pytest.approx(20, abs=4)
    assert found.loc[("regressions-out", "late"), "mean"] == pytest.approx(18, abs=4)
    assert found["p"].min() == pytest.approx(4 * found["p_uncorrected"].min(), abs=0)
    page = Path("out/report.html").read_text("utf-8")
    assert "clear effect, of late (longer go-past time and more regressions)." in page
    assert "Single trials: go-past time<" in page
    assert "mean reading time.<" in page
    assert "percentage points" in page
    assert not Path("out/at-sites.csv").exists()


@pytest.mark.parametrize("readers", [0, pytest.param(6, marks=pytest.mark.slow)])
def test_interference_is_found_at_sites_beside_an_effect_of_distance(cli, readers):
    random = np.random.default_rng(0)
    kinds = random.integers(len(SUBJECTS), size=150)
    trees = [tree_of(SUBJECTS[kind]) for kind in kinds]
    write_parse(trees)
    words = pd.DataFrame({"text_id": 1, "word": [node.word for tree in trees for node in tree]})
    words["position"] = words.index + 1
    for name in ("made_up", "frequency", "at_cue", "everywhere"):
        words[name] = random.normal(size=len(words))
    words["rt"] = 300 + 10 * words["everywhere"] + random.normal(0, 5, len(words))
    is_cue = words["word"] == "slept"
    slowing = 25 * np.array([0, 1, 2, 3, 1, 0]) + [80, 80, 80, 80, 10, 0]
    words.loc[is_cue, "rt"] += slowing[kinds]
    table = read_by(words, readers, random) if readers else words
    options = QUICK | {"lags": 0, "parse": "trees.conllu", "single_trials": False}
    cuebank.reading(table, ["everywhere", "at_cue"], output="out", at_sites=True, **options)

    found = pd.read_csv("out/at-sites.csv").set_index("predictor")
    assert found.loc["intervening nouns", "mean"] == pytest.approx(25, abs=6)
    assert found.loc["everywhere", "mean"] == pytest.approx(10, abs=6)
    assert found.index[found["p"] < 0.05].tolist() == ["intervening nouns", "everywhere"]
    sites = pd.read_parquet("out/corpora/times/sites.parquet")
    assert (sites["word"] == "slept").sum() == len(trees)
    page = Path("out/report.html").read_text("utf-8")
    assert "intervening nouns (slower reading)" in page
    assert not Path("out/single-trials.csv").exists()


def sentences_as_texts(trees, random):
    write_parse(trees)
    rows = [(n, at, node.word) for n, tree in enumerate(trees) for at, node in enumerate(tree, 1)]
    words = pd.DataFrame(rows, columns=["text_id", "position", "word"])
    words[["made_up", "frequency", "other"]] = random.normal(size=(len(words), 3))
    words["width"] = random.integers(1, 9, len(words))
    return words.assign(rt=random.normal(300, 5, len(words)))


def test_early_cues_are_used_and_distractors_are_tested_on_late_measures(cli):
    random = np.random.default_rng(0)
    kinds = random.integers(len(SUBJECTS), size=150)
    words = sentences_as_texts([tree_of(SUBJECTS[kind]) for kind in kinds], random)
    nouns, is_cue = np.array([0, 1, 2, 3, 1, 0])[kinds], words["word"] == "slept"
    words["nouns"] = is_cue * nouns[words["text_id"]]
    trials = read_by(words, 8, random)
    trials["go_past"] = trials["rt"] + 200 - 40 * trials["nouns"]
    trials["regressions_out"] = 1 * (random.random(len(trials)) < expit(trials["nouns"] - 1))
    options = QUICK | {"lags": 3, "parse": "trees.conllu", "single_trials": False}
    options["columns"] = GIVEN | {"length": "width"}  # six sentences' letters would give them away
    cuebank.reading(trials, "other", output="out", at_sites=True, **options)

    found = pd.read_csv("out/at-sites.csv").set_index(["predictor", "measure"])
    assert set(found["sites"]) == {150 + np.isin(kinds, [0, 3]).sum()}  # with relative clauses
    assert set(found["sites_with_distractor"]) == {np.count_nonzero(nouns)}
    late = found.loc["intervening nouns"].loc[["go-past", "regressions-out"]]
    assert late["p"].max() < 0.05
    assert late["mean_at_word"].tolist() == pytest.approx([-40, 22], abs=12)
    assert late["bound_total"].tolist() == [-late["lower"].iloc[0], late["upper"].iloc[1]]
    assert (late["detectable"] < late["bound"]).all()


def test_texts_without_a_site_allow_no_test(cli):
    tree = [Node(f"word{at}", "", "NOUN", "", "", int(at > 1), "dep") for at in range(1, 9)]
    words = sentences_as_texts([tree] * 30, np.random.default_rng(0))
    cuebank.reading(words, "other", output="out", at_sites=True, parse="trees.conllu", **QUICK)
    assert "the texts allow no test" in Path("out/report.html").read_text("utf-8")


def test_sites_are_refused_in_a_language_that_the_parser_does_not_know():
    words = simulated_means(texts=4)
    german = "Der Hund, den wir nicht gesehen haben, ist auch schon wieder weggelaufen."
    words["word"] = np.resize(german.split(), len(words))
    with pytest.raises(cuebank.InputError, match="finds no sites, since the texts are not English"):
        cuebank.reading(words, "noise", at_sites=True, **QUICK)


@pytest.mark.slow
def test_the_terminal_and_the_report_name_the_columns_that_were_not_read(tmp_path):
    trials = read_by(simulated_means(), 2, np.random.default_rng(0))
    trials = trials.drop(columns=["planted", "noise"]).rename(columns={"rt": "FFD"})
    others = ["RRT", *(f"extra_{number}" for number in range(149))]
    trials = trials.join(pd.DataFrame(1, trials.index, others))
    options = QUICK | {"columns": GIVEN | {"first_fixation": "FFD"}, "single_trials": False}
    cuebank.reading(trials, "surprisal", output=tmp_path / "study", **options)
    report = report_of(Results.of(ReadingFolder(locate(tmp_path / "study"))))
    (said,) = (line for line in render_summary(report).splitlines() if "'RRT'" in line)
    assert "first-fixation time from 'FFD'" in said
    assert "and 142 more" in said
    assert "--column ROLE=NAME" in said
    assert len(said) < 600
    assert "extra_148" in (tmp_path / "study" / "report.html").read_text("utf-8")
