"""The cues' attention and surprisal for one partition, from the model or from a store."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuebank.errors import CuebankError
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import Request, View, layer_of
from cuebank.storage.attention.reader import AttentionStore
from cuebank.storage.files import Json, locate


class CueRows(NamedTuple):
    weights: dict[View, NDArray[np.float32]]  # place x head x lag; a start token farthest
    surprisal: NDArray[np.float64]  # of each cue in nats, where it was asked for and exists
    path: str


def read_cues(
    task: Json, places: list[list[int]], views: Collection[View], predicts: bool
) -> CueRows:
    """`places` are the pieces of each row whose attention is wanted."""
    if "store" in task:
        return _from_store(task, places, sorted(map(layer_of, views)), predicts)

    from cuebank.models.language.reader import load_reader

    costs = [
        row.get("costs", {"predicts": [], "boundaries": [], "signs": []}) for row in task["rows"]
    ]
    requests = [
        Request.after(
            task["start"], row["ids"], own if views else [], cost["predicts"], cost["boundaries"]
        )
        for row, own, cost in zip(task["rows"], places, costs, strict=True)
    ]
    kept: dict[View, NDArray[np.float32]] = {}
    reader = load_reader(ModelInfo(**task["model"]))
    terms = reader.read(requests, views, kept.__setitem__) * [s for c in costs for s in c["signs"]]
    return CueRows(
        kept, _totals(terms, [len(c["signs"]) for c in costs]), reader.path_for(requests)
    )


def _from_store(task: Json, places: list[list[int]], layers: list[int], predicts: bool) -> CueRows:
    store, rows = AttentionStore(locate(task["store"]["path"])), task["rows"]
    if store.manifest["fingerprint"] != task["store"]["fingerprint"]:
        raise CuebankError(f"The store {store.root} changed while it was scored. Score it again.")
    firsts, asked = np.array([row["first_token"] for row in rows]), np.concatenate(places)
    tokens = firsts.repeat(list(map(len, places))) + asked
    weights = store.attention(tokens, asked, layers).swapaxes(0, 1) if layers else np.empty(0, "f")
    # Without a start token nothing predicts a first word, so its surprisal stays missing.
    spans = [
        range(row["cue_start"], len(row["ids"]))
        if predicts and (task["convention"]["start_token"] or row["cue_start"])
        else range(0)
        for row in rows
    ]
    predicted = [first + at for first, span in zip(firsts, spans, strict=True) for at in span]
    terms = store.surprisal(np.array(predicted)) if predicted else np.empty(0)
    by_layer: dict[View, NDArray[np.float32]] = dict(zip(layers, weights, strict=True))
    return CueRows(by_layer, _totals(terms, list(map(len, spans))), "store")


def _totals(terms: NDArray[np.floating], counts: list[int]) -> NDArray[np.float64]:
    totals = np.bincount(np.repeat(np.arange(len(counts)), counts), terms, len(counts))
    return np.where(np.array(counts) > 0, totals, np.nan)
