"""Single trials: a mixed model for each predictor, with random slopes and intercepts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.pipeline.commands.fit.stage import FitRequest, plan_fits
from cuebank.pipeline.stage import Runner, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated, Findings
from cuebank.pipeline.studies.reading.design import (
    Candidate,
    Design,
    by_lag_names,
    independent_names,
)
from cuebank.pipeline.studies.reading.settings import ReadingJob
from cuebank.storage.files import digest
from cuebank.storage.fits import StoredFit
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace

COLUMNS = [
    "predictor",
    "lag",
    "mean",
    "lower",
    "upper",
    "p_positive",
    "reader_sd",
    "fit",
    "problems",
]
CHAINS, DRAWS, TUNE = 2, 600, 300
MOST_TRIALS = 500_000  # the model has a row for each, with some fifty columns


def fit_mixed_models(job: ReadingJob, corpora: list[Annotated], runner: Runner) -> Findings:
    return Findings.by_corpus({one.name: {"mixed": _fits(job, one, runner)} for one in corpora})


def _fits(job: ReadingJob, annotated: Annotated, runner: Runner) -> pd.DataFrame:
    corpus, design, notes = annotated.corpus, annotated.design, annotated.record["notes"]
    named, nothing = job.reading.mixed_model, pd.DataFrame(columns=COLUMNS)
    chosen = [
        one for one in annotated.tested if (named if isinstance(named, bool) else one.name in named)
    ]
    if not (corpus.measures and chosen):
        return nothing
    if named is True and corpus.record["times"] > MOST_TRIALS:
        notes.append(
            f"There is no Bayesian mixed model, since there are over {MOST_TRIALS:,} times. To "
            "fit one all the same, name its predictors under mixed_model in a job file."
        )
        return nothing
    trials = corpus.trials_of(corpus.record["measure"])
    if trials["word"].isin(design.rows).sum() < 2 * len(design.rows):
        notes.append("There is no mixed model, since a word has fewer than two times on average.")
        return nothing
    fits = fit_mixed(design, trials, chosen, job.seed, annotated.folder / "fits", runner)
    notes += [
        f"The mixed model of {name}: {problems}"
        for name, problems in dict(zip(fits["predictor"], fits["problems"], strict=True)).items()
        if problems
    ]
    return fits


def fit_mixed(
    design: Design,
    trials: pd.DataFrame,
    tested: Sequence[Candidate],
    seed: int,
    folder: UPath,
    runner: Runner,
) -> pd.DataFrame:
    """The effect of a standard deviation on the time, with a row for each predictor and lag."""
    places = pd.Index(design.rows).get_indexer(pd.Index(trials["word"]))
    trials, places = trials[places >= 0].reset_index(drop=True), places[places >= 0]
    columns: dict[str, np.ndarray] = {}
    requests, names = {}, {}
    for number, one in enumerate(tested, 1):
        prefix = f"predictor_{number}"
        by_lag = by_lag_names(prefix, design.lags)
        terms = design.named_controls(one, None if one.name == "surprisal" else "surprisal", prefix)
        terms |= dict(zip(by_lag, design.predictor(one).T, strict=True))
        kept = {name: terms[name][places] for name in independent_names(terms)}
        if by_lag[0] in kept:
            columns |= kept
            formula = f"rt ~ {' + '.join(kept)} + (1 + {by_lag[0]} | reader) + (1 | word)"
            sampling = Sampling(CHAINS, DRAWS, TUNE, seed=seed).extensible()
            requests[folder / str(number)] = FitRequest(Specification(formula), sampling)
            names[folder / str(number)] = one.name, by_lag
    frame = trials.join(pd.DataFrame(columns))
    table = Table(frame, "the trials", digest(to_parquet(frame)))
    run_stage(plan_fits(table, requests, Workspace.inside(folder)), runner)

    rows = []
    for fit, (name, by_lag) in names.items():
        summary = StoredFit(fit).table("summary").set_index("term")
        problems = " ".join(StoredFit(fit).manifest["diagnostics"]["problems"])
        slopes = summary["mean"].filter(regex=rf"^sd\(.*{by_lag[0]}")
        for lag, term in enumerate(by_lag):
            if term in summary.index:
                row = {"predictor": name, "lag": lag, "fit": fit.name, "problems": problems}
                spread = np.nan if lag else slopes.iloc[0]
                found = {key: summary.at[term, key] for key in COLUMNS if key in summary}
                rows.append({**row, **found, "reader_sd": spread})
    return pd.DataFrame(rows, columns=COLUMNS)
