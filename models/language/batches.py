"""Dividing requests among passes that each fill a GPU's memory, and joining what they give."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from cuebank.models.language.info import ModelInfo
from cuebank.models.language.tree import Request, Token, masked_texts

# Sizes of the steps within a pass. A CPU's keep to its cache, and a GPU's keep it busy.
GPU_RUN_OF_NODES, GPU_VOCABULARY_AT_ONCE = 1024, 8192
_STATES = 24  # vectors of the model's width that a token needs at once within a layer


def by_length(requests: Sequence[Request], info: ModelInfo, room: float) -> list[list[int]]:
    """The numbers of the requests in each pass, which needs at most `room` bytes if it can.

    The weights of a pass are padded to its longest text, so texts of like length go together. A
    text that begins a longer one stays with that one, where it costs no more tokens.
    """
    texts, _ = masked_texts(requests)
    batches: list[list[int]] = [[]]
    tokens = queries = 0
    for family in sorted(_families(texts), key=lambda family: len(texts[family[-1]])):
        length, asked = len(texts[family[-1]]), sum(len(requests[n].queries) for n in family)
        if batches[-1] and bytes_for(tokens + length, (queries + asked) * length, info) > room:
            batches.append([])
            tokens = queries = 0
        batches[-1] += family
        tokens, queries = tokens + length, queries + asked
    return list(map(sorted, batches))


def bytes_for(tokens: int, weights: int, info: ModelInfo) -> int:
    """Roughly, for a pass that keeps so many `weights` of each head."""
    of_token = _STATES * info.width + 2 * GPU_RUN_OF_NODES + 2 * GPU_VOCABULARY_AT_ONCE
    return 4 * tokens * of_token + weights * (8 * info.heads + 32)  # each has four indices


def _families(texts: Sequence[tuple[Token, ...]]) -> Iterator[list[int]]:
    """Texts of which each begins the next."""
    family: list[int] = []
    for number in sorted(range(len(texts)), key=texts.__getitem__):
        if family and texts[number][: len(texts[family[-1]])] != texts[family[-1]]:
            yield family
            family = []
        family.append(number)
    if family:
        yield family


def places_of(batch: Sequence[int], counts: Sequence[int]) -> NDArray[np.intp]:
    """Where a pass's results belong among those of all requests, which have so many each."""
    is_chosen = np.zeros(len(counts), bool)
    is_chosen[list(batch)] = True
    return np.flatnonzero(is_chosen.repeat(counts))
