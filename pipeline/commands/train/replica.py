"""What workers do in training: train a replica, merge a band of rows, and write the model."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
from threadpoolctl import threadpool_limits
from upath import UPath

from cuebank.errors import InputError
from cuebank.memory import check_memory
from cuebank.models.lexical.engines.base import (
    Block,
    Floats,
    empty_state,
    initial_state,
    state_bytes,
)
from cuebank.models.lexical.engines.choice import choose_engine
from cuebank.models.lexical.merge import SAMPLE, Curvature, measure_curvature, merge_replicas
from cuebank.models.lexical.settings import Training
from cuebank.models.lexical.vocabulary import CUE, fill_unseen_unknowns, row_names
from cuebank.pipeline.commands.train import exchange
from cuebank.pipeline.commands.train.pairs import read_rows
from cuebank.pipeline.stage import provenance
from cuebank.storage.files import Json, Stamp
from cuebank.storage.lexical.training import (
    TrainingFolder,
    band_name,
    read_group,
)
from cuebank.storage.lexical.weights import Embedding, write_weights
from cuebank.storage.weights import WEIGHTS
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when no earlier checkpoint may be trained further
BAND_VALUES = 4_000_000  # in one file of the state, which has either words or contexts
PUBLISHED_COPIES = 4  # of the state are in memory while the model's file is written
RUNAWAY_LOSS = 10  # times that of an untrained model


@dataclass(frozen=True)
class ReplicaTask:
    """Files are named as the `TrainingFolder` names them."""

    training: Training
    threads: int
    vocabulary: str
    words: int
    total: int  # pairs in all epochs
    start: list[str]  # the bands of the last checkpoint
    visits: list[tuple[str, int, int]]  # a file, a row group, and how many pairs came before
    measure: bool  # whether it measures the curvature, for the merge
    is_alone: bool  # in this round, so that its state is the checkpoint
    is_shared: bool  # whether several replicas start from this round's checkpoint
    revision: int = REVISION


@dataclass(frozen=True)
class MergeTask:
    training: Training
    band: int
    start: str
    changes: list[str]
    pace: float
    is_shared: bool
    revision: int = REVISION


@dataclass(frozen=True)
class PublishTask:
    run: str  # the digest of the corpus, the settings and the code's revision
    training: Training
    vocabulary: str
    about: Json


def train_replica(
    workspace: Workspace, key: str, task: ReplicaTask
) -> tuple[dict[UPath, Stamp], Json]:
    # Imported here: only workers that train need Numba.
    from cuebank.models.lexical.engines.noise import Noise

    folder, training = TrainingFolder.around(workspace), task.training
    weights = read_group(folder.root / task.vocabulary)["noise"].to_numpy()
    _check_memory(len(weights), training)
    noise = Noise(weights, training.negatives)
    engine = choose_engine(training.engine, noise, task.threads)
    start = [exchange.read_start(folder.root / file, is_alone=task.is_alone) for file in task.start]
    traffic = exchange.size_of(*start)
    if start:
        state = _joined(start, len(weights), training)
        start = [] if task.is_alone else start  # only a change is measured from it
    else:
        state = initial_state(task.words, len(weights), training)
    uses, counting = np.zeros(len(weights), np.int64), threading.Lock()

    def fetch(file: str, group: int, seen: int) -> Block:
        block = read_block(folder.root / file, group, seen, task.total, training, len(uses))
        with counting:
            np.add.at(uses, block.cues, 1)
            np.add.at(uses, block.contexts, 1)
        return block

    began = time.perf_counter()
    loss = engine.train(state, [partial(fetch, *visit) for visit in task.visits])
    seconds, pairs = time.perf_counter() - began, int(uses.sum()) // 2
    if not loss / pairs < RUNAWAY_LOSS * (1 + training.negatives) * np.log(2):
        raise InputError(f"Training diverged: the loss is {loss / pairs:.3g}. Lower --rate.")

    sides: list[Json] = [{}, {}]
    if task.measure:
        name, group, seen = task.visits[-1]
        block = read_block(folder.root / name, group, seen, task.total, training, len(uses))
        sample = (rows[:SAMPLE] for rows in (block.cues, block.contexts, noise.draw(block, 1)))
        with threadpool_limits(1):  # so that the last digits do not depend on the worker
            sides = [side._asdict() for side in measure_curvature(state[0], *sample)]

    files: dict[UPath, Stamp] = {}
    step, edges = BAND_VALUES // state.shape[2], (0, task.words, len(uses))
    for curvature, (begin, end) in zip(sides, pairwise(edges), strict=True):
        for first in range(begin, end, step):
            rows = slice(first, min(first + step, end))
            if task.is_alone:
                band = exchange.checkpoint_band(state[:, rows], training, is_shared=task.is_shared)
            else:
                before = exchange.state_of(start[len(files)], training)
                band = exchange.change_band(before, state[:, rows], uses[rows], training)
            file = workspace.part(key) / band_name(len(files))
            files[file] = write_arrays(file, **band, **curvature)
    traffic += sum(stamp.size for stamp in files.values())
    report = {"engine": engine.name, "pairs": pairs, "loss": loss, "seconds": seconds}
    return files, {**report, "bytes": traffic, "bands": _sizes(folder, files)}


def read_block(
    file: UPath, group: int, seen: int, total: int, training: Training, rows: int
) -> Block:
    """The block that follows `seen` of the `total` pairs, for a state of so many `rows`."""
    cues, contexts = (column.to_numpy() for column in read_group(file, group))
    # The kernels check no bounds.
    if min(cues.min(), contexts.min()) < 0 or max(cues.max(), contexts.max()) >= rows:
        raise InputError(f"{file} is damaged. Delete it and train again.")
    rate = training.rate_at((seen + len(cues) / 2) / total)
    return Block(cues, contexts, rate, np.random.default_rng([training.seed, 1, seen]), seen)


def merge_band(workspace: Workspace, key: str, task: MergeTask) -> tuple[dict[UPath, Stamp], Json]:
    folder, training, traffic = TrainingFolder.around(workspace), task.training, 0

    def fetch(file: str, names: list[str] | None = None) -> exchange.Arrays:
        nonlocal traffic
        band = read_arrays(folder.root / file, names)
        traffic += exchange.size_of(band)
        return band

    start = exchange.state_of(fetch(task.start, ["state"]), training)
    bands = map(fetch, task.changes)
    first = next(bands)
    changes = (exchange.change_of(band, training) for band in chain([first], bands))
    curvature = Curvature(first["axes"], first["steepness"])
    with threadpool_limits(1):
        merged = merge_replicas(start, changes, curvature, task.pace)
    file = workspace.part(key) / band_name(task.band)
    band = exchange.checkpoint_band(merged, training, is_shared=task.is_shared)
    files = {file: write_arrays(file, **band)}
    return files, {"bytes": traffic + files[file].size, "bands": _sizes(folder, files)}


def publish_model(workspace: Workspace, key: str, task: PublishTask) -> tuple[list[UPath], Json]:
    folder, training = TrainingFolder.around(workspace), task.training
    checkpoint = folder.read_checkpoint()
    assert checkpoint is not None
    rows = read_rows(folder, task.vocabulary)
    bands = (read_arrays(folder.root / file, ["state"]) for file in checkpoint.bands)
    state = _joined(bands, len(rows), training)
    vectors, counts = state[0, :, : training.dimensions], rows["count"].to_numpy()
    fill_unseen_unknowns(rows, vectors)
    (words, contexts), cut = row_names(rows), int((rows["relation"] == CUE).sum())
    about = {**provenance(), **task.about, "history": checkpoint.history}
    workspace.check_planned(key)
    write_weights(
        file := workspace.root.parent.parent / WEIGHTS,
        Embedding(words, vectors[:cut], counts[:cut]),
        Embedding(contexts, vectors[cut:], counts[cut:]),
        about,
        "float32",
    )
    return [file], about


def _check_memory(rows: int, training: Training) -> None:
    check_memory(
        PUBLISHED_COPIES * state_bytes(rows, training),
        f"A model of {rows:,} words and contexts",
        "Raise --min-count, or lower --dimensions.",
    )


def _joined(bands: Iterable[exchange.Arrays], rows: int, training: Training) -> Floats:
    state, first = empty_state(rows, training), 0
    for band in (exchange.state_of(band, training) for band in bands):
        state[:, first : first + band.shape[1]] = band
        first += band.shape[1]
    return state


def _sizes(folder: TrainingFolder, files: dict[UPath, Stamp]) -> dict[str, int]:
    return {folder.name(file): stamp.size for file, stamp in files.items()}
