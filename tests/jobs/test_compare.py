"""`cuebank compare` and its job file, from results to the report and the export."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments import agreement_items, as_ibex, simulated_trials
from pytest import approx  # noqa: PT013
from tiny_models import tiny_pair

import cuebank
from cuebank.pipeline.studies.compare.folder import CompareFolder
from cuebank.pipeline.studies.compare.narrative import size_answer
from cuebank.pipeline.studies.compare.results import Results
from cuebank.storage.files import locate

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

JOB = """
[trials]
results = "results.txt"
max_rt = 5000
[stimuli]
path = "items.csv"
[compare]
predictors = ["noise", "planted"]
contrasts = { attraction = "d - c", violation = "ungram - gram" }
priors = { attraction = "normal(0, 0.1)" }
spillover = 0
draws = 300
"""


def text_of(report):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", Path(report).read_text("utf-8"))).split())


def test_the_report_says_what_the_data_can_and_cannot_tell(cli):
    items = agreement_items()
    items = items.assign(twin=3 - 2 * items["planted"], flat=items["item"])
    items.to_csv("items.csv", index=False)
    simulated_trials(items).to_csv("trials.csv", index=False)
    predictors = [f"-p{name}" for name in ("flat", "noise", "planted", "twin", "surprisal")]
    done = cli(
        "compare",
        "trials.csv",
        "--stimuli",
        "items.csv",
        *predictors,
        "-o",
        "out",
        "--no-mixed-model",
    )
    assert done.out.startswith(
        "Of the 5 predictors, planted explains the reading times best, but the data cannot tell it "
        "apart from twin.\n"
    )
    ranking = pd.read_csv("out/ranking.csv", index_col="predictor")
    gains = ["delta_ll", "lower", "upper", "p"]
    assert list(ranking)[:8] == gains + [f"{name}_over_surprisal" for name in gains]
    assert ranking.index[ranking["p_over_surprisal"] < 0.05].tolist() == ["planted", "twin"]
    assert ranking["direction"][:2].tolist() == ["slower", "faster"]
    text = text_of("out/report.html")
    assert re.search(
        r"People were \d+ ms \[\d+, \d+\] slower in ungram than in gram, one region", text
    )
    assert "and so not testable: flat." in text
    assert "planted and twin are the same but for their unit" in text
    assert "There are no fillers with times" in text
    assert "An x marks an interaction" in text
    assert cuebank.verify("out").empty


def test_a_gain_in_the_wrong_direction_is_said_in_the_headline(tmp_path):
    items = agreement_items(8).assign(**{"relret@4.3": lambda rows: rows["planted"]})
    trials = simulated_trials(items)
    ranking = cuebank.compare(trials, items, "relret@4.3", mixed_model=False, output=tmp_path)
    assert "it works the wrong way round" in ranking.attrs["summary"].splitlines()[0]


def test_the_answer_names_predictors_in_words_and_sets_pattern_apart_from_size(tmp_path):
    items = agreement_items(8).assign(**{"latency@actr": lambda rows: rows["planted"]})
    names, contrasts = ["planted", "latency@actr"], {"(c) x (a)": "c - a"}
    options = {"contrasts": contrasts, "mixed_model": False, "output": tmp_path}
    cuebank.compare(simulated_trials(items), items, names, **options)
    text = text_of(tmp_path / "report.html")
    assert text.partition("latency@actr")[0].endswith("the retrieval time in ACT-R (")
    assert text.rindex("What was measured") < text.rindex("What did people do?")
    assert "An x marks an interaction" not in text

    results = Results.of(CompareFolder(locate(tmp_path)))
    is_predicted = results.effects["predictor"] != "people"
    results.effects.loc[is_predicted, ["effect_ms", "lower", "upper", "scale"]] = [
        0.9,
        -1.0,
        3.0,
        "fillers",
    ]
    assert re.fullmatch(
        r"A predictor can follow the pattern .* fillers alone, .* at 0.9 ms .* too small\.",
        size_answer(results),
    )


def test_without_an_effect_the_report_claims_none(tmp_path):
    items = agreement_items()
    trials = simulated_trials(items, effect=0)
    cuebank.compare(trials, items, ["planted", "noise"], mixed_model=False, output=tmp_path)
    text = text_of(tmp_path / "report.html")
    assert "None of the 2 predictors clearly explains the reading times." in text
    assert "this is no evidence against the predictors" in text


@pytest.mark.slow
def test_fillers_alone_give_the_scale_of_each_models_surprisal(tmp_path, tmp_path_factory):
    """People pay for a bit three times as much in the experimental sentences as in the fillers."""
    models, items = (
        tiny_pair(tmp_path_factory),
        agreement_items(fillers=24).drop(columns="surprisal"),
    )
    words = cuebank.score(items, "surprisal", regions=True, model=models[0], workers=0)
    bits = words.groupby(["item", "condition"], sort=False)["surprisal"]
    costs = [
        (0.02 if name == "filler" else 0.06) * (b - 18).fillna(0).to_numpy()
        for (_, name), b in bits
    ]
    trials = simulated_trials(items, effect=0, word_costs=costs)
    wanted = {"model": models, "mixed_model": False, "workers": 0, "output": tmp_path}
    critical = items[items["condition"] != "filler"]
    with pytest.warns(cuebank.CuebankWarning, match="24 sentences that"):
        ranking = cuebank.compare(trials, critical, ["surprisal", "relret@1"], **wanted)
    best = ranking["predictor"][0]
    assert (len(ranking), best) == (4, f"surprisal[{Path(models[0]).name}]")
    scales = pd.read_csv(tmp_path / "scales.csv", index_col="predictor")
    assert (
        sorted(scales.groupby("predictor")["scale"].first())
        == ["fillers"] * 2 + ["other items"] * 2
    )
    typical = np.exp(np.log(trials.loc[trials["condition"] == "filler", "rt"]).mean())
    assert scales.loc[best, "ms_per_unit"].tolist() == approx([0.02 * typical, 0, 0], abs=2)
    items = pd.read_csv(tmp_path / "items.csv").query("region == 0 and contrast == 'ungram - gram'")
    by_item = items.pivot(index="item", columns="predictor", values="effect_ms")
    assert by_item["people"].mean() / by_item[best].mean() == approx(3, abs=1)
    text = text_of(tmp_path / "report.html")
    assert re.search(r"still miss the size .* to the fillers alone, and then .* is too small", text)


@pytest.mark.slow
def test_a_job_takes_raw_results_to_bayes_factors_and_a_methods_paragraph(cli):
    (items := agreement_items(fillers=2)).to_csv("items.csv", index=False)
    Path("results.txt").write_text(as_ibex(simulated_trials(items, effect=0.3)))
    Path("job.toml").write_text(JOB)
    assert cli("run", "job.toml", "-o", "out", "--workers", 0).status == 0
    people = pd.read_csv("out/effects.csv").query("predictor == 'people'")
    attraction, violation = people.to_dict("records")
    assert (attraction["effect_log"], violation["effect_log"]) == approx((-0.18, 0.27), abs=0.07)
    assert attraction["bf10"] > 10
    assert np.isnan(violation["bf10"])
    cuebank.export("out")
    methods = Path("out/export/methods.txt").read_text("utf-8")
    for said in ("24 participants read 12 items", "above 5000 ms", "Bayes factors", "Holm (1979)"):
        assert said in methods
    assert methods.index("whose names end in -tests") < methods.index("region-0-tests")


@pytest.mark.slow
def test_a_prior_of_one_sign_does_not_turn_peoples_effect_round(tmp_path):
    trials = simulated_trials(items := agreement_items(), effect=0.3)
    options = {"contrasts": {"attraction": "d - c"}, "spillover": 0, "draws": 300, "workers": 0}
    priors = {"attraction": "normal(0, 0.1), lb=0"}
    cuebank.compare(trials, items, "planted", priors=priors, output=tmp_path, **options)
    people = pd.read_csv(tmp_path / "effects.csv").query("predictor == 'people'").iloc[0]
    assert people["upper"] < 0
    assert people["bf10"] < 1 / 3
    assert re.search(r"attraction” was −\d+ ms \[−\d+, −\d+\]", text_of(tmp_path / "report.html"))
