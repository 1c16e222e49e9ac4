"""A store as later stages see it: its model, its convention, its stimuli and their pieces."""

from collections.abc import Mapping
from functools import cached_property

from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import INPUT_CHOICES, Convention, resolve_convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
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
