"""`cuebank.evaluate_lexical`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cuebank.errors import InputError
from cuebank.jobs.api.common import TableSource, protect_input
from cuebank.pipeline.evaluate import lexical
from cuebank.pipeline.stage import provenance
from cuebank.pipeline.trained import find_trained
from cuebank.storage.evaluations import EVALUATION, check_evaluation_output
from cuebank.storage.files import Location, locate, write_bytes
from cuebank.storage.tables.files import check_output, write_table


def evaluate_lexical(
    data: TableSource,
    *,
    weights: Location | None = None,
    relation: str | None = None,
    columns: Mapping[str, str] | None = None,
    output: Location | None = None,
    details: Location | None = None,
    plot: Location | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> "pd.Series[Any]":
    """A lexical model's `score` and `coverage` on rated pairs of words, or on WordNet's animacy.

    `weights` replaces the bundled model. `output` names a JSON file for the result, `details` a
    table with a row for each pair or noun, and `plot` a picture of the animacy probe.
    """
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give 0 or more.")
    for file, check in ((output, check_evaluation_output), (details, check_output)):
        if file is not None:
            check(locate(file))
            protect_input(data, locate(file))
    if plot is not None:
        from cuebank.pipeline.evaluate.figure import draw_animacy
        from cuebank.pipeline.report.style import picture_format

        picture = picture_format(locate(plot).suffix)
        if lexical.wordnet_in(data) is None:
            raise InputError("--plot draws the animacy probe. For ratings, use --details FILE.csv.")

    trained = find_trained("lexical", weights)
    result = lexical.evaluate_lexical(
        trained.load(), data, relation=relation, columns=columns, encoding=encoding, seed=seed
    )
    model = {"weights": trained.path or "bundled", "weights_sha256": trained.sha256}
    summary = {**result.summary, **model, **provenance()}
    if details is not None:
        write_table(result.items, locate(details))
    if plot is not None:
        write_bytes(locate(plot), draw_animacy(result.items, picture))
    if output is not None:
        EVALUATION.write(locate(output), summary)
    return pd.Series(summary, dtype=object)
