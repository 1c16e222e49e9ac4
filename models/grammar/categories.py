r"""CCG categories, spelt as ccgtools spells them: `NP/N`, `(S[dcl]\NP)/NP`."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from cuebank.errors import InputError

LONGEST = 200
DEEPEST = 20

_PUNCTUATION = (",", ".", ":", ";", "LRB", "RRB", "LQU", "RQU")
_ATOMS = {name.lower(): name for name in ("S", "NP", "N", "PP", "PR", "conj", *_PUNCTUATION)}
_FEATURES = {
    "S": "adj as asup b bem dcl em for frg intj inv ng poss pss pt q qem to wq",
    "NP": "expl thr",
    "N": "num",
}
_RESPELT = {"decl": "dcl", "nb": ""}
_VARIABLE = re.compile(r"[A-Z_]")
_ATOM = re.compile(r"([A-Za-z]+|[,.:;])(?:\[(\w+)\]|:(\w+))?")
_SPACE_AROUND_SIGN = re.compile(r"\s*([()/\\])\s*")


@dataclass(frozen=True, slots=True)
class Category:
    """An atom such as `S[dcl]`, or a function that takes `argument` on the side of its slash."""

    text: str
    slash: str = field(default="", compare=False, repr=False)
    parts: tuple["Category", ...] = field(default=(), compare=False, repr=False)

    def __str__(self) -> str:
        return self.text

    @property
    def result(self) -> "Category":
        return self.parts[0]

    @property
    def argument(self) -> "Category":
        return self.parts[1]

    @property
    def final(self) -> "Category":
        """The atom that it yields once it has all its arguments."""
        return self.result.final if self.parts else self

    @property
    def is_modifier(self) -> bool:
        return bool(self.parts) and self.result == self.argument

    @property
    def depth(self) -> int:
        return 1 + max(part.depth for part in self.parts) if self.parts else 0

    def before(self, argument: "Category") -> "Category":
        """What gives this category when it stands before `argument`."""
        return self.taking("/", argument)

    def after(self, argument: "Category") -> "Category":
        """What gives this category when it stands after `argument`."""
        return self.taking("\\", argument)

    def taking(self, slash: str, argument: "Category") -> "Category":
        return Category(self._bracketed() + slash + argument._bracketed(), slash, (self, argument))

    def _bracketed(self) -> str:
        return f"({self.text})" if self.parts else self.text


@lru_cache(maxsize=4096)
def canonical_category(text: str) -> str:
    r"""Another tool's spelling of a category, in ours.

    >>> print(canonical_category("NP[nb]/N"), canonical_category(r"((s:dcl\np)/np)"))
    NP/N (S[dcl]\NP)/NP
    """
    return parse_category(text).text


@lru_cache(maxsize=4096)
def parse_category(text: str) -> Category:
    """Slashes group to the left where brackets do not say otherwise."""
    if len(text) > LONGEST:
        raise _malformed(text, f"it has more than {LONGEST} characters")
    reader = _Reader(text)
    if not reader.rest:
        raise _malformed(text, "it is empty")
    if text.count("(") != text.count(")"):
        raise _malformed(text, "its brackets are unbalanced")
    category = reader.function(0)
    if reader.rest:
        raise reader.unexpected()
    # The brackets that printing adds count too, so that what is written can be read again.
    if category.depth > DEEPEST:
        raise _malformed(text, f"it has more than {DEEPEST} levels")
    if len(category.text) > LONGEST:
        raise _malformed(text, f"it has more than {LONGEST} characters")
    return category


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.rest = _SPACE_AROUND_SIGN.sub(r"\1", text.strip())

    def function(self, depth: int) -> Category:
        if depth > DEEPEST:
            raise _malformed(self.text, f"it has more than {DEEPEST} levels")
        category = self._operand(depth)
        while slash := self._skip("/\\"):
            category = category.taking(slash, self._operand(depth))
        return category

    def unexpected(self) -> InputError:
        reason = f"{self.rest[0]!r} is out of place" if self.rest else "it ends too soon"
        return _malformed(self.text, reason)

    def _operand(self, depth: int) -> Category:
        if not self._skip("("):
            return self._atom()
        category = self.function(depth + 1)
        if not self._skip(")"):
            raise self.unexpected()
        return category

    def _atom(self) -> Category:
        if not (found := _ATOM.match(self.rest)):
            raise self.unexpected()
        self.rest = self.rest[found.end() :]
        if not (atom := _ATOMS.get(found[1].lower())):
            raise _malformed(self.text, f"there is no atom {found[1]}")
        feature = found[2] or found[3] or ""
        feature = _RESPELT.get(feature, feature)
        if not feature or _VARIABLE.fullmatch(feature):
            return Category(atom)
        if feature not in _FEATURES.get(atom, "").split():
            raise _malformed(self.text, f"{atom} has no feature {feature}")
        return Category(f"{atom}[{feature}]")

    def _skip(self, signs: str) -> str:
        if not self.rest or self.rest[0] not in signs:
            return ""
        sign, self.rest = self.rest[0], self.rest[1:]
        return sign


def _malformed(text: str, reason: str) -> InputError:
    shown = "".join(sign if sign.isprintable() else "?" for sign in text[:40])
    if len(text) > len(shown):
        shown += "..."
    return InputError(f"'{shown}' is not a CCG category: {reason}.")
