"""What `score` is asked for, and the models that this takes."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import not_
from typing import Annotated, Any

from pydantic import Field

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.parsing.installed import describe_pipeline
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.retrieval.predictors import Predictor, saved_heads
from cuebank.models.retrieval.retrievers import Retriever
from cuebank.models.retrieval.tagged import Tags
from cuebank.models.roles import ROLES
from cuebank.pipeline.commands.heads.search import Found
from cuebank.pipeline.commands.score.cuts import RoleCut
from cuebank.pipeline.commands.score.unknown import unknown_columns
from cuebank.pipeline.grammar.tagging import encoder_record
from cuebank.pipeline.weights.trained import Trained, find_weights, weights_by_kind
from cuebank.storage.files import Json, Location
from cuebank.storage.sentences import SentenceFile

_LONGEST_FACTOR = 10  # seconds; a greater one was meant as milliseconds


@dataclass(frozen=True)
class ScoringKey:
    """All that a partition's result depends on in a `Scoring`."""

    predictors: list[str]
    convention: Convention
    weights: list[Trained]
    encoder: Json | None  # the language model under the supertagger
    saved_heads: Json
    nonce: str  # new in each run that uses a user's function, since that may have changed
    adds_start_token: Annotated[bool, Field(exclude_if=not_)] = False

    def load_models(self) -> dict[str, Any]:
        return {trained.kind: trained.load() for trained in self.weights}


@dataclass(frozen=True)
class Scoring:
    predictors: Sequence[Predictor]
    convention: Convention
    contrast: str | None = None
    pair_by: Sequence[str] = ()
    skip_bad_rows: bool = False
    weights: Mapping[str, Location] = field(default_factory=dict)  # in place of bundled models
    tags: SentenceFile | None = None  # in place of the supertagger
    # Keeps a row that some predictor cannot model, and leaves only that predictor empty in it.
    allow_unmodelled: bool = False
    # The cues are regions that nobody chose as cues, and the punctuation after one is part of it.
    of_regions: bool = False
    has_own_trees: bool = False  # the input brings them, so spaCy's English parser is not needed
    cuts: Sequence[RoleCut] = ()
    found_heads: Found = field(default_factory=dict)  # which need no search, nor the cache

    def __post_init__(self) -> None:
        weights_by_kind(self.weights)
        if self.tags and not self.uses_tags:
            raise InputError(
                "--tags is for the retrievers grammar, mixed, agreement and actr, and none of them "
                "is used."
            )
        if self.tags and "supertagger" in weights_by_kind(self.weights):
            raise InputError("--tags replaces the supertagger. Give either tags or its weights.")
        if self.tags and self.convention.tagging == "prefix":
            raise InputError(
                "The choice tagging=prefix is a mode of the supertagger, which --tags replaces. "
                "Leave out one of the two."
            )
        if self.convention.word_value != "cue" and any(p.is_paired for p in self.predictors):
            raise InputError(
                "The measure emd needs one query position for each cue. Add --set word_value=cue."
            )
        for p in self.predictors:
            if p.measure and p.measure.timed and not (p.word_retriever and p.word_retriever.timed):
                raise InputError(
                    f"'{p.name}' needs a retriever that predicts how long retrieval takes, and "
                    f"'{p.retriever}' only gives weights to words. Write latency@actr."
                )
        if self.uses_actr and (factor := self.convention.actr_factor) >= _LONGEST_FACTOR:
            raise InputError(
                f"actr_factor is in seconds, and must be below {_LONGEST_FACTOR}. For {factor:g} "
                f"ms, give {factor / 1000:g}."
            )
        paired = [predictor.name for predictor in self.predictors if predictor.is_paired]
        if paired and not (self.contrast and self.pair_by):
            raise InputError(
                f"'{paired[0]}' compares two conditions of an item. Say which rows are a pair, as "
                "in --contrast=structure --pair-by=item."
            )

    @property
    def roles(self) -> set[str]:
        if self.reads_features:
            return set(ROLES)
        needed = {role for predictor in self.predictors for role in predictor.roles}
        return needed | {cut.role for cut in self.cuts}

    @property
    def uses_actr(self) -> bool:
        return any(retriever.name == "actr" for retriever in self.retrievers.values())

    @property
    def reads_features(self) -> bool:
        return any(retriever.reads_features for retriever in self.retrievers.values())

    @property
    def choices(self) -> Json:
        """The convention, as it is recorded with the result."""
        return self.convention.record(actr=self.uses_actr)

    @property
    def uses_language_model(self) -> bool:
        return any(predictor.uses_language_model for predictor in self.predictors)

    @property
    def uses_tags(self) -> bool:
        return "supertagger" in self._kinds

    @property
    def uses_trees(self) -> bool:
        return any(predictor.needs_tree for predictor in self.predictors)

    @property
    def parser(self) -> Json | None:
        """The spaCy pipeline, if a predictor needs its trees."""
        return describe_pipeline(DEFAULT_PIPELINE) if self.uses_trees else None

    @property
    def explained(self) -> str | None:
        """The variant of `mixed` whose workings a report shows, if `grammar` or `mixed` is used."""
        parts = [one for one in self.retrievers.values() if one.name in ("grammar", "mixed")]
        if not parts:
            return None
        return f"mixed:{parts[0].variant}" if parts[0].variant else "mixed"

    @cached_property
    def trained(self) -> list[Trained]:
        """The models that the retrievers need."""
        replaced = {"supertagger"} if self.tags else set()
        return [find_weights(kind, self.weights) for kind in sorted(self._kinds - replaced)]

    @property
    def english_only(self) -> list[Predictor]:
        """The predictors that rest on English word lists, or on a bundled model."""
        english = {"animacy", *(trained.kind for trained in self.trained if trained.path is None)}

        def is_english_only(predictor: Predictor) -> bool:
            if retriever := predictor.word_retriever:
                return not english.isdisjoint(retriever.kinds(self.convention))
            if predictor.needs_tree:
                return not self.has_own_trees
            return predictor.of_word == "frequency"

        return list(filter(is_english_only, self.predictors))

    @property
    def retrievers(self) -> dict[str, Retriever]:
        """The retrievers of whole words, by the names that the predictors give them."""
        return {p.retriever: p.word_retriever for p in self.predictors if p.word_retriever}

    @property
    def adds_start_token(self) -> bool:
        """A limited memory is read after one, even if all else is read without."""
        return not self.convention.start_token and any(any(p.memory) for p in self.predictors)

    @property
    def suits_a_store(self) -> bool:
        """A store holds neither value vectors nor word boundaries, and was read without a mask."""
        corrects = self.convention.surprisal == "corrected" and self.wants("surprisal")
        is_masked = self.cuts or any(any(predictor.memory) for predictor in self.predictors)
        return not (corrects or is_masked or any(p.weighting for p in self.predictors))

    def narrowed(self, predictors: Sequence[Predictor]) -> "Scoring":
        """For a stage that computes only these, and so should not rerun when others change."""
        convention = replace(self.convention, folds="sentences", position_terms=True)
        return replace(self, predictors=predictors, convention=convention)

    def only(self, predictors: Sequence[Predictor]) -> "Scoring":
        """The same for other predictors, which may need no tags."""
        untagged = replace(self, predictors=predictors, tags=None)
        return replace(untagged, tags=self.tags) if untagged.uses_tags else untagged

    def wants(self, of_word: str) -> bool:
        return any(predictor.of_word == of_word for predictor in self.predictors)

    def key(self) -> ScoringKey:
        is_built_in = all(predictor.is_built_in for predictor in self.predictors)
        return ScoringKey(
            [predictor.name for predictor in self.predictors],
            self.convention,
            self.trained,
            encoder_record(self.trained),
            saved_heads(self.predictors),
            "" if is_built_in else uuid.uuid4().hex,
            self.adds_start_token,
        )

    def try_retrievers(self, words: Sequence[str], models: Mapping[str, Any]) -> None:
        """One call shows whether the weights have the relation that is named."""
        stand_in = Tags(["N"] * len(words), range(len(words)))
        for retriever in self.retrievers.values():
            if retriever.has_vocabulary or retriever.variant:  # a script's never sees a stand-in
                retriever.retrieve(words, models, self.convention, stand_in)

    @property
    def _kinds(self) -> set[str]:
        retrievers = self.retrievers.values()
        return {kind for retriever in retrievers for kind in retriever.kinds(self.convention)}

    @property
    def note_columns(self) -> list[str]:
        return [name for names in unknown_columns(self.predictors).values() for name in names]
