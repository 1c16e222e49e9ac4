"""One firing of a schedule: the job, a dated copy of its reports, the index, and a last command."""

import os
import subprocess
from collections.abc import Callable

from upath import UPath

from cuebank.errors import CuebankError, shortened
from cuebank.jobs.service.watch import AlreadyRunning
from cuebank.jobs.terminal import show
from cuebank.pipeline.overview.history import keep_results, write_index
from cuebank.storage.files import Json
from cuebank.storage.formats import timestamp
from cuebank.storage.remote import without_secrets
from cuebank.storage.service.attempts import this_process
from cuebank.storage.service.history import History

SECONDS_FOR_THE_LAST_COMMAND = 600
LONGEST_VALUE = 10_000  # characters; Linux starts no program with 128 kB in one variable


def fire(root: UPath, work: Callable[[], object], then: str | None) -> Json:
    """The command `then` is called however it ends, even if the run folder cannot be reached."""
    history = History(root)
    record = {"state": "running", "started": timestamp(), "driver": this_process(), "error": ""}
    name = report = ""
    try:
        name = history.begin(record)
        work()
        keep_results(root, history.root / name)
        record["state"], report = "finished", str(history.root / name / "report.html")
    except Exception as error:
        cause = str(error) if isinstance(error, CuebankError) else repr(error)
        record["state"] = "skipped" if isinstance(error, AlreadyRunning) else "failed"
        record["error"] = without_secrets(cause)
    try:
        if name:
            history.write(name, record | {"ended": timestamp()})
            write_index(history)
    except CuebankError as error:
        record |= {"state": "failed", "error": record["error"] or str(error)}
    outcome = {"state": record["state"], "run": str(root), "report": report}
    outcome |= {"index": str(history.index), "error": record["error"]}
    if then:
        _call_last(then, outcome)
    return outcome


def _call_last(command: str, outcome: Json) -> None:
    """The outcome goes in the environment, so that no message can become part of the command."""
    environment = os.environ | {
        f"CUEBANK_{key.upper()}": shortened(str(value), LONGEST_VALUE).replace("\0", "")
        for key, value in outcome.items()
    }
    try:
        subprocess.run(
            command,
            shell=True,
            check=True,
            env=environment,
            stdin=subprocess.DEVNULL,
            timeout=SECONDS_FOR_THE_LAST_COMMAND,
        )
    except subprocess.CalledProcessError as error:
        show(f"Warning: The command of --then ended with status {error.returncode}.")
    except subprocess.TimeoutExpired:
        show(f"Warning: The command of --then was stopped after {SECONDS_FOR_THE_LAST_COMMAND} s.")
