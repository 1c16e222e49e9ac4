"""Vectors in word2vec's text format: a line of sizes, then a name and its numbers on each line."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import write_bytes


def write_word2vec(file: UPath, names: Sequence[str], vectors: NDArray[np.float32]) -> None:
    """The format splits at white space, so any within a name becomes an underscore."""
    if file.is_dir() or file.suffix.lower() not in (".txt", ".vec"):
        raise InputError(f"Cannot write {file}: name a file that ends in .txt or .vec.")
    layout = "%s" + " %.9g" * vectors.shape[1] + "\n"  # nine digits give a float32 back exactly
    lines = [f"{len(names)} {vectors.shape[1]}\n".encode()]
    for name, vector in zip(names, vectors, strict=True):
        lines.append((layout % (re.sub(r"\s", "_", name), *vector.tolist())).encode())
    write_bytes(file, b"".join(lines))
