import json
import re
import shutil
import warnings
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from items import parker_items
from programs import refitted, rscript, typeset
from reading_times import GIVEN, simulated_means
from tiny_models import tiny_pair

import cuebank
from cuebank.models.language.hub import describe_model
from cuebank.pipeline.commands.export.methods import write_methods
from cuebank.pipeline.commands.export.usage import Usage
from cuebank.pipeline.studies.demo.folder import StudiesFolder
from cuebank.pipeline.studies.stimuli.export import export_parts
from cuebank.storage.exports import ExportFolder
from cuebank.storage.files import locate
from cuebank.storage.heads import CHOSEN_HEADS

pytestmark = pytest.mark.filterwarnings("ignore:Add the year")

ODD = r"""50% "R&D" `x` \input{no} $a_b^c$ #1 é"""
JOB = f"""
[stimuli]
path = "items.csv"

[score]
predictors = ["target@recency", "entropy@uniform"]
set = {{ logarithm = "nats" }}

[[fit]]
name = "größe.1"
formula = "target@recency ~ structure + (1|item)"
baseline = {{ structure = "NA" }}

[[claim]]
text = '''{ODD}'''
fit = "größe.1"
factor = "structure"
levels = "007"
against = "NA"
expect = "higher"
smallest_effect = 0.001

[report]
title = '''{ODD}'''
"""
BOARD = """
scoreboard.predictors = ["length"]
link = [{ measure = "length", higher = "slower", assumption = "Each letter adds 5%." }]

[[stimuli]]
name = "toy"
path = "items.csv"
credit = "Gordon, Hendrick & Johnson (2001), in part"
places = [{ name = "first", word = 1 }, { name = "noun", word = 3 }]
retrieves = { noun = "first" }

[[effect]]
name = "long"
title = "Long nouns"
stimuli = "toy"
contrast = { long = 1, short = -1 }
reported = "slower"
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    items = parker_items(6)
    items["structure"] = np.where(items["referent"].isin(["name", "pronoun"]), "007", "NA")
    items.assign(origin=ODD).to_csv(folder / "items.csv", index=False)
    (folder / "job.toml").write_text(JOB, "utf-8")
    with warnings.catch_warnings(action="ignore", category=cuebank.CuebankWarning):
        cuebank.run(folder / "job.toml", output=folder / "run", workers=0)
        cuebank.export(folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Unbalanced, with a missing value, odd names, a sum-coded factor and correlated slopes."""
    random, count = np.random.default_rng(0), 900
    reader, item, hard = (random.integers(0, levels, count) for levels in (30, 20, 2))
    by_reader = random.multivariate_normal([0, 0], [[0.09, 0.03], [0.03, 0.04]], 30)[reader]
    size = random.uniform(1, 9, count)
    mean = 6 + by_reader[:, 0] + (0.2 + by_reader[:, 1]) * hard + random.normal(0, 0.2, 20)[item]
    table = pd.DataFrame(
        {
            "relret@4.3": np.exp(random.normal(mean + 0.1 * np.log(size), 0.2)),
            "kind of 語": np.where(hard, f"{ODD}\nz", "語"),
            "size": [np.nan, *size[1:]],
            "reader": [f"{'0' * (n % 3)}{n // 3}" for n in reader],
            "item": item,
        }
    )
    formula = "relret@4.3 ~ `kind of 語` * scale(log(size)) + (`kind of 語`|reader) + (1|item)"
    folder = tmp_path_factory.mktemp("fit")
    with warnings.catch_warnings(action="ignore", category=cuebank.CuebankWarning):
        cuebank.fit(
            table,
            formula,
            family="lognormal",
            coding={"kind of 語": "sum"},
            smallest_effect=0.1,
            priors={"scale(log(size))": "normal(0, 1)"},
            bayes_factors="scale(log(size))",
            chains=2,
            tune=300,
            output=folder,
            workers=0,
        )
    with pytest.warns(cuebank.CuebankWarning, match="shows boxes for letters"):
        cuebank.export(folder)
    return folder


def test_the_script_runs_under_lme4_and_agrees_with_our_estimates(fitted):
    both = refitted(fitted / "export")
    ours = pd.read_csv(fitted / "summary.csv")
    assert both["term"].tolist() == ours["term"].tolist()
    np.testing.assert_allclose(both["cuebank_mean"], ours["mean"], rtol=1e-8)
    gaps, fixed = (both["lme4_estimate"] - ours["mean"]).abs() / ours["sd"], slice(0, 4)
    assert gaps[fixed].max() < 0.1
    assert gaps.max() < 1
    np.testing.assert_allclose(both["lme4_se"][fixed], ours["sd"][fixed], rtol=0.1)


def test_a_fits_methods_say_what_was_fitted_and_no_more(fitted):
    text, log = typeset(fitted / "export")
    assert "Warning" not in log.replace("Font Warning", "")
    assert "log-normal; 899 rows; 30 levels of reader" in text
    assert "1 left out because size is missing" in text
    assert "LKJ(2)" in text
    assert "kind of [U+8A9E]" in text
    assert "Radford" not in text


def test_a_fits_methods_and_script_have_its_priors_contrasts_and_bayes_factor(fitted):
    text = (fitted / "export/methods.txt").read_text("utf-8")
    bf10 = pd.read_csv(fitted / "bayes-factors.csv")["bf10"][0]
    assert "kind of 語 is sum-coded" in text
    assert f"scale(log(size)), under the prior normal(0, 1), BF10 was {bf10:.3g} (Monte" in text
    script = (fitted / "export/refit.R").read_text()
    assert 'set_prior("normal(0, 1)", class = "b", coef = "scale_log_size")' in script
    assert 'brms_nulls[["model"]][["scale(log(size))"]]' in script


def test_a_fits_equivalence_tests_reach_its_tables_and_methods(fitted):
    assert "smallest effect of interest was 0.1." in (fitted / "export/methods.txt").read_text()
    contrasts = (fitted / "export/tables/contrasts-model.tex").read_text("utf-8")
    verdict = pd.read_csv(fitted / "contrasts.csv")["equivalence"][0]
    assert f"& {verdict}" in contrasts
    assert "nan" not in (fitted / "export/tables/fit-model.tex").read_text("utf-8")


def test_an_export_can_be_verified(fitted, tmp_path):
    shutil.copytree(fitted / "export", tmp_path, dirs_exist_ok=True)
    assert cuebank.verify(tmp_path).empty
    (tmp_path / "refit.R").unlink()
    assert cuebank.verify(tmp_path)["problem"].tolist() == ["missing"]


def test_a_run_keeps_its_levels_and_baseline_in_r(run):
    both = refitted(run / "export").set_index("term")
    assert abs(both.at["structure[007]", "difference_in_sds"]) < 0.1
    rows = pd.read_csv(run / "export/data/groe-1.csv", dtype=str, keep_default_na=False)
    assert rows.columns.tolist() == ["row", "target@recency", "structure", "item"]
    assert set(rows["structure"]) == {"NA", "007"}


def test_a_runs_paper_compiles_with_users_text_as_text(run):
    text, log = typeset(run / "export")
    assert "undefined" not in log
    assert "Overfull" not in log
    assert text.count(r"\input{no}") == 2  # the origin, and the claim
    assert "): A baseline that knows only" in text
    assert "(Abril-Pla et al., 2023)" in text
    pdf = (run / "export/figures/groe-1-1.pdf").read_bytes()
    assert b"/Image" not in pdf.replace(b"/ImageB /ImageC /ImageI", b"")
    assert b"/Type3" not in pdf


def test_odd_files_columns_and_sentences_stay_text_in_r_and_latex(tmp_path, tmp_path_factory):
    odd = r"""=1+1 <b> "it's" $(touch ran); \input{no} 5% #&_^~"""
    shutil.copytree(tiny_pair(tmp_path_factory)[0], (folder := tmp_path / odd) / odd)
    model = describe_model(str(folder / odd))
    heads = {"model": asdict(model), "heads": [{"layer": 0, "head": 0}]}
    CHOSEN_HEADS.write(locate(folder / f"{odd}.json"), heads)
    items = parker_items(4).rename(columns={"referent": odd})
    items["sentence"] += f" {odd.replace('{no}', '')}"
    items.to_csv(folder / f"{odd}.csv", index=False)
    (folder / f"{odd}.toml").write_text(
        f"stimuli.path = {json.dumps(f'{odd}.csv')}\n"
        f"score.model = {json.dumps(odd)}\n"
        f"score.predictors = [{json.dumps(predictor := f'target@{odd}.json')}]\n"
        f"fit = [{{ name = 'a', formula = {json.dumps(f'`{predictor}` ~ `{odd}`')} }}]\n"
    )
    with warnings.catch_warnings(action="ignore", category=cuebank.CuebankWarning):
        cuebank.run(folder / f"{odd}.toml", workers=0)
        cuebank.export(folder / "runs" / odd, output=(export := folder / "export"))

    assert f"{odd}[pronoun]" in refitted(export)["term"].tolist()
    sentences = rscript("-e", 'writeLines(read.csv("data/scores.csv")$sentence)', folder=export)
    assert sentences.splitlines() == items["sentence"].tolist()
    text = "".join(typeset(export)[0].split())
    for printed in ("target@=1+1<b>", r"$(touchran);\input{no}5%#&"):
        assert printed in text
    assert not list(tmp_path.rglob("ran"))


def test_methods_tell_and_cite_only_what_was_used(run):
    methods = (run / "export/methods.txt").read_text("utf-8")
    assert all(said in methods for said in (ODD, "logarithm=nats", "entropy in nats", "recency"))
    assert "smallest effect of interest was stated (0.001)" in methods
    assert not any(word in methods for word in ("language model", "start token", "LKJ", "Parker"))
    bibliography = (run / "export/references.bib").read_text("utf-8")
    assert bibliography.count("@") == 2
    assert "@article{abrilpla2023," in bibliography


def test_methods_follow_the_manifest_of_a_language_model(run):
    (part,) = export_parts(locate(run))
    results = part.methods.values["results"]

    def methods(name, predictors, **choices):
        manifest = results.scoring | {
            "model": {"name": name, "revision": "abc", "layers": 12, "heads": 12},
            "convention": results.scoring["convention"] | choices,
            "predictors": predictors,
        }
        part.methods.values["usage"] = Usage.of([manifest])
        return write_methods([part]).text

    one = methods("openai-community/gpt2", ["nae@4.3:norm"], start_token=True, cue_piece="first")
    for said in ("Radford", "after a start token", "first token", "Kobayashi et al., 2020"):
        assert said in one
    assert "several heads" not in one
    other = methods("me/gpt2-tuned", ["entropy@8-11", "mine@own"], head_pooling="sum")
    assert "the sum of each head's measure" in other
    assert "[Describe your own retriever, own.]" in other
    assert "Radford" not in other
    assert "Parker (n.d.)" in other
    assert "Parker" not in methods("gpt2", ["relret@4.3", "surprisal"])


def test_several_runs_share_a_script_and_the_folder_may_be_a_url(run, tmp_path):
    StudiesFolder(locate(tmp_path), ["one", "two"]).record("Both")
    for name in ("one", "two"):
        shutil.copytree(run, tmp_path / name)
    files = cuebank.export(tmp_path, output="memory://export").set_index("file")
    assert {"tables/one-verdicts.tex", "figures/two-groe-1-1.pdf"} <= set(files.index)
    assert locate("memory://export/refit.R").read_text().count("lmer(") == 2


def test_an_export_never_replaces_what_somebody_changed(run, cli, tmp_path):
    shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("lme4-*"))
    export = tmp_path / "run/export"
    earlier = ("tables/old.tex", "tables/edited.tex", "../outside.tex")
    ExportFolder(locate(export)).write(dict.fromkeys([*earlier[:2], "methods.tex"], b"old"), {})
    record = json.loads((export / "export.json").read_text())
    (export / earlier[2]).write_text("old")
    record["files"][earlier[2]] = record["files"]["methods.tex"]
    (export / "export.json").write_text(json.dumps(record))
    (export / "tables/edited.tex").write_text("mine")
    (export / "methods.tex").write_text("mine")
    assert "methods.tex. Move that" in cli("export", "run").refusal()
    assert (export / "methods.tex").read_text() == "mine"

    (export / "methods.tex").unlink()
    assert "refit.R,script" in cli("export", "run").out
    assert (export / "methods.tex").read_bytes() == (run / "export/methods.tex").read_bytes()
    assert [(export / name).exists() for name in earlier] == [False, True, True]


def test_a_terminal_gets_the_list_in_columns(run, cli, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert re.search("^refit.R  +Refits", cli("export", run, "-o", "out").out, re.MULTILINE)


def test_a_wrong_folder_gets_one_message(run, cli, tmp_path):
    assert "does not exist" in cli("export", "nowhere").refusal()
    assert "is no finished run" in cli("export", run / "scores.csv").refusal()
    assert "would change the input" in cli("export", run, "-o", run).refusal()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("has_length", [False, True])
def test_a_study_of_reading_times_without_a_mixed_model_has_no_script(tmp_path, has_length):
    times = simulated_means()
    if has_length:
        times["length"] = times["word"].str.len()
    cuebank.reading(times, ["planted"], columns=GIVEN, output=tmp_path, workers=0)
    files = cuebank.export(tmp_path)
    assert files["kind"].value_counts()[["table", "figure"]].tolist() == [3, 4]
    assert "refit.R" not in files["file"].tolist()
    gain = pd.read_csv(tmp_path / "gain.csv").at[0, "delta_ll_top"]
    table = next(tmp_path.glob("export/tables/*gain*")).read_text().replace("\\raggedleft ", "")
    assert f"planted & 100\\% & {1000 * gain:.1f} " in table
    methods = (tmp_path / "export/methods.txt").read_text("utf-8")
    given = ("length, " if has_length else "") + "frequency, surprisal and planted"
    assert f"values of {given} were those in the data" in methods
    assert not any(
        word in methods for word in ("PyMC", "wordfreq", "Holm", "language model", "tokens")
    )


@pytest.mark.filterwarnings("ignore:.*has a level .NA")
def test_a_curve_exports_its_reference_model(run, tmp_path):
    cuebank.robustness(
        run.parent / "items.csv",
        "frequency",
        "~ structure + (1|item)",
        baseline={"structure": "NA"},
        output=tmp_path,
        draws=500,
        workers=0,
    )
    assert "figures/curve.pdf" in cuebank.export(tmp_path)["file"].tolist()
    assert "frequency ~ structure + (1 | item)" in (tmp_path / "export/refit.R").read_text()
    methods = (tmp_path / "export/methods.txt").read_text("utf-8")
    assert all(said in methods for said in ("Simonsohn et al., 2020", "500 draws", "Speer, 2022"))


def test_a_scoreboard_states_its_links_and_cites_its_stimuli(cli, tmp_path):
    rows = [f"{n},long,Ann fed {'x' * n}ox.\n{n},short,Ann fed x." for n in (2, 3, 4)]
    (tmp_path / "items.csv").write_text("\n".join(["item,condition,sentence", *rows]))
    (tmp_path / "board.toml").write_text(BOARD)
    cuebank.run(tmp_path / "board.toml", output=tmp_path / "board", workers=0)
    assert "figures/directions.pdf" in cli("export", "board").out
    table = (tmp_path / "board/export/tables/effect-long.tex").read_text()
    assert "length & agrees & 4.00 &" in table
    methods = " ".join((tmp_path / "board/export/methods.tex").read_text().split())
    assert r"from \citet{gordon2001}, in part." in methods
    assert r"linked to slower reading. Each letter adds 5\%." in methods
    assert "Holm" not in methods
