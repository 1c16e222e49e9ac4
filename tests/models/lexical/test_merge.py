"""Merging replicas, and dealing blocks to them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuebank.models.lexical.merge import CURVATURE, merge_copies
from cuebank.models.lexical.schedule import plan_rounds
from cuebank.models.lexical.settings import Training

quick = settings(max_examples=50, derandomize=True, deadline=None, database=None)


def merged_change(changes, uses):
    start = np.full((1, 1, 1), 3, np.float32)
    copies = [(start + change, np.array([n])) for change, n in zip(changes, uses, strict=True)]
    return (merge_copies(start, copies, 0.025) - start).item()


def test_a_row_that_one_replica_met_is_not_diluted():
    assert merged_change([0.5] + [0] * 99, [10_000] + [0] * 99) == pytest.approx(0.5)


def test_changes_add_up_for_a_rare_row_and_are_averaged_for_a_common_one():
    assert merged_change([0.1, 0.2, 0.3], [1, 1, 1]) == pytest.approx(0.6, rel=0.02)
    assert merged_change([0.1, 0.2, 0.3], [10**6] * 3) == pytest.approx(0.2, rel=1e-5)


@quick
@given(st.lists(st.integers(0, 3000), min_size=1, max_size=20))
def test_on_a_quadratic_loss_merging_equals_training_in_turn(uses):
    def descend(steps):
        value = 0.0
        for _ in range(steps):
            value += 0.025 * CURVATURE * (1 - value)
        return value

    merged = merged_change([descend(n) for n in uses], uses)
    assert merged == pytest.approx(descend(sum(uses)), rel=0.01, abs=1e-5)


def test_an_optimisers_moments_are_averaged():
    copies = [(np.full((3, 1, 1), value, np.float32), np.array([0])) for value in (1, 3)]
    assert merge_copies(np.zeros((3, 1, 1), np.float32), copies, 0.05).ravel().tolist() == [4, 2, 2]


@quick
@given(
    st.lists(st.integers(1, 50), min_size=1, max_size=30),
    st.integers(1, 3),
    st.integers(1, 9),
    st.integers(1, 400),
)
def test_every_block_is_visited_once_an_epoch_however_it_is_dealt(sizes, epochs, replicas, share):
    training = Training(epochs=epochs)
    rounds = plan_rounds(sizes, training, replicas, share)
    visits = [visit for shares in rounds for visits in shares for visit in visits]
    assert Counter(visit.block for visit in visits) == dict.fromkeys(range(len(sizes)), epochs)
    assert sorted(visits, key=lambda v: v.seen) == plan_rounds(sizes, training, 1, 10**9)[0][0]
    assert len(rounds[0]) == 1
    assert all(0 < len(shares) <= replicas and all(shares) for shares in rounds)
