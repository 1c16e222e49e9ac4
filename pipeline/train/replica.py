"""What workers do in training: train a replica, merge a band of rows, and write the model."""

import threading
import time
from functools import partial

import numpy as np
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.lexical.engines.base import Block, Floats, empty_state, initial_state
from cuebank.models.lexical.merge import merge_copies
from cuebank.models.lexical.settings import Training
from cuebank.models.lexical.vocabulary import CUE, fill_unseen_unknowns, row_names
from cuebank.pipeline.stage import provenance
from cuebank.pipeline.train.pairs import read_rows
from cuebank.storage.files import Json
from cuebank.storage.lexical.training import (
    TrainingFolder,
    band_name,
    read_band,
    read_group,
    write_band,
)
from cuebank.storage.lexical.weights import Embedding, write_weights
from cuebank.storage.workspace import Workspace

BAND_VALUES = 4_000_000  # of the vectors, in one file of the state
RUNAWAY_LOSS = 10  # times that of an untrained model


def train_replica(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    # Imported here: only workers that train need Numba.
    from cuebank.models.lexical.engines.choice import choose_engine
    from cuebank.models.lexical.engines.noise import Noise

    folder, training = TrainingFolder.around(workspace), Training(**task["training"])
    weights = read_group(folder.root / task["vocabulary"])["noise"].to_numpy()
    engine = choose_engine(training.engine, Noise(weights, training.negatives), task["threads"])
    if task["start"]:
        state = _read_state(folder, task["start"], len(weights), training)
    else:
        state = initial_state(task["words"], len(weights), training)
    uses, counting = np.zeros(len(weights), np.int64), threading.Lock()

    def fetch(file: str, group: int, seen: int) -> Block:
        cues, contexts = (rows.to_numpy() for rows in read_group(folder.root / file, group))
        # The kernels check no bounds.
        if min(cues.min(), contexts.min()) < 0 or max(cues.max(), contexts.max()) >= len(uses):
            raise InputError(f"{folder.root / file} is damaged. Delete it and train again.")
        with counting:
            np.add.at(uses, cues, 1)
            np.add.at(uses, contexts, 1)
        rate = training.rate_at((seen + len(cues) / 2) / task["total"])
        return Block(cues, contexts, rate, np.random.default_rng([training.seed, 1, seen]), seen)

    began = time.perf_counter()
    loss = engine.train(state, [partial(fetch, *visit) for visit in task["visits"]])
    seconds, pairs = time.perf_counter() - began, int(uses.sum()) // 2
    if not loss / pairs < RUNAWAY_LOSS * (1 + training.negatives) * np.log(2):
        raise InputError(f"Training diverged: the loss is {loss / pairs:.3g}. Lower --rate.")

    step, files = max(1, BAND_VALUES // state.shape[2]), []
    for band, first in enumerate(range(0, len(uses), step)):
        files.append(workspace.part(key) / band_name(band))
        write_band(files[-1], state=state[:, first : first + step], uses=uses[first : first + step])
    report = {"engine": engine.name, "pairs": pairs, "loss": loss, "seconds": seconds}
    return files, {**report, "bands": _sizes(folder, files)}


def merge_band(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    folder = TrainingFolder.around(workspace)
    start = read_band(folder.root / task["start"])["state"]
    bands = (read_band(folder.root / file) for file in task["copies"])
    merged = merge_copies(start, ((band["state"], band["uses"]) for band in bands), task["pace"])
    file = workspace.part(key) / band_name(task["band"])
    write_band(file, state=merged)
    return [file], {"bands": _sizes(folder, [file])}


def publish_model(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    folder, training = TrainingFolder.around(workspace), Training(**task["training"])
    checkpoint = folder.read_checkpoint()
    assert checkpoint is not None
    rows = read_rows(folder, task["vocabulary"])
    state = _read_state(folder, list(checkpoint.bands), len(rows), training)
    vectors, counts = state[0, :, : training.dimensions], rows["count"].to_numpy()
    fill_unseen_unknowns(rows, vectors)
    (words, contexts), cut = row_names(rows), int((rows["relation"] == CUE).sum())
    about = {**provenance(), **task["about"], "history": checkpoint.history}
    write_weights(
        folder.weights,
        Embedding(words, vectors[:cut], counts[:cut]),
        Embedding(contexts, vectors[cut:], counts[cut:]),
        about,
        "float32",
    )
    return [folder.weights], about


def _read_state(folder: TrainingFolder, bands: list[str], rows: int, training: Training) -> Floats:
    state, first = empty_state(rows, training), 0
    for file in bands:
        band = read_band(folder.root / file)["state"]
        state[:, first : first + band.shape[1]] = band
        first += band.shape[1]
    return state


def _sizes(folder: TrainingFolder, files: list[UPath]) -> dict[str, int]:
    return {folder.name(file): file.stat().st_size for file in files}
