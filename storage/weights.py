"""A trained model as one safetensors file, whose tensor `about` is a versioned JSON document."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError
from upath import UPath

from cuebank.errors import InputError, TooNew, Unreachable
from cuebank.storage.files import Json, names_in, read_bytes, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind, Output, differences
from cuebank.storage.workspace import FOLDER

WEIGHTS = "model.safetensors"
FORMATS = {kind: Format(f"cuebank-{kind}", 1) for kind in ("lexical", "supertagger", "grammar")}
_FIRST_STAGE = {"lexical": "count", "supertagger": "features", "grammar": "grammar"}
# A grammar model learns from a treebank, a corpus or both, and names only what it used.
NO_DATA = {"data_sha256": "none", "corpus_sha256": "none"}
_UNRECORDED = {**NO_DATA, "relative_pronouns": "pronoun", "batch": 2048}

Tensors = Mapping[str, NDArray[Any]]


def write_model(file: UPath, kind: str, about: Json, tensors: Tensors) -> None:
    stamp = np.frombuffer(FORMATS[kind].dumps(about), np.uint8)
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    write_bytes(file, safetensors.numpy.save({"about": stamp, **contiguous}))


def without_folders(record: Json) -> Json:
    """A model's file is for sharing, so it names its data by file name and digest alone."""
    return {k: PurePath(v).name if k in ("data", "gold", "tags") else v for k, v in record.items()}


def model_file(path: UPath, kind: str) -> UPath:
    """The file of a trained model, which must exist.

    `path` is the file, or the folder that training wrote.
    """
    if not (file := path / WEIGHTS if path.is_dir() else path).exists():
        raise InputError(
            f"There is no {kind} model at {path}. Make one with `cuebank train {kind}`, or run "
            "that command again if it did not finish."
        )
    return file


@contextmanager
def opened_model(path: UPath, kind: str) -> Iterator[tuple[Json, Tensors]]:
    """Within the block, a missing or misshapen part is reported as damage."""
    content = read_bytes(file := model_file(path, kind))
    try:
        tensors = safetensors.numpy.load(content)
        about = json.loads(tensors.pop("about").tobytes())
        for other, stamp in FORMATS.items():
            if other != kind and about["format"] == stamp.name:
                raise InputError(f"{file} is a {other} model, where a {kind} model is needed.")
        yield FORMATS[kind].unstamp(about, file), tensors
    except InputError:
        raise
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise InputError(f"{file} is damaged, or is not a {kind} model of cuebank's.") from None


def _training_settings(about: Mapping[str, Any]) -> Json:
    """A file that does not record a choice was trained before there was one."""
    return {**_UNRECORDED, **about, **about.get("settings", {})}


def model_output(folder: UPath, kind: str, wanted: Json, overwrite: bool = False) -> Output:
    """The folder of a trained model, as an output.

    `wanted` has the settings and the digests of the data, as the model's file will give them.
    """

    def compare() -> list[str]:
        if (about := _about(folder, kind)) is None:
            return []
        earlier = _training_settings(about)
        if "corpus" in about:
            earlier["corpus_sha256"] = about["corpus"]["sha256"]
        return differences(_readable(earlier), _readable(wanted))

    def recognises(root: UPath) -> bool:
        return _FIRST_STAGE[kind] in names_in(root / FOLDER) or _about(root, kind) is not None

    described = Kind(
        f"{kind} model",
        [WEIGHTS],
        WEIGHTS,
        recognises,
        lists=lambda _: [WEIGHTS],
        partitioned=["*"],
    )
    return Output(folder, described, compare, overwrite)


def _about(folder: UPath, kind: str) -> Json | None:
    """None unless the folder holds a whole model of that kind."""
    if not (folder / WEIGHTS).is_file():
        return None
    try:
        with opened_model(folder, kind) as (about, _):
            return about
    except (TooNew, Unreachable):
        raise
    except InputError:
        return None


def _readable(settings: Json) -> Json:
    digests = {name: value for name, value in settings.items() if name.endswith("_sha256")}
    return {name: value for name, value in settings.items() if name not in digests} | {
        f"the digest of its {name.removesuffix('_sha256')}": str(value)[:12]
        for name, value in digests.items()
    }
