"""Starting a job's driver where it will outlive the terminal."""

import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from upath import UPath

from cuebank.errors import CuebankError, InputError
from cuebank.jobs.programs import CUEBANK, call
from cuebank.jobs.service.watch import claim
from cuebank.storage.files import Json
from cuebank.storage.formats import timestamp
from cuebank.storage.remote import without_secrets
from cuebank.storage.service import profiles
from cuebank.storage.service.attempts import Attempts, Order
from cuebank.storage.service.registry import JOBS, identify

SECONDS_BETWEEN_LOOKS = 0.3


def launch(order: Order, root: UPath, *, replaces_queued: bool = False) -> None:
    """Returns once the job has passed its checks, or is in the cluster's queue."""
    profile, attempts = profiles.find_profile(order.workers, order.scheduler), Attempts(root)
    if isinstance(profile, profiles.SlurmProfile | profiles.KubernetesProfile):
        _check_before_queueing(order, root, profile)
    status: Json = {"name": order.name, "state": "queued", "started": timestamp()}
    status |= {"driver": None, "stages": []}
    queued = claim(attempts, status, replaces_queued)
    arguments = ["drive", str(root), str(queued)]
    try:
        attempts.write_order(queued, order)
        JOBS.add(root)
        if isinstance(profile, profiles.SlurmProfile):
            _queue_on_slurm(profile, arguments, identify(root))
        elif isinstance(profile, profiles.KubernetesProfile):
            from cuebank.jobs.service.kubernetes import start_job

            start_job(profile, arguments, f"{identify(root)}-{queued}")
        else:
            with _started(profile, arguments, root) as final_output:
                _await_checks(attempts, queued, final_output)
    except CuebankError as error:
        attempts.write(queued, status | {"order": queued, "state": "failed", "error": str(error)})
        raise


def _check_before_queueing(
    order: Order, root: UPath, profile: profiles.SlurmProfile | profiles.KubernetesProfile
) -> None:
    """The driver may not start for hours, so its checks are also made here."""
    from cuebank.jobs.built_in import as_in_a_new_process
    from cuebank.jobs.cluster.slurm import SlurmPool
    from cuebank.jobs.service.checks import check_cluster, check_steps
    from cuebank.jobs.service.kubernetes import check_reach
    from cuebank.jobs.service.planning import plan_steps
    from cuebank.jobs.terminal import Terminal

    job = plan_steps(order, root)
    if isinstance(profile, profiles.SlurmProfile):
        check_cluster(job, SlurmPool(profile, Terminal()))
    else:
        check_reach(profile, job, order, root)
    with as_in_a_new_process():
        check_steps(job, root)


def _queue_on_slurm(profile: profiles.SlurmProfile, arguments: list[str], name: str) -> None:
    from cuebank.jobs.cluster.slurm import made_folder, sbatch_options

    log = made_folder(profile) / f"{name}-%j.log"
    options = [f"--job-name={name}", f"--output={log}", "--requeue"]
    lines = ["#!/usr/bin/env bash", *profile.setup, f"exec {shlex.join([*CUEBANK, *arguments])}\n"]
    command = ["sbatch", *options, *sbatch_options(profile, profile.driver)]
    call(command, "\n".join(lines), failure="SLURM did not take the job")


@contextmanager
def _started(
    profile: profiles.LocalProfile | profiles.SchedulerProfile, arguments: list[str], root: UPath
) -> Iterator[Callable[[], str | None]]:
    """Gives a function that returns the driver's final output, or None while it runs."""
    if isinstance(profile, profiles.SchedulerProfile):
        from cuebank.jobs.cluster.keeper import kept_on_cluster

        with kept_on_cluster(profile, arguments, str(root)) as final_output:
            yield final_output
        return
    messages = JOBS.file(identify(root), ".log")  # for a crash that the run folder cannot hold
    with messages.open("wb") as stream:
        process = subprocess.Popen(
            [*CUEBANK, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    yield lambda: None if process.poll() is None else messages.read_text(errors="replace")[-2000:]


def _await_checks(attempts: Attempts, queued: int, final_output: Callable[[], str | None]) -> None:
    while True:
        said, status = final_output(), attempts.current()
        if status["order"] != queued:
            raise CuebankError(f"The job in {attempts.run} was started again from elsewhere.")
        if status["state"] == "failed":
            raise InputError(status["error"])
        if status["state"] in ("running", "finished", "cancelled"):
            return
        if said is not None:
            raise CuebankError(f"The job's driver did not start. {without_secrets(said).strip()}")
        time.sleep(SECONDS_BETWEEN_LOOKS)
