"""The fast estimate of the effect from each specification's values, as a stage."""

from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.arrays import Floats, is_constant
from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.models.regression.estimators.mode import ModeEstimator
from cuebank.pipeline.commands.fit.stage import check_fit
from cuebank.pipeline.stage import Stage, Task
from cuebank.pipeline.studies.effect import Effect
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
AT_ONCE = 250
SECONDS_EACH = 4e-3


@dataclass(frozen=True)
class EstimateTask:
    data: str  # the name of the rows among the workspace's inputs
    model: Specification
    term: str
    outcomes: list[list[float]]
    revision: int = REVISION


def plan_estimates(effect: Effect, outcomes: Floats, workspace: Workspace) -> Stage[pd.DataFrame]:
    """A row for each row of `outcomes`."""
    data = check_fit(effect.table, effect.request).data
    content = to_parquet(data.frame, index=True)
    name = input_name(content)
    tasks = [
        Task.of(
            EstimateTask(name, data.specification, effect.term, run.tolist()),
            SECONDS_EACH * len(run),
        )
        for run in np.split(outcomes, range(AT_ONCE, len(outcomes), AT_ONCE))
    ]

    def finalise(reports: list[Json]) -> pd.DataFrame:
        rows = [row for report in reports for row in report["estimates"]]
        table = pd.DataFrame(rows, columns=["estimate", "se", "lower", "upper", "p_positive"])
        deviations = [0.0 if is_constant(y) else y.std(ddof=1) for y in outcomes]
        standardised = (table["estimate"] / deviations).fillna(0)
        return table.assign(predictor_sd=deviations, standardised=standardised)

    return Stage("estimates", workspace, tasks, estimate_all, finalise, inputs={name: content})


def estimate_all(workspace: Workspace, key: str, task: EstimateTask) -> tuple[list[UPath], Json]:
    frame = read_stored_parquet(workspace.input(task.data))
    estimator = ModeEstimator(build_design(frame, task.model), task.term)
    return [], {"estimates": [astuple(estimator.estimate(y)) for y in np.array(task.outcomes)]}
