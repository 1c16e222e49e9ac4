import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from cuebank import InputError
from cuebank.models.conventions import resolve_convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.measures import MEASURES
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.models.retrieval.spread import Spread

GPT2 = ModelInfo("gpt2", "", "gpt2", 12, 12, 768, 50257, 1024)
ROLES = {"target": 1, "distractor": 2}


def value(name, pieces, owners, convention="parker", **choices):
    chosen = resolve_convention(convention, choices)
    spread = Spread(np.array([pieces]), owners, np.empty((1, 0)), ROLES, chosen)
    return MEASURES[name].compute(spread)[0]


@pytest.mark.parametrize(
    ("name", "convention", "expected"),
    [
        ("target", "parker", 0.5),
        ("distractor", "parker", 0.125),
        ("relret", "parker", 0.8),
        ("correct", "parker", 1),
        ("entropy", "parker", 0.375 + 0.5 + 0.375),
        ("entropy", "ryu-lewis-2021", 2.25),
        ("entropy", "timkey-linzen", 2.25 * np.log(2)),
        ("entropy", "ryu-lewis-2025", np.log2(6) / 3 + 2 * np.log2(3) / 3),
        ("nae", "parker", (np.log(6) / 3 + 2 * np.log(1.5) / 3) / np.log(3)),
    ],
)
def test_measures_worked_out_on_paper(name, convention, expected):
    found = value(name, [0.125, 0.25, 0.25, 0.125, 0.25], [0, 1, 1, 2, 3], convention)
    assert found == pytest.approx(expected)


def test_a_tie_shares_the_credit_and_the_cue_is_no_candidate():
    assert value("correct", [0.1, 0.2, 0.2, 0.5], [0, 1, 2, 3]) == 0.5


def test_nae_is_zero_with_one_position_and_missing_with_none():
    assert value("nae", [0.3, 0.7], [0, 1]) == 0
    assert np.isnan(value("nae", [1.0], [0]))


@pytest.mark.parametrize(("pooling", "expected"), [("sum", 0.5), ("mean", 0.25), ("max", 0.4)])
def test_pieces_are_pooled_as_chosen(pooling, expected):
    found = value("target", [0.2, 0.1, 0.4, 0.3], [0, 1, 1, 2], piece_pooling=pooling)
    assert found == pytest.approx(expected)


@given(st.integers(2, 12), st.integers(0, 1000))
def test_emd_is_the_wasserstein_distance_over_positions(words, seed):
    first, second = np.random.default_rng(seed).dirichlet(np.ones(words), 2)
    expected = wasserstein_distance(range(words), range(words), first, second)
    assert MEASURES["emd"].compute(first, second) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("selection", "count"),
    [
        ("4.3", 1),
        ("4.10", 1),
        ("11", 12),
        ("8-11", 48),
        ("all", 144),
        ("syntactic", 20),
        ("4,4.3,0.0", 13),
    ],
)
def test_head_selections(selection, count):
    assert len(select_heads(selection, GPT2)) == count


@pytest.mark.parametrize("selection", ["12", "4.12", "11-8", "8-12"])
def test_heads_that_the_model_lacks_are_refused(selection):
    with pytest.raises(InputError, match="layers run from 0 to 11"):
        select_heads(selection, GPT2)


@given(st.text("targe@0123.-,:al ", max_size=14).map(lambda rest: "target" + rest))
def test_any_predictor_is_read_or_refused(name):
    try:
        heads = select_heads(parse_predictors([name])[0].retriever, GPT2)
    except InputError:
        return
    assert heads
    assert max(map(max, heads)) < 12
