"""A job's messages, which go to the terminal and to the log in its run folder."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cuebank.errors import warn_caller
from cuebank.jobs.service.watch import Watch
from cuebank.jobs.terminal import show


@dataclass(frozen=True)
class JobLog:
    watch: Watch
    prefix: str = ""  # names the stage, in a job that has several
    reword: Callable[[str], str] = str
    warnings: list[str] = field(default_factory=list)

    def say(self, message: str) -> None:
        show(f"{self.prefix}{message}")
        self.watch.log(f"{self.prefix}{message}")

    def warn(self, message: str) -> None:
        """Each only once, even if its stage is tried again."""
        message = self.reword(message)
        if message not in self.warnings:
            self.warnings.append(message)
            self.watch.log(f"{self.prefix}Warning: {message}")
            warn_caller(f"{self.prefix}{message}")
