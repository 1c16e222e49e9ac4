"""The partitions of `attend --at-cues`: a block of sites' attention, or a run of their rows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from operator import eq

import numpy as np
import pyarrow as pa
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.language.tree import Request, View
from cuebank.models.retrieval.spread import pool_pieces
from cuebank.pipeline.commands.attend.site_rows import Stretch, read_stretches
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.stimuli import Sentence, Stimuli
from cuebank.storage.cues import writer
from cuebank.storage.cues.reader import SiteStore, Weights
from cuebank.storage.cues.schema import Coordinate, Layout, finished_manifest
from cuebank.storage.files import Json, Stamp
from cuebank.storage.tables.files import as_frame
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace, published

REVISION = 1  # raise it when a change alters results, so that no earlier site is reused
# On a GPU, the reader divides a batch by length among passes that fill its memory.
BATCH_TOKENS, GPU_BATCH_TOKENS = 2048, 32_768


@dataclass(frozen=True)
class BlockTask:
    """`recipe` is the digest of all that a row's attention depends on, besides its cells."""

    block: int
    stretches: list[Stretch]
    layout: Layout
    model: ModelInfo
    convention: Convention
    reading: Json  # the table's own names for columns, its regions and its default cue
    skip_bad_rows: bool
    recipe: str


@dataclass(frozen=True)
class RunTask:
    run: int
    stretches: list[Stretch]
    layout: Layout
    coordinates: list[Coordinate]
    revision: int = REVISION


@dataclass(frozen=True)
class StoreTask:
    """A stage has one type of task, and this one has two kinds of work."""

    block: BlockTask | None = None
    run: RunTask | None = None


def attend_sites(
    workspace: Workspace, key: str, task: StoreTask
) -> tuple[dict[UPath, Stamp], Json]:
    if task.block:
        return _attend_block(workspace, key, task.block)
    run = task.run
    assert run is not None
    table = read_stretches(workspace, run.stretches)
    workspace.check_planned(key)
    return writer.write_run(workspace.root.parent, run.layout, run.run, table, run.coordinates), {}


def readable(
    stimuli: Stimuli, model: PlannedModel
) -> tuple[dict[int, Sentence], dict[int, Pieces], Problems]:
    """The rows with a cue that the model can read, with all their roles and their tokens."""
    _, problems = stimuli.sentences({"cue"})
    sentences, misnamed = stimuli.given_roles()
    encoded, unfit = model.encode(sentences)
    problems = unfit | misnamed | problems
    pieces = {row: text.pieces for row, text in encoded.items() if row not in problems}
    return {row: sentences[row] for row in pieces}, pieces, problems


def _attend_block(
    workspace: Workspace, key: str, task: BlockTask
) -> tuple[dict[UPath, Stamp], Json]:
    root, layout, first = workspace.root.parent, task.layout, task.block * task.layout.block_sites
    table = read_stretches(workspace, task.stretches)
    frame = as_frame(table).set_axis(range(first + 1, first + len(table) + 1))
    named = (tuple(task.reading["regions"]), task.reading["default_cue"])
    stimuli = Stimuli(
        Table(frame, "The sites", "", *named), task.reading["columns"], task.convention
    )
    model = PlannedModel(task.model, task.convention)
    sentences, pieces, problems = readable(stimuli, model)
    if problems and not task.skip_bad_rows:
        raise stimuli.refuse(problems)

    found = {row: lags for row, lags in _stored(published(root), table, task) if row in pieces}
    reused, paths = len(found), set()
    askers = {
        row: pieces[row].asker(sentence.roles["cue"], task.convention.cue_piece)
        for row, sentence in sentences.items()
        if row not in found
    }
    for row, lags, path in _computed(pieces, askers, model.record()["start"], task):
        found[row] = lags
        paths.add(path)

    each = (len(table), len(layout.layers), len(layout.heads))
    summaries = {name: np.full(each, np.nan, np.float32) for name in layout.summaries}
    for row, lags in found.items():
        sentence = sentences[row]
        if layout.has_start:
            summaries["start_attention"][row], found[row] = lags[..., -1], lags[..., :-1]
        for role in sentence.roles.keys() - {"cue"}:
            back = sentence.roles["cue"] - np.array(sentence.words_of(role))
            summaries[f"{role}_attention"][row] = lags[..., back].sum(axis=-1)
    workspace.check_planned(key)
    rows = list(map(found.get, range(len(table))))
    report = {
        "lags": max((lags.shape[-1] for lags in found.values()), default=1),
        "paths": sorted(paths),
        "reused": reused,
        "skipped": [{"row": first + n + 1, "reason": str(problems[n])} for n in sorted(problems)],
    }
    return writer.write_block(root, layout, task.block, rows, summaries), report


def _stored(root: UPath, table: pa.Table, task: BlockTask) -> list[tuple[int, Weights]]:
    """The rows that the finished store has already, wherever they stand in it.

    So new sites cost only themselves, although the block that they join is written again.
    """
    if (finished_manifest(root) or {}).get("recipe") != task.recipe:
        return []
    with suppress(InputError):  # what is damaged is computed afresh
        store = SiteStore(root, is_checked=True)
        places = store.places_of(writer.row_hashes(table))
        rows, places = np.flatnonzero(places >= 0).tolist(), places[places >= 0]
        weights = store.weights(places)
        if rows and task.layout.has_start:
            starts = store.summary("start_attention", places)
            weights = [
                None if lags is None or np.isnan(start).any() else np.dstack([lags, start])
                for lags, start in zip(weights, starts, strict=True)
            ]
        return [(row, lags) for row, lags in zip(rows, weights, strict=True) if lags is not None]
    return []


def _computed(
    pieces: Mapping[int, Pieces], askers: Mapping[int, int], start: list[int], task: BlockTask
) -> Iterator[tuple[int, Weights, str]]:
    """Each row's weights over layers, heads and words, the cue first and any start token last."""
    from cuebank.models.language.reader import load_reader

    texts = {row: pieces[row].ids[: asker + 1] for row, asker in askers.items()}
    if not texts:
        return
    reader = load_reader(task.model)
    for batch in _batches(texts, GPU_BATCH_TOKENS if reader.is_on_gpu else BATCH_TOKENS):
        by_layer = dict[View, Weights]()
        requests = [Request.after(start, texts[row], [askers[row]], []) for row in batch]
        reader.read(requests, task.layout.layers, by_layer.__setitem__)
        weights = np.stack(
            [by_layer[layer][:, task.layout.heads] for layer in task.layout.layers], 1
        )
        for row, by_lag in zip(batch, weights, strict=True):
            asker, pooling = askers[row], task.convention.piece_pooling
            in_order = by_lag[..., asker::-1].astype(np.float64)
            words = pool_pieces(in_order, pieces[row].owners[: asker + 1], pooling)
            on_start = by_lag[..., asker + 1 : asker + 1 + len(start)]
            lags = np.dstack([words[..., ::-1], on_start]).astype(np.float32)
            yield row, lags, reader.path_for(requests[:1])


def _batches(texts: Mapping[int, list[int]], most_tokens: int) -> Iterator[list[int]]:
    """A batch is one tree of tokens without padding, so texts that begin alike are put together."""
    batch, tokens, before = list[int](), 0, list[int]()
    for row in sorted(texts, key=texts.__getitem__):
        shared = sum(1 for _ in takewhile(bool, map(eq, before, texts[row])))
        if batch and tokens + len(texts[row]) - shared > most_tokens:
            yield batch
            batch, tokens, shared = [], 0, 0
        batch.append(row)
        tokens, before = tokens + len(texts[row]) - shared, texts[row]
    if batch:
        yield batch
