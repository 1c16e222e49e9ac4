import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import Elements
from public_data import public
from reading_times import GIVEN, simulated_means
from scipy import stats

import cuebank
from cuebank.models.reading.ladder import Ladder, assess
from cuebank.pipeline.studies.reading.design import Candidate, Design

SURPRISAL = ["--column", "surprisal=made_up"]


def test_a_planted_effect_is_recovered_and_the_report_stands_alone(cli):
    times = simulated_means()
    times.loc[2, "word"] = "<marquee>"
    times.to_csv("times.csv", index=False)
    predictors = ["-p", "planted", "-p", "noise", "-p", "surprisal"]
    done = cli("reading", "times.csv", *predictors, *SURPRISAL, "-o", "out", "--workers", 2)
    assert "gain: 1 of 1 partitions done" in done.err
    gains = pd.read_csv("out/gain.csv", index_col=0)
    assert gains.columns[:4].tolist() == ["delta_ll", "lower", "upper", "p"]
    expected = 0.5 * np.log((12**2 + 6**2 + 15**2) / 15**2)
    assert (
        gains.loc["planted", "lower_over_surprisal"]
        < expected
        < gains.loc["planted", "upper_over_surprisal"]
    )
    assert (gains["p"] < 0.05).tolist() == [True, False, True]
    assert gains.loc["planted", "p"] == pytest.approx(3 * gains.loc["planted", "p_uncorrected"])
    effects = pd.read_csv("out/effects.csv").query("predictor == 'planted'")
    np.testing.assert_allclose(effects["mean"], [12, 6, 0, 0], atol=1.5)

    page = Path("out/report.html").read_text("utf-8")
    answer = done.out.splitlines()[0]
    assert "surprisal helps" in answer
    assert "1 of 2 other predictors clearly helps" in answer
    assert "What each predictor adds in times.csv" in page
    assert not any(term in page for term in ("The cue is", "a distractor", "retrieval site"))
    assert "marquee" not in {tag for tag, _ in Elements(page).found}
    shutil.copytree("out", "moved", ignore=shutil.ignore_patterns("report.html", ".cuebank"))
    cli("report", "moved")
    assert Path("moved/report.html").read_text("utf-8") == page


@pytest.mark.parametrize("by_sentence", [True, False])
def test_noise_is_called_significant_no_more_often_than_the_test_allows(by_sentence, monkeypatch):
    monkeypatch.setattr("cuebank.models.reading.gain.FLIPS", 199)
    words, random = simulated_means(texts=3), np.random.default_rng(1)
    words = words.assign(length=words["word"].str.len(), sentence=np.arange(len(words)) // 15)
    design = Design(words.assign(surprisal=words["made_up"]), 3, by_sentence)
    controls = design.controls(Candidate("noise"), "position")
    ladder = Ladder([controls], design.times, design.clusters, 0)
    noise = random.normal(size=(200, len(controls), 4))
    compared = [ladder.compare(0, controls[:, :0], added) for added in noise]
    assert sum(gain.p < 0.05 for gain, _ in assess(compared, design.clusters.units, 0)) <= 10


def test_words_without_a_value_stay_in_and_their_mere_place_earns_nothing():
    times = simulated_means()
    is_site = times["position"] % 5 == 0
    times = times.assign(sparse=(5 + times["noise"]).where(is_site), rt=times["rt"] + 50 * is_site)
    gains = cuebank.reading(times, ["sparse", "planted"], columns=GIVEN).set_index("predictor")
    assert gains["words"].tolist() == [len(times) - 3 * 8] * 2
    assert gains.loc["sparse", "defined"] == pytest.approx(0.2, abs=0.01)
    assert gains.loc["sparse", "upper"] < 0.01


def test_a_column_of_the_table_wins_over_a_predictor_of_its_name():
    times = simulated_means().rename(columns={"planted": "site", "noise": "entropy@recency"})
    gains = cuebank.reading(times, ["site", "entropy@recency"], columns=GIVEN)
    assert (gains["delta_ll"][0] > 0.1, gains["defined"][1]) == (True, 1)


def test_times_shifted_by_a_word_are_warned_of():
    times = simulated_means()
    with pytest.warns(cuebank.CuebankWarning, match="next word's surprisal predicts the time"):
        cuebank.reading(times.assign(rt=times["rt"].shift(-1)), "noise", columns=GIVEN)
    assert (
        cuebank.reading(times, "noise", columns=GIVEN).attrs["cuebank"]["corpora"]["times"]["notes"]
        == []
    )


def test_an_edited_copy_of_natural_stories_shifted_trials_is_refused():
    times = simulated_means().rename(columns={"text_id": "item", "position": "zone", "rt": "RT"})
    shifted = times.assign(WorkerId="A", RT=times["RT"].shift(-1))
    with pytest.raises(cuebank.InputError, match="an edited copy of Natural Stories"):
        cuebank.reading(shifted, "noise", columns=GIVEN, mixed_model=False)


def test_single_trials_get_a_mixed_model_in_milliseconds(tmp_path):
    words, random = simulated_means(texts=2, sentences=6), np.random.default_rng(0)
    slopes = stats.norm.ppf(np.linspace(0.04, 0.96, 12), 0, 8)
    trials = pd.concat(
        words.assign(
            reader=n,
            rt=words["rt"] + slope * words["planted"] + random.normal(9 * n, 30, len(words)),
        )
        for n, slope in enumerate(slopes)
    )
    cuebank.reading(trials, "planted", columns=GIVEN, lags=1, output=tmp_path)
    found = pd.read_csv(tmp_path / "mixed.csv")
    assert ((found["lower"] < [12, 6]) & (found["upper"] > [12, 6]) & (found["lower"] > 0)).all()
    assert found["reader_sd"][0] == pytest.approx(8, abs=2.5)
    cuebank.export(tmp_path)
    script = (tmp_path / "export/refit.R").read_text("utf-8")
    assert all(f"{term}_" in script for term in ("length", "sentence_position", "sentence_final"))
    for text in (script.replace("#", ""), (tmp_path / "export/methods.txt").read_text("utf-8")):
        assert "splines of log position in the sentence" in " ".join(text.split())
    assert "Mixed-effects regressions of single trials" in (tmp_path / "report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(("name", "gain"), [("provo", 0.0363), ("natural_stories", 0.0435)])
def test_pimentel_and_meisters_gains_from_their_surprisal(name, gain):
    file = public(f"pimentel-meister-2024/merged_data/{name}-gpt2-small.tsv")
    options = {"convention": "pimentel-meister", "columns": {"surprisal": "surprisal"}}
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = cuebank.reading(file, "surprisal", repair=False, **options)
    assert found["delta_ll"][0] == pytest.approx(gain, abs=0.003)
    assert any("may be shifted" in str(each.message) for each in caught) == (name != "provo")


def test_the_repair_takes_the_next_words_effect_out_of_natural_stories():
    file = public("pimentel-meister-2024/merged_data/natural_stories-gpt2-small.tsv")
    with pytest.warns(cuebank.CuebankWarning, match="moved to the next word") as caught:
        cuebank.reading(file, "surprisal", columns={"surprisal": "surprisal"})
    assert len(caught) == 1


def test_a_job_compares_corpora_and_sums_over_pieces_get_pieces_for_a_baseline(cli):
    Path("data").mkdir()
    for name in "ab":
        simulated_means(ord(name), texts=1).to_csv(f"data/{name}.csv")
    corpora = "".join(
        f'[[corpus]]\nname = "{n}"\npath = "{n}.csv"\noptional = true\n' for n in "abc"
    )
    job = '[reading]\npredictors = ["nae@0:norm", "entropy@lexical"]\nconvention = "oh-schuler"\n'
    Path("job.toml").write_text(job + corpora)
    assert "with --data." in cli("run", "job.toml").refusal()
    assert "corpus c was not found" in cli("run", "job.toml", "--data", "data").err
    gains = pd.read_csv("runs/job/gain.csv", keep_default_na=False)
    assert gains["corpus"].tolist() == list("aabb")
    assert gains["controls"].tolist() == ["pieces", ""] * 2


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (40, [], "too small to cut into 10 folds"),
        (300, ["-p", "length"], "already in every model"),
        (300, ["-p", "plantde"], "neither a predictor such as nae@11 nor a column"),
        (300, ["-p", "integration-cost"], "Did you mean 'integration_cost'?"),
        (300, ["-p", "nae"], "needs a retriever, as in nae@4.3"),
        (300, ["--measure", "go-past"], "name it with --column go_past=NAME"),
        (300, ["--column", "go_past=nosie"], "has no column 'nosie'. Did you mean 'noise'?"),
        (300, ["--skips", "keep"], "--skips is 'keep'"),
        (300, ["--column", "rt=gaze"], "has no column 'gaze'"),
        (300, ["--min-accuracy", 0.8], "needs the participants' answers"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(cli, rows, arguments, message):
    simulated_means().head(rows).to_csv("times.csv", index=False)
    assert message in cli("reading", "times.csv", "-p", "noise", "-o", "out", *arguments).refusal()
    assert not Path("out").exists()


def test_one_message_names_every_missing_column_and_those_that_the_table_has(cli):
    Path("times.csv").write_text("Subject;Story;WordNo;Word;FPRT\nVP01;Bakery;1;The;195,9\n")
    message = cli("reading", "times.csv", "-p", "surprisal").refusal()
    assert "Subject, Story, WordNo, Word, FPRT" in message
    assert "--column text_id=NAME --column position=NAME --column rt=NAME." in message
