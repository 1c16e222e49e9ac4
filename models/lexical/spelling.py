"""Known words that can stand in for an unknown one, found from its spelling alone."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property

from cuebank.models.words import compound_head

# An ending of English inflection, and what the lemma has in its place.
_INFLECTIONS = (
    ("ies", "y"),
    ("ied", "y"),
    ("men", "man"),
    ("s", ""),
    ("es", ""),
    ("ed", "e"),
    ("ed", ""),
    ("ing", "e"),
    ("ing", ""),
)
SHORTEST_LEMMA = 3
# These did best at guessing the vectors of 1,500 rare words that were hidden from the vocabulary.
SHORTEST_ENDING, SHORTEST_BEGINNING, FEWEST_SHARERS = 3, 5, 3
BEGINNING_WEIGHT = 0.5


class Spellings:
    def __init__(self, rows: Mapping[str, int]) -> None:
        self._rows = rows

    def lemma(self, word: str) -> str | None:
        """A known word of which it is a form, or which heads it as a compound."""
        head = compound_head(word)
        forms = [word.replace("-", ""), head, *lemmas(head)]
        return next((form for form in forms if form in self._rows), None)

    def sharers(self, word: str) -> list[tuple[list[int], float]]:
        """The rows of the words that share its longest ending, and its longest beginning.

        Each group comes with its weight. An ending such as -ologist says most about a word's kind.
        """
        head = compound_head(word)
        endings = [found[::-1] for found in _sharing(self._reversed, head[::-1], SHORTEST_ENDING)]
        beginnings = _sharing(self._sorted, head, SHORTEST_BEGINNING, fewest=1)
        groups = ((endings, 1.0), (beginnings, BEGINNING_WEIGHT))
        return [([self._rows[w] for w in words], weight) for words, weight in groups if words]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._rows)

    @cached_property
    def _reversed(self) -> list[str]:
        return sorted(word[::-1] for word in self._rows)


def lemmas(word: str) -> Iterator[str]:
    """What the word could be a regular form of.

    >>> list(lemmas("stopped")), list(lemmas("hostess"))
    (['stoppe', 'stopp', 'stop'], [])
    """
    for ending, replacement in _INFLECTIONS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= SHORTEST_LEMMA and not word.endswith("ss"):
            yield stem + replacement
            if ending in ("ed", "ing") and not replacement and stem[-1] == stem[-2]:
                yield stem[:-1]


def _sharing(
    ordered: list[str], word: str, shortest: int, fewest: int = FEWEST_SHARERS
) -> list[str]:
    """Those that begin with the longest beginning of `word` that enough of them have."""
    for length in range(len(word), shortest - 1, -1):
        start = word[:length]
        first, stop = bisect_left(ordered, start), bisect_left(ordered, f"{start}\U0010ffff")
        if stop - first >= fewest:
            return ordered[first:stop]
    return []
