"""The integrated race against a simulated one, and the features read from supertags."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.retrieval.race import Chunk, Probe, activations, run_race

TRIALS = 100_000


@settings(max_examples=25)
@given(
    st.lists(st.floats(-3, 3), min_size=1, max_size=6),
    st.floats(0.02, 1),
    st.floats(-3, 1),
)
def test_the_integral_agrees_with_a_simulation(means, noise, threshold):
    chosen = replace(DEFAULT_CONVENTION, actr_noise=noise, actr_threshold=threshold)
    shares, time = run_race(np.array(means), chosen)
    random = np.random.default_rng(0)
    drawn = random.normal(means, math.pi * noise / math.sqrt(3), (TRIALS, len(means)))
    times = 200 * np.exp(-np.maximum(drawn.max(axis=1), threshold))
    wins = np.bincount(drawn.argmax(axis=1), minlength=len(means)) / TRIALS
    assert shares == pytest.approx(wins, abs=0.007)
    assert time == pytest.approx(times.mean(), abs=5 * times.std() / TRIALS**0.5, rel=1e-4)


@pytest.mark.parametrize("noise", [0.01, 0.2, 1])
def test_one_chunk_has_a_lognormal_time(noise):
    chosen = replace(DEFAULT_CONVENTION, actr_noise=noise, actr_threshold=-20)
    variance = (math.pi * noise) ** 2 / 3
    assert run_race(np.array([1.0]), chosen)[1] == pytest.approx(200 * math.exp(variance / 2 - 1))


def test_without_noise_the_most_active_share_the_win():
    shares, time = run_race(np.array([1, 0.5, 1]), replace(DEFAULT_CONVENTION, actr_noise=0))
    assert shares.tolist() == [0.5, 0, 0.5]
    assert time == pytest.approx(200 / math.e)


def test_activation_follows_the_formula():
    chunks = [Chunk(0, {"a", "b"}, [1, 4]), Chunk(2, {"b", "c"})]
    found = activations(Probe({"a", "b"}, chunks), 4, replace(DEFAULT_CONVENTION, actr_pace=1.5))
    shared = (1.5 - math.log(2)) / 2
    assert found == pytest.approx([math.log(1.5) + 0.75 + shared, math.log(0.5) + shared - 0.25])
