"""The report: one HTML file that needs nothing else, and its figures and tables beside it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.errors import listing
from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.report.figures import descriptive, style
from cuebank.pipeline.report.figures.drawing import Drawing
from cuebank.pipeline.report.figures.effects import draw_effects, draw_mixing
from cuebank.pipeline.report.figures.fits import draw_fits
from cuebank.pipeline.report.figures.keys import draw_keys
from cuebank.pipeline.report.rendering import render_page
from cuebank.pipeline.report.result import StudyResult
from cuebank.pipeline.score.notes import skipped_row_notes, unknown_word_notes
from cuebank.pipeline.studies.stimuli import narrative
from cuebank.pipeline.studies.stimuli.claims import Finding, examine_claim, verdict_table
from cuebank.pipeline.studies.stimuli.counterparts import Counterparts
from cuebank.pipeline.studies.stimuli.design import DesignCheck
from cuebank.pipeline.studies.stimuli.evaluations import Evaluations, bundled_evaluations
from cuebank.pipeline.studies.stimuli.explorer import explorer_data
from cuebank.pipeline.studies.stimuli.factorial import Layout, factorial_tests
from cuebank.pipeline.studies.stimuli.keys import KeyTest
from cuebank.pipeline.studies.stimuli.means import Means, condition_means
from cuebank.pipeline.studies.stimuli.mixing import mixing_table
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.files import Json, write_bytes
from cuebank.storage.study.folder import RunFolder


@dataclass(frozen=True)
class Study:
    """All that the page shows of one run."""

    results: Results
    findings: list[Finding]
    unclaimed: dict[FitResult, list[narrative.Said]]
    figures: list[Drawing]
    means: list[Means]
    layout: Layout | None
    tests: pd.DataFrame | None
    mixing: pd.DataFrame | None
    evaluations: Evaluations | None
    scores: pd.DataFrame
    explorer: Json | None
    origins: list[tuple[str, int]]
    design: DesignCheck
    counterparts: dict[str, Counterparts]  # by fit
    keys: KeyTest | None

    @property
    def verdicts(self) -> pd.DataFrame:
        return verdict_table(self.findings)


def examine_study(results: Results) -> Study:
    job, layout, tests, mixing = results.job, None, None, None
    if job.factorial:
        layout = Layout.of(results.stimuli.table, job.factorial, list(results.sentences))
        tests = factorial_tests(results, layout, job.factorial.predictors)
        mixing = mixing_table(results, layout)
    evaluations = bundled_evaluations() if job.report.evaluations else None
    keys = KeyTest.of(results)
    with style.house_style():
        figures = [
            *([draw_effects(tests, layout)] if layout and tests is not None and len(tests) else []),
            *draw_fits(results),
            *([draw_keys(keys)] if keys else []),
            *(descriptive.draw_boxes(results, wanted) for wanted in job.report.boxes),
            *(descriptive.draw_regions(results, wanted) for wanted in results.marked_regions),
            *(descriptive.draw_positions(results, wanted) for wanted in job.report.positions),
            *([] if mixing is None else [draw_mixing(mixing, results.convention)]),
            *(evaluations.figures if evaluations else []),
        ]
    claimed = {claim.fit for claim in job.claim}
    unclaimed = [fit for fit in results.fits.values() if fit.name not in claimed]
    counterparts = {name: Counterparts(fit, results) for name, fit in results.fits.items()}
    return Study(
        results,
        [examine_claim(claim, results, counterparts) for claim in job.claim],
        {fit: narrative.describe_fit(fit, counterparts[fit.name]) for fit in unclaimed},
        figures,
        [condition_means(results, wanted) for wanted in job.report.table],
        layout,
        tests,
        mixing,
        evaluations,
        _score_summary(results),
        explorer_data(results),
        _origins(results),
        DesignCheck.of(results),
        counterparts,
        keys,
    )


def write_report(root: UPath) -> StudyResult:
    return write_study(examine_study(Results.of(RunFolder(root))))


def write_study(study: Study) -> StudyResult:
    """Nothing is written until all of it has been drawn."""
    folder, page = study.results.folder, _page(study.results.job.report.title, {"": study})
    folder.write_figures({figure.name: figure.svg for figure in study.figures})
    folder.write_tables(
        verdicts=study.verdicts,
        factorial=study.tests,
        mixing=study.mixing,
        design_check=study.design.findings,
        key_correlations=study.keys.by_head if study.keys else None,
    )
    write_bytes(folder.report, page)
    results, verdicts = study.results, study.verdicts
    warnings = [*skipped_row_notes(results.scoring), *unknown_word_notes(results.scoring)]
    warnings += [f"Design check: {fault}" for fault in study.design.faults]
    for name, constant in results.provenance["constant"].items():
        warnings.append(f"Fit {name} was not made: {constant}")
    for fit in results.fits.values():
        warnings += [f"Fit {fit.name}: {note}" for note in (*fit.manifest["notes"], *fit.problems)]
    for factor, (absent, present) in results.absent_levels().items():
        warnings.append(
            f"The job names levels of '{factor}' that the items lack: {listing(absent)}. "
            f"They have: {listing(present)}."
        )
    summary = "\n".join(f"{found.verdict:<13}{found.claim.text}" for found in study.findings)
    verdicts.attrs = {"report": str(folder.report), "summary": summary}
    return StudyResult(verdicts, warnings)


def write_joint_report(file: UPath, title: str, studies: Mapping[str, Study]) -> None:
    """Several runs on one page. They are keyed by their folders' names."""
    write_bytes(file, _page(title, studies))


def _page(title: str, studies: Mapping[str, Study]) -> bytes:
    return render_page("report.html", title=title, studies=studies, narrative=narrative)


def _score_summary(results: Results) -> pd.DataFrame:
    """Of the predictors that are one column each."""
    frame = results.stimuli.table.frame
    columns = [name for name in results.scoring["predictors"] if name in frame.columns]
    return frame[columns].astype(float).describe().T if columns else pd.DataFrame()


def _origins(results: Results) -> list[tuple[str, int]]:
    """Who wrote the items, where a column `origin` says."""
    table = results.stimuli.table
    if table.find("origin") is None:
        return []
    return Counter(filter(None, table.texts("origin"))).most_common(5)
