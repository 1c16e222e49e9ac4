"""Measures and retrievers from a user's script: plain functions, whose answers are checked."""

import math
import reprlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.retrieval.measures import Measure
from cuebank.models.retrieval.retrievers import Cue, Retrieval, Retriever
from cuebank.models.retrieval.script import Function, ScriptFunction
from cuebank.models.retrieval.spread import Spread
from cuebank.models.words import core_span

_ROLES = {"target": "target", "distractors": "distractor"}  # by parameter
_TAGS = ("tags", "cue_tag")
OF_MEASURES, OF_RETRIEVERS = ("weights", *_ROLES), ("words", "cue", *_TAGS)  # the parameters


def custom_measure(function: Function, name: str) -> Measure:
    wrapped = ScriptFunction.of(function, f"measure '{name}'", OF_MEASURES)
    roles = tuple(role for parameter, role in _ROLES.items() if parameter in wrapped.takes)
    return Measure(_Measuring(wrapped), roles, paired=False, step=False)


def custom_retriever(function: Function, name: str) -> Retriever:
    wrapped = ScriptFunction.of(function, f"retriever '{name}'", OF_RETRIEVERS)
    models = ("supertagger",) if set(wrapped.takes) & set(_TAGS) else ()
    return Retriever(name, _Retrieving(wrapped), models, variant=None, has_vocabulary=False)


@dataclass(frozen=True)
class _Measuring:
    function: ScriptFunction

    def __call__(self, spread: Spread) -> Floats:
        heads = spread.words[:, :-1].copy()
        if not heads.size:
            return np.full(len(heads), np.nan)
        places = {
            parameter: spread.places(role).tolist()
            for parameter, role in _ROLES.items()
            if parameter in self.function.takes
        }
        if earlier := places.get("target", [])[:-1]:  # a phrase's weight is on its last word
            heads[:, places["target"][-1]] += heads[:, earlier].sum(axis=1)
            heads[:, earlier] = 0
        return np.array([self._of_head(weights, places) for weights in heads])

    def _of_head(self, weights: Floats, places: dict[str, list[int]]) -> float:
        # Copies, so that a function which changes its arguments changes no other predictor.
        given: dict[str, object] = {"weights": weights.copy()}
        given |= {name: at[-1] if name == "target" else at.copy() for name, at in places.items()}
        case = partial(_weights_in_words, weights)
        if (value := self.function(given, case)) is None:
            return np.nan
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        if not (isinstance(value, Real | np.bool_) and math.isfinite(value)):
            raise InputError(
                f"Your {self.function.label} returned {_brief(value)} for {case()}. Return one "
                "finite number, or None where there is none."
            )
        return float(value)


@dataclass(frozen=True)
class _Retrieving:
    function: ScriptFunction

    def __call__(self, cue: Cue) -> Retrieval:
        *words, last = (word[slice(*core_span(word))] for word in cue.words)
        if not (count := len(words)):
            return Retrieval(np.empty(0))
        given: dict[str, object] = {"words": words, "cue": last}
        if cue.tags is not None:
            *tags, cue_tag = (cue.tags.categories[host] for host in cue.tags.hosts)
            given |= {"tags": tags, "cue_tag": cue_tag}
        case = partial(_cue_in_words, cue.words)
        returned = self.function(given, case)
        if fault := _fault_of_weights(returned, count):
            raise InputError(
                f"Your {self.function.label} returned {fault} for {case()}. Return a finite "
                f"weight of 0 or more for each of the {count} words before the cue."
            )
        weights = np.array(returned, np.float64)
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])  # so that no sum overflows
        return Retrieval(weights / (weights.sum() or 1))


def _fault_of_weights(returned: object, count: int) -> str | None:
    try:
        weights = np.asarray(returned)
    except (TypeError, ValueError):
        return _brief(returned)
    if weights.ndim != 1 or weights.dtype.kind not in "biuf":
        return _brief(returned)
    if len(weights) != count:
        return f"a list of {len(weights)}"
    wrong = weights[~(np.isfinite(weights) & (weights >= 0))]
    return f"the weight {wrong[0]:g}" if wrong.size else None


def _brief(value: object) -> str:
    return reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def _weights_in_words(weights: Floats) -> str:
    return f"the weights {_brief(weights.round(3))}"


def _cue_in_words(words: Collection[str]) -> str:
    return f"'{' '.join(words)}'"
