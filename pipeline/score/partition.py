"""One partition of `score`: rows to spreads, and spreads to numbers."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.measures import Measure
from cuebank.models.retrieval.predictors import Predictor
from cuebank.models.retrieval.retrievers import Retrieval
from cuebank.models.retrieval.spread import Floats, Spread, pool_heads, spread_from_lags
from cuebank.pipeline.score.sources import read_cues
from cuebank.pipeline.score.supertags import tags_of
from cuebank.pipeline.score.unknown import describe_unknown, unknown_columns
from cuebank.pipeline.weights.trained import Trained
from cuebank.storage.files import Json, write_bytes
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.workspace import Workspace

VALUES = "values.parquet"


def score_rows(
    predictors: Sequence[Predictor], workspace: Workspace, key: str, task: Json
) -> tuple[list[UPath], Json]:
    """The predictors travel as objects, so that workers also have those of a user's script."""
    rows, convention = task["rows"], Convention(**task["convention"])
    models = {record["kind"]: Trained(**record).load() for record in task["weights"]}
    by_word = {p.retriever: p.word_retriever for p in predictors if p.word_retriever}
    tagged = list(zip(rows, tags_of(rows, models), strict=True))
    found = {
        name: [retriever.retrieve(row["words"], models, convention, tags) for row, tags in tagged]
        for name, retriever in by_word.items()
    }
    info = ModelInfo(**task["model"]) if "model" in task else None
    heads = {
        p.retriever: select_heads(p.retriever, info) for p in predictors if info and p.uses_heads
    }
    layers = sorted({layer for chosen in heads.values() for layer, _ in chosen})
    with_surprisal = any(predictor.measure is None for predictor in predictors)
    cues = read_cues(task, layers, with_surprisal) if layers or with_surprisal else None

    @cache
    def spreads(retriever: str) -> list[Spread]:
        if cues is None or retriever not in heads:
            return [
                _word_spread(*both, convention) for both in zip(found[retriever], rows, strict=True)
            ]
        places = [layers.index(layer) for layer, _ in heads[retriever]]
        chosen = cues.weights[:, places, [head for _, head in heads[retriever]]]
        return [
            spread_from_lags(weights, row["owners"], row["roles"], convention)
            for weights, row in zip(chosen, rows, strict=True)
        ]

    columns: dict[str, Floats] = {}
    for predictor in predictors:
        if predictor.measure is not None:
            pooling = None if predictor.retriever == "each" else convention.head_pooling
            values = _measure(
                predictor.measure, spreads(predictor.retriever), task["pairs"], pooling
            )
            columns |= dict(zip(predictor.columns(info), values, strict=True))
        elif cues is not None:
            columns[predictor.name] = cues.surprisal * convention.per_nat
    frame, file = pd.DataFrame(columns), workspace.part(key) / VALUES
    for retriever, names in unknown_columns(predictors).items():
        frame[list(names)] = list(map(describe_unknown, rows, found[retriever]))
    write_bytes(file, to_parquet(frame))
    return [file], {"path": cues.path if cues else "no model"}


def _measure(
    measure: Measure, spreads: list[Spread], pairs: list[int], pooling: str | None
) -> Floats:
    """Columns x rows. `pairs` are the places of rows whose partner comes next."""
    if not measure.paired:
        return pool_heads(np.array([measure.compute(spread) for spread in spreads]).T, pooling)
    values = np.full((1 if pooling else len(spreads[0].pieces), len(spreads)), np.nan)
    for at in pairs:
        both = (pool_heads(np.hstack([s.start, s.words]), pooling) for s in spreads[at : at + 2])
        values[:, at] = values[:, at + 1] = measure.compute(*both)
    return values


def _word_spread(found: Retrieval, row: Json, convention: Convention) -> Spread:
    weights = np.append(found.weights, 0.0)[None]
    return Spread(weights, range(len(row["words"])), np.empty((1, 0)), row["roles"], convention)
