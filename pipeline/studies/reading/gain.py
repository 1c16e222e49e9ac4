"""The test on word means: each predictor's held-out gain on each step, and its size."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.reading.clustered import Slopes
from cuebank.models.reading.gain import Gain, holm
from cuebank.models.reading.ladder import Ladder, assess
from cuebank.pipeline.stage import Runner, Stage, Task, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated, Findings
from cuebank.pipeline.studies.reading.baseline import LOCALITY
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 4  # raise it when a change alters results, so that no earlier part is reused
SECONDS_PER_WORD = 3e-5
PREDICTORS_PER_TASK = 12  # which share the factoring of the baselines, and the flips of signs
LEVEL = 0.05
OVER_SURPRISAL, AT_TOP = "_over_surprisal", "_top"
EFFECT = ["effect", "effect_lower", "effect_upper"]
BOUNDS = ["bound", "bound_total"]

SHARED = ["text_id", "sentence", "word", "rt", "length", "frequency", "surprisal", *LOCALITY]


@dataclass(frozen=True)
class GainTask:
    words: str  # the name of an input file of the workspace
    tested: list[Candidate]
    lags: int
    by_sentence: bool
    with_position: bool
    seed: int
    in_corpus: int  # the number of predictors that p is corrected for
    in_study: int  # and the number of tests in all corpora
    revision: int = REVISION


def analyse_word_means(job: ReadingJob, corpora: list[Annotated], runner: Runner) -> Findings:
    tests = sum(len(one.tested) for one in corpora)
    findings = Findings.by_corpus(
        {one.name: run_stage(_plan(one, job.seed, tests), runner) for one in corpora}
    )
    gains = findings.tables["gain"]
    gains["p_all_corpora"] = holm(gains[f"p_uncorrected{AT_TOP}"].to_numpy(float))
    return findings


def _plan(corpus: Annotated, seed: int, tests: int) -> Stage[dict[str, pd.DataFrame]]:
    design, tested, tasks, inputs = corpus.design, corpus.tested, [], {}
    shared = [name for name in SHARED if name in design.words]
    options = design.lags, design.by_sentence, design.with_position, seed
    for first in range(0, len(tested), PREDICTORS_PER_TASK):
        some = tested[first : first + PREDICTORS_PER_TASK]
        needed = [name for one in some for name in (one.name, *one.controls)]
        content = to_parquet(design.words[list(dict.fromkeys([*shared, *needed]))])
        inputs[name := input_name(content)] = content
        task = GainTask(name, some, *options, len(tested), 50 * math.ceil(tests / 50))
        tasks.append(Task.of(task, SECONDS_PER_WORD * len(design.words) * len(some)))

    def finalise(reports: list[Json]) -> dict[str, pd.DataFrame]:
        ladder, effects = (
            pd.DataFrame([row for report in reports for row in report[table]])
            for table in ("ladder", "effects")
        )
        ladder["p_uncorrected"] = ladder["p"]
        ladder["p"] = ladder.groupby("step")["p"].transform(lambda p: holm(p.to_numpy(float)))
        gains = _by_predictor(ladder, design, tested)
        # The predictors' top steps differ, and together they are the primary family of tests.
        ladder.loc[ladder["is_top"], "p"] = gains[f"p{AT_TOP}"].to_numpy()
        return {"gain": gains, "effects": effects, "ladder": ladder.drop(columns="detectable")}

    workspace = Workspace(corpus.working / "gain")
    return Stage("gain", workspace, tasks, assess_predictors, finalise, inputs=inputs)


def _by_predictor(ladder: pd.DataFrame, design: Design, tested: list[Candidate]) -> pd.DataFrame:
    ladder = ladder.set_index("predictor")
    plain, over = (ladder[ladder["step"] == step] for step in (design.plain_step, "surprisal"))
    top, fields = ladder[ladder["is_top"]], list(Gain._fields)
    gains = plain[fields].join(over[fields].add_suffix(OVER_SURPRISAL))
    gains["p_uncorrected"] = plain["p_uncorrected"]
    gains[f"p_uncorrected{OVER_SURPRISAL}"] = over["p_uncorrected"]
    gains["words"] = len(design.rows)
    gains["defined"] = [design.words[one.name].iloc[design.rows].notna().mean() for one in tested]
    gains["controls"] = [" ".join(one.controls) for one in tested]
    gains["top_step"] = top["step"]
    top = top.assign(p=holm(top["p_uncorrected"].to_numpy(float)))
    gains = gains.join(top[[*fields, "p_uncorrected"]].add_suffix(AT_TOP))
    return gains.join(top[[*EFFECT, *BOUNDS, "detectable"]]).reset_index()


def assess_predictors(workspace: Workspace, key: str, task: GainTask) -> tuple[list[UPath], Json]:
    words = read_stored_parquet(workspace.input(task.words))
    design = Design(words, task.lags, task.by_sentence, task.with_position)
    rows, clusters = len(design.rows), design.clusters
    ladder = Ladder(
        [_matrix(columns, rows) for columns in design.ladder.values()],
        design.times,
        clusters,
        task.seed,
    )
    found: list[Json] = []
    comparisons, effects = [], []
    for tested in task.tested:
        steps, added = design.steps(tested), design.predictor(tested)
        controls = _matrix(design.own_controls(tested), rows)
        for number, step in enumerate(steps):
            comparisons.append(ladder.compare(number, controls, added))
            slopes = comparisons[-1].slopes
            sizes = dict(zip(EFFECT, slopes.total, strict=True)) | bounds_of(slopes)
            found.append({"predictor": tested.name, "step": step, "is_top": False, **sizes})
            if step == ("surprisal" if "surprisal" in steps else steps[-1]):
                effects += [
                    {"predictor": tested.name, "lag": lag, **slopes.at(lag)._asdict()}
                    for lag in range(task.lags + 1)
                ]
        # Holm's correction is strictest, and is this, when no other predictor has an effect.
        detectable = ladder.detectable(len(steps) - 1, controls, added, LEVEL / task.in_corpus)
        found[-1] |= {"is_top": True, "detectable": detectable}
    assessed = assess(comparisons, clusters.units, task.seed, task.in_study)
    found = [
        {"predictor": row["predictor"], "step": row["step"], **gain._asdict(), **row}
        | {"p_of_gain": p_of_gain, "p_of_slopes": comparison.slopes.p}
        for row, (gain, p_of_gain), comparison in zip(found, assessed, comparisons, strict=True)
    ]
    return [], {"ladder": found, "effects": effects}


def bounds_of(slopes: Slopes) -> dict[str, float]:
    return dict(zip(BOUNDS, (slopes.bound, slopes.bound_total), strict=True))


def _matrix(columns: dict[str, np.ndarray], rows: int) -> np.ndarray:
    return np.column_stack([np.empty((rows, 0)), *columns.values()])
