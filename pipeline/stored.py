"""A store as later stages see it: its model, its convention, its stimuli and their tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.models.conventions import (
    DEFAULT_CONVENTION,
    INPUT_CHOICES,
    TEXT_CHOICES,
    Convention,
    as_typed,
    resolve_convention,
)
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.heads import Head, select_heads
from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.language import running_text
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.stimuli import Sentence, Stimuli, column_names
from cuebank.pipeline.text_columns import with_regions
from cuebank.storage.attention.reader import AttentionStore, damaged_store
from cuebank.storage.files import locate

_PIECE_COORDINATES = ("piece_id", "word_position", "punctuation")


class StoredStimuli:
    def __init__(self, store: UPath | AttentionStore) -> None:
        self.store = store if isinstance(store, AttentionStore) else AttentionStore(store)
        manifest = self.store.manifest
        self.info = ModelInfo(**manifest["model"])
        self.made_with = Convention.from_record(manifest["convention"])
        self.skipped: Problems = {bad["row"] - 1: bad["reason"] for bad in manifest["skipped"]}

    def stimuli(self, columns: Mapping[str, str] | None = None) -> Stimuli:
        stored, named = self.store.manifest["input"]["columns"], column_names(columns)
        table = self.store.stimuli
        sentence = table.column(stored.get("sentence", "sentence"))
        if table.column(named.get("sentence", sentence)) != sentence:
            raise InputError(
                f"The store {self.store.root} was made from the column '{sentence}', and has no "
                "other sentences."
            )
        if "context" in named and table.column(named["context"]) != table.find(
            stored.get("context", "")
        ):
            raise InputError(
                f"The store {self.store.root} was not made with the column '{named['context']}' as "
                "its context. Score the stimuli directly, or make another store."
            )
        if "regions" in named:
            table, _ = with_regions(table, named)
        return Stimuli(table, stored | named, self.made_with)

    def convention(
        self, name: str | None = None, choices: Mapping[str, str | float] | None = None
    ) -> Convention:
        """The store's own, unless another is asked for that the stored attention allows."""
        made_with = self.made_with
        wanted = resolve_convention(name, choices, default=made_with)
        for choice in INPUT_CHOICES:
            made, asked = getattr(made_with, choice), getattr(wanted, choice)
            if asked != made and (
                choice not in TEXT_CHOICES
                or self.rows_read_otherwise(replace(made_with, **{choice: asked}))
            ):
                raise InputError(
                    f"The store {self.store.root} was made with {choice}={as_typed(made)}, which "
                    f"decides what the model read, so it cannot give {choice}={as_typed(asked)}. "
                    "Score the stimuli directly, or make another store."
                )
        return replace(wanted, **{choice: getattr(made_with, choice) for choice in TEXT_CHOICES})

    def rows_read_otherwise(self, convention: Convention) -> list[int]:
        """The stored rows whose text the model would read differently under other text choices."""
        stimuli = self.stimuli()
        stored, other = (
            {
                row: running_text(sentence.words, choices)
                for row, sentence in stimuli.under(choices).sentences()[0].items()
            }
            for choices in (self.made_with, convention)
        )
        return [row for row in stored if row not in self.skipped and stored[row] != other.get(row)]

    def check_read_as_seen(self, choices: Mapping[str, str]) -> None:
        """An early store holds attention to the text as it was typed, without anybody's choice.

        Scores of such rows are not those of the text that participants saw, so they are given only
        to a user who asks for them in `choices`.
        """
        recorded = {*self.store.manifest["convention"], *(name.strip().lower() for name in choices)}
        for choice in (choice for choice in TEXT_CHOICES if choice not in recorded):
            usual = replace(self.made_with, **{choice: getattr(DEFAULT_CONVENTION, choice)})
            if rows := self.rows_read_otherwise(usual):
                raise InputError(
                    f"An earlier cuebank made the store {self.store.root}, and read the {choice} "
                    f"of row {listing((row + 1 for row in rows), 10)} as it was typed, not as "
                    "participants saw it. Run `cuebank attend` again with --overwrite, or add "
                    f"--set {choice}=keep to score the text as it was typed."
                )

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
        if limited := [predictor.name for predictor in predictors if any(predictor.memory)]:
            raise InputError(
                f"For '{limited[0]}' the model must read the text again with a limited memory, "
                f"which the store {root} cannot do. Score the stimuli directly."
            )
        if not suits_a_store:
            raise InputError(
                "The weightings :norm and :residual need value vectors, and corrected surprisal "
                "needs the probability of every possible next token. A store keeps neither, so "
                "score the stimuli directly."
            )
        for predictor in (predictor for predictor in predictors if predictor.uses_heads):
            self.check_heads(select_heads(predictor.selection, self.info))
            limit = manifest["max_lag"]
            if limit is not None and max(self.store.coordinate("context")) > limit:
                raise InputError(
                    f"The store {root} keeps attention only up to {limit} tokens back, and a "
                    "score needs the attention to every earlier token. Make it again without "
                    "--max-lag."
                )

    def pieces(self, row: int, sentence: Sentence) -> Pieces:
        """Of the words of a row's sentence, from coordinates read once for the whole store."""
        pieces = self._pieces(*(values[self.store.texts[row]] for values in self._coordinates))
        return pieces.regrouped(sentence.parts, sentence.words) if sentence.parts else pieces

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
        return Pieces(ids, [p - 1 for p in positions], list(map(bool, punctuation)))
