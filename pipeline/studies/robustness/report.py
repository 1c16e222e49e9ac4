"""The report on one effect under every defensible choice."""

import pandas as pd
from upath import UPath

from cuebank.models.robustness.agreement import LEAST_AGREEING, LEAST_CLEAR
from cuebank.pipeline.commands.fit.terms import baseline_in
from cuebank.pipeline.commands.heads.search import found_head_notes
from cuebank.pipeline.commands.score.notes import unknown_word_notes
from cuebank.pipeline.glossary import LENGTH_IS_HARMLESS, Named
from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.checks import check_sections
from cuebank.pipeline.report.fits import fit_tables
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Definitions,
    Notes,
    Report,
    Section,
    Table,
)
from cuebank.pipeline.report.prose import percent
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.robustness.figures import draw_figures
from cuebank.pipeline.studies.robustness.folder import CurveFolder
from cuebank.pipeline.studies.robustness.results import Results
from cuebank.storage.files import Json

MOST_FLIPS_NAMED = 3
_MEANINGS = {
    "robust": "It survives the choices that were tried.",
    "fragile": "It depends on how the predictor is computed.",
    "confounded": "The positions of the words alone give at least half of it.",
    "unclear": "Its interval includes zero even for the predictor as it was given.",
    "untested": "No choice changes this predictor, so the curve tests nothing.",
}
_NOTES = (
    "A specification is one way to compute the predictor, and the reference is the predictor as it "
    "was given. An estimate is clear when its 95% interval excludes zero.",
    f"An effect is robust when the reference is clear, at least {percent(LEAST_AGREEING)} of the "
    f"specifications have its sign, at least {percent(LEAST_CLEAR)} have it clearly, none is "
    "clearly opposite, and no baseline gives half of it.",
    "The specifications share their items, so they are not independent tests, and the shares are "
    "not probabilities. A confound in the items can survive every one of them, and the design "
    "check finds only some kinds.",
)


def write_report(root: UPath) -> StudyResult:
    results = Results.of(folder := CurveFolder(root))
    report = report_of(results)
    findings = {"Verdict": " ".join(_answer(results)), **_findings(results)}
    said = {"findings": findings, "warnings": list(report.warnings)}
    results.curve.attrs["cuebank"] = results.record | said
    return publish(report, folder, results.curve)


def report_of(results: Results) -> Report:
    record, predictor = results.record, Named.of(results.record["predictor"])
    tables: list[Block] = [_effect_table(results), _choices_table(results)]
    tables += fit_tables(results.fit) if results.fit else []
    differences = record.get("design", {}).get("differences")
    inputs: list[common.Entry] = [
        ("Stimuli", common.source(record["input"]["source"], record["input"]["sha256"])),
        *(("Heads", f"{file}: {heads}") for file, heads in record["saved_heads"].items()),
        *(("Heads", note) for note in found_head_notes(record.get("found_heads", []))),
        *(
            ("Left out", f"{prose.counted(n, 'row')}, because {why}")
            for why, n in record["dropped"].items()
        ),
        ("Seed", str(record["seed"])),
    ]
    sections = [
        common.predictors_section([predictor.name], results.convention),
        Section(
            "Findings", [Definitions(list(_findings(results).items())), Notes(_NOTES)], FINDINGS
        ),
        Section("Curve", draw_figures(results), "curve"),
        Section("Tables", tables, "tables"),
        *check_sections(results.predictive_checks()),
        Section("Design check", [Bullets(differences)] if differences else [], "design"),
        common.provenance_section(inputs, record, record),
    ]
    formula = record["formula"].replace("`", "")
    return Report(
        f"How robust is the effect of {record['effect']} on {predictor.name}{scope(record)}?",
        sections,
        f"{formula} · {prose.counted(record['rows'], 'row')} · {record['created'][:10]}",
        f"Does the effect of {_effect(results)} on {predictor.phrase} hold under every defensible "
        "way to compute that predictor?",
        common.language_models(record["models"]),
        _answer(results),
        warnings=_warnings(record),
    )


def scope(record: Json) -> str:
    """Beside an interaction, a term is a simple effect."""
    return f" where {prose.joined(held)}" if (held := record.get("scope")) else ""


def design_headline(results: Results) -> str:
    design = results.record.get("design", {})
    if results.differs_in_length and not results.length_matters:
        return f"{LENGTH_IS_HARMLESS} {design.get('further_differences', '')}".rstrip()
    return design.get("headline", "")


def _effect(results: Results) -> str:
    """A level of a factor is named with the level that it is compared with."""
    term, fit = results.record["effect"], results.fit
    if fit is None:
        return term
    for factor in fit.manifest["factors"]:
        baseline = baseline_in(term, factor, fit.summary["term"].tolist())
        for level in factor["levels"]:
            if baseline and term == f"{factor['column']}[{level}]":
                return f"{factor['column']} ({level} against {baseline})"
    return term


def _answer(results: Results) -> list[str]:
    verdict = results.record["verdict"]
    said = f"The effect is {verdict}. {_MEANINGS[verdict]}"
    if (
        results.differs_in_length
        and results.length_matters
        and verdict not in ("confounded", "unclear")
    ):
        said += " But the conditions differ in length, which may explain it."
    return [said]


def _findings(results: Results) -> dict[str, str]:
    record, curve, baselines = results.record, results.curve, results.baselines
    reference, count = curve.iloc[0], len(curve)
    estimate = prose.bracketed(*reference[["estimate", "lower", "upper"]])
    subject = f"{_effect(results)} on {Named.of(record['predictor']).labelled()}"
    findings = {"Reference": f"The effect of {subject} is {estimate}{scope(record)}."}
    if design := record.get("design"):
        findings["Design"] = " ".join([design_headline(results), *design["faults"]])
    if count > 1 and reference["estimate"]:
        findings["Agreement"] = (
            f"{curve['agrees'].sum():,} of {count:,} specifications ({percent(record['agree'])}) "
            f"are {'positive' if reference['estimate'] > 0 else 'negative'}, and "
            f"{percent(record['clear'])} clearly so. The opposite is clear in "
            f"{record['clearly_opposite'] or 'none'}."
        )
        findings["What flips it"] = _flips(results.flipping(), record["agree"])
    # A baseline that is the same in every row could not have shown an effect.
    varying = baselines.loc[baselines["predictor_sd"] > 0, "predictor"].tolist()
    if alike := prose.joined(results.reproducing_baselines()):
        findings["Baselines"] = f"At least half of it is given by {alike}, with no model of memory."
    elif varying and reference["clear"]:
        findings["Baselines"] = f"Less than half of it is given by {' or by '.join(varying)}."
    offered, varied = record["choices"], set(results.choices["choice"])
    if merged := record["combinations"] - count:
        idle = prose.joined(n for n, values in offered.items() if values[1:] and n not in varied)
        findings["Not counted"] = prose.sentences(
            f"{merged:,} of {record['combinations']:,} combinations repeat another's values.",
            f"On these items, nothing is changed by {idle}." if idle else "",
        )
    if held := prose.joined(name for name, values in offered.items() if len(values) == 1):
        findings["Not varied"] = f"Only one value was tried for {held}."
    findings["Check"] = "The regression fits the reference exactly, so there is nothing to sample."
    if check := record["check"]:
        findings["Check"] = (
            "The curve uses a fast approximation. Sampled in full, the reference gives "
            f"{prose.bracketed(check['mean'], check['lower'], check['upper'])}. The fast estimate "
            f"is {abs(check['shift']):.2f} posterior SDs from that, and its interval is "
            f"{check['width_ratio']:.2f} times as wide."
        )
    return findings


def _flips(flipping: pd.DataFrame, agree: float) -> str:
    if flipping.empty:
        return "No choice reverses the sign." if agree == 1 else "No one choice reverses the sign."
    is_layer = (flipping["choice"] == "heads") & flipping["value"].str.isdecimal()
    changes = (
        flipping["choice"] + "=" + flipping["value"].mask(is_layer, "layer " + flipping["value"])
    )
    named = (changes + " (" + flipping["flips"].map(percent) + ")").head(MOST_FLIPS_NAMED)
    said = f"With all else held, the sign is most often reversed by {prose.joined(named)}."
    if enough := prose.joined(changes[flipping["is_enough"]]):
        return f"{said} From the reference, one change is enough: {enough}."
    return f"{said} From the reference, no one change is enough."


def _effect_table(results: Results) -> Table:
    record, estimates = results.record, pd.concat([results.curve[:1], results.baselines])
    return Table(
        f"The effect of {record['effect']}{scope(record)} in the reference specification",
        {"Predictor": estimates["predictor"].tolist()},
        {
            "Estimate": prose.cells(estimates["estimate"]),
            "95% interval": prose.intervals(estimates),
            "In SDs of the predictor": prose.cells(estimates["standardised"]),
        },
        common.ON_BASELINES if len(estimates) > 1 else "",
        name="effect",
        file="baselines.csv",
        context=" ".join(_answer(results)),
    )


def _choices_table(results: Results) -> Table:
    choices = results.choices
    shares = {"Same sign": "agree", "Clearly": "clear", "Flips": "flips"}
    return Table(
        f"The effect of {results.record['effect']} under each choice",
        {"Choice": prose.first_of_each(choices["choice"]), "Value": choices["value"].tolist()},
        {
            "Specifications": [f"{count:,}" for count in choices["specifications"]],
            **{heading: prose.cells(choices[name], percent) for heading, name in shares.items()},
            "Alone": prose.cells(choices["alone"]),
        },
        "A choice's first value is the reference's. Same sign is the share of specifications that "
        "have the reference's sign, and Clearly the share whose interval also excludes zero. Flips "
        "is how often the sign reverses when only this value replaces the reference's. Alone is "
        "the effect, in SDs of the predictor, when the reference makes only this change.",
        name="choices",
        file="choices.csv",
    )


def _warnings(record: Json) -> list[str]:
    check, said = record["check"] or {"agrees": True, "problems": []}, list(record["notes"])
    if not check["agrees"]:
        said.append(
            "The fast estimate of the reference differs from PyMC's, so the curve's intervals are "
            "rough. More items or fewer random slopes bring the two together."
        )
    said += [f"The PyMC fit: {problem}" for problem in check["problems"]]
    if skipped := record["skipped"]:
        first = skipped[0]
        said.append(
            f"Rows skipped: {len(skipped)}. The first is row {first['row']}: {first['reason']}"
        )
    return said + unknown_word_notes(record)
