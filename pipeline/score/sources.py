"""The cues' attention and surprisal for one partition, from the model or from a store."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cuebank.errors import CuebankError
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import Request
from cuebank.storage.attention.reader import AttentionStore
from cuebank.storage.files import Json, locate


@dataclass(frozen=True)
class CueRows:
    weights: NDArray[np.float32]  # row x layer x head x lag; a start token at the farthest lag
    surprisal: NDArray[np.float64]  # of each cue in nats, where it was asked for and exists
    path: str


def read_cues(task: Json, layers: list[int], with_surprisal: bool) -> CueRows:
    rows, has_start = task["rows"], task["convention"]["start_token"]
    # Without a start token nothing predicts a first word, so its surprisal stays missing.
    spans = [
        range(row["cue_start"], len(row["ids"]))
        if with_surprisal and (has_start or row["cue_start"])
        else range(0)
        for row in rows
    ]
    read = _from_store if "store" in task else _from_model
    weights, by_piece, path = read(task, layers, spans)
    lengths = np.array([len(span) for span in spans])
    totals = np.bincount(np.repeat(np.arange(len(rows)), lengths), by_piece, len(rows))
    return CueRows(weights, np.where(lengths > 0, totals, np.nan), path)


def _from_model(
    task: Json, layers: list[int], spans: list[range]
) -> tuple[NDArray[np.float32], NDArray[np.floating], str]:
    from cuebank.models.language.reader import load_reader

    start = task["start"]
    requests = [
        Request(
            start + row["ids"],
            [len(start) + len(row["owners"]) - 1] if layers else [],
            [len(start) + at for at in span],
        )
        for row, span in zip(task["rows"], spans, strict=True)
    ]
    kept: dict[int, NDArray[np.float32]] = {}
    reader = load_reader(ModelInfo(**task["model"]))
    surprisal = reader.read(requests, layers, kept.__setitem__)
    weights = np.stack([kept[layer] for layer in layers], axis=1) if layers else np.empty(0, "f")
    return weights, surprisal, reader.path_for(requests)


def _from_store(
    task: Json, layers: list[int], spans: list[range]
) -> tuple[NDArray[np.float32], NDArray[np.floating], str]:
    store = AttentionStore(locate(task["store"]["path"]))
    if store.manifest["fingerprint"] != task["store"]["fingerprint"]:
        raise CuebankError(f"The store {store.root} changed while it was scored. Score it again.")
    firsts = np.array([row["first_token"] for row in task["rows"]])
    places = np.array([len(row["owners"]) - 1 for row in task["rows"]])
    weights = store.attention(firsts + places, places, layers) if layers else np.empty(0, "f")
    predicted = [first + at for first, span in zip(firsts, spans, strict=True) for at in span]
    surprisal = store.surprisal(np.array(predicted)) if predicted else np.empty(0)
    return weights, surprisal, "store"
