"""Whether this process can really use its GPU. Being present is not enough.

A driver may be too old, the card unsupported by this build of PyTorch, or its memory full.
"""

import os
import sys
import warnings
from collections.abc import Callable
from functools import cache
from importlib.metadata import version

DEVICE = "cuda"
ROOM_TO_WORK = 4e9  # bytes that a worker needs on a GPU besides its models
SHARERS = "CUEBANK_GPU_SHARERS"  # the variable that says how many workers are on this one's GPU


def present_gpus() -> int:
    """How many GPUs the driver lists. torch is slow to import, so it is asked only if it may."""
    if "torch" not in sys.modules and (sys.platform == "darwin" or "+cpu" in version("torch")):
        return 0
    import torch

    with warnings.catch_warnings(action="ignore"):  # a bad driver is reported by the check
        return torch.cuda.device_count()


def count_gpus() -> int:
    """How many GPUs work can be planned for. Only the first is tried: each worker tries its own."""
    present = present_gpus()
    if present and (fault := torch_fault()):
        announce_cpu("The GPU is not used", fault)
        return 0
    return present


def count_gpu_workers(memory: float) -> int:
    """How many workers have room on the GPUs, if each one's models take so many bytes.

    Several may share a GPU, so that one can use it while another runs Python.
    """
    gpus = count_gpus()
    return gpus * max(1, int(_free_at_first() / (memory + ROOM_TO_WORK))) if gpus else 0


def describe_gpu() -> str:
    import torch

    name = torch.cuda.get_device_name(DEVICE)
    return f"{name}, the first of {present_gpus()}, with {free_bytes() / 1e9:.1f} GB free"


def free_bytes() -> int:
    """What this process could still use of its share, counting what PyTorch holds in reserve."""
    import torch

    (free, total), used = torch.cuda.mem_get_info(DEVICE), torch.cuda.memory_allocated(DEVICE)
    share = total // int(os.getenv(SHARERS, "1"))
    return max(0, min(free + torch.cuda.memory_reserved(DEVICE), share) - used)


@cache  # or a job's own workers would count against its later stages
def _free_at_first() -> int:
    return free_bytes()


@cache
def torch_fault() -> str | None:
    """Why PyTorch cannot compute on the GPU, or None if it can."""
    return fault_of(_matrix_product_agrees)


def fault_of(agrees_with_cpu: Callable[[], bool]) -> str | None:
    """Run a check, and say in one line how it failed, if it did."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return None if agrees_with_cpu() else "its results differ from those of the CPU"
    except Exception as error:  # drivers and compilers raise errors of every kind
        first_line = str(error).strip().partition("\n")[0].rstrip(".")
        return f"a trial on it failed ({type(error).__name__}: {first_line})"


@cache  # so that each is said once
def announce_cpu(consequence: str, fault: str) -> None:
    print(f"{consequence}, because {fault}. The CPU does the work instead.", file=sys.stderr)


def _matrix_product_agrees() -> bool:
    import torch

    # Small whole numbers, whose products are exact at any precision that a GPU may choose.
    matrix = torch.randint(-4, 5, (64, 64), generator=torch.Generator().manual_seed(0)).float()
    on_gpu = matrix.to(DEVICE)
    return torch.equal((on_gpu @ on_gpu).relu().cpu(), (matrix @ matrix).relu())
