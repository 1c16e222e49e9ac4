"""A verdict on each claim of a job, computed from the posterior."""

from dataclasses import asdict, dataclass, fields

import pandas as pd

from cuebank.models.regression.evidence import Estimate, judge
from cuebank.pipeline.report.results import FitResult, Results
from cuebank.storage.job import ClaimSection

NOT_TESTED = "not tested"
CONFOUNDING_WORDS = 0.25  # a smaller mean difference is a few odd items, not the design


@dataclass(frozen=True)
class Control:
    level: str
    difference: Estimate


@dataclass(frozen=True)
class Finding:
    claim: ClaimSection
    fit: FitResult
    levels: list[str]  # those of the claim that the data have
    against: list[str]
    absent: list[str]
    difference: Estimate | None = None
    extra_words: float = 0.0  # before the cue, in `levels` over `against`
    control: Control | None = None  # only one that is as long as `levels`

    @property
    def verdict(self) -> str:
        if self.difference is None:
            return NOT_TESTED
        return "inconclusive" if self.fit.problems else judge(self.difference, self.claim.expect)

    @property
    def is_confounded(self) -> bool:
        return abs(self.extra_words) >= CONFOUNDING_WORDS

    @property
    def control_share(self) -> float:
        """How much of the effect the control gives too; 0 unless both are clear and agree."""
        if self.control is None or self.difference is None:
            return 0.0
        agree = self.control.difference.direction == self.difference.direction != "same"
        return self.control.difference.mean / self.difference.mean if agree else 0.0


def examine_claim(claim: ClaimSection, results: Results) -> Finding:
    fit = results.fits[claim.fit]
    factor = fit.factor(claim.factor)
    levels, against = fit.present(factor, claim.levels), fit.present(factor, claim.against)
    absent = [name for name in (*claim.levels, *claim.against) if not fit.present(factor, [name])]
    if not levels or not against:
        return Finding(claim, fit, levels, against, absent)

    lengths = results.words_before_cue(fit, factor)
    own_length, control = lengths[levels].mean(), None
    for level in fit.present(factor, [claim.control] if claim.control else []):
        if abs(lengths[level] - own_length) < CONFOUNDING_WORDS:
            control = Control(level, fit.difference(factor, [level], against))
    difference = fit.difference(factor, levels, against)
    extra_words = float(own_length - lengths[against].mean())
    return Finding(claim, fit, levels, against, absent, difference, extra_words, control)


def verdict_table(findings: list[Finding]) -> pd.DataFrame:
    rows = [
        {
            "claim": finding.claim.text,
            "verdict": finding.verdict,
            "fit": finding.fit.name,
            "levels": ", ".join(finding.levels or finding.claim.levels),
            "against": ", ".join(finding.against or finding.claim.against),
            "expect": finding.claim.expect,
            **(
                {**asdict(finding.difference), "extra_words": finding.extra_words}
                if finding.difference
                else {}
            ),
        }
        for finding in findings
    ]
    labels = ["claim", "verdict", "fit", "levels", "against", "expect"]
    return pd.DataFrame(rows, columns=[*labels, *(f.name for f in fields(Estimate)), "extra_words"])
