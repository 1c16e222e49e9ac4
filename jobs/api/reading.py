"""`cuebank.reading`."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from cuebank.jobs.api.outputs import folder_or_scratch, recorded
from cuebank.jobs.arguments import TableSource, several
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.studies.reading import prepare_reading
from cuebank.jobs.studies.reports import publish_study
from cuebank.storage.files import Location, locate
from cuebank.storage.reading.folder import ReadingFolder
from cuebank.storage.reading.job import ReadingJob
from cuebank.storage.settings.schema import validated


@recorded
def reading(
    table: TableSource,
    predictors: str | Sequence[str],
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
    mixed_model: bool = True,
    model: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Each predictor's held-out gain on a table of reading times, or on a published corpus.

    A predictor may also be a column of the table. The folder `output` gets `gain.csv` and
    `report.html`. The result's `attrs["cuebank"]` counts what was left out.
    """
    cluster = Cluster(workers, scheduler)
    corpus = {
        "name": "times",
        "path": "the data frame" if isinstance(table, pd.DataFrame) else str(table),
        "texts": texts and str(texts),
        "texts_sheet": texts_sheet,
        "parse": parse and str(parse),
        "columns": dict(columns or {}),
        "encoding": encoding,
        "sheet": sheet,
        "measure": measure,
        "repair": repair,
        "skips": skips,
        "min_rt": min_rt,
        "max_rt": max_rt,
        "outlier_sd": outlier_sd,
        "drop_edges": drop_edges,
        "min_accuracy": min_accuracy,
    }
    wanted = {
        "predictors": several(predictors),
        "model": model and str(model),
        "weights": {kind: str(locate(at)) for kind, at in (weights or {}).items()},
        "convention": convention,
        "set": dict(choices or {}),
        "lags": lags,
        "mixed_model": mixed_model,
    }
    job = validated(ReadingJob, {"seed": seed, "reading": wanted, "corpus": [corpus]}, "An option")
    with folder_or_scratch(output) as root:
        folder = ReadingFolder(root).draft
        execute = prepare_reading(job, {"times": table}, folder)
        with cluster:
            gains = publish_study(folder, partial(execute, cluster))
    if output is None:
        del gains.attrs["report"]
    return gains
