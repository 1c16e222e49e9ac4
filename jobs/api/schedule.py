"""`cuebank.schedule`, `list_schedules`, `unschedule` and `fire`."""

import os
from typing import Any

import pandas as pd

from cuebank.errors import warn_caller
from cuebank.jobs.api.calls import documented
from cuebank.jobs.built_in import as_in_a_new_process
from cuebank.jobs.job_files import is_bundled, job_file, run_folder
from cuebank.jobs.orders import read_order
from cuebank.jobs.service import firing, kubernetes, schedules
from cuebank.jobs.service.checks import check_steps
from cuebank.jobs.service.cron import in_words, read_cron
from cuebank.jobs.service.driver import drive
from cuebank.jobs.service.planning import plan_steps
from cuebank.jobs.service.watch import Watch
from cuebank.jobs.settings import FireSettings, ScheduleSettings
from cuebank.storage.files import Json, Location, is_local, locate
from cuebank.storage.service import profiles
from cuebank.storage.service.history import History
from cuebank.storage.service.registry import SCHEDULES, identify

_LISTED = ["id", "every", "via", "job", "run", "index", "then"]


@documented(ScheduleSettings)
def schedule(
    job: Location,
    every: str = "daily",
    *,
    via: str | None = None,
    then: str | None = None,
    output: Location | None = None,
    data: Location | None = None,
    dry_run: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """Have the system's timer run a job again and again. A run folder has one schedule.

    Returns
    -------
    The schedule's `id`, its times `in_words`, the `index` of its reports, and under `installs` the
    text that the timer is given.

    Examples
    --------
    >>> made = schedule("study.toml", "30 2 * * mon-fri")  # doctest: +SKIP
    """
    settings = ScheduleSettings.of(locals())
    cron, profile = read_cron(every), profiles.find_profile(workers, scheduler)
    via = schedules.timer_for(profile, via)
    order, root = read_order(settings)
    steps, name = plan_steps(order, root), identify(root)
    with as_in_a_new_process():
        check_steps(steps, root)
    file = str(job) if is_bundled(job) else str(job_file(job))
    options = {"output": root, "data": data and locate(data), "then": then}
    entry = {"every": cron, "via": via, "job": file, "then": then, "scheduler": scheduler}

    if isinstance(profile, profiles.KubernetesProfile):
        kubernetes.check_reach(profile, steps, order, root)
        if not is_bundled(job):
            kubernetes.check_shared(file)
        prepared = schedules.as_cron_job(profile, _arguments(file, options), name, cron)
    else:
        arguments = _arguments(file, options | {"workers": workers, "scheduler": scheduler})
        prepared = schedules.as_timer(profile, via, arguments, name, cron)
        if not is_local(root) and os.getenv("AWS_SECRET_ACCESS_KEY"):
            warn_caller(
                "A timer does not get this shell's credentials. Put them in ~/.aws/credentials."
            )
    if not dry_run:
        if name in SCHEDULES.names() and SCHEDULES.read(name)["via"] != via:
            unschedule(name)
        prepared.install()
        SCHEDULES.add(root, entry)
    described = _described(name, {"run": str(root), **entry})
    return pd.Series(described | {"installs": prepared.text}, dtype=object)


def list_schedules() -> pd.DataFrame:
    """List the schedules that were set from this account.

    Returns
    -------
    A row for each schedule, with its id, its timer, its job and its run folder.

    Examples
    --------
    >>> schedules = list_schedules()  # doctest: +SKIP
    """
    rows = [_described(name, SCHEDULES.read(name)) for name in SCHEDULES.names()]
    return pd.DataFrame(rows, columns=[*_LISTED, "in_words"])


def unschedule(name: str) -> None:
    """Remove a schedule. Its run folder and its history stay.

    Parameters
    ----------
    name
        The schedule's id, as `list_schedules` gives it.

    Returns
    -------
    Nothing.

    Examples
    --------
    >>> unschedule("study-3fa2c1")  # doctest: +SKIP
    """
    schedules.remove(name)


@documented(FireSettings)
def fire(
    job: Location,
    *,
    then: str | None = None,
    output: Location | None = None,
    data: Location | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """Do now what a schedule does each time: run the job, and keep a dated copy of its report.

    Returns
    -------
    The outcome, since a failure is not raised. `state` is finished, failed, or skipped if the last
    firing still runs.

    Examples
    --------
    >>> state = fire("study.toml")["state"]  # doctest: +SKIP
    """
    settings = FireSettings.of(locals())
    root = run_folder(job, output)

    def work() -> None:
        order, _ = read_order(settings)
        watch = Watch(root, order)
        watch.claim()  # before the checks, so that `status` also shows a firing that fails them
        drive(order, root, watch=watch)

    return pd.Series(firing.fire(root, work, then), dtype=object)


def _arguments(job: str, options: Json) -> list[str]:
    return ["fire", job, *(f"--{name}={v}" for name, v in options.items() if v is not None)]


def _described(name: str, entry: Json) -> Json:
    index = str(History(locate(entry["run"])).index)
    record = {"id": name, **entry, "index": index}
    return {key: record[key] for key in _LISTED} | {"in_words": in_words(entry["every"])}
