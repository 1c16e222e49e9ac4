"""A lexical model as one safetensors file.

    about                       a versioned JSON document, as UTF-8 bytes
    words, contexts             the names of the rows, as a JSON list in UTF-8 bytes
    word_counts, context_counts
    word_vectors, context_vectors   float32, float16 or int8
    word_scales, context_scales     with int8 only: what each row is to be multiplied by
"""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Format, Json, read_bytes, write_bytes

LEXICAL = Format("cuebank-lexical", 1)
WEIGHTS = "model.safetensors"

Precision = Literal["float32", "float16", "int8"]


class Embedding(NamedTuple):
    names: Sequence[str]
    vectors: NDArray[np.float32]
    counts: NDArray[np.int64]


def write_weights(
    file: UPath, words: Embedding, contexts: Embedding, about: Json, precision: Precision
) -> None:
    tensors: dict[str, NDArray[Any]] = {"about": np.frombuffer(LEXICAL.dumps(about), np.uint8)}
    for side, (names, vectors, counts) in (("word", words), ("context", contexts)):
        listed = json.dumps(list(names), ensure_ascii=False, separators=(",", ":"))
        tensors[f"{side}s"] = np.frombuffer(listed.encode(), np.uint8)
        tensors[f"{side}_counts"] = np.ascontiguousarray(counts, np.int64)
        if precision == "int8":
            scales = np.maximum(np.abs(vectors).max(axis=1), 1e-30) / np.float32(127)
            tensors[f"{side}_scales"] = scales
            vectors = np.rint(vectors / scales[:, None])
        tensors[f"{side}_vectors"] = np.ascontiguousarray(vectors, precision)
    write_bytes(file, safetensors.numpy.save(tensors))


def read_weights(path: UPath) -> tuple[Embedding, Embedding, Json]:
    """`path` is the file, or the folder that training wrote."""
    file = path / WEIGHTS if path.is_dir() else path
    if not file.exists():
        raise InputError(
            f"There is no lexical model at {path}. Make one with `cuebank train lexical`, or run "
            "that command again if it did not finish."
        )
    content = read_bytes(file)
    try:
        tensors = safetensors.numpy.load(content)
        about = LEXICAL.unstamp(json.loads(tensors["about"].tobytes()), file)
        return _embedding(tensors, "word"), _embedding(tensors, "context"), about
    except InputError:
        raise
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise InputError(f"{file} is damaged, or is not a lexical model of cuebank's.") from None


def _embedding(tensors: dict[str, NDArray[Any]], side: str) -> Embedding:
    names, counts = json.loads(tensors[f"{side}s"].tobytes()), tensors[f"{side}_counts"]
    stored = tensors[f"{side}_vectors"]
    vectors = stored.astype(np.float32, copy=False)
    if stored.dtype == np.int8:
        vectors *= tensors[f"{side}_scales"][:, None]
    if vectors.ndim != 2 or not len(names) == len(counts) == len(vectors):
        raise ValueError("the tensors disagree")
    return Embedding(names, vectors, counts)
