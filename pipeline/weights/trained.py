"""Trained models by kind: the bundled one, or the user's in its place."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Any

from upath import UPath

from cuebank.errors import CuebankError, InputError, suggestion
from cuebank.pipeline.weights.grammar import load_grammar, load_supertagger
from cuebank.pipeline.weights.lexical import load_lexical
from cuebank.storage.files import Location, digest, locate, read_bytes
from cuebank.storage.weights import model_file

LOADERS: dict[str, Callable[[UPath], Any]] = {
    "lexical": load_lexical,
    "supertagger": load_supertagger,
    "grammar": load_grammar,
}
BUNDLED = locate(str(files("cuebank.storage") / "bundled"))


@dataclass(frozen=True)
class Trained:
    """Names a model by its content, so that results of other weights are never taken for its."""

    kind: str
    path: str | None  # None for the bundled model, which each worker finds in its own package
    sha256: str

    def load(self) -> Any:
        return _load(self)


def find_trained(kind: str, location: Location | None) -> Trained:
    path = None if location is None else str(locate(location))
    return Trained(kind, path, digest(read_bytes(_file(kind, path))))


def weights_by_kind(weights: Mapping[str, Location] | None) -> dict[str, Location]:
    given = {kind.strip().lower(): location for kind, location in (weights or {}).items()}
    if unknown := sorted(given.keys() - LOADERS.keys()):
        kind = unknown[0]
        raise InputError(f"There are no weights of the kind '{kind}'. {suggestion(kind, LOADERS)}")
    return given


@lru_cache(maxsize=6)
def _load(trained: Trained) -> Any:
    model = LOADERS[trained.kind](_file(trained.kind, trained.path))
    if find_trained(trained.kind, trained.path) != trained:
        raise CuebankError(
            f"The {trained.kind} model at {trained.path or 'a worker'} is not the one that the run "
            "began with. Run it again, with the same version of cuebank on every worker."
        )
    return model


def _file(kind: str, path: str | None) -> UPath:
    return model_file(BUNDLED / f"{kind}.safetensors" if path is None else locate(path), kind)
