"""The integrated race against a simulated one, and the features read from supertags."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuebank.models.conventions import DEFAULT_CONVENTION
from cuebank.models.retrieval.features import tagged_probe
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


def probe(line):
    line = line.replace("VP", r"(S[dcl]\NP)").replace("ADV", r"((S\NP)/(S\NP))")
    words, tags = zip(*(item.split("|") for item in line.split()), strict=True)
    cues, chunks = tagged_probe(words, tags, range(len(words))).probe
    return " ".join(sorted(cues)), {words[c.place]: " ".join(sorted(c.features)) for c in chunks}


@pytest.mark.parametrize(
    ("line", "cues", "chunks"),
    [
        (
            r"The|NP/N old|N/N map|N near|(NP\NP)/NP the|NP/N doors|N were|VP/NP",
            "plural subject",
            {"map": "singular subject", "doors": "plural"},
        ),
        (
            r"Women|N that|(NP\NP)/(S[dcl]/NP) James|N met|VP/NP left|VP",
            "subject",
            {"Women": "plural subject", "James": "singular subject"},
        ),
        (
            r"Ann|N sold|(VP/NP)/NP us|NP figs|N and|conj rice|N herself|NP",
            "",
            {"Ann": "singular subject", "us": "plural", "figs": "plural", "rice": "singular"},
        ),
        (
            r"vets|N 's|(NP/N)\NP boss|N will|VP/(S[b]\NP) soon|ADV hum|S[b]\NP",
            "subject",
            {"vets": "plural", "boss": "singular subject"},
        ),
        # The tag of a verb that fails to agree.
        (
            r"The|NP/N gate|N soon|ADV open|S[adj]\NP",
            "plural subject",
            {"gate": "singular subject"},
        ),
    ],
)
def test_features_from_tags(line, cues, chunks):
    assert probe(line) == (cues, chunks)


def test_only_verbs_start_a_retrieval():
    assert probe(r"Ann|N sold|VP/NP figs|N")[0] == ""
    assert probe(r"Ann|N hums|VP")[0] == "singular subject"
