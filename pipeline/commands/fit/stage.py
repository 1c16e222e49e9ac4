"""Fits as a stage: each is checked in the plan, and sampled as a partition of its own."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.memory import check_memory
from cuebank.models.regression.arviz_import import import_arviz
from cuebank.models.regression.designs.design import Design, Specification, build_design
from cuebank.models.regression.formulas.formula import parse_formula
from cuebank.models.regression.priors.cautions import prior_cautions
from cuebank.models.regression.priors.defaults import describe_priors
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.scaling import standardise
from cuebank.models.regression.priors.stated import stated_priors, tested_terms
from cuebank.models.regression.sampling.routes import expected_memory, expected_seconds
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.pipeline.commands.fit.cautions import design_cautions
from cuebank.pipeline.commands.fit.compile_folder import claim_compile_folder
from cuebank.pipeline.commands.fit.data import FitData, select_data, stacked
from cuebank.pipeline.settings.groups import RegressionSettings
from cuebank.pipeline.stage import Needs, Stage, Task, provenance
from cuebank.storage import fits
from cuebank.storage.files import Json
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace, input_name

REVISION = 5  # raise it when a change alters results, so that no earlier fit is reused


@dataclass(frozen=True)
class FitRequest:
    specification: Specification
    sampling: Sampling
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    stack: Sequence[str] = ()  # columns that are fitted as one outcome
    bayes_factors: Sequence[str] = ()  # the terms to test

    @classmethod
    def of(cls, settings: RegressionSettings, seed: int, stack: Sequence[str] = ()) -> "FitRequest":
        sampling = settings.with_draws(
            Sampling(
                settings.chains, tune=settings.tune, target_accept=settings.target_accept, seed=seed
            )
        )
        model = Specification(
            settings.formula,
            settings.family,
            settings.baseline,
            settings.coding,
            settings.levels,
            settings.priors,
        )
        return cls(model, sampling, settings.where, stack, settings.bayes_factors)


@dataclass(frozen=True)
class FitTask:
    data: str  # the name of the rows among the workspace's inputs
    model: Specification
    sampling: Sampling
    bayes_factors: list[str]
    memory: float  # roughly the bytes that it needs
    revision: int = REVISION


@dataclass(frozen=True)
class CheckedFit:
    data: FitData
    design: Design
    priors: dict[str, Prior]  # those that the user stated, by parameter
    tested: list[str]  # the terms that get a Bayes factor


def check_fit(table: Table, request: FitRequest) -> CheckedFit:
    """Whatever can be refused without sampling is refused here."""
    data = select_data(stacked(table, request.stack), request.specification, request.where)
    try:
        design = build_design(data.frame, data.specification)
    except InputError as error:
        reasons = [f"{count} where {reason}" for reason, count in data.dropped.items()]
        left_out = f" Rows left out first: {listing(reasons)}." if reasons else ""
        raise InputError(f"{table.source}: {error}{left_out}") from None
    priors = stated_priors(design, data.specification.priors)
    return CheckedFit(data, design, priors, tested_terms(design, priors, request.bayes_factors))


def constant_outcome(table: Table, request: FitRequest) -> str:
    """Says so if the outcome never varies, which is a result and leaves nothing to fit."""
    rows = select_data(stacked(table, request.stack), request.specification, request.where).frame
    outcome = rows[parse_formula(request.specification.formula).outcome_columns]
    values = " and ".join(f"{name} is {value:g}" for name, value in outcome.iloc[0].items())
    return f"{values} in every row." if (outcome.nunique() == 1).all() else ""


def plan_fits(
    table: Table, requests: Mapping[UPath, FitRequest], workspace: Workspace
) -> Stage[None]:
    """`requests` are keyed by the folder that each fit goes to."""
    tasks, inputs, memory = [], {}, 0.0
    manifests: list[Json] = []
    for request in requests.values():
        checked = check_fit(table, request)
        data, design, priors, tested = checked.data, checked.design, checked.priors, checked.tested
        content = to_parquet(data.frame, index=True)
        name = input_name(content)
        inputs[name] = content
        levels = {column: list(order) for column, order in data.specification.levels.items()}
        levels |= {factor.column: list(factor.levels) for factor in design.factors.values()}
        model = standardise(design, priors).model
        needed = expected_memory(model, request.sampling, tests=bool(tested))
        memory = max(memory, needed, expected_memory(model, request.sampling.attempts()[-1]))
        task = FitTask(name, data.specification, request.sampling, tested, needed)
        tasks.append(Task.of(task, expected_seconds(model, request.sampling)))
        manifests.append(
            {
                "input": {"source": table.source, "sha256": table.sha256, "rows": len(table.frame)},
                "model": asdict(replace(data.specification, levels=levels)),
                "sampling": asdict(request.sampling),
                "where": {column: list(values) for column, values in request.where.items()},
                "stack": list(request.stack),
                "priors": describe_priors(design, priors),
                "stated_priors": {name: str(prior) for name, prior in priors.items()},
                "bayes_factors": tested,
                "rows": len(data.frame),
                "coefficients": len(design.terms) - (design.family == "cumulative"),
                "groups": {group.name: len(group.levels) for group in design.groups},
                "factors": [asdict(factor) for factor in design.factors.values()],
                "outcome_levels": data.outcome_levels,
                "dropped": data.dropped,
                "missing": data.missing,
                "notes": [*data.notes, *design_cautions(design), *prior_cautions(design, priors)],
            }
        )

    def finalise(reports: list[Json]) -> None:
        for folder, task, manifest, report in zip(requests, tasks, manifests, reports, strict=True):
            sampling = manifest["sampling"] | {"draws": report["attempts"][-1]["draws"]}
            sealed = {**provenance(), **manifest, "sampling": sampling, "diagnostics": report}
            fits.publish(workspace.part(task.key), folder, sealed)

    return Stage("fit", workspace, tasks, sample_fit, finalise, Needs(memory), inputs)


def sample_fit(workspace: Workspace, key: str, task: FitTask) -> tuple[list[UPath], Json]:
    remedy = "Take fewer draws, simplify the random effects, or use a machine with more memory."
    check_memory(task.memory, "This fit", remedy)
    claim_compile_folder()
    import_arviz()
    from cuebank.models.regression.fitting import fit_design

    frame = read_stored_parquet(workspace.input(task.data))
    try:
        design = build_design(frame, task.model)
        found = fit_design(design, task.model.priors, task.sampling, task.bayes_factors, _threads())
        files = fits.write_results(workspace.part(key), found.tables, found.draws, frame)
    except MemoryError:
        raise InputError(f"This fit ran out of memory. {remedy}") from None
    return files, found.diagnostics


def _threads() -> int:
    """This process's share of the cores, as Dask's nanny or a batch system states it."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(stated) if stated.isdecimal() else os.cpu_count() or 1)
