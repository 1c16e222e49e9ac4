"""The marks that Ibex, PCIbex, Linger and HTML put in a sentence, which participants never see."""

import html
import re
from collections.abc import Sequence
from urllib.parse import unquote

from cuebank.errors import InputError, RowError, shortened
from cuebank.models.garbling import check_legible, repaired

_BREAK = "\t"  # stands where a mark parted two words; a typed word has no white space

_START_OR_END = (
    r"<\|(?:endoftext|startoftext|begin_of_text|end_of_text)\|>|</?s>|<(?:bos|eos|sos)>"
    r"|\[(?:CLS|SEP|BOS|EOS)\]"
)
# Within a sentence such a token is text, and so is a last word like <|endoftext|>.
_SPECIAL_TOKEN = re.compile(
    rf"^(?:(?:{_START_OR_END}) ?)+|(?<=[.!?])(?! <\|\w+\|>$)(?: ?(?:{_START_OR_END}))+"
    rf"|(?!(?<= )<\|)(?:{_START_OR_END})$",
    re.IGNORECASE,
)
_ATTRIBUTES = r"""(?: +[\w-]+ *= *(?:"[^"<>]*"|'[^'<>]*'|[^ <>"']+))* */?>"""
_LINE_TAG = re.compile(rf"</?(?:br|hr|p|div|li|ul|ol|h[1-6]|center|tr|td){_ATTRIBUTES}", re.I)
_STYLE_TAG = re.compile(
    rf"</?(?:a|b|i|u|em|strong|span|font|mark|small|big|sub|sup|tt|code|nobr|wbr){_ATTRIBUTES}",
    re.IGNORECASE,
)
# Nobody formats a stimulus with a script, so a sentence that has that tag is about it.
_UNKNOWN_TAG = re.compile(
    r"</(?!script>)[A-Za-z]\w*>|<(?:img|input)\b|<(?:unk|mask|pad)>|\[(?:MASK|UNK)\]"
)

_ADDRESS = re.compile(
    r"[A-Za-z]://|\bwww\.|\w@[\w-]+\.[A-Za-z]{2}|^\W*[A-Za-z]:\\|\w\.[a-z]{2,4}(?:/|\W*$)"
    r"|^<\|\w+\|>\W*$"
)
_COMMA_AFTER = re.compile("%2C$")
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,6}|#[xX][0-9A-Fa-f]{1,5});")
_PERCENT = re.compile(
    r"%(?:0[9AD]|2[0-9A-F]|3[A-F]|40|5[B-F]|60|7[B-E])|%[C-F][0-9A-F](?:%[89AB][0-9A-F])+", re.I
)
_CODE_POINT = re.compile(
    r"\\u([0-9A-Ca-c][0-9A-Fa-f]{3})|<U\+([0-9A-CF][0-9A-F]{3})>|_x(00[0-9A-F]{2})_"
)
_ESCAPED_QUOTE = re.compile(r"\\+(?=[\"',])")
_SEPARATOR = re.compile(r"\\{1,2}[nrt]|\|+")
_LINGER_TAG = re.compile(r"(?<=[^\s@])@[\w-]+(?=\W*(?:\s|$))")
_AT_WORD = re.compile(r"^(\W*)@(\w+)")
_EDGE_SLASH = re.compile(r"^/+(?=[^/\s]+/*$)|(?<=[^/\s])/+$")
_UNDERSCORE = re.compile(r"(?<!_)_{1,2}(?!_)")  # more are a blank to be filled in
_STAR = re.compile(r"^\*+(?=[A-Za-z]{2}|[AI]$)|(?<=[A-Za-z.,!?])\*+(?=\W*$)")

# Each of these may be an experiment's mark, or may have been on the screen.
_GRAMMAR_WORD = "(?:the|an?|was|were|is|are|had|has|that|who|which|to|of|with)"
_DOUBTFUL = {
    "a part-of-speech tag": re.compile(
        r"[a-z][/_](?:NNP?S?|VB[DGNPZ]?|DT|JJ[RS]?|RB|PRP|WP|WDT|NOUN|VERB|AUX|DET|ADJ)\W*$"
    ),
    "the label of a region": re.compile(rf"^\w+@[a-z]+\W*$|^#{_GRAMMAR_WORD}\W*$"),
    "the boundary of a region": re.compile(
        rf"[A-Za-z]{{2}}[~^][A-Za-z]{{2}}|^(?!{_GRAMMAR_WORD}/|from/)[a-z]{{3,}}/{_GRAMMAR_WORD}$"
    ),
    "a character in a wrong encoding": re.compile(r"<[89a-f][0-9a-f]>|\\x[89a-fA-F][0-9a-fA-F]"),
}
_FRAGMENT = re.compile(r"\W*(?:[b-z]_)+[b-z]\W*")  # a word with letters left out, as in c_t

_REGION_MARKS = frozenset(["/", "//", "*", "^", "~", "@", "#"])
_ALSO_WORDS = "~@#"  # about, at and number
_WORDS_A_REGION = 20  # at most; prose has these marks too, but far apart
_ALTERNATIVES = frozenset(["and or", "he she", "his her", "him her", "either or", "yes no"])
_FUNCTION_WORD = 5.5  # on the Zipf scale; nobody's user name is so common a word
_REMEDY = "Remove it, or use --set markup=keep if participants saw it."


def without_markup(words: Sequence[str]) -> list[list[str]]:
    """For each typed word, the words that a participant saw in its place.

    >>> without_markup(["The_key%2C", "|", "and/or", "was@V"])
    [['The', 'key,'], [], ['and/or'], ['was']]
    """
    text = " ".join(words)
    text = _without(_STYLE_TAG, _without(_LINE_TAG, _without(_SPECIAL_TOKEN, text)), leaving="")
    untagged = text.split(" ")
    boundaries = _region_boundaries(untagged)
    return [[] if place in boundaries else _seen(word) for place, word in enumerate(untagged)]


def _without(tags: re.Pattern[str], text: str, leaving: str = _BREAK) -> str:
    """Each tag leaves its spaces behind, so that the typed words keep their places."""
    return tags.sub(lambda tag: leaving + " " * tag[0].count(" "), text)


def _seen(word: str) -> list[str]:
    if word.isascii() and word.isalnum():
        return [word]
    if tag := _UNKNOWN_TAG.search(word):
        raise RowError(
            f"'{tag[0]}' is a tag or a model's special token, not a word. {_REMEDY}",
            kind="the sentence holds a tag or a special token",
        )
    word = _ENTITY.sub(lambda entity: html.unescape(entity[0]), repaired(word))
    if len(parts := word.split()) != 1:
        return [seen for part in parts for seen in _seen(part)]
    if _ADDRESS.search(word):
        return [_COMMA_AFTER.sub(",", parts[0].strip("|"))]
    word = _PERCENT.sub(lambda escape: unquote(escape[0]), word)
    word = _CODE_POINT.sub(lambda code: chr(int(code[code.lastindex or 0], 16)), word)
    check_legible(word)
    parts = _SEPARATOR.sub(_BREAK, _ESCAPED_QUOTE.sub("", word)).split()
    return [seen for part in parts for seen in _without_labels(part)]


def _without_labels(word: str) -> list[str]:
    if _FRAGMENT.fullmatch(word):
        return [word]
    if doubt := next((name for name, mark in _DOUBTFUL.items() if mark.search(word)), None):
        raise RowError(
            f"'{shortened(word, 40)}' may hold {doubt}. {_REMEDY}", kind=f"a word may hold {doubt}"
        )
    word = _STAR.sub("", _LINGER_TAG.sub("", word))
    if word.strip("/").count("/") == 0 and any(map(str.isalpha, word)):  # a path has more
        word = _EDGE_SLASH.sub("", word)
    if labelled := _AT_WORD.match(word):
        name = labelled[2]
        if not name.isalpha() and not _is_function_word(name.split("_")[0]):
            return [word]  # a user name, or a price
        if not _is_function_word(name.split("_")[0]):
            raise RowError(
                f"the @ in '{shortened(word, 40)}' may be an experiment's mark. {_REMEDY}",
                kind="a word holds an @",
            )
        word = word.replace("@", "", 1)
    return _UNDERSCORE.sub(_BREAK, word).split() if word.strip("_.,!?") else [word]


def _is_function_word(word: str) -> bool:
    from wordfreq import zipf_frequency

    return word.isalpha() and zipf_frequency(word, "en") >= _FUNCTION_WORD


def _region_boundaries(words: Sequence[str]) -> set[int]:
    """Marks that stand alone, other than in "1 / 2" and "and / or"."""
    places = set()
    for place, word in enumerate(words):
        if word in _REGION_MARKS:
            before, after = "".join(words[place - 1 : place]), "".join(words[place + 1 : place + 2])
            is_sum = after.lstrip("$(")[:1].isdigit() and (
                word in _ALSO_WORDS or before[-1:].isdigit()
            )
            if not is_sum and f"{before} {after}".lower().strip(".,?") not in _ALTERNATIVES:
                places.add(place)
    if len(places) * _WORDS_A_REGION <= len(words):
        return set()
    if len(places) == 1:
        if (mark := words[min(places)]) in _ALSO_WORDS:
            return set()
        raise InputError(f"'{mark}' may mark the boundary of a region. {_REMEDY}")
    return places
