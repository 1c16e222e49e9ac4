"""Held-out log densities as a stage. A partition is some rows of one fit, or one of its folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.regression.arviz_import import import_arviz
from cuebank.models.regression.designs.rows import Places, take_rows
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.results.held_out import Fold
from cuebank.models.regression.results.model_draws import CELLS_AT_ONCE, ModelDraws
from cuebank.models.regression.sampling.routes import expected_memory, expected_seconds
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.pipeline.commands.fit.compile_folder import claim_compile_folder
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.stage import Needs, Partition, Stage, Task
from cuebank.storage.files import Json, locate, write_bytes
from cuebank.storage.fits import StoredFit
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace, input_name

REVISION = 1
ROWS_IN_A_PARTITION = 10_000
MOST_OWN_EFFECTS = 300
MOST_DRAWS, FEWEST_DRAWS, CELLS_IN_A_FOLD = 1000, 200, 4_000_000  # draws times rows
PART = "densities.parquet"


@dataclass(frozen=True)
class RowsTask:
    folder: str
    fit: str  # its digest
    start: int
    stop: int
    revision: int = REVISION


@dataclass(frozen=True)
class FoldTask:
    folder: str
    fit: str
    codes: str  # the name of the workspace's input that numbers each row's item
    held_out: list[int]
    seed: int
    revision: int = REVISION


def plan_rows(fits: list[FitResult], workspace: Workspace) -> Stage[list[pd.DataFrame]]:
    """The stage gives a table for each fit, with a row for each of its own."""
    tasks, rows = [], len(fits[0].data)
    for fit in fits:
        folder, digest, sampling = str(fit.stored.folder), fit.stored.digest, _sampling(fit)
        for start in range(0, rows, ROWS_IN_A_PARTITION):
            stop = min(start + ROWS_IN_A_PARTITION, rows)
            seconds = (stop - start) * (2e-4 + 8e-8 * sampling.chains * sampling.draws)
            tasks.append(Task.of(RowsTask(folder, digest, start, stop), seconds))
    return _stage(fits, tasks, leave_rows_out, workspace, {})


def plan_folds(
    fits: list[FitResult], codes: Places, count: int, seed: int, workspace: Workspace
) -> Stage[list[pd.DataFrame]]:
    """The stage gives a table for each fit, with a row for each item that `codes` numbers."""
    shuffled = np.random.default_rng(seed).permutation(codes.max() + 1)
    folds = [sorted(shuffled[start::count].tolist()) for start in range(min(count, len(shuffled)))]
    name, tasks = input_name(content := to_parquet(pd.DataFrame({"code": codes}))), []
    for fit in fits:
        folder, digest = str(fit.stored.folder), fit.stored.digest
        seconds = 1 + expected_seconds(standardise(fit.design).model, _sampling(fit))
        for held_out in folds:
            _check_fold(fit, Fold.of(fit.design, codes, held_out))
            tasks.append(Task.of(FoldTask(folder, digest, name, held_out, seed), seconds))
    return _stage(fits, tasks, leave_fold_out, workspace, {name: content})


def _check_fold(fit: FitResult, fold: Fold) -> None:
    training = fold.training()
    unknown = [g.name for g in training.groups if len(g.levels) < 2]
    if (redundant := training.centred.first_redundant()) is not None:
        unknown.append(training.terms[redundant])
    if unknown:
        raise InputError(
            f"Without one of the folds, the data of {fit.name} say nothing about '{unknown[0]}'. "
            "Choose another column for --folds, or raise --fold-count."
        )
    if (effects := fold.most_new_effects()) > MOST_OWN_EFFECTS:
        raise InputError(
            f"In {fit.name}, one level that --folds leaves out has {effects:,} random effects of "
            f"its own, and the limit is {MOST_OWN_EFFECTS}. Leave out smaller units, such as "
            "sentences."
        )


def _stage(
    fits: list[FitResult],
    tasks: list[Task],
    partition: Partition,
    workspace: Workspace,
    inputs: dict[str, bytes],
) -> Stage[list[pd.DataFrame]]:
    def finalise(_: list[Json]) -> list[pd.DataFrame]:
        parts = [read_stored_parquet(workspace.part(task.key) / PART) for task in tasks]
        each = len(parts) // len(fits)
        return [pd.concat(parts[at : at + each]).sort_index() for at in range(0, len(parts), each)]

    memory = max(expected_memory(standardise(fit.design).model, _sampling(fit)) for fit in fits)
    return Stage("loo", workspace, tasks, partition, finalise, Needs(memory), inputs)


def leave_rows_out(workspace: Workspace, key: str, task: RowsTask) -> tuple[list[UPath], Json]:
    fit, az = _opened(task.folder), import_arviz()
    draws, found = fit.draws(), []
    efficiency = min(fit.summary["ess"].mean() / len(draws), 1.0)
    step = max(1, CELLS_AT_ONCE // len(draws))
    for start in range(task.start, task.stop, step):
        rows = take_rows(fit.design, np.arange(start, min(start + step, task.stop)))
        densities = np.ascontiguousarray(draws.log_density(rows, draws.predictor(rows)).T)
        with np.errstate(all="ignore"):
            weights, shapes = az.psislw(-densities, efficiency)
        held_out = logsumexp(weights + densities, axis=1)
        within = logsumexp(densities, axis=1) - np.log(len(draws))
        found.append(np.column_stack([held_out, within - held_out, shapes]))
    index, columns = range(task.start, task.stop), ["elpd", "p_loo", "pareto_k"]
    return _written(pd.DataFrame(np.concatenate(found), index, columns), workspace.part(key))


def leave_fold_out(workspace: Workspace, key: str, task: FoldTask) -> tuple[list[UPath], Json]:
    claim_compile_folder()
    import_arviz()
    from cuebank.models.regression.fitting import fit_design

    fit, codes = _opened(task.folder), read_stored_parquet(workspace.input(task.codes))["code"]
    fold = Fold.of(fit.design, codes.to_numpy(), task.held_out)
    training = fold.training()
    posterior = fit_design(training, fit.specification.priors, _sampling(fit, task.seed))
    count = min(max(CELLS_IN_A_FOLD // len(codes), FEWEST_DRAWS), MOST_DRAWS)
    draws = ModelDraws.of(posterior.draws.posterior, training).thinned(count)
    densities = fold.log_densities(draws)
    held_out = logsumexp(densities, axis=0) - np.log(len(draws))
    with np.errstate(invalid="ignore"):  # an item may be impossible under every draw
        shares = np.exp(densities - held_out)
    found = {
        "elpd": held_out,
        "mc_error": shares.std(axis=0) / np.sqrt(len(draws)),
        "r_hat": posterior.diagnostics["max_r_hat"],
        "divergences": posterior.diagnostics["divergences"],
    }
    return _written(pd.DataFrame(found, task.held_out), workspace.part(key))


def _opened(folder: str) -> FitResult:
    return FitResult(folder, StoredFit(locate(folder)))


def _sampling(fit: FitResult, seed: int = 0) -> Sampling:
    """As the fit was sampled in the end."""
    return Sampling(**fit.manifest["sampling"] | {"seed": seed, "most_draws": 0})


def _written(table: pd.DataFrame, part: UPath) -> tuple[list[UPath], Json]:
    write_bytes(part / PART, to_parquet(table, index=True))
    return [part / PART], {}
