"""The PyMC models and their sampling. No other module touches PyMC, PyTensor or nutpie."""

import hashlib
import inspect
import threading
import warnings
from functools import lru_cache
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from numba import NumbaPerformanceWarning
from nutpie.compiled_pyfunc import from_pyfunc
from pymc.pytensorf import join_nonshared_inputs, rewrite_pregrad
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key
from threadpoolctl import threadpool_limits

from cuebank.models.regression import marginal, marginal_kernel
from cuebank.models.regression.covariance import Layout, correlation_factor, covariance_layout
from cuebank.models.regression.design import Design, Floats
from cuebank.models.regression.marginal_kernel import log_likelihood
from cuebank.models.regression.sampling import Draws, Sampling, prefers_marginal
from cuebank.models.regression.scaling import COEFFICIENT_PRIOR_SD, SD_PRIOR_DEGREES, SD_PRIOR_SCALE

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
        return route(design, sampling, threads)


def sample_marginal(design: Design, sampling: Sampling, threads: int = 1) -> Draws:
    layout = covariance_layout(design.groups)
    products = marginal.cross_products(design, layout)
    data = products.arrays | (_vine_data(layout) if len(layout.rows) else {})
    compiled = _marginal_model(layout.size, len(layout.rows)).with_data(data)
    draws, statistics = _run(compiled, sampling, threads=1)  # its callbacks hold the GIL
    sigma = draws["sigma"].ravel()
    coefficients, effects = marginal.draw_effects(
        products, sigma, draws["factor"], np.random.default_rng(sampling.seed)
    )
    factors = draws["factor"][:, : layout.size, : layout.size]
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
    trace = nutpie.sample(
        compiled,
        chains=sampling.chains,
        draws=sampling.draws,
        tune=sampling.tune,
        target_accept=sampling.target_accept,
        seed=sampling.seed,
        cores=threads,
        save_warmup=False,
        progress_bar=False,
    )
    draws = {
        str(name): np.ascontiguousarray(array.values.reshape(-1, *array.shape[2:]))
        for name, array in trace.posterior.items()
    }
    kept = ["diverging", "energy", "depth", "n_steps", "step_size", "maxdepth_reached"]
    return draws, trace.sample_stats[kept].drop_attrs()


def _deviation(name: str, **shape: Any) -> Any:
    return pm.HalfStudentT(name, nu=SD_PRIOR_DEGREES, sigma=SD_PRIOR_SCALE, **shape)


def _vine_data(layout: Layout) -> dict[str, Floats]:
    return {"beta_shapes": layout.beta_shapes, "placement": layout.placement}


def _covariance_factor(size: int, correlations: int, vine: dict[str, Any]) -> Any:
    factor = np.eye(max(size, 1))
    if correlations:
        shapes = vine["beta_shapes"]
        partials = 2 * pm.Beta("partial", shapes, shapes, shape=correlations) - 1
        factor = correlation_factor((partials @ vine["placement"]).reshape((size, size)), size, pt)
    if size:
        factor = _deviation("sd", shape=size)[:, None] * factor
    return pm.Deterministic("factor", pt.as_tensor(factor))


class _MarginalModel:
    """Compiled once for each number of variance parameters; the data are swapped in.

    nutpie's own compilation takes ten seconds in every process. These functions come from
    PyTensor's cache on disk in about one.
    """

    def __init__(self, size: int, correlations: int) -> None:
        with pm.Model() as self.model:
            vine = {}
            if correlations:
                vine["beta_shapes"] = pm.Data("beta_shapes", np.ones(correlations))
                vine["placement"] = pm.Data("placement", np.zeros((correlations, size**2)))
            products = [
                pm.Data("blocks", np.zeros((0, 3), dtype=np.int64)),
                pm.Data("lead_gram", np.zeros((0, 0, 0))),
                pm.Data("lead_cross", np.zeros((0, 0))),
                pm.Data("rest_gram", np.zeros((0, 0))),
                pm.Data("constants", np.zeros(3)),
            ]
            sigma, factor = _deviation("sigma"), _covariance_factor(size, correlations, vine)
            pm.Potential("outcome", MarginalLikelihood()(sigma, factor, *products)[0])

        (density, *variances), point = join_nonshared_inputs(
            self.model.initial_point(),
            [self.model.logp(), *self.model.replace_rvs_by_values([sigma, factor])],
            self.model.value_vars,
        )
        density = rewrite_pregrad(density)
        self.dimensions = 1 + size + correlations
        self.factor_shape = (max(size, 1),) * 2
        self.density = pm.compile([point], [density, pt.grad(density, point)], mode="NUMBA")
        self.variances = pm.compile([point], variances, mode="NUMBA")
        self.density.trust_input = self.variances.trust_input = True

    def with_data(self, data: dict[str, Any]) -> Any:
        pm.set_data(data, model=self.model)

        def density(point: Floats) -> tuple[float, Floats]:
            value, gradient = self.density(point)
            return float(value), gradient

        def variances(point: Floats) -> dict[str, Floats]:
            sigma, factor = self.variances(point)
            return {"sigma": np.ravel(sigma), "factor": np.array(factor, order="C")}

        return from_pyfunc(
            self.dimensions,
            lambda: density,
            lambda *_: variances,
            [np.dtype(float)] * 2,
            [(1,), self.factor_shape],
            ["sigma", "factor"],
            make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(
                -1, 1, self.dimensions
            ),
        )


_marginal_model = lru_cache(maxsize=16)(_MarginalModel)


def _rowwise_model(design: Design) -> pm.Model:
    """Each group's effects are a part that sums to zero plus their mean.

    The data see only coefficient + mean, so that sum is what the sampler moves; sampled apart,
    the two would trade off along a narrow ridge.
    """
    layout = covariance_layout(design.groups)
    with pm.Model() as model:
        factor = _covariance_factor(layout.size, len(layout.rows), _vine_data(layout))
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
    """The kernel as a PyTensor operation: the log likelihood, and its two derivatives."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        outputs = [pt.dscalar(), pt.dscalar(), pt.dmatrix()]
        return Apply(self, [pt.as_tensor(value) for value in inputs], outputs)

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        results = log_likelihood(float(inputs[0]), *inputs[1:])
        for output, result in zip(outputs, results, strict=True):
            output[0] = np.asarray(result)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[place < 2, False, False] for place in range(len(node.inputs))]

    def L_op(self, inputs: list[Any], outputs: list[Any], upstream: list[Any]) -> list[Any]:
        return [upstream[0] * outputs[1], upstream[0] * outputs[2]] + [
            DisconnectedType()() for _ in inputs[2:]
        ]


@register_funcify_and_cache_key(MarginalLikelihood)
def _marginal_in_numba(op: MarginalLikelihood, **_: Any) -> tuple[Any, str]:
    @numba_njit
    def marginal_likelihood(
        sigma: Any, factor: Any, blocks: Any, lead: Any, cross: Any, rest: Any, constants: Any
    ) -> Any:
        # One array type for each argument, so that the kernel is compiled once.
        value, by_sigma, by_factor = log_likelihood(
            sigma.item(), factor.copy(), blocks.astype(np.int64), lead, cross, rest, constants
        )
        return np.asarray(value), np.asarray(by_sigma), by_factor

    source = inspect.getsource(marginal_kernel) + inspect.getsource(marginal_likelihood.py_func)
    return marginal_likelihood, hashlib.sha256(source.encode()).hexdigest()
