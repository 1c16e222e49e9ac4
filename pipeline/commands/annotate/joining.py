"""Punctuation and clitics that have rows of their own, which are no words for a retriever."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from cuebank.models.conventions import Convention
from cuebank.models.retrieval.sites import Site
from cuebank.models.spacing import attachments, is_dependent, join_attached


class JoinedText(NamedTuple):
    """A text's words as `score` would have them, so that the two commands agree."""

    words: list[str]
    places: Sequence[int]  # of each row's word among them
    rows: Sequence[int]  # that stands for each of them, and gets its values

    @classmethod
    def of(cls, parts: list[str], cue: int | None, convention: Convention) -> "JoinedText":
        if convention.spacing != "natural" or not any(map(is_dependent, parts)):
            return cls(parts, range(len(parts)), range(len(parts)))
        words, places = join_attached(parts, attachments(parts), cue)
        return cls(words, places, host_rows(parts, places))

    def site(self, site: Site) -> Site:
        """From places among the rows to places among the joined words."""
        return site.mapped(self.places.__getitem__)


def host_rows(parts: Sequence[str], places: Sequence[int]) -> list[int]:
    """For each joined word, the first of its parts that is no punctuation or clitic."""
    rows: dict[int, int] = {}
    for row, place in enumerate(places):
        if place not in rows or (is_dependent(parts[rows[place]]) and not is_dependent(parts[row])):
            rows[place] = row
    return list(rows.values())


def places_in(words: Sequence[str], parts: Sequence[str]) -> list[int]:
    """Each part's place among the words that were joined from the parts."""
    ends = list(accumulate(map(len, words)))
    return [bisect_left(ends, end) for end in accumulate(map(len, parts))]
