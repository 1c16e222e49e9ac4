"""The tuned regressions of reading times, against plain ones, and what they say of sizes."""

import numpy as np
import pytest
import statsmodels.api as sm
from planted_times import Corpus
from scipy import stats

from cuebank.models.reading.clustered import Clusters, fit_slopes
from cuebank.models.reading.columns import basis_of, smooth_terms
from cuebank.models.reading.gain import assign_folds
from cuebank.models.reading.ladder import Ladder


def plain_density(design, times, folds):
    whole, density = np.column_stack([np.ones(len(times)), design]), np.empty(len(times))
    for fold in set(folds):
        held = folds == fold
        errors = times - whole @ np.linalg.lstsq(whole[~held], times[~held])[0]
        density[held] = stats.norm.logpdf(errors[held], scale=np.mean(errors[~held] ** 2) ** 0.5)
    return density


@pytest.mark.parametrize("seed", range(5))
def test_every_step_equals_plain_least_squares_whatever_the_scales_and_repeats(seed):
    random = np.random.default_rng(seed)
    clusters = np.arange(40).repeat(random.integers(2, 15, 40))
    columns = random.normal(size=(len(clusters), 12)) @ random.normal(size=(12, 12))
    times = 300 + columns @ random.normal(size=12) + random.standard_t(4, len(clusters))
    given = (columns + 50) * 10.0 ** random.integers(-3, 4, 12)
    steps = [given[:, :3], given[:, [0, 3, 4]], np.zeros((len(times), 1)), given[:, 5:8]]
    words = Clusters(clusters, np.arange(len(times)))
    ladder, folds = Ladder(steps, times, words, seed), assign_folds(clusters, seed)
    for step, width in enumerate([3, 5, 5, 8]):
        controls = columns[:, [*range(width), 8]]
        both = np.hstack([controls, columns[:, 9:]])
        gains, found = ladder.compare(step, given[:, 8:9], columns[:, 9:])
        expected = plain_density(both, times, folds) - plain_density(controls, times, folds)
        np.testing.assert_allclose(gains, np.bincount(clusters, expected), atol=1e-6)
        slopes = sm.OLS(times, sm.add_constant(both)).fit().params[-3:]
        np.testing.assert_allclose([*found.values, found.total.mean], [*slopes, slopes.sum()], 1e-6)


def test_intervals_and_bounds_agree_with_statsmodels_two_way_clusters():
    corpus, random = Corpus(0, sentences=400), np.random.default_rng(0)
    forms = random.integers(300, size=len(corpus.clusters))
    added = corpus.added[:, :2] + random.normal(size=(300, 2))[forms]
    times = corpus.times() + random.normal(0, 20, 300)[forms] - 5 * added[:, 0]
    found = fit_slopes(basis_of(corpus.baseline), added, times, Clusters(corpus.clusters, forms))
    fit = sm.OLS(times, sm.add_constant(np.hstack([corpus.baseline, added]))).fit(
        cov_type="cluster", cov_kwds={"groups": np.c_[corpus.clusters, forms]}, use_t=True
    )
    ends, total = fit.conf_int()[-2:], fit.t_test(np.arange(11) >= 9).conf_int()[0]
    np.testing.assert_allclose([found.at(0)[1:], found.at(1)[1:]], ends, atol=0.05)
    np.testing.assert_allclose(found.total[1:], total, atol=0.05)
    assert (found.bound, found.bound_total) == pytest.approx((-ends[0, 0], -total[0]), abs=0.05)


def test_what_word_forms_share_gives_no_gain_and_no_narrow_interval():
    null = Corpus(0, sentences=400, form_sd=40).rates(0, 100)
    assert null.found <= 0.02 < 0.08 < null.by_gain_alone
    assert null.missed <= 0.1


def test_a_column_that_the_baseline_holds_has_no_slope_no_bound_and_no_detectable_effect():
    corpus = Corpus(0, sentences=30)
    times, none = corpus.times(), np.empty((len(corpus.clusters), 0))
    added = np.hstack([corpus.baseline[:, :1], corpus.added])
    ladder = Ladder([corpus.baseline], times, corpus.words, 0)
    slopes = ladder.compare(0, none, added).slopes
    assert np.isnan([*slopes.at(0), slopes.bound]).all()
    assert np.isnan(ladder.detectable(0, none, added, 0.05))


def test_a_smooth_term_follows_a_curve_and_meets_an_outlier_as_a_line_would():
    random = np.random.default_rng(0)
    values = np.append(random.gamma(2, 3, 999), [60, np.nan])
    basis = smooth_terms(values)
    assert np.isnan(basis[-1]).all()
    values, design = values[:-1], np.column_stack([values, basis])[:-1]
    times, folds = 40 * np.log1p(values) + random.normal(0, 10, 1000), np.arange(1000) % 10
    curved, cubic = (
        plain_density(columns, times, folds)
        for columns in (design, values[:, None] ** [1, 2, 3, 4])
    )
    straight = plain_density(values[:, None], times, folds)
    assert curved[:-1].mean() > straight[:-1].mean() + 0.1
    assert curved[-1] > max(straight[-1], cubic[-1])
    assert smooth_terms(np.arange(100.0) % 2).shape == (100, 0)


def test_an_effect_of_the_detectable_size_is_found_four_times_in_five_and_is_within_its_bound():
    corpus = Corpus(1, sentences=80)
    size = np.mean([corpus.detectable() for _ in range(8)])
    null, smaller, stated = (corpus.rates(share * size, 150) for share in (0, 0.6, 1))
    assert null.found <= 0.02
    assert smaller.found < 0.5
    assert 0.7 < stated.found < 0.9
    assert stated.covered > 0.92
    assert stated.estimate == pytest.approx(size, rel=0.05)
