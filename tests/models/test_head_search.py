from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulated_heads import simulate

from cuebank.models.reading import search
from cuebank.models.reading.selection import PENALTIES, HeadSearch


def plain_fold(baseline, heads, times, folds, held):
    """The held-out words' gains for each head, the chosen head and the mix, from the rows alone."""
    base, train = np.column_stack([np.ones(len(times)), baseline]), folds != held
    flat = heads.reshape(len(heads), -1)
    errors, columns = (x - base @ np.linalg.lstsq(base[train], x[train])[0] for x in (times, flat))

    def fit(x, penalty):
        inverse = np.linalg.inv(x[train].T @ x[train] + penalty * train.sum() * np.eye(x.shape[1]))
        left = errors - x @ inverse @ x[train].T @ errors[train]
        by_fold = [x[folds == f].T @ errors[folds == f] for f in range(10) if f != held]
        cp = left[train] @ left[train] + 2 * np.trace(inverse @ np.cov(np.transpose(by_fold))) * 9
        return cp, density(left) - density(errors)

    def density(left):
        return stats.norm.logpdf(left[~train], scale=np.sqrt(np.mean(left[train] ** 2)))

    each = [fit(x, 0) for x in columns.reshape(heads.shape).swapaxes(0, 1)]
    mixes = [fit(columns, penalty) for penalty in PENALTIES]
    chosen = [min(fits, key=lambda one: one[0])[1] for fits in (each, mixes)]
    return [*(gains for _, gains in each), *chosen]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_from_gram_matrices_is_the_plain_one(seed):
    made = simulate(seed, texts=12, words=30)
    [selection], [heads] = made.selections, made.heads
    times = made.times(seed, awkward=True) + 5 * seed * heads[:, 2, 0]
    folds = np.empty(len(times), int)
    expected = np.empty((heads.shape[1] + 2, len(times)))
    for fold, words in enumerate(selection.sample.folds):
        folds[words] = fold
    for fold in range(10):
        expected[:, folds == fold] = plain_fold(made.baseline, heads, times, folds, fold)
    residuals = selection.sample.beyond_baseline(times)
    np.testing.assert_allclose(np.vstack(selection.word_gains(residuals)), expected, atol=1e-9)
    both = np.vstack(selection.gains(np.column_stack([residuals, -residuals])))
    np.testing.assert_allclose(both.T, [expected.mean(axis=1)] * 2, atol=1e-9)


def test_the_times_of_a_held_out_fold_play_no_part_in_its_choice():
    made = simulate()
    [selection], times = made.selections, made.times(0)
    held, changed = selection.sample.folds[3], times.copy()
    assert not np.isin(made.texts[held], np.delete(made.texts, held)).any()
    changed[held] += 500 * made.heads[0][held, 5, 0]
    before, after = (
        search.search_heads([selection], one, 0, 1)[0].choices for one in (times, changed)
    )
    for one, other in zip(before[3], after[3], strict=True):
        np.testing.assert_allclose(one, other, atol=1e-9)
    assert not np.allclose(before[4].mix, after[4].mix)


@pytest.mark.parametrize("texts", [3, 10])
def test_times_that_follow_only_the_baseline_seldom_give_a_gain(texts):
    made = simulate(texts=texts, words=600 // texts)
    claims = [made.claims(made.times(seed, awkward=True), seed) for seed in range(60)]
    assert sum(claims) <= stats.binom.ppf(0.99, len(claims), 0.05)


def test_a_planted_head_and_a_planted_mix_are_found_at_their_size():
    made = simulate(texts=40, measures=2)
    (first, second), sample = made.heads, made.selections[0].sample
    times = made.times(0) + 12 * second[:, 4, 0] + 6 * second[:, 4, 1]
    other, found = search.search_heads(made.selections, times, 0, 99)
    assert {choice.head[0] for choice in found.choices} == {4}
    assert found.tests["head"].p == 0.01
    assert other.tests["head"].p > 0.05
    np.testing.assert_allclose(found.choices[-1].slopes[4, :, 0], [12, 6], atol=2)
    assert 12 < search.slopes_of_each(sample, [second[:, 4]], times)[0].bound < 15

    effect = 12 * stats.zscore(first[:, :, 0] @ [1, -1, 1, -1, 1, -1])
    found, _ = search.search_heads(made.selections, made.times(1) + effect, 0, 99)
    head, mix = found.tests.values()
    expected = 0.5 * np.log1p(sample.beyond_baseline(effect).var() / 30**2)
    assert head.delta_ll < mix.lower < expected < mix.upper
    times = made.times(1) + effect
    assert 12 < search.mix_bound(made.selections[0], first[:, :, 0], times, mix.delta_ll, 0) < 20


def test_a_mix_that_learns_what_word_forms_share_is_no_gain():
    made = simulate(texts=40, words=80, by_form=True)
    times = [made.times(seed, form_sd=12) for seed in range(40)]
    unaware = replace(made, forms=np.arange(len(made.forms)))
    ours, naive = (sum(map(one.claims, times, range(40))) for one in (made, unaware))
    assert ours <= stats.binom.ppf(0.99, 40, 0.05) < 15 < naive


def test_an_effect_of_the_detectable_size_is_mostly_detected():
    made, random = simulate(), np.random.default_rng(0)
    size = np.mean([made.detectable("head", seed) for seed in range(100, 104)])
    effects = size * search.planted_effects(made.at_word, "head", 40, random).T
    claims = [made.claims(made.times(n) + effect, n, 99) for n, effect in enumerate(effects, 1)]
    assert 0.6 < np.mean(claims) < 0.96


def test_heads_that_are_constant_or_in_the_baseline_gain_nothing():
    made = simulate()
    sample, [heads], times = made.selections[0].sample, made.heads, made.times(0)
    heads[:, 0], heads[:, 1] = 0, made.baseline[:, :2]
    [found] = search.search_heads([HeadSearch(sample, heads)], times, 0, 19)
    np.testing.assert_allclose(found.each[:2], 0, atol=1e-12)
    nothing = HeadSearch(sample, 0 * heads)
    [found] = search.search_heads([nothing], times, 0, 19)
    assert [test.p for test in found.tests.values()] == [1, 1]
    assert np.isnan(
        search.detectable_by_search([nothing], [heads[:, :1, 0]], times, "mix", 0.05, 0)
    )


def test_few_texts_are_cut_into_passages_of_whole_sentences():
    sentences = np.arange(100).repeat(3)
    units = search.held_out_units(sentences // 50, sentences)
    assert units.max() + 1 == search.PASSAGES
    assert (np.diff(units) >= 0).all()
    assert (units.reshape(-1, 3).std(axis=1) == 0).all()
    assert (search.held_out_units(sentences // 10, sentences) == sentences // 10).all()
