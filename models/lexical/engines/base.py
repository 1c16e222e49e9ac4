"""What the engines share: the state that they train in place, and the pairs that they take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cuebank.models.lexical.settings import Training

Floats = NDArray[np.float32]
Rows = NDArray[np.int32]

GROUP = 8  # in the kernels, this many pairs share their negatives
LINE = 16  # float32 values in a cache line


@dataclass(frozen=True)
class Block:
    """Shuffled pairs, as rows of the state."""

    cues: Rows
    contexts: Rows
    rate: float
    random: np.random.Generator
    seen: int = 0  # how many pairs the state has been trained on before


Blocks = Sequence[Callable[[], Block]]  # fetched when needed, perhaps by several threads


class Engine(Protocol):
    name: str

    def train(self, state: Floats, blocks: Blocks) -> float:
        """Update `state` in place, and return the summed loss of the pairs as they were met."""


def state_shape(rows: int, training: Training) -> tuple[int, int, int]:
    """Planes, rows and width. The planes are the vectors, then Adam's two moments if it is used."""
    return 3 if training.adam else 1, rows, math.ceil(training.dimensions / LINE) * LINE


def state_bytes(rows: int, training: Training) -> int:
    return 4 * math.prod(state_shape(rows, training))


def empty_state(rows: int, training: Training) -> Floats:
    """Rows are padded and aligned to whole cache lines. The padding has no gradient and stays 0."""
    shape = state_shape(rows, training)
    size = math.prod(shape)
    memory = np.zeros(size + LINE, np.float32)
    first = -memory.ctypes.data // memory.itemsize % LINE
    return memory[first : first + size].reshape(shape)


def initial_state(words: int, rows: int, training: Training) -> Floats:
    """As in word2vec: small random words, and contexts of zero."""
    state, size = empty_state(rows, training), training.dimensions
    uniform = np.random.default_rng(training.seed).random((words, size), np.float32)
    state[0, :words, :size] = (uniform - 0.5) / size
    return state
