"""A variable's origin and unit change no inference, unless the model itself depends on them."""

import numpy as np
import pytest
from random_designs import SCALES, experiment, moved

from cuebank import InputError
from cuebank.models.regression.designs.conditions import marginal_conditions
from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.models.regression.estimators.mode import ModeEstimator
from cuebank.models.regression.priors.covariance import covariance_layout
from cuebank.models.regression.priors.least_squares import exact_coefficients, least_squares
from cuebank.models.regression.priors.scaling import standardise

ROWS = experiment(0, participants=12)
TIMESTAMP = (1.7e12, 1e6)  # in milliseconds, over an hour


def design(formula, rows=ROWS, **options):
    return build_design(rows, Specification(formula, **options))


def assert_same_to_the_sampler(formula, rows, **options):
    one, other = (
        standardise(design(formula, given, **options)).model.design for given in (ROWS, rows)
    )
    np.testing.assert_allclose(other.outcome, one.outcome, atol=1e-7)
    for first, second in zip([one, *one.groups], [other, *other.groups], strict=True):
        np.testing.assert_allclose(second.matrix, first.matrix, atol=1e-6)
    np.testing.assert_allclose(*(covariance_layout(d.groups).overlaps for d in (one, other)))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ a * x * z + (x * z | g) + (a * x | item)",
        "y ~ 0 + b + b:x + z + (0 + a + a:x | g)",
        "y ~ b / x + a + (a || g)",
        "y ~ (a + x + z)^2 + (x | g/b)",
        "hit ~ a * x * z + (x | g)",
    ],
)
@pytest.mark.parametrize("coding", ["treatment", "sum"])
def test_the_sampler_gets_the_same_problem_whatever_the_origins_and_units(formula, coding):
    family = "bernoulli" if formula.startswith("hit") else "gaussian"
    for scales in ((SCALES[2], SCALES[3]), (TIMESTAMP, TIMESTAMP)):
        rows = moved(ROWS, x=scales[0], z=scales[1], y=scales[0])
        assert_same_to_the_sampler(formula, rows, family=family, coding={"a": coding})


@pytest.mark.parametrize(
    "formula", ["y ~ 0 + x", "y ~ a:x", "y ~ x + x:z", "y ~ x + (x || g)", "y ~ x + (0 + x | g)"]
)
def test_where_the_origin_is_part_of_the_model_only_the_unit_is_free(formula):
    assert_same_to_the_sampler(formula, moved(ROWS, x=(0, 1e-6), z=(0, 1e5), y=(0, 1e3)))
    with pytest.raises(AssertionError):
        assert_same_to_the_sampler(formula, moved(ROWS, x=(3, 1)))


@pytest.mark.parametrize("fixed", ["a * x * z", "0 + b + b:x", "x + x:z", "a:x + z", "a + b:x:z"])
def test_the_way_back_gives_the_formulas_own_coefficients(fixed):
    given = design(f"y ~ {fixed} + ({fixed} | g)", moved(ROWS, x=(7, 2), z=(-3, 5), y=(40, 9)))
    scaling = standardise(given)
    standard = scaling.model.design
    solved = np.linalg.lstsq(standard.matrix, standard.outcome)[0]
    expected = np.linalg.lstsq(given.matrix, given.outcome)[0]
    np.testing.assert_allclose(scaling.coefficients(solved), expected, rtol=1e-7)
    np.testing.assert_allclose(
        given.groups[0].matrix @ scaling.effect_maps[0],
        standard.groups[0].matrix * scaling.outcome_scale,
        atol=1e-7,
    )


def test_the_shortcuts_give_the_same_effect_for_products_of_timestamps():
    formula, term = "y ~ a * x * z + (x | g) + (1 | item)", "a[hard]:x:z"
    plain = design(formula)
    stamped = design(formula, moved(ROWS, x=TIMESTAMP, z=TIMESTAMP, y=(1e6, 1)))
    found = []
    for built, unit in ((plain, 1), (stamped, 1e12)):
        fast = ModeEstimator(built, term).estimate(built.outcome)
        scaling = standardise(built)
        centred = scaling.centred_coefficients(scaling.basis.project(scaling.model.design.outcome))
        easy, hard = marginal_conditions(built, centred=True).weights @ centred
        slope = least_squares(built, built.outcome[:, None])[-1, 0]
        found.append([fast.mean * unit, fast.lower * unit, slope * unit, hard - easy])
    np.testing.assert_allclose(*found, rtol=1e-4)


def test_a_coefficient_for_each_level_holds_the_outcomes_mean():
    built = design("y ~ 0 + a + (1 | g)")
    estimator = ModeEstimator(built, "a[hard]")
    low, high = (estimator.estimate(built.outcome + shift) for shift in (0, 5000))
    assert (high.mean - 5000, high.sd) == pytest.approx((low.mean, low.sd), rel=1e-5)


def test_an_exact_slope_is_not_rounded_away_in_a_small_unit():
    rows = moved(ROWS.assign(y=ROWS["x"]), x=(0, 1e12))
    exact = exact_coefficients(design("y ~ x + a", rows))
    assert (exact["x"] * 1e12, exact["a[hard]"]) == (pytest.approx(1), 0)


def test_one_timestamp_in_two_units_is_refused():
    rows = moved(ROWS, x=(1.7e12, 1e3))
    with pytest.raises(InputError, match="cannot tell 'z'"):
        design("y ~ x + z", rows.assign(z=rows["x"] / 3600))
