"""The tests where retrieval should show: on single trials of late measures, and at its sites.

Each is a stage with a task for each measure of a corpus.
"""

import gc
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from cuebank.models.reading import Codes, Floats
from cuebank.models.reading.gain import holm
from cuebank.models.reading.sites import SiteRegions
from cuebank.models.reading.trials import Effect, Trials, estimate_effect
from cuebank.models.sites.counting import DISTANCE, MATCHING, NOUNS
from cuebank.pipeline.stage import Runner, Stage, Task, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated, Findings
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.distractors import distractors_of
from cuebank.pipeline.studies.reading.folder import AT_SITES, ON_TRIALS
from cuebank.pipeline.studies.reading.gain import LEVEL, bounds_of
from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.storage.files import Json
from cuebank.storage.reading.layouts import GO_PAST, REGRESSIONS
from cuebank.storage.tables import codes
from cuebank.storage.tables.files import to_parquet, write_table
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
SECONDS_PER_WORD = 1e-5  # for each predictor
LATE_MEASURES = (GO_PAST, "total", REGRESSIONS)
MOST_TRIALS = 2_500_000  # of one measure, which keeps all of `reading` within 2 GB
MANY_TRIALS = 500_000  # for more, a language model must make room


@dataclass(frozen=True)
class MeasureTask:
    words: str  # like the next two, the name of an input file of the workspace
    trials: str
    counts: str | None  # of distractors, if the test is confined to sites
    measure: str
    tested: list[Candidate]
    lags: int
    with_position: bool
    seed: int
    tests: int  # that p is corrected for, at most
    revision: int = REVISION


def on_single_trials(job: ReadingJob, corpora: list[Annotated], runner: Runner) -> Findings:
    found = {}
    for one in corpora:
        if job.reading.single_trials and one.corpus.measures:
            measures = _late_measures(one) or [one.record["measure"]]
            found[one.name] = {ON_TRIALS: run_stage(_plan(one, measures, job.seed), runner)}
    return Findings.by_corpus(found)


def at_sites(job: ReadingJob, corpora: list[Annotated], runner: Runner) -> Findings:
    found = {}
    for one in corpora if job.reading.at_sites else []:
        counts = distractors_of(one, runner)
        # The missing word may be the subject, or a distractor.
        is_after_gap = one.corpus.follows_gap.groupby(one.corpus.words["sentence"]).cummax()
        counts.loc[is_after_gap] = np.nan
        sites = one.design.words[["text_id", "position", "word"]].join(counts.dropna(), how="inner")
        write_table(sites.reset_index(drop=True), one.folder / "sites.parquet")
        measures = list(dict.fromkeys([one.record["measure"], *_late_measures(one)]))
        found[one.name] = {AT_SITES: run_stage(_plan(one, measures, job.seed, counts), runner)}
    return Findings.by_corpus(found)


def _late_measures(annotated: Annotated) -> list[str]:
    return [measure for measure in LATE_MEASURES if measure in annotated.corpus.measures]


def _plan(
    annotated: Annotated, measures: Sequence[str], seed: int, counts: pd.DataFrame | None = None
) -> Stage[pd.DataFrame]:
    """Finalises to a row for each measure and predictor."""
    design, tested = annotated.design, annotated.tested
    inputs: dict[str, bytes] = {}

    def stored(table: pd.DataFrame) -> str:
        content = to_parquet(table)
        inputs[name := input_name(content)] = content
        return name

    words, counted = stored(design.words), None if counts is None else stored(counts)
    terms = len(tested) + (0 if counts is None else 1 + len(MATCHING))
    shared = tested, design.lags, design.with_position, seed, terms * len(measures)
    tasks = [
        Task.of(
            MeasureTask(
                words, stored(_trial_table(annotated, measure, seed)), counted, measure, *shared
            ),
            SECONDS_PER_WORD * len(design.words) * len(tested),
        )
        for measure in measures
    ]

    def finalise(reports: list[Json]) -> pd.DataFrame:
        table = pd.DataFrame([row for report in reports for row in report["rows"]])
        table["p_uncorrected"] = table["p"]
        return table.assign(p=holm(table["p"].to_numpy(float)))

    name = ON_TRIALS if counts is None else AT_SITES
    workspace = Workspace(annotated.working / name)
    return Stage(name, workspace, tasks, assess_measure, finalise, inputs=inputs)


def _trial_table(annotated: Annotated, measure: str, seed: int) -> pd.DataFrame:
    """The columns reader, word and rt. Word means count as the trials of one reader."""
    single, design, notes = annotated.corpus.single, annotated.design, annotated.record["notes"]
    if single is None:
        times = design.words["rt"].to_numpy(float)
        timed = np.flatnonzero(~np.isnan(times))
        return pd.DataFrame({"reader": 0, "word": timed, "rt": times[timed]})
    readers, values = single.readers.codes, single.values[measure]
    is_kept = ~np.isnan(values)
    sizes = codes.counts(readers, len(single.readers.categories), is_kept)
    if sizes.sum() > MOST_TRIALS:
        order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        drawn = order[: max(1, int((sizes[order].cumsum() <= MOST_TRIALS).sum()))]
        is_kept &= np.isin(np.arange(len(sizes)), drawn)[readers]
        note = (
            f"The measure {measure} has over {MOST_TRIALS:,} trials, so the tests on its single "
            f"trials use a random {len(drawn):,} of the {len(order):,} participants."
        )
        notes += [] if note in notes else [note]
    columns = {"reader": readers, "word": single.words, "rt": values}
    return pd.DataFrame({name: column[is_kept] for name, column in columns.items()})


def assess_measure(workspace: Workspace, key: str, task: MeasureTask) -> tuple[list[UPath], Json]:
    words, table = (read_stored_parquet(workspace.input(n)) for n in (task.words, task.trials))
    if len(table) > MANY_TRIALS:
        _unload_language_models()
    # Where a text is one sentence, most cues are among its first words.
    design = Design(words, task.lags, True, task.with_position, task.counts is not None)
    sizes = {}
    is_used = np.isin(design.rows, table["word"])
    if task.counts is None:
        models = _over_top_step(design, is_used, task.tested)
    else:
        counts = read_stored_parquet(workspace.input(task.counts))
        regions = SiteRegions(counts[DISTANCE].to_numpy(), design.places)
        is_used &= regions.is_inside[design.rows]
        nouns = counts[NOUNS].to_numpy()[regions.cues_of(design.rows[is_used])]
        sizes = {"sites": len(nouns), "sites_with_distractor": int(np.count_nonzero(nouns))}
        models = _at_cues(design, is_used, task.tested, regions, counts)
    trials = _trials(design, table, task.measure).of_words(design.rows[is_used])
    sizes = {"trials": len(trials.values), "words": int(is_used.sum()), **sizes}
    rows = [
        {
            "predictor": name,
            "measure": task.measure,
            **_columns(estimate_effect(trials, controls, added, task.seed), task),
            **sizes,
        }
        for name, controls, added in models
    ]
    return [], {"rows": rows}


def _unload_language_models() -> None:
    # A process that has not imported this module has no model, and need not import torch.
    if reader := sys.modules.get("cuebank.models.language.reader"):
        reader.unload_readers()
        gc.collect()
        pa.system_memory_pool().release_unused()


Model = tuple[str, Floats, Floats]  # what is tested, the controls, and its own columns


def _over_top_step(
    design: Design, is_used: np.ndarray, tested: Sequence[Candidate]
) -> Iterator[Model]:
    for one in tested:
        yield one.name, design.controls(one)[is_used], design.predictor(one)[is_used]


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


def _trials(design: Design, table: pd.DataFrame, measure: str) -> Trials:
    readers, rows = (table[name].to_numpy(np.intp) for name in ("reader", "word"))
    sentences, values = design.words["sentence"].to_numpy(np.intp), table["rt"].to_numpy(float)
    return Trials(values, readers, rows, sentences, design.forms, measure == REGRESSIONS)


def _columns(effect: Effect, task: MeasureTask) -> Json:
    gain, slopes = effect
    sizes = {
        **slopes.total._asdict(),
        **{f"{end}_at_word": value for end, value in slopes.at(0)._asdict().items()},
        **bounds_of(slopes),
        "detectable": slopes.detectable(LEVEL / task.tests),
    }
    scale = 100 if task.measure == REGRESSIONS else 1  # to percentage points
    return {"delta_ll": gain, "p": slopes.p} | {name: scale * size for name, size in sizes.items()}
