"""A verdict on each claim of a job, computed from the posterior."""

from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd

from cuebank.models.regression.evidence import Estimate, judge
from cuebank.pipeline.report.results import FitResult, Results
from cuebank.pipeline.report.sections import matching, subset_name
from cuebank.storage.job import ClaimSection

NOT_TESTED = "not tested"
NO_DIFFERENCE = "no difference found"
CONFOUNDING_WORDS = 0.25  # a smaller mean difference is a few odd items, not the design


@dataclass(frozen=True)
class Control:
    level: str
    difference: Estimate


@dataclass(frozen=True)
class Finding:
    claim: ClaimSection
    fit: FitResult | None  # None if its outcome never varies
    factor: str
    within: str  # `column=level`, or empty
    levels: list[str]  # those of the claim that the data have
    against: list[str]
    absent: list[str]
    difference: Estimate | None = None
    extra_words: float = 0.0  # before the cue, in `levels` over `against`
    control: Control | None = None  # only one that is as long as `levels`
    constant: str = ""  # what the outcome always is

    @property
    def verdict(self) -> str:
        if self.difference is None:
            return NOT_TESTED
        is_unsound = self.fit and self.fit.problems
        return "inconclusive" if is_unsound else judge(self.difference, self.claim.expect)

    @property
    def basis(self) -> str:
        """What the verdict rests on, so that a null is never mistaken for a finding."""
        if self.difference is None:
            return "absent levels"
        if self.fit is None:
            return "no variation"
        if self.fit.problems:
            return "poor sampling"
        return NO_DIFFERENCE if self.difference.direction == "same" else "difference found"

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
    if (fit := results.fits.get(claim.fit)) is None:
        sides, constant = (claim.levels, claim.against), results.provenance["constant"][claim.fit]
        nothing = Estimate.of(np.zeros(2))
        return Finding(
            claim, None, claim.factor, subset_name(claim), *sides, [], nothing, constant=constant
        )
    factor = fit.factor(claim.factor)
    within = matching(subset_name(claim), ["", *fit.subsets(factor)], "in the fit")
    levels, against = fit.present(factor, claim.levels), fit.present(factor, claim.against)
    absent = [name for name in (*claim.levels, *claim.against) if not fit.present(factor, [name])]
    if not levels or not against:
        return Finding(claim, fit, factor, within, levels, against, absent)

    lengths = results.words_before_cue(fit, factor, within)
    own_length, control = lengths[levels].mean(), None
    for level in fit.present(factor, [claim.control] if claim.control else []):
        if abs(lengths[level] - own_length) < CONFOUNDING_WORDS:
            control = Control(level, fit.difference(factor, [level], against, within))
    difference = fit.difference(factor, levels, against, within)
    extra_words = float(own_length - lengths[against].mean())
    return Finding(
        claim, fit, factor, within, levels, against, absent, difference, extra_words, control
    )


def verdict_table(findings: list[Finding]) -> pd.DataFrame:
    rows = [
        {
            "claim": finding.claim.text,
            "verdict": finding.verdict,
            "basis": finding.basis,
            "fit": finding.claim.fit,
            "levels": ", ".join(finding.levels or finding.claim.levels),
            "against": ", ".join(finding.against or finding.claim.against),
            "within": finding.within,
            "expect": finding.claim.expect,
            **(
                {**asdict(finding.difference), "extra_words": finding.extra_words}
                if finding.difference
                else {}
            ),
        }
        for finding in findings
    ]
    labels = ["claim", "verdict", "basis", "fit", "levels", "against", "within", "expect"]
    return pd.DataFrame(rows, columns=[*labels, *(f.name for f in fields(Estimate)), "extra_words"])
