"""The errors, warnings and notices meant for users, shared by every layer."""

import re
import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from traceback import walk_stack

from rich.filesize import decimal


class CuebankError(Exception):
    """A failure whose message says what happened and what to do. Shown without a traceback."""

    def __str__(self) -> str:
        """A quoted name of thousands of characters would bury the remedy."""
        return re.sub(r"(?<!\S)\S{1000,}", lambda run: shortened(run[0]), super().__str__())


class InputError(CuebankError, ValueError):
    """A fault in what the user gave: a file, a row, a name or an option."""


class RowError(InputError):
    """A fault in one row. `kind` states it without that row's details, to group like faults by."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


class Unreachable(InputError):
    """Storage or a scheduler did not answer. The name may be wrong, or it may come back."""


class TooNew(InputError):
    """A later cuebank stored this. It must never be taken for damage, and so be replaced."""


class CuebankWarning(UserWarning):
    """The work was done, but something about the result needs the user's attention."""


def warn_caller(message: str) -> None:
    """Python then shows the user's own line, however deep in cuebank this is."""
    modules = (frame.f_globals.get("__package__") or "" for frame, _ in walk_stack(sys._getframe()))
    ours = [level for level, name in enumerate(modules, 1) if name.partition(".")[0] == "cuebank"]
    warnings.warn(message, CuebankWarning, stacklevel=ours[-1] + 1)


def suggestion(given: str, known: Iterable[str]) -> str:
    """A sentence naming what a mistyped name probably meant, or else what would be accepted."""
    by_lower_case = {name.lower(): name for name in known}
    if close := get_close_matches(shortened(given).lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {listing(by_lower_case.values(), 30)}."


def listing(names: Iterable[object], most: int = 20) -> str:
    """Names joined by commas, cut short if there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def shortened(text: str, most: int = 200) -> str:
    """The user's own text, for a message."""
    return text if len(text) <= most else f"{text[:most]}..."


def amount(size: float) -> str:
    """Bytes, as roughly as an estimate deserves."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def announce_download(what: str, size: int | None, folder: object) -> None:
    stated = "size not stated" if size is None else decimal(size)
    print(f"Downloading {what} ({stated}) to {folder}. It is kept for next time.", file=sys.stderr)
