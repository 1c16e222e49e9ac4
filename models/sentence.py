"""A stimulus as it is scored: its words, and the places of its roles among them."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from more_itertools import flatten

from cuebank.errors import InputError, RowError
from cuebank.limits import check_sentence, check_words
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention
from cuebank.models.garbling import repaired
from cuebank.models.roles import check_order, find_word, position_in, split_marks
from cuebank.models.seen import seen_words
from cuebank.models.spacing import attachments, is_dependent, join_attached
from cuebank.models.typography import plain_form
from cuebank.models.words import bare, split_words


class Region(NamedTuple):
    """A role that is the last word of a region."""

    before: str  # the text of the earlier regions
    text: str


def read_sentence(
    text: str, cells: Mapping[str, str | Region], convention: Convention
) -> tuple[list[str], dict[str, int], list[str]]:
    """The words that a participant saw, the place of each role in `cells`, and the words' parts.

    A cell holds a word, a position or a region, and may be empty if the text marks the role.
    Where there is a cue, punctuation and clitics that stand apart are joined to their words.
    The parts are the words before that, or none if nothing was joined.

    >>> read_sentence("The_key , sadly", {"cue": "sadly", "target": "1"}, Convention("parker"))
    (['The', 'key,', 'sadly'], {'cue': 2, 'target': 1}, ['The', 'key', ',', 'sadly'])
    """
    typed = _Typed(text, convention)
    places = {role: typed.place(role, cell) for role, cell in cells.items()}
    if "cue" not in places:
        return typed.words, places, []
    words, joined_place = typed.joined(places["cue"])
    places = {role: joined_place[place] for role, place in places.items()}
    check_order(words, places)
    return words, places, typed.words if len(words) < len(typed.words) else []


def regions_of_words(regions: Sequence[str], words: Sequence[str]) -> list[int] | None:
    """The region in which each of a sentence's scored words begins; None if they spell others."""
    kept = replace(DEFAULT_CONVENTION, markup="keep")
    for convention in (kept, DEFAULT_CONVENTION):
        spelt = ["".join(flatten(seen_words(split_words(text), convention))) for text in regions]
        plain = list(map(plain_form, words))
        if "".join(spelt) == "".join(plain):
            ends = list(accumulate(map(len, spelt)))
            starts = accumulate(map(len, plain), initial=0)
            return [bisect_right(ends, start) for start in starts][:-1]
    return None


class _Typed:
    """A sentence's typed words, which positions count, beside the words that were seen."""

    def __init__(self, text: str, convention: Convention) -> None:
        self._convention = convention
        self._typed, self._marks = split_marks(self._legible(text))
        self._groups = seen_words(self._typed, convention)
        self.words = list(flatten(self._groups))
        if not self.words:
            raise InputError("the sentence has only marks, and no words.")
        if len(self.words) != len(self._typed):
            check_sentence(self.words)
        self._ends = list(accumulate(map(len, self._groups)))
        is_natural = convention.spacing == "natural"
        self._attached = attachments(self.words) if is_natural else [False] * len(self.words)

    def place(self, role: str, cell: str | Region) -> int:
        if isinstance(cell, Region):
            return self._last_of_region(role, cell)
        if role not in self._marks:
            return self._named(role, cell)
        marked = self._marked(role)
        if not cell:
            return marked
        try:
            named = self._named(role, cell)
        except InputError:  # the column is a factor that shares the role's name
            return marked
        if named != marked:
            raise RowError(
                f"the {role} is marked as '{self.words[marked]}', but its column says '{cell}'.",
                kind=f"the {role}'s mark and its column disagree",
            )
        return named

    def joined(self, cue: int | None) -> tuple[list[str], list[int]]:
        return join_attached(self.words, self._attached, cue)

    def _legible(self, text: str) -> str:
        """Garbled text is repaired before it is split, since it may hold false spaces."""
        return repaired(text) if self._convention.markup == "remove" else text

    def _seen(self, text: str) -> list[str]:
        groups = seen_words(split_words(self._legible(text)), self._convention)
        return list(flatten(groups))

    def _marked(self, role: str) -> int:
        place, word = self._marks[role]
        group = self._groups[place]
        if not group:
            raise RowError(
                f"the {role} is marked on '{word}', which is a mark and not a word.",
                kind=f"the {role} is not marked on a word",
            )
        wanted = [bare(seen) for seen in self._seen(word)[-1:]] if len(group) > 1 else []
        matches = [at for at, seen in enumerate(group) if bare(seen) in wanted]
        if len(matches) > 1:
            raise RowError(
                f"the {role} occurs twice in '{self._typed[place]}'. Add spaces.",
                kind=f"the {role} occurs twice within one word",
            )
        return self._ends[place] - len(group) + (matches[0] if matches else len(group) - 1)

    def _named(self, role: str, given: str) -> int:
        check_words(given.split())
        if (position := position_in(given, self._typed, role)) is not None:
            return self._at_position(role, position)
        if len(typed := split_words(self._legible(given))) != 1:
            return find_word(self.words, role, given)  # which says what is wrong
        if self._typed.count(typed[0]) == 1:
            place = self._typed.index(typed[0])
            if len(self._groups[place]) > 1 or ("@" in typed[0] and self._groups[place]):
                return self._ends[place] - 1
        wanted = given if given.isascii() and given.isalnum() else " ".join(self._seen(given))
        wanted = wanted or given
        positions = [number for number, group in enumerate(self._groups, 1) for _ in group]
        try:
            return find_word(self.words, role, wanted, positions)
        except InputError:
            words, places = self.joined(None)
            if [word.lower() for word in map(bare, words)].count(bare(wanted).lower()) != 1:
                raise
            return places.index(find_word(words, role, wanted))

    def _at_position(self, role: str, place: int) -> int:
        """Words that a mark joins have one position, as in the software, and it means the last."""
        for word, group in zip(self._typed[: place + 1], self._groups, strict=False):
            if not group:
                raise RowError(
                    f"the {role}'s position {place + 1} may or may not count the mark '{word}'. "
                    f"Give the word itself, mark it as {{{role}:word}}, or remove the mark.",
                    kind=f"the {role}'s position is ambiguous",
                )
        return self._ends[place] - 1

    def _last_of_region(self, role: str, region: Region) -> int:
        before, count = (len(split_words(self._legible(text))) for text in region)
        first, stop = (([0, *self._ends])[edge] for edge in (before, before + count))
        if first == stop:
            return find_word(self.words, role, "")
        hosts = (
            place
            for place in reversed(range(first, stop))
            if not (self._attached[place] and is_dependent(self.words[place]))
        )
        return next(hosts, stop - 1)
