"""Relative clauses: the noun that a relative pronoun stands for, and objects that are left unsaid.

In a basic tree the subject of "who yelled" is "who". Enhanced UD gives that role to the noun that
the clause modifies, which is also the word that a reader retrieves. Labels may be UD's or
ClearNLP's, in lower case.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from cuebank.models.grammar.tree import Tree
from cuebank.models.words import word_set

PRONOUNS = ("who", "whom", "which", "that")
_RELATIVE = ("acl:relcl", "relcl")
_CLEFT = "advcl:relcl"  # or a comment on a whole clause, which has no noun to retrieve
_ARGUMENTS = word_set("nsubj nsubjpass obj dobj iobj dative obl nmod pobj prep")
# What may lie between a pronoun and the clause's main verb, as in "that he said he wanted to read".
_WITHIN_CLAUSE = _ARGUMENTS | word_set("xcomp ccomp conj advcl acl agent")
_DEEPEST, _LONGEST_FOCUS = 6, 15

_OPENERS = word_set("who whom which that whose where when why how wherein whereby whence")
_PREPOSITIONS = word_set(
    "about across after against around as at behind by for from in into like of off on onto over "
    "through to towards under upon with without"
)
# "The day he left" and "the way she sings" lack no object.
_ADVERBIAL_NOUNS = word_set(
    "day days evening hour instant minute moment month morning night place places reason reasons "
    "second time times way ways week year years where when why how wherever whenever however "
    "everywhere anywhere somewhere"
)
_TAKES_NO_GAP = word_set("obj dobj ccomp cop attr acomp expl nsubjpass auxpass")
BE = word_set("be am is are was were been being 's 're 'm")


class Parse(NamedTuple):
    """Tokens in order, of one sentence or of many. Words and relations are in lower case."""

    words: Sequence[str] | NDArray[Any]
    heads: Sequence[int] | NDArray[Any]  # 0-based places; a root's is negative
    relations: Sequence[str] | NDArray[Any]

    @classmethod
    def of(cls, tree: Tree) -> "Parse":
        return cls(
            [node.word.lower() for node in tree],
            [node.head - 1 for node in tree],
            [node.relation.lower() for node in tree],
        )


def antecedent(parse: Parse, place: int) -> int:
    """The place of the noun that a relative pronoun stands for. Any other token stands for itself.

    >>> parse = Parse(["man", "who", "sang"], [-1, 2, 0], ["root", "nsubj", "acl:relcl"])
    >>> antecedent(parse, 1), antecedent(parse, 2)
    (0, 2)
    """
    word = parse.words[place]
    if word not in PRONOUNS or _base(parse.relations[place]) not in _ARGUMENTS:
        return place
    token = parse.heads[place]
    for _ in range(_DEEPEST):
        if token < 0:
            break
        if _is_relative_clause(parse, token):
            noun = parse.heads[token]
            # After another opener it is a demonstrative or a question: "where that happened".
            is_first = _OPENERS.isdisjoint(parse.words[noun + 1 : place]) or word != "that"
            is_conjunct = word != "that" and parse.relations[parse.heads[place]] == "conj"
            is_in_place = 0 <= noun < place and (place < token or is_conjunct)
            return int(noun) if is_in_place and is_first else place
        if _base(parse.relations[token]) not in _WITHIN_CLAUSE:
            break
        token = parse.heads[token]
    return place


def unsaid_objects(parse: Parse) -> Iterator[tuple[int, int]]:
    """Verb and noun, for each object relative without a pronoun, such as "the book he read"."""
    clauses = [at for at in range(len(parse.words)) if _is_relative_clause(parse, at)]
    if not clauses:
        return
    children = defaultdict(list)
    for token, head in enumerate(parse.heads):
        children[head].append(token)
    for clause in clauses:
        noun = parse.heads[clause]
        subjects = [at for at in children[clause] if parse.relations[at] == "nsubj"]
        if not (subjects and 0 <= noun < subjects[0] < clause):
            continue
        openers = [at for at in range(noun + 1, clause) if parse.words[at] in _OPENERS]
        if parse.words[noun] in _ADVERBIAL_NOUNS or any(
            parse.relations[at] != "mark" for at in openers
        ):
            continue
        if (verb := _verb_without_object(parse, children, clause)) is not None:
            yield verb, int(noun)


def _verb_without_object(parse: Parse, children: dict[int, list[int]], verb: int) -> int | None:
    """The gap lies in the innermost infinitive: "the book he wanted to read"."""
    for _ in range(_DEEPEST):
        relations = {at: parse.relations[at].replace(":", "") for at in children[verb]}
        is_stranded = any(
            parse.words[at] in _PREPOSITIONS and not children[at] and at > verb
            for at, relation in relations.items()
            if relation in ("obl", "case", "prep")
        )
        is_copula = parse.words[verb] in BE
        if is_stranded or is_copula or not _TAKES_NO_GAP.isdisjoint(relations.values()):
            return None
        infinitives = [
            at
            for at, relation in relations.items()
            if relation == "xcomp" and any(parse.words[child] == "to" for child in children[at])
        ]
        if not infinitives:
            return verb
        verb = infinitives[0]
    return None


def _is_relative_clause(parse: Parse, token: int) -> bool:
    if (relation := parse.relations[token]) != _CLEFT:
        return relation in _RELATIVE
    focus = parse.heads[token]
    before = range(max(focus - _LONGEST_FOCUS, 0), focus)
    return any(parse.heads[at] == focus and parse.relations[at] == "expl" for at in before)


def _base(relation: str) -> str:
    return relation.partition(":")[0]
