"""What happens before each change to storage: guards, and the overlay of a dry run."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")


_guards: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("guards", default=())
_pretended: ContextVar[dict[str, bytes] | None] = ContextVar("pretended", default=None)


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Iterator[Value]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def guarded(guard: Callable[[], None]) -> AbstractContextManager[object]:
    """Call `guard` before every change. It stops one by raising."""
    return holding(_guards, (*_guards.get(), guard))


def dry() -> AbstractContextManager[object]:
    """Change nothing. What would have been written can still be read back."""
    return holding(_pretended, {})


def is_dry() -> bool:
    return _pretended.get() is not None


def pretended(path: str) -> bytes | None:
    return (_pretended.get() or {}).get(path)


def admit(path: str, content: bytes | None) -> bool:
    """Whether a write, or with None a removal, should really be made."""
    for guard in _guards.get():
        guard()
    if (overlay := _pretended.get()) is not None:
        overlay.update({} if content is None else {path: content})
        return False
    return True
