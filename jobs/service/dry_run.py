"""What each stage of a job would do, and how much it would store."""

from contextlib import closing
from glob import has_magic

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, warn_caller
from cuebank.jobs.cluster.runner import pool_of
from cuebank.jobs.service.checks import check_cluster, check_step, in_job_terms, prepare_step
from cuebank.jobs.service.planning import plan_steps
from cuebank.jobs.service.steps import JobSteps, Step, is_below
from cuebank.jobs.terminal import Terminal
from cuebank.pipeline.stage import pending_tasks
from cuebank.storage.files import Json, locate, sizes_under
from cuebank.storage.inventory import is_made
from cuebank.storage.service import profiles
from cuebank.storage.service.attempts import Attempts, Order
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.workspace import FOLDER

COLUMNS = ["stage", "command", "state", "next", "partitions", "done", "seconds", "bytes", "output"]


def work_left(order: Order, root: UPath, frame: pd.DataFrame | None = None) -> pd.DataFrame:
    job = plan_steps(order, root, frame)
    profile = profiles.find_profile(order.workers, order.scheduler)
    if not isinstance(profile, profiles.KubernetesProfile):
        with closing(pool_of(profile, Terminal())) as pool:
            check_cluster(job, pool)
    if job.is_chain:
        StagesFolder(root).check_destination()
    last_run = (Attempts(root).latest() or {}).get("stages", [])
    finished = {stage["stage"]: stage.get("fingerprint") for stage in last_run}
    rows: dict[str, Json] = {}
    fingerprints: dict[str, str] = {}
    for step in job.steps:
        fingerprints[step.name] = job.fingerprint(step, fingerprints)
        if waits := [name for name in step.after if rows[name]["state"] != "done"]:
            check_step(step, job)
            found: Json = {"state": "waits", "next": f"after {', '.join(waits)}"}
        else:
            found = _state(step, job, finished.get(step.name) == fingerprints[step.name])
        if found["state"] != "done" and found.get("bytes") is None:
            found["bytes"] = _estimate(step, job, rows)
        about = {"stage": step.name, "command": step.command.name, "output": str(step.output)}
        rows[step.name] = about | found
    counts = dict.fromkeys(("partitions", "done", "bytes"), "Int64")
    return pd.DataFrame(rows.values(), columns=COLUMNS).astype(counts)


def _state(step: Step, job: JobSteps, is_unchanged: bool) -> Json:
    """`is_unchanged` says that the last run finished it with these settings and inputs."""
    try:
        plan, warnings = prepare_step(step)
    except InputError as error:
        raise in_job_terms(error, step, job) from None
    for warning in warnings:
        warn_caller(step.reworded(warning))
    for stage in plan.first_stages():
        if pending := pending_tasks(stage):
            total = len({task.key for task in stage.tasks})
            return {
                "state": "would run",
                "next": stage.name,
                "partitions": total,
                "done": total - len(pending),
                "seconds": sum(task.seconds for task in pending),
                "bytes": stage.size and stage.size * len(pending) // total,
            }
    if is_unchanged and is_made(step.output):
        return {"state": "done", "bytes": 0}
    return {"state": "would run"}


def _estimate(step: Step, job: JobSteps, rows: dict[str, Json]) -> int:
    """A rule of thumb from the size of the main input, for a stage whose plan cannot say."""
    main = next(iter(step.command.settings.options()))
    read = [named.path for named in step.inputs() if named.key == main]
    size = sum(_size(locate(path)) for path in read if not has_magic(path))
    size += sum(
        rows[other.name]["bytes"]
        for other in job.steps
        if other.name in step.after and any(is_below(path, [str(other.folder)]) for path in read)
    )
    expected = step.writes.fixed + step.writes.growth * size
    return int(max(expected - sum(sizes_under(step.folder).values()), 0))


def _size(path: UPath) -> int:
    return sum(size for name, size in sizes_under(path).items() if FOLDER not in name)
