"""Running text: where its sentences end, and how its spellings are compared."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cuebank.models.parsing.stops import is_function_word, is_sentence_final
from cuebank.models.spacing import attachments
from cuebank.models.typography import plain_form
from cuebank.models.words import word_set

LONGEST_SENTENCE = 120  # words; text without full stops is cut so often

_LONGEST_ENDING = 60  # characters of a word that decide whether it ends a sentence
_COMMON = 4.8  # on the Zipf scale; abbreviations are rarer
_ENDING = re.compile(r"(?P<stem>.*?)(?P<stops>[.!?。]+)(?P<closers>[\"')\]}»]*)")
_FIRST_WORD = re.compile(r"[^\W_]+\.?")
_INITIAL = re.compile(r"[A-Z]\.")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}")  # as in M.Sc.
# These never end a sentence, since something must follow them.
_LEADING = word_set(
    "mr mrs ms dr prof rev hon capt cpt sgt lt col maj cmdr fr mme mlle messrs mt ft e.g i.e vs cf "
    "viz approx incl excl esp"
)
# Abbreviations that spaCy lacks, and those that are words as well unless a number follows.
_ABBREVIATIONS = word_set(
    "etc al jr sr esq dept univ assn ave blvd rd govt misc lb lbs oz tsp tbsp hr hrs yr yrs sq "
    "tue tues thu thur thurs fri jan feb apr jun jul aug sep sept oct nov dec inc ltd corp st ibid"
)
_BEFORE_NUMBERS = word_set("no nos fig figs vol vols p pp ch chap sec art eq ca est tel ext exp")


def sentence_spans(words: Sequence[str], longest: int = LONGEST_SENTENCE) -> list[range]:
    """The places of each sentence's words.

    spaCy's splitter judges a word by its own spelling. The next word settles the cases that this
    leaves open, so no later word can change which sentence a word belongs to.

    >>> sentence_spans('"Why?" she asked in the U.S. Then we left.'.split())
    [range(0, 6), range(6, 9)]
    """
    words = list(map(plain_form, words))
    attached = attachments(words)
    edges, written, is_capitalised = [0], "", None
    for place, word in enumerate(words):
        is_too_long = place - edges[-1] == longest
        if is_too_long or (not attached[place] and _ends(written, word, bool(is_capitalised))):
            edges.append(place)
            is_capitalised = None
        if is_capitalised is None and (first := _FIRST_WORD.search(word)):
            is_capitalised = not first[0][0].islower()
        written = (written + word if attached[place] else word)[-_LONGEST_ENDING:]
    return [range(*pair) for pair in pairwise([*edges, len(words)]) if words]


def _ends(word: str, following: str, is_capitalised: bool) -> bool:
    """`is_capitalised` says how this sentence began, since some corpora have no capitals."""
    if word.isalnum() or not (ending := _ENDING.fullmatch(word)):
        return False
    stem, stops = ending["stem"].lstrip("\"'([{«"), ending["stops"]
    start = found[0] if (found := _FIRST_WORD.search(following)) else ""
    is_lower_case = start[:1].islower()
    if is_lower_case and is_capitalised and not (stops == "." and _is_common(word[:-1])):
        return False  # the stop follows an abbreviation that no list has, or ends a quotation
    if stops != ".":
        is_quoted, is_pause = bool(ending["closers"]), stops.endswith("..")
        return not ((is_quoted or is_pause) and (is_lower_case or following == "I"))
    if stem.lower() in _LEADING:
        return False
    if stem.lower() in _BEFORE_NUMBERS and start[:1].isdigit():
        return False
    is_abbreviation = stem.lower() in _ABBREVIATIONS or _DOTTED.fullmatch(stem)
    if not is_abbreviation and is_sentence_final(f"{stem} ." if _is_unusual(stem) else f"{stem}."):
        return True
    # An abbreviation's full stop also ends the sentence before a word like "Then" or "The".
    if not start:
        return following in ('"', "'")
    return (
        start[0].isupper() and not _INITIAL.fullmatch(start) and is_function_word(start.rstrip("."))
    )


def _is_common(word: str) -> bool:
    from wordfreq import zipf_frequency

    return word.isalpha() and word != "in" and zipf_frequency(word, "en") >= _COMMON


def _is_unusual(stem: str) -> bool:
    """spaCy keeps the stop on a word that ends in one capital, like "3D" or "Type-A"."""
    return len(stem) > 1 and not stem[-1].islower()


def letters(word: str) -> str:
    """What two spellings of a word must share. A treebank's -LRB- is a bracket."""
    is_bracket = len(word) == 5 and word.startswith(("-L", "-R")) and word.endswith("B-")
    return "" if is_bracket else "".join(filter(str.isalnum, word.casefold()))
