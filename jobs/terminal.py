"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cuebank.errors import warn_caller
from cuebank.storage.remote import without_secrets

SECONDS_BETWEEN_LOG_LINES = 20


def show(message: str) -> None:
    print(without_secrets(message), file=sys.stderr, flush=True)


class Terminal:
    """The log of a command that is run by itself. Its warnings are Python's."""

    def say(self, message: str) -> None:
        show(message)

    def warn(self, message: str) -> None:
        warn_caller(message)


@contextmanager
def counting(
    name: str, done: int, total: int, say: Callable[[str], None], *, bar: bool
) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each partition: a bar on a terminal, or lines in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    if bar and (console.is_interactive or console.is_jupyter):
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, redirect_stdout=False) as shown:
            task = shown.add_task(name, completed=done, total=total)
            yield lambda: shown.advance(task)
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
