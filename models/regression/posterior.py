"""Draws in the data's own units, summarised and checked."""

import re
from dataclasses import asdict, dataclass, fields
from itertools import combinations
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from cuebank.errors import listing
from cuebank.models.regression.conditions import marginal_conditions
from cuebank.models.regression.covariance import covariance_layout
from cuebank.models.regression.design import Design, Floats
from cuebank.models.regression.evidence import Estimate
from cuebank.models.regression.sampling import Draws
from cuebank.models.regression.scaling import Scaling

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


def summarise(design: Design, scaling: Scaling, draws: Draws) -> Posterior:
    chains = draws.statistics.sizes["chain"]
    coefficients = scaling.coefficients(draws.coefficients)
    variances = _variances(design, scaling, draws)
    summary = pd.DataFrame(
        _summary_row(term, values.reshape(chains, -1))
        for term, values in [*zip(design.terms, coefficients.T, strict=True), *variances.items()]
    )
    conditions = marginal_conditions(design, centred=True)
    means = scaling.centred_coefficients(draws.coefficients) @ conditions.weights.T
    condition_table, contrasts = _compare(conditions.table, means, design)

    variables: dict[str, tuple[Floats, dict[str, list[str]]]] = {
        "coefficient": (coefficients, {"term": design.terms})
    }
    if variances:
        stacked = np.column_stack(list(variances.values()))
        variables["variation"] = (stacked, {"parameter": list(variances)})
    if len(conditions.table):
        labels = [
            f"{factor}={level}" + (f" | {within}" if within else "")
            for factor, level, within in conditions.table.itertuples(index=False)
        ]
        variables["condition_mean"] = (means, {"condition": labels})
    for group, effects, to_given in zip(
        design.groups, draws.effects, scaling.effect_maps, strict=True
    ):
        name = "by_" + re.sub(r"\W", "_", group.name)
        while name in variables:
            name += "_"
        axes = {f"{name}_level": group.levels, f"{name}_term": group.terms}
        variables[name] = (effects @ to_given.T, axes)
    posterior = xr.Dataset(
        {
            name: xr.DataArray(
                values.reshape(chains, -1, *values.shape[1:]),
                dims=["chain", "draw", *axes],
                coords={**draws.statistics.coords, **axes},
            )
            for name, (values, axes) in variables.items()
        }
    )
    return Posterior(
        {
            "summary": summary.drop(columns="tail"),
            "conditions": condition_table,
            "contrasts": contrasts,
        },
        az.InferenceData(posterior=posterior, sample_stats=draws.statistics),
        _diagnose(summary, draws),
    )


def _variances(design: Design, scaling: Scaling, draws: Draws) -> dict[str, Floats]:
    layout = covariance_layout(design.groups)
    named = {}
    for group, span, to_given in zip(design.groups, layout.spans, scaling.effect_maps, strict=True):
        factors = to_given @ draws.factors[:, span, span]
        deviations = np.linalg.norm(factors, axis=2)
        unit = factors / deviations[:, :, None]
        for term, values in zip(group.terms, deviations.T, strict=True):
            named[f"sd({term}|{group.name})"] = values
        for row, column in layout.cells - span.start:
            if 0 <= row < len(group.terms):
                name = f"cor({group.terms[column]},{group.terms[row]}|{group.name})"
                named[name] = (unit[:, row] * unit[:, column]).sum(axis=1)
    if draws.sigma is not None:
        named["sigma"] = draws.sigma * scaling.outcome_scale
    return named


def _summary_row(term: str, by_chain: Floats) -> dict[str, Any]:
    return {
        "term": term,
        **asdict(Estimate.of(by_chain)),
        "ess": float(az.ess(by_chain)),
        "r_hat": float(az.rhat(by_chain)),
        "tail": float(az.ess(by_chain, method="tail")),
    }


def _compare(
    conditions: pd.DataFrame, means: Floats, design: Design
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each condition's mean and their differences, also as a median or a probability."""
    inverse_link = {"lognormal": np.exp, "bernoulli": expit}.get(design.family)
    responses = inverse_link(means) if inverse_link else means

    def describe(linear: Floats, response: Floats) -> list[float]:
        natural = Estimate.of(response)
        return [*asdict(Estimate.of(linear)).values(), natural.mean, natural.lower, natural.upper]

    levels, differences = [], []
    for (factor, within), family in conditions.groupby(["factor", "within"], sort=False):
        names = list(zip(family.index, family["level"], strict=True))
        levels += [[factor, n, within, *describe(means[:, i], responses[:, i])] for i, n in names]
        for (a, against), (b, level) in combinations(names, 2):
            if len(names) <= ALL_PAIRS_UP_TO or a == names[0][0]:
                values = describe(means[:, b] - means[:, a], responses[:, b] - responses[:, a])
                differences.append([factor, level, against, within, *values])
    numbers, unused = _ESTIMATE + _RESPONSE, [] if inverse_link else _RESPONSE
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
        "divergences": divergences,
        "max_r_hat": float(summary["r_hat"].max()),
        "min_ess": float(effective.min()),
        "problems": problems,
    }
