"""The fast estimator against the sampler, and against textbook tests where those apply."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import cuebank
from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.models.regression.estimators.mode import ModeEstimator

TERM = "condition[b]"


def simulated(seed, slope_sd=0.0, repeats=1):
    random = np.random.default_rng(seed)
    item, condition, repeat = np.indices((24, 2, repeats)).reshape(3, -1)
    y = random.normal(size=24)[item] + (0.4 + slope_sd * random.normal(size=24)[item]) * condition
    y += random.normal(0, 0.5, len(y))
    labels = {
        "item": item.astype(str),
        "frame": repeat.astype(str),
        "x": random.normal(size=len(y)),
    }
    return pd.DataFrame({"y": y, "condition": np.array(["a", "b"])[condition], **labels})


def fast(data, formula):
    """The estimator is made for one outcome and then given another, as on a curve."""
    design = build_design(data.assign(y=np.arange(len(data), dtype=float)), Specification(formula))
    return ModeEstimator(design, TERM).estimate(data["y"].to_numpy())


@pytest.mark.parametrize(
    ("formula", "shape"),
    [
        ("y ~ condition + x + (1|item)", {}),
        ("y ~ condition + (1 + condition|item) + (1|frame)", {"slope_sd": 0.8, "repeats": 4}),
    ],
)
@pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")
def test_it_matches_pymc_on_unbalanced_data(formula, shape):
    data = simulated(1, **shape).sample(frac=0.85, random_state=0)
    summary = cuebank.fit(data, formula, chains=2, draws=2000, tune=300, workers=0)
    full, found = summary.set_index("term").loc[TERM], fast(data, formula)
    assert found.mean == pytest.approx(full["mean"], abs=0.12 * full["sd"])
    assert found.upper - found.lower == pytest.approx(full["upper"] - full["lower"], rel=0.12)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([1e-4, 1, 1e5]))
def test_on_pairs_it_is_close_to_the_paired_t_test_in_any_unit(seed, unit):
    data = simulated(seed).eval(f"y = (y + 100) * {unit}")
    low, high = stats.ttest_rel(data["y"][1::2].values, data["y"][::2].values).confidence_interval()
    found = fast(data, "y ~ condition + (1|item)")
    assert found.mean == pytest.approx((low + high) / 2, rel=0.01)
    assert found.upper - found.lower == pytest.approx(high - low, rel=0.06)


def test_outcomes_without_noise():
    data, formula = simulated(0), "y ~ condition + (1|item)"
    exact = fast(data.assign(y=2.0 * (data["condition"] == "b")), formula)
    assert (exact.lower, exact.upper) == pytest.approx((2, 2), abs=1e-3)
    by_item = data["item"].astype(float) + 1e-7 * (data["condition"] == "b")
    for flat in (by_item, 3.0):
        found = fast(data.assign(y=flat), formula)
        assert (found.mean, found.direction) == (0, "same")
