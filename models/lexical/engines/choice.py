"""Which engine a worker runs. torch is imported only where it may be needed."""

import os
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cuebank.errors import InputError
from cuebank.models.lexical.engines.base import Engine

if TYPE_CHECKING:
    from cuebank.models.lexical.engines.noise import Noise


def usable_gpus(engine: str) -> int:
    """How many GPUs of this process the engine could train on."""
    if engine == "cpu" or version("torch").endswith("+cpu"):
        return 0
    if engine != "torch" and not find_spec("triton"):
        return 0
    import torch

    return torch.cuda.device_count()


def choose_engine(engine: str, noise: "Noise", threads: int) -> Engine:
    device = "cuda" if usable_gpus(engine) else "cpu"
    if engine == "torch":
        from cuebank.models.lexical.engines.recipe import RecipeEngine

        return RecipeEngine(noise, device)
    if engine == "gpu" or device == "cuda":
        if device == "cpu" and not (find_spec("triton") and os.getenv("TRITON_INTERPRET") == "1"):
            raise InputError(
                "The gpu engine needs a GPU, a CUDA build of torch, and Triton "
                "(pip install '.[gpu]'). This worker lacks one of them. Use --engine cpu."
            )
        from cuebank.models.lexical.engines.gpu import GpuEngine

        return GpuEngine(noise, device)
    from cuebank.models.lexical.engines.cpu import CpuEngine

    return CpuEngine(noise, threads)
