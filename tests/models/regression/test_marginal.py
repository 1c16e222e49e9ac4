"""The marginal kernel against its oracle, a dense multivariate normal."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from cuebank.models.regression.covariance import correlation_factor, covariance_layout
from cuebank.models.regression.design import Specification, build_design
from cuebank.models.regression.marginal import cross_products, draw_effects
from cuebank.models.regression.marginal_kernel import log_likelihood
from cuebank.models.regression.scaling import COEFFICIENT_PRIOR_SD

SIGMA = 0.7


@pytest.fixture(params=["x", "x + (1|a)", "x + (1|a) + (x|b)", "x + (x + z|a) + (z || b)"])
def model(request):
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(60, 3)), columns=["x", "y", "z"])
    data["a"], data["b"] = random.choice(list("abcdefg"), 60), random.choice(list("abcd"), 60)
    design = build_design(data, Specification(f"y ~ {request.param}"))
    layout = covariance_layout(design.groups)
    size = max(layout.size, 1)
    partials = np.zeros((size, size))
    partials[layout.rows, layout.columns] = random.uniform(-0.8, 0.8, len(layout.rows))
    return design, layout, random.uniform(0.3, 1, (size, 1)) * correlation_factor(partials, size)


def covariance(design, layout, sigma, factor):
    total = sigma**2 * np.eye(60) + COEFFICIENT_PRIOR_SD**2 * design.matrix @ design.matrix.T
    for group, span in zip(design.groups, layout.spans, strict=True):
        loadings = group.matrix @ factor[span, span]
        total += loadings @ loadings.T * (group.index[:, None] == group.index)
    return total


def test_value_and_gradient(model):
    design, layout, factor = model

    def dense(sigma, factor):
        return multivariate_normal(cov=covariance(design, layout, sigma, factor)).logpdf(
            design.outcome
        )

    arrays = cross_products(design, layout).arrays.values()
    value, by_sigma, by_factor = log_likelihood(SIGMA, factor, *arrays)
    assert value == pytest.approx(dense(SIGMA, factor))
    step = 1e-5
    slope = (dense(SIGMA + step, factor) - dense(SIGMA - step, factor)) / (2 * step)
    assert by_sigma == pytest.approx(slope, rel=1e-5)
    for cell in [*zip(layout.rows, layout.columns, strict=True), *enumerate(range(layout.size))]:
        nudge = np.zeros_like(factor)
        nudge[cell] = step
        slope = (dense(SIGMA, factor + nudge) - dense(SIGMA, factor - nudge)) / (2 * step)
        assert by_factor[cell] == pytest.approx(slope, rel=1e-4, abs=1e-5)


def test_coefficients_are_drawn_from_their_exact_conditional(model):
    design, layout, factor = model
    prior, draws = COEFFICIENT_PRIOR_SD**2, 4000
    gain = prior * np.linalg.solve(covariance(design, layout, SIGMA, factor), design.matrix).T
    spread = np.sqrt(np.diag(prior * (np.eye(2) - gain @ design.matrix)))
    coefficients, _ = draw_effects(
        cross_products(design, layout),
        np.full(draws, SIGMA),
        np.array([factor] * draws),
        np.random.default_rng(0),
    )
    assert np.all(abs(coefficients.mean(axis=0) - gain @ design.outcome) < 4 * spread / draws**0.5)
    np.testing.assert_allclose(coefficients.std(axis=0), spread, rtol=0.05)
