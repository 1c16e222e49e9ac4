"""`cuebank.submit`, `list_jobs`, `status`, `logs`, `cancel` and `resume`."""

from dataclasses import replace
from typing import Any

import pandas as pd

from cuebank.jobs.api.calls import documented
from cuebank.jobs.orders import order_to_resume, read_order
from cuebank.jobs.service import status as state
from cuebank.jobs.service.launch import launch
from cuebank.jobs.settings import (
    CancelSettings,
    JobsSettings,
    LogsSettings,
    ResumeSettings,
    StatusSettings,
    SubmitSettings,
)
from cuebank.storage.files import Json, Location

_LISTED = ["id", "name", "state", "started", "seconds_left", "run", "error"]


@documented(SubmitSettings)
def submit(
    job: Location,
    *,
    output: Location | None = None,
    data: Location | None = None,
    seed: int | None = None,
    wait: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """Start a job that goes on after this process has ended.

    The call returns once the job has passed its checks, or is in the cluster's queue.

    Returns
    -------
    The job's status, as `status` gives it.

    Examples
    --------
    >>> job = submit("study.toml", scheduler="lab")  # doctest: +SKIP
    """
    order, root = read_order(SubmitSettings.of(locals()))
    launch(order, root)
    return status(root, wait=wait)


@documented(ResumeSettings)
def resume(
    job: Location, *, wait: bool = False, workers: int | None = None, scheduler: str | None = None
) -> "pd.Series[Any]":
    """Submit a stopped job again, on the same cluster unless another is named.

    Returns
    -------
    The job's status, as `status` gives it.

    Examples
    --------
    >>> job = resume("runs/study", wait=True)  # doctest: +SKIP
    """
    attempts = state.find_job(job)
    order = order_to_resume(attempts)
    if workers is not None or scheduler is not None:
        order = replace(order, workers=workers, scheduler=scheduler)
    launch(order, attempts.run, replaces_queued=True)
    return status(attempts.run, wait=wait)


@documented(StatusSettings)
def status(job: Location, *, wait: bool = False) -> "pd.Series[Any]":
    """Say how far a job is.

    Returns
    -------
    The job's `state`, its `stages`, the `seconds_left`, and the `error` if it failed.

    Examples
    --------
    >>> state = status("runs/study")["state"]  # doctest: +SKIP
    """
    attempts = state.find_job(job)
    return _series(state.await_end(attempts) if wait else state.describe(attempts))


@documented(JobsSettings)
def list_jobs(folder: Location | None = None) -> pd.DataFrame:
    """List the jobs that were submitted from this account.

    Returns
    -------
    A row for each job, with its id, its state and its run folder.

    Examples
    --------
    >>> jobs = list_jobs("s3://lab/runs")  # doctest: +SKIP
    """
    return pd.DataFrame(state.describe_all(folder), columns=_LISTED)


@documented(LogsSettings)
def logs(job: Location) -> pd.DataFrame:
    """Read the messages of a job.

    Returns
    -------
    A row for each message, with `time` and `message`.

    Examples
    --------
    >>> messages = logs("runs/study")  # doctest: +SKIP
    """
    return pd.DataFrame(state.log_entries(state.find_job(job)), columns=["time", "message"])


@documented(CancelSettings)
def cancel(job: Location) -> "pd.Series[Any]":
    """Stop a job, on whichever machine it runs. Finished partitions are kept for `resume`.

    Returns
    -------
    The job's status, as `status` gives it.

    Examples
    --------
    >>> job = cancel("runs/study")  # doctest: +SKIP
    """
    return _series(state.cancel_job(state.find_job(job)))


def _series(job: Json) -> "pd.Series[Any]":
    return pd.Series(job, dtype=object)
