"""Predictors: `measure@retriever`, or a property of the cue word alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cuebank.errors import InputError, suggestion
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import check_selection, select_heads
from cuebank.models.retrieval.measures import MEASURES, Measure
from cuebank.models.retrieval.retrievers import RETRIEVERS, Retriever

SURPRISAL = "surprisal"


@dataclass(frozen=True)
class Predictor:
    name: str  # as typed
    measure: Measure | None  # None for surprisal
    retriever: str = ""
    word_retriever: Retriever | None = None  # None for heads

    @property
    def roles(self) -> tuple[str, ...]:
        return ("cue", *(self.measure.roles if self.measure else ()))

    @property
    def is_paired(self) -> bool:
        return self.measure is not None and self.measure.paired

    @property
    def uses_heads(self) -> bool:
        return self.measure is not None and self.word_retriever is None

    @property
    def uses_language_model(self) -> bool:
        return self.word_retriever is None

    @property
    def is_built_in(self) -> bool:
        parts: list[Measure | Retriever | None] = [self.measure, self.word_retriever]
        return all(part.compute.__module__.startswith("cuebank.") for part in parts if part)

    def columns(self, model: ModelInfo | None) -> list[str]:
        """One column, or one for every head."""
        if self.retriever != "each" or model is None:
            return [self.name]
        measure = self.name.partition("@")[0]
        return [f"{measure}@{layer}.{head}" for layer, head in select_heads("each", model)]


def parse_predictors(names: Sequence[str]) -> list[Predictor]:
    if not names:
        raise InputError("Name at least one predictor, such as target@4.3 or surprisal.")
    return [_parse(name) for name in dict.fromkeys(name.strip() for name in names)]


def _parse(name: str) -> Predictor:
    measure, at, retriever = (part.strip() for part in name.lower().partition("@"))
    if measure == SURPRISAL:
        if at:
            raise InputError(f"Surprisal takes no retriever: write 'surprisal', not '{name}'.")
        return Predictor(name, None)
    if measure not in MEASURES:
        hint = suggestion(measure, [*MEASURES, SURPRISAL])
        raise InputError(f"The predictor '{name}' names no known measure. {hint}")
    if not retriever:
        raise InputError(
            f"The predictor '{name}' needs a retriever, as in {measure}@4.3 or {measure}@all."
        )
    base, colon, variant = retriever.partition(":")
    if (found := RETRIEVERS.get(base)) is None:
        check_selection(retriever, tuple(RETRIEVERS))
    elif colon and not (variant and found.variant):
        example = f"{base}:{found.variant}" if found.variant else base
        raise InputError(f"There is no retriever '{retriever}'. Did you mean '{example}'?")
    elif colon:
        found = replace(found, variant=variant)
    return Predictor(name, MEASURES[measure], retriever, found)
