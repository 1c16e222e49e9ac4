"""The file that every `cuebank evaluate` command writes."""

from typing import Any

import pandas as pd
from upath import UPath

from cuebank.pipeline.destinations import File
from cuebank.pipeline.stage import provenance
from cuebank.pipeline.weights.trained import Trained
from cuebank.storage.evaluations import EVALUATION, check_evaluation_output
from cuebank.storage.files import Json, locate


def evaluation_file(output: str | None) -> File:
    if output is not None:
        check_evaluation_output(locate(output))
    return File.of(output)


def recorded(found: Json, trained: Trained, draft: UPath | None) -> "pd.Series[Any]":
    """The result with the model that it is about. It is written to the draft, if there is one."""
    model = {"weights": trained.path or "bundled", "weights_sha256": trained.sha256}
    summary = {**found, **model, **provenance()}
    if draft is not None:
        EVALUATION.write(draft, summary)
    return pd.Series(summary, dtype=object)
