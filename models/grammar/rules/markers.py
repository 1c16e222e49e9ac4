"""Prepositions, subordinators and the possessive: heads in CCGbank, dependents in UD."""

from itertools import pairwise

from cuebank.models.grammar.categories import Category
from cuebank.models.grammar.rules import extraction, shapes
from cuebank.models.grammar.rules.arguments import with_arguments
from cuebank.models.grammar.rules.inventory import ADJECTIVE, CONJ, NP, PP, SUPERLATIVE, N, modifier
from cuebank.models.grammar.rules.words import Word


def subordinate(word: Word, goal: Category, *needed: Category) -> Category:
    """Settle a clause's subordinators, the last of which takes `needed`; return what it takes."""
    taken = word.take_if(shapes.subordinators(word).__contains__)
    chain = _spelt_out(taken)
    if goal.is_modifier:
        _settle_focus(word, chain[0], goal)
    if len(chain) > 1 and chain[1].text == "order":
        chain[0].category = with_arguments(goal, [N, *needed[-1:]])
        chain[1].category = N
        goal, chain = needed[-1], chain[2:]
    elif [one.text for one in chain] == ["whether", "or", "not"]:
        chain[1].category, chain[2].category = CONJ, modifier(goal, False)
        chain = chain[:1]
    if chain:
        inner = shapes.marked_category(chain[-1], word)
        _settle_chain(chain, goal, list(needed), inner)
    return needed[-1]


def prepositional(word: Word, goal: Category) -> Category:
    """Settle the prepositions of a phrase that is no clause; return what is left to make."""
    if word.filler:
        for stranded in word.take_if(extraction.stranded_prepositions(word).__contains__):
            stranded.category = goal.before(NP)
        goal = word.filler
    taken = word.take("case", "mark")
    if not taken:
        return goal
    if word.filler and word.is_wh and goal.result.is_modifier:
        return _pied_piped(taken, goal)

    inner = NP
    if not shapes.is_nominal(word) and word.kind in ("advcl", "xcomp", "ccomp", "acl"):
        inner = ADJECTIVE
    elif taken[0].lemma == "at" and word.tag in ("JJS", "RBS") and not word.find("det"):
        inner = SUPERLATIVE
    following = [one for one in taken if word.precedes(one)]
    if leading := _spelt_out([one for one in taken if one.precedes(word)]):
        _settle_focus(word, leading[0], goal)
        for one in word.take_if(lambda one: one.kind == "conj" and bool(shapes.prepositions(one))):
            one.goal = goal
        _settle_chain(leading, goal, [inner], PP)
        goal = inner
    for one in reversed(following):
        one.category, goal = goal.after(NP), NP
    return goal


def _settle_focus(word: Word, marker: Word, goal: Category) -> None:
    """An adverb before the marker modifies the whole phrase: "even if", "right after"."""
    for one in word.take_if(lambda one: one.kind == "advmod" and one.precedes(marker)):
        one.goal = modifier(goal, True)


def _pied_piped(prepositions: list[Word], goal: Category) -> Category:
    """In "the box in which it came", the pronoun takes the preposition."""
    _settle_chain(prepositions, goal.result, [NP], PP)
    return goal.after(goal.result.before(NP))


def _spelt_out(markers: list[Word]) -> list[Word]:
    return [part for marker in markers for part in (marker, *marker.take("fixed"))]


def _settle_chain(
    chain: list[Word], goal: Category, needed: list[Category], last_result: Category
) -> None:
    """Each takes the phrase of the next: "out of", "so that"."""
    for marker, following in pairwise(chain):
        inner = last_result if following is chain[-1] else PP
        marker.category, goal = goal.before(inner), inner
    chain[-1].category = with_arguments(goal, needed)
