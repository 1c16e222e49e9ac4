"""The sweep: surprisal at the cues of a few rows, with each head cut in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from more_itertools import constrained_batches
from upath import UPath

from cuebank.models.arrays import Floats
from cuebank.models.language.masks import in_heads
from cuebank.models.retrieval.heads import select_heads
from cuebank.pipeline.commands.score.sources import (
    AttentionSource,
    ModelInput,
    Predictions,
    read_cues,
    totals,
)
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when a change alters results, so that no earlier part is reused
PARTITION_TOKENS = 512
VALUES = "values.safetensors"


@dataclass(frozen=True)
class SweepTask:
    source: AttentionSource
    inputs: list[ModelInput]  # their cuts name no heads
    revision: int = REVISION


class Swept(NamedTuple):
    """The last axis of each is the rows. Surprisal is in nats."""

    uncut: Floats
    all_cut: Floats
    one_cut: Floats  # layers x heads x rows
    before_cue: Floats  # likewise: the weight on the role, where the cue is predicted


def plan_sweep(
    inputs: Sequence[ModelInput], model: PlannedModel, workspace: Workspace
) -> Stage[Swept]:
    info, source = model.info, AttentionSource.of(model)
    order = sorted(range(len(inputs)), key=lambda row: inputs[row].ids)  # to share beginnings
    tasks = []
    for rows in constrained_batches(
        order, PARTITION_TOKENS, get_len=lambda row: len(inputs[row].ids), strict=False
    ):
        chosen = [replace(inputs[row], cuts=in_heads(inputs[row].cuts, ())) for row in rows]
        after_cut = sum(len(one.ids) - one.cuts[0].stop for one in chosen if one.cuts)
        seconds = info.layers * info.heads * info.seconds(after_cut, info.layers // 2, len(rows))
        tasks.append(Task.of(SweepTask(source, chosen), seconds))

    def finalise(_: list[Json]) -> Swept:
        parts = [read_arrays(workspace.part(task.key) / VALUES) for task in tasks]
        joined = (np.concatenate([part[name] for part in parts], -1) for name in Swept._fields)
        return Swept(*(values[..., np.argsort(order)] for values in joined))

    return Stage("intervene", workspace, tasks, sweep_rows, finalise, model.needs)


def sweep_rows(workspace: Workspace, key: str, task: SweepTask) -> tuple[list[UPath], Json]:
    from cuebank.models.language.reader import load_reader

    source, inputs, info = task.source, task.inputs, task.source.model
    uncut, one_cut = load_reader(info).sweep([one.request(source.start, []) for one in inputs])
    every = select_heads("all", info)
    everywhere = [replace(one, cuts=in_heads(one.cuts, every)) for one in inputs]
    all_cut = read_cues(source, everywhere, [[]] * len(inputs), ())
    swept = Swept(
        of_rows := totals(uncut, inputs),
        np.where([one.is_changed_by_cuts for one in inputs], all_cut.surprisal, of_rows),
        np.apply_along_axis(totals, -1, one_cut, inputs),
        _before_cue(source, inputs),
    )
    write_arrays(file := workspace.part(key) / VALUES, **swept._asdict())
    return [file], {}


def _before_cue(source: AttentionSource, inputs: list[ModelInput]) -> Floats:
    """The uncut weight on the role's tokens, from the token that predicts the cue's first."""
    places = [one.predictions.predicts[0] - 1 for one in inputs]
    uncut = [replace(one, cuts=(), predictions=Predictions()) for one in inputs]
    found = read_cues(source, uncut, [[at] for at in places], range(source.model.layers))
    by_lag = np.stack([found.weights[layer] for layer in range(source.model.layers)], axis=1)
    weights = np.full((*by_lag.shape[1:3], len(inputs)), np.nan)
    for row, (one, at) in enumerate(zip(inputs, places, strict=True)):
        if lags := [at - token for cut in one.cuts for token in range(cut.start, cut.stop)]:
            weights[..., row] = by_lag[row][..., lags].sum(axis=-1)
    return weights
