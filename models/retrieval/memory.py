"""The limited memories under which surprisal can be taken, as predictors name them."""

import re

from cuebank.errors import InputError
from cuebank.models.language.masks import Memory

_LIMIT = re.compile(r"window: *([0-9]{1,6})|decay: *([0-9]{1,6}(?:\.[0-9]{1,6})?)")


def named_memory(name: str) -> Memory | None:
    """From what follows the @ of a predictor.

    >>> named_memory("window:4"), named_memory("decay:2.5"), named_memory("window:0")
    (Memory(window=4, half_life=0.0), Memory(window=0, half_life=2.5), None)
    """
    if not (found := _LIMIT.fullmatch(name)):
        return None
    window, half_life = found.groups("0")
    memory = Memory(int(window), float(half_life))
    return memory if memory.window or memory.half_life else None


def read_memory(name: str, predictor: str) -> Memory:
    if (memory := named_memory(name)) is None:
        raise InputError(
            f"'surprisal' takes no retriever: write 'surprisal', not '{predictor}'. For a limited "
            "memory, write surprisal@window:4 with a whole number of tokens, or surprisal@decay:4 "
            "with a half-life in tokens. Either must be above 0."
        )
    return memory
