"""Which pieces of a word ask, and the spreads that their rows of attention make."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuebank.models.conventions import Convention
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.spread import Floats, Owners, Roles, Spread


class Ask(NamedTuple):
    place: int
    before: int  # the piece that asked last; below 0 if there is none


def asks_of(pieces: Pieces, word: int, convention: Convention, *, whole: bool) -> list[Ask]:
    """A `whole` word includes its edge punctuation, as on running text.

    A word that lies within its neighbour's token has no query position.
    """
    if not pieces.of(word):
        return []

    def asker(word: int) -> int:
        places = pieces.of(word) if whole else pieces.core(word) or pieces.of(word)
        return places[0 if convention.cue_piece == "first" else -1]

    every = pieces.of(word) if whole else pieces.span(word)
    earlier = asker(pieces.owners[every.start - 1]) if every.start else -1
    return [
        Ask(place, place - 1 if convention.nae_over == "pieces" else earlier)
        for place in ([asker(word)] if convention.word_value == "cue" else every)
    ]


def spread_of(
    row_at: Callable[[int], NDArray[np.float32]],
    owners: Owners,
    ask: Ask,
    roles: Roles,
    convention: Convention,
    with_before: bool,
) -> Spread:
    """`row_at` gives a piece's heads x lags, with any start token farthest.

    `owners` and `roles` may count words from anywhere; in the spread they count from its first.
    """
    first = max(ask.place - convention.context_pieces, 0) if convention.context_pieces else 0
    has_start = int(convention.start_token and not first)
    words = np.subtract(owners[first : ask.place + 1], owners[first])

    def spread(weights: Floats, roles: Roles, before: Spread | None) -> Spread:
        start, pieces = weights[:, :has_start], weights[:, has_start:]
        return Spread(pieces, words[: pieces.shape[1]], start, roles, convention, before)

    def in_order(place: int) -> Floats:
        return row_at(place)[:, place - first + has_start :: -1].astype(np.float64)

    weights, before = in_order(ask.place), None
    if with_before and ask.before >= first:
        before = spread(in_order(ask.before), {}, None)
    elif with_before and has_start:  # the start token can attend only to itself
        before = spread(np.ones((len(weights), 1)), {}, None)
    shifted = {role: np.subtract(places, owners[first]) for role, places in roles.items()}
    return spread(weights, shifted, before)


def pool_asks(values: Floats, words: Sequence[int], count: int, convention: Convention) -> Floats:
    """From a row for each ask to a row for each of `count` words. One that never asked has NaN."""
    pooled = np.full((count, values.shape[1]), np.nan)
    if len(words):
        firsts = np.flatnonzero(np.diff(words, prepend=-1))
        pool = np.maximum if convention.word_value == "max" else np.add
        pooled[np.take(words, firsts)] = pool.reduceat(values, firsts)
    return pooled
