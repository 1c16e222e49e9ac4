"""The test that is confined to retrieval sites. Its model is that of the single trials."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.arrays import Codes, Floats
from cuebank.models.reading.sites import SiteRegions
from cuebank.models.sites.counting import DISTANCE, MATCHING, NOUNS
from cuebank.pipeline.stage import Runner, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated, Findings
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.distractors import distractors_of
from cuebank.pipeline.studies.reading.folder import AT_SITES
from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.pipeline.studies.reading.single_trials import (
    MeasureTask,
    Model,
    effect_rows,
    late_measures,
    plan_measures,
    read_task,
)
from cuebank.storage.files import Json
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace


def at_sites(job: ReadingJob, corpora: list[Annotated], runner: Runner) -> Findings:
    if not job.reading.at_sites:
        return Findings()
    found = {}
    for one in corpora:
        counts = distractors_of(one, runner)
        # The missing word may be the subject, or a distractor.
        is_after_gap = one.corpus.follows_gap.groupby(one.corpus.words["sentence"]).cummax()
        counts.loc[is_after_gap] = np.nan
        sites = one.design.words[["text_id", "position", "word"]].join(counts.dropna(), how="inner")
        write_table(sites.reset_index(drop=True), one.folder / "sites.parquet")
        measures = list(dict.fromkeys([one.record["measure"], *late_measures(one)]))
        terms = 1 + len(MATCHING) + len(one.tested)
        stage = plan_measures(one, measures, job.seed, assess_at_sites, terms, counts)
        found[one.name] = {AT_SITES: run_stage(stage, runner)}
    return Findings.by_corpus(found)


def assess_at_sites(workspace: Workspace, key: str, task: MeasureTask) -> tuple[list[UPath], Json]:
    assert task.counts is not None
    design, trials, is_used = read_task(workspace, task)
    counts = read_stored_parquet(workspace.input(task.counts))
    regions = SiteRegions(counts[DISTANCE].to_numpy(), design.places)
    is_used &= regions.is_inside[design.rows]
    nouns = counts[NOUNS].to_numpy()[regions.cues_of(design.rows[is_used])]
    sizes = {"sites": len(nouns), "sites_with_distractor": int(np.count_nonzero(nouns))}
    models = _at_cues(design, is_used, task.tested, regions, counts)
    rows = effect_rows(task, trials.of_words(design.rows[is_used]), models)
    return [], {"rows": [row | sizes for row in rows]}


def _at_cues(
    design: Design,
    is_used: np.ndarray,
    tested: Sequence[Candidate],
    regions: SiteRegions,
    counts: pd.DataFrame,
) -> Iterator[Model]:
    rows: Codes = design.rows[is_used]
    distances = regions.distance_columns(rows)

    def controls(one: Candidate | None, *further: Floats) -> Floats:
        # Integration cost counts the intervening nouns too, and would leave nothing to test.
        step = [step for step in design.steps(one) if step != "locality"][-1]
        baseline = design.controls(one, step)[is_used]
        return np.hstack([baseline, distances, *(columns[rows] for columns in further)])

    nouns = regions.at_cues(counts[NOUNS].to_numpy())
    yield NOUNS, controls(None), nouns[rows]
    for name in MATCHING:
        yield name, controls(None, nouns), regions.at_cues(counts[name].to_numpy())[rows]
    for one in tested:
        column = design.words[one.name].astype(float)
        at_cues = column[regions.is_cue]
        values = np.asarray((column - at_cues.mean()) / (at_cues.std() or 1), float)
        yield one.name, controls(one, regions.beside(values)), regions.at_cues(values)[rows]
