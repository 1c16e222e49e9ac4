"""A stage with a task for each predictor: its held-out gain, and its effects by lag."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.reading.gain import (
    Gain,
    assess_gain,
    assign_folds,
    held_out_density,
    holm,
    slopes,
)
from cuebank.pipeline.stage import Stage, Task
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
SECONDS_PER_WORD = 1e-4
OVER_SURPRISAL = "_over_surprisal"

_SHARED = ["text_id", "sentence", "word", "rt", "length", "frequency", "surprisal"]


@dataclass(frozen=True)
class GainTask:
    words: str  # the name of an input file of the workspace
    tested: Candidate
    lags: int
    by_sentence: bool
    with_position: bool
    seed: int
    tests: int  # at least as many as p is later corrected for
    revision: int = REVISION


def plan_gains(
    design: Design, tested: Sequence[Candidate], seed: int, workspace: Workspace
) -> Stage[tuple[pd.DataFrame, pd.DataFrame]]:
    """Finalises to a row for each predictor, and a row for each predictor and lag."""
    tests = 50 * math.ceil(len(tested) / 50)  # rounded, so that one more predictor reruns nothing
    tasks, inputs = [], {}
    for one in tested:
        content = to_parquet(design.words[list(dict.fromkeys([*_SHARED, one.name, *one.controls]))])
        inputs[name := input_name(content)] = content
        task = GainTask(
            name, one, design.lags, design.by_sentence, design.with_position, seed, tests
        )
        tasks.append(Task.of(task, SECONDS_PER_WORD * len(design.words)))

    def finalise(reports: list[Json]) -> tuple[pd.DataFrame, pd.DataFrame]:
        gains = pd.DataFrame([report["gain"] for report in reports])
        for suffix in ("", OVER_SURPRISAL):
            gains[f"p_uncorrected{suffix}"] = gains[f"p{suffix}"]
            gains[f"p{suffix}"] = holm(gains[f"p{suffix}"].to_numpy(float))
        gains["words"] = len(design.rows)
        gains["defined"] = [
            design.words[one.name].iloc[design.rows].notna().mean() for one in tested
        ]
        gains["controls"] = [" ".join(one.controls) for one in tested]
        return gains, pd.DataFrame([row for report in reports for row in report["effects"]])

    return Stage("gain", workspace, tasks, assess_predictor, finalise, inputs=inputs)


def assess_predictor(workspace: Workspace, key: str, task: GainTask) -> tuple[list[UPath], Json]:
    words, tested, seed = read_stored_parquet(workspace.input(task.words)), task.tested, task.seed
    design = Design(words, task.lags, task.by_sentence, task.with_position)
    times, clusters, added = design.times, design.clusters, design.predictor(tested)
    folds = assign_folds(clusters, seed)
    gain: Json = {"predictor": tested.name}
    for suffix in ("", OVER_SURPRISAL):
        if suffix and tested.name == "surprisal":
            found = Gain(*[np.nan] * 4)
        else:
            controls = design.controls(tested, "surprisal" if suffix else design.plain_step)
            without, with_it = (
                held_out_density(columns, times, folds)
                for columns in (controls, np.hstack([controls, added]))
            )
            found = assess_gain(with_it - without, clusters, seed, task.tests)
        gain |= {name + suffix: value for name, value in found._asdict().items()}
    effects = [
        {"predictor": tested.name, "lag": lag, "mean": mean, "lower": lower, "upper": upper}
        for lag, (mean, lower, upper) in enumerate(slopes(controls, added, times, clusters))
    ]
    return [], {"gain": gain, "effects": effects}
