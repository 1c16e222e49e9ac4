"""From a language model's rows of attention to spreads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuebank.models.arrays import Floats
from cuebank.models.conventions import Convention
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.spread import RolePlaces, Roles, Spread


class Query(NamedTuple):
    """A token whose row of attention is measured."""

    position: int
    previous: int  # the query position before it, for measures of change; below 0 if there is none
    roles: RolePlaces


@dataclass(frozen=True)
class Passage:
    """Tokens that the model reads at once, without any start token, and the queries among them."""

    ids: list[int]
    owners: list[int]  # each token's word, counted as the queries' roles are
    queries: list[Query]

    def positions(self, *, with_previous: bool) -> list[int]:
        """The tokens whose rows of attention the queries need, in order."""
        needed = {query.position for query in self.queries}
        if with_previous:
            needed |= {query.previous for query in self.queries if query.previous >= 0}
        return sorted(needed)


def word_queries(
    pieces: Pieces, word: int, roles: RolePlaces, convention: Convention, *, with_punctuation: bool
) -> list[Query]:
    """The queries of one cue word. On running text, a word is taken `with_punctuation`.

    A word that lies within its neighbour's token has no query position.
    """
    if not pieces.of(word):
        return []

    def query_position(word: int) -> int:
        tokens = pieces.of(word) if with_punctuation else pieces.core(word) or pieces.of(word)
        return tokens[0 if convention.cue_piece == "first" else -1]

    every = pieces.of(word) if with_punctuation else pieces.span(word)
    earlier = query_position(pieces.owners[every.start - 1]) if every.start else -1
    return [
        Query(position, position - 1 if convention.nae_over == "pieces" else earlier, roles)
        for position in ([query_position(word)] if convention.word_value == "cue" else every)
    ]


def attention_spreads(
    weights: Iterable[NDArray[np.float32]],
    passages: Sequence[Passage],
    positions: Sequence[Sequence[int]],
    convention: Convention,
    *,
    with_previous: bool = False,
) -> Iterator[Spread]:
    """A spread for each query of each passage, in order.

    `weights` holds an array of heads x lags for each of each passage's `positions`, with any start
    token at the greatest lag. In a spread, words count from the first one that it covers.
    """
    remaining = iter(weights)
    for passage, wanted in zip(passages, positions, strict=True):
        rows, owners = dict(zip(wanted, remaining, strict=False)), np.array(passage.owners)
        for query in passage.queries:
            yield _spread(rows, owners, query, convention, with_previous)


def _spread(
    rows: Mapping[int, NDArray[np.float32]],
    owners: NDArray[np.intp],
    query: Query,
    convention: Convention,
    with_previous: bool,
) -> Spread:
    first = max(query.position - convention.context_pieces, 0) if convention.context_pieces else 0
    has_start = int(convention.start_token and not first)
    first_word = int(owners[first])
    words = (owners[first : query.position + 1] - first_word).tolist()

    def spread(weights: Floats, roles: Roles, before: Spread | None) -> Spread:
        start, pieces = weights[:, :has_start], weights[:, has_start:]
        return Spread(pieces, words[: pieces.shape[1]], start, roles, convention, before)

    def in_order(position: int) -> Floats:
        return rows[position][:, position - first + has_start :: -1].astype(np.float64)

    weights, before = in_order(query.position), None
    if with_previous and query.previous >= first:
        before = spread(in_order(query.previous), {}, None)
    elif with_previous and has_start:  # the start token can attend only to itself
        before = spread(np.ones((len(weights), 1)), {}, None)
    roles: Roles = query.roles
    if first_word:
        roles = {role: np.subtract(places, first_word) for role, places in query.roles.items()}
    return spread(weights, roles, before)


def pool_queries(
    values: Floats, words: Sequence[int], count: int, convention: Convention
) -> Floats:
    """From a row for each query to a row for each of `count` words; NaN for a word without one."""
    pooled = np.full((count, values.shape[1]), np.nan)
    if len(words):
        firsts = np.flatnonzero(np.diff(words, prepend=-1))
        pool = np.maximum if convention.word_value == "max" else np.add
        pooled[np.take(words, firsts)] = pool.reduceat(values, firsts)
    return pooled
