"""The language model's predictors for running text, a few windows to a partition."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from more_itertools import chunked, constrained_batches
from numpy.typing import NDArray
from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.language.tree import Request, View, layer_of
from cuebank.models.language.windows import Window
from cuebank.models.retrieval.asking import Ask, asks_of, pool_asks, spread_of
from cuebank.models.retrieval.heads import heads_by_view
from cuebank.models.retrieval.predictors import Predictor
from cuebank.models.retrieval.sites import Site
from cuebank.models.retrieval.spread import Floats, Spread
from cuebank.pipeline.language import Encoded, PlannedModel
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
PASS_PIECES, PASSES = 1024, 2  # read at once, and in a partition
VALUES = "values.safetensors"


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
    predicts = scoring.wants("surprisal")
    settings = {"revision": REVISION, **scoring.narrowed(of_heads).record(), **model.record()}
    views = [view for p in of_heads for view in heads_by_view(p.selection, p.weighting, info)]
    depth = info.layers if predicts else max(map(layer_of, views), default=-1) + 1
    counts = [text.words for text in texts]
    offsets, total = list(accumulate(counts, initial=0)), sum(counts)

    tasks, asking, predicted = [], [], []  # the last two name each value's word
    for passes in _partitions(texts, model) if depth else ():
        described: list[list[Json]] = []
        for reads in passes:
            described.append([])
            for number, window in reads:
                pieces = texts[number].pieces
                read = _asks(pieces, window, sites[number], of_heads, convention)
                supplied = window.supplies if predicts else ()
                read |= model.predictions(pieces, window.first, supplied, whole=True)
                read["ids"] = pieces.ids[window.first : window.supplies.stop]
                asking += [offsets[number] + read["owners"][ask[0]] for ask in read["asks"]]
                predicted += [offsets[number] + word for word in read.pop("words")]
                described[-1].append(read)
        size = sum(len(read["ids"]) for reads in described for read in reads)
        seconds = 2 * info.seconds(size, depth, predicts * size)
        tasks.append(Task.of({**settings, "passes": described}, seconds))

    def finalise(_: list[Json]) -> dict[str, np.ndarray]:
        parts = [read_arrays(workspace.part(task.key) / VALUES) for task in tasks]
        columns: dict[str, np.ndarray] = {}
        for predictor in scoring.predictors:
            if predictor.uses_heads:
                values = np.concatenate([part[predictor.name] for part in parts])
                pooled = pool_asks(values, asking, total, convention)
                columns |= dict(zip(predictor.columns(info), pooled.T, strict=True))
            elif predictor.of_word == "surprisal":
                nats = np.bincount(
                    predicted, np.concatenate([p["surprisal"] for p in parts]), total
                )
                nats = nats.astype(float)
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

    partition = partial(read_windows, of_heads)
    return Stage("annotate", workspace, tasks, partition, finalise, model.needs)


def _partitions(
    texts: Sequence[Encoded], model: PlannedModel
) -> Iterator[list[list[tuple[int, Window]]]]:
    """Short texts share a pass. Each read is a text's number and one of its windows."""
    reads = ((n, window) for n, text in enumerate(texts) for window in model.windows(text.pieces))
    passes = constrained_batches(
        reads, PASS_PIECES, get_len=lambda read: read[1].supplies.stop - read[1].first, strict=False
    )
    return chunked(map(list, passes), PASSES)


def _contexts(text: Encoded, model: PlannedModel) -> NDArray[np.int64]:
    """How many of the text's pieces the model had read before each word."""
    seen = [at - first for first, supplies in model.windows(text.pieces) for at in supplies]
    return np.array(seen)[
        np.searchsorted(text.pieces.owners, range(text.words)).clip(max=len(seen) - 1)
    ]


def _asks(
    pieces: Pieces,
    window: Window,
    sites: list[Site],
    predictors: Sequence[Predictor],
    convention: Convention,
) -> Json:
    """Places count in the window, and words in the text."""
    first, supplies = window
    owners = pieces.owners[first : supplies.stop]
    words: Sequence[int] = range(pieces.owners[supplies.start], owners[-1] + 1)
    sites = sites[bisect_left(sites, (words[0],)) : bisect_left(sites, (words[-1] + 1,))]
    if all(predictor.needs_site for predictor in predictors):
        words = [site.cue for site in sites] if predictors else []
    asks = [
        (ask.place - first, ask.before - first)
        for word in words
        for ask in asks_of(pieces, word, convention, whole=True)
        if ask.place in supplies
    ]
    return {"owners": owners, "asks": asks, "sites": sites}


def read_windows(
    predictors: Sequence[Predictor], workspace: Workspace, key: str, task: Json
) -> tuple[list[UPath], Json]:
    from cuebank.models.language.reader import load_reader

    info, convention = ModelInfo(**task["model"]), Convention(**task["convention"])
    found: dict[str, list[Floats]] = {
        name: [] for name in ("surprisal", *(p.name for p in predictors))
    }
    for reads in task["passes"]:
        reduced = _Reduction(predictors, reads, info, convention)
        requests = [
            Request.after(task["start"], read["ids"], rows, read["predicts"], read["boundaries"])
            for read, rows in zip(reads, reduced.rows, strict=True)
        ]
        costs = load_reader(info).read(requests, reduced.views, reduced.add)
        found["surprisal"].append(costs * [sign for read in reads for sign in read["signs"]])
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
        reads: list[Json],
        info: ModelInfo,
        convention: Convention,
    ) -> None:
        self._reads, self._convention, self._heads = reads, convention, info.heads
        self._steps = any(predictor.is_step for predictor in predictors)
        self.rows = [
            sorted({at for ask in read["asks"] for at in ask[: 1 + self._steps] if at >= 0})
            for read in reads
        ]
        self.views: dict[View, dict[tuple[int, ...], list[tuple[Predictor, float]]]] = {}
        self.values: dict[str, Floats] = {}
        for predictor in predictors:
            chosen = heads_by_view(predictor.selection, predictor.weighting, info)
            share = 1 / sum(map(len, chosen.values())) if convention.head_pooling == "mean" else 1
            for view, heads in chosen.items():
                self.views.setdefault(view, {}).setdefault(heads, []).append((predictor, share))
            shape = sum(len(read["asks"]) for read in reads), len(predictor.columns(info))
            self.values[predictor.name] = np.zeros(shape)
        if not any(self.rows):
            self.views = {}

    def add(self, view: View, weights: NDArray[np.float32]) -> None:
        for heads, predictors in self.views[view].items():
            chosen = weights if len(heads) == self._heads else weights[:, heads]
            for number, spread in enumerate(self._spreads(chosen)):
                for predictor, share in predictors:
                    assert predictor.measure is not None
                    values, row = predictor.measure.of(spread), self.values[predictor.name][number]
                    if predictor.selection == "each":
                        row.reshape(-1, self._heads)[layer_of(view)] = values
                    else:
                        row += share * values.sum()

    def _spreads(self, weights: NDArray[np.float32]) -> Iterator[Spread]:
        rows = iter(weights)
        for read, places in zip(self._reads, self.rows, strict=True):
            row_at, owners = dict(zip(places, rows, strict=False)), np.array(read["owners"])
            roles = {
                cue: {"target": one, "distractor": others} for cue, one, others in read["sites"]
            }
            for ask in read["asks"]:
                own = roles.get(owners[ask[0]], {})
                yield spread_of(
                    row_at.__getitem__, owners, Ask(*ask), own, self._convention, self._steps
                )
