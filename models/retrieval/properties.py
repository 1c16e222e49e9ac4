"""Predictors that need only the word."""

from collections.abc import Callable

from cuebank.models.words import core_span


def length(word: str) -> float:
    return len(word)


def frequency(word: str) -> float:
    """On the Zipf scale, log10 of uses in a billion English words; 0 for a word never met."""
    from wordfreq import zipf_frequency

    return zipf_frequency(word[slice(*core_span(word))], "en")


OF_SPELLING: dict[str, Callable[[str], float]] = {"length": length, "frequency": frequency}
