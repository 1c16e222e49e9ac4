"""The levels of a factor: their order, and which one a user means."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from cuebank.errors import InputError, listing, suggestion
from cuebank.limits import LONGEST_WORD

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[+-]?[Ii]nf")


def match_level(given: str, levels: Sequence[str]) -> str | None:
    """The level that a user means, whatever its letter case, and 1 for 1.0 too.

    >>> match_level("É", ["e", "e\u0301"]) == "e\u0301"
    True
    """
    if given in levels:
        return given
    return next((level for level in levels if _plainly(level) == _plainly(given)), None)


def _plainly(level: str) -> str:
    if len(level) <= LONGEST_WORD:  # composing is quadratic in a run of accents
        level = unicodedata.normalize("NFC", level)
    return re.sub(r"^(-?[0-9]+)[.,]00?$", r"\1", level.casefold())


def in_order(levels: list[str]) -> list[str]:
    """By value if all levels are numbers, and otherwise alphabetically, with item2 before item10.

    >>> in_order(["0.5", "-1", "0.25", "-2", "1e1"])
    ['-2', '-1', '0.25', '0.5', '1e1']
    """
    alphabetical = sorted(levels, key=_natural_order)
    values = {level: level_value(level) for level in levels}
    if any(map(math.isnan, values.values())):
        return alphabetical
    return sorted(alphabetical, key=values.__getitem__)


def in_stated_order(levels: list[str], stated: Sequence[str], column: str) -> list[str]:
    """A factor's levels in the order that the user gave.

    `stated` must hold every level, and may also hold some that no row has.
    """
    spelt = {_plainly(level): level for level in reversed(levels)}
    matches = [given if given in levels else spelt.get(_plainly(given)) for given in stated]
    found = [level for level in matches if level is not None]
    if repeated := [level for level, count in Counter(found).items() if count > 1]:
        raise InputError(f"--levels names the level '{repeated[0]}' of '{column}' twice.")
    if lacking := [level for level in levels if level not in found]:
        unused = [given for given, level in zip(stated, matches, strict=True) if level is None]
        hint = f"No row has '{unused[0]}'. {suggestion(unused[0], lacking)}" if unused else ""
        raise InputError(
            f"The order of '{column}' in --levels lacks {listing(in_order(lacking), 5)}. "
            + (hint or "List every level, or leave rows out with --where.")
        )
    return found


def has_evident_order(levels: Sequence[str]) -> bool:
    """Numbers do, and so do a, b, c, and labels that differ only in a whole number."""
    if not any(math.isnan(level_value(level)) for level in levels):
        return True
    letters = "".join(sorted(level.casefold() for level in levels))
    if len(letters) == len(levels) and "abcdefghijklmnopqrstuvwxyz".startswith(letters):
        return True
    return len({re.sub("[0-9]+", "0", level, count=1) for level in levels}) == 1


def level_value(level: str) -> float:
    """The number that a level spells, with either decimal mark, or else NaN."""
    text = level.replace(",", ".").replace("−", "-")
    return float(text) if _NUMBER.fullmatch(text) else math.nan


def _natural_order(level: str) -> list[str | int]:
    parts = re.split(r"([0-9]{1,18})", level.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
