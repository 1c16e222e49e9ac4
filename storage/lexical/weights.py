"""The tensors of a lexical model's file.

words, contexts             the names of the rows, as a JSON list in UTF-8 bytes
word_counts, context_counts
word_vectors, context_vectors   float32, float16 or int8
word_scales, context_scales     with int8 only: what each row is to be multiplied by
"""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from cuebank.storage.files import Json
from cuebank.storage.weights import Tensors, opened_model, write_model

Precision = Literal["float32", "float16", "int8"]


class Embedding(NamedTuple):
    names: Sequence[str]
    vectors: NDArray[np.float32]
    counts: NDArray[np.int64]


def write_weights(
    file: UPath, words: Embedding, contexts: Embedding, about: Json, precision: Precision
) -> None:
    tensors: dict[str, NDArray[Any]] = {}
    for side, (names, vectors, counts) in (("word", words), ("context", contexts)):
        listed = json.dumps(list(names), ensure_ascii=False, separators=(",", ":"))
        tensors[f"{side}s"] = np.frombuffer(listed.encode(), np.uint8)
        tensors[f"{side}_counts"] = np.ascontiguousarray(counts, np.int64)
        if precision == "int8":
            scales = np.maximum(np.abs(vectors).max(axis=1), 1e-30) / np.float32(127)
            tensors[f"{side}_scales"] = scales
            vectors = np.rint(vectors / scales[:, None])
        tensors[f"{side}_vectors"] = np.ascontiguousarray(vectors, precision)
    write_model(file, "lexical", about, tensors)


def int8_row_bytes(names: Sequence[str], dimensions: int) -> NDArray[np.int64]:
    """What each row adds to the file: its name in JSON, its count, its scale and its vector."""
    spelt = [len(json.dumps(name, ensure_ascii=False).encode()) + 1 for name in names]
    return np.array(spelt, np.int64) + 8 + 4 + dimensions


def read_weights(path: UPath) -> tuple[Embedding, Embedding, Json]:
    with opened_model(path, "lexical") as (about, tensors):
        return _embedding(tensors, "word"), _embedding(tensors, "context"), about


def _embedding(tensors: Tensors, side: str) -> Embedding:
    names, counts = json.loads(tensors[f"{side}s"].tobytes()), tensors[f"{side}_counts"]
    stored = tensors[f"{side}_vectors"]
    vectors = stored.astype(np.float32, copy=False)
    if stored.dtype == np.int8:
        vectors *= tensors[f"{side}_scales"][:, None]
    if vectors.ndim != 2 or not len(names) == len(counts) == len(vectors):
        raise ValueError("the tensors disagree")
    return Embedding(names, vectors, counts)
