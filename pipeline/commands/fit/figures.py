"""The figures and the table of checks that `cuebank fit` adds to a fit's folder."""

from cuebank.pipeline.commands.fit.checks import Checks
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.checks import (
    draw_bayes_factors,
    draw_posterior_checks,
    draw_prior_check,
)
from cuebank.storage.files import write_bytes
from cuebank.storage.tables.files import write_table


def add_figures(fit: FitResult) -> None:
    checks, stored = Checks.of(fit), fit.stored
    with style.house_style():
        drawings = [draw_posterior_checks([checks], "posterior-predictive")]
        if checks.prior:
            drawings.append(draw_prior_check(fit, checks.prior, "prior-predictive"))
        if len(fit.bayes_factors):
            drawings.append(draw_bayes_factors(fit, "bayes-factors"))
    for drawing in drawings:
        write_bytes(stored.folder / f"{drawing.name}.svg", drawing.svg)
    write_table(checks.table, stored.folder / "predictive-checks.csv")
