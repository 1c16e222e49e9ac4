"""What a run folder says of its job. Nothing heavy is imported, so that it answers at once."""

import re
import time
from collections import Counter
from collections.abc import Iterator

from upath import UPath

from cuebank.errors import CuebankError
from cuebank.storage.files import Json, Location, locate, names_in, write_bytes
from cuebank.storage.formats import timestamp
from cuebank.storage.service.attempts import ACTIVE, Attempts
from cuebank.storage.service.registry import JOBS, identify

ENDED = ("finished", "failed", "cancelled", "dead")
STAGE_FIELDS = ("stage", "command", "state", "doing", "done", "partitions", "seconds_left", "error")
SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_TO_SEE_A_CANCEL = 20


def find_job(job: Location) -> Attempts:
    """By its id, or by its run folder, which any machine can use."""
    if str(job).endswith(".toml"):
        from cuebank.jobs.job_files import run_folder

        job = run_folder(job, None)
    is_folder = "/" in str(job) or (str(job) not in JOBS.names() and locate(job).exists())
    attempts = Attempts(locate(job if is_folder else JOBS.read(str(job))["run"]))
    attempts.current()
    return attempts


def describe(attempts: Attempts) -> Json:
    status = attempts.current()
    stages = [_stage(stage, status["state"] in ACTIVE) for stage in status["stages"]]
    error = status.get("error") or None
    heard = timestamp(status["beat"]) if status["beat"] else None
    if status["state"] == "dead":
        error = f"Its driver was last heard from at {heard}." if heard else "Its status is lost."
    left = [stage["seconds_left"] for stage in stages if stage["seconds_left"] is not None]
    return {
        "id": identify(attempts.run),
        "name": status.get("name"),
        "state": status["state"],
        "run": str(attempts.run),
        "started": status.get("started"),
        "ended": status.get("ended"),
        "heard": heard,
        "host": (status["driver"] or {}).get("host"),
        "pid": (status["driver"] or {}).get("pid"),
        "seconds_left": max(left, default=None),
        "error": error,
        "report": str(attempts.run / "report.html") if status.get("report") else None,
        "stages": stages,
    }


def describe_all(folder: Location | None) -> list[Json]:
    """The jobs that were submitted from here, or those whose run folders are in `folder`."""
    if folder is None:
        roots = [locate(JOBS.read(name)["run"]) for name in JOBS.names()]
    else:
        roots = [locate(folder) / name for name in names_in(locate(folder))]
    found = filter(None, map(_described_if_there, roots))
    return sorted(found, key=lambda job: job["started"] or "")


def log_entries(attempts: Attempts) -> list[dict[str, str]]:
    """Of the current order, through every restart of its driver."""
    status = attempts.current()
    text = "".join(
        attempts.log(number) for number in attempts.numbers() if number >= status["order"]
    )
    parts = re.split(r"^(\d{4}-\S+Z) ", text, flags=re.MULTILINE)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [{"time": moment, "message": message.rstrip("\n")} for moment, message in pairs]


def followed_log(attempts: Attempts) -> Iterator[dict[str, str]]:
    """Each entry once, as it comes, until the job has ended."""
    # By count, since a long log loses its first lines, and a line may come twice in a second.
    shown: Counter[tuple[str, ...]] = Counter()
    while True:
        has_ended, present = describe(attempts)["state"] in ENDED, Counter[tuple[str, ...]]()
        for entry in log_entries(attempts):
            present[line := tuple(entry.values())] += 1
            if present[line] > shown[line]:
                yield entry
        if has_ended:
            return
        shown |= present
        time.sleep(SECONDS_BETWEEN_LOOKS)


def cancel_job(attempts: Attempts) -> Json:
    status = attempts.current()
    if status["state"] in ("finished", "failed", "cancelled"):
        return describe(attempts)
    write_bytes(attempts.file(status["order"], "cancel"), b"")
    return await_end(attempts, SECONDS_TO_SEE_A_CANCEL)


def await_end(attempts: Attempts, seconds: float = float("inf")) -> Json:
    deadline = time.monotonic() + seconds
    while (job := describe(attempts))["state"] not in ENDED and time.monotonic() < deadline:
        time.sleep(SECONDS_BETWEEN_LOOKS)
    return job


def _described_if_there(root: UPath) -> Json | None:
    try:
        return describe(Attempts(root)) if Attempts(root).numbers() else None
    except CuebankError as error:  # one store that is away should not hide the other jobs
        unknown = {"id": identify(root), "state": "unknown", "run": str(root), "error": str(error)}
        return {"name": None, "started": None, "seconds_left": None, "stages": [], **unknown}


def _stage(stage: Json, is_active: bool) -> Json:
    shown = {name: stage.get(name) for name in STAGE_FIELDS}
    if stage["state"] == "running" and not is_active:
        shown["state"] = "stopped"
    elif stage["state"] == "running" and (stage.get("ends") or 0) > time.time():
        shown["seconds_left"] = round(stage["ends"] - time.time())
    return shown
