"""Which of a sentence's words play the roles of cue, target and distractor."""

import re
from collections.abc import Mapping, Sequence

from cuebank.errors import InputError, RowError, listing, shortened, suggestion
from cuebank.limits import check_sentence, check_words
from cuebank.models.typography import plain_form
from cuebank.models.words import CONTROL, INVISIBLE, bare, split_words

ROLES = ("cue", "target", "distractor")

_MARK = re.compile(r"\{\s*(\w+)\s*:([^{}]*)\}")
_BROKEN_MARK = re.compile(rf"\{{\s*(?:{'|'.join(ROLES)})\s*:", re.IGNORECASE)
_POSITION = re.compile(r"(0|[1-9][0-9]{0,8})(?:[.,]0+)?")


def read_marks(sentence: str) -> tuple[list[str], dict[str, int]]:
    """The words of a sentence as typed, and the 0-based place of each role marked in it.

    >>> read_marks("The {target:hostess} will {cue:forget}.")
    (['The', 'hostess', 'will', 'forget.'], {'target': 1, 'cue': 3})
    """
    words, marks = split_marks(sentence)
    return words, {role: place for role, (place, _) in marks.items()}


def split_marks(sentence: str) -> tuple[list[str], dict[str, tuple[int, str]]]:
    """As `read_marks`, with the text inside each mark, which may be only part of a typed word."""
    if control := CONTROL.search(sentence):
        raise InputError(f"the sentence holds the control character {control[0]!r}. Remove it.")
    if not sentence.isascii():
        sentence = sentence.translate(INVISIBLE)
    check_sentence(sentence.split())
    marks: dict[str, tuple[int, str]] = {}
    text, at = "", 0
    for match in _MARK.finditer(sentence):
        role, word = match[1].lower(), match[2].split()
        if role not in ROLES:
            raise RowError(
                f"{shortened(match[0])} marks no role. {suggestion(role, ROLES)}",
                kind="a mark names no role",
            )
        if role in marks:
            raise InputError(f"the {role} is marked twice. Keep one mark.")
        if len(word) != 1:
            raise RowError(
                f"{shortened(match[0])} must hold exactly one word.",
                kind="a mark does not hold exactly one word",
            )
        text += sentence[at : match.start()] + word[0]
        marks[role], at = (len(text.split()) - 1, word[0]), match.end()
    text += sentence[at:]
    if broken := _BROKEN_MARK.search(text):
        raise RowError(
            f"the mark that begins {broken[0]} is not closed with }}.", kind="a mark is not closed"
        )
    if not (words := split_words(text)):
        raise InputError("the sentence is empty.")
    return words, marks


def marked_roles(sentence: str) -> list[str]:
    """The roles that a sentence marks inline."""
    return [role for role in ROLES if role in {mark.lower() for mark, _ in _MARK.findall(sentence)}]


def unmarked(sentence: str, role: str) -> str:
    """The sentence with one role's mark taken off its word."""
    return _MARK.sub(lambda mark: mark[2].strip() if mark[1].lower() == role else mark[0], sentence)


def find_role(words: Sequence[str], role: str, given: str) -> int:
    """The 0-based place of a role that is given as the word itself or its 1-based position."""
    check_words(given.split())
    position = position_in(given, words, role)
    return find_word(words, role, given) if position is None else position


def position_in(given: str, words: Sequence[str], role: str) -> int | None:
    """The 0-based place that `given` numbers, or None if it should be looked for as a word."""
    if not (number := _POSITION.fullmatch(typed := " ".join(split_words(given)))):
        return None
    place, text = int(number[1]) - 1, " ".join(words)
    may_be_word = number[1] in text or not text.isascii()
    occurrences = _occurrences(words, typed) if may_be_word else []
    if not 0 <= place < len(words):
        if occurrences:
            return None
        raise RowError(
            f"the {role}'s position {given} is not between 1 and {len(words)}.",
            kind=f"the {role}'s position is outside the sentence",
        )
    if occurrences not in ([], [place]):
        raise RowError(
            f"the {role} '{given}' is both a position and a word of the sentence. "
            f"Mark it inline, as {{{role}:word}}.",
            kind=f"the {role} is both a position and a word of the sentence",
        )
    return place


def find_word(words: Sequence[str], role: str, given: str, positions: Sequence[int] = ()) -> int:
    """The 0-based place of a word that occurs once, whatever its typography and punctuation.

    `positions` are the words' numbers as typed, if those are not simply 1, 2, 3.
    """
    if not (parts := split_words(given)):
        raise InputError(f"no {role} is given. Name it in its column, or mark it {{{role}:word}}.")
    if len(parts) > 1:
        raise RowError(
            f"the {role} '{shortened(given)}' is more than one word. Choose one.",
            kind=f"the {role} is more than one word",
        )
    places = _occurrences(words, parts[0])
    if len(places) > 1:
        numbers = (positions[place] if positions else place + 1 for place in places)
        raise RowError(
            f"the {role} '{given}' occurs at positions {listing(numbers)}. "
            "Give its position, or mark it inline.",
            kind=f"the {role} occurs more than once",
        )
    if not places:
        raise RowError(
            f"the {role} '{given}' is not in the sentence. {suggestion(given, words)}",
            kind=f"the {role} is not in the sentence",
        )
    return places[0]


def check_order(words: Sequence[str], places: Mapping[str, int]) -> None:
    """A cue can retrieve only what came before it."""
    cue = places["cue"]
    for role, place in places.items():
        if role != "cue" and place >= cue:
            raise RowError(
                f"the {role} '{words[place]}' (position {place + 1}) must come before the cue "
                f"'{words[cue]}' (position {cue + 1}).",
                kind=f"the {role} does not come before the cue",
            )
    if "target" in places and places["target"] == places.get("distractor"):
        raise RowError(
            f"'{words[places['target']]}' is both the target and the distractor.",
            kind="the target is also the distractor",
        )


def _occurrences(words: Sequence[str], wanted: str) -> list[int]:
    core = bare(plain_form(wanted))
    cores = [w if w.isascii() and w.isalnum() else bare(plain_form(w)) for w in words]
    return [place for place, other in enumerate(cores) if other == core] or [
        place for place, other in enumerate(cores) if other.casefold() == core.casefold()
    ]
