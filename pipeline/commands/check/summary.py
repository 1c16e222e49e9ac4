"""The findings of a design check, in words."""

import pandas as pd

from cuebank.errors import listing
from cuebank.pipeline.commands.check.findings import BASELINE, FAULT
from cuebank.pipeline.commands.check.properties import LENGTH, ROLE_WORDS
from cuebank.storage.files import Json

_IN_WORDS = {ROLE_WORDS: "the frequency or number of tokens of the marked words"}


def headline(findings: pd.DataFrame) -> str:
    compared = findings[findings["kind"] != FAULT]
    if compared.empty:
        return "No conditions were compared."
    said = []
    for factor, rows in compared.groupby("factor", sort=False):
        flagged = rows[rows["flagged"]]
        kinds = flagged["kind"].unique().tolist()
        others = _besides_length(kinds)
        if LENGTH in kinds:
            also = f", and also differs {others}" if others else ""
            subsets = flagged.loc[flagged["kind"] == LENGTH, "within"].unique().tolist()
            where = "" if "" in subsets else f" only where {' or '.join(subsets)}"
            said.append(f"'{factor}' is confounded with length{where}{also}.")
        else:
            but = f", but differs {others}" if others else " and in all else that is checked"
            said.append(f"'{factor}' is matched in length{but}.")
    return " ".join(said)


def further_differences(findings: pd.DataFrame) -> str:
    """A sentence on what differs besides length, if anything does."""
    flagged = findings[findings["flagged"] & (findings["kind"] != FAULT)]
    others = _besides_length(flagged["kind"].unique().tolist())
    return f"They also differ {others}." if others else ""


def _besides_length(kinds: list[str]) -> str:
    return " and ".join(f"in {_IN_WORDS.get(kind, kind)}" for kind in kinds if kind != LENGTH)


def in_brief(findings: pd.DataFrame) -> Json:
    """For the record of a job whose report is drawn without its stimuli."""
    flagged = findings[findings["flagged"]]
    is_fault = flagged["kind"] == FAULT
    return {
        "headline": headline(findings),
        "differs_in_length": bool((flagged["kind"] == LENGTH).any()),
        "further_differences": further_differences(findings),
        "differences": flagged.loc[~is_fault, "message"].tolist(),
        "faults": flagged.loc[is_fault, "message"].tolist(),
    }


def summary(findings: pd.DataFrame) -> str:
    """For a terminal: the verdict, each comparison's flags and baselines, and the faults."""
    lines = [headline(findings)]
    compared = findings[findings["kind"] != FAULT]
    for (factor, level, against), rows in compared.groupby(
        ["factor", "level", "against"], sort=False
    ):
        lines += ["", f"{factor}: {level} against {against}"]
        lines += [f"  {text}" for text in rows["message"] if text] or ["  Nothing is flagged."]
        moved = rows[(rows["kind"] == BASELINE) & (rows["difference"].abs() >= 5e-4)]
        if effects := listing(f"{row.check} {row.difference:+.3f}" for row in moved.itertuples()):
            lines.append(f"  Effects that need no memory model: {effects}.")
    faults = findings.loc[findings["kind"] == FAULT, "message"].tolist()
    return "\n".join([*lines, "", *(faults or ["No fault was found in the table."]), ""])
