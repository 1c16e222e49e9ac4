"""Where running text has spaces, for punctuation and clitics that are given as separate words."""

import re
from collections.abc import Sequence

_CLITIC = re.compile(r"(?:n['’]t|['’](?:s|d|m|re|ve|ll)(?!['’]))\W*", re.IGNORECASE)
_CLOSING, _OPENING = frozenset(",.;:!?)]}%…”’»"), frozenset("([{“‘„«¿¡")
_CURRENCIES = frozenset("$£€¥#")
_JOINERS = frozenset("-/")
_QUOTES = "\"'"
_EMOTICON = re.compile(r"[:;]-?[()]+")
_LEADING, _TRAILING = re.compile(r"\W*"), re.compile(r"(?<!\W)\W*$")
# Treebanks cut "gonna", "wanna" and "gotta" in two.
_CONTRACTIONS = {("gon", "na"), ("wan", "na"), ("got", "ta")}
_MAY_ATTACH = re.compile(r" (?:[^\w ]|n['’]t|[nt]a\b)", re.IGNORECASE)
_ARTICLES = ("the", "an")  # punctuation after one is spoken of, as in "the ? key"
_NOT_PLURAL = frozenset(["as", "has", "his", "is", "its", "says", "this", "us", "was", "yes"])


def attachments(words: Sequence[str]) -> list[bool]:
    """For each word, whether it follows the word before it without a space.

    A straight quote closes a quotation if one is open, and otherwise opens one.

    >>> attachments(["We", "did", "n't", "(", "yet", ")"])
    [False, False, True, False, True, True]
    """
    if not _MAY_ATTACH.search(" " + " ".join(words)):
        return [False] * len(words)
    attached = []
    open_quotes: set[str] = set()
    before, opens = "", False
    for word in words:
        if word.isalnum():
            closes, opens_next = (before.lower(), word.lower()) in _CONTRACTIONS, False
        elif _CLITIC.fullmatch(word):
            closes, opens_next = True, False
            _note_quotes(word.lstrip("'"), open_quotes)
        elif any(map(str.isalnum, word)):
            closes = opens_next = False
            _note_quotes(word, open_quotes)
        else:
            closes, opens_next = _sides(word, before, open_quotes)
            closes = closes and not (before.lower() in _ARTICLES and word in "?!%:;")
        is_amount = before[-1:] in _CURRENCIES and word[:1].isdigit() and is_mark(before)
        attached.append(bool(before) and (closes or opens or is_amount))
        before, opens = word, opens_next
    return attached


def spaces_after(tokens: Sequence[str]) -> list[str]:
    """What follows each token of a sentence whose spacing is not known: a space or nothing.

    A parser cuts a word at its hyphens, so a hyphen between two words joins them again.

    >>> spaces_after(["A", "well", "-", "known", "case", "."])
    [' ', '', '', ' ', '', ' ']
    """
    attached = attachments(tokens)
    for place, token in enumerate(tokens[1:-1], 1):
        if token in _JOINERS and not (is_mark(tokens[place - 1]) or is_mark(tokens[place + 1])):
            attached[place] = attached[place + 1] = True
    return ["" if is_attached else " " for is_attached in (*attached[1:], False)]


def join_words(words: Sequence[str], attached: Sequence[bool]) -> tuple[str, list[int]]:
    """The running text, and the offset at which each word starts in it."""
    parts: list[str] = []
    starts, length = [], 0
    for word, is_attached in zip(words, attached, strict=True):
        space = " " if parts and not is_attached else ""
        parts.append(space + word)
        starts.append(length + len(space))
        length += len(space) + len(word)
    return "".join(parts), starts


def join_attached(
    parts: Sequence[str], attached: Sequence[bool], cue: int | None
) -> tuple[list[str], list[int]]:
    """The words that the parts make once joined, and each part's place among them.

    Punctuation or a clitic that is itself the cue stays a word of its own.
    """
    if not any(attached):
        return list(parts), list(range(len(parts)))
    apart = (cue, cue + 1) if cue is not None and is_dependent(parts[cue]) else ()
    words: list[str] = []
    places = []
    for place, part in enumerate(parts):
        if attached[place] and place not in apart:
            words[-1] += part
        else:
            words.append(part)
        places.append(len(words) - 1)
    return words, places


def is_mark(word: str) -> bool:
    """Whether a word has neither letters nor digits."""
    return not any(map(str.isalnum, word))


def is_dependent(word: str) -> bool:
    """Whether a word is only punctuation or a clitic."""
    return not word.isalnum() and (is_mark(word) or _CLITIC.fullmatch(word) is not None)


def _sides(marks: str, before: str, open_quotes: set[str]) -> tuple[bool, bool]:
    """Whether a run of punctuation clings to the word before it, and to the word after it."""
    if not marks or _EMOTICON.fullmatch(marks):
        return False, False
    closes, opens = [], []
    for mark in marks:
        is_closing, is_opening = mark in _CLOSING, mark in _OPENING
        if mark in _QUOTES:
            is_closing = mark in open_quotes or (mark == "'" and _is_plural(before))
            is_opening = not is_closing
            if is_opening:
                open_quotes.add(mark)
            else:
                open_quotes.discard(mark)
        closes.append(is_closing)
        opens.append(is_opening)
    return closes[0], opens[-1] and not closes[0]


def _is_plural(word: str) -> bool:
    return word[-1:] in ("s", "S") and word.lower() not in _NOT_PLURAL


def _note_quotes(word: str, open_quotes: set[str]) -> None:
    if '"' in word or "'" in word:
        leading, trailing = _LEADING.match(word), _TRAILING.search(word)
        open_quotes.update(set(leading[0] if leading else "") & set(_QUOTES))
        open_quotes.difference_update(trailing[0] if trailing else "")
