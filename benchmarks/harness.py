"""How benchmarks measure and report."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "TOKENIZERS_PARALLELISM": "false",
}
PUBLIC_DATA = Path(os.getenv("CUEBANK_DATA", Path(__file__).parents[2] / "shared" / "data"))


def describe_machine() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = named[1] if named else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def use_one_core() -> None:
    """Pin this process and its children. Call it before any library starts threads."""
    os.environ.update(ONE_THREAD, CUDA_VISIBLE_DEVICES="")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def cpu_seconds(rivals: Mapping[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    """Each rival's best CPU time. They take turns, so that a busy spell slows all alike."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, work in rivals.items():
            start = time.process_time()
            work()
            best[name] = min(best[name], time.process_time() - start)
    return best


def peak_megabytes(arguments: Sequence[object]) -> float:
    """The peak resident memory of one `cuebank` command."""
    command = [sys.executable, "-m", "cuebank", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(messages)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def figure(name: str, value: str) -> None:
    print(f"  {name:<52}{value}", flush=True)


def quantity(name: str, value: float, unit: str = "x") -> None:
    figure(name, f"{value:.2f}{unit}")
