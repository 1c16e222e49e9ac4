"""A sentence's dependencies between whole words, the same from a UD tree as from a ClearNLP tree.

The schemes differ in prepositions, copulas and coordination. Both are first brought to content
heads, with every conjunct and conjunction on the first conjunct, as in version 1 of UD. Auxiliaries
depend on their verb in both.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cuebank.models.grammar.tree import Node, Tree
from cuebank.models.lexical.names import canonical_relation, canonical_word
from cuebank.models.relatives import BE, Parse, unsaid_objects
from cuebank.models.words import word_set

_NO_DEPENDENCY = word_set("punct dep reparandum")
_CLAUSES = word_set("acl acl:relcl advcl ccomp csubj csubj:pass")
_LOOSE = word_set("conj cc parataxis")  # what comes before them is complete without them
_NO_REFERENT = word_set("aux aux:pass amod case mark compound fixed goeswith")
# Penn tags call these nouns, and universal tags call them pronouns.
_INDEFINITES = word_set(
    "anybody anyone anything everybody everyone everything nobody none nothing somebody someone "
    "something"
)


class Arc(NamedTuple):
    """Between two words, whichever is the head."""

    earlier: int
    later: int
    ends_in_gap: bool = False  # the earlier word is an object that belongs after the later one


@dataclass(frozen=True)
class Structure:
    """One tree over words, which count from 0. A word may hold several of the tree's tokens."""

    tree: Tree
    owners: Sequence[int]  # each token's word
    heads: list[int]  # the token that each depends on, or -1
    relations: list[str]  # as version 2 of UD names them

    @classmethod
    def of(cls, tree: Tree, owners: Sequence[int] | None = None) -> "Structure":
        """Without `owners`, each token is a word."""
        heads, labels = [node.head - 1 for node in tree], [node.relation.lower() for node in tree]
        _promote(heads, labels, _objects_of_prepositions(heads, labels))
        _promote(heads, labels, _predicates(tree, heads, labels))
        _join_conjuncts(heads, labels)
        relations = list(map(canonical_relation, labels))
        return cls(tree, range(len(tree)) if owners is None else owners, heads, relations)

    @classmethod
    def written(cls, tokens: str) -> "Structure":
        """From a line of `word/tag/head/relation`, where heads count from 1. For examples."""
        cells = (token.split("/") for token in tokens.split())
        return cls.of([Node(word, "", "", tag, "", int(head), to) for word, tag, head, to in cells])

    @property
    def size(self) -> int:
        return max(self.owners) + 1

    @property
    def spoken(self) -> set[int]:
        """The words that are more than punctuation."""
        return {word for word, to in zip(self.owners, self.relations, strict=True) if to != "punct"}

    @property
    def referents(self) -> set[int]:
        """The words that bring in a discourse referent: head nouns, main verbs and copulas."""
        return {
            word
            for word, node, relation in zip(self.owners, self.tree, self.relations, strict=True)
            if relation == "cop" or (_is_noun_or_verb(node) and relation not in _NO_REFERENT)
        }

    @property
    def dependencies(self) -> set[Arc]:
        """With content words as heads."""
        return self._between_words((token, self.heads[token], False) for token in self._attached)

    @cached_property
    def integrations(self) -> set[Arc]:
        """The same dependencies, each ending at the word where a reader can first form it.

        A phrase joins an earlier head at its preposition, complementiser or copula, and a relative
        clause at its first word. A copula stands in for its predicate towards all that precedes it.
        """
        openers, copulas = list(range(len(self.tree))), {}
        for token in self._attached:
            head, relation = self.heads[token], self.relations[token]
            if relation in ("case", "mark", "cop") and token < head:
                openers[head] = min(openers[head], token)
            if relation == "cop" and token < head:
                copulas[head] = token
        arcs = []
        for token in self._attached:
            head, relation = self.heads[token], self.relations[token]
            if token < head:
                verb = copulas.get(head, head)
                arcs.append((token, verb if token < verb else head, relation == "obj"))
            else:
                opener = self._spans[token][0] if relation == "acl:relcl" else openers[token]
                arcs.append((head, opener if opener > head else token, False))
        arcs += [(noun, verb, True) for verb, noun in unsaid_objects(Parse.of(self.tree))]
        return self._between_words(arcs)

    @property
    def nested_clauses(self) -> list[range]:
        """The words of each subordinate clause that a dependency passes over."""
        reach = [-1] * (len(self.tree) + 1)  # how far the dependencies of earlier tokens go
        for token in self._attached:
            if self.relations[token] not in _LOOSE:
                first, last = sorted((token, self.heads[token]))
                reach[first + 1] = max(reach[first + 1], last)
        for token in range(1, len(reach)):
            reach[token] = max(reach[token], reach[token - 1])
        spans = (self._spans[at] for at in self._attached if self.relations[at] in _CLAUSES)
        return [
            range(self.owners[first], self.owners[last] + 1)
            for first, last in spans
            if reach[first] > last
        ]

    @cached_property
    def _attached(self) -> list[int]:
        pairs = enumerate(zip(self.heads, self.relations, strict=True))
        return [token for token, (head, to) in pairs if head >= 0 and to not in _NO_DEPENDENCY]

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        """The first and last token of each token's phrase, without punctuation."""
        spans = [(token, token) for token in range(len(self.heads))]
        for token in reversed(_from_the_top(self.heads)):
            if (head := self.heads[token]) >= 0 and self.relations[token] != "punct":
                ends = (*spans[head], *spans[token])
                spans[head] = min(ends), max(ends)
        return spans

    def _between_words(self, arcs: Iterable[tuple[int, int, bool]]) -> set[Arc]:
        found: dict[tuple[int, int], bool] = {}
        for one, other, ends_in_gap in arcs:
            earlier, later = sorted((self.owners[one], self.owners[other]))
            if earlier < later:
                found[earlier, later] = ends_in_gap or found.get((earlier, later), False)
        return {Arc(*ends, ends_in_gap) for ends, ends_in_gap in found.items()}


def _from_the_top(heads: Sequence[int]) -> list[int]:
    """The tokens, each after its head."""
    children = defaultdict(list)
    for token, head in enumerate(heads):
        children[head].append(token)
    order = list(children[-1])
    for token in order:
        order += children[token]
    return order


def _is_noun_or_verb(node: Node) -> bool:
    """Some treebanks have Penn tags in the column of the universal ones."""
    tag = "PRON" if node.word.lower() in _INDEFINITES else node.upos or node.xpos
    return tag in ("NOUN", "PROPN", "VERB", "AUX") or tag.startswith(("NN", "VB"))


def _objects_of_prepositions(heads: list[int], labels: list[str]) -> dict[int, tuple[int, str]]:
    """ClearNLP: sat -prep-> in -pobj-> room, and left -prep-> by -pcomp-> running."""
    found: dict[int, tuple[int, str]] = {}
    for token in reversed(range(len(heads))):  # the inner of "from under it" comes first
        if labels[token] in ("pobj", "pcomp") and heads[token] >= 0:
            is_clause = labels[token] == "pcomp" and token not in found
            found[heads[token]] = token, "mark" if is_clause else "case"
        elif token in found and heads[token] == token - 1 >= 0 and labels[token - 1] == "prep":
            found.setdefault(token - 1, (token, "case"))
    return found


def _predicates(tree: Tree, heads: list[int], labels: list[str]) -> dict[int, tuple[int, str]]:
    """ClearNLP: was -acomp-> tired, or else was -prep-> in the room. "There was" has no copula."""
    existential = {head for head, label in zip(heads, labels, strict=True) if label == "expl"}
    copulas = {at for at, node in enumerate(tree) if canonical_word(node.word) in BE} - existential
    found: dict[int, tuple[int, str]] = {}
    for kinds in (("attr", "acomp"), ("prep",)):
        for token, (head, label) in enumerate(zip(heads, labels, strict=True)):
            if head in copulas and label in kinds and (label != "prep" or token > head):
                found.setdefault(head, (token, "cop"))
    return found


def _promote(heads: list[int], labels: list[str], content: dict[int, tuple[int, str]]) -> None:
    """By function word, `content` has the dependent that takes its place, and its new label."""
    stand_in: dict[int, int] = {}
    for function in reversed(_from_the_top(heads)):
        if function not in content:
            continue
        word, label = content[function]
        word = stand_in[function] = stand_in.get(word, word)
        is_adverbial_clause = label == "mark" and labels[function] == "prep"
        heads[word], labels[word] = heads[function], labels[function]
        heads[function], labels[function] = word, label
        if is_adverbial_clause:
            labels[word] = "advcl"
    heads[:] = [stand_in.get(head, head) for head in heads]


def _join_conjuncts(heads: list[int], labels: list[str]) -> None:
    """Version 2 of UD hangs "and" on the conjunct after it, and ClearNLP chains "A, B and C".

    In "A and B or C", a tree may mean that B and C belong together, so that is left as it is.
    """
    joined: set[int] = set()  # first conjuncts whose conjunction has come
    unjoined: set[int] = set()  # later conjuncts that come before it
    for token, (head, label) in enumerate(zip(heads, labels, strict=True)):
        is_before_conjunct = label == "cc" and token < head and labels[head] == "conj"
        if is_before_conjunct:
            first = heads[head]
            heads[token] = heads[first] if first in unjoined else first
        elif label in ("cc", "conj") and head in unjoined:
            heads[token] = heads[head]
        if label == "cc" and heads[token] < token:
            joined.add(heads[token])
        elif label == "conj" and heads[token] not in joined:
            unjoined.add(token)
