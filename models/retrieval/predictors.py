"""Predictors: `measure@retriever`, or a property of the cue word alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from cuebank.errors import InputError, suggestion
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import check_selection, select_heads
from cuebank.models.retrieval.measures import MEASURES, Measure
from cuebank.models.retrieval.retrievers import RETRIEVERS

SURPRISAL = "surprisal"


@dataclass(frozen=True)
class Predictor:
    name: str  # as typed
    measure: Measure | None  # None for surprisal
    retriever: str = ""

    @property
    def roles(self) -> tuple[str, ...]:
        return ("cue", *(self.measure.roles if self.measure else ()))

    @property
    def is_paired(self) -> bool:
        return self.measure is not None and self.measure.paired

    @property
    def uses_heads(self) -> bool:
        return self.measure is not None and self.retriever not in RETRIEVERS

    @property
    def uses_language_model(self) -> bool:
        return self.retriever not in RETRIEVERS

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
    if retriever not in RETRIEVERS:
        check_selection(retriever, tuple(RETRIEVERS))
    return Predictor(name, MEASURES[measure], retriever)
