"""The walk from the root down.

A head decides what each dependent's phrase must be, its goal. The dependent then shares that goal
out among its own words: a preposition or determiner takes it as its result, or else the head does.
"""

from cuebank.models.grammar.categories import LONGEST, Category
from cuebank.models.grammar.rules import clauses, markers, modifiers, nominals, shapes
from cuebank.models.grammar.rules.extraction import mark_extractions
from cuebank.models.grammar.rules.inventory import ATTRIBUTE, NP, NUMBER, S, sentence
from cuebank.models.grammar.rules.words import Reason, Unconvertible, Word, link
from cuebank.models.grammar.tree import Tree

_PUNCTUATION_TAGS = (",", ".", ":", "NFP", "HYPH")


def convert(tree: Tree) -> list[str]:
    """One category for each node. Raises `Unconvertible` for a tree that no rule covers."""
    words = link(tree)
    mark_extractions(words)
    categories = [""] * len(words)
    for word in words:
        categories[word.position] = _settle(word).text
    return categories


def _settle(word: Word) -> Category:
    modifiers.take_connectives(word)
    # A copula leaves its predicate to do, and that may be a clause in turn.
    while word.category is None:
        goal = word.goal or _free_goal(word)
        if shapes.is_clause(word) and goal != ATTRIBUTE:
            clauses.clause(word, goal)
        else:
            _phrase(word, goal)
    modifiers.settle_modifiers(word, word.category)
    if len(word.category.text) > LONGEST:
        raise Unconvertible(Reason.TOO_DEEP)
    return word.category


def _free_goal(word: Word) -> Category:
    """The category of a fragment, or of a phrase that is only set beside another."""
    if word.tag == "UH" and not shapes.is_clause(word):
        return sentence("intj")
    category = shapes.natural_category(word)
    conditional = word.kind == "root" and category.text in ("PP", "S[qem]")
    return S if conditional and shapes.is_clause(word) else category


def _phrase(word: Word, goal: Category) -> None:
    if word.tag in _PUNCTUATION_TAGS and word.kind == "root":
        word.category = modifiers.punctuation(word)
        return
    goal = markers.prepositional(word, goal)
    if goal == ATTRIBUTE and not word.find("fixed"):
        nominals.attribute(word)
    elif goal in (NP, NUMBER) or (shapes.is_nominal(word) and not word.find("fixed")):
        nominals.nominal(word, goal)
    else:
        modifiers.adjective_or_adverb(word, goal)
