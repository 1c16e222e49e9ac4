"""The marginal kernel against its oracle, a dense multivariate normal."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from cuebank.models.regression.arviz_import import import_arviz
from cuebank.models.regression.covariance import correlation_factor, covariance_layout
from cuebank.models.regression.design import Specification, build_design
from cuebank.models.regression.marginal import cross_products, draw_effects
from cuebank.models.regression.marginal_kernel import log_likelihood, vine_log_likelihood
from cuebank.models.regression.scaling import COEFFICIENT_PRIOR_SD
from cuebank.pipeline.commands.fit.compile_folder import claim_compile_folder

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


def test_gradient_by_partial_correlations_and_deviations(model):
    design, layout, _ = model
    arrays, edge = cross_products(design, layout).arrays.values(), 1 + len(layout.rows)

    def at(point):
        return vine_log_likelihood(point[0], point[1:edge], point[edge:], layout.cells, *arrays)

    point = np.random.default_rng(0).uniform(0.2, 0.8, edge + layout.size)
    slopes = approx_fprime(point, lambda nearby: at(nearby)[0], 1e-7)
    np.testing.assert_allclose(np.hstack(at(point)[1:]), slopes, rtol=1e-3, atol=1e-3)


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


@pytest.fixture
def sampler():
    """Imported late, so that PyTensor gets this process's own cache. Nothing is compiled."""
    claim_compile_folder()
    import_arviz()
    import pytensor

    from cuebank.models.regression import sampler

    with pytensor.config.change_flags(cxx="", mode=pytensor.Mode("py", None)):
        yield sampler


def of_one_vector(model, first, shown):
    """The log density and the `shown` variables, of a vector that begins with the `first`."""
    from pymc.pytensorf import join_nonshared_inputs
    from pytensor import function

    others, zeros = {value.name: value for value in model.value_vars}, model.initial_point()
    inputs = [*map(others.pop, first), *others.values()]
    outputs = [model.logp(), *model.replace_rvs_by_values([model[name] for name in shown])]
    outputs, point = join_nonshared_inputs(zeros, outputs, inputs)
    return function([point], outputs), sum(value.size for value in zeros.values())


def test_the_marginal_route_has_the_row_wise_models_posterior(sampler, monkeypatch):
    """Given the variances the row-wise model is Gaussian, so it is integrated with no sampling."""
    random = np.random.default_rng(2)
    data = pd.DataFrame(random.normal(size=(30, 3)), columns=["x", "y", "z"])
    design = build_design(data.assign(a=list("abc") * 10), Specification("y ~ x + z + (x|a)"))
    layout = covariance_layout(design.groups)
    products = cross_products(design, layout)
    monkeypatch.setattr("pymc.compile", lambda *_, **__: SimpleNamespace())
    marginal = sampler._MarginalModel()
    marginal.for_data(layout, products)
    names = [value.name for value in marginal.model.value_vars]
    by_marginal, size = of_one_vector(marginal.model, names, [])
    by_rows, whole = of_one_vector(sampler._rowwise_model(design), names, ["beta", "effects_0"])
    units = np.eye(whole - size)

    def integrated(variances):
        """The log density of the variances, and the mean and deviation of every effect."""

        def at(effects):
            return np.concatenate(by_rows(np.append(variances, effects)), axis=None)

        origin, steps = at(0 * units[0]), np.array([at(unit) for unit in units])
        pairs = np.zeros_like(units)
        for one, other in zip(*np.triu_indices(len(units)), strict=True):
            pairs[one, other] = pairs[other, one] = at(units[one] + units[other])[0]
        precision = steps[:, :1] + steps[:, 0] - pairs - origin[0]
        slope = steps[:, 0] - origin[0] + np.diag(precision) / 2
        peak, loadings = at(np.linalg.solve(precision, slope)), (steps - origin)[:, 1:]
        spread = np.sqrt(np.diag(loadings.T @ np.linalg.solve(precision, loadings)))
        return peak[0] - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2, peak[1:], spread

    for place in random.uniform(-1, 1, (2, size)):
        evidence, means, spreads = integrated(place)
        assert by_marginal(place)[0] == pytest.approx(evidence, abs=1e-6)
        sigma, factor = marginal.variances(np.array([place] * 2000), layout)
        coefficients, (effects,) = draw_effects(products, sigma, factor, random)
        draws = np.hstack([coefficients, effects.reshape(2000, -1)])
        assert np.all(abs(draws.mean(axis=0) - means) < 4 * spreads / 2000**0.5)
        np.testing.assert_allclose(draws.std(axis=0), spreads, rtol=0.07)
