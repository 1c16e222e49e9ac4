"""Draws in the data's own units, summarised and checked."""

from dataclasses import asdict, dataclass, fields
from itertools import combinations
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr

from cuebank.errors import listing
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.conditions import marginal_conditions
from cuebank.models.regression.designs.design import INTERCEPT, Design
from cuebank.models.regression.designs.families import Parameters, threshold_names
from cuebank.models.regression.priors.model import Draws
from cuebank.models.regression.priors.scaling import Scaling
from cuebank.models.regression.priors.stated import deviation_name
from cuebank.models.regression.results.evidence import Estimate
from cuebank.models.regression.results.model_draws import effect_names
from cuebank.models.regression.results.responses import effects_in_units, response_of

MAX_R_HAT = 1.01
MIN_EFFECTIVE_SAMPLES = 400
ALL_PAIRS_UP_TO = 20  # levels; past that, each is compared with the baseline only

_ESTIMATE = [field.name for field in fields(Estimate)]
_RESPONSE = ["response_mean", "response_lower", "response_upper"]


@dataclass(frozen=True)
class Posterior:
    tables: dict[str, pd.DataFrame]  # summary, conditions and contrasts
    draws: Any  # ArviZ's InferenceData
    diagnostics: dict[str, Any]


@dataclass(frozen=True)
class _InUnits:
    """Draws in the data's units, the chains laid end to end."""

    terms: list[str]
    coefficients: Floats
    variances: dict[str, Floats]  # and the family's own parameters
    conditions: pd.DataFrame
    means: Floats  # of the conditions


def summarise(design: Design, scaling: Scaling, draws: Draws) -> Posterior:
    found = _in_units(design, scaling, draws)
    named = [*zip(found.terms, found.coefficients.T, strict=True), *found.variances.items()]
    summary = pd.DataFrame(
        _summary_row(term, values.reshape(draws.chains, -1)) for term, values in named
    )
    diagnostics = _diagnose(summary, draws)
    summary = summary.drop(columns="tail")
    if response_of(design):
        effects = effects_in_units(design, found.terms, found.coefficients, found.variances)
        summary[_RESPONSE] = pd.DataFrame(map(_in_response_units, effects.T))
    condition_table, contrasts = _compare(found.conditions, found.means, design, found.variances)
    return Posterior(
        {"summary": summary, "conditions": condition_table, "contrasts": contrasts},
        az.InferenceData(
            posterior=_dataset(design, scaling, draws, found), sample_stats=draws.statistics
        ),
        diagnostics,
    )


def as_dataset(design: Design, scaling: Scaling, draws: Draws) -> xr.Dataset:
    """The draws in the data's units, as a stored fit has them."""
    return _dataset(design, scaling, draws, _in_units(design, scaling, draws))


def _in_units(design: Design, scaling: Scaling, draws: Draws) -> _InUnits:
    terms, coefficients = design.terms, scaling.coefficients(draws.coefficients)
    variances = _variances(design, scaling, draws)
    conditions = marginal_conditions(design, centred=True)
    means = scaling.centred_coefficients(draws.coefficients) @ conditions.weights.T
    if design.family == "cumulative":  # its thresholds take the intercept's place
        intercept = coefficients[:, at := terms.index(INTERCEPT)]
        variances |= {name: variances[name] - intercept for name in threshold_names(design)}
        terms, coefficients = terms[:at] + terms[at + 1 :], np.delete(coefficients, at, axis=1)
        means -= intercept[:, None]
    return _InUnits(terms, coefficients, variances, conditions.table, means)


def _dataset(design: Design, scaling: Scaling, draws: Draws, found: _InUnits) -> xr.Dataset:
    variables: dict[str, tuple[Floats, dict[str, list[str]]]] = {
        "coefficient": (found.coefficients, {"term": found.terms})
    }
    if variances := found.variances:
        stacked = np.column_stack(list(variances.values()))
        variables["variation"] = (stacked, {"parameter": list(variances)})
    if len(found.conditions):
        labels = [
            f"{factor}={level}" + (f" | {within}" if within else "")
            for factor, level, within in found.conditions.itertuples(index=False)
        ]
        variables["condition_mean"] = (found.means, {"condition": labels})
    for name, group, effects, to_given in zip(
        effect_names(design), design.groups, draws.effects, scaling.effect_maps, strict=True
    ):
        axes = {f"{name}_level": group.levels, f"{name}_term": group.terms}
        variables[name] = (effects @ to_given.T, axes)
    return xr.Dataset(
        {
            name: xr.DataArray(
                values.reshape(draws.chains, len(values) // draws.chains, *values.shape[1:]),
                dims=["chain", "draw", *axes],
                coords={**draws.statistics.coords, **axes},
            )
            for name, (values, axes) in variables.items()
        }
    )


def _variances(design: Design, scaling: Scaling, draws: Draws) -> dict[str, Floats]:
    layout = scaling.model.layout
    named = {}
    for group, span, to_given in zip(design.groups, layout.spans, scaling.effect_maps, strict=True):
        factors = to_given @ draws.factors[:, span, span]
        deviations = np.linalg.norm(factors, axis=2)
        unit = factors / deviations[:, :, None]
        for term, values in zip(group.terms, deviations.T, strict=True):
            named[deviation_name(term, group)] = values
        for row, column in layout.cells - span.start:
            if 0 <= row < len(group.terms):
                name = f"cor({group.terms[column]},{group.terms[row]}|{group.name})"
                named[name] = (unit[:, row] * unit[:, column]).sum(axis=1)
    return named | {name: values * scaling.outcome_scale for name, values in draws.family.items()}


def _summary_row(term: str, by_chain: Floats) -> dict[str, Any]:
    return {
        "term": term,
        **asdict(Estimate.of(by_chain)),
        "ess": float(az.ess(by_chain)),
        "r_hat": float(az.rhat(by_chain)),
        "tail": float(az.ess(by_chain, method="tail")),
    }


def _in_response_units(values: Floats) -> list[float]:
    found = Estimate.of(values)
    return [found.mean, found.lower, found.upper]


def _compare(
    conditions: pd.DataFrame, means: Floats, design: Design, parameters: Parameters
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each condition's mean and their differences, also in the outcome's own units."""
    response = response_of(design)
    responses = response(means, parameters) if response else means

    def describe(linear: Floats, natural: Floats) -> list[float]:
        return [*asdict(Estimate.of(linear)).values(), *_in_response_units(natural)]

    levels, differences = [], []
    for (factor, within), family in conditions.groupby(["factor", "within"], sort=False):
        names = list(zip(family.index, family["level"], strict=True))
        levels += [[factor, n, within, *describe(means[:, i], responses[:, i])] for i, n in names]
        for (a, against), (b, level) in combinations(names, 2):
            if len(names) <= ALL_PAIRS_UP_TO or a == names[0][0]:
                values = describe(means[:, b] - means[:, a], responses[:, b] - responses[:, a])
                differences.append([factor, level, against, within, *values])
    numbers, unused = _ESTIMATE + _RESPONSE, [] if response else _RESPONSE
    return (
        pd.DataFrame(levels, columns=["factor", "level", "within", *numbers]).drop(columns=unused),
        pd.DataFrame(differences, columns=["factor", "level", "against", "within", *numbers]).drop(
            columns=unused
        ),
    )


def _diagnose(summary: pd.DataFrame, draws: Draws) -> dict[str, Any]:
    divergences = int(draws.statistics["diverging"].sum())
    effective = summary[["ess", "tail"]].min(axis=1, skipna=False)
    unmixed = summary["term"][~(summary["r_hat"] <= MAX_R_HAT)]
    scarce = summary["term"][~(effective >= MIN_EFFECTIVE_SAMPLES)]
    more = f"more than {draws.statistics.sizes['draw']:,} draws a chain"
    problems = []
    if divergences:
        problems.append(
            f"{divergences} of {len(draws.coefficients)} draws diverged, so the estimates may be "
            "biased. Raise target_accept to 0.99, or simplify the random effects."
        )
    if len(unmixed):
        problems.append(
            f"The chains disagree about {listing(unmixed, 5)} (R-hat up to "
            f"{summary['r_hat'].max():.3f}; it should be at most {MAX_R_HAT}). Do not rely on "
            f"these estimates; take {more}."
        )
    if len(scarce):
        problems.append(
            f"There are few effective samples of {listing(scarce, 5)} (as few as "
            f"{effective.min():.0f}; {MIN_EFFECTIVE_SAMPLES} are wanted), so the intervals are "
            f"imprecise. Take {more}."
        )
    return {
        "method": draws.method,
        **draws.checks,
        "divergences": divergences,
        "max_r_hat": float(summary["r_hat"].max()),
        "min_ess": float(effective.min()),
        "problems": problems,
    }
