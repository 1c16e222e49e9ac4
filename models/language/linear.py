"""Linear layers in float32, by whichever of PyTorch's two libraries is faster on this processor."""

import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import Parameter, functional

CLEAR_GAIN = 1.25  # so that noise in the timing does not decide


@contextmanager
def exact_inference() -> Iterator[None]:
    """In true float32, even if the user's program has let PyTorch round its matrix products."""
    backends: Any = torch.backends  # their types lack mkldnn.matmul
    libraries = (backends.cuda.matmul, backends.mkldnn.matmul)
    before = [library.fp32_precision for library in libraries]
    for library in libraries:
        library.fp32_precision = "ieee"
    try:
        with torch.inference_mode():
            yield
    finally:
        for library, precision in zip(libraries, before, strict=True):
            library.fp32_precision = precision


def linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if states.is_cpu and len(states) and not torch.is_autocast_enabled("cpu") and prefers_onednn():
        return _by_onednn(states, weight, bias)
    return functional.linear(states, weight, bias)


class Linear(torch.nn.Linear):
    """Stands in for a model's own layer, whose parameters it takes over."""

    def __init__(self, weight: Parameter, bias: Parameter) -> None:
        super().__init__(weight.shape[1], weight.shape[0], device="meta")
        self.weight, self.bias = weight, bias

    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)


def transposed_in_place(weight: Tensor) -> Parameter:
    """oneDNN needs a row for each output, and a copy would double the model's memory."""
    rows = weight.detach().T.clone(memory_format=torch.contiguous_format)
    return Parameter(weight.detach().view(rows.shape).copy_(rows))


@cache
def prefers_onednn() -> bool:
    """It is twice as fast as the default on some processors, and slower on others."""
    if not torch.backends.mkldnn.is_available():
        return False
    states, weight = torch.ones(128, 768), torch.ones(768, 768)

    def seconds(product: Callable[[Tensor, Tensor, None], Tensor]) -> float:
        timer = timeit.Timer(lambda: product(states, weight, None))
        return min(timer.repeat(repeat=12, number=1))

    return CLEAR_GAIN * seconds(_by_onednn) < seconds(functional.linear)


def _by_onednn(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return functional.linear(states.to_mkldnn(), weight, bias).to_dense()
