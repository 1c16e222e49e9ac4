"""`cuebank.robustness`."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.jobs.api.outputs import folder_or_scratch, recorded
from cuebank.jobs.arguments import TableSource, several
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.studies.reports import publish_study
from cuebank.jobs.studies.robustness import Curve
from cuebank.models.conventions import resolve_convention
from cuebank.models.regression.design import Specification
from cuebank.models.regression.sampling import Sampling
from cuebank.pipeline.fit.stage import FitRequest
from cuebank.pipeline.robustness.estimates import whole_formula
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.selections import read_predictors, read_selection
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.storage.files import Location
from cuebank.storage.robustness import CurveFolder

LEAST_TUNING = 300


@recorded
def robustness(
    stimuli: TableSource,
    predictor: str | Sequence[str],
    formula: str,
    *,
    output: Location | None = None,
    effect: str | None = None,
    baseline: Mapping[str, str] | None = None,
    coding: Mapping[str, str] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    vary: Mapping[str, str | Sequence[str]] | None = None,
    heads: str | Sequence[str] = (),
    model: Location | Sequence[Location] | None = None,
    weights: Mapping[str, Location] | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    contrast: str | None = None,
    pair_by: str | Sequence[str] = (),
    skip_bad_rows: bool = False,
    draws: int = Sampling.draws,
    seed: int = Sampling.seed,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """One effect on one predictor under every defensible choice: a row for each specification.

    `formula` is as in `~ condition + (1|item)`, and `effect` one of its terms. The first row is
    the reference, which `convention`, `choices` and the first `model` define. `vary` replaces a
    choice's other values, and `heads` the other head selections. The folder `output` gets
    `report.html` and `specifications.csv`. The result's `attrs["cuebank"]` has the `verdict`, the
    share that `agree` in sign, the `design` check, and the `check` against PyMC.
    """
    cluster, predictors = Cluster(workers, scheduler), read_predictors(several(predictor))
    if len(predictors) > 1:
        raise InputError("A curve is about one predictor. Run it once for each.")
    chosen = resolve_convention(convention, choices)
    scoring = Scoring(predictors, chosen, contrast, several(pair_by), skip_bad_rows, weights or {})
    levels = {column: str(level) for column, level in (baseline or {}).items()}
    request = FitRequest(
        Specification(whole_formula(formula, predictors[0].name), "gaussian", levels, coding or {}),
        Sampling(draws=draws, tune=max(draws, LEAST_TUNING), seed=seed),
        _lists(where),
    )
    models = [model] if isinstance(model, str | os.PathLike | UPath) else model or []
    with folder_or_scratch(output) as root:
        folder = CurveFolder(root).draft
        folder.check_destination([stimuli])
        table = read_stimuli(stimuli, columns, encoding, sheet)
        selections = list(map(read_selection, several(heads)))
        names = list(map(str, models))
        curve = Curve.of(table, scoring, request, effect, _lists(vary), selections, names)
        if effect is None and (others := curve.effect.terms[1:]):
            warn(f"The curve is of {curve.effect.term}. --effect can choose {listing(others)}.")
        with cluster:
            specifications = publish_study(folder, partial(curve.run, folder, cluster))
    if output is None:
        del specifications.attrs["report"]
    return specifications


def _lists(given: Mapping[str, str | Sequence[str]] | None) -> dict[str, list[str]]:
    return {name: several(values) for name, values in (given or {}).items()}
