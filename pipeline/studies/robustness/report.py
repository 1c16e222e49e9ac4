"""The report on one effect under every defensible choice."""

import math

import pandas as pd
from upath import UPath

from cuebank.models.robustness.agreement import LEAST_AGREEING, LEAST_CLEAR, reproducing
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing
from cuebank.pipeline.report.rendering import write_page
from cuebank.pipeline.report.result import StudyResult
from cuebank.pipeline.score.notes import unknown_word_notes
from cuebank.pipeline.studies.robustness.figures import draw_curve
from cuebank.storage.files import Json
from cuebank.storage.robustness import TABLES, CurveFolder

MOST_FLIPS_NAMED = 3
_MEANINGS = {
    "robust": "It survives the choices that were tried.",
    "fragile": "It depends on how the predictor is computed.",
    "confounded": "The words' places alone give at least half of it.",
    "unclear": "The reference's own interval includes zero.",
    "untested": "No choice changes this predictor, so the curve tests nothing.",
}


def curve_drawings(folder: CurveFolder) -> list[Drawing]:
    term, choices = folder.load()["effect"], folder.read("choices")
    choices["share"] = choices["agree"].map(percent)
    with style.house_style():
        return [draw_curve(folder.read("specifications"), choices, term)]


def write_report(root: UPath) -> StudyResult:
    folder = CurveFolder(root)
    record, figures = folder.load(), curve_drawings(folder)
    curve, choices, baselines = map(folder.read, TABLES)
    record["findings"] = _findings(record, curve, choices, baselines)
    record["warnings"] = _warnings(record)
    subject = f"{record['effect']} on {record['predictor']}{scope(record)}"
    write_page(
        folder,
        "robustness.html",
        figures,
        title=f"How robust is the effect of {subject}?",
        record=record,
        reference=curve.iloc[0],
        choices=choices.to_dict("records"),
        baselines=baselines.to_dict("records"),
        percent=percent,
        least=(LEAST_AGREEING, LEAST_CLEAR),
    )
    summary = "\n".join(f"{name}: {finding}" for name, finding in record["findings"].items())
    curve.attrs = {"cuebank": record, "report": str(folder.report), "summary": summary}
    return StudyResult(curve, record["warnings"] + unknown_word_notes(record))


def scope(record: Json) -> str:
    """Beside an interaction, a term is a simple effect."""
    return f" where {prose.joined(held)}" if (held := record.get("scope")) else ""


def percent(share: float) -> str:
    """Never rounded to all or none."""
    if math.isnan(share):
        return ""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def _findings(
    record: Json, curve: pd.DataFrame, choices: pd.DataFrame, baselines: pd.DataFrame
) -> dict[str, str]:
    reference, count = curve.iloc[0], len(curve)
    sign = "positive" if reference["estimate"] > 0 else "negative"
    estimate = prose.bracketed(*reference[["estimate", "lower", "upper"]])
    findings = {
        "Verdict": f"The effect is {record['verdict']}. {_MEANINGS[record['verdict']]}",
        "Reference": f"{record['effect']} is {estimate}{scope(record)}.",
    }
    if design := record.get("design"):
        findings["Design"] = " ".join([design["headline"], *design["faults"]])
        if design["differs_in_length"] and record["verdict"] not in ("confounded", "unclear"):
            findings["Verdict"] += " But the conditions differ in length, which may explain it."
    if count > 1 and reference["estimate"]:
        findings["Agreement"] = (
            f"{curve['agrees'].sum():,} of {count:,} specifications ({percent(record['agree'])}) "
            f"are {sign}, and {percent(record['clear'])} clearly so. Clearly opposite: "
            f"{record['clearly_opposite'] or 'none'}."
        )
        findings["What flips it"] = _flips(choices, reference["standardised"], record["agree"])
    # A baseline that is the same in every row could not have shown an effect.
    varying = baselines.loc[baselines["predictor_sd"] > 0, "predictor"].tolist()
    if alike := reproducing(curve, baselines):
        said = f"At least half of it is given by {prose.joined(alike)}, with no model of memory."
        findings["Baselines"] = said
    elif varying and reference["clear"]:
        findings["Baselines"] = f"Less than half of it is given by {' or by '.join(varying)}."
    varied = set(choices["choice"])
    idle = [name for name, own in record["choices"].items() if len(own) > 1 and name not in varied]
    if merged := record["combinations"] - count:
        findings["Not counted"] = (
            f"{merged:,} of {record['combinations']:,} combinations repeat another's values."
            + f" On these items, nothing is changed by {prose.joined(idle)}." * bool(idle)
        )
    if held := [name for name, own in record["choices"].items() if len(own) == 1]:
        findings["Not varied"] = f"{prose.joined(held)}."
    findings["Check"] = "The model fits the reference exactly, so PyMC has nothing to sample."
    if check := record["check"]:
        findings["Check"] = (
            f"PyMC gives {prose.bracketed(check['mean'], check['lower'], check['upper'])} for the "
            f"reference. The fast estimate is {abs(check['shift']):.2f} posterior SDs from it, and "
            f"its interval {check['width_ratio']:.2f} times as wide."
        )
    return findings


def _flips(choices: pd.DataFrame, reference: float, agree: float) -> str:
    flipping = choices[choices["flips"] > 0].sort_values("flips", ascending=False, kind="stable")
    if flipping.empty:
        return "No choice reverses the sign." if agree == 1 else "No one choice reverses the sign."
    is_layer = (flipping["choice"] == "heads") & flipping["value"].str.isdecimal()
    flipping = flipping.assign(value=flipping["value"].mask(is_layer, "layer " + flipping["value"]))
    named = [
        f"{own['choice']}={own['value']} ({percent(own['flips'])})"
        for own in flipping.head(MOST_FLIPS_NAMED).to_dict("records")
    ]
    alone = flipping[flipping["alone"] * reference < 0]
    enough = prose.joined((alone["choice"] + "=" + alone["value"]).tolist())
    return f"With all else held, the sign is most often reversed by {prose.joined(named)}. " + (
        f"From the reference, one change is enough: {enough}."
        if enough
        else "From the reference, no one change is enough."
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
    return said + [
        f"Rows left out because {reason}: {count}."
        for reason, count in record["dropped"].items()
        if reason.endswith(("is missing", "no value"))
    ]
