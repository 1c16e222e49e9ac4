"""Trying again while storage or a scheduler is away. All of a job's work is safe to repeat."""

import time
from collections.abc import Callable
from typing import TypeVar

from cuebank.errors import InputError, Unreachable
from cuebank.jobs.service.watch import DriverState

SECONDS_TO_KEEP_TRYING = 15 * 60  # since a partition last ended
FIRST_PAUSE, LONGEST_PAUSE = 2, 30

Result = TypeVar("Result")


def with_retries(
    work: Callable[[], Result],
    driver: DriverState,
    say: Callable[[str], None],
    *,
    from_the_start: bool = False,
) -> Result:
    """Until a job has begun, a wrong address is likelier than an outage, so it fails at once.

    `from_the_start` is for a driver whose addresses were checked when its job was submitted.
    """
    pause, away_since = FIRST_PAUSE, -1.0
    while True:
        began = time.monotonic()
        try:
            return work()
        except InputError as error:
            # While storage is away, a file can also seem to be missing.
            is_outage = isinstance(error, Unreachable) or driver.last_cut_off > began
            if driver.last_progress > away_since:
                pause, away_since = FIRST_PAUSE, time.monotonic()
            is_late = time.monotonic() - away_since > SECONDS_TO_KEEP_TRYING
            if is_late or not is_outage or not (from_the_start or driver.has_begun):
                raise
            say(f"{error} Trying again in {pause} s.")
        driver.pause(pause)
        pause = min(2 * pause, LONGEST_PAUSE)
