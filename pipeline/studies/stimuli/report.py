"""The report of a study of stimuli."""

import pandas as pd
from upath import UPath

from cuebank.errors import listing
from cuebank.pipeline.commands.score.notes import skipped_row_notes, unknown_word_notes
from cuebank.pipeline.glossary import cuts_in_words
from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.checks import check_sections
from cuebank.pipeline.report.fits import fit_tables
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Explorer,
    Notes,
    Paragraph,
    Report,
    Section,
)
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.stimuli import means, narrative, tables
from cuebank.pipeline.studies.stimuli.analysis import Analysis, analyse
from cuebank.pipeline.studies.stimuli.claims import verdict_table
from cuebank.pipeline.studies.stimuli.explorer import explorer_data
from cuebank.pipeline.studies.stimuli.figures import draw_figures
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.weights.trained import BUNDLED
from cuebank.storage.evaluations import EVALUATION

MOST_LISTED = 50
_ON_ROWS = "Row 1 is the first sentence below the header, as in scores.csv."


def write_report(root: UPath) -> StudyResult:
    analysis = analyse(root)
    return write_results(analysis, report_of(analysis))


def write_results(analysis: Analysis, report: Report) -> StudyResult:
    """The page, and the tables that stand beside it."""
    folder, verdicts = analysis.results.folder, verdict_table(analysis.findings)
    result = publish(report, folder, verdicts)
    folder.write_tables(
        verdicts=verdicts,
        factorial=analysis.tests,
        mixing=analysis.mixing,
        design_check=analysis.design.findings,
        key_correlations=analysis.keys.by_head if analysis.keys else None,
    )
    return result


def report_of(analysis: Analysis) -> Report:
    results = analysis.results
    job, scoring, fits = results.job, results.scoring, list(results.fits.values())
    outcomes = [named.name for fit in fits for named in fit.outcomes if named.meaning]
    explorer = explorer_data(results)
    bayes_factors, predictive = check_sections(analysis.predictive_checks)
    sections = [
        common.predictors_section([*scoring["predictors"], *outcomes], results.convention),
        Section("Findings", _findings(analysis), FINDINGS),
        bayes_factors,
        Section("Design check", _design(analysis), "design"),
        Section("Figures", draw_figures(analysis), "figures"),
        Section("Explorer", [Explorer(explorer)] if explorer else [], "explorer"),
        Section("Tables", _tables(analysis), "tables"),
        predictive,
        Section("Diagnostics", [tables.diagnostics_table(fits)] if fits else [], "diagnostics"),
        Section("Dropped rows", [Bullets(_dropped(analysis))], "dropped"),
        common.provenance_section(_inputs(results), scoring, results.provenance),
    ]
    rows = scoring["input"]["rows"]
    about = [prose.counted(rows, "sentence")]
    about += [f"{'all' if n == rows else n} {origin}" for origin, n in means.origins(results)]
    return Report(
        job.report.title,
        sections,
        common.byline(", ".join(about), scoring, bool(job.score.choices), results.provenance),
        job.report.question or narrative.question(results),
        common.language_models(common.models_of(scoring)),
        narrative.answer(analysis),
        prose.sentences(job.report.introduction, *_on_cuts(results)),
        _warnings(analysis),
    )


def _on_cuts(results: Results) -> list[str]:
    uncut = "The explorer, the figures of weights and any comparison of keys show the uncut model."
    return [*said, uncut] if (said := cuts_in_words(results.scoring)) else []


def _warnings(analysis: Analysis) -> list[str]:
    results = analysis.results
    warnings = [*skipped_row_notes(results.scoring), *unknown_word_notes(results.scoring)]
    warnings += [f"Design check: {fault}" for fault in analysis.design.faults]
    for name, constant in results.provenance["constant"].items():
        warnings.append(f"Fit {name} was not made: {constant}")
    for fit in results.fits.values():
        warnings += [f"Fit {fit.name}: {note}" for note in (*fit.manifest["notes"], *fit.problems)]
        if results.mixes_units(fit):
            warnings.append(
                f"Fit {fit.name} stacks predictors that have different units, so a difference "
                "between them has no meaning, and it is not drawn. Fit each one by itself."
            )
    for factor, (absent, present) in results.absent_levels().items():
        warnings.append(
            f"The job names levels of '{factor}' that the items lack: {listing(absent)}. "
            f"They have: {listing(present)}."
        )
    return warnings


def _findings(analysis: Analysis) -> list[Block]:
    results, words = analysis.results, analysis.results.job.report
    blocks: list[Block] = tables.findings_tables(
        analysis.findings, analysis.unclaimed, words.levels
    )
    if keys := analysis.keys:
        overall, by_head = keys.overall, keys.by_head["key_distance"]
        said = (
            f"Among {len(keys.rows)} sentences, each compared with others of its length, the split "
            f"of attention correlates {prose.signed(overall['key_distance'])} with the distance "
            "between the target's and the distractor's keys, and "
            f"{prose.signed(overall['key_cosine'])} with their cosine. Nearer keys go with a more "
            f"even split in {(by_head < 0).sum()} of {len(by_head)} heads."
        )
        blocks.append(Section("Keys and the split of attention", [Paragraph(said)]))
    elif results.job.keys:
        blocks.append(Paragraph("Too few sentences share a length for their keys to be compared."))
    undrawn = [
        f"The figure {wanted.name} is left out: it needs the columns "
        f"{prose.joined(wanted.columns)}."
        for wanted in words.regions
        if wanted not in results.marked_regions
    ]
    notes = [*narrative.reading_notes(analysis), *undrawn, *words.notes]
    return [*blocks, Notes(notes)] if notes else blocks


def _design(analysis: Analysis) -> list[Block]:
    design = analysis.design
    said = ["This checks whether the conditions differ in more than was intended.", design.headline]
    if design.faults:
        said.append(f"The faults that it found are listed at the top of this report. {_ON_ROWS}")
    else:
        missing = "missing cell, " if design.item else ""
        said.append(f"No {missing}duplicate sentence or likely misspelling was found.")
    return [Paragraph(" ".join(said)), tables.design_table(design.findings, design.item)]


def _tables(analysis: Analysis) -> list[Block]:
    results = analysis.results
    blocks: list[Block] = [
        tables.means_table(means.condition_means(results, wanted), wanted, number)
        for number, wanted in enumerate(results.job.report.table, 1)
    ]
    if analysis.tests is not None:
        blocks += tables.factorial_tables(analysis.tests)
    if analysis.mixing is not None:
        blocks.append(tables.tagging_table(analysis.mixing, results.convention))
    if results.job.report.evaluations:
        blocks.append(tables.choices_table(pd.read_csv(str(BUNDLED / "training-choices.csv"))))
        blocks.append(tables.animacy_table(EVALUATION.read(BUNDLED / "lexical-animacy.json")))
    blocks.append(tables.scores_table(means.score_summary(results)))
    for name, fit in results.fits.items():
        blocks += fit_tables(fit, analysis.counterparts[name].beside(fit))
    return blocks


def _dropped(analysis: Analysis) -> list[str]:
    skipped, layout = analysis.results.scoring["skipped"], analysis.layout
    said = [f"Row {bad['row']} was not scored: {bad['reason']}" for bad in skipped[:MOST_LISTED]]
    if more := skipped[MOST_LISTED:]:
        said.append(f"Nor were {len(more):,} more. scores.csv gives each one's reason.")
    if skipped:
        said.append(_ON_ROWS)
    if fillers := analysis.results.fillers:
        said.append(
            "The fits, the tables and the design check leave out "
            f"{prose.counted(len(fillers), 'row')} of fillers or practice items."
        )
    if layout and (partial := layout.items - len(layout.rows)):
        items = prose.counted(partial, "item")
        said.append(f"The t-tests and the ANOVA leave out {items} with a condition missing.")
    said += [
        f"The regression {fit.name} leaves out {prose.counted(count, 'row')} where {reason}."
        for fit in analysis.results.fits.values()
        for reason, count in fit.manifest["dropped"].items()
    ]
    return said or ["Every row was scored and used."]


def _inputs(results: Results) -> list[common.Entry]:
    files = {"Stimuli": results.scoring["input"], "Supertags": results.scoring["tags"]}
    entries: list[common.Entry] = [
        (name, common.source(file["source"], file["sha256"]))
        for name, file in files.items()
        if file
    ]
    if priors := dict.fromkeys(fit.manifest["priors"] for fit in results.fits.values()):
        entries += [("Priors", " ".join(priors)), ("Seed", str(results.job.seed))]
    return entries
