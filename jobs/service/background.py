"""What a submitted job's driver does before and after the job itself."""

import os
import threading
import time
from functools import partial

from cuebank.jobs.service.retries import with_retries
from cuebank.jobs.service.watch import AlreadyRunning, DriverState, Watch
from cuebank.jobs.terminal import show
from cuebank.storage.files import locate
from cuebank.storage.service.attempts import ACTIVE, SECONDS_BETWEEN_BEATS, Attempts
from cuebank.storage.service.profiles import SchedulerProfile

SECONDS_TO_STOP_IN = 10


def serve(folder: str, queued: int, scheduler: str | None, groups: list[str]) -> None:
    """Carry out an order, unless it has ended or been replaced. Starting it twice does no harm.

    `scheduler` is the address of the cluster that this process was started on, if it was.
    """
    attempts = Attempts(root := locate(folder))
    order = with_retries(partial(attempts.order, queued), DriverState(), show, from_the_start=True)
    watch = Watch(root, order, queued)
    if not with_retries(
        partial(_take_over, attempts, queued, watch), watch, show, from_the_start=True
    ):
        return

    def give_up() -> None:
        watch.end("cancelled", "The job was stopped in the middle of a partition.")
        os._exit(1)

    timer = threading.Timer(SECONDS_TO_STOP_IN, give_up)
    timer.daemon = True
    watch.on_stop = lambda: None if timer.is_alive() else timer.start()

    from cuebank.jobs.service.driver import drive  # after the claim, since it takes seconds

    here = SchedulerProfile(address=scheduler, groups=groups) if scheduler else None
    drive(order, root, watch=watch, profile=here)


def _take_over(attempts: Attempts, queued: int, watch: Watch) -> bool:
    while True:
        latest = attempts.current()
        if latest["order"] != queued or latest["state"] not in ("queued", "dead", *ACTIVE):
            return False
        try:
            watch.claim()
        except AlreadyRunning:  # an earlier start survived, so stand by in case it dies
            time.sleep(5 * SECONDS_BETWEEN_BEATS)
        else:
            return True
