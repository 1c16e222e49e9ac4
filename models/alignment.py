"""Which word of a text each token of a user's parse belongs to, found by their spelling."""

from collections.abc import Sequence

from cuebank.errors import InputError
from cuebank.models.texts import letters

WORDS_PER_SLIP = 2000  # of so many words, a parse may respell one by one letter


def words_of_tokens(words: Sequence[str], tokens: Sequence[str]) -> tuple[list[int], list[int]]:
    """Each token's word, by their letters and digits, and the words that the tokens respell.

    The error for tokens of another text carries the place of the first word that differs.
    """
    ours, theirs = list(map(letters, words)), list(map(letters, tokens))
    spelt, slips, at = "".join(theirs), [], 0
    for place, word in enumerate(ours):
        if (found := spelt[at : at + len(word)]) != word:
            slips.append(place)
            if (
                not is_slip(word, found.ljust(len(word)))
                or len(slips) > len(words) // WORDS_PER_SLIP
            ):
                raise Mismatch(place, spelt[at : at + len(word) + 10])
        at += len(word)
    if spelt[at:]:
        raise Mismatch(len(words) - 1, spelt[at - len(ours[-1]) : at + 10])
    owners = [place for place, word in enumerate(ours) for _ in word] + [len(words) - 1]
    found_words, at = [], 0
    for token, token_letters in zip(tokens, theirs, strict=True):
        # A sign such as % has no letters, and belongs to the word that it ends.
        is_suffix = (
            not token_letters and at and words[owners[at - 1]].rstrip(".,;:!?)").endswith(token)
        )
        found_words.append(owners[at - 1] if is_suffix else owners[at])
        at += len(token_letters)
    return found_words, slips


def is_slip(word: str, other: str) -> bool:
    """Whether they differ in one letter at most, and are long enough to be the same word."""
    return len(word) == len(other) >= 4 and sum(map(str.__ne__, word, other)) <= 1


class Mismatch(InputError):
    def __init__(self, place: int, found: str) -> None:
        super().__init__(place, found)
        self.place, self.found = place, found
