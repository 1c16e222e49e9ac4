"""Which word each of a model's tokens belongs to, found from character offsets alone."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from cuebank.errors import RowError
from cuebank.models.spacing import is_mark
from cuebank.models.words import core_span


@dataclass(frozen=True)
class Pieces:
    """One text's tokens, without any start token."""

    ids: list[int]
    owners: list[int]  # the 0-based place of each token's word
    punctuation: list[bool]  # whether a token lies wholly outside its word's core
    unspaced: frozenset[int] = frozenset()  # tokens that begin a word with no space before it

    def of(self, word: int) -> range:
        """Empty for a word that lies within its neighbour's token, as a quote may after a stop."""
        return range(bisect_right(self.owners, word - 1), bisect_right(self.owners, word))

    def core(self, word: int) -> list[int]:
        """The places of a word's tokens, less its edge punctuation."""
        return [place for place in self.of(word) if not self.punctuation[place]]

    def asker(self, word: int, cue_piece: str) -> int:
        """The token whose attention stands for the word's."""
        return self.core(word)[0 if cue_piece == "first" else -1]

    def span(self, word: int) -> range:
        """The tokens whose surprisal is the word's: all but the punctuation after it."""
        return range(bisect_right(self.owners, word - 1), self.core(word)[-1] + 1)

    def regrouped(self, parts: Sequence[str], words: Sequence[str]) -> "Pieces":
        """The same tokens, for `words` that were each joined from some of the present `parts`."""
        starts = list(accumulate(map(len, words), initial=0))
        cores = [core_span(word) for word in words]
        word_of, is_outside = [], []
        for part, start in zip(parts, accumulate(map(len, parts), initial=0), strict=False):
            word_of.append(word := bisect_right(starts, start) - 1)
            core_start, core_stop = (starts[word] + edge for edge in cores[word])
            is_outside.append(start + len(part) <= core_start or start >= core_stop)
        punctuation = [
            flag or is_outside[owner]
            for owner, flag in zip(self.owners, self.punctuation, strict=True)
        ]
        return Pieces(self.ids, [word_of[owner] for owner in self.owners], punctuation)


def align_pieces(
    words: Sequence[str],
    starts: Sequence[int],
    ids: Sequence[int],
    offsets: Sequence[tuple[int, int]],
) -> Pieces:
    """Assign tokens to words. The words' `starts` and the `offsets` count characters of one text.

    A piece may cover words that have no space between them, as "didn" does in "did" and "n't".
    It belongs to the first of them that is more than punctuation, or else to the first.
    """
    ends = [start + len(word) for start, word in zip(starts, words, strict=True)]
    cores = [core_span(word) for word in words]
    owners: list[int] = []
    covered: set[int] = set()
    punctuation, unspaced = [], set()
    for place, (start, stop) in enumerate(offsets):
        # A space goes with the word after it.
        owner = first = last = min(bisect_right(ends, start), len(words) - 1)
        while last + 1 < len(words) and stop > starts[last + 1]:
            if starts[last + 1] > ends[last]:
                raise RowError(
                    f"one of the model's tokens joins '{words[last]}' to the next word.",
                    kind="one token joins two words",
                )
            last += 1
        if last > first:
            covered.update(shared := range(first, last + 1))
            owner = next((word for word in shared if not is_mark(words[word])), first)
        if owners and owner > owners[-1] and first and ends[first - 1] == starts[first] <= start:
            unspaced.add(place)
        core_start, core_stop = cores[owner]
        is_outside = stop <= starts[owner] + core_start or start >= starts[owner] + core_stop
        if not is_outside:
            covered.add(owner)
        owners.append(owner)
        punctuation.append(is_outside)
    if lost := [word for place, word in enumerate(words) if place not in covered]:
        raise RowError(
            f"the model's tokenizer gives no token for the word {lost[0]!r}.",
            kind="a word has no token",
        )
    return Pieces(list(ids), owners, punctuation, frozenset(unspaced))
