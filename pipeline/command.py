"""How a command is registered: its name, its settings, and the module that prepares it."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cuebank.pipeline.settings.model import Settings

if TYPE_CHECKING:
    from cuebank.pipeline.plan import Plan


@dataclass(frozen=True)
class StageOutput:
    """What a command writes when it is a stage of a job."""

    file: str = ""  # its output's name in the stage's folder; without one it is the folder
    growth: float = 0  # about how many bytes it stores for each byte of input,
    fixed: float = 1e6  # and how many besides


@dataclass(frozen=True)
class Command:
    name: str  # as it is typed
    settings: type[Settings]
    module: str  # has `prepare(settings)`. It is imported on demand, which can take seconds.
    in_jobs: StageOutput | None = None  # None if it cannot be a stage

    def prepare(self, settings: Settings) -> "Plan[Any]":
        """Read and check everything, and write nothing."""
        from cuebank.pipeline.destinations import check_inputs_are_spared

        check_inputs_are_spared(settings)
        return import_module(f"cuebank.{self.module}").prepare(settings)
