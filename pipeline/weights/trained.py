"""Trained models by kind: the bundled one, or the user's in its place."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.resources import files
from typing import Any

from upath import UPath

from cuebank.errors import CuebankError, InputError, suggestion
from cuebank.models.grammar.settings import grammar_kind
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.retrieval.lexicon import Lexicon
from cuebank.pipeline.weights.grammar import load_grammar, load_supertagger
from cuebank.pipeline.weights.lexical import load_lexical
from cuebank.storage.files import Location, digest, locate, read_bytes
from cuebank.storage.weights import model_file

KINDS = ("lexical", "supertagger", "grammar", "animacy")  # and grammar:RELATION
BUNDLED = locate(str(files("cuebank.storage") / "bundled"))

_FILES = {"grammar:nsubj": "grammar", "grammar:obj": "grammar-obj", "animacy": "lexical"}
_LOADERS: dict[str, Callable[[UPath], Any]] = {
    "lexical": lambda path: Vectors(load_lexical(path)),
    "supertagger": load_supertagger,
    "grammar": load_grammar,
}


@dataclass(frozen=True)
class Trained:
    """Names a model by its content, so that results of other weights are never taken for its."""

    kind: str
    path: str | None  # None for the bundled model, which each worker finds in its own package
    sha256: str

    @property
    def is_grammar(self) -> bool:
        return _stored_kind(self.kind) == "grammar"

    def load(self) -> Any:
        return _load(self)


def find_trained(kind: str, location: Location | None) -> Trained:
    path = None if location is None else str(locate(location))
    return Trained(kind, path, digest(read_bytes(_file(kind, path))))


def find_weights(kind: str, weights: Mapping[str, Location] | None) -> Trained:
    """The user's model of that kind, or else the bundled one.

    A model given as plain `grammar` also serves `grammar:obj`, if that is its relation, and one
    given as `grammar:nsubj` also serves plain `grammar`.
    """
    given = weights_by_kind(weights)
    if kind == "grammar" and kind not in given and "grammar:nsubj" in given:
        return replace(find_weights("grammar:nsubj", given), kind=kind)
    if not kind.startswith("grammar:"):
        return find_trained(kind, given.get(kind))
    for name in (name for name in (kind, "grammar") if name in given):
        trained = find_trained(kind, given[name])
        if grammar_kind(relation := trained.load().relation) == kind:
            return trained
        if name == kind:
            raise InputError(f"{given[name]} is given as {kind}, but it retrieves {relation}.")
    if kind not in _FILES:
        relation = kind.partition(":")[2]
        raise InputError(
            f"There is no grammar model of the relation '{relation}'. Those of subjects (nsubj) "
            "and objects (obj) are bundled. Train another with `cuebank train grammar`, and give "
            f"it as --weights {kind}=PATH."
        )
    return find_trained(kind, None)


def weights_by_kind(weights: Mapping[str, Location] | None) -> dict[str, Location]:
    given = {}
    for typed, location in (weights or {}).items():
        kind, _, relation = typed.strip().lower().partition(":")
        if kind not in KINDS or (relation and kind != "grammar"):
            hint = suggestion(kind, KINDS)
            raise InputError(f"There are no weights of the kind '{typed}'. {hint}")
        given[grammar_kind(relation) if relation else kind] = location
    return given


@lru_cache(maxsize=8)
def _load(trained: Trained) -> Any:
    if trained.kind == "animacy":
        return Lexicon(replace(trained, kind="lexical").load())
    model = _LOADERS[_stored_kind(trained.kind)](_file(trained.kind, trained.path))
    if find_trained(trained.kind, trained.path) != trained:
        raise CuebankError(
            f"The {trained.kind} model at {trained.path or 'a worker'} is not the one that the run "
            "began with. Run it again, with the same version of cuebank on every worker."
        )
    return model


def _file(kind: str, path: str | None) -> UPath:
    bundled = BUNDLED / f"{_FILES.get(kind, kind)}.safetensors"
    return model_file(bundled if path is None else locate(path), _stored_kind(kind))


def _stored_kind(kind: str) -> str:
    """Animacy is read from a lexical model."""
    return "lexical" if kind == "animacy" else kind.partition(":")[0]
