"""From sentences to a posterior and a report. These names are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cuebank.errors import CuebankError, CuebankWarning, InputError

if TYPE_CHECKING:
    from cuebank.jobs.api.fit import fit
    from cuebank.jobs.api.run import demo, report, run
    from cuebank.jobs.api.score import score
    from cuebank.jobs.api.store import attend, query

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

_MODULES = {
    "fit": ("fit",),
    "run": ("demo", "report", "run"),
    "score": ("score",),
    "store": ("attend", "query"),
}


def __getattr__(name: str) -> Any:
    # On demand, so that `cuebank --help` loads no scientific library.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"cuebank.jobs.api.{module}"), name)
    raise AttributeError(f"module 'cuebank' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
