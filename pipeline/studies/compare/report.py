"""The report of a comparison: what people did, which predictor explains it, and the sizes."""

import re

from upath import UPath

from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Notes,
    Paragraph,
    Report,
    Section,
)
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.compare import figures, narrative, tables
from cuebank.pipeline.studies.compare.folder import CompareFolder
from cuebank.pipeline.studies.compare.predictors import SURPRISAL
from cuebank.pipeline.studies.compare.results import LEVEL, Results, region_name

QUESTION = (
    "How did the conditions change people's reading times, which predictor explains that, and "
    "does it predict the right size?"
)
UNEVEN_LENGTH = 2  # characters


def write_report(root: UPath) -> StudyResult:
    results = Results.of(folder := CompareFolder(root))
    report = report_of(results)
    results.ranking.attrs["cuebank"] = results.record
    return publish(report, folder, results.ranking)


def report_of(results: Results) -> Report:
    job, record = results.job, results.record
    manifest = record["scoring"] or {"convention": record["convention"], "weights": []}
    trials, stimuli = record["trials"]["inputs"], record["stimuli"]
    inputs: list[common.Entry] = [
        *(("Trials", common.source(one["source"], one["sha256"])) for one in trials),
        ("Stimuli", common.source(stimuli["source"], stimuli["sha256"])),
        ("Seed", str(job.seed)),
    ]
    defined = [*results.shown, *([] if SURPRISAL in results.shown else [SURPRISAL])]
    with style.house_style():
        sections = [
            common.predictors_section(defined, results.convention, given=record["given"]),
            Section("What did people do?", _people(results), "people"),
            Section("Which predictor explains it?", _ranking(results), FINDINGS),
            Section("Is the size right?", _sizes(results), "sizes"),
            Section("Data", _data(results), "data"),
            common.provenance_section(inputs, manifest, record),
        ]
    counts = record["counts"]
    about = ", ".join(prose.counted(counts[f"{unit}s"], unit) for unit in ("reader", "item"))
    name = re.split(r"[/\\]", trials[0]["source"])[-1] + (" and others" if trials[1:] else "")
    answers = (narrative.ranking_answer, narrative.people_answer, narrative.size_answer)
    return Report(
        job.report.title,
        sections,
        common.byline(f"{name}: {about}", manifest, bool(job.compare.choices), record),
        job.report.question or QUESTION,
        common.language_models(common.models_of(manifest)),
        [answer(results) for answer in answers],
        job.report.introduction,
        record["notes"],
    )


def _people(results: Results) -> list[Block]:
    after = len(results.record["regions"]) - 1
    tested = {0: "", 1: " and the next"}.get(after, f" and the {after} after it")
    uneven = [
        region_name(offset)
        for offset, letters in enumerate(results.record["length_differences"])
        if letters >= UNEVEN_LENGTH
    ]
    notes = [
        "A region is a word, or several that are timed together. The tests are of the cue's "
        f"region{tested}.",
        f"At {prose.joined(uneven)}, the conditions differ in length by {UNEVEN_LENGTH} characters "
        "or more. People's effects include what that costs, and the ranking below allows for it."
        if uneven
        else "",
    ]
    return [
        Bullets(narrative.people_details(results)),
        figures.draw_regions(results),
        tables.people_table(results),
        *([tables.bayes_factor_table(results)] if results.people["bf10"].notna().any() else []),
        tables.weights_table(results),
        Notes(list(filter(None, notes))),
    ]


def _ranking(results: Results) -> list[Block]:
    blocks: list[Block] = [
        Bullets(narrative.ranking_details(results)),
        tables.ranking_table(results),
    ]
    if hidden := len(results.ranking) - len(results.shown):
        blocks.append(Paragraph(f"The {hidden} predictors with less gain are in the files only."))
    if len(results.drawn) > 1 and results.helping:
        blocks.append(tables.differences_table(results))
    notes = [
        "A predictor's gain says how much better a regression predicts the log times of an item "
        "and a reader that it was not fitted to, once the predictor is added to the baseline. It "
        f"is clear when p < {LEVEL}. A useless predictor has a gain a little below zero. No clear "
        "gain does not show that there is none: read the interval.",
        f"The baseline has {narrative.baseline_terms(results)}. It does not know the conditions.",
        "A predictor enters with its value at the cue, and has a slope of its own at each region. "
        "Only its differences between the conditions of one item count.",
        "The conditions, as a reference, are a predictor that knows each trial's condition and "
        "nothing else. The noise ceiling is the gain of one that knew every sentence's true mean.",
    ]
    return [*blocks, figures.draw_gains(results), Notes([*notes, *results.job.report.notes])]


def _sizes(results: Results) -> list[Block]:
    if not results.drawn or results.people.empty:
        return []
    clearest = results.clearest
    blocks: list[Block] = []
    if clearest:
        opening = f"The clearest effect is that {narrative.in_words(results, clearest)}."
        blocks.append(Paragraph(f"{opening} {narrative.size_answer(results)}"))
    blocks += [Bullets(narrative.size_details(results)), figures.draw_sizes(results)]
    first = clearest["contrast"] if clearest else results.contrasts[0]
    blocks += [tables.size_table(results, first, is_folded=False)]
    blocks += [figures.draw_items(results, clearest)] if clearest else []
    blocks += [tables.correlation_table(results, first, is_folded=False)]
    for contrast in (name for name in results.contrasts if name != first):
        blocks.append(tables.size_table(results, contrast, is_folded=True))
        blocks.append(tables.correlation_table(results, contrast, is_folded=True))
    return [*blocks, tables.scales_table(results), Notes(narrative.on_scales(results))]


def _data(results: Results) -> list[Block]:
    counts, record = results.record["counts"], results.record
    amounts = {
        unit: prose.counted(counts[f"{unit}s"], unit) for unit in ("reader", "item", "trial")
    }
    said = [
        f"The tests use {counts['times']:,} times from {amounts['trial']}, by {amounts['reader']} "
        f"on {amounts['item']} in {len(record['conditions'])} conditions.",
        *(f"Left out because {why}: {lost}." for why, lost in left_out(results)),
    ]
    if not record["has_order"]:
        said.append("The trials do not give their order, so the baseline has no term for it.")
    return [Bullets(said)]


def left_out(results: Results) -> list[tuple[str, str]]:
    """Each reason, with how much it took."""
    found = []
    for one in results.record["trials"]["exclusions"]:
        units = [unit for unit in ("reader", "trial") if one[f"{unit}s"]] + ["time"]
        found.append((one["reason"], prose.joined(prose.counted(one[f"{u}s"], u) for u in units)))
    return found
