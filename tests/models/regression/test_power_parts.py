"""The designs that power is simulated with, and the estimators that analyse each study."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pilots import latin_square
from programs import rscript
from scipy.optimize import approx_fprime

from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.models.regression.estimators.laplace import LaplaceEstimator
from cuebank.models.regression.estimators.reml import RemlEstimator
from cuebank.models.regression.simulation.power import summarise_studies
from cuebank.models.regression.simulation.resizing import resized
from cuebank.pipeline.commands.power.effect import _step


def design_of(rows, formula, family="gaussian"):
    numbers = dict.fromkeys(rows.columns.intersection(["correct", "rating"]), float)
    typed = rows.astype({"subj": str, "item": str, **numbers})
    return build_design(typed, Specification(formula, family))


def four_lists():
    """A two-by-two Latin square, with a factor between readers and a covariate of items."""
    rows = latin_square(16, 12)
    cell = (rows["subj"] + rows["item"]) % 4
    rows = rows.assign(a=cell % 2 - 0.5, b=cell // 2 - 0.5, native=rows["subj"] // 8 - 0.5)
    rows = rows.assign(length=np.sqrt(rows["item"] + 1), half=(rows["item"] // 6).astype(str))
    return design_of(rows, "rt ~ a * b + native + length + (a|subj) + (1|item) + (1|subj:half)")


PILOT = four_lists()


@settings(max_examples=25)
@given(st.integers(1, 8), st.integers(1, 9), st.integers(0, 99))
def test_any_size_keeps_the_latin_square_and_the_groups(eights, fours, seed):
    readers, items = 8 * eights, 4 * fours
    design = resized(PILOT, {0: readers, 1: items}, np.random.default_rng(seed))
    rows = pd.DataFrame(design.matrix, columns=design.terms)
    rows = rows.assign(**{group.name: group.index for group in design.groups})
    assert len(rows) == readers * items == len(rows.drop_duplicates(["subj", "item"]))
    for group in ("subj", "item"):
        assert not rows.groupby(group)[["a", "b", "a:b"]].sum().any(axis=None)
    assert rows["native"].sum() == 0
    assert (rows.groupby("subj")["native"].nunique() == 1).all()
    assert (rows.groupby("item")["length"].nunique() == 1).all()
    assert (rows.groupby("subj:half")["subj"].nunique() == 1).all()


def test_missing_trials_keep_their_share_and_hardly_unbalance_the_lists():
    pilot = design_of(
        latin_square().sample(frac=0.85, random_state=0), "rt ~ x + (1|subj) + (1|item)"
    )
    design = resized(pilot, {0: 36, 1: 24}, np.random.default_rng(0))
    assert len(design.outcome) == pytest.approx(0.85 * 36 * 24, rel=0.03)
    assert np.abs(np.bincount(design.groups[1].index, design.matrix[:, 1])).mean() < 1.5


_FITS = """
suppressMessages(library(lmerTest))
d <- read.csv("rows.csv")
for (f in readLines("formulas.txt")) {
  m <- suppressMessages(if (startsWith(f, "correct")) glmer(f, d, binomial) else lmer(f, d))
  row <- coef(summary(m))["x", ]
  cat(row[1:2], row[2] * qt(0.975, if (isLMM(m)) row["df"] else Inf), "\\n")
}
"""


def test_each_study_is_analysed_as_lme4_analyses_it(tmp_path):
    rows = latin_square(20, 12, seed=3).sample(frac=0.9, random_state=0)
    formulas = [
        "log(rt) ~ x + (x|subj) + (x|item)",
        "log(rt) ~ x + (x||subj) + (1|item)",
        "rt ~ x + (1|subj)",
        "correct ~ x + (x|subj) + (1|item)",
        "correct ~ x + (1|subj)",
    ]
    rows.to_csv(tmp_path / "rows.csv")
    (tmp_path / "formulas.txt").write_text("\n".join(formulas) + "\n")
    (tmp_path / "fit.R").write_text(_FITS)
    for formula, line in zip(formulas, rscript("fit.R", folder=tmp_path).splitlines(), strict=True):
        is_binary = formula.startswith("correct")
        design = design_of(rows, formula, "bernoulli" if is_binary else "gaussian")
        ours = (LaplaceEstimator if is_binary else RemlEstimator)(design, "x").estimate(
            design.outcome
        )
        mean, error, reach = map(float, line.split())
        assert ours.mean == pytest.approx(mean, abs=0.01 * error), formula
        assert (ours.sd, ours.upper - ours.mean) == pytest.approx((error, reach), rel=0.02), formula


@pytest.mark.parametrize(
    ("outcome", "family"), [("correct", "bernoulli"), ("share", "beta"), ("rating", "cumulative")]
)
def test_the_gradient_of_the_laplace_likelihood(outcome, family):
    rows = latin_square(8, 6)
    rows = rows.assign(share=rows["rt"] / 2000, rating=pd.qcut(rows["rt"], 4, labels=False))
    estimator = LaplaceEstimator(
        design_of(rows, f"{outcome} ~ x + (x|subj) + (1|item)", family), "x"
    )
    size = {"bernoulli": 6, "beta": 7, "cumulative": 8}[family]
    point = np.random.default_rng(0).uniform(0.2, 0.7, size)
    sides = [approx_fprime(point, lambda at: estimator._cost(at)[0], h) for h in (1e-2, -1e-2)]
    np.testing.assert_allclose(estimator._cost(point)[1], np.mean(sides, axis=0), atol=0.01)


def test_the_figures_are_gelman_and_carlins():
    """Their example: an effect of 2 with a standard error of 8.1."""
    estimates = np.random.default_rng(0).normal(2, 8.1, 100_000)
    found = summarise_studies(estimates[:, None] + [0, -1.96 * 8.1, 1.96 * 8.1], 2)
    for name, exact in {"power": 0.0570, "type_s": 0.2396, "type_m": 9.537}.items():
        assert abs(found[name] - exact) < 3 * found[f"{name}_error"] < 0.1 * exact
    assert found["width"] == pytest.approx(2 * 1.96 * 8.1)


@pytest.mark.parametrize(
    ("term", "step"),
    [("u", 2), ("u:v", 2), ("quarter", None), ("cell[b]", None), ("length", None)],
)
def test_milliseconds_are_rescaled_only_for_codes_of_two_conditions(term, step):
    rows = latin_square(8, 12)
    rows = rows.eval("u = 2 * x").eval("v = item % 2 - 0.5").eval("quarter = subj // 4 / 2 - 0.25")
    rows = rows.assign(cell=np.array(list("abc"))[rows["item"] % 3], length=np.sqrt(rows["item"]))
    assert _step(design_of(rows, "rt ~ u * v + quarter + cell + length"), term) == step
