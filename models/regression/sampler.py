"""The PyMC models and their sampling. No other module touches PyMC, PyTensor or nutpie."""

import hashlib
import inspect
import threading
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from numba import NumbaPerformanceWarning
from nutpie.compiled_pyfunc import from_pyfunc
from pymc.pytensorf import rewrite_pregrad
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key
from scipy.optimize import minimize
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from cuebank.errors import CuebankError
from cuebank.models.regression import marginal, marginal_kernel
from cuebank.models.regression.covariance import Layout, correlation_factor, covariance_layout
from cuebank.models.regression.design import Design, Floats
from cuebank.models.regression.least_squares import exact_coefficients
from cuebank.models.regression.marginal_kernel import vine_log_likelihood
from cuebank.models.regression.sampling import Draws, prefers_marginal
from cuebank.models.regression.scaling import COEFFICIENT_PRIOR_SD, SD_PRIOR_DEGREES, SD_PRIOR_SCALE
from cuebank.models.regression.settings import Sampling

# PyTensor's compilation is not thread-safe.
_ONE_FIT_AT_A_TIME = threading.Lock()


def sample(design: Design, sampling: Sampling, threads: int = 1) -> Draws:
    """Sample a standardised design. Both routes have the same posterior."""
    route = sample_marginal if prefers_marginal(design) else sample_rowwise
    with (
        _ONE_FIT_AT_A_TIME,
        threadpool_limits(1, user_api="blas"),
        pytensor.config.change_flags(cxx=""),  # Numba compiles everything; no C compiler is needed
    ):
        draws = route(design, sampling, threads)
    _check_finite([draws.coefficients, draws.factors, *draws.effects])
    return draws


def sample_marginal(design: Design, sampling: Sampling, threads: int = 1) -> Draws:
    layout = covariance_layout(design.groups)
    products = marginal.cross_products(design, layout)
    if exact_coefficients(design):
        products.arrays["rest_gram"][-1, -1] += marginal.NOISE_FLOOR * len(design.outcome)
    model = _marginal_model()
    # One thread, since its callbacks hold the GIL.
    draws, statistics = _run(model.for_data(layout, products), sampling, threads=1)
    sigma, factors = model.variances(draws["point"], layout)
    random = np.random.default_rng(sampling.seed)
    coefficients, effects = marginal.draw_effects(products, sigma, factors, random)
    factors = factors[:, : layout.size, : layout.size]
    return Draws("marginal", coefficients, sigma, factors, effects, statistics)


def sample_rowwise(design: Design, sampling: Sampling, threads: int = 1) -> Draws:
    with warnings.catch_warnings(action="ignore", category=NumbaPerformanceWarning):
        compiled = nutpie.compile_pymc_model(_rowwise_model(design))
    draws, statistics = _run(compiled, sampling, threads)
    size = covariance_layout(design.groups).size
    effects = [draws[f"effects_{g}"] for g in range(len(design.groups))]
    factors = draws["factor"][:, :size, :size]
    return Draws("row-wise", draws["beta"], draws.get("sigma"), factors, effects, statistics)


def _run(compiled: Any, sampling: Sampling, threads: int) -> tuple[dict[str, Floats], xr.Dataset]:
    # When it blocks, nutpie takes Ctrl-C as a request for the draws so far, and raises nothing.
    running = nutpie.sample(
        compiled,
        chains=sampling.chains,
        draws=sampling.draws,
        tune=sampling.tune,
        target_accept=sampling.target_accept,
        seed=sampling.seed,
        cores=threads,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
    )
    try:
        trace = running.wait()
    except BaseException:
        running.cancel()
        raise
    return _whole_draws(trace, sampling)


def _whole_draws(trace: Any, sampling: Sampling) -> tuple[dict[str, Floats], xr.Dataset]:
    """The draws with their chains laid end to end, and the sampler's statistics."""
    sizes = trace.posterior.sizes
    if (sizes.get("chain"), sizes.get("draw")) != (sampling.chains, sampling.draws):
        raise CuebankError(
            f"The sampler stopped before it had {sampling.chains} chains of {sampling.draws} "
            "draws, so the fit was not saved. Run it again."
        )
    draws = {
        str(name): np.ascontiguousarray(array.values.reshape(-1, *array.shape[2:]))
        for name, array in trace.posterior.items()
    }
    _check_finite(list(draws.values()))  # nutpie pads a short chain with NaN
    kept = ["diverging", "energy", "depth", "n_steps", "step_size", "maxdepth_reached"]
    return draws, trace.sample_stats[kept].drop_attrs()


def _check_finite(draws: list[Floats]) -> None:
    if not all(np.isfinite(values).all() for values in draws):
        raise CuebankError(
            "Some of the sampler's draws are missing or are not finite numbers, so the fit was not "
            "saved. Run it again, and if this repeats, simplify the random effects."
        )


def _deviation(name: str, overlaps: Any = 1.0, **options: Any) -> Any:
    return pm.HalfStudentT(name, nu=SD_PRIOR_DEGREES, sigma=SD_PRIOR_SCALE * overlaps, **options)


def _partial_correlations(beta_shapes: Any, count: Any) -> Any:
    return 2 * pm.Beta("partial", beta_shapes, beta_shapes, shape=count) - 1


def _covariance_factor(layout: Layout) -> Any:
    size, factor = layout.size, np.eye(max(layout.size, 1))
    if len(layout.rows):
        partials = _partial_correlations(layout.beta_shapes, len(layout.rows))
        factor = correlation_factor((partials @ layout.placement).reshape((size, size)), size, pt)
    if size:
        # A widened prior would otherwise start the chains at enormous effects.
        start = np.full(size, SD_PRIOR_SCALE)
        factor = _deviation("sd", layout.overlaps, shape=size, initval=start)[:, None] * factor
    return pm.Deterministic("factor", pt.as_tensor(factor))


class _MarginalModel:
    """One model for every formula: its sizes are data, so it is compiled only once.

    nutpie's own compilation takes ten seconds in every process. This density comes from PyTensor's
    cache on disk in about one.
    """

    def __init__(self) -> None:
        with pm.Model() as self.model:
            beta_shapes = pm.Data("beta_shapes", np.ones(0))
            overlaps = pm.Data("overlaps", np.ones(0))
            data = [
                pm.Data("cells", np.zeros((0, 2), dtype=np.int64)),
                pm.Data("blocks", np.zeros((0, 3), dtype=np.int64)),
                pm.Data("lead_gram", np.zeros((0, 0, 0))),
                pm.Data("lead_cross", np.zeros((0, 0, 0))),
                pm.Data("rest_gram", np.zeros((0, 0))),
                pm.Data("constants", np.zeros(3)),
            ]
            sigma = _deviation("sigma")
            partials = _partial_correlations(beta_shapes, beta_shapes.shape)
            deviations = _deviation("sd", overlaps, shape=overlaps.shape)
            likelihood = MarginalLikelihood()(sigma, partials, deviations, *data)
            pm.Potential("outcome", likelihood[0])
        values, density = self.model.value_vars, rewrite_pregrad(self.model.logp())
        self.density = pm.compile(values, [density, *pt.grad(density, values)], mode="NUMBA")
        self.density.trust_input = True

    def for_data(self, layout: Layout, products: marginal.CrossProducts) -> Any:
        """A point is the log of sigma, the log odds of the partials, and the log deviations."""
        vine = {
            "beta_shapes": layout.beta_shapes,
            "overlaps": layout.overlaps,
            "cells": layout.cells,
        }
        pm.set_data(products.arrays | vine, model=self.model)
        edge = 1 + len(layout.rows)
        size = edge + layout.size

        def density(point: Floats) -> tuple[float, Floats]:
            slope = np.empty(size)
            value, slope[0], slope[1:edge], slope[edge:] = self.density(
                point[0, ...], point[1:edge], point[edge:]
            )
            return float(value), slope

        return from_pyfunc(
            size,
            lambda: density,
            lambda *_: lambda point: {"point": point.copy()},
            [np.dtype(float)],
            [(size,)],
            ["point"],
            make_initial_point_fn=_initial_points(density, layout),
        )

    @staticmethod
    def variances(points: Floats, layout: Layout) -> tuple[Floats, Floats]:
        """Sigma and the covariance factor at each point."""
        sigma, partials, deviations = np.split(points, [1, 1 + len(layout.rows)], axis=1)
        if not layout.size:
            return np.exp(sigma[:, 0]), np.ones((len(points), 1, 1))
        placed = (np.tanh(partials / 2) @ layout.placement).reshape(-1, layout.size, layout.size)
        factors = np.exp(deviations)[:, :, None] * correlation_factor(placed, layout.size)
        return np.exp(sigma[:, 0]), factors


_marginal_model = cache(_MarginalModel)


def _initial_points(
    density: Callable[[Floats], tuple[float, Floats]], layout: Layout
) -> Callable[[int], Floats]:
    """Where a chain starts, given its seed.

    A chain seldom leaves the mode that it starts near. So if there may be several, it starts near
    one that is drawn in proportion to its density. R-hat then shows if two are about as probable.
    """
    edge = 1 + len(layout.rows)
    if len(starts := layout.starts()) == 1:
        return lambda seed: np.random.default_rng(seed).uniform(-1, 1, edge + layout.size)

    def cost(point: Floats) -> tuple[float, Floats]:
        value, slope = density(point)
        return (-value, -slope) if np.isfinite(value) else (1e12, np.zeros_like(point))

    bounds = [(-12, 12)] * (edge + layout.size)
    modes = [
        minimize(cost, np.append(np.zeros(edge), start), jac=True, bounds=bounds)
        for start in starts
    ]

    def near_a_mode(seed: int) -> Floats:
        random = np.random.default_rng(seed)
        mode = modes[random.choice(len(modes), p=softmax([-mode.fun for mode in modes]))].x
        return mode + random.uniform(-0.3, 0.3, len(mode))

    return near_a_mode


def _rowwise_model(design: Design) -> pm.Model:
    """Each group's effects are a part that sums to zero plus their mean.

    The data see only coefficient + mean, so that sum is what the sampler moves; sampled apart,
    the two would trade off along a narrow ridge.
    """
    layout = covariance_layout(design.groups)
    with pm.Model() as model:
        factor = _covariance_factor(layout)
        shift, predictor = pt.zeros(len(design.terms)), pt.zeros(len(design.outcome))
        for g, (group, span) in enumerate(zip(design.groups, layout.spans, strict=True)):
            levels, terms = len(group.levels), len(group.terms)
            spread = factor[span, span] @ pm.ZeroSumNormal(f"spread_{g}", shape=(terms, levels))
            mean = factor[span, span] @ pm.Normal(f"mean_{g}", sigma=levels**-0.5, shape=terms)
            pm.Deterministic(f"effects_{g}", spread.T + mean)
            absorbed = np.linalg.lstsq(design.matrix, group.matrix)[0]
            shift += absorbed @ mean
            for term in range(terms):
                predictor += spread[term][group.index] * group.matrix[:, term]
            if not np.allclose(left_over := group.matrix - design.matrix @ absorbed, 0):
                predictor += left_over @ mean
        shifted = pm.Normal("shifted", shift, COEFFICIENT_PRIOR_SD, shape=len(design.terms))
        pm.Deterministic("beta", shifted - shift)
        predictor += design.matrix @ shifted
        if design.family == "bernoulli":
            pm.Bernoulli("outcome", logit_p=predictor, observed=design.outcome)
        else:
            pm.Normal("outcome", predictor, _deviation("sigma"), observed=design.outcome)
    return model


class MarginalLikelihood(Op):
    """The kernel as a PyTensor operation: the log likelihood, and its three derivatives."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        outputs = [pt.dscalar(), pt.dscalar(), pt.dvector(), pt.dvector()]
        return Apply(self, [pt.as_tensor(value) for value in inputs], outputs)

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        sigma, partials, deviations, cells, blocks, *products = inputs
        results = vine_log_likelihood(
            float(sigma), partials, deviations, cells, blocks.astype(np.int64), *products
        )
        for output, result in zip(outputs, results, strict=True):
            output[0] = np.asarray(result)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[place < 3, False, False, False] for place in range(len(node.inputs))]

    def L_op(self, inputs: list[Any], outputs: list[Any], upstream: list[Any]) -> list[Any]:
        return [upstream[0] * slope for slope in outputs[1:]] + [
            DisconnectedType()() for _ in inputs[3:]
        ]


@register_funcify_and_cache_key(MarginalLikelihood)
def _marginal_in_numba(op: MarginalLikelihood, **_: Any) -> tuple[Any, str]:
    @numba_njit
    def marginal_likelihood(
        sigma: Floats, partials: Floats, deviations: Floats, cells: Any, blocks: Any, *products: Any
    ) -> Any:
        # One array type for each argument, so that the kernel is compiled once.
        value, by_sigma, by_partials, by_deviations = vine_log_likelihood(
            sigma.item(), partials, deviations, cells, blocks.astype(np.int64), *products
        )
        return np.asarray(value), np.asarray(by_sigma), by_partials, by_deviations

    source = inspect.getsource(marginal_kernel) + inspect.getsource(marginal_likelihood.py_func)
    return marginal_likelihood, hashlib.sha256(source.encode()).hexdigest()
