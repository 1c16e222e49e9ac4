"""A study's results in words. Everything here is plain text; the template escapes it."""

from collections import Counter
from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from cuebank.models.regression.design import INTERCEPT
from cuebank.models.regression.evidence import Estimate, as_ratio
from cuebank.pipeline.design.properties import DISTANCE, LENGTH, PROPERTIES, WORDS
from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.report.prose import counted, interval, joined, number, probability, signed
from cuebank.pipeline.studies.stimuli.claims import NO_DIFFERENCE, NOT_TESTED, Finding
from cuebank.pipeline.studies.stimuli.counterparts import Counterpart, Counterparts

_VERBS = {
    "replicates": ("replicates", "replicate"),
    "reversed": ("is reversed", "are reversed"),
    "negligible": ("is about a negligible effect", "are about negligible effects"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    NOT_TESTED: ("could not be tested", "could not be tested"),
}
_SIGNS = {"higher": "positive", "lower": "negative", "same": "not clearly different from zero"}


class Said(NamedTuple):
    """One effect that no claim is about."""

    effect: str
    baselines: str
    confound: str = ""


def headline(findings: list[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    parts = [f"{n} {verbs[n > 1]}" for verdict, verbs in _VERBS.items() if (n := counts[verdict])]
    said = f"Of {counted(len(findings), 'claim')}, {joined(parts)}."
    if nulls := sum((f.verdict, f.basis) == ("replicates", NO_DIFFERENCE) for f in findings):
        rest = "rests" if nulls == 1 else "rest"
        said += f" Of those that replicate, {nulls} {rest} only on finding no difference."
    return said


def scope(fit: FitResult, factors: Collection[str] = (), within: str = "") -> str:
    """Which rows an estimate is about, and what it averages over besides `factors`."""
    column, _, level = within.partition("=")
    subsets = fit.manifest["where"] | ({column: [level]} if within else {})
    where = [f"{name} is {' or '.join(values)}" for name, values in subsets.items()]
    others = [name for name in fit.factors if factors and name not in (*factors, column)]
    parts = [
        f"where {joined(where)}" * bool(where),
        f"averaged over {joined(others)}" * bool(others),
    ]
    return f" ({'; '.join(filter(None, parts))})" if any(parts) else ""


def describe_finding(finding: Finding) -> str:
    absent = f"The items have no {joined(finding.absent)}." if finding.absent else ""
    if finding.fit is None or finding.constant:
        return f"{finding.constant} That shows neither a difference nor that there is none."
    if finding.difference is None:
        return absent
    fit, sides = finding.fit, (finding.levels, finding.against)
    if finding.is_identical:
        names = joined([*finding.levels, *finding.against])
        return f"{fit.quantity} is the very same for {names} in every item. {absent}".strip()
    if finding.claim.slope is not None:
        said = _coefficient(fit, finding.factor)
    else:
        said = _comparison(fit, finding.factor, *sides, finding.within)
    doubt = "This fit did not sample well, so it decides nothing." if finding.is_unsound else ""
    return " ".join(filter(None, [said, absent, doubt or _size(finding, finding.difference)]))


def describe_baselines(counterpart: Counterpart, reproducing: list[str]) -> str:
    """What the same contrast is with no memory model."""
    if not counterpart.baselines:
        return ""
    given = joined([f"{name} gives {number(own)}" for name, own in counterpart.baselines.items()])
    said = f"With no memory model, {given}{'' if counterpart.is_on_scale else ', as proportions'}."
    return said + " That is enough to produce this effect." * bool(reproducing)


def describe_confound(finding: Finding) -> str:
    """What else differs between the two sides, and what a control of that length does."""
    length, others = _confounds(finding.levels, finding.counterpart)
    if length and (control := finding.control):
        share = f": {finding.control_share:.0%} of this effect" * bool(finding.control_share)
        length += f" The control of that length, {control.level}, gives "
        length += f"{interval(control.difference)}{share}."
    return f"{length} {others}".strip()


def describe_fit(fit: FitResult, counterparts: Counterparts) -> list[Said]:
    """Each level against its baseline, with any confound, then slopes and interactions."""
    said, covered = [], {INTERCEPT}
    for factor, (baseline, *others) in fit.factors.items():
        for within, level in product(("", *fit.subsets(factor)), others):
            sides = (factor, [level], [baseline], within)
            beside = counterparts.difference(*sides)
            baselines = describe_baselines(beside, beside.reproducing(fit.difference(*sides)))
            confound = " ".join(_confounds([level], beside)).strip()
            said.append(Said(_comparison(fit, *sides), baselines, confound))
        covered |= {f"{factor}[{s}{level}]" for level in (baseline, *others) for s in ("", "S.")}
    for term, effect in fit.coefficients.items():
        if term not in covered:
            beside = counterparts.coefficient(term)
            baselines = describe_baselines(beside, beside.reproducing(effect))
            said.append(Said(_coefficient(fit, term), baselines))
    return said


def _size(finding: Finding, difference: Estimate) -> str:
    """How the interval stands to the smallest effect, where the verdict turns on it."""
    is_null = finding.claim.expect == "same"
    if finding.smallest_effect is None:
        reach = number(max(-difference.lower, difference.upper))
        return (
            "No smallest effect is stated, so this is no evidence of equivalence: the data rule "
            f"out only differences beyond ±{reach}."
        ) * (is_null and difference.direction == "same")
    bounds = f"the smallest effect of interest, ±{finding.smallest_effect:g}"
    if finding.fit and (ratio := as_ratio(finding.smallest_effect, finding.fit.family)):
        bounds += f" ({ratio})"
    if finding.equivalence == "equivalent":
        return f"The interval lies within {bounds}, which is evidence for no effect that matters."
    if is_null and finding.equivalence == "different":
        return f"The interval lies wholly beyond {bounds}."
    is_open = is_null or difference.direction == "same"
    return f"The interval reaches past {bounds}, so an effect that matters is possible." * is_open


def _coefficient(fit: FitResult, term: str) -> str:
    effect = fit.coefficients[term]
    sign = _SIGNS[effect.direction]
    return f"For {fit.quantity}, the coefficient {term} is {sign}{scope(fit)}: {_evidence(effect)}."


def _comparison(
    fit: FitResult, factor: str, levels: list[str], against: list[str], within: str
) -> str:
    difference = fit.difference(factor, levels, against, within)
    first, second = (
        names[0] if len(names) == 1 else f"the mean of {joined(names)}"
        for names in (levels, against)
    )
    relation = (
        f"does not clearly differ between {first} and {second}"
        if difference.direction == "same"
        else f"is {difference.direction} for {first} than for {second}"
    )
    return f"{fit.quantity} {relation}{scope(fit, [factor], within)}: {_evidence(difference)}."


def _confounds(levels: list[str], counterpart: Counterpart) -> tuple[str, str]:
    """A sentence on length, and one on whatever else the design check flags."""
    flagged, length = counterpart.flagged, ""
    lengths = [name for name in flagged if PROPERTIES[name].kind == LENGTH]
    for name in lengths[:1]:
        who = levels[0] if len(levels) == 1 else "the first group"
        count, more = f"{abs(flagged[name]):.2g}", "more" if flagged[name] > 0 else "fewer"
        unit = ("word" if name == WORDS.name else "piece") + "s" * (count != "1")
        length = f"Confounded with length: {who} has {count} {unit} {more} before the cue."
    # A distance that changes by the very words that were added is no second finding.
    others = [
        f"{name} ({signed(value)})"
        for name, value in flagged.items()
        if name not in lengths
        and (PROPERTIES[name].kind, signed(value)) != (DISTANCE, signed(flagged.get(WORDS.name, 0)))
    ]
    return length, f"The two sides also differ in {joined(others)}." * bool(others)


def _evidence(estimate: Estimate) -> str:
    sign = max(estimate.p_positive, 1 - estimate.p_positive)
    return f"{interval(estimate)}, probability of the sign {probability(sign)}"
