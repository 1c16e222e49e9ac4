"""What a fit's folder and a study's report show of priors, Bayes factors and checks."""

import re

import numpy as np
import pandas as pd
import pytest
from pilots import latin_square

import cuebank
from cuebank.pipeline.report.checks import evidence

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

QUICK = {"chains": 2, "draws": 250, "tune": 150, "workers": 0, "family": "lognormal"}
PRIORS = {"Intercept": "normal(6, 0.5)", "b": "normal(0, 0.05)", "sd": "normal(0, 0.2)"}
JOB = """
[stimuli]
path = "items.csv"
[score]
predictors = ["target@recency"]
[[fit]]
name = "times"
formula = "rt ~ condition + (1|item)"
family = "lognormal"
priors = { Intercept = "normal(6, 0.5)", b = "normal(0, 0.2)" }
bayes_factors = ["condition"]
chains = 2
draws = 250
[[fit]]
name = "speed"
formula = "-1000/rt ~ condition + (1|item)"
chains = 2
draws = 250
"""


def texts(file):
    return re.findall(r">([^<]+)</text>", file.read_text("utf-8"))


def test_a_fits_folder_has_its_checks_in_milliseconds(tmp_path):
    rows, formula = latin_square(12, 8), "rt ~ x + (1|subj)"
    cuebank.fit(rows, formula, priors=PRIORS, bayes_factors="x", output=tmp_path, **QUICK)
    table = pd.read_csv(tmp_path / "predictive-checks.csv", index_col=["check", "statistic"])
    assert table["observed"]["posterior", "maximum"] == rows["rt"].max()
    assert table["simulated"]["posterior", "mean"] == pytest.approx(rows["rt"].mean(), rel=0.05)
    assert table["simulated"]["prior", "median"] == pytest.approx(np.exp(6), rel=0.1)
    intercept, slope = np.random.default_rng(0).normal([[6], [0]], [[0.5], [0.05]], (2, 100_000))
    upper = np.quantile(2 * np.exp(intercept) * np.sinh(slope / 2), 0.975)
    assert table["upper"]["prior", "effect of x"] == pytest.approx(upper, rel=0.2)
    assert "rt (ms)" in texts(tmp_path / "posterior-predictive.svg")
    assert "Coefficient, as a change in median rt (ms)" in texts(tmp_path / "prior-predictive.svg")
    assert {"x", "normal(0, 0.05)"} < set(texts(tmp_path / "bayes-factors.svg"))

    cuebank.fit(rows, formula, output=tmp_path, **QUICK)
    assert [file.name for file in tmp_path.glob("*.svg")] == ["posterior-predictive.svg"]
    assert cuebank.verify(tmp_path).empty


def test_a_studys_report_shows_them_too(tmp_path):
    rows = latin_square(2, 24, effect=0.5)
    marked = "The {{target:dog{item}}} near the {{distractor:{condition}}} {{cue:slept}}"
    rows["sentence"] = [marked.format(**row) for row in rows.to_dict("records")]
    rows[["item", "condition", "sentence", "rt"]].to_csv(tmp_path / "items.csv", index=False)
    (tmp_path / "job.toml").write_text(JOB)
    cuebank.run(tmp_path / "job.toml", output=(run := tmp_path / "run"), workers=0)
    page = (run / "report.html").read_text("utf-8")
    for said in (
        "extreme evidence for the effect",
        "stated for the regression named times",
        "In median rt (ms)",
        "95% CrI in ms",
    ):
        assert said in page
    assert "-1000/rt is higher when condition is hard" in page
    assert len(re.findall(r"In the median rt, that is [23]\d\d ms \[", page)) == 2
    assert "log(rt) is higher when" in page
    assert "rt (log(rt))" not in page
    assert {"times", "speed"} < set(texts(run / "figures/posterior-predictive.svg"))
    assert (run / "figures/times-prior-predictive.svg").exists()
    assert "Bayes factor (BF10)" in texts(run / "figures/times-bayes-factors.svg")
    for name in ("times", "speed"):
        assert {"median rt (ms)", "400"} < set(texts(run / f"figures/{name}-1.svg"))
    speed = pd.read_csv(run / "fits/speed/conditions.csv")
    np.testing.assert_allclose(speed["response_mean"], -1000 / speed["mean"], rtol=0.02)


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (2.9, "too little"),
        (0.4, "too little"),
        (6.6, "moderate .* for"),
        (0.05, "strong .* against"),
    ],
)
def test_a_bayes_factor_in_words(factor, words):
    assert re.match(words, evidence(factor))


def test_a_job_of_fits_alone_is_pointed_to_a_stage(tmp_path):
    (tmp_path / "job.toml").write_text(re.sub(r"\[score\]\n.*\n", "", JOB))
    with pytest.raises(cuebank.InputError, match=r'\[\[stage\]\] with command = "fit"'):
        cuebank.run(tmp_path / "job.toml", workers=0)


def test_the_figures_show_an_absurd_prior_on_the_conditions_means_whole(tmp_path):
    rows = latin_square(6, 8).rename(columns={"condition": "kind_of_intervening_noun_phrase"})
    prior = "student_t(30, 0.25, 12.5), lb=-100, ub=100"
    options = {"priors": {"b": prior}, "bayes_factors": f"{rows.columns[3]}[hard]"} | QUICK
    cuebank.fit(rows, f"rt ~ 0 + {rows.columns[3]}", output=tmp_path, **options)
    label = "Coefficient, in median rt (ms), on a logarithmic axis"
    assert label in texts(tmp_path / "prior-predictive.svg")
    assert prior in texts(tmp_path / "bayes-factors.svg")


def test_two_fits_of_one_outcome_have_figures_with_different_titles(tmp_path):
    rows = latin_square(2, 12).assign(sentence="The {target:dog} near {distractor:us} {cue:slept}")
    rows.to_csv(tmp_path / "items.csv", index=False)
    job = re.sub(r"(priors|bayes_factors) = .*\n", "", JOB).replace("-1000/rt", "rt")
    (tmp_path / "job.toml").write_text(job)
    cuebank.run(tmp_path / "job.toml", output=tmp_path / "run", workers=0)
    page = (tmp_path / "run/report.html").read_text("utf-8")
    for name in ("times", "speed"):
        assert f"rt, by condition, in the regression named {name}" in page
