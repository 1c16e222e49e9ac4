"""What a report shows of fits besides their estimates: priors, Bayes factors and checks."""

from collections.abc import Sequence

import pandas as pd
from more_itertools import chunked

from cuebank.models.regression.results.predictive import QUANTILES
from cuebank.pipeline.commands.fit.checks import Checks
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.checks import (
    draw_bayes_factors,
    draw_posterior_checks,
    draw_prior_check,
)
from cuebank.pipeline.report.model import Block, Paragraph, Section, Table

FITS_IN_A_FIGURE = 15
# After Lee and Wagenmakers (2013): the least Bayes factor of each grade.
_GRADES = {100: "extreme", 30: "very strong", 10: "strong", 3: "moderate"}


def check_sections(checks: Sequence[Checks]) -> list[Section]:
    """From the checks of each fit. A section is empty if no fit has anything for it."""
    fits = [each.fit for each in checks]
    with style.house_style():
        return [
            Section("Bayes factors", _bayes_factors(fits), "bayes-factors"),
            Section("Predictive checks", _checks(checks), "checks"),
        ]


def evidence(factor: float) -> str:
    """What a Bayes factor says, in the usual words."""
    for least, grade in _GRADES.items():
        if factor >= least or factor <= 1 / least:
            return f"{grade} evidence {'for' if factor > 1 else 'against'} the effect"
    return "too little evidence either way"


def _number(value: float) -> str:
    """A Bayes factor, or what a vague prior predicts, can have a hundred digits."""
    return f"{value:.2g}".replace("-", "−") if abs(value) >= 1e6 else prose.number(value)


def _bayes_factors(fits: Sequence[FitResult]) -> list[Block]:
    if not (tested := [fit for fit in fits if len(fit.bayes_factors)]):
        return []
    rows = pd.concat([fit.bayes_factors.assign(fit=fit.name) for fit in tested])
    table = Table(
        "The evidence for each tested effect",
        {
            "Regression": prose.first_of_each(rows["fit"]),
            "Term": rows["term"].tolist(),
            "Prior": rows["prior"].tolist(),
            "The data give": list(map(evidence, rows["bf10"])),
        },
        {
            "BF10": prose.cells(rows["bf10"], _number),
            "Monte Carlo error": prose.cells(rows["error"] / rows["bf10"], prose.percent),
        },
        "BF10 is how many times more probable the data are with the effect, under its prior, than "
        "without it. The model without the effect keeps its random slopes.",
        name="bayes-factors",
    )
    return [table, *(draw_bayes_factors(fit, f"{fit.name}-bayes-factors") for fit in tested)]


def _checks(checks: Sequence[Checks]) -> list[Block]:
    if not checks:
        return []
    blocks: list[Block] = [
        draw_posterior_checks(some, f"posterior-predictive{f'-{number}' if number > 1 else ''}")
        for number, some in enumerate(chunked(checks, FITS_IN_A_FIGURE), 1)
    ]
    for each in checks:
        if each.prior:
            name = f"{each.fit.name}-prior-predictive"
            blocks += [_priors(each.fit), draw_prior_check(each.fit, each.prior, name)]
    rows = pd.concat(map(_statistics_of, checks))
    return [*_impossible_values(rows), *blocks, _statistics(rows)]


def _statistics_of(checks: Checks) -> pd.DataFrame:
    """`leaves_range` marks those of proportions whose simulations pass 0 or 1."""
    rows = checks.table
    is_proportion = rows["statistic"].isin([*QUANTILES, "mean"]) & checks.fit.can_leave_range
    leaves_range = is_proportion & ((rows["lower"] < 0) | (rows["upper"] > 1))
    return rows.assign(fit=checks.fit.name, leaves_range=leaves_range)


def _impossible_values(rows: pd.DataFrame) -> list[Block]:
    """That a regression simulates them is a finding about the regression."""
    rows = rows[rows["leaves_range"]]
    if rows.empty:
        return []
    names = rows["fit"].unique().tolist()
    passed = {"below 0": rows["lower"].min() < 0, "above 1": rows["upper"].max() > 1}
    subject = f"regression named {names[0]} simulates"
    if len(names) > 1:
        subject = f"regressions named {prose.joined(names)} simulate"
    said = (
        f"The {subject} values {prose.joined((side for side in passed if passed[side]), 'or')}, "
        "which a proportion cannot have. A normal or log-normal distribution does not keep to a "
        "proportion's range, so it is a poor description of data that lie near 0 or 1. The "
        "family beta keeps to it, and so does bernoulli for an outcome that is 0 or 1."
    )
    return [Paragraph(said)]


def _proportion(value: float) -> str:
    if value > 1:
        return "above 1"
    return "below 0" if value < 0 else prose.number(value)


def _simulated(median: float, lower: float, upper: float, leaves_range: bool) -> tuple[str, str]:
    """A statistic's median and its interval."""
    if not leaves_range:
        return _number(median), prose.bounds(lower, upper, _number)
    if lower > 1 or upper < 0:
        return _proportion(median), f"wholly {_proportion(median)}"
    return _proportion(median), f"from {_proportion(lower)} to {_proportion(upper)}"


def _priors(fit: FitResult) -> Table:
    stated = fit.manifest["stated_priors"]
    return Table(
        f"The priors that were stated for {fit.mention}",
        {"Parameter": list(stated), "Prior": list(stated.values())},
        caption=f"Those of coefficients are on the scale of {fit.quantity}. A parameter that is "
        "not listed has cuebank's weak default.",
        name=f"priors-{fit.name}",
    )


def _statistics(rows: pd.DataFrame) -> Table:
    columns = (rows[name] for name in ("simulated", "lower", "upper", "leaves_range"))
    simulated = list(map(_simulated, *columns))
    is_outside = (rows["observed"] < rows["lower"]) | (rows["observed"] > rows["upper"])
    return Table(
        "Observed and simulated statistics",
        {
            "Regression": prose.first_of_each(rows["fit"]),
            "Simulated from": [f"the {check}" for check in rows["check"]],
            "Statistic": rows["statistic"].tolist(),
            "Outside the interval": ["yes" if outside else "" for outside in is_outside],
        },
        {
            "Observed": prose.cells(rows["observed"]),
            "Simulated": [median for median, _ in simulated],
            "95% interval": [interval for _, interval in simulated],
        },
        "The simulated figure is the median over the simulated studies, in the units of the "
        "figures above. The intervals describe the simulations, and are not estimates.",
        layout="folded",
    )
