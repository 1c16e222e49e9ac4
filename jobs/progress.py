"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

SECONDS_BETWEEN_LOG_LINES = 20


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def counting(name: str, done: int, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each partition: a bar on a terminal, or lines in a log."""
    console = Console(stderr=True)
    if console.is_interactive or console.is_jupyter:
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, redirect_stdout=False) as bar:
            task = bar.add_task(name, completed=done, total=total)
            yield lambda: bar.advance(task)
        return

    last_line = time.monotonic()

    def advance() -> None:
        nonlocal done, last_line
        done += 1
        if done == total or time.monotonic() - last_line > SECONDS_BETWEEN_LOG_LINES:
            say(f"{name}: {done} of {total} partitions done")
            last_line = time.monotonic()

    say(f"{name}: {done} of {total} partitions done")
    yield advance
