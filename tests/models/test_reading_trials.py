"""The tests on single trials and at retrieval sites. tests/drills has their error rates in full."""

from dataclasses import replace

import numpy as np
import pytest
from natural_reading import MS_PER_LOGIT, Reading
from scipy import stats

from cuebank.models.reading.gain import assign_folds
from cuebank.models.reading.sites import FARTHEST, SiteRegions
from cuebank.models.reading.trials import Trials, estimate_effect


def curved(distances):
    return 150 * (distances > 3)


def test_a_planted_effect_is_recovered_in_milliseconds_and_in_probability():
    effect = Reading(0, sentences=300).on_trials(30)
    assert effect.slopes.total.mean == pytest.approx(30, abs=5)
    assert effect.slopes.at(0).mean == pytest.approx(20, abs=4)
    assert effect.slopes.p < 1e-6 < effect.gain

    reading = Reading(0, sentences=300, is_binary=True)
    effect = reading.on_trials(30)
    size = 30 / MS_PER_LOGIT * np.mean(reading.chances * (1 - reading.chances))
    assert effect.slopes.total.lower < size < effect.slopes.total.upper < 1.4 * size
    assert effect.slopes.p < 1e-6 < effect.gain


def test_an_effect_of_the_detectable_size_is_found_four_times_in_five():
    def slopes(seed, size):
        reading = Reading(seed, sentences=60, readers=8, slope_sd=5)
        values = reading.predictor()
        trials = reading.trials(size * values, values)
        return estimate_effect(trials, reading.length[:, None], reading.lags(values), 0).slopes

    size = np.mean([slopes(seed, 0).detectable(0.005) for seed in range(40)])
    assert 0.68 < np.mean([slopes(seed, size).p < 0.005 for seed in range(80)]) < 0.92


def test_readers_slopes_and_words_own_effects_are_not_taken_for_an_effect():
    design = {"sentences": 50, "slope_sd": 60, "spelling_sd": 40}
    effects = [Reading(seed, **design).on_trials() for seed in range(40)]
    assert sum(effect.slopes.p < 0.05 for effect in effects) <= stats.binom.ppf(0.99, 40, 0.05)
    assert np.mean([effect.gain for effect in effects]) < 0


def test_interference_is_recovered_at_its_size_and_distance_is_not_taken_for_it():
    def effect(size, **options):
        return Reading(1, sentences=600).at_sites(size, curved, **options)

    planted, none, naive = effect(30), effect(0), effect(0, hold_distance=False)
    assert planted.slopes.total.mean == pytest.approx(30, abs=8)
    assert planted.slopes.p < 1e-4
    assert none.slopes.p > 0.05
    assert none.slopes.total.lower < 0 < none.slopes.total.upper
    assert naive.slopes.total.lower > 20  # with only a straight line for distance


def test_distance_alone_gives_few_false_claims_of_interference():
    effects = [Reading(seed, readers=6).at_sites(0, curved) for seed in range(40)]
    assert sum(effect.slopes.p < 0.05 for effect in effects) <= stats.binom.ppf(0.99, 40, 0.05)


def test_slopes_and_gain_are_those_of_plain_least_squares_when_all_read_everything():
    random, readers = np.random.default_rng(0), 4
    controls, added = random.normal(size=(2, 200, 2))
    words, reader = np.divmod(np.arange(200 * readers), readers)
    values = (added @ [3, 1] + controls @ [2, 2] + random.normal(size=200))[words] + 5 * reader
    values += random.normal(size=len(words))
    trials = Trials(values, reader, words, np.arange(200) // 5, np.arange(200))
    effect = estimate_effect(trials, np.hstack([controls, 2 * controls]), added, 0)

    baseline = np.column_stack([controls[words], np.eye(readers)[reader]])
    both = np.column_stack([added[words], values])
    rest = both - baseline @ np.linalg.lstsq(baseline, both)[0]
    own, errors = rest[:, :2], rest[:, 2]
    slopes = np.linalg.lstsq(own, errors)[0]
    assert (effect.slopes.at(0).mean, effect.slopes.total.mean) == pytest.approx(
        (slopes[0], slopes.sum())
    )
    folds, held_out = assign_folds(trials.sentence_of, 0)[words], errors.copy()
    for fold, one in np.ndindex(10, readers):
        others, held = (folds != fold) & (reader != one), (folds == fold) & (reader == one)
        held_out[held] -= own[held] @ np.linalg.lstsq(own[others], errors[others])[0]
    assert effect.gain == pytest.approx(np.log(errors @ errors / (held_out @ held_out)) / 2)


def test_what_cannot_be_estimated_gets_no_figure():
    reading = Reading(0, sentences=40)
    trials, controls = reading.trials(0), reading.lags(reading.length)
    half = reading.sentence % 2
    # Half of the readers have the even sentences, and the others the odd ones.
    nested = replace(trials, readers=trials.readers + 14 * half[trials.words])
    cases = [
        (trials, 3 * reading.length),
        (trials, np.ones(len(half))),
        (trials, 1.0 * (reading.sentence < 3)),
        (nested, 1.0 * half),
        (replace(trials, values=0 * trials.values, is_binary=True), reading.predictor()),
    ]
    for these, values in cases:
        effect = estimate_effect(these, controls, values[:, None], 0)
        assert np.isnan([effect.gain, effect.slopes.p, *effect.slopes.total]).all()


def test_a_reader_who_never_regresses_changes_little():
    reading = Reading(0, is_binary=True)
    added = reading.predictor()[:, None]
    trials = reading.trials(40 * added[:, 0])
    still = replace(trials, values=trials.values * (trials.readers > 0))
    usual, found = (estimate_effect(t, reading.length[:, None], added, 0) for t in (trials, still))
    assert found.slopes.total == pytest.approx(usual.slopes.total, abs=0.01)


def test_a_region_ends_with_its_text_and_a_far_site_has_none():
    distances = np.array([np.nan, np.nan, 2, np.nan, np.nan, 1, FARTHEST + 1, np.nan, np.nan])
    regions = SiteRegions(distances, np.array([0, 1, 2, 3, 0, 1, 2, 3, 4]))
    assert np.flatnonzero(regions.is_inside).tolist() == [2, 3, 5, 6, 7]
    assert regions.at_cues(np.arange(9.0)).sum(axis=1).tolist() == [0, 0, 2, 2, 0, 5, 5, 5, 0]
