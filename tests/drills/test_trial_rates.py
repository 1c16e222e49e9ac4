"""How often the tests on single trials and at retrieval sites err. `pytest -s` prints the rates."""

import os

import numpy as np
import pandas as pd
import pytest
from natural_reading import MS_PER_LOGIT, Reading
from random_designs import lme4
from scipy import special, stats

from cuebank.models.reading.trials import estimate_effect

RUNS = int(os.environ.get("STUDIES", 400))
MOST = stats.binom.ppf(0.995, RUNS, 0.05)


def summary(label, effects, size=0):
    totals = np.array([effect.slopes.total for effect in effects])
    assert not np.isnan(totals).any()
    significant = sum(effect.slopes.p < 0.05 for effect in effects)
    claimed = sum(effect.slopes.p < 0.05 and effect.gain > 0 for effect in effects)
    missed = int(((totals[:, 1] > size) | (totals[:, 2] < size)).sum())
    mean, error = totals[:, 0].mean(), stats.sem(totals[:, 0])
    print(
        f"\n{label}: p < 0.05 in {significant} of {RUNS}, with a gain in {claimed}; the interval "
        f"misses in {missed}; mean {mean:.4f} ± {error:.4f}"
    )
    assert missed <= MOST
    assert abs(mean - size) < 3.5 * error
    return significant


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"slope_sd": 25},
        {"slope_sd": 25, "readers": 6},
        {"spelling_sd": 30},
        {"sentences": 30},
        {"is_binary": True, "slope_sd": 25},
    ],
    ids=str,
)
def test_no_effect_on_single_trials(design):
    assert summary(design, [Reading(seed, **design).on_trials() for seed in range(RUNS)]) <= MOST


def test_a_planted_effect_on_single_trials():
    summary("15 ms", [Reading(seed, slope_sd=10).on_trials(15) for seed in range(RUNS)], 15)


def test_a_planted_effect_on_regressions():
    readings = [Reading(seed, is_binary=True) for seed in range(RUNS)]
    effects = [reading.on_trials(30) for reading in readings]
    size = 30 / MS_PER_LOGIT * np.mean([np.mean(r.chances * (1 - r.chances)) for r in readings])
    summary(f"{size:.4f} more regressions", effects, size)


CURVES = {
    "no effect": np.zeros_like,
    "linear distance": lambda distances: 8 * distances,
    "curved distance": lambda distances: 60 * np.log(distances) - 40 * (distances > 8),
}


@pytest.mark.parametrize(
    ("curve", "design"),
    [
        *((curve, {}) for curve in CURVES),
        ("curved distance", {"readers": 1}),
        ("curved distance", {"slope_sd": 25}),
        ("curved distance", {"is_binary": True}),
    ],
    ids=str,
)
def test_no_interference_at_sites(curve, design):
    effects = [Reading(seed, **design).at_sites(0, CURVES[curve]) for seed in range(RUNS)]
    assert summary(f"{curve} {design}", effects) <= MOST


def test_planted_interference_at_sites():
    effects = [Reading(seed).at_sites(30, CURVES["curved distance"]) for seed in range(RUNS)]
    summary("30 ms a distractor", effects, 30)


@pytest.mark.parametrize("is_binary", [False, True])
def test_effects_and_errors_agree_with_lme4(is_binary, tmp_path):
    reading = Reading(0, sentences=60, readers=20, is_binary=is_binary, slope_sd=15)
    values = reading.predictor()
    trials = reading.trials(30 * values, values)
    ours = estimate_effect(trials, reading.length[:, None], values[:, None], 0).slopes.total
    outcome, words = "hit" if is_binary else "rt", trials.words
    rows = pd.DataFrame({outcome: trials.values, "reader": trials.readers, "word": words})
    rows = rows.assign(x=values[words], z=reading.length[words], sentence=reading.sentence[words])
    formula = f"{outcome} ~ z + x + (1 + x || reader) + (1 | word) + (1 | sentence)"
    mean, error = lme4([(rows, formula)], tmp_path)[0].loc["x", ["mean", "sd"]]
    # glmer's slope is a given reader's on a given word, in logits.
    scale = np.mean(reading.chances * (1 - reading.chances)) if is_binary else 1
    gap = (ours.mean - mean * scale) / (error * scale)
    ratio = (ours.upper - ours.lower) / (2 * special.ndtri(0.975) * error * scale)
    print(f"\n{ours}, lme4 {mean * scale} ± {error * scale}: gap {gap:.2f}, ratio {ratio:.2f}")
    assert abs(gap) < 0.5
    assert 0.85 < ratio < 1.35
