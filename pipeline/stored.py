"""A store as later stages see it: its model, its convention, its stimuli and their pieces."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.models.conventions import INPUT_CHOICES, Convention, resolve_convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.heads import Head, select_heads
from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.stimuli import Problems, Stimuli, column_names
from cuebank.storage.attention.reader import AttentionStore, damaged_store
from cuebank.storage.files import locate

_PIECE_COORDINATES = ("piece_id", "word_position", "punctuation")


class StoredStimuli:
    def __init__(self, root: UPath) -> None:
        self.store = AttentionStore(root)
        manifest = self.store.manifest
        self.info = ModelInfo(**manifest["model"])
        self.skipped: Problems = {bad["row"] - 1: bad["reason"] for bad in manifest["skipped"]}

    def stimuli(self, columns: Mapping[str, str] | None = None) -> Stimuli:
        own, named = self.store.manifest["input"]["columns"], column_names(columns)
        table = self.store.stimuli
        sentence = table.column(own.get("sentence", "sentence"))
        if table.column(named.get("sentence", sentence)) != sentence:
            raise InputError(
                f"The store {self.store.root} holds the column '{sentence}', no other."
            )
        return Stimuli(table, own | named)

    def convention(
        self, name: str | None = None, choices: Mapping[str, str | float] | None = None
    ) -> Convention:
        """The store's own, unless another is asked for that the stored attention allows."""
        own = Convention(**self.store.manifest["convention"])
        wanted = resolve_convention(name, choices, default=own)
        for choice in INPUT_CHOICES:
            if getattr(wanted, choice) != getattr(own, choice):
                raise InputError(
                    f"The store {self.store.root} was made with {choice}={getattr(own, choice)}, "
                    f"which decides what the model read, so it cannot give {choice}="
                    f"{getattr(wanted, choice)}. Score the stimuli directly, or make another store."
                )
        return wanted

    def check_model(self, name: str | None) -> None:
        if name is not None and self.info.name not in (name, str(locate(name))):
            raise InputError(
                f"The store {self.store.root} holds the attention of '{self.info.name}', not "
                f"'{name}'. Leave the model out, or score the stimuli directly."
            )

    def check_heads(self, heads: Sequence[Head]) -> None:
        manifest = self.store.manifest
        for layer, head in heads:
            if layer not in manifest["layers"] or head not in manifest["heads"]:
                raise InputError(
                    f"The store {self.store.root} does not keep head {layer}.{head}. It has heads "
                    f"{listing(manifest['heads'])} of layers {listing(manifest['layers'])}."
                )

    def check_scoring(self, predictors: Sequence[Predictor], suits_a_store: bool) -> None:
        root, manifest = self.store.root, self.store.manifest
        if manifest["running_text"]:
            raise InputError(
                f"The store {root} holds running text. Use `cuebank annotate` on that."
            )
        if not suits_a_store:
            raise InputError(
                ":norm and :residual need value vectors, and corrected surprisal needs the whole "
                "next-piece distribution. A store keeps neither, so score the stimuli directly."
            )
        for predictor in (predictor for predictor in predictors if predictor.uses_heads):
            self.check_heads(select_heads(predictor.selection, self.info))
            limit = manifest["max_lag"]
            if limit is not None and max(self.store.coordinate("context")) > limit:
                raise InputError(
                    f"The store {root} keeps lags up to {limit}, and a score needs all of them. "
                    "Make it again without --max-lag."
                )

    def pieces(self, row: int) -> Pieces:
        """From coordinates read once for the whole store."""
        return self._pieces(*(values[self.store.texts[row]] for values in self._coordinates))

    def pieces_of_one(self, row: int) -> Pieces:
        """From this text's chunk alone."""
        tokens = self.store.texts[row]
        return self._pieces(*(self.store.coordinate(name, tokens) for name in _PIECE_COORDINATES))

    @cached_property
    def _coordinates(self) -> list[list[int]]:
        return [self.store.coordinate(name) for name in _PIECE_COORDINATES]

    def _pieces(self, ids: list[int], positions: list[int], punctuation: list[int]) -> Pieces:
        if min(positions) < 1:
            raise damaged_store(self.store.root, "word_position")
        return Pieces(ids, [p - 1 for p in positions], [bool(flag) for flag in punctuation])
