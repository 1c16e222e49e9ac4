"""The cues' attention and surprisal for one partition, from the model or from a store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import not_
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cuebank.errors import CuebankError
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.masks import UNLIMITED, Cut, Mask, Memory
from cuebank.models.language.tree import Request, View, layer_of
from cuebank.models.retrieval.attention import Passage
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.cues.reader import open_store
from cuebank.storage.files import Json, locate
from cuebank.storage.workspace import published


@dataclass(frozen=True)
class StoreAddress:
    path: str
    fingerprint: str

    def record(self) -> dict[str, str]:
        """A run scores its store in the draft, but the manifest names where it will be."""
        return {"path": str(published(locate(self.path))), "fingerprint": self.fingerprint}


@dataclass(frozen=True)
class AttentionSource:
    """What a worker needs to get a model's attention."""

    model: ModelInfo
    start: list[int]  # the start token's id, if the model is to read one
    store: StoreAddress | None = None  # holds what the model gave, so it need not run

    @classmethod
    def of(cls, source: PlannedModel | StoredStimuli) -> "AttentionSource":
        if isinstance(source, PlannedModel):
            return cls(source.info, source.record()["start"])
        store = source.store
        return cls(source.info, [], StoreAddress(str(store.root), store.manifest["fingerprint"]))


@dataclass(frozen=True)
class Predictions:
    """The terms of a surprisal, as `PlannedModel.predictions` describes them."""

    predicts: list[int] = field(default_factory=list)
    boundaries: list[tuple[int, int]] = field(default_factory=list)
    signs: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, *described: Json) -> "Predictions":
        """The signs of all predicted tokens come before those of the boundaries."""
        predicts = [at for one in described for at in one["predicts"]]
        boundaries = [edge for one in described for edge in one["boundaries"]]
        signs = [sign for one in described for sign in one["signs"][len(one["predicts"]) :]]
        return cls(predicts, boundaries, [1] * len(predicts) + signs)


@dataclass(frozen=True)
class ModelInput(Passage):
    predictions: Predictions = field(default_factory=Predictions)
    first_token: int = 0  # its place in a store
    cuts: Annotated[tuple[Cut, ...], Field(exclude_if=not_)] = ()

    @property
    def is_changed_by_cuts(self) -> bool:
        """Of its surprisal. A token is predicted from the one before, which must follow a cut."""
        predicted = [*self.predictions.predicts, *(at for at, _ in self.predictions.boundaries)]
        return any(cut.stop < at for cut in self.cuts for at in predicted)

    @property
    def predicts_cue_after_cut(self) -> bool:
        """Of the cue's first token. Without that, a cut hardly reaches the choice of the word."""
        return any(cut.stop < at for cut in self.cuts for at in self.predictions.predicts[:1])

    def request(
        self, start: list[int], positions: Sequence[int], memory: Memory = UNLIMITED
    ) -> Request:
        wanted, mask = self.predictions, Mask(memory, self.cuts)
        return Request.after(start, self.ids, positions, wanted.predicts, wanted.boundaries, mask)


class CueRows(NamedTuple):
    weights: dict[View, NDArray[np.float32]]  # position x head x lag; a start token farthest
    surprisal: NDArray[np.float64]  # of each input in nats; NaN where it has no predictions
    path: str


def read_cues(
    source: AttentionSource,
    inputs: Sequence[ModelInput],
    positions: Sequence[list[int]],
    views: Collection[View],
    memory: Memory = UNLIMITED,
) -> CueRows:
    """`positions` are the tokens of each input whose attention is wanted."""
    if source.store:
        return _from_store(source.store, inputs, positions, sorted(map(layer_of, views)))

    from cuebank.models.language.reader import load_reader

    requests = [
        one.request(source.start, wanted if views else [], memory)
        for one, wanted in zip(inputs, positions, strict=True)
    ]
    kept: dict[View, NDArray[np.float32]] = {}
    reader = load_reader(source.model)
    terms = reader.read(requests, views, kept.__setitem__)
    return CueRows(kept, totals(terms, inputs), reader.path_for(requests))


def _from_store(
    address: StoreAddress,
    inputs: Sequence[ModelInput],
    positions: Sequence[list[int]],
    layers: list[int],
) -> CueRows:
    store = open_store(locate(address.path), is_checked=True)
    if store.manifest["fingerprint"] != address.fingerprint:
        raise CuebankError(f"The store {store.root} changed while it was scored. Score it again.")
    firsts, in_text = np.array([one.first_token for one in inputs]), np.concatenate(positions)
    tokens = firsts.repeat(list(map(len, positions))) + in_text
    weights = (
        store.attention(tokens, in_text, layers).swapaxes(0, 1) if layers else np.empty(0, "f")
    )
    predicted = [one.first_token + at for one in inputs for at in one.predictions.predicts]
    terms = store.surprisal(np.array(predicted)) if predicted else np.empty(0)
    by_layer: dict[View, NDArray[np.float32]] = dict(zip(layers, weights, strict=True))
    return CueRows(by_layer, totals(terms, inputs), "store")


def totals(terms: NDArray[np.floating], inputs: Sequence[ModelInput]) -> NDArray[np.float64]:
    """Each input's surprisal, from the terms of all. NaN where it has none."""
    counts = [len(one.predictions.signs) for one in inputs]
    signed = terms * [sign for one in inputs for sign in one.predictions.signs]
    sums = np.bincount(np.repeat(np.arange(len(counts)), counts), signed, len(counts))
    return np.where(np.array(counts) > 0, sums, np.nan)
