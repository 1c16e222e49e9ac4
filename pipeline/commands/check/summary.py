"""The findings of a design check, in words."""

import pandas as pd

from cuebank.errors import listing
from cuebank.pipeline.commands.check.findings import BASELINE, FAULT
from cuebank.pipeline.commands.check.properties import LENGTH, PROPERTIES, ROLE_WORDS
from cuebank.pipeline.report.prose import joined
from cuebank.storage.files import Json


def headline(findings: pd.DataFrame) -> str:
    compared = findings[findings["kind"] != FAULT]
    if compared.empty:
        return "No conditions were compared."
    said = []
    for factor, rows in compared.groupby("factor", sort=False):
        flagged = rows[rows["flagged"]]
        others = _besides_length(flagged)
        if (flagged["kind"] == LENGTH).any():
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
    others = _besides_length(flagged)
    return f"They also differ {others}." if others else ""


def _besides_length(flagged: pd.DataFrame) -> str:
    """What differs in several role words is said once, with all of them."""
    roles: dict[str, list[str]] = {}
    for name, kind in flagged[["check", "kind"]].drop_duplicates().to_numpy():
        if kind == ROLE_WORDS:
            what, _, role = PROPERTIES[name].phrase.rpartition(" the ")
            roles.setdefault(what, []).append(f"the {role}")
        elif kind != LENGTH:
            roles[kind] = []
    return joined(f"in {what} {joined(which)}".rstrip() for what, which in roles.items())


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
