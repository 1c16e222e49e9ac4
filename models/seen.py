"""From words as they were typed to the words that are scored, under a convention's text choices."""

import re
from collections.abc import Sequence

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.markup import without_markup
from cuebank.models.typography import plain_form
from cuebank.models.words import CONTROL, split_words

_ORDINARY = re.compile(r"[A-Za-z0-9 .,;:!'\"()$-]*\??")  # most text, and none with a mark


def seen_words(typed: Sequence[str], convention: Convention) -> list[list[str]]:
    """For each typed word, those that are scored in its place: none for a mark, two for `a_b`.

    >>> seen_words(["It", "wasn’t@V", "|", "so_bad"], Convention("parker"))
    [['It'], ["wasn't"], [], ['so', 'bad']]
    """
    text = " ".join(typed)
    if _ORDINARY.fullmatch(text) and "''" not in text and all(typed):
        return [[word] for word in typed]
    removes = convention.markup == "remove"
    groups = without_markup(typed) if removes else [[word] for word in typed]
    return [
        words if len(words) == 1 and _is_plain(words[0]) else _cleaned(words, convention)
        for words in groups
    ]


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isalnum()


def _cleaned(words: list[str], convention: Convention) -> list[str]:
    text = " ".join(words)
    if control := CONTROL.search(text):
        raise InputError(f"the text holds the control character {control[0]!r}. Remove it.")
    words = split_words(text)
    return list(filter(None, map(plain_form, words))) if convention.typography == "plain" else words
