"""The plain form of what word processors and typesetters put in place of ordinary characters."""

import re
import unicodedata
from functools import lru_cache

_PLAIN = {
    **dict.fromkeys("‘’\u201a\u201b❛❜", "'"),
    **dict.fromkeys("\u00b4\u02b9\u02bc\u2032\ua78c", "'"),  # accents and primes typed for one
    **dict.fromkeys("“”„‟″❝❞〝〞", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2043", "-"),  # hyphens; dashes are other punctuation
    # Marks of writing direction, and other characters that no reader sees.
    **dict.fromkeys("\u034f\u061c\u180e\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069", ""),
}
_COMPATIBLE = "ﬀﬁﬂﬃﬄﬅﬆ…‥\u2024‼⁇⁈⁉"  # Unicode's compatibility form spells these out
_STYLES = ("<wide>", "<narrow>", "<small>", "<font>", "<noBreak>")
_GRAVE_APOSTROPHE = re.compile(r"(?<=[^\W\d_])`(?=[^\W\d_])|^`(?=(?:s|d|m|re|ve|ll)$)")
_TEX_QUOTE = re.compile(r"^``|''(?=\W*$)")
# Joiners shape Persian and emoji, but do nothing beside Latin letters.
_IDLE_JOINER = re.compile("(?<=[ -~])[\u200c\u200d]+|^[\u200c\u200d]+")


def plain_form(word: str) -> str:
    """A word with straight quotes, and without ligatures or full-width and styled letters.

    Letters with accents, dashes, fractions and superscripts are left as they are.

    >>> plain_form("“Zoë’s ﬁles…”")
    '"Zoë\\'s files..."'
    """
    if not word.isascii():
        word = unicodedata.normalize("NFC", "".join(map(_plain_character, word)))
        word = _IDLE_JOINER.sub("", word)
    if "`" in word or "''" in word:
        word = _GRAVE_APOSTROPHE.sub("'", _TEX_QUOTE.sub('"', word))
    return word


@lru_cache(maxsize=10_000)
def _plain_character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    if character in _COMPATIBLE or unicodedata.decomposition(character).startswith(_STYLES):
        return unicodedata.normalize("NFKC", character).strip()
    return character
