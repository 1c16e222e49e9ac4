"""The retrievals in a tree, and what makes each one hard."""

from typing import NamedTuple

from cuebank.models.grammar.settings import RelativePronouns
from cuebank.models.grammar.tree import Tree
from cuebank.models.relatives import Parse, antecedent, unsaid_objects
from cuebank.models.words import word_set

OBJECTS = ("obj", "dobj")
# A parsed corpus need not have parts of speech, so relations say what heads a phrase or a clause.
_NOUNS = word_set("nsubj obj iobj obl nmod appos prep expl vocative")
_CLAUSES = word_set("acl advcl ccomp csubj parataxis")


class Arc(NamedTuple):
    """0-based places."""

    cue: int
    target: int


class Obstacles(NamedTuple):
    """What stands between a target and its cue."""

    distance: int  # in tokens; 1 if they are neighbours
    nouns: int  # heads of noun phrases, pronouns included
    clauses: int
    relative_clauses: int


def find_arcs(tree: Tree, relation: str, relative_pronouns: RelativePronouns) -> list[Arc]:
    """Each dependent in the relation or a subtype that precedes its head word."""
    parse, wanted = Parse.of(tree), f"{relation}:".lower()
    arcs = [
        Arc(head, place)
        for place, (head, label) in enumerate(zip(parse.heads, parse.relations, strict=True))
        if place < head and f"{label}:".startswith(wanted)
    ]
    if relative_pronouns == "pronoun":
        return arcs
    arcs = [Arc(cue, antecedent(parse, target)) for cue, target in arcs]
    if relation.lower() in OBJECTS:
        arcs += map(Arc._make, unsaid_objects(parse))
    return arcs


def obstacles(tree: Tree, arc: Arc) -> Obstacles:
    between = range(arc.target + 1, arc.cue)
    roles = [_role(tree, place) for place in between]
    bases = [role.partition(":")[0] for role in roles]
    # A relative pronoun that stands for the target is no rival of it.
    parse = Parse.of(tree)
    nouns = [at for at, base in zip(between, bases, strict=True) if base in _NOUNS]
    return Obstacles(
        arc.cue - arc.target,
        sum(antecedent(parse, at) == at for at in nouns),
        sum(base in _CLAUSES for base in bases),
        roles.count("acl:relcl"),
    )


def _role(tree: Tree, place: int) -> str:
    """A conjunct has the role of the first conjunct."""
    node = tree[place]
    if node.relation == "conj" and node.head:
        node = tree[node.head - 1]
    return node.relation.lower()
