"""Fits against lme4: on random designs, and on files whose right values came from lme4 1.1.31."""

from pathlib import Path

import numpy as np
import pytest
from random_designs import SCALES, experiment, lme4, moved

import cuebank
from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.models.regression.estimators.mode import ModeEstimator

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

CASES = Path(__file__).parent / "cases"
QUICK = {"chains": 2, "draws": 400, "tune": 200, "workers": 0}
FREE_OF_ORIGIN = [
    "y ~ a * x + (1|g)",
    "y ~ a * x * z + (x|g) + (1|item)",
    "y ~ a + x + z + (x + a|g)",
    "y ~ 0 + b + b:x + (x|g)",
    "y ~ a * z + b * x + (0 + a + x|g)",
    "y ~ (a + x + z)^2 + (1|g) + (1|item)",
]
TIED_TO_ORIGIN = [
    "y ~ a:x + (1|g)",
    "y ~ x + x:z + (1|g) + (1|item)",
    "y ~ 0 + x + z + (1|g)",
    "y ~ a * x + (x||g)",
    "y ~ z + x + (0 + x|g)",
]


def fitted(rows, formula, **options):
    return cuebank.fit(rows, formula, **QUICK | options).set_index("term")


def assert_agree(ours, theirs, formula):
    """A posterior deviation is a little wider than a standard error, which fixes the variances."""
    assert abs(ours["mean"] - theirs["mean"]).div(theirs["sd"]).max() < 0.25, formula
    assert (ours["sd"] / theirs["sd"]).between(0.85, 1.2).all(), formula


def random_models(count):
    """Each as cuebank's rows, lme4's rows, the formula, and the scales that only cuebank's have.

    lme4 fails on timestamps, so it gets z-scores wherever the model allows that.
    """
    random, formulas = np.random.default_rng(0), FREE_OF_ORIGIN + TIED_TO_ORIGIN
    for seed in range(count):
        rows, formula = experiment(seed), formulas[seed % len(formulas)]
        if formula in FREE_OF_ORIGIN:
            scales = {name: SCALES[random.integers(len(SCALES))] for name in "xzy"}
        else:
            rows = moved(rows, x=(random.uniform(1, 3), 1), z=(random.uniform(-6, 6), 1))
            scales = {name: (0, SCALES[random.integers(len(SCALES))][1]) for name in "xzy"}
        yield moved(rows, **scales), rows, formula, scales


def comparable(theirs, scales):
    """lme4's terms that no origin affects, in the units of cuebank's rows."""
    parts = {term: set(term.split(":")) for term in theirs.index}
    shifted = {name for name in "xz" if scales[name][0]}
    # Moving x changes the coefficient of each term that also occurs multiplied by x.
    kept = [
        term
        for term, names in parts.items()
        if not any(names < other and other - names <= shifted for other in parts.values())
        and not (
            (shifted or scales["y"][0])
            and (term == "Intercept" or term[0] == "b")
            and len(names) == 1
        )
    ]
    units = [scales["y"][1] / np.prod([scales[n][1] for n in parts[t] & {"x", "z"}]) for t in kept]
    return theirs.loc[kept].mul(units, axis=0)


def test_random_designs_agree_with_lme4(tmp_path):
    """All of them by the robustness curve's estimator, and each formula once by the sampler."""
    models = list(random_models(44))
    fits = lme4([(plain, formula) for _, plain, formula, _ in models], tmp_path)
    for number, ((rows, _, formula, scales), fit) in enumerate(zip(models, fits, strict=True)):
        theirs, design = comparable(fit, scales), build_design(rows, Specification(formula))
        names = {frozenset(term.split(":")): term for term in design.terms}
        theirs.index = [names[frozenset(term.split(":"))] for term in theirs.index]
        assert len(theirs)
        for term, (mean, error, _) in theirs.iterrows():
            fast = ModeEstimator(design, term).estimate(design.outcome)
            assert abs(fast.mean - mean) < 0.2 * error, (formula, term)
            assert 0.9 < fast.sd / error < 1.15, (formula, term)
        if number < len(FREE_OF_ORIGIN + TIED_TO_ORIGIN):
            ours = fitted(rows, formula)
            assert_agree(ours.loc[theirs.index], theirs, formula)
            sigma = fit["sigma"].iloc[0] * scales["y"][1]
            assert ours.at["sigma", "mean"] == pytest.approx(sigma, rel=0.02)


def test_uncorrelated_slopes_of_a_year_reach_the_better_of_two_modes():
    """Slopes that differ this much need intercepts at year 0 that differ 2,000 times as much."""
    random = np.random.default_rng(0)
    rows = experiment(0)
    slopes = random.normal(0, 5, 30)[rows["g"].factorize()[0]]
    rows["y"] = random.normal(slopes * rows["x"], 1)
    ours = fitted(moved(rows, x=(2010, 1)), "y ~ x + (x||g)")["mean"]
    assert ours["sigma"] == pytest.approx(1, abs=0.1)
    assert ours["sd(x|g)"] == pytest.approx(slopes.std(), rel=0.2)


@pytest.mark.parametrize(
    ("file", "formula", "term", "mean", "error"),
    [
        (
            "interaction-with-year.csv",
            "rt ~ cond * year + (1|reader)",
            "cond[hard]:year",
            8.35,
            1.51,
        ),
        (
            "interaction-with-log-time.csv",
            "log(rt) ~ cond * log(prev) + (1|subj)",
            "cond[hard]:log(prev)",
            0.429,
            0.087,
        ),
        ("missing-levels.csv", "rt ~ cond + day + (1|reader)", "cond[hard]", 32.99, 4.78),
        ("missing-levels.csv", "rt ~ cond + day + (1|reader)", "day", 7.515, 0.83),
        ("row-names.tsv", "rt ~ day + (1|reader)", "day", 7.28, 0.925),
    ],
)
def test_files_give_lme4s_values(file, formula, term, mean, error):
    found = fitted(CASES / file, formula, smallest_effect=mean / 8).loc[term]
    assert found["mean"] == pytest.approx(mean, abs=0.15 * error)
    assert found["sd"] == pytest.approx(error, rel=0.1)
    assert found["equivalence"] == "different"


def test_a_random_slope_on_a_log_time_keeps_its_spread():
    found = fitted(CASES / "slope-on-log-time.csv", "log(rt) ~ log(prev) + (log(prev)|subj)")
    assert found.loc["log(prev)", ["mean", "sd"]].tolist() == pytest.approx(
        [0.097, 0.076], abs=0.012
    )
    assert found.at["sd(log(prev)|subj)", "mean"] == pytest.approx(0.278, abs=0.04)
    assert found.at["cor(Intercept,log(prev)|subj)", "mean"] < -0.98
