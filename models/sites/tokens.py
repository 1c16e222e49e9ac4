"""Parsed sentences laid end to end, as the arrays in which sites are found.

Labels may be ClearNLP's or UD's. One last token, `nowhere`, heads the roots and itself.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cuebank.models.arrays import Codes
from cuebank.models.dependencies import Coded, Mask
from cuebank.models.relatives import PRONOUNS, Parse, antecedent


class Forms(Coded):
    """There are many distinct words, so a set of them is looked up and not searched for."""

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def among(self, names: Collection[str]) -> Mask:
        is_wanted = np.zeros(len(self.names), bool)
        is_wanted[[self._code_of[name] for name in names if name in self._code_of]] = True
        return is_wanted[self.codes]


@dataclass(frozen=True)
class Tokens:
    """Every array has an entry for `nowhere`, whose strings are empty."""

    forms: Forms  # in lower case
    labels: Coded  # in lower case
    tags: Coded  # Penn's, or empty
    classes: Coded  # universal parts of speech, or empty
    is_capitalised: Mask  # and not for being the first word
    heads: Codes
    words: NDArray[np.int64]  # each token's white-space word, by numbers that rise throughout
    starts: NDArray[np.int64]  # the first token of each sentence, and then `nowhere`

    @property
    def nowhere(self) -> int:
        return len(self.heads) - 1

    @cached_property
    def parse(self) -> Parse:
        heads = np.where(self.heads == self.nowhere, -1, self.heads)
        return Parse(self.forms.spelt(), heads, self.labels.spelt())

    @cached_property
    def antecedents(self) -> Codes:
        """For each token, the one that it stands for: itself, unless it is a relative pronoun."""
        found = np.arange(len(self.heads))
        pronouns = np.flatnonzero(self.forms.among(PRONOUNS) & ~self.labels.among(["mark", "det"]))
        found[pronouns] = [antecedent(self.parse, place) for place in pronouns.tolist()]
        return found

    @cached_property
    def is_subject(self) -> Mask:
        return self.labels.among([name for name in self.labels.names if name.startswith("nsubj")])

    def marked(self, rows: Codes | Mask) -> Mask:
        mask = np.zeros(len(self.heads), bool)
        mask[rows] = True
        mask[self.nowhere] = False
        return mask

    def child(self, is_wanted: Mask) -> Codes:
        """For each token, its last dependent of the wanted kind, or `nowhere`."""
        children, rows = np.full(len(self.heads), self.nowhere), np.flatnonzero(is_wanted)
        children[self.heads[rows]] = rows
        children[self.nowhere] = self.nowhere
        return children

    def leaders(self, *labels: str) -> Codes:
        """For each token, where a chain of arcs with these labels leads, which may be to itself."""
        leaders = np.arange(len(self.heads))
        rows = np.flatnonzero(self.labels.among(labels) & (self.heads != self.nowhere))
        leaders[rows] = self.heads[rows]
        for _ in range(len(leaders).bit_length()):  # each step doubles the length that is followed
            leaders[rows] = leaders[leaders[rows]]
        return leaders
