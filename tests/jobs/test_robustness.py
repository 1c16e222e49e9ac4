import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from items import few_items, parker_items
from pages import Elements
from tiny_models import tiny_pair

import cuebank
from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.language.reader import Reader
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.models.robustness.agreement import summarise
from cuebank.models.robustness.choices import DEFENSIBLE
from cuebank.pipeline.commands.export.methods import write_methods
from cuebank.pipeline.commands.fit.stage import FitRequest
from cuebank.pipeline.studies.effect import Effect
from cuebank.pipeline.studies.robustness.export import export_parts
from cuebank.pipeline.studies.robustness.folder import CurveFolder
from cuebank.storage.files import locate
from cuebank.storage.tables.files import read_table

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

FORMULA = "~ condition + (1|item)"
RAW = {"case": "keep", "weighting": "raw"}
BY_PIECE = RAW | {"word_value": ["cue", "max"]}
NOUNS = ["pilot", "nurse", "judge", "farmer", "teacher", "lawyer"]
RARE = ["cartwright", "taxidermist", "cartographer", "haberdasher", "ventriloquist", "glassblower"]
VERBS = ["smiled", "laughed", "waited", "left", "slept", "arrived"]


def planted(a, b):
    """Model-written items from two frames."""
    words = list(zip(NOUNS, RARE, VERBS, np.roll(NOUNS, 1), strict=True))
    rows = [
        (item, condition, frame.replace("NOUN", noun).replace("RARE", rare))
        for item, (noun, rare, _, _) in enumerate(words)
        for condition, frame in (("a", a), ("b", b))
    ]
    rows = [
        (i, c, s.replace("VERB", words[i][2]).replace("OTHER", words[i][3])) for i, c, s in rows
    ]
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def uneven():
    """Cues and targets of several pieces, so that every choice matters."""
    items = pd.concat([few_items(), few_items().replace({"The ": "Our ", "A ": "No "}, regex=True)])
    return items.assign(item=[1, 2, 3, 4] * 2, condition=np.repeat(["a", "b"], 4))


def covering(curve, names):
    """A few specifications that between them have every value of every choice."""
    rows = curve.sample(frac=1, random_state=0).to_dict("records")
    left = {(name, row[name]) for row in rows for name in names}
    while left:
        yield (best := max(rows, key=lambda row: len(left & row.items())))
        left -= best.items()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return tiny_pair(tmp_path_factory)


@pytest.fixture
def unchecked(monkeypatch):
    """Leaves out the PyMC fit and the figure, for tests that are about neither."""
    monkeypatch.setattr("cuebank.pipeline.studies.robustness.curve._check", lambda *_: None)
    monkeypatch.setattr("cuebank.pipeline.studies.robustness.report.draw_figures", lambda _: [])


@pytest.mark.parametrize(
    ("predictor", "options"),
    [
        ("relret@1.2", {"heads": "all"}),
        ("entropy@1:norm", {"vary": {"case": "keep", "weighting": "norm"}, "heads": "1"}),
        ("delta_nae@all", {"convention": "oh-schuler", "heads": "all", "vary": BY_PIECE}),
        ("emd@0", {"contrast": "condition", "pair_by": "item", "vary": RAW}),
        ("surprisal", {}),
    ],
)
def test_each_specification_has_the_values_of_a_separate_run(
    models, tmp_path, unchecked, predictor, options
):
    items = uneven().assign(half=["x", "x", "y", "y"] * 2)
    formula = "~ half" if "contrast" in options else FORMULA
    both = models if predictor in ("relret@1.2", "surprisal") else models[:1]
    curve = cuebank.robustness(items, predictor, formula, output=tmp_path, model=both, **options)
    values = pd.read_parquet(tmp_path / "values.parquet").set_index("specification")
    varied = curve.attrs["cuebank"]["choices"]
    shared = {key: value for key, value in options.items() if key not in ("vary", "heads")}
    for row in covering(curve, varied):
        choices = {name: row[name] for name in varied if hasattr(DEFAULT_CONVENTION, name)}
        name, found = row["predictor"], values.loc[row["specification"]]
        scores = cuebank.score(items, name, model=row["model"], choices=choices, **shared)
        np.testing.assert_allclose(found["value"], scores[name][found["row"] - 1], atol=1e-4)
    assert len(found) == (4 if "contrast" in options else 8)
    assert curve["model"].nunique() == len(both)
    assert all(
        curve[name].nunique() == len(levels)
        for name, levels in varied.items()
        if name != "word_value"
    )


def test_choices_that_change_nothing_are_not_counted_and_passes_are_shared(
    models, unchecked, monkeypatch, tmp_path
):
    passes, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda *given: passes.append(1) or read(*given))
    items = planted("the {target:NOUN} then {cue:VERB}", "the {target:NOUN} never {cue:VERB}")
    rescaling = {"head_pooling": "sum", "logarithm": "nats"}
    options = {"model": models[0], "vary": rescaling, "heads": ["0-1", "all"], "output": tmp_path}
    curve = cuebank.robustness(items, "target@1.2", FORMULA, **options)
    # Every word is one lower-case piece, which leaves the start token, heads and weighting.
    assert len(curve) == 2 * 2 * 3
    assert curve["combinations"].tolist() == [2 * 2 * 3 * 2 * 2] * 12
    assert "case, cue_piece, piece_pooling" in curve.attrs["cuebank"]["findings"]["Not counted"]
    assert 2 <= (made := len(passes)) <= 4
    assert cuebank.robustness(items, "target@1.2", FORMULA, **options).equals(curve)
    assert len(passes) == made


def test_no_defensible_choice_that_matters_is_left_out(models, unchecked):
    items = uneven()
    for predictor in ("target@1.2", "manhattan@1.2"):
        few = {"model": models[0], "heads": "1.2", "vary": RAW}
        tried = cuebank.robustness(items, predictor, FORMULA, **few).attrs["cuebank"]["choices"]
        others = {name: levels[-1] for name, levels in DEFENSIBLE.items() if name not in tried}
        plain, changed = (
            cuebank.score(items, predictor, model=models[0], choices={"start_token": "yes", **more})
            for more in ({}, others)
        )
        assert others
        assert plain.equals(changed)


def test_a_planted_real_effect_survives_and_pymc_agrees(cli):
    """Attention goes to an earlier use of the same word, and both conditions are equally long."""
    frame = "A {target:NOUN} saw the {cue:%s}"
    items = planted(frame % "OTHER", frame % "NOUN").replace({"condition": {"b": "b<marquee>"}})
    items.to_csv("items.csv", index=False)
    arguments = ["-p", "target@all", "--formula", FORMULA, "--heads", "0-3", "--draws", 400]
    done = cli("robustness", "items.csv", *arguments, "-o", "out")
    assert "The effect is robust" in done.out
    curve, record = pd.read_csv("out/specifications.csv"), CurveFolder(locate("out")).load()
    assert len(curve) >= 24
    assert (curve["estimate"] > 0).all()
    full = pd.read_csv("out/fit/summary.csv").iloc[1]
    assert curve["estimate"][0] == pytest.approx(full["mean"], abs=0.2 * full["sd"])
    assert (record["check"]["mean"], record["check"]["agrees"]) == (
        pytest.approx(full["mean"]),
        True,
    )

    page = Path("out/report.html").read_text("utf-8")
    assert "marquee" not in {tag for tag, _ in Elements(page).found}
    shutil.copytree("out", "moved", ignore=shutil.ignore_patterns("report.html", ".cuebank"))
    cli("report", "moved")
    assert Path("moved/report.html").read_text("utf-8") == page


def test_an_artefact_of_tokenisation_is_fragile_and_its_choice_is_named(unchecked, tmp_path):
    items = planted("The {target:NOUN} then {cue:VERB}", "The {target:RARE} then {cue:VERB}")
    curve = cuebank.robustness(items, "target@all", FORMULA, vary=RAW, output=tmp_path)
    record = curve.attrs["cuebank"]
    assert curve["clear"][0]
    assert record["verdict"] == "fragile"
    assert record["agree"] == np.mean(curve["estimate"] * curve["estimate"][0] > 0) < 0.8
    assert "reversed by piece_pooling=mean" in record["findings"]["What flips it"]
    mean = pd.read_csv(tmp_path / "choices.csv").set_index("value").loc["mean"]
    by_pooling = curve.pivot(index=["heads", "start_token"], columns="piece_pooling")["estimate"]
    assert mean["flips"] == pytest.approx((by_pooling["sum"] * by_pooling["mean"] < 0).mean())


def test_an_artefact_of_length_survives_the_choices_but_is_called_confounded(models, unchecked):
    items = planted("The NOUN then {cue:VERB}", "The very old and tired NOUN then {cue:VERB}")
    curve = cuebank.robustness(items, "entropy@all", FORMULA, model=models[0], vary=RAW)
    record = curve.attrs["cuebank"]
    assert record["agree"] > 0.9
    assert record["verdict"] == "confounded"
    assert "entropy@uniform" in record["findings"]["Baselines"]


@pytest.mark.parametrize(
    ("predictor", "options"),
    [("surprisal", {}), ("emd@0", {"contrast": "form", "pair_by": ["item", "condition"]})],
)
def test_a_length_confound_is_told_where_no_baseline_can_show_it(
    models, unchecked, tmp_path, predictor, options
):
    items = planted("The NOUN then {cue:VERB}", "The very old NOUN then {cue:VERB}")
    other = items.replace({"The ": "Our "}, regex=True)
    items = pd.concat([items.assign(form="x"), other.assign(form="y")], ignore_index=True)
    options |= {"model": models[0], "vary": {"case": "keep"}, "output": tmp_path}
    findings = cuebank.robustness(items, predictor, FORMULA, **options).attrs["cuebank"]["findings"]
    assert findings["Design"] == "'condition' is confounded with length."
    assert "Baselines" not in findings
    found = pd.read_csv(tmp_path / "design-check.csv").set_index("check")
    assert found.loc["words before the cue", ["difference", "items"]].tolist() == [2, 6]


def test_the_design_check_is_of_the_effects_own_levels_and_unknown_words_are_told(
    unchecked, tmp_path
):
    items = parker_items(4).replace({"pilot": "pliot"}, regex=True)
    options = {"where": {"structure": "ORC"}, "baseline": {"referent": "description"}}
    for level, differs in {"indefinite": False, "name": True}.items():
        with pytest.warns(cuebank.CuebankWarning, match="'lexical' has no trained vector"):
            curve = cuebank.robustness(
                items,
                "relret@lexical",
                "~ referent + (1|item)",
                effect=level,
                output=tmp_path,
                **options,
            )
        design = curve.attrs["cuebank"]["design"]
        assert design["differs_in_length"] == differs
    rows = np.flatnonzero(items["sentence"].str.contains("pliot") & (items["structure"] == "ORC"))
    faults = pd.read_csv(tmp_path / "design-check.csv").query("kind == 'fault'").set_index("check")
    assert faults.loc["unknown words", "rows"] == " ".join(map(str, rows + 1))
    assert "missing cell" not in faults.index
    values = pd.read_parquet(tmp_path / "values.parquet").set_index("row")
    assert "target" in values.loc[1, "unknown_roles@lexical"]
    methods = write_methods(export_parts(locate(tmp_path))).text
    assert "not depend on it. They also differ in distance and in unknown words." in methods


@pytest.mark.parametrize(
    ("baseline", "verdict"), [(-1, "robust"), (-2, "confounded"), (3, "robust")]
)
def test_a_baseline_confounds_only_from_half_of_the_effect(baseline, verdict):
    curve = pd.DataFrame({"estimate": [-4, -3], "agrees": True, "clear": True})
    baselines = pd.DataFrame({"predictor": ["target@uniform"], "estimate": baseline})
    assert summarise(curve, baselines)["verdict"] == verdict


@pytest.mark.parametrize(
    ("term", "coding", "scope"),
    [
        ("condition", {}, ["half is x"]),
        ("condition", {"half": "sum"}, []),
        ("condition[b]:half[y]", {}, []),
    ],
)
def test_a_simple_effect_says_where_it_holds(term, coding, scope):
    table = read_table(uneven().assign(half=["x", "y"] * 4), [])
    request = FitRequest(Specification("y ~ condition * half", coding=coding), Sampling())
    assert Effect.of(table, request, term).scope == scope


def test_only_the_chosen_rows_need_to_align_and_one_specification_is_no_test():
    """The subject relatives mark no distractor. The model fits `recency` exactly."""
    where = {"structure": "ORC", "referent": ["description", "name"]}
    curve = cuebank.robustness(parker_items(3), "relret@recency", "~ referent", where=where)
    assert (len(curve), curve.attrs["cuebank"]["rows"]) == (1, 6)
    assert curve.attrs["cuebank"]["verdict"] == "untested"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--formula", "rt ~ condition"], "The outcome is the predictor"),
        (["--formula", "~ conditon"], "Did you mean 'condition'"),
        (["--formula", "~ 1 + (1|item)"], "has no effect"),
        (["--where", "target@1.2>0.1"], "cannot choose rows by the predictor"),
        (["--effect", "colour"], "exactly one effect"),
        (["--vary", "pooling=sum"], "no choice 'pooling'"),
        (["--vary", "weighting=nrom"], "Did you mean 'norm'"),
        (["--vary", "heads=4.3"], "give --heads"),
        (["-p", "surprisal"], "one predictor"),
        (["--heads", "each"], "Choose one selection"),
        (["-o", "."], "would change the input"),
    ],
)
def test_refusals_come_before_anything_is_written(cli, models, arguments, message):
    uneven().to_csv("specifications.csv", index=False)
    usual = ["-p", "target@1.2", "--formula", FORMULA, "--model", models[0], "-o", "out"]
    assert message in cli("robustness", "specifications.csv", *usual, *arguments).refusal()
    assert [path.name for path in Path().iterdir()] == ["specifications.csv"]


def test_a_folder_with_other_work_is_left_alone(cli):
    uneven().to_csv("items.csv", index=False)
    Path("report.html").write_text("mine")
    usual = ["-p", "target@recency", "--formula", FORMULA, "-o", "."]
    assert "holds other work" in cli("robustness", "items.csv", *usual).refusal()
    assert Path("report.html").read_text() == "mine"
