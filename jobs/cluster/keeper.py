"""A job's driver on one of the cluster's own machines, so that the client may leave.

A task starts it as a process and waits. If that machine dies, Dask gives the task to another, whose
driver goes on from the run folder. If only the scheduler dies, the process joins it again, unless
it shares a container with its worker, which leaves with the scheduler.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cuebank.errors import CuebankError
from cuebank.jobs.cluster.joined import JoinedPool
from cuebank.jobs.terminal import Terminal
from cuebank.storage.service.profiles import SchedulerProfile

RESTARTS = 3  # of a driver that was killed


@contextmanager
def kept_on_cluster(
    profile: SchedulerProfile, arguments: Sequence[str], run_folder: str
) -> Iterator[Callable[[], str | None]]:
    """Gives a function that returns the driver's final output, or None while it runs."""
    from distributed import fire_and_forget

    pool = JoinedPool(profile, Terminal())
    try:
        client = pool.join(needs_worker=True)
        pool.check(paths=[run_folder])
        group = {"CPU": 0} if any("CPU" in offer for offer in pool.offers()) else None
        arguments = [*arguments, *(f"--group={name}" for name in profile.groups)]
        future = client.submit(keep, arguments, pure=False, retries=RESTARTS, resources=group)
        fire_and_forget(future)  # it hides failures, but the driver writes them to the run folder
        yield lambda: str(future.exception() or future.result()) if future.done() else None
    finally:
        pool.close()


def keep(arguments: Sequence[str]) -> str:
    from distributed import get_worker, secede

    from cuebank.jobs.programs import CUEBANK

    worker = get_worker()
    secede()  # the worker's one thread is needed for partitions
    tls = worker.security.get_tls_config_for_role("worker")
    settings = {"CA_FILE": tls["ca_file"], "CLIENT__CERT": tls["cert"], "CLIENT__KEY": tls["key"]}
    certificates = {f"DASK_DISTRIBUTED__COMM__TLS__{k}": v for k, v in settings.items() if v}
    with tempfile.TemporaryFile() as messages:  # not a pipe, which would close with the worker
        ended = subprocess.run(
            [*CUEBANK, *arguments, "--scheduler", worker.scheduler.address],
            stdin=subprocess.DEVNULL,
            stdout=messages,
            stderr=messages,
            env=os.environ | certificates,
            start_new_session=True,
            check=False,
        )
        if ended.returncode < 0:
            raise CuebankError(f"The driver was killed by signal {-ended.returncode}.")
        messages.seek(max(0, messages.tell() - 2000))
        return messages.read().decode(errors="replace")
