"""The PyMC models: the priors of the variance parameters, and a whole regression row by row."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Interval
from pymc.pytensorf import rewrite_pregrad

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.families import trials_of
from cuebank.models.regression.priors.covariance import correlation_factor
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.model import Model

_DISTRIBUTIONS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "normal": (pm.Normal, ("mu", "sigma")),
    "student_t": (pm.StudentT, ("nu", "mu", "sigma")),
    "cauchy": (pm.Cauchy, ("alpha", "beta")),
    "double_exponential": (pm.Laplace, ("mu", "b")),
    "uniform": (pm.Uniform, ("lower", "upper")),
    "exponential": (pm.Exponential, ("lam",)),
    "gamma": (pm.Gamma, ("alpha", "beta")),
    "inv_gamma": (pm.InverseGamma, ("alpha", "beta")),
    "lognormal": (pm.LogNormal, ("mu", "sigma")),
    "beta": (pm.Beta, ("alpha", "beta")),
}
_STARTS = {"sigma": 0.5, "phi": 10.0, "ndt": math.inf}
_NARROW = 0.2  # on the standard scale: such a prior may say more about a coefficient than the data


def _variable(
    name: str, kind: str, arguments: Sequence[Any], lower: Any, upper: Any, **options: Any
) -> Any:
    """A truncated density lacks its normalising constant, which sampling does not need."""
    distribution, keys = _DISTRIBUTIONS[kind]
    if lower is not None or upper is not None:
        options["default_transform"] = Interval(bounds_fn=lambda *_: (lower, upper))
    return distribution(name, **dict(zip(keys, arguments, strict=True)), **options)


class VariancePrior:
    """The prior of a Gaussian model's variance parameters, over unbounded points.

    A point stands for sigma, the partial correlations and the standard deviations, in that order.
    """

    def __init__(self, model: Model) -> None:
        scales = [model.family["sigma"], *model.deviations]
        entries = [(*_as_student(prior), *prior.support) for prior in scales]
        shapes = model.layout.beta_shapes
        entries[1:1] = [("beta", (shape, shape), 0.0, 1.0) for shape in shapes]
        kinds = [(name, math.isfinite(upper)) for name, _, _, upper in entries]
        distinct = sorted({("beta", True), ("student_t", False), *kinds})
        self._function = _compiled_prior(tuple(distinct))
        self._places = [np.flatnonzero([kind == each for kind in kinds]) for each in distinct]
        self._order = np.argsort(np.concatenate(self._places))
        self._numbers = [
            np.array([(*entries[at][1], *entries[at][2:]) for at in places], dtype=float).reshape(
                len(places), len(_DISTRIBUTIONS[name][1]) + 2
            )
            for places, (name, _) in zip(self._places, distinct, strict=True)
        ]

    def at(self, point: Floats) -> Floats:
        """Four rows: the parameters, their derivatives, the log densities and their derivatives."""
        parts = [point[places] for places in self._places]
        return self._function(*parts, *self._numbers).take(self._order, axis=1)


def _as_student(prior: Prior) -> tuple[str, tuple[float, ...]]:
    """With these as special cases, the usual priors all share one compiled function."""
    degrees = {"normal": 1e7, "cauchy": 1.0}.get(prior.name)
    return ("student_t", (degrees, *prior.arguments)) if degrees else (prior.name, prior.arguments)


@cache
def _compiled_prior(kinds: tuple[tuple[str, bool], ...]) -> Any:
    """Sizes and numbers are inputs, so PyTensor's cache on disk serves every formula."""
    numbers = [pt.dmatrix(f"numbers_{at}") for at in range(len(kinds))]
    with pm.Model() as model:
        for at, ((kind, has_upper), table) in enumerate(zip(kinds, numbers, strict=True)):
            arguments = [table[:, column] for column in range(len(_DISTRIBUTIONS[kind][1]))]
            upper = table[:, -1] if has_upper else None
            _variable(f"prior_{at}", kind, arguments, table[:, -2], upper, shape=table.shape[:1])
    points, columns = model.value_vars, []
    values, densities = model.replace_rvs_by_values(model.free_RVs), model.logp(sum=False)
    for point, value, density in zip(points, values, densities, strict=True):
        density = rewrite_pregrad(density)
        rows = [value, pt.grad(value.sum(), point), density, pt.grad(density.sum(), point)]
        columns.append(pt.stack(rows))
    function = pm.compile([*points, *numbers], pt.concatenate(columns, axis=1), mode="NUMBA")
    function.trust_input = True
    return function


def rowwise_model(model: Model) -> pm.Model:
    """Each group's effects are a part that sums to zero plus their mean.

    The data see only coefficient + mean, so that sum is what the sampler moves; sampled apart,
    the two would trade off along a narrow ridge.
    """
    design, layout = model.design, model.layout
    with pm.Model() as built:
        factor = _covariance_factor(model)
        shift, predictor = pt.zeros(len(design.terms)), pt.as_tensor(model.offset)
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
        predictor += design.matrix @ _shifted_coefficients(model, shift)
        _outcome(model, predictor, shift)
    return built


def _from_priors(name: str, priors: Sequence[Prior], starts: Floats, shift: Any = None) -> Any:
    """A vector with one variable for each kind of prior, moved by `shift` if that is given."""
    kinds = [(prior.name, tuple(map(math.isfinite, prior.support))) for prior in priors]
    parts, order = [], []
    for number, kind in enumerate(dict.fromkeys(kinds)):
        places = [at for at, each in enumerate(kinds) if each == kind]
        arguments = list(np.array([priors[at].arguments for at in places]).T)
        if shift is not None:
            arguments[-2] = shift[np.array(places)] + arguments[-2]
        ends = np.array([priors[at].support for at in places]).T
        lower, upper = (end if np.isfinite(end).all() else None for end in ends)
        options = {"shape": len(places), "initval": starts[places]}
        parts.append(_variable(f"{name}_{number}", kind[0], arguments, lower, upper, **options))
        order += places
    return pt.concatenate(parts)[np.argsort(order)]


def _starts(priors: Sequence[Prior], wanted: float) -> Floats:
    """Near the wanted value, since a wide prior's median would mean enormous effects."""
    return np.array([np.clip(wanted, *prior.quantile(np.array([0.02, 0.9]))) for prior in priors])


def _covariance_factor(model: Model) -> Any:
    layout = model.layout
    size, factor = layout.size, np.eye(max(layout.size, 1))
    if count := len(layout.rows):
        partials = 2 * pm.Beta("partial", layout.beta_shapes, layout.beta_shapes, shape=count) - 1
        factor = correlation_factor((partials @ layout.placement).reshape((size, size)), size, pt)
    if size:
        deviations = _from_priors("sd", model.deviations, _starts(model.deviations, 0.5))
        factor = deviations[:, None] * factor
    return pm.Deterministic("factor", pt.as_tensor(factor))


def _shifted_coefficients(model: Model, shift: Any) -> Any:
    """The coefficients plus `shift`. One with a narrow or a bounded prior is sampled as it is."""
    priors, shifted = model.coefficients, pt.zeros(len(model.coefficients))
    is_wide = [prior.support == (-math.inf, math.inf) and prior.width > _NARROW for prior in priors]
    wide = [at for at in range(len(priors)) if is_wide[at]]
    narrow = [at for at, prior in enumerate(priors) if prior.is_normal and not is_wide[at]]
    others = [at for at in range(len(priors)) if at not in wide + narrow]
    if wide:
        chosen = [priors[at] for at in wide]
        values = _from_priors("shifted", chosen, _starts(chosen, 0), shift[np.array(wide)])
        shifted = shifted[np.array(wide)].set(values)
    if narrow:
        means, scales = np.array([priors[at].arguments for at in narrow]).T
        values = means + scales * pm.Normal("narrow", shape=len(narrow))
        shifted = shifted[np.array(narrow)].set(values + shift[np.array(narrow)])
    if others:
        chosen = [priors[at] for at in others]
        values = _from_priors("bounded", chosen, _starts(chosen, 0))
        shifted = shifted[np.array(others)].set(values + shift[np.array(others)])
    pm.Deterministic("beta", shifted - shift)
    return shifted


def _outcome(model: Model, predictor: Any, shift: Any) -> None:
    design, parameters = model.design, {}
    for name, prior in model.family.items():
        value = _from_priors(name, [prior], _starts([prior], _STARTS[name]))
        parameters[name] = pm.Deterministic(name, value[0])
    if design.family in ("bernoulli", "binomial"):
        # Without the binomial coefficient, which is constant and slow.
        hits, trials = design.outcome, trials_of(design)
        pm.Potential("outcome", (hits * predictor - trials * pt.softplus(predictor)).sum())
    elif design.family == "beta":
        above, below = (parameters["phi"] * pt.sigmoid(side) for side in (predictor, -predictor))
        pm.Beta("outcome", above, below, observed=design.outcome)
    elif design.family == "shifted_lognormal":
        later = design.outcome - parameters["ndt"]
        pm.Potential("outcome", pm.logp(pm.LogNormal.dist(predictor, parameters["sigma"]), later))
    elif model.thresholds:
        _ratings(model, model.thresholds, predictor, shift[0] * design.matrix[0, 0])
    else:
        pm.Normal("outcome", predictor, parameters["sigma"], observed=design.outcome)


def _ratings(model: Model, prior: Prior, predictor: Any, shift: Any) -> None:
    """The groups' mean intercept shifts the thresholds, as it would shift an intercept."""
    codes, count = model.design.outcome.astype(int), len(model.design.categories) - 1
    arguments = [*prior.arguments[:-2], prior.arguments[-2] - shift, prior.arguments[-1]]
    options = {"transform": pm.distributions.transforms.ordered, "shape": count}
    start = np.linspace(-1, 1, count)
    cuts = _variable("cuts", prior.name, arguments, None, None, initval=start, **options) + shift
    edges = pt.concatenate([[-1e4], pm.Deterministic("thresholds", cuts), [1e4]])
    widths = pt.log1mexp(edges[:-1] - edges[1:]) @ np.bincount(codes, minlength=count + 1)
    outside = pt.softplus(predictor - edges[codes + 1]) + pt.softplus(edges[codes] - predictor)
    pm.Potential("outcome", widths - outside.sum())
