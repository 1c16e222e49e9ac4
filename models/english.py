"""Which sentences are not English, judged by the word frequencies of many languages."""

import math
import unicodedata
from collections.abc import Collection, Sequence

from cuebank.models.words import host_token, word_set

# The languages of `wordfreq` that are written in the Latin alphabet.
_OTHER_LANGUAGES = word_set(
    "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"
)
# Most English sentences have one of these among every few words, and then no list need be read.
_ENGLISH_ONLY = word_set(
    "the that this these those who whom whose which what when where and with from about after they "
    "she you his their its our your were been would could should there not"
)
_WORDS_PER_ENGLISH_WORD = 10
_NAME_PARTICLES = word_set("al bin da de del della di du el la le van von")

# Frequencies are on the Zipf scale: the log10 of a word's uses in a billion words.
_UNLISTED_IN_ENGLISH, _UNLISTED_ELSEWHERE = 1.0, 2.0  # the lists end at 1 and at 3
_MARGIN = 3.0  # another language must make the words a thousand times as likely
_ENOUGH_WORDS, _FEW_LISTED = 4, 0.2


def not_english(sentences: Sequence[Sequence[str]]) -> list[bool]:
    """Whether each sentence, given as its words, is in another language.

    A sentence counts as English unless there is clear evidence against it, so rare words, names and
    invented words pass. Where most sentences are clearly in another language, the doubtful ones
    count as that too.

    >>> not_english([text.split() for text in ("Der Gast lachte.", "Ms Schmidt guffawed.")])
    [True, False]
    """
    doubtful = {
        number: words
        for number, words in enumerate(map(_without_names, sentences))
        if _WORDS_PER_ENGLISH_WORD * sum(word in _ENGLISH_ONLY for word in words) < len(words)
    }
    evidence = dict(zip(doubtful, _evidence_against_english(doubtful.values()), strict=True))
    foreign = {number for number, amount in evidence.items() if amount >= _MARGIN}
    if 2 * len(foreign) > len(sentences):
        foreign = {number for number, amount in evidence.items() if amount > 0}
    return [number in foreign for number in range(len(sentences))]


def _evidence_against_english(sentences: Collection[list[str]]) -> list[float]:
    """For each, the log10 of how much more likely its words are in the best other language."""
    if not sentences:
        return []
    vocabulary = {word for words in sentences for word in words}
    english = _zipf_values("en", "large", vocabulary)
    others = [_zipf_values(language, "small", vocabulary) for language in _OTHER_LANGUAGES]

    def gain(word: str, other: dict[str, float]) -> float:
        in_english = english.get(word, _UNLISTED_IN_ENGLISH)
        if word in other:
            return other[word] - in_english
        return min(_UNLISTED_ELSEWHERE - in_english, -0.5)  # an invented word is no evidence

    def evidence(words: list[str]) -> float:
        letters = [letter for word in words for letter in word if letter.isalpha()]
        if 2 * sum(map(_is_latin, letters)) < len(letters):
            return math.inf
        listed = sum(word in english for word in words)
        if len(words) >= _ENOUGH_WORDS and listed <= _FEW_LISTED * len(words):
            return math.inf  # this also catches languages that have no list
        return max(sum(gain(word, other) for word in words) for other in others)

    return list(map(evidence, sentences))


def _without_names(sentence: Sequence[str]) -> list[str]:
    """In lower case. A name says nothing about the language of the sentence in which it stands."""
    parts = (part for word in sentence for part in host_token(word).split("-"))
    words = [part for part in parts if part.isalpha() or _is_spelt_with_marks(part)]
    kept, is_in_name = [], False
    for place, word in enumerate(words):
        # A first word has a capital anyway. Articles and pronouns are shorter than most names.
        is_name = word.istitle() and (place > 0 or (len(word) > 3 and len(words) < 4))
        if not (is_name or (is_in_name and word in _NAME_PARTICLES)):
            kept.append(word.casefold())
        is_in_name = word.istitle() or (is_in_name and word in _NAME_PARTICLES)
    return kept


def _is_spelt_with_marks(word: str) -> bool:
    """French has apostrophes inside words, and Indic scripts have combining vowels."""
    return any(map(str.isalpha, word)) and all(
        character == "'" or unicodedata.category(character)[0] in "LM" for character in word
    )


def _is_latin(letter: str) -> bool:
    return letter.isascii() or unicodedata.name(letter, "").startswith("LATIN")


def _zipf_values(language: str, size: str, vocabulary: set[str]) -> dict[str, float]:
    """Read afresh, because `wordfreq` would keep every language's whole list in memory."""
    from wordfreq import available_languages, cB_to_zipf, read_cBpack

    bands = read_cBpack(available_languages(size)[language])
    return {
        word: cB_to_zipf(-band)
        for band, words in enumerate(bands)
        for word in vocabulary.intersection(words)
    }
