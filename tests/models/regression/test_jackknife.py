import numpy as np
import pytest
from scipy import stats

from cuebank.models.regression.estimators.jackknife import Jackknife

ITEMS = np.repeat(np.arange(16), 4)
CONDITIONS = np.tile(np.column_stack([np.ones(4), np.eye(4)[:, 1:]]), (16, 1))


def test_a_balanced_design_gives_the_paired_t_test():
    outcome = np.random.default_rng(0).normal(size=64) + ITEMS
    found = Jackknife(CONDITIONS, ITEMS).estimate(outcome[None])
    test = stats.ttest_rel(outcome[2::4], outcome[::4])
    expected = [*test.confidence_interval(), test.pvalue]
    assert [found.lower[0, 2], found.upper[0, 2], found.p[0, 2]] == pytest.approx(expected)


def test_intervals_cover_with_unequal_variances_missing_rows_and_a_term_between_items():
    random = np.random.default_rng(1)
    matrix, kept = np.column_stack([CONDITIONS, ITEMS % 2]), random.random(64) > 0.15
    truth, noise = np.array([1, 0.5, 0, -2, 3]), np.tile([1, 1, 0.01, 0.01], 16)
    outcomes = matrix @ truth + noise * random.normal(size=(4000, 64))
    outcomes += random.normal(0, 5, (4000, 16))[:, ITEMS]
    found = Jackknife(matrix[kept], ITEMS[kept]).estimate(outcomes[:, kept])
    covered = ((found.lower < truth) & (truth < found.upper)).mean(axis=0)
    assert covered[1:] == pytest.approx(0.955, abs=0.02)
    assert found.se[:, 1].mean() < 0.5  # the items' own levels do not enter


@pytest.mark.parametrize("having", [2, 4, 6, 16])
def test_a_condition_that_few_items_have_makes_false_claims_no_likelier(having):
    """Holm's correction over 144 heads claims something if the least p is below 0.05 / 144."""
    kept = (CONDITIONS[:, 3] == 0) | (having > ITEMS)
    noise = np.random.default_rng(3).normal(size=(200 * 144, kept.sum()))
    p = Jackknife(CONDITIONS[kept], ITEMS[kept]).estimate(noise).p[:, 3].reshape(200, 144)
    assert (p.min(axis=1) < 0.05 / 144).mean() <= 0.08


def test_an_effect_that_is_exactly_zero_is_not_clear():
    outcome = np.random.default_rng(2).normal(size=64) * CONDITIONS[:, 3]
    found = Jackknife(CONDITIONS, ITEMS).estimate(np.array([outcome, 0 * outcome]))
    assert found.p[:, 1].tolist() == [1, 1]
