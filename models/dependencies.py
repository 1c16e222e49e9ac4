"""Trees in ClearNLP's style and in UD's, brought to one style in which content words are heads.

A preposition becomes part of its object's relation, and a predicate takes its copula's place. All
of it is array arithmetic over many sentences at once.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.arrays import Codes
from cuebank.models.lexical.names import PREPOSITION, canonical_relation, canonical_word
from cuebank.models.relatives import BE, PRONOUNS, Parse, antecedent

Mask = NDArray[np.bool_]

_LONGEST_CHAIN = 4  # of prepositions, as in "from out of"; it also ends a malformed cycle


@dataclass
class Coded:
    """A column of strings, as an index into its distinct values."""

    codes: Codes
    names: list[str]

    @classmethod
    def of(cls, values: "pd.Series[Any]", spell: Callable[[str], str]) -> "Coded":
        codes, distinct = pd.factorize(values)
        return cls(codes, distinct.tolist()).respelt(spell)

    def respelt(self, spell: Callable[[str], str]) -> "Coded":
        index: dict[str, int] = {}
        merged = [index.setdefault(spell(name), len(index)) for name in self.names]
        return Coded(np.array(merged, np.intp)[self.codes], list(index))

    def spelt(self) -> NDArray[np.object_]:
        return np.array(self.names, object)[self.codes]

    def among(self, names: Collection[str]) -> Mask:
        return np.array([name in names for name in self.names], bool)[self.codes]

    def add(self, names: Iterable[str]) -> Codes:
        first = len(self.names)
        self.names.extend(names)
        return np.arange(first, len(self.names))


class Dependencies:
    """One last token, `nowhere`, heads itself, the roots and whatever has been folded away."""

    def __init__(self, tokens: pd.DataFrame) -> None:
        """`tokens` has whole sentences in order: `position`, `word`, `head` and `relation`."""
        self.nowhere = len(tokens)
        self.words = Coded.of(tokens["word"], canonical_word)
        self.labels = Coded.of(tokens["relation"], str.lower)
        for column in (self.words, self.labels):
            column.codes = np.append(column.codes, column.add([""]))
        head, position = tokens["head"].to_numpy(np.intp), tokens["position"].to_numpy(np.intp)
        rows = np.where(head > 0, np.arange(len(tokens)) + head - position, self.nowhere)
        self.heads: Codes = np.append(rows, self.nowhere)
        self._fold_governing_prepositions()
        self._fold_case_markers()
        self._promote_predicates()

    def antecedents(self) -> Codes:
        """For each token, the one that it stands for: itself, unless it is a relative pronoun."""
        heads = np.where(self.heads == self.nowhere, -1, self.heads)
        parse = Parse(self.words.spelt(), heads, self.labels.spelt())
        found = np.arange(len(heads))
        pronouns = np.flatnonzero(self.words.among(PRONOUNS))
        found[pronouns] = [antecedent(parse, place) for place in pronouns.tolist()]
        return found

    def _fold_governing_prepositions(self) -> None:
        """ClearNLP: sat -prep-> in -pobj-> room becomes sat -prep:in-> room."""
        attached = self.heads != self.nowhere
        objects = np.flatnonzero(self.labels.among(["pobj"]) & attached)
        has_object = self._marked(self.heads[objects])
        clauses = np.flatnonzero(self.labels.among(["pcomp"]) & attached & ~has_object[self.heads])
        markers = self.heads[clauses]
        preposition = self.labels.among(["prep", "agent"]) | has_object | self._marked(markers)

        governors, folded = self.heads.copy(), np.zeros_like(preposition)
        moved = np.concatenate([objects, clauses])
        for _ in range(_LONGEST_CHAIN):
            moved = moved[preposition[governors[moved]]]
            folded[governors[moved]] = True
            governors[moved] = self.heads[governors[moved]]
        self._name_after(objects, self.heads[objects])
        self.heads = np.where(folded | folded[governors], self.nowhere, governors)

        # "by using it" is a clause with a marker, as in UD.
        self.heads[markers] = clauses
        self._relabel(markers, "mark")
        self._relabel(clauses, "advcl")
        self._relabel(self.labels.among(["aux"]) & self.words.among(["to"]), "mark")
        self._relabel(self.labels.among(["prep", "agent"]), "case")  # stranded, so left

    def _fold_case_markers(self) -> None:
        """UD: sat -obl-> room -case-> in becomes the same. Of two markers the last counts."""
        nominal = self.labels.respelt(canonical_relation).among(["nmod"])
        markers = np.flatnonzero(self.labels.among(["case"]) & nominal[self.heads])
        objects, last = np.unique(self.heads[markers[::-1]], return_index=True)
        self._name_after(objects, markers[::-1][last])
        self.heads[markers] = self.nowhere

    def _promote_predicates(self) -> None:
        """ClearNLP: coach <-nsubj- was -acomp-> tired becomes coach <-nsubj- tired -cop-> was."""
        be = self.words.among(BE)
        existential = be & self._marked(self.heads[self.labels.among(["expl"])])
        self._relabel(self.labels.among(["attr"]) & existential[self.heads], "nsubj")

        candidate = self.labels.among(["attr", "acomp"]) & ~be & (be & ~existential)[self.heads]
        candidates = np.flatnonzero(candidate)
        copulas, first = np.unique(self.heads[candidates], return_index=True)
        predicates = candidates[first]
        stand_in = np.arange(len(self.heads))
        stand_in[copulas] = predicates
        self.heads = stand_in[self.heads]
        self.heads[predicates] = self.heads[copulas]
        self.labels.codes[predicates] = self.labels.codes[copulas]
        self.heads[copulas] = predicates
        self._relabel(copulas, "cop")

    def _marked(self, rows: Codes) -> Mask:
        mask = np.zeros(len(self.heads), bool)
        mask[rows] = True
        mask[self.nowhere] = False
        return mask

    def _relabel(self, rows: Codes | Mask, label: str) -> None:
        self.labels.codes[rows] = self.labels.add([label])[0]

    def _name_after(self, objects: Codes, prepositions: Codes) -> None:
        distinct, which = np.unique(self.words.codes[prepositions], return_inverse=True)
        added = self.labels.add(f"{PREPOSITION}:{self.words.names[code]}" for code in distinct)
        self.labels.codes[objects] = added[which]
