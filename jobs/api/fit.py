"""`cuebank.fit`."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from cuebank.errors import InputError
from cuebank.jobs.api.outputs import folder_or_scratch, recorded
from cuebank.jobs.arguments import TableSource, several
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.models.regression.design import Specification
from cuebank.models.regression.evidence import size_cautions
from cuebank.models.regression.formula import parse_formula
from cuebank.models.regression.sampling import Sampling
from cuebank.pipeline.fit.equivalence import add_equivalence
from cuebank.pipeline.fit.stage import FitRequest, plan_fits
from cuebank.pipeline.stage import run_stage
from cuebank.storage.files import Location
from cuebank.storage.fits import KIND, StoredFit
from cuebank.storage.outputs import Output
from cuebank.storage.tables.files import read_table
from cuebank.storage.workspace import Workspace


@recorded
def fit(
    table: TableSource,
    formula: str,
    *,
    output: Location | None = None,
    family: str = "gaussian",
    baseline: Mapping[str, str] | None = None,
    coding: Mapping[str, str] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    smallest_effect: float | None = None,
    chains: int = Sampling.chains,
    draws: int = Sampling.draws,
    tune: int = Sampling.tune,
    target_accept: float = Sampling.target_accept,
    seed: int = Sampling.seed,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Fit an lme4-style mixed model with PyMC, and return its summary, a row for each term.

    `baseline`, `coding` and `where` are keyed by column. The folder `output` also gets the
    conditions' means, their contrasts and the draws. Poor sampling raises a `CuebankWarning`,
    and the summary's `attrs["cuebank"]` holds the diagnostics. With a `smallest_effect`, each
    contrast and each coefficient that is not sum-coded gets an `equivalence` test against it.
    """
    if smallest_effect is not None and not 0 < smallest_effect < math.inf:
        raise InputError(f"--smallest-effect is {smallest_effect:g}. Give a number above 0.")
    for caution in size_cautions(smallest_effect, family):
        warn(caution)
    cluster = Cluster(workers, scheduler)
    request = FitRequest(
        Specification(
            formula, family, {c: str(v) for c, v in (baseline or {}).items()}, dict(coding or {})
        ),
        Sampling(chains, draws, tune, target_accept, seed),
        {column: several(values) for column, values in (where or {}).items()},
    )
    wanted = [*parse_formula(formula).columns, *request.where]
    rows = read_table(table, wanted, encoding=encoding, sheet=sheet)
    with folder_or_scratch(output) as folder, cluster:
        (destination := Output(folder, KIND)).check([table])
        stage = plan_fits(rows, {destination.draft: request}, Workspace.inside(folder))
        with destination.claimed() as draft:
            run_stage(stage, cluster)
            summary, manifest = StoredFit(draft).table("summary"), StoredFit(draft).manifest
            if smallest_effect is not None:
                summary = add_equivalence(StoredFit(draft), smallest_effect)
    summary.attrs["cuebank"] = manifest
    for reason, count in manifest["dropped"].items():
        if reason.endswith("is missing"):
            warn(f"Rows left out because {reason}: {count}.")
    for message in (*manifest["notes"], *manifest["diagnostics"]["problems"]):
        warn(message)
    return summary
