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
    extra_words: float


@dataclass(frozen=True)
class Finding:
    claim: ClaimSection
    fit: FitResult
    levels: list[str]  # those of the claim that the data have
    against: list[str]
    absent: list[str]
    difference: Estimate | None = None
    extra_words: float = 0.0  # before the cue, in `levels` over `against`
    control: Control | None = None

    @property
    def verdict(self) -> str:
        if self.difference is None:
            return NOT_TESTED
        return "inconclusive" if self.fit.problems else judge(self.difference, self.claim.expect)

    @property
    def is_confounded(self) -> bool:
        return abs(self.extra_words) >= CONFOUNDING_WORDS


def examine_claim(claim: ClaimSection, results: Results) -> Finding:
    fit = results.fits[claim.fit]
    factor = fit.factor(claim.factor)
    levels, against = fit.present(factor, claim.levels), fit.present(factor, claim.against)
    absent = [name for name in (*claim.levels, *claim.against) if not fit.present(factor, [name])]
    if not levels or not against:
        return Finding(claim, fit, levels, against, absent)

    lengths = results.words_before_cue(fit, factor)

    def compare(chosen: list[str]) -> tuple[Estimate, float]:
        extra_words = float(lengths[chosen].mean() - lengths[against].mean())
        return fit.difference(factor, chosen, against), extra_words

    controls = fit.present(factor, [claim.control]) if claim.control else []
    control = Control(controls[0], *compare(controls)) if controls else None
    return Finding(claim, fit, levels, against, absent, *compare(levels), control)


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
