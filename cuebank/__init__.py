"""From sentences to a posterior and a report. These names are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cuebank.errors import CuebankError, CuebankWarning, InputError

if TYPE_CHECKING:
    from cuebank.jobs.api import attend, demo, fit, query, report, run, score

__all__ = [
    "CuebankError",
    "CuebankWarning",
    "InputError",
    "attend",
    "demo",
    "fit",
    "query",
    "report",
    "run",
    "score",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `cuebank --help` loads no scientific library.
    if name in __all__:
        return getattr(import_module("cuebank.jobs.api"), name)
    raise AttributeError(f"module 'cuebank' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
