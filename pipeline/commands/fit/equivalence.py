"""A finished fit's effects against the smallest one that would matter."""

import pandas as pd

from cuebank.models.regression.design import INTERCEPT
from cuebank.models.regression.evidence import equivalence
from cuebank.storage.fits import StoredFit
from cuebank.storage.tables.files import write_table


def add_equivalence(stored: StoredFit, smallest: float) -> pd.DataFrame:
    """Add the test to the stored summary and contrasts, and return the summary."""
    summary, contrasts = stored.table("summary"), stored.table("contrasts")
    is_effect = (summary.index < stored.manifest["coefficients"]) & (summary["term"] != INTERCEPT)
    for factor in stored.manifest["factors"]:
        if factor["coding"] == "sum":
            # Such a coefficient is only part of a difference, which the contrasts test whole.
            prefix = f":{factor['column']}[S."
            is_effect &= ~(":" + summary["term"]).str.contains(prefix, regex=False)
    tested = {"summary": (summary, summary[is_effect]), "contrasts": (contrasts, contrasts)}
    for name, (table, effects) in tested.items():
        ends = zip(effects["lower"], effects["upper"], strict=True)
        found = pd.Series([equivalence(*pair, smallest) for pair in ends], effects.index, "str")
        table["smallest_effect"] = pd.Series(smallest, effects.index)
        table["equivalence"] = found.reindex(table.index, fill_value="")
        write_table(table, stored.folder / f"{name}.csv")
    return summary
