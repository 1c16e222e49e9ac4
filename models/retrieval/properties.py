"""Predictors that need only the word."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from cuebank.models.spacing import is_mark
from cuebank.models.words import core_span


def length(word: str) -> float:
    """The length of a word as it is written, with any punctuation.

    Args:
        word: The word.

    Returns:
        The number of its characters.

    Example:
        >>> length("lost.")
        5
    """
    return len(word)


@lru_cache(maxsize=2**16)
def frequency(word: str) -> float:
    """How common a word is in English, according to `wordfreq`.

    The formula is log10(uses in a billion words), which is the Zipf scale.

    Args:
        word: The word. Punctuation at its edges is ignored.

    Returns:
        A value from 1 to about 8; 0 for a word that is not listed.

    Example:
        >>> round(frequency("the")), frequency("blicketish")
        (8, 0.0)
    """
    from wordfreq import zipf_frequency

    return zipf_frequency(word[slice(*core_span(word))], "en")


OF_SPELLING: dict[str, Callable[[str], float]] = {"length": length, "frequency": frequency}


def phrase_length(words: Sequence[str]) -> float:
    return length(" ".join(words))


def phrase_frequency(words: Sequence[str]) -> float:
    """The mean of its words, among which a dash or the like does not count."""
    counted = [word for word in words if not is_mark(word)] or words
    return sum(map(frequency, counted)) / len(counted)


OF_PHRASES: dict[str, Callable[[Sequence[str]], float]] = {
    "length": phrase_length,
    "frequency": phrase_frequency,
}
