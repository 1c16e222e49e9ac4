"""Simulated studies as a stage. A partition is some studies of one size, with a seed of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design, Specification, build_design
from cuebank.models.regression.results.model_draws import ModelDraws
from cuebank.models.regression.simulation.power import is_analysed_by_reml, simulate_studies
from cuebank.models.regression.simulation.resizing import is_within, resized
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.stage import Needs, Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 1
STUDIES_IN_A_PARTITION = 100
MOST_ROWS = 2_000_000
MOST_CROSSED_CELLS = 50_000_000  # the effects of all other groups, times those of all groups

Size = Mapping[int, int]  # the number of levels of the groups that are varied, by their place


@dataclass(frozen=True)
class PowerTask:
    data: str  # the name of the pilot's rows among the workspace's inputs
    model: Specification
    term: str
    size: list[tuple[int, int]]
    coefficients: list[list[float]]  # for each study
    parameters: dict[str, list[float]]
    seed: list[int]
    revision: int = REVISION


def plan_power(
    fit: FitResult,
    term: str,
    truths: ModelDraws,
    sizes: Sequence[Size],
    seed: int,
    workspace: Workspace,
) -> Stage[list[Floats]]:
    """The stage gives the studies of each size, of which there is one for each of the `truths`."""
    name = input_name(content := to_parquet(fit.data, index=True))
    model, tasks, memory = replace(fit.specification, priors={}), [], 0.0
    for size in sizes:
        seconds, needed = _cost(fit.design, size)
        memory = max(memory, needed)
        if size is sizes[0]:  # the smallest, which is refused now if it is too small
            resized(fit.design, size, np.random.default_rng(seed))
        for start in range(0, len(truths), STUDIES_IN_A_PARTITION):
            some = truths.take(slice(start, start + STUDIES_IN_A_PARTITION))
            parameters = {name: values.tolist() for name, values in some.parameters.items()}
            task = PowerTask(
                name,
                model,
                term,
                list(size.items()),
                some.coefficients.tolist(),
                parameters,
                [seed, start, *size.values()],
            )
            tasks.append(Task.of(task, seconds * len(some)))

    def finalise(reports: list[Json]) -> list[Floats]:
        return np.split(np.concatenate([report["studies"] for report in reports]), len(sizes))

    return Stage("power", workspace, tasks, simulate, finalise, Needs(memory), {name: content})


def simulate(workspace: Workspace, key: str, task: PowerTask) -> tuple[list[UPath], Json]:
    pilot = build_design(read_stored_parquet(workspace.input(task.data)), task.model)
    parameters = {name: np.array(values) for name, values in task.parameters.items()}
    truths = ModelDraws(np.array(task.coefficients), parameters, [])
    with threadpool_limits(1, user_api="blas"):  # or the last digits would depend on the workers
        studies = simulate_studies(pilot, task.term, truths, dict(task.size), task.seed)
    return [], {"studies": studies.tolist()}


def _cost(pilot: Design, size: Size) -> tuple[float, float]:
    """Roughly the seconds of one study, and the bytes. A study past the limits is refused."""
    growth = {g: count / len(pilot.groups[g].levels) for g, count in size.items()}
    rows, widths = len(pilot.outcome) * np.prod(list(growth.values())), []
    for group in pilot.groups:
        copies = [by for g, by in growth.items() if is_within(group, pilot.groups[g])]
        widths.append(len(group.levels) * len(group.terms) * np.prod(copies))
    rest = sum(widths) - max(widths) + len(pilot.terms)
    if rows > MOST_ROWS or rest * sum(widths) > MOST_CROSSED_CELLS:
        levels = " and ".join(f"{n:,} levels of {pilot.groups[g].name}" for g, n in size.items())
        raise InputError(
            f"A study with {levels} is too large to simulate: it has {rows:,.0f} rows and "
            f"{sum(widths):,.0f} random effects. The limits are {MOST_ROWS:,} rows, and "
            f"{MOST_CROSSED_CELLS:,} pairs of crossed effects. Try fewer readers or items."
        )
    columns = len(pilot.terms) + sum(len(group.terms) for group in pilot.groups)
    seconds = 2e-3 + 3e-9 * sum(widths) * rest**2 + 5e-8 * rows * columns
    if not is_analysed_by_reml(pilot.family):
        seconds = 4 * seconds + 1e-6 * rows * columns**2
    return float(seconds), float(5e8 + 64 * rest * sum(widths) + 40 * rows * columns**2)
