"""Selections of a language model's attention heads."""

import math
import re
from collections.abc import Iterable
from itertools import groupby

from cuebank.errors import InputError, suggestion
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import View

Head = tuple[int, int]

# Ryu & Lewis's (2025) twenty heads of GPT-2 small.
SYNTACTIC = "0.6,1.0,1.1,2.0,2.3,2.8,2.9,3.5,3.6,3.8,3.9,3.11,4.0,4.2,4.3,4.9,4.11,6.7,7.8,10.5"
# In GPT-2 small these are the heads of the papers. In any other model they must be found.
BY_FUNCTION = {"syntactic": SYNTACTIC, "subject_head": "4.3", "second_subject_head": "3.6"}
NAMED_SELECTIONS = ("all", "each", *BY_FUNCTION)
WEIGHTINGS = ("norm", "residual")

_GPT2_LAYERS = 12
_PART = re.compile(r"([0-9]{1,6})(?:\.([0-9]{1,6})|-([0-9]{1,6}))?")
_FILES = re.compile(r"(.+\.json)(:[^:/\\]*)?", re.IGNORECASE)


class SavedHeads(str):
    """A list of heads, as in `3.6,4.3`, that remembers the model in which they were found."""

    source: str
    model: str
    revision: str

    @classmethod
    def of(cls, heads: Iterable[Head], source: str, model: str, revision: str) -> "SavedHeads":
        saved = cls(",".join(f"{layer}.{head}" for layer, head in sorted(set(heads))))
        saved.source, saved.model, saved.revision = source, model, revision
        return saved


class StandInHeads(SavedHeads):
    """They take the place of heads that are yet to be found, while a command is checked."""


def split_files(retriever: str) -> tuple[str, str]:
    """The files of saved heads that a retriever names, if any, and what follows them.

    >>> split_files("s3://lab/Subjects.json:norm"), split_files("4.3:norm")
    (('s3://lab/Subjects.json', ':norm'), ('', '4.3:norm'))
    """
    found = _FILES.fullmatch(retriever)
    return (found[1], found[2] or "") if found else ("", retriever)


def predictor_hint(given: str, known: Iterable[str]) -> str:
    hint = suggestion(given, known)
    if hint.endswith("?") or not given.isidentifier():
        return hint
    return f"{hint} A retriever of your own works only in the Python process that registered it."


def is_selection(name: str) -> bool:
    return name in NAMED_SELECTIONS or all(map(_PART.fullmatch, name.split(",")))


def check_selection(selection: str, others: tuple[str, ...] = ()) -> None:
    """Refuse what is no head selection for any model. `others` are further names to suggest."""
    if not is_selection(selection):
        hint = predictor_hint(selection, NAMED_SELECTIONS + others)
        raise InputError(
            f"'{selection}' is not a head (4.3), a layer (11), a range of layers (8-11), a file "
            f"of heads (.json) or a name. {hint}"
        )


def select_heads(selection: str, model: ModelInfo) -> tuple[Head, ...]:
    """The (layer, head) pairs of a selection, both 0-based, in order."""
    check_selection(selection)
    if isinstance(selection, SavedHeads) and selection.revision != model.revision:
        raise InputError(
            f"{selection.source} holds heads of '{selection.model}' (revision "
            f"{selection.revision[:15]}), which mean nothing for '{model.name}' (revision "
            f"{model.revision[:15]}). Find this model's heads with `cuebank heads --save`."
        )
    if selection in BY_FUNCTION and not model.is_gpt2_small:
        raise InputError(
            f"'{selection}' names heads of GPT-2 small. Those of '{model.name}' have not been "
            "found for this use. List the heads you want, as in 2.5,3.1, or find them with "
            "`cuebank heads --save`."
        )
    everything = f"0-{model.layers - 1}"
    parts = {"all": everything, "each": everything, **BY_FUNCTION}.get(selection, selection)
    chosen: set[Head] = set()
    for first, head, last in _PART.findall(parts):
        layers = range(int(first), int(last or first) + 1)
        if not layers or layers[-1] >= model.layers or int(head or 0) >= model.heads:
            raise InputError(
                f"'{model.name}' has no heads '{selection}'. Its layers run from 0 to "
                f"{model.layers - 1}, and each layer's heads from 0 to {model.heads - 1}."
            )
        heads = [int(head)] if head else range(model.heads)
        chosen.update((layer, number) for layer in layers for number in heads)
    return tuple(sorted(chosen))


def counterpart(selection: str, model: ModelInfo) -> str:
    """What stands in a model for a selection that was written for GPT-2 small.

    Layers keep their relative depth, and the two subject heads their function.

    >>> small = ModelInfo("small", "", "gpt2", 6, 12, 768, 50257, 1024)
    >>> [counterpart(selection, small) for selection in ("4.3", "11", "8-11", "all")]
    ['subject_head', '5', '4-5', 'all']
    """
    if model.is_gpt2_small or selection in NAMED_SELECTIONS or not is_selection(selection):
        return selection
    if named := [name for name, heads in BY_FUNCTION.items() if heads == selection]:
        return named[0]
    parts = []
    for first, head, last in _PART.findall(selection):
        if head:
            raise InputError(
                f"Head {first}.{head} of GPT-2 small has no counterpart in '{model.name}'. Use "
                "subject_head or syntactic, or find heads with `cuebank heads --save`."
            )
        end = math.ceil((int(last or first) + 1) * model.layers / _GPT2_LAYERS) - 1
        start = int(first) * model.layers // _GPT2_LAYERS if last else end
        parts.append(f"{start}-{end}" if start < end else str(end))
    return ",".join(parts)


def heads_by_view(selection: str, weighting: str, model: ModelInfo) -> dict[View, tuple[int, ...]]:
    by_layer = groupby(select_heads(selection, model), lambda head: head[0])
    return {
        (layer, weighting) if weighting else layer: tuple(head for _, head in heads)
        for layer, heads in by_layer
    }
