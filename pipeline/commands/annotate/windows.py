"""The language model's predictors for running text, a few windows to a partition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np
from more_itertools import chunked, constrained_batches
from numpy.typing import NDArray
from pydantic import Field
from upath import UPath

from cuebank.models.arrays import Floats
from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.masks import UNLIMITED, Memory
from cuebank.models.language.pieces import Pieces
from cuebank.models.language.tree import View, layer_of
from cuebank.models.language.windows import Window
from cuebank.models.retrieval.attention import Query, attention_spreads, pool_queries, word_queries
from cuebank.models.retrieval.heads import heads_by_view
from cuebank.models.retrieval.predictors import Predictor, memories
from cuebank.models.retrieval.sites import Site
from cuebank.pipeline.commands.score.scoring import Scoring, ScoringKey
from cuebank.pipeline.commands.score.sources import AttentionSource, ModelInput, Predictions
from cuebank.pipeline.language import Encoded, PlannedModel
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 3  # raise it when a change alters results, so that no earlier part is reused
PASS_TOKENS, PASSES = 1024, 2  # read at once, and in a partition
VALUES = "values.safetensors"


@dataclass(frozen=True)
class WindowsTask:
    scoring: ScoringKey
    source: AttentionSource
    passes: list[list[ModelInput]]  # the windows of a pass are read at once
    revision: int = REVISION
    memory: Annotated[Memory, Field(exclude_if=lambda memory: not any(memory))] = UNLIMITED


class _Reading(NamedTuple):
    """The model reads the texts once for each memory."""

    tasks: list[Task]
    queried: list[int]  # the word of each value that the tasks give
    predicted: list[int]


def plan_windows(
    texts: Sequence[Encoded],
    sites: Sequence[list[Site]],
    model: PlannedModel,
    scoring: Scoring,
    workspace: Workspace,
) -> Stage[dict[str, np.ndarray]]:
    """Finalises to a value for every word of every text, by column."""
    convention, info = scoring.convention, model.info
    of_heads = [p for p in scoring.predictors if p.uses_heads]
    surprisals = memories(scoring.predictors)
    by_cue = [{site.cue: site for site in of_text} for of_text in sites]
    views = [view for p in of_heads for view in heads_by_view(p.selection, p.weighting, info)]
    counts = [text.words for text in texts]
    offsets, total = list(accumulate(counts, initial=0)), sum(counts)

    def plan_reading(memory: Memory) -> _Reading:
        measured, predicts = of_heads if memory == UNLIMITED else [], memory in surprisals
        reader = model if memory == UNLIMITED else model.for_limited_memory()
        source = AttentionSource.of(reader)
        key, reading = scoring.narrowed(measured).key(), _Reading([], [], [])
        depth = info.layers if predicts else max(map(layer_of, views)) + 1
        for passes in _partitions(texts, reader):
            inputs: list[list[ModelInput]] = []
            for reads in passes:
                inputs.append([])
                for number, window in reads:
                    pieces, (first, supplies) = texts[number].pieces, window
                    queries = _queries(pieces, window, by_cue[number], measured, convention)
                    terms = reader.predictions(
                        pieces, first, supplies if predicts else (), with_punctuation=True
                    )
                    read = slice(first, supplies.stop)
                    ids, owners = pieces.ids[read], pieces.owners[read]
                    inputs[-1].append(ModelInput(ids, owners, queries, Predictions.of(terms)))
                    reading.queried.extend(offsets[number] + owners[q.position] for q in queries)
                    reading.predicted.extend(offsets[number] + word for word in terms["words"])
            size = sum(len(one.ids) for of_pass in inputs for one in of_pass)
            seconds = 2 * info.seconds(size, depth, size if predicts else 0)
            reading.tasks.append(Task.of(WindowsTask(key, source, inputs, memory=memory), seconds))
        return reading

    needed = sorted({*surprisals, *(predictor.memory for predictor in of_heads)})
    readings = {memory: plan_reading(memory) for memory in needed}

    def finalise(_: list[Json]) -> dict[str, np.ndarray]:
        parts = {
            memory: [read_arrays(workspace.part(task.key) / VALUES) for task in reading.tasks]
            for memory, reading in readings.items()
        }
        columns: dict[str, np.ndarray] = {}
        for predictor in scoring.predictors:
            if predictor.uses_heads:
                values = np.concatenate([part[predictor.name] for part in parts[UNLIMITED]])
                pooled = pool_queries(values, readings[UNLIMITED].queried, total, convention)
                columns |= dict(zip(predictor.columns(info), pooled.T, strict=True))
            elif predictor.of_word == "surprisal":
                terms = np.concatenate([part["surprisal"] for part in parts[predictor.memory]])
                nats = np.bincount(readings[predictor.memory].predicted, terms, total).astype(float)
                if not convention.start_token:  # nothing predicts a text's first token
                    for text, offset in zip(texts, offsets, strict=False):
                        nats[offset : offset + text.pieces.owners[0] + 1] = np.nan
                columns[predictor.name] = nats * convention.per_nat
            elif predictor.of_word == "pieces":
                columns[predictor.name] = np.concatenate(
                    [np.bincount(t.pieces.owners, minlength=t.words) for t in texts]
                )
            elif predictor.of_word == "context":
                columns[predictor.name] = np.concatenate([_contexts(t, model) for t in texts])
        return columns

    tasks = [task for reading in readings.values() for task in reading.tasks]
    partition = partial(read_windows, of_heads)
    return Stage("annotate", workspace, tasks, partition, finalise, model.needs)


def _partitions(
    texts: Sequence[Encoded], model: PlannedModel
) -> Iterator[list[list[tuple[int, Window]]]]:
    """Short texts share a pass. Each read is a text's number and one of its windows."""
    reads = ((n, window) for n, text in enumerate(texts) for window in model.windows(text.pieces))
    passes = constrained_batches(
        reads, PASS_TOKENS, get_len=lambda read: read[1].supplies.stop - read[1].first, strict=False
    )
    return chunked(map(list, passes), PASSES)


def _contexts(text: Encoded, model: PlannedModel) -> NDArray[np.int64]:
    """How many of the text's tokens the model had read before each word."""
    seen = [at - first for first, supplies in model.windows(text.pieces) for at in supplies]
    return np.array(seen)[
        np.searchsorted(text.pieces.owners, range(text.words)).clip(max=len(seen) - 1)
    ]


def _queries(
    pieces: Pieces,
    window: Window,
    sites: Mapping[int, Site],
    predictors: Sequence[Predictor],
    convention: Convention,
) -> list[Query]:
    """Positions count in the window, and words in the text."""
    first, supplies = window
    words: Sequence[int] = range(pieces.owners[supplies.start], pieces.owners[supplies[-1]] + 1)
    if all(predictor.needs_site for predictor in predictors):
        words = [word for word in words if word in sites] if predictors else []
    return [
        Query(position - first, previous - first, roles)
        for word in words
        for position, previous, roles in word_queries(
            pieces,
            word,
            sites[word].roles if word in sites else {},
            convention,
            with_punctuation=True,
        )
        if position in supplies
    ]


def read_windows(
    predictors: Sequence[Predictor], workspace: Workspace, key: str, task: WindowsTask
) -> tuple[list[UPath], Json]:
    from cuebank.models.language.reader import load_reader

    info = task.source.model
    predictors = [predictor for predictor in predictors if predictor.memory == task.memory]
    found: dict[str, list[Floats]] = {
        name: [] for name in ("surprisal", *(p.name for p in predictors))
    }
    for inputs in task.passes:
        reduced = _Reduction(predictors, inputs, info, task.scoring.convention)
        requests = [
            one.request(task.source.start, positions, task.memory)
            for one, positions in zip(inputs, reduced.positions, strict=True)
        ]
        costs = load_reader(info).read(requests, reduced.views, reduced.add)
        found["surprisal"].append(costs * [s for one in inputs for s in one.predictions.signs])
        for name, values in reduced.values.items():
            found[name].append(values)
    arrays = {name: np.concatenate(values) for name, values in found.items()}
    write_arrays(file := workspace.part(key) / VALUES, **arrays)
    return [file], {}


class _Reduction:
    """Turns each layer's rows into measures as soon as they exist, so that none is kept."""

    def __init__(
        self,
        predictors: Sequence[Predictor],
        inputs: list[ModelInput],
        info: ModelInfo,
        convention: Convention,
    ) -> None:
        self._inputs, self._convention, self._heads = inputs, convention, info.heads
        self._with_previous = any(predictor.is_step for predictor in predictors)
        self.positions = [one.positions(with_previous=self._with_previous) for one in inputs]
        self.views: dict[View, dict[tuple[int, ...], list[tuple[Predictor, float]]]] = {}
        self.values: dict[str, Floats] = {}
        for predictor in predictors:
            chosen = heads_by_view(predictor.selection, predictor.weighting, info)
            share = 1 / sum(map(len, chosen.values())) if convention.head_pooling == "mean" else 1
            for view, heads in chosen.items():
                self.views.setdefault(view, {}).setdefault(heads, []).append((predictor, share))
            shape = sum(len(one.queries) for one in inputs), len(predictor.columns(info))
            self.values[predictor.name] = np.zeros(shape)
        if not any(self.positions):
            self.views = {}

    def add(self, view: View, weights: NDArray[np.float32]) -> None:
        for heads, predictors in self.views[view].items():
            chosen = weights if len(heads) == self._heads else weights[:, heads]
            spreads = attention_spreads(
                chosen,
                self._inputs,
                self.positions,
                self._convention,
                with_previous=self._with_previous,
            )
            for number, spread in enumerate(spreads):
                for predictor, share in predictors:
                    assert predictor.measure is not None
                    values, row = predictor.measure.of(spread), self.values[predictor.name][number]
                    if predictor.selection == "each":
                        row.reshape(-1, self._heads)[layer_of(view)] = values
                    else:
                        row += share * values.sum()
