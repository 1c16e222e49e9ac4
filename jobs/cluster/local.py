"""Workers on this machine, as many as were asked for or as the work repays."""

import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

from cuebank.jobs.cluster.pool import LOOPBACK, THREAD_SETTINGS, Pool, Resources
from cuebank.models.gpu import SHARERS, count_gpus, present_gpus
from cuebank.pipeline.plan import Log
from cuebank.pipeline.stage import Batch, Needs

# Each worker spends some ten seconds importing libraries and loading a model.
SECONDS_THAT_REPAY_A_CLUSTER = 40
GPU_GAIN = 10  # roughly, of a worker that has a GPU over one that has not


class LocalPool(Pool):
    def __init__(self, workers: int | None, log: Log) -> None:
        super().__init__(log)
        self._asked_for, self._size, self._gpu_workers = workers, 0, 0

    def offers(self) -> list[Resources]:
        return [{"CPU": 1, "GPU": min(self._gpu_workers, 1)}]

    def check(self, asked: Mapping[str, Resources] = {}, paths: Collection[str] = ()) -> None:
        if any("GPU" in wanted for wanted in asked.values()):
            self._gpu_workers = count_gpus()
        super().check(asked)

    def size(self, needs: Needs, asked: Resources) -> int:
        workers = self._asked_for or 1
        return min(workers, needs.gpu_workers or workers)

    def takes(self, batch: Batch, asked: Resources) -> bool:
        with self._lock:
            size = local_size(batch, self.commands) if self._asked_for is None else self._asked_for
            on_gpus = batch.needs.gpu_workers or self._gpu_workers
            is_unsuited = min(on_gpus, self._size) != min(self._gpu_workers, self._size)
            if (size > self._size or is_unsuited) and not self._batches:
                self.close()
                self._size, self._gpu_workers = max(size, self._size), on_gpus
                self._client = self._open.enter_context(_local(self._size, on_gpus))
                link = self._client.dashboard_link
                self._log.say(f"Local workers: {self._size}. Dashboard: {link}")
            return self._client is not None

    def _tend(self, wanted: Resources) -> None:
        """They are copies of this process, and their nannies restart them."""

    def _task(self, batch: Batch) -> Callable[[str], None]:
        return batch.run

    def _request(self, needs: Needs, asked: Resources) -> Resources:
        """A worker with a GPU takes other work too, since one machine has few to spare."""
        return {"GPU": 1} if self._gpu_workers and (needs.uses_gpu or "GPU" in asked) else {}


def local_size(batch: Batch, commands: int = 1) -> int:
    """How many workers the work repays and the machine can hold; 0 is this process."""
    needs = batch.needs
    is_on_gpus = needs.uses_gpu and needs.gpu_workers > 0
    seconds = batch.seconds / GPU_GAIN if is_on_gpus else batch.seconds
    if seconds < SECONDS_THAT_REPAY_A_CLUSTER:
        return 0
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    fit_in_memory = int(0.8 * MEMORY_LIMIT / needs.memory)
    repaid = min(len(batch.keys), int(2 * seconds / SECONDS_THAT_REPAY_A_CLUSTER))
    cores = min(CPU_COUNT, needs.gpu_workers) if is_on_gpus else CPU_COUNT
    size = min(cores, fit_in_memory, repaid * commands)
    return size if size > 1 else 0


def worker_options(size: int, on_gpus: int, cores: int) -> list[dict[str, Any]]:
    """One task at a time for each worker, with a share of the cores and at most one GPU."""
    # Dask assigns no device: the resource is only a counter.
    gpus = present_gpus() if on_gpus else 0
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
    devices = [visible[number % gpus] if number < on_gpus else "" for number in range(size)]
    threads = dict.fromkeys(THREAD_SETTINGS, str(max(1, cores // size)))
    return [
        {
            "nthreads": 1,
            "env": {**threads, "CUDA_VISIBLE_DEVICES": device, SHARERS: str(devices.count(device))},
            "resources": {"GPU": 1} if device else {},
        }
        for device in devices
    ]


@contextmanager
def _local(size: int, on_gpus: int) -> Iterator[Any]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, Nanny, Scheduler, SpecCluster

    options = worker_options(size, on_gpus, CPU_COUNT)
    threads = {name: options[0]["env"][name] for name in THREAD_SETTINGS}
    with ExitStack() as stack:
        stack.enter_context(_spawning_safely())
        stack.enter_context(dask.config.set({"distributed.nanny.pre-spawn-environ": threads}))
        common = {
            "host": LOOPBACK,
            "dashboard_address": f"{LOOPBACK}:0",
            "memory_limit": 0,  # nothing is held in Dask's memory, so there is nothing to spill
            "silence_logs": logging.CRITICAL,
            "local_directory": stack.enter_context(tempfile.TemporaryDirectory()),
        }
        scheduler = {"host": LOOPBACK, "dashboard": True, "dashboard_address": f"{LOOPBACK}:0"}
        with warnings.catch_warnings(action="ignore"):
            cluster = SpecCluster(
                workers={n: {"cls": Nanny, "options": common | o} for n, o in enumerate(options)},
                scheduler={"cls": Scheduler, "options": scheduler},
                silence_logs=logging.CRITICAL,
            )
        stack.enter_context(cluster)
        yield stack.enter_context(Client(cluster, set_as_default=False))


@contextmanager
def _spawning_safely() -> Iterator[None]:
    """Keep workers from running the user's script again, and Dask from changing our environment."""
    main = sys.modules["__main__"]
    spec, settings = getattr(main, "__spec__", None), {n: os.getenv(n) for n in THREAD_SETTINGS}
    main.__spec__ = ModuleSpec("__main__", None)  # multiprocessing never imports this name
    try:
        yield
    finally:
        main.__spec__ = spec
        for name, value in settings.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
