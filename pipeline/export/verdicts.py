"""The tables of a study's claims, and of what else differs between its conditions."""

import pandas as pd

from cuebank.pipeline.export.contents import Tabular
from cuebank.pipeline.export.tables import POSTERIOR, comparison, first_of_each
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.stimuli.claims import Finding

_NOTES = {
    "a": "The two sides also differ in length before the cue.",
    "b": "A baseline that knows only where the words stand gives at least half of this effect.",
}


def verdicts_table(findings: list[Finding]) -> Tabular:
    """A verdict never goes to print without the doubts that the report sets beside it."""
    rows, used = [], set()
    has_smallest = any(finding.smallest_effect for finding in findings)
    for finding in findings:
        marks = ["a"] * finding.is_confounded + ["b"] * bool(finding.reproduced_by)
        used.update(marks)
        cells = ["", ""]
        if (found := finding.difference) and not finding.constant:
            mean, lower, upper = map(prose.number, (found.mean, found.lower, found.upper))
            cells = [mean, f"[{lower}, {upper}]"]
        smallest = f"{finding.smallest_effect:g}" if finding.smallest_effect else ""
        rows.append(
            [
                finding.claim.text + f" ({', '.join(marks)})" * bool(marks),
                finding.verdict + f" ({finding.basis})" * (finding.basis != "difference found"),
                *cells,
                *[smallest] * has_smallest,
            ]
        )
    caption = [f"Each effect is on the scale of its own model. {POSTERIOR}"]
    caption += ["Smallest: the least effect that would matter."] * has_smallest
    caption += [f"({mark}) {_NOTES[mark]}" for mark in sorted(used)]
    header = ["Claim", "Verdict", "Effect", "95% CrI", *["Smallest"] * has_smallest]
    return Tabular("verdicts", "The claims and their verdicts", " ".join(caption), header, rows, 2)


def design_table(findings: pd.DataFrame) -> Tabular:
    flagged = findings[findings["flagged"] & findings["difference"].notna()].to_dict("records")
    labels = first_of_each(map(comparison, flagged))
    return Tabular(
        "design-check",
        "What else differs between the conditions",
        "The differences that the design check flags, as means.",
        ["Comparison", "Property", "Level", "Baseline", "Difference"],
        [
            [
                label,
                row["check"],
                *(prose.number(row[name]) for name in ("mean", "against_mean", "difference")),
            ]
            for label, row in zip(labels, flagged, strict=True)
        ],
        labels=2,
    )
