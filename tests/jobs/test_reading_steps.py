"""The ladder of baselines, and the sizes of effects, on simulated times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading_times import GIVEN, simulated_means

import cuebank
from cuebank.pipeline.studies.reading import steps

OPTIONS = {"columns": GIVEN, "workers": 0}


def test_each_stand_in_loses_its_gain_on_the_step_that_holds_its_cause(tmp_path):
    words, random = simulated_means(), np.random.default_rng(5)
    causes = {
        "position": words["word"].str.endswith(".").astype(float),
        "surprisal": words["made_up"],
        "smooth": words["frequency"].abs(),
        "locality": cuebank.annotate(words, "dependency_length", workers=0)["dependency_length"],
    }
    for step, cause in causes.items():
        standard = (cause - cause.mean()) / cause.std()
        words["rt"] += 25 * standard
        words[f"like_{step}"] = standard + random.normal(0, 0.3, len(words))
    names = [f"like_{step}" for step in causes]
    tested = [*names, "planted", "noise", "surprisal", "dependency_length"]
    gains = cuebank.reading(words, tested, output=tmp_path, **OPTIONS).set_index("predictor")

    ladder = pd.read_csv(tmp_path / "ladder.csv")
    highest = ladder[ladder["p"] < 0.05].groupby("predictor")["step"].last()
    assert highest[names].tolist() == ["words", "position", "surprisal", "smooth"]
    assert gains["top_step"].tolist() == [*["locality"] * 6, "position", "smooth"]
    assert gains.index[gains["p_top"] < 0.05].tolist() == ["planted", *tested[-2:]]
    for step, column in (("position", "p"), ("surprisal", "p_over_surprisal")):
        rows = ladder.query(f"step == '{step}' and not is_top").set_index("predictor")
        np.testing.assert_allclose(rows["p"], gains.loc[rows.index, column])

    planted, noise = gains.loc["planted"], gains.loc["noise"]
    assert planted["effect_lower"] < 12 + 6 < planted["effect_upper"]
    assert 12 < planted["bound"] < 14
    assert 0 < noise["bound"] < noise["detectable"] < 7
    summary = gains.attrs["summary"]
    assert "2 of 7 other predictors clearly help" in summary.splitlines()[0]
    assert "like_smooth: Its gain disappears with smooth terms." in summary
    assert (tmp_path / "figures/ladder.svg").exists()


def test_the_answer_names_a_gain_that_disappears():
    words = simulated_means()
    words["like_surprisal"] = words["made_up"] + 0.2 * words["noise"]
    words["rt"] += 20 * words["made_up"]
    gains = cuebank.reading(words, ["like_surprisal", "planted"], **OPTIONS)
    said = "like_surprisal is clear over a weaker baseline, and disappears once the baseline has"
    assert f"{said} surprisal." in gains.attrs["summary"]


def test_without_a_parser_the_ladder_ends_below_locality_and_says_so(monkeypatch):
    monkeypatch.setattr(steps, "DEFAULT_PIPELINE", "absent_pipeline")
    gains = cuebank.reading(simulated_means(), "planted", **OPTIONS)
    assert gains["top_step"].tolist() == ["smooth"]
    assert "locality is left out, since no parser is installed" in gains.attrs["summary"]


@pytest.mark.parametrize(
    ("words", "top", "reason"),
    [
        (600, "smooth", "the texts are not English"),
        (150, "surprisal", "smooth terms is left out, since there are too few words"),
    ],
)
def test_another_language_or_few_words_shorten_the_ladder(words, top, reason):
    times = simulated_means().head(words)
    german = ["Der", "Mann", "hat", "die", "Zeitung", "nicht", "mehr", "gelesen."]
    gains = cuebank.reading(times.assign(word=np.resize(german, words)), "planted", **OPTIONS)
    assert gains["top_step"].tolist() == [top]
    assert reason in gains.attrs["summary"]


@pytest.mark.slow
def test_corpora_that_share_their_sentences_count_once(cli):
    job = '[reading]\npredictors = ["planted", "noise"]\n'
    for seed, name in enumerate("ab"):
        simulated_means(seed, texts=4).to_csv(f"{name}.csv")
        job += f'[[corpus]]\nname = "{name}"\npath = "{name}.csv"\n'
        job += 'columns = { surprisal = "made_up" }\n'
    Path("job.toml").write_text(job)
    answer = cli("run", "job.toml", "-o", "out").out
    assert "helps in some corpus, and none in two or more with different texts" in answer
    assert "planted helps in every corpus" in answer
    gains = pd.read_csv("out/gain.csv").query("predictor == 'planted'")
    assert gains["p_all_corpora"].max() == pytest.approx(4 * gains["p_uncorrected_top"].min())
