"""Which word each of a model's pieces belongs to, found from character offsets alone."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from cuebank.errors import InputError
from cuebank.models.words import core_span


@dataclass(frozen=True)
class Pieces:
    """One text's pieces, without any start token."""

    ids: list[int]
    owners: list[int]  # the 0-based place of each piece's word
    punctuation: list[bool]  # whether a piece lies wholly outside its word's core

    def of(self, word: int) -> range:
        return range(bisect_right(self.owners, word - 1), bisect_right(self.owners, word))

    def core(self, word: int) -> list[int]:
        """The places of a word's pieces, less its edge punctuation."""
        return [place for place in self.of(word) if not self.punctuation[place]]

    def asker(self, word: int, cue_piece: str) -> int:
        """The piece whose attention stands for the word's."""
        return self.core(word)[0 if cue_piece == "first" else -1]

    def span(self, word: int) -> range:
        """The pieces whose surprisal is the word's: all but the punctuation after it."""
        return range(bisect_right(self.owners, word - 1), self.core(word)[-1] + 1)


def align_pieces(
    words: Sequence[str], ids: Sequence[int], offsets: Sequence[tuple[int, int]]
) -> Pieces:
    """Assign pieces to words. `offsets` are into the words joined by single spaces."""
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    ends = [start - 1 for start in starts[1:]]
    cores = [core_span(word) for word in words]
    owners, punctuation = [], []
    for start, stop in offsets:
        # A space goes with the word after it.
        owner = min(bisect_right(ends, start), len(words) - 1)
        if stop > starts[owner + 1]:
            raise InputError(f"one of the model's pieces joins '{words[owner]}' to the next word.")
        core_start, core_stop = (starts[owner] + edge for edge in cores[owner])
        owners.append(owner)
        punctuation.append(stop <= core_start or start >= core_stop)
    covered = {owner for owner, outside in zip(owners, punctuation, strict=True) if not outside}
    if lost := [word for place, word in enumerate(words) if place not in covered]:
        raise InputError(f"the model's tokenizer gives no piece for the word {lost[0]!r}.")
    return Pieces(list(ids), owners, punctuation)
