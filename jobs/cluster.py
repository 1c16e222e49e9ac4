"""Where partitions run: in this process, on a local Dask cluster, or on one that is joined.

No other module touches Dask. Only keys travel; workers read and write storage themselves.
"""

import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from importlib.machinery import ModuleSpec
from typing import Any, Self

from cuebank.errors import CuebankError, InputError
from cuebank.jobs.progress import counting, say
from cuebank.pipeline.stage import Batch, Needs

# Each worker spends some ten seconds importing libraries and loading a model.
SECONDS_THAT_REPAY_A_CLUSTER = 40
SECONDS_THAT_SHOW_PROGRESS = 4
SECONDS_TO_CONNECT = 10
MAX_LOCAL_WORKERS = 256
LOOPBACK = "127.0.0.1"
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Cluster:
    """A `Runner` that starts or joins workers when a stage first needs them, and keeps them."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        if workers is not None and not 0 <= workers <= MAX_LOCAL_WORKERS:
            raise InputError(f"--workers is {workers}; give 0 to {MAX_LOCAL_WORKERS}.")
        if workers is not None and scheduler is not None:
            raise InputError(
                "--workers starts a local cluster and --scheduler joins a running one. Give one."
            )
        self._workers, self._scheduler = workers, scheduler
        self._client: Any = None
        self._local_size = 0
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def __call__(self, batch: Batch, *, quiet: bool = False) -> None:
        if not batch.keys:
            return
        self._connect(batch)
        is_long = self._client is not None or batch.seconds > SECONDS_THAT_SHOW_PROGRESS
        total = batch.already_done + len(batch.keys)
        shown = counting(batch.stage, batch.already_done, total)
        with shown if is_long and not quiet else nullcontext(lambda: None) as advance:
            for _ in self._on_workers(batch) if self._client else map(batch.run, batch.keys):
                advance()

    def size(self, needs: Needs) -> int:
        """How many of the workers that were asked for, or joined, would take such work."""
        if self._scheduler is None:
            workers = self._workers or 1
            return min(workers, needs.local_gpus or workers)
        self._join(self._scheduler)
        self._client.wait_for_workers(1)
        return self._gpu_workers(needs) or len(self._client.nthreads())

    def _join(self, scheduler: str) -> None:
        if self._client is None:
            self._client = self._open.enter_context(_joined(scheduler))
            say(f"Joined {scheduler}. Dashboard: {self._client.dashboard_link}")
            if not self._client.nthreads():
                say("It has no workers yet. Waiting for one.")

    def _gpu_workers(self, needs: Needs) -> int:
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return sum(w["resources"].get("GPU", 0) >= 1 for w in workers) if needs.uses_gpu else 0

    def _connect(self, batch: Batch) -> None:
        if self._scheduler is not None:
            self._join(self._scheduler)
            return
        size = local_size(batch) if self._workers is None else self._workers
        if size > self._local_size:
            self._open.close()
            self._client = self._open.enter_context(_local(size, batch.needs.local_gpus))
            self._local_size = size
            say(f"Local workers: {size}. Dashboard: {self._client.dashboard_link}")

    def _on_workers(self, batch: Batch) -> Iterator[None]:
        from distributed import KilledWorker, as_completed

        # A resource that no worker has would be waited for without end.
        on_gpus = self._gpu_workers(batch.needs) > 0
        futures = self._client.map(
            batch.run,
            batch.keys,
            key=batch.stage,
            pure=False,
            resources={"GPU": 1} if on_gpus else None,
        )
        try:
            for future in as_completed(futures, loop=self._client.loop):
                yield future.result()
        except KilledWorker:
            raise CuebankError(
                f"Workers died again and again during {batch.stage}, most likely for lack of "
                "memory. Use fewer or larger workers; finished partitions are kept."
            ) from None
        finally:
            self._client.cancel(futures)


def local_size(batch: Batch) -> int:
    """How many workers the work repays and the machine can hold; 0 is this process."""
    if batch.seconds < SECONDS_THAT_REPAY_A_CLUSTER:
        return 0
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    fit_in_memory = int(0.8 * MEMORY_LIMIT / batch.needs.memory)
    repaid = int(2 * batch.seconds / SECONDS_THAT_REPAY_A_CLUSTER)
    size = min(batch.needs.local_gpus or CPU_COUNT, fit_in_memory, len(batch.keys), repaid)
    return size if size > 1 else 0


def worker_options(size: int, gpus: int, cores: int) -> list[dict[str, Any]]:
    """One task at a time for each worker, with a share of the cores and at most one GPU."""
    # Dask assigns no device: the resource is only a counter.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
    threads = dict.fromkeys(_THREAD_SETTINGS, str(max(1, cores // size)))
    return [
        {
            "nthreads": 1,
            "env": {**threads, "CUDA_VISIBLE_DEVICES": visible[number] if number < gpus else ""},
            "resources": {"GPU": 1} if number < gpus else {},
        }
        for number in range(size)
    ]


@contextmanager
def _joined(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot join a Dask scheduler at '{address}' ({error}). Give the address that "
            "`dask scheduler` printed, as in tcp://host:8786."
        ) from None
    with client:
        yield client


@contextmanager
def _local(size: int, gpus: int) -> Iterator[Any]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, Nanny, Scheduler, SpecCluster

    options = worker_options(size, gpus, CPU_COUNT)
    threads = {name: options[0]["env"][name] for name in _THREAD_SETTINGS}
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
    spec, settings = getattr(main, "__spec__", None), {n: os.getenv(n) for n in _THREAD_SETTINGS}
    main.__spec__ = ModuleSpec("__main__", None)  # multiprocessing never imports this name
    try:
        yield
    finally:
        main.__spec__ = spec
        for name, value in settings.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
