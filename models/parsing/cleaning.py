"""What is wrong with text that was taken out of a wiki, found by pattern."""

import re
import unicodedata
from collections.abc import Iterator

LONGEST_PASSAGE = 10_000  # characters given to the parser as one document
LONGEST_WORD = 300  # spaCy's tokenizer is quadratic in a run without spaces
HEADING_WORDS = 12

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_LONG_WORD = re.compile(rf"(?<!\S)\S{{{LONGEST_WORD + 1},}}")
# What a removed pronunciation leaves: "Paris ()" and "Ada (; born 1815)".
_EMPTY_BRACKETS = re.compile(r" \([ ,;:]*\)")
_BRACKET_DEBRIS = re.compile(r"\([ ,;]+")
_SENTENCE_END = re.compile(r"""[.!?:;…]["'”’)\]]*$""")

_NEEDS_OBJECT = (
    "of|the|an|at|from|by|with|to|in|for|than|as|between|and|or|is|are|was|were|about|around|"
    "approximately|roughly|nearly|almost|exceeds?|reach(?:es|ing)?|weigh(?:s|ing)|covers|At"
)
_MEASURE = "long|wide|tall|high|deep|thick"
_FAULTS = re.compile(
    r"(?:\b(?=[a-z_A])|(?=[\[\]{}|<]))"  # passes quickly over places where none can begin
    r"(?:(?P<placeholder>\b(?:formula|codice)_\d)"
    r"|(?P<markup>\[\[|\]\]|\{\{|\}\}|\|\||</?[a-zA-Z]+(?: ?/?>| [a-z]+=)"
    r"|\b__[A-Z]+__|\boverlong_0)"
    r"|(?P<hole>\b(?:template_0"
    rf"|(?:{_NEEDS_OBJECT}) [.,;)](?![\w.])"
    r"|(?:of|the|approximately|roughly) (?:and|or) (?:a|an|the|is|was|has) "
    r"|(?:of|the|approximately|roughly) (?:from|to|per|in|with|above sea) (?!and |situ|vitro|vivo)"
    r"|between and "
    rf"|(?:about|approximately|roughly|nearly|to) (?:{_MEASURE})(?:[.,]| and )"
    r")))"
)


def tidy(paragraph: str) -> str:
    """Single spaces, composed letters, and nothing invisible."""
    if not (paragraph.isascii() and paragraph.isprintable()):
        paragraph = _LONG_WORD.sub("overlong_0", _INVISIBLE.sub("", paragraph))
        paragraph = unicodedata.normalize("NFC", paragraph)  # quadratic in a run of accents
    words = paragraph.split()
    paragraph = " ".join(words)
    if max(map(len, words), default=0) > LONGEST_WORD:
        paragraph = _LONG_WORD.sub("overlong_0", paragraph)
    return paragraph


def mend_brackets(paragraph: str) -> str:
    mended = _BRACKET_DEBRIS.sub("(", _EMPTY_BRACKETS.sub("", paragraph))
    return paragraph if mended == paragraph else tidy(mended)


def is_short(paragraph: str) -> bool:
    return paragraph.count(" ") < HEADING_WORDS


def is_punctuated(paragraph: str) -> bool:
    return _SENTENCE_END.search(paragraph[-20:]) is not None


def passages(paragraph: str) -> Iterator[str]:
    """A tidy paragraph, cut at sentence ends (or else at spaces) if it is very long."""
    start = 0
    while len(paragraph) - start > LONGEST_PASSAGE:
        window = paragraph[start : start + LONGEST_PASSAGE]
        ends = [end.start() for end in re.finditer(r"(?<=[a-z]{3}[.!?]) ", window)]
        cut = ends[-1] if ends else window.rindex(" ")
        yield window[:cut]
        start += cut + 1
    yield paragraph[start:]


def faults(passage: str) -> list[tuple[int, str]]:
    """The offset and kind of each placeholder, scrap of markup and hole."""
    return [(fault.start(), str(fault.lastgroup)) for fault in _FAULTS.finditer(passage)]
