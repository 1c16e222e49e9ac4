"""Results in words. Everything here is plain text; the template escapes it."""

from collections import Counter
from collections.abc import Collection

from cuebank.models.regression.design import INTERCEPT
from cuebank.models.regression.evidence import Estimate
from cuebank.pipeline.report.claims import CONFOUNDING_WORDS, NO_DIFFERENCE, NOT_TESTED, Finding
from cuebank.pipeline.report.results import FitResult, Results

_VERBS = {
    "replicates": ("replicates", "replicate"),
    "reversed": ("is reversed", "are reversed"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    NOT_TESTED: ("could not be tested", "could not be tested"),
}
_SIGNS = {"higher": "positive", "lower": "negative", "same": "not clearly different from zero"}


def number(value: float) -> str:
    """Three significant digits, or a whole number, with a true minus sign."""
    return (f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}").replace("-", "−")


def four_places(value: float) -> str:
    return f"{value:z.4f}".replace("-", "−")


def tenths(value: float) -> str:
    return f"{value:z.1f}".replace("-", "−")


def probability(value: float) -> str:
    return "> 0.999" if value > 0.999 else "< 0.001" if value < 0.001 else f"{value:.3f}"


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def headline(findings: list[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    parts = [f"{n} {verbs[n > 1]}" for verdict, verbs in _VERBS.items() if (n := counts[verdict])]
    said = f"Of {len(findings)} claim{'s' * (len(findings) > 1)}, {joined(parts)}."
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
    if finding.fit is None:
        return f"{finding.constant} So the conditions do not differ at all."
    if finding.difference is None:
        return absent
    said = _comparison(finding.fit, finding.factor, finding.levels, finding.against, finding.within)
    doubt = "This fit did not sample well, so it decides nothing." if finding.fit.problems else ""
    return " ".join(filter(None, [said, absent, doubt]))


def describe_confound(finding: Finding) -> str:
    """How the two sides differ in length, and what a control of that length does."""
    said, control = _length_confound(finding.levels, finding.extra_words), finding.control
    if not said or control is None:
        return said
    said += f" The control of that length, {control.level}, gives {_interval(control.difference)}"
    return (
        f"{said}: {share:.0%} of this effect." if (share := finding.control_share) else f"{said}."
    )


def describe_fit(fit: FitResult, results: Results) -> list[tuple[str, str]]:
    """Each level against its baseline, with any confound, then slopes and interactions."""
    said, covered = [], {INTERCEPT}
    for factor, (baseline, *others) in fit.factors.items():
        for within in ("", *fit.subsets(factor)):
            lengths = results.words_before_cue(fit, factor, within)
            for level in others:
                confound = _length_confound([level], lengths[level] - lengths[baseline])
                said.append((_comparison(fit, factor, [level], [baseline], within), confound))
        covered |= {f"{factor}[{s}{level}]" for level in (baseline, *others) for s in ("", "S.")}
    for term, effect in fit.coefficients.items():
        if term not in covered:
            sign = _SIGNS[effect.direction]
            said.append((f"The coefficient {term} is {sign}{scope(fit)}: {_evidence(effect)}.", ""))
    return said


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


def _length_confound(levels: list[str], extra_words: float) -> str:
    if not abs(extra_words) >= CONFOUNDING_WORDS:
        return ""
    who = levels[0] if len(levels) == 1 else "the first group"
    count, more = f"{abs(extra_words):.2g}", "more" if extra_words > 0 else "fewer"
    words = "word" if count == "1" else "words"
    return f"Confounded with length: {who} has {count} {words} {more} before the cue."


def _interval(estimate: Estimate) -> str:
    return f"{number(estimate.mean)} [{number(estimate.lower)}, {number(estimate.upper)}]"


def _evidence(estimate: Estimate) -> str:
    sign = max(estimate.p_positive, 1 - estimate.p_positive)
    return f"{_interval(estimate)}, probability of the sign {probability(sign)}"
