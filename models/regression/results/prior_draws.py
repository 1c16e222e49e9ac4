"""Draws from a model's priors, stated and default alike."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.designs.families import threshold_names
from cuebank.models.regression.priors.covariance import correlation_factor
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.model import Draws, Model
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.priors.stated import stated_priors
from cuebank.models.regression.results.posterior import as_dataset


def draw_from_priors(
    design: Design, written: Mapping[str, str], count: int, random: np.random.Generator
) -> xr.Dataset:
    """One chain, laid out as a stored fit's posterior is."""
    scaling = standardise(design, stated_priors(design, written))
    return as_dataset(design, scaling, _standard_draws(scaling.model, count, random))


def _standard_draws(model: Model, count: int, random: np.random.Generator) -> Draws:
    def drawn(priors: list[Prior]) -> Floats:
        columns = [prior.quantile(random.random(count)) for prior in priors]
        return np.reshape(columns, (len(priors), count)).T

    layout, design = model.layout, model.design
    partials = (
        2 * random.beta(layout.beta_shapes, layout.beta_shapes, (count, len(layout.rows))) - 1
    )
    placed = (partials.clip(-1 + 1e-12, 1 - 1e-12) @ layout.placement).reshape(
        count, layout.size, layout.size
    )
    factors = drawn(model.deviations)[:, :, None] * correlation_factor(placed, layout.size)
    effects = [
        random.standard_normal((count, len(group.levels), len(group.terms)))
        @ factors[:, span, span].mT
        for group, span in zip(design.groups, layout.spans, strict=True)
    ]
    family = dict(zip(model.family, drawn(list(model.family.values())).T, strict=True))
    if model.thresholds:
        names = threshold_names(design)
        family |= dict(zip(names, np.sort(drawn([model.thresholds] * len(names))).T, strict=True))
    chain = xr.Dataset(coords={"chain": [0], "draw": np.arange(count)})
    return Draws("prior", drawn(model.coefficients), family, factors, effects, chain)
