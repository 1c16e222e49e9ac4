"""What the pages of stages and of a schedule's runs show in the same way."""

import pandas as pd

from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Span, Table


def state(name: str) -> Span:
    return Span(name, "failed" if name == "failed" else "")


def estimates_table(estimates: pd.DataFrame) -> Table:
    """With each one's `change`, if it has that column."""
    rows = estimates.to_dict("records")
    models = [": ".join(filter(None, [row["stage"], row["fit"], row["model"]])) for row in rows]
    terms = [" against ".join(filter(None, [row["term"], row["baseline"]])) for row in rows]
    numbers = {
        "Estimate": prose.cells(estimates["mean"]),
        "95% interval": prose.intervals(estimates),
    }
    if "change" in estimates:
        numbers["Change"] = [change or "new" for change in prose.cells(estimates["change"])]
    return Table(
        "The latest estimates" if "change" in estimates else "Every estimate",
        {"Model": prose.first_of_each(models), "Term": terms},
        numbers,
        "Each run's estimates.csv has the same figures, and its own report has the diagnostics.",
    )
