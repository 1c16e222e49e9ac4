"""Words as people type them: their edges, their clitics, and what no reader sees in them."""

import re
import unicodedata

_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|d|m|re|ve|ll))$", re.IGNORECASE)
_APOSTROPHES = str.maketrans("’‘", "''")
_LINKS = frozenset(("at", "by", "in", "of", "on", "to", "up"))
# Pasted text brings these along. No reader sees them, but a tokenizer would.
INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")


def split_words(text: str) -> list[str]:
    """Words between white space of any kind, with accents in their composed form."""
    if text.isascii():
        return text.split()
    return unicodedata.normalize("NFC", text.translate(INVISIBLE)).split()


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def clean_word(word: str) -> str:
    return (
        word
        if word.isascii() and word.isprintable()
        else "".join(split_words(CONTROL.sub("", word)))
    )


def core_span(word: str) -> tuple[int, int]:
    """Where a word starts and ends without its edge punctuation.

    >>> core_span("“naïve”,"), core_span("—")
    ((1, 6), (0, 1))
    """
    if word.isalnum():
        return 0, len(word)
    kept = [at for at, char in enumerate(word) if unicodedata.category(char)[0] != "P"]
    return (kept[0], kept[-1] + 1) if kept else (0, len(word))


def host_token(word: str) -> str:
    """The token that stands for a word in a parsed corpus, where punctuation and clitics are apart.

    >>> host_token("“nurse’s”"), host_token("didn't,"), host_token("o'clock")
    ('nurse', 'did', "o'clock")

    Of words that were shown together, it is the last.
    """
    return word if word.isalnum() else _CLITIC.sub("", bare(word.rpartition(" ")[2]))


def bare(word: str) -> str:
    return word if word.isalnum() else word[slice(*core_span(word))].translate(_APOSTROPHES)


def compound_head(word: str) -> str:
    """The part of a hyphenated word that says what it is, and that carries its number.

    >>> compound_head("co-pilots"), compound_head("sisters-in-law"), compound_head("passer-by")
    ('pilots', 'sisters', 'passer')
    """
    parts = word.split("-")
    return parts[-1] if _LINKS.isdisjoint(parts[1:]) else parts[0]
