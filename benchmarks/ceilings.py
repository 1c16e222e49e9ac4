"""What one core can do at best, and how much of that a hot path reaches."""

from collections.abc import Iterable, Sequence
from functools import partial

from benchmarks.harness import cpu_seconds, figure

ROUNDS = 20
SIDE = 1536  # of a square matrix
COPIED_BYTES = 2**29  # far more than any cache holds
# Of GPT-2: the weights of a layer's matrices, and of the output layer.
GPT2_LAYER, GPT2_OUTPUT = 12 * 768**2, 768 * 50_257


def distinct_prefixes(texts: Iterable[Sequence[int]]) -> int:
    """How many tokens a causal model must read."""
    return len({tuple(ids[: end + 1]) for ids in texts for end in range(len(ids))})


def against_products(seconds: float, multiplications: float, dtype: str = "float32") -> None:
    """The ceiling is the best of NumPy's and torch's products, each with its additions."""
    import numpy as np
    import torch

    from cuebank.models.language.linear import linear

    matrix = np.random.default_rng(0).random((SIDE, SIDE), dtype)
    tensor = torch.from_numpy(matrix)
    rivals = {"numpy": partial(np.dot, matrix, matrix.copy()), "torch": partial(tensor.mm, tensor)}
    if dtype == "float32":
        rivals["cuebank"] = partial(linear, tensor, tensor, None)
    rate = SIDE**3 / min(cpu_seconds(rivals, ROUNDS).values())
    _report(f"{2 * rate / 1e9:.0f} GFLOP/s in {dtype}", multiplications / rate, seconds)


def against_memory(seconds: float, moved: float) -> None:
    """The ceiling is a large copy, with what is read and what is written both counted."""
    import numpy as np

    source, copy = np.ones((2, COPIED_BYTES), np.uint8)
    rate = (
        2 * COPIED_BYTES / cpu_seconds({"copy": partial(np.copyto, copy, source)}, ROUNDS)["copy"]
    )
    _report(f"{rate / 1e9:.0f} GB/s of memory", moved / rate, seconds)


def _report(ceiling: str, least: float, taken: float) -> None:
    figure(f"share of the ceiling, {ceiling}", f"{100 * least / taken:.3g}%")
