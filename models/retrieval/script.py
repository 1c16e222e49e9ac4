"""A function from a user's script: how it is called, blamed, and sent to a worker."""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter
from typing import Any

import cloudpickle

from cuebank.errors import InputError, listing, suggestion

Function = Callable[..., Any]

_BY_NAME = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class ScriptFunction:
    """Its parameters' names say what it is given."""

    label: str  # "measure 'reach'"
    takes: tuple[str, ...]
    source: Function | bytes  # bytes once it has travelled

    @classmethod
    def of(cls, function: Function, label: str, offered: Sequence[str]) -> "ScriptFunction":
        takes = []
        for name, parameter in inspect.signature(function).parameters.items():
            if name in offered and parameter.kind in _BY_NAME:
                takes.append(name)
            elif parameter.default is Parameter.empty and parameter.kind not in _VARIADIC:
                raise InputError(
                    f"Your {label} takes '{name}', which cuebank cannot give it by that name. "
                    f"{suggestion(name, offered)}"
                )
        if not takes:
            raise InputError(f"Your {label} must take at least one of: {listing(offered)}.")
        return cls(label, tuple(takes), function)

    def __call__(self, given: Mapping[str, object], case: Callable[[], str]) -> Any:
        """`case` describes the input, for a message."""
        function = self._function
        try:
            return function(**{name: given[name] for name in self.takes})
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[1:]
            in_script = [frame for frame in frames if frame.filename == frames[0].filename]
            place = f" in line {in_script[-1].lineno}" if in_script else ""
            raise InputError(
                f"Your {self.label} raised {error!r}{place} for {case()}. Correct the function "
                "and run again."
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        # As bytes, so that the scheduler never needs the libraries that the function imports.
        sent = self.source if isinstance(self.source, bytes) else self._packed(self.source)
        return type(self), (self.label, self.takes, sent)

    def _packed(self, function: Function) -> bytes:
        """With the code of its module, which Dask would only name unless it is `__main__`."""
        module = inspect.getmodule(getattr(function, "func", function))  # a partial has none
        is_new = module and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
        if is_new:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(function)
        except Exception as error:
            raise InputError(
                f"Your {self.label} uses something that cannot be sent to a worker ({error}). "
                "Open files and connections inside the function, or give workers=0."
            ) from error
        finally:
            if is_new:
                cloudpickle.unregister_pickle_by_value(module)

    @cached_property
    def _function(self) -> Function:
        if not isinstance(self.source, bytes):
            return self.source
        try:
            return cloudpickle.loads(self.source)  # from the client's memory, never from storage
        except ImportError as error:
            raise InputError(
                f"A worker cannot load your {self.label}: {error}. Install that on every worker, "
                "or move what the function needs into its own file."
            ) from error
