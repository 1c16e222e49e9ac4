"""The public functions that estimate effects, and those that report, export and check results."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cuebank.jobs.api.calls import Choices, Codings, Names, Table, Weights, call, documented
from cuebank.storage.files import Location


@documented("fit")
def fit(
    table: Table,
    formula: str,
    *,
    output: Location | None = None,
    family: str = "gaussian",
    baseline: Mapping[str, str] | None = None,
    levels: Mapping[str, Names] | None = None,
    coding: Codings | None = None,
    where: Names | Mapping[str, Names] | None = None,
    priors: Mapping[str, str] | None = None,
    bayes_factors: Names | None = None,
    smallest_effect: float | None = None,
    chains: int = 4,
    draws: int = 1000,
    tune: int = 1000,
    target_accept: float = 0.9,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Fit a Bayesian mixed-effects regression with PyMC.

    The formula is written as in lme4 (Bates et al. 2015). Poor sampling gives a `CuebankWarning`.

    Returns
    -------
    The posterior summary, with a row for each term. `attrs["cuebank"]` holds the priors and the
    sampler's diagnostics, and `attrs["bayes_factors"]` the rows of `bayes-factors.csv`.

    Examples
    --------
    >>> summary = fit("scores.csv", "relret@4.3 ~ condition + (1|item)")  # doctest: +SKIP
    """
    return call("fit", locals())


@documented("reading")
def reading(
    table: Table,
    predictors: Names,
    *,
    output: Location | None = None,
    texts: Location | None = None,
    texts_sheet: str | None = None,
    parse: Location | None = None,
    measure: str | None = None,
    repair: bool = True,
    skips: str = "drop",
    min_rt: float | None = None,
    max_rt: float | None = None,
    outlier_sd: float | None = None,
    drop_edges: bool = False,
    min_accuracy: float | None = None,
    lags: int = 3,
    search: Names = (),
    mixed_model: bool = True,
    single_trials: bool = True,
    at_sites: bool = False,
    model: Location | None = None,
    weights: Weights | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Test whether predictors explain reading times.

    A predictor's gain is the rise in held-out log likelihood, in nats a word, when it is added to
    a baseline regression (Pimentel & Meister 2024). A predictor may also be a column of the table.

    Returns
    -------
    A row for each predictor, with its gain over the baseline, over surprisal, and on the top step
    of a ladder of baselines. `bound` and `detectable` say in milliseconds what that rules out.
    `attrs["cuebank"]` counts what was left out.

    Examples
    --------
    >>> gains = reading("times.csv", ["surprisal", "nae@11"], output="results")  # doctest: +SKIP
    """
    return call("reading", locals())


@documented("robustness")
def robustness(
    stimuli: Table,
    predictor: Names,
    formula: str,
    *,
    output: Location | None = None,
    effect: str | None = None,
    baseline: Mapping[str, str] | None = None,
    levels: Mapping[str, Names] | None = None,
    coding: Codings | None = None,
    where: Names | Mapping[str, Names] | None = None,
    vary: Mapping[str, Names] | None = None,
    heads: Names = (),
    model: Location | Sequence[Location] | None = None,
    weights: Weights | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    contrast: str | None = None,
    pair_by: Names = (),
    skip_bad_rows: bool = False,
    draws: int = 1000,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Estimate one effect on one predictor under every defensible choice.

    This is a specification curve (Simonsohn, Simmons & Nelson 2020).

    Returns
    -------
    A row for each specification. The first is the reference, which `convention`, `choices` and the
    first `model` define. `attrs["cuebank"]` has the `verdict`, the share that `agree` in sign, the
    `design` check, and the `check` against PyMC.

    Examples
    --------
    >>> curve = robustness("items.csv", "relret@4.3", "~ condition + (1|item)")  # doctest: +SKIP
    """
    return call("robustness", locals())


@documented("intervene")
def intervene(
    stimuli: Table,
    cut: str,
    formula: str,
    *,
    output: Location | None = None,
    baseline: Mapping[str, str] | None = None,
    levels: Mapping[str, Names] | None = None,
    coding: Codings | None = None,
    where: Names | Mapping[str, Names] | None = None,
    model: Location | None = None,
    convention: str | None = None,
    choices: Choices | None = None,
    columns: Mapping[str, str] | None = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Find the attention heads that carry each contrast in surprisal at the cue.

    A role is hidden from all later tokens in each head in turn. With an `output`, a second call
    does only what is missing.

    Returns
    -------
    A row for each `term`, `layer` and `head`. `carried` is the contrast without the cut minus the
    contrast with it, `lower` and `upper` bound its 95% interval, and `p_holm` is corrected for the
    number of heads. `share` is its part of the uncut contrast, if that is clear, and lies between
    `share_lower` and `share_upper`.

    Examples
    --------
    >>> heads = intervene("items.csv", "distractor", "~ condition + (1|item)")  # doctest: +SKIP
    """
    return call("intervene", locals())


@documented("report")
def report(run: Location) -> pd.DataFrame:
    """Draw a finished run's report and figures again, from its folder alone.

    Returns
    -------
    The table that the run returned, with the report's path in `attrs["report"]`.

    Examples
    --------
    >>> verdicts = report("runs/demo")  # doctest: +SKIP
    """
    return call("report", locals())


@documented("export")
def export(run: Location, *, output: Location | None = None) -> pd.DataFrame:
    """Write what a paper needs from a finished run.

    That is tidy data, an R script that refits each model in lme4, LaTeX tables, PDF figures, and
    methods with their references. A file that was edited since an earlier export is never replaced.

    Returns
    -------
    A row for each file, with the folder in `attrs["folder"]`.

    Examples
    --------
    >>> files = export("runs/demo")  # doctest: +SKIP
    """
    return call("export", locals())


@documented("verify")
def verify(output: Location) -> pd.DataFrame:
    """Check an output's files against the sizes and checksums that were recorded.

    A damaged partition loses its record, so the command that made the output rebuilds just that.

    Returns
    -------
    A row for each fault, with `file`, `problem`, `stage` and `partition`. `attrs["cuebank"]` counts
    the files and bytes that were checked.

    Examples
    --------
    >>> verify("runs/demo").empty  # doctest: +SKIP
    True
    """
    return call("verify", locals())
