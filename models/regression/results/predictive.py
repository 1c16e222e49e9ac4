"""Predictive checks: data that a model simulates, set beside the data that were observed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import INTERCEPT, Design, Group
from cuebank.models.regression.designs.families import threshold_names, trials_of
from cuebank.models.regression.designs.rows import take_rows
from cuebank.models.regression.designs.units import Units
from cuebank.models.regression.formulas.inverses import LARGEST
from cuebank.models.regression.formulas.levels import level_value
from cuebank.models.regression.results.model_draws import ModelDraws

MOST_SIMULATIONS, FEWEST_SIMULATIONS = 200, 40
CELLS_TO_SIMULATE = 4_000_000  # between those two counts, simulations times rows
PRIOR_SIMULATIONS, PRIOR_ROWS = 1000, 2000
MOST_BINS = 50
ROWS_FOR_A_PROPORTION = 4

QUANTILES = {
    "minimum": 0,
    "5th percentile": 0.05,
    "median": 0.5,
    "95th percentile": 0.95,
    "maximum": 1,
}
STATISTICS = (*QUANTILES, "mean", "standard deviation")


@dataclass(frozen=True)
class Quantity:
    """What is checked: the outcome in its own units, or proportions if it counts successes."""

    label: str
    of: Callable[[Floats], Floats]  # from simulations x rows, on the scale of `Design.outcome`
    observed: Floats
    counted: str = "rows"  # what each value belongs to
    categories: tuple[str, ...] = ()  # the names of the values, if they are few


@dataclass(frozen=True)
class PosteriorCheck:
    quantity: Quantity
    edges: Floats
    observed: Floats  # the count in each bin
    simulated: Floats  # simulations x bins
    statistics: pd.DataFrame


@dataclass(frozen=True)
class PriorCheck:
    label: str
    statistics: pd.DataFrame  # of whole simulated studies
    effects: pd.DataFrame  # each coefficient that has a stated prior, in the outcome's units


def quantity_of(design: Design, units: Units) -> Quantity:
    outcome, trials = design.outcome, trials_of(design)
    if design.categories:
        scores = np.array(list(map(level_value, design.categories)))
        if not (np.diff(scores) > 0).all():
            scores = np.arange(1.0, len(scores) + 1)

        def rated(codes: Floats) -> Floats:
            return scores[codes.astype(int)]

        return Quantity(units.label, rated, rated(outcome), categories=design.categories)
    if design.family not in ("bernoulli", "binomial"):
        return Quantity(units.label, units.restore, units.observed)
    if trials.max() > 1:
        return Quantity(f"{units.label}, as a proportion", lambda y: y / trials, outcome / trials)
    # Any fit gets the number of 1s right, so the check is of how they are spread.
    groups = [g for g in design.groups if len(outcome) >= ROWS_FOR_A_PROPORTION * len(g.levels)]
    if not groups:
        return Quantity(units.label, lambda y: y, outcome, categories=("0", "1"))
    return _proportions(max(groups, key=lambda group: len(group.levels)), outcome, units.label)


def _proportions(group: Group, outcome: Floats, label: str) -> Quantity:
    sizes = np.bincount(group.index)

    def shares(outcomes: Floats) -> Floats:
        hits = np.array([np.bincount(group.index, each) for each in outcomes])
        return hits[:, sizes > 0] / sizes[sizes > 0]

    label = f"{label}, as a proportion for each {group.name}"
    return Quantity(label, shares, shares(outcome[None])[0], f"levels of {group.name}")


def posterior_check(
    design: Design, units: Units, draws: ModelDraws, random: np.random.Generator
) -> PosteriorCheck:
    """The same readers and items respond again, once for each of some draws."""
    quantity, rows = quantity_of(design, units), len(design.outcome)
    count = min(max(CELLS_TO_SIMULATE // rows, FEWEST_SIMULATIONS), MOST_SIMULATIONS)
    edges, counts, statistics = None, [], []
    for part in draws.thinned(count).in_parts(rows):
        values = quantity.of(part.simulate(design, random))
        edges = _edges(quantity, values) if edges is None else edges
        values.sort(axis=1)
        counts += [np.diff(np.searchsorted(each, edges)) for each in values]
        statistics.append(_statistics(values))
    assert edges is not None
    observed = np.diff(np.searchsorted(np.sort(quantity.observed), edges))
    table = _table(quantity, np.concatenate(statistics))
    return PosteriorCheck(quantity, edges, observed, np.array(counts), table)


def prior_check(
    design: Design,
    units: Units,
    draws: ModelDraws,
    stated: Collection[str],
    random: np.random.Generator,
) -> PriorCheck:
    """Whole studies from `draws` of the priors, each with readers and items of its own.

    `stated` names the parameters whose priors the user gave.
    """
    terms = [term for term in design.terms if term != INTERCEPT and term in stated]
    in_units = _without_defaults(design, draws, stated).in_units(design)
    effects = _spread(in_units[:, list(map(design.terms.index, terms))])
    whole, rows = quantity_of(design, units), len(design.outcome)
    if rows > PRIOR_ROWS and whole.counted == "rows":
        design = take_rows(design, random.choice(rows, PRIOR_ROWS, replace=False))
    else:
        draws = draws.thinned(max(CELLS_TO_SIMULATE // rows, FEWEST_SIMULATIONS))
    quantity = quantity_of(design, units) if whole.counted == "rows" else whole
    with np.errstate(over="ignore", invalid="ignore"):
        found = [
            _statistics(np.sort(quantity.of(part.simulate(design, random)).clip(-LARGEST, LARGEST)))
            for part in draws.in_parts(len(design.outcome))
        ]
    table = _table(whole, np.concatenate(found))
    # The extremes depend on the number of rows, of which only some may have been simulated.
    table = table[~table["statistic"].isin(["minimum", "maximum"])]
    return PriorCheck(whole.label, table, effects.assign(statistic=terms))


def _without_defaults(design: Design, draws: ModelDraws, stated: Collection[str]) -> ModelDraws:
    """What has a default prior is held at its median, or its width would swamp the stated ones."""

    def held(name: str, values: Floats) -> Floats:
        return values if name in stated else np.full_like(values, np.median(values))

    columns = map(held, design.terms, draws.coefficients.T)
    coefficients, means = np.column_stack(list(columns)), design.matrix.mean(axis=0)
    if INTERCEPT in design.terms:  # its prior is for the value at the predictors' means
        shift = held(INTERCEPT, draws.coefficients @ means) - coefficients @ means
        coefficients[:, design.terms.index(INTERCEPT)] += shift
    thresholds = {name: held(INTERCEPT, draws.parameters[name]) for name in threshold_names(design)}
    return replace(draws, coefficients=coefficients, parameters={**draws.parameters, **thresholds})


def _spread(draws: Floats) -> pd.DataFrame:
    """For each column, the median and the central 95% interval."""
    ends = np.quantile(np.nan_to_num(draws).clip(-LARGEST, LARGEST), [0.5, 0.025, 0.975], axis=0)
    return pd.DataFrame(ends.T, columns=["simulated", "lower", "upper"])


def _statistics(ordered: Floats) -> Floats:
    """Of each row, whose values are sorted."""
    places = np.round(np.array(list(QUANTILES.values())) * (ordered.shape[1] - 1)).astype(int)
    return np.column_stack([ordered[:, places], ordered.mean(axis=1), ordered.std(axis=1, ddof=1)])


def _table(quantity: Quantity, statistics: Floats) -> pd.DataFrame:
    observed = _statistics(np.sort(quantity.observed)[None])[0]
    table = pd.DataFrame({"statistic": STATISTICS, "observed": observed}).join(_spread(statistics))
    return table.iloc[len(QUANTILES) :] if quantity.categories else table


def _edges(quantity: Quantity, simulated: Floats) -> Floats:
    """Of bins that hold nearly all observed and simulated values, and split no tied ones."""
    observed = quantity.observed
    if quantity.categories:
        values = quantity.of(np.arange(len(quantity.categories), dtype=np.float64))
        return np.append(values, np.inf)
    share = 0.01 if len(observed) > 500 else 0
    low, high = np.quantile(observed, [share / 10, 1 - share])
    if low == high:
        low, high = observed.min(), observed.max()
    width = (high - low) or 1.0
    least, most = np.quantile(simulated, [0.02, 0.98])
    low, high = min(low, max(least, low - width)), max(high, min(most, high + width))
    step = ((high - low) or 1.0) / min(max(np.sqrt(len(observed)), 8), MOST_BINS)
    # Whole milliseconds, or eighths of a reader's trials: each bin has equally many such values.
    distinct = np.unique(observed.round(12))
    grain = np.median(np.diff(distinct)) if 2 < len(distinct) < len(observed) / 2 else 0
    if grain:
        step = grain * max(1, round(step / grain))
        low = distinct[0] - grain / 2 - grain * np.ceil((distinct[0] - low) / grain)
    else:
        low -= step / 1000
    return low + step * np.arange(int((high - low) / step) + 2)
