"""The scoreboard's statistics, against statsmodels and simulations."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from cuebank.models.scoreboard import (
    held_out_scales,
    mean_of_items,
    plain_reliability,
    pool_studies,
    shrunken_reliability,
    weakest_correlation,
)


@pytest.mark.parametrize("between", [0, 5, 40])
def test_pooling_agrees_with_statsmodels(between):
    random = np.random.default_rng(between)
    errors = random.uniform(5, 30, 15)
    effects = random.normal(-20, np.hypot(errors, between))
    expected, found = combine_effects(effects, errors**2), pool_studies(effects, errors)
    assert found.mean == pytest.approx(expected.mean_effect_re, abs=1e-3)
    half = stats.t.ppf(0.975, 14) * expected.sd_eff_w_re
    assert found.upper - found.mean == pytest.approx(half, abs=1e-3)


def test_the_interval_over_items_is_the_t_tests():
    effects = np.random.default_rng(0).normal(1, 2, 12)
    assert mean_of_items(effects)[1:] == pytest.approx(
        stats.ttest_1samp(effects, 0).confidence_interval()
    )


@pytest.mark.parametrize("noise", [10, 40])
def test_the_true_effects_reach_the_ceiling(noise):
    random = np.random.default_rng(0)
    truth, errors = random.normal(0, 20, 20_000), noise * random.uniform(0.5, 1.5, 20_000)
    trust = 20**2 / (20**2 + errors**2)
    means, variances = trust * random.normal(truth, errors), trust * errors**2
    expected = np.corrcoef(truth, means)[0, 1]
    assert shrunken_reliability(means, variances) ** 0.5 == pytest.approx(expected, abs=0.015)
    plain = means / trust
    expected = np.corrcoef(truth, plain)[0, 1]
    assert plain_reliability(plain, errors**2) ** 0.5 == pytest.approx(expected, abs=0.015)


def test_a_scale_never_sees_its_own_group_and_is_never_negative():
    model, groups = np.array([1.0, 2, 3, np.nan]), np.array([0, 0, 1, 2])
    assert held_out_scales(model, np.array([10, 20, 900, 5]), groups)[:3].tolist() == [300, 300, 10]
    assert held_out_scales(model[:3], -model[:3], groups[:3]).tolist() == [0, 0, 0]


def test_a_correlation_that_rests_on_one_item_is_found_out():
    one, other = np.random.default_rng(0).normal(size=(2, 20))
    one[7] = other[7] = 30
    r, p, at = weakest_correlation(one, other)
    assert (at, abs(r) < 0.5, p > 0.05) == (7, True, True)
