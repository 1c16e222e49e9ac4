"""The test on single trials of late measures, as a stage with a task for each measure."""

import gc
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from cuebank.models.arrays import Floats
from cuebank.models.reading.gain import holm
from cuebank.models.reading.trials import Effect, Trials, estimate_effect
from cuebank.pipeline.stage import Partition, Runner, Stage, Task, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated, Findings
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.folder import AT_SITES, ON_TRIALS
from cuebank.pipeline.studies.reading.gain import LEVEL, bounds_of
from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.storage.files import Json
from cuebank.storage.reading.layouts import GO_PAST, REGRESSIONS
from cuebank.storage.tables import codes
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
SECONDS_PER_WORD = 1e-5  # for each predictor
LATE_MEASURES = (GO_PAST, "total", REGRESSIONS)
MOST_TRIALS = 2_500_000  # of one measure, which keeps all of `reading` within 2 GB
MANY_TRIALS = 500_000  # for more, a language model must make room

Model = tuple[str, Floats, Floats]  # what is tested, the controls, and its own columns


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
            measures = late_measures(one) or [one.record["measure"]]
            stage = plan_measures(one, measures, job.seed, assess_measure, len(one.tested))
            found[one.name] = {ON_TRIALS: run_stage(stage, runner)}
    return Findings.by_corpus(found)


def late_measures(annotated: Annotated) -> list[str]:
    return [measure for measure in LATE_MEASURES if measure in annotated.corpus.measures]


def plan_measures(
    annotated: Annotated,
    measures: Sequence[str],
    seed: int,
    assess: Partition,
    terms: int,
    counts: pd.DataFrame | None = None,
) -> Stage[pd.DataFrame]:
    """Finalises to a row for each measure and each of the `terms` that are tested."""
    design, tested = annotated.design, annotated.tested
    inputs: dict[str, bytes] = {}

    def stored(table: pd.DataFrame) -> str:
        content = to_parquet(table)
        inputs[name := input_name(content)] = content
        return name

    words, counted = stored(design.words), None if counts is None else stored(counts)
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
    return Stage(name, workspace, tasks, assess, finalise, inputs=inputs)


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
    design, trials, is_used = read_task(workspace, task)
    models = (
        (one.name, design.controls(one)[is_used], design.predictor(one)[is_used])
        for one in task.tested
    )
    trials = trials.of_words(design.rows[is_used])
    return [], {"rows": effect_rows(task, trials, models)}


def read_task(workspace: Workspace, task: MeasureTask) -> tuple[Design, Trials, np.ndarray]:
    """The design, all the trials, and which of the design's rows have any."""
    words, table = (read_stored_parquet(workspace.input(n)) for n in (task.words, task.trials))
    if len(table) > MANY_TRIALS:
        _unload_language_models()
    # Where a text is one sentence, most cues are among its first words.
    design = Design(words, task.lags, True, task.with_position, task.counts is not None)
    readers, rows = (table[name].to_numpy(np.intp) for name in ("reader", "word"))
    sentences, values = words["sentence"].to_numpy(np.intp), table["rt"].to_numpy(float)
    trials = Trials(values, readers, rows, sentences, design.forms, task.measure == REGRESSIONS)
    return design, trials, np.isin(design.rows, rows)


def effect_rows(task: MeasureTask, trials: Trials, models: Iterable[Model]) -> list[Json]:
    sizes = {"trials": len(trials.values), "words": len(trials.sentence_of)}
    return [
        {"predictor": name, "measure": task.measure}
        | _columns(estimate_effect(trials, controls, added, task.seed), task)
        | sizes
        for name, controls, added in models
    ]


def _unload_language_models() -> None:
    # A process that has not imported this module has no model, and need not import torch.
    if reader := sys.modules.get("cuebank.models.language.reader"):
        reader.unload_readers()
        gc.collect()
        pa.system_memory_pool().release_unused()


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
