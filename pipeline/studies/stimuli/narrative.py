"""The findings of a study of stimuli, in sentences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from cuebank.models.regression.priors.one_sided import why_untested
from cuebank.models.regression.results.evidence import Estimate, as_ratio
from cuebank.pipeline.commands.check.properties import LENGTH, PROPERTIES, WORDS
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.common import ON_BASELINES
from cuebank.pipeline.report.fits import has_level, has_response, scope, scope_clauses
from cuebank.pipeline.report.prose import counted, interval, joined, number
from cuebank.pipeline.studies.stimuli.analysis import Analysis
from cuebank.pipeline.studies.stimuli.claims import NO_DIFFERENCE, NOT_TESTED, Finding
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.tables.table import spelling

Meanings = Mapping[str, Mapping[str, str]]  # what the job says that each factor's levels mean

MOST_QUOTED = 3
_VERDICTS = {  # as stored: as shown, and as said of one claim and of several
    "replicates": ("supported", "is supported", "are supported"),
    "reversed": ("reversed", "is reversed", "are reversed"),
    "negligible": ("negligible", "is about a negligible effect", "are about negligible effects"),
    "inconclusive": ("inconclusive", "is inconclusive", "are inconclusive"),
    NOT_TESTED: (NOT_TESTED, "could not be tested", "could not be tested"),
}
_SIGNS = {"higher": "positive", "lower": "negative", "same": "not clearly different from zero"}
CAUTIONS = {
    "length": "Confounded with length. The conditions also differ in how much text precedes the "
    "cue. That alone moves the predictor, so the result does not show what caused the difference.",
    "baseline": "A baseline that knows only where the words stand gives at least half of the "
    "effect, so it needs no model of memory.",
    **{
        name: f"The conditions also differ in {each.phrase}."
        for name, each in PROPERTIES.items()
        if each.kind != LENGTH
    },
    "null": "This rests only on finding no difference. No smallest effect is stated, so it is no "
    "evidence of equivalence.",
}


def shown_verdict(finding: Finding) -> str:
    """A prediction may be new, so one that verdicts.csv says `replicates` is "supported"."""
    return _VERDICTS[finding.verdict][0]


def cautions(finding: Finding) -> list[str]:
    """The keys of the CAUTIONS that apply to it."""
    is_weak = (finding.verdict, finding.basis) == ("replicates", NO_DIFFERENCE)
    applies = {
        "length": finding.is_confounded,
        "baseline": finding.reproduced_by and finding.counterpart.depends_on_places,
        "null": is_weak,
    }
    return [name for name in CAUTIONS if applies.get(name) or name in finding.other_differences]


def question(results: Results) -> str:
    fits = results.fits.values()
    outcomes = list(dict.fromkeys(named.phrase for fit in fits for named in fit.outcomes))
    terms = dict.fromkeys(name for fit in fits for name in fit.predictors if name != "predictor")
    if not outcomes:
        return "What values do the predictors take on these sentences?"
    subject = joined(outcomes) if len(outcomes) <= MOST_QUOTED else "the predictors defined below"
    if not terms:
        return f"How large {'is' if len(outcomes) == 1 else 'are'} {subject}?"
    return f"{'Does' if len(outcomes) == 1 else 'Do'} {subject} depend on {joined(terms)}?"


def headline(findings: Sequence[Finding]) -> str:
    if len(findings) == 1:
        return _verdict_on(findings[0])
    counts = Counter(finding.verdict for finding in findings)
    parts = [
        f"{count} {one if count == 1 else several}"
        for verdict, (_, one, several) in _VERDICTS.items()
        if (count := counts[verdict])
    ]
    return f"Of {counted(len(findings), 'claim')}, {joined(parts)}."


def _verdict_on(finding: Finding) -> str:
    return f"The claim “{finding.claim.text}” {_VERDICTS[finding.verdict][1]}."


def answer(analysis: Analysis) -> list[str]:
    """A tally, and then the claims or effects themselves if they are few, or any reversed ones."""
    findings, meanings = analysis.findings or analysis.unclaimed, analysis.results.job.report.levels
    if not findings:
        return ["No effect was estimated. The scores are summarised under Tables."]
    if len(analysis.findings) == 1:
        said = [headline(findings)]
    elif analysis.findings:
        is_few = len(findings) <= MOST_QUOTED
        quoted = [finding for finding in findings if is_few or finding.verdict == "reversed"]
        said = [headline(findings), *map(_verdict_on, quoted)]
    else:
        tested = [finding for finding in findings if not finding.one_sided]
        clear = [finding for finding in tested if finding.is_clear]
        verb = "is" if len(clear) <= 1 else "are"
        tally = f"Of {counted(len(tested), 'effect')}, {len(clear) or 'none'} {verb} clear."
        if len(tested) == 1:
            tally = f"The one effect that was tested is {'clear' if clear else 'not clear'}."
        said = [tally] if tested else []
        said += [describe(finding, meanings) for finding in clear[:MOST_QUOTED]]
    if terms := list(dict.fromkeys(term for finding in findings for term in finding.one_sided)):
        said.append(why_untested(terms))
    doubted = sum(finding.is_clear and bool(cautions(finding)) for finding in findings)
    if doubted:
        which = "this finding" if len(findings) == 1 else f"{doubted} of these findings"
        if doubted == len(findings) > 1:
            which = "each of these findings"
        said.append(
            f"Something else in the sentences may explain {which}. The cautions under Findings "
            "say what."
        )
    return said


def describe(finding: Finding, meanings: Meanings) -> str:
    """What was found, in one sentence that names the factor and says what the measure means."""
    fit, difference, factor = finding.fit, finding.difference, finding.factor
    if fit is None:
        return finding.constant
    if finding.one_sided:
        subject = f"the coefficient of {factor}"
        if finding.claim.slope is None:
            subject = f"{joined(finding.levels)} against {joined(finding.against)} in {factor}"
            subject += f", where {finding.within}," if finding.within else ""
        return f"For {_outcome(fit)}, {subject} is not judged by its interval."
    if difference is None:
        return ""
    outcome = prose.capitalised(_outcome(fit))
    if finding.claim.slope is not None:
        sign = _SIGNS[difference.direction]
        return f"For {_outcome(fit)}, the coefficient of {factor} is {sign}{scope(fit)}."
    where = "".join(
        f", {clause}"
        for clause in scope_clauses(fit, [factor], finding.within, partial(_state, meanings))
    )
    relation = f"is {difference.direction}", "than"
    if finding.is_identical or finding.constant:
        relation = "is, in every item, the very same", "as"
    elif difference.direction == "same":
        relation = "is not clearly different", "from"
    if factor == "predictor" and fit.manifest["stack"]:
        first, second = (
            joined(Named.of(name).labelled() for name in side)
            for side in (finding.levels, finding.against)
        )
        return f"{prose.capitalised(first)} {' '.join(relation)} {second}{where}."
    first, second = (
        f"when {_state(meanings, factor, side)}" for side in (finding.levels, finding.against)
    )
    return f"{outcome} {relation[0]} {first} {relation[1]} {second}{where}."


def qualify(finding: Finding) -> str:
    """More on a finding: its size, what the baselines give, and any difference in length."""
    absent = f"The items have no {joined(finding.absent)}." if finding.absent else ""
    if finding.constant:
        return "It never varies here, which shows neither a difference nor that there is none."
    if finding.difference is None:
        return prose.sentences(absent, why_untested(finding.one_sided) if finding.one_sided else "")
    size = _size(finding, finding.difference)
    if finding.is_unsound:
        size = "Its regression did not sample well, so it decides nothing."
    return prose.sentences(
        absent, _in_own_units(finding), size, _baselines(finding), _length(finding)
    )


def reading_notes(analysis: Analysis) -> list[str]:
    """How to read the findings. Only what bears on these is explained."""
    every, notes = [*analysis.findings, *analysis.unclaimed], []
    if analysis.findings:
        notes.append(
            "A claimed difference is supported when its interval lies on the predicted side of "
            "zero, reversed when it lies on the other, and otherwise inconclusive."
        )
    if any(finding.smallest_effect for finding in every):
        notes.append(
            "The smallest effect is the least that would matter. An interval wholly inside it "
            "supports a claim of no difference, and makes a claimed difference negligible. An "
            "interval wholly beyond it reverses a claim of no difference."
        )
    if any(map(_baselines, every)):
        notes.append(f"{ON_BASELINES} Their figures are what each would give for that difference.")
    return notes


def _outcome(fit: FitResult) -> str:
    if fit.outcome.has_arithmetic:
        return f"the value of {fit.quantity}"
    if len(fit.outcomes) > 1:
        return f"the mean of {joined(named.name for named in fit.outcomes)}"
    named = fit.outcomes[0]
    return fit.quantity if named.phrase in fit.quantity else named.labelled(fit.quantity)


def _state(meanings: Meanings, factor: str, levels: list[str]) -> str:
    known = {
        spelling(level): meaning
        for name, described in meanings.items()
        if spelling(name) == spelling(factor)
        for level, meaning in described.items()
    }
    if len(levels) == 1 and (meaning := known.get(spelling(levels[0]))):
        return f"{meaning} ({factor} = {levels[0]})"
    return has_level(factor, levels)


def _in_own_units(finding: Finding) -> str:
    """For a slope, or for one level against another."""
    fit, sides = finding.fit, [*finding.levels, *finding.against]
    if fit is None:
        return ""
    if finding.claim.slope is not None:
        rows, sign = fit.summary[fit.summary["term"] == finding.factor], 1
    elif len(sides) == 2:
        rows = fit.contrasts
        rows = rows[(rows["factor"] == finding.factor) & (rows["within"] == finding.within)]
        rows = rows[rows["level"].isin(sides) & rows["against"].isin(sides)]
        sign = 1 if (rows["level"] == sides[0]).all() else -1
    else:
        return ""
    if not has_response(rows):
        return ""
    mean, *ends = sign * rows[["response_mean", "response_lower", "response_upper"]].to_numpy()[0]
    size = prose.bracketed(mean, min(ends), max(ends), unit=fit.unit)
    return f"In the {fit.response}, that is {size}."


def _size(finding: Finding, difference: Estimate) -> str:
    """How the interval stands to the smallest effect, where the verdict turns on it."""
    is_null = finding.claim.expect == "same"
    if finding.smallest_effect is None or finding.is_identical:
        return ""
    smallest = "the smallest effect"
    if finding.fit and (ratio := as_ratio(finding.smallest_effect, finding.fit.family)):
        smallest += f" ({ratio})"
    if finding.equivalence == "equivalent":
        return f"The interval lies within {smallest}."
    if is_null and finding.equivalence == "different":
        return f"The interval lies wholly beyond {smallest}."
    if is_null or difference.direction == "same":
        return f"The interval reaches past {smallest}, so an effect that matters is possible."
    return ""


def _baselines(finding: Finding) -> str:
    counterpart = finding.counterpart
    if not counterpart.depends_on_places or not any(finding.baselines.values()):
        return ""
    given = joined(f"{number(value)} ({name})" for name, value in finding.baselines.items())
    return f"The baselines give {given}{'' if counterpart.is_on_scale else ', as proportions'}."


def _length(finding: Finding) -> str:
    """How much longer one side is, and what a control of that length gives."""
    if not finding.is_confounded:
        return ""
    differences = finding.counterpart.confounds
    name = next(name for name in differences if PROPERTIES[name].kind == LENGTH)
    who = finding.levels[0] if len(finding.levels) == 1 else "the first side"
    count, unit = f"{abs(differences[name]):.2g}", "word" if name == WORDS.name else "token"
    amount = f"{count} {unit}" if count == "1" else f"{count} {unit}s"
    said = f"Before the cue, {who} has {amount} {'more' if differences[name] > 0 else 'fewer'}."
    if not (control := finding.control):
        return said
    share = f", or {finding.control_share:.0%} of this effect" if finding.control_share else ""
    gives = interval(control.difference)
    return f"{said} The control of that length, {control.level}, gives {gives}{share}."
