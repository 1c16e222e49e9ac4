"""Arrays that one stage of training leaves for the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError
from upath import UPath

from cuebank.errors import CuebankError
from cuebank.storage.files import Stamp, write_bytes
from cuebank.storage.formats import Format

STATE = Format("cuebank-training-state", 1)


def write_arrays(file: UPath, **arrays: NDArray[Any]) -> Stamp:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return write_bytes(file, safetensors.numpy.save(contiguous, STATE.metadata))


def read_arrays(file: UPath) -> dict[str, NDArray[Any]]:
    with working_file(file):
        return safetensors.numpy.load(file.read_bytes())


@contextmanager
def working_file(file: UPath) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException, SafetensorError) as error:
        raise CuebankError(
            f"Cannot read {file}, which training wrote ({error}). If no other run is using that "
            "folder, delete the file and run the command again."
        ) from None
