"""Single trials: a mixed model for each predictor, with by-reader slopes and word intercepts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.reading import independent_columns
from cuebank.models.regression.design import Specification
from cuebank.models.regression.sampling import Sampling
from cuebank.pipeline.fit.stage import FitRequest, plan_fits
from cuebank.pipeline.reading.design import Candidate, Design
from cuebank.pipeline.stage import Runner, run_stage
from cuebank.storage.files import digest, names_in, remove
from cuebank.storage.fits import StoredFit
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import FOLDER, Workspace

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


def fit_mixed(
    design: Design,
    trials: pd.DataFrame,
    tested: Sequence[Candidate],
    seed: int,
    folder: UPath,
    runner: Runner,
) -> pd.DataFrame:
    """Effects in the times' own unit for a standard deviation, a row for each predictor and lag."""
    places = pd.Index(design.rows).get_indexer(pd.Index(trials["word"]))
    trials, places = trials[places >= 0].reset_index(drop=True), places[places >= 0]
    columns: dict[str, np.ndarray] = {}
    requests, names = {}, {}
    for number, one in enumerate(tested, 1):
        controls, added = design.controls(one, one.name != "surprisal"), design.predictor(one)
        terms = [f"control_{digest(column.tobytes())[:8]}" for column in controls.T]
        terms += (own := [f"predictor_{number}_lag_{lag}" for lag in range(design.lags + 1)])
        both = np.hstack([controls, added])
        kept = {terms[at]: both[places, at] for at in independent_columns(both)}
        if own[0] in kept:
            columns |= kept
            formula = f"rt ~ {' + '.join(kept)} + (1 + {own[0]} | reader) + (1 | word)"
            sampling = Sampling(CHAINS, DRAWS, TUNE, seed=seed)
            requests[folder / str(number)] = FitRequest(Specification(formula), sampling)
            names[folder / str(number)] = one.name, own
    for stale in set(names_in(folder)) - {FOLDER, *(fit.name for fit in requests)}:
        remove(folder / stale)
    frame = trials.join(pd.DataFrame(columns))
    table = Table(frame, "the trials", digest(to_parquet(trials)))
    run_stage(plan_fits(table, requests, Workspace.inside(folder)), runner)

    rows = []
    for fit, (name, terms) in names.items():
        summary = StoredFit(fit).table("summary").set_index("term")
        problems = " ".join(StoredFit(fit).manifest["diagnostics"]["problems"])
        slopes = summary["mean"].filter(regex=rf"^sd\(.*{terms[0]}")
        for lag, term in enumerate(terms):
            if term in summary.index:
                row = {"predictor": name, "lag": lag, "fit": fit.name, "problems": problems}
                spread = np.nan if lag else slopes.iloc[0]
                found = {key: summary.at[term, key] for key in COLUMNS if key in summary}
                rows.append({**row, **found, "reader_sd": spread})
    return pd.DataFrame(rows, columns=COLUMNS)
