"""Whether workers that someone else set up can do our work."""

import platform
from collections.abc import Callable, Collection
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files
from pathlib import Path
from typing import Any

from cuebank.errors import CuebankError, InputError, listing
from cuebank.pipeline.plan import Log
from cuebank.storage.files import Json, digest, locate
from cuebank.storage.remote import reported

# Tasks cannot be exchanged if these differ. The others may only change the last digits.
_MUST_MATCH = ("Python", "cuebank", "dask", "distributed")
_LIBRARIES = ("torch", "transformers", "tokenizers", "spacy", "pymc", "nutpie", "numpy", "zarr")
_LAYERS = ("pipeline", "models", "storage")  # all that a partition runs


def check_workers(
    client: Any, workers: Collection[str], paths: Collection[str], log: Log
) -> set[str]:
    """Returns those that answered. One that has just died is no fault of the set-up."""
    answers = client.run(describe_worker, list(paths), workers=list(workers), on_error="return")
    ours, answered = versions(), set()
    for worker, answer in answers.items():
        if isinstance(answer, ImportError | AttributeError):
            raise InputError(
                f"The worker {worker} cannot load cuebank {version('cuebank')} ({answer}). Install "
                "the same packages on every worker."
            )
        if isinstance(answer, Exception):
            continue
        answered.add(worker)
        theirs = answer["versions"]
        other = {
            n: f"{n} {theirs.get(n)} (here {v})" for n, v in ours.items() if theirs.get(n) != v
        }
        message = f"The worker {worker} has {listing(other.values())}."
        if other.keys() & _MUST_MATCH:
            raise InputError(f"{message} Install the same versions on every worker.")
        if other:
            log.warn(f"{message} Its results may differ from those of other machines.")
        if answer["unseen"]:
            path, cause = next(iter(answer["unseen"].items()))
            raise InputError(
                f"The worker {worker} cannot see {path}. {cause}Keep inputs and outputs on storage "
                "that all workers share."
            )
    return answered


def run_if_alike(ours: str, run: Callable[[str], None], key: str) -> None:
    """A worker that joins late takes tasks before it is checked, and its results would be kept."""
    if (theirs := versions()["cuebank"]) != ours:
        raise InputError(
            f"A worker on {platform.node()} has cuebank {theirs} (here {ours}). Install the same "
            "versions on every worker."
        )
    run(key)


def describe_worker(paths: list[str]) -> Json:
    unseen: dict[str, str] = {}
    for path in paths:
        try:
            with reported("reach", path):
                unseen |= {} if locate(path).exists() else {path: ""}
        except CuebankError as error:
            unseen[path] = f"{error} "
    return {"versions": versions(), "unseen": unseen}


@cache
def versions() -> dict[str, str]:
    found = {name: _version(name) for name in (*_MUST_MATCH, *_LIBRARIES)}
    python = ".".join(platform.python_version_tuple()[:2])
    return found | {"Python": python, "cuebank": f"{found['cuebank']}, code {_code_digest()}"}


def _version(package: str) -> str:
    try:
        return version(package).partition("+")[0]  # torch's CPU and CUDA builds are one release
    except PackageNotFoundError:
        return "absent"


def _code_digest() -> str:
    """Two installs from git can differ under one version number."""
    folders = (Path(str(files(f"cuebank.{layer}"))) for layer in _LAYERS)
    sources = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return digest(b"".join(file.read_bytes().replace(b"\r", b"") for file in sources))[:8]
