"""The overlapping windows in which a model reads a text that is too long for it."""

from collections.abc import Iterator
from typing import NamedTuple


class Window(NamedTuple):
    first: int  # the first token that is read
    supplies: range


def windows(tokens: int, size: int, stride: int) -> Iterator[Window]:
    """Each supplies only the tokens that no earlier one did.

    >>> [(first, new.start, new.stop) for first, new in windows(1600, 1023, 512)]
    [(0, 0, 1023), (512, 1023, 1535), (1024, 1535, 1600)]
    """
    first = done = 0
    while done < tokens:
        yield Window(first, range(done, stop := min(first + size, tokens)))
        first, done = first + stride, stop
