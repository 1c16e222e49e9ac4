"""What a command's `prepare` returns, and what it is given when it is executed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol

from cuebank.pipeline.stage import Needs, Result, Runner, Stage


class Log(Protocol):
    def say(self, message: str) -> None:
        """Tell the user how the work is going."""

    def warn(self, message: str) -> None:
        """The work is done, but something about the result needs the user's attention."""


@dataclass(frozen=True)
class Context:
    runner: Runner
    count_workers: Callable[[Needs], int]  # how many of the runner's would take such work
    log: Log

    def warn_of(self, messages: Sequence[str]) -> None:
        for message in messages:
            self.log.warn(message)


class Plan(ABC, Generic[Result]):
    """A command whose input has been read and checked. Nothing has been written yet."""

    @abstractmethod
    def execute(self, context: Context) -> Result:
        """Claim the output, run the stages, and put the result in place."""

    def first_stages(self) -> Sequence[Stage[Any]]:
        """The stages that are planned already, from which a dry run counts the work left."""
        return ()


@dataclass(frozen=True)
class Answer(Plan[Result]):
    """The plan of a command that only reads, so that preparing it has found the result."""

    result: Result

    def execute(self, context: Context) -> Result:
        return self.result
