"""Predictors: `measure@retriever`, or a property of the cue word alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import FunctionType

from cuebank.errors import InputError, suggestion
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.masks import UNLIMITED, Memory
from cuebank.models.retrieval.heads import (
    BY_FUNCTION,
    WEIGHTINGS,
    SavedHeads,
    check_selection,
    predictor_hint,
    select_heads,
    split_files,
)
from cuebank.models.retrieval.locality import OF_TREES
from cuebank.models.retrieval.measures import MEASURES, Measure
from cuebank.models.retrieval.memory import read_memory
from cuebank.models.retrieval.retrievers import RETRIEVERS, Retriever

_OF_TEXTS, _OF_MODEL = ("context", "site"), ("surprisal", "pieces", "context")
PROPERTIES = ("surprisal", "length", "frequency", "pieces", *_OF_TEXTS, *OF_TREES)

_FOR_MODEL = re.compile(r"(.+)\[([^\[\]]+)\]")

OpenHeads = Callable[[str], SavedHeads]


@dataclass(frozen=True)
class Predictor:
    name: str  # as typed
    measure: Measure | None  # None for a property of the word
    retriever: str = ""
    word_retriever: Retriever | None = None  # None for heads
    saved: SavedHeads | None = None  # if the name gives a file; `retriever` then lists its heads
    memory: Memory = UNLIMITED  # of surprisal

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
        return self.uses_heads or self.of_word in _OF_MODEL

    @property
    def is_built_in(self) -> bool:
        parts: list[Measure | Retriever | None] = [self.measure, self.word_retriever]
        return all(_is_built_in(part.compute) for part in parts if part)

    @property
    def is_step(self) -> bool:
        return self.measure is not None and self.measure.step

    @property
    def needs_site(self) -> bool:
        return len(self.roles) > 1 or self.of_word == "site"

    @property
    def needs_tree(self) -> bool:
        return self.of_word in OF_TREES

    @property
    def selection(self) -> str:
        return self.saved or self.retriever.partition(":")[0]

    @property
    def weighting(self) -> str:
        return self.retriever.partition(":")[2] if self.uses_heads else ""

    @cached_property
    def of_word(self) -> str:
        """Which of PROPERTIES it is, if any."""
        return "" if self.measure else split_model(self.name)[0].partition("@")[0].strip().lower()

    @property
    def model(self) -> str:
        """The short name of its language model, if its own name gives one."""
        return split_model(self.name)[1]

    def columns(self, model: ModelInfo | None) -> list[str]:
        """One column, or one for every head."""
        if self.selection != "each" or model is None:
            return [self.name]
        measure, suffix = self.name.partition("@")[0], self.retriever.removeprefix("each")
        heads = select_heads("each", model)
        return [for_model(f"{measure}@{layer}.{head}{suffix}", self.model) for layer, head in heads]


def split_model(name: str) -> tuple[str, str]:
    """A predictor's name, and the language model in brackets after it.

    >>> split_model("surprisal[distilgpt2]"), split_model("surprisal")
    (('surprisal', 'distilgpt2'), ('surprisal', ''))
    """
    found = _FOR_MODEL.fullmatch(name) if name.endswith("]") else None
    return (found[1].strip(), found[2].strip()) if found else (name, "")


def for_model(name: str, model: str) -> str:
    return f"{name}[{model}]" if model else name


def _is_built_in(compute: object) -> bool:
    """A script's function is wrapped in an object."""
    return isinstance(compute, FunctionType) and compute.__module__.startswith("cuebank.")


def parse_predictors(
    names: Sequence[str], *, texts: bool = False, open_heads: OpenHeads | None = None
) -> list[Predictor]:
    """For stimuli, or for running `texts`."""
    if not names:
        raise InputError("Name at least one predictor, such as target@4.3 or surprisal.")
    predictors = [
        _parse(name, open_heads) for name in dict.fromkeys(name.strip() for name in names)
    ]
    for predictor in predictors:
        if texts and predictor.is_paired:
            raise InputError(
                f"'{predictor.name}' compares two conditions of an item. For running text, use "
                "step_emd."
            )
        if not texts and predictor.of_word in _OF_TEXTS:
            raise InputError(f"'{predictor.name}' is for running text, in `cuebank annotate`.")
    return predictors


def _parse(name: str, open_heads: OpenHeads | None) -> Predictor:
    plain, model = split_model(name)
    if model and not split_model(plain)[1]:
        predictor = _parse(plain, open_heads)
        if not predictor.uses_language_model:
            raise InputError(f"'{plain}' uses no language model, so leave out [{model}].")
        return replace(predictor, name=name)
    measure, at, retriever = (part.strip() for part in name.lower().partition("@"))
    if measure == "surprisal" and at:
        return Predictor(name, None, memory=read_memory(retriever, name))
    if measure in PROPERTIES:
        if at:
            raise InputError(f"'{measure}' takes no retriever: write '{measure}', not '{name}'.")
        return Predictor(name, None)
    if measure not in MEASURES:
        hint = predictor_hint(measure, [*MEASURES, *PROPERTIES])
        raise InputError(f"The predictor '{name}' names no known measure. {hint}")
    if not retriever:
        example = "latency@actr" if measure == "latency" else f"{measure}@4.3 or {measure}@all"
        raise InputError(f"The predictor '{name}' needs a retriever, as in {example}.")
    files, weighting = split_files(name.partition("@")[2].strip())
    if saved := (open_heads(files) if files and open_heads else None):
        retriever = saved + weighting.lower()
    base, colon, variant = retriever.partition(":")
    if (found := RETRIEVERS.get(base)) is None:
        check_selection(base, tuple(RETRIEVERS))
        if colon and variant not in WEIGHTINGS:
            raise InputError(
                f"There is no weighting '{variant}'. {suggestion(variant, WEIGHTINGS)}"
            )
    elif colon and (not variant or found.variant is None):
        example = f"{base}:{found.variant}" if found.variant else base
        raise InputError(f"There is no retriever '{retriever}'. Did you mean '{example}'?")
    elif colon:
        found = replace(found, variant=variant)
    return Predictor(name, MEASURES[measure], retriever, found, saved)


def memories(predictors: Sequence[Predictor]) -> list[Memory]:
    """Those under which surprisal is wanted. The model reads the text once for each."""
    return sorted({p.memory for p in predictors if p.of_word == "surprisal"})


def check_heads_exist(predictors: Sequence[Predictor], model: ModelInfo) -> None:
    """Heads that are named by what they do can be found in any model."""
    for predictor in predictors:
        if predictor.uses_heads and predictor.selection not in BY_FUNCTION:
            select_heads(predictor.selection, model)


def saved_heads(predictors: Sequence[Predictor]) -> dict[str, dict[str, str]]:
    """For a task's key or a manifest: the heads that each file held. Empty if none was named."""
    held = {p.saved.source: str(p.saved) for p in predictors if p.saved}
    return {"saved_heads": held} if held else {}
