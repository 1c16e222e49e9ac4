"""Noun phrases. What precedes the noun modifies N, and what follows it modifies NP."""

from cuebank.models.grammar.categories import Category
from cuebank.models.grammar.rules import extraction, lexicon, shapes
from cuebank.models.grammar.rules.inventory import (
    ATTRIBUTE,
    DECLARATIVE,
    NP,
    NUMBER,
    N,
    modifier,
    sentence,
)
from cuebank.models.grammar.rules.words import Word

_PRONOUNS = ("PRP", "PRP$", "DT", "WP", "WDT", "EX", "PDT")


def nominal(word: Word, goal: Category) -> None:
    if clause := extraction.free_relative(word):
        word.take_if(lambda one: one is clause)
        goal = goal.before(extraction.free_relative_body(word, clause))
    if word.filler and not word.is_wh:
        goal = _partitive(word, goal)
    for one in word.take_if(lambda one: one is word.pending[0] and _focuses(one, word)):
        one.goal = modifier(goal, True)
    noun = _determine(word, goal)
    for one in word.take("conj"):
        one.goal = None if noun in (N, NP) or shapes.is_clause(one) else goal
    for one in word.take_if(lambda one: one.precedes(word)):
        one.goal = modifier(noun, True)
    if noun == N:
        noun = _complement(word) or noun
    _name(word, noun)
    for one in word.take_rest():
        if one.kind != "appos":
            one.goal = modifier(goal if goal.is_modifier else NP, False)


def _focuses(adverb: Word, noun: Word) -> bool:
    """As in "only children", where the adverb is outside the bare noun's phrase."""
    return adverb.kind == "advmod" and adverb.precedes(noun)


def _partitive(word: Word, goal: Category) -> Category:
    """In "some of which", the pronoun takes what precedes it."""
    pronouns = word.take_if(lambda one: one.kind == "nmod" and one.is_wh and word.precedes(one))
    if not pronouns:
        return goal
    for preposition in pronouns[0].take("case"):
        preposition.category = NP.after(NP).before(NP)
    pronouns[0].goal = goal.after(NP.before(NP))
    return NP


def _determine(word: Word, goal: Category) -> Category:
    """Settle the determiner, which heads the phrase; return the noun's category."""
    determiners = [one for one in word.pending if one.precedes(word) and _determines(one)]
    if not determiners:
        if goal != NP:
            return goal
        is_pronoun = word.tag in _PRONOUNS and not word.find("amod", "compound")
        return NP if is_pronoun else N
    asking = [one for one in determiners if one.is_wh and one.relation != "det:predet"]
    determiner = (asking or determiners)[-1]
    for one in word.take_if(lambda one: one.position <= determiner.position):
        one.goal = goal.before(N) if one is determiner else modifier(goal, True)
    return N


def _determines(word: Word) -> bool:
    how_many = word.kind == "amod" and any(one.is_wh for one in word.find("advmod"))
    return word.kind == "det" or word.relation == "nmod:poss" or how_many


def _complement(word: Word) -> Category | None:
    """What a noun takes: "the fact that ...", "the day we met", "$ 5", "May 5"."""
    for one in word.pending:
        if selected := _selected(word, one):
            word.pending.remove(one)
            one.goal = selected
            return N.before(selected)
    return None


def _selected(noun: Word, one: Word) -> Category | None:
    if one.kind in ("acl", "ccomp") and shapes.is_clause(one):
        category = shapes.clause_category(one)
        if category == sentence("em") and one.relation != "acl:relcl":
            return category
        gapless = category == DECLARATIVE and noun.lemma in lexicon.ADVERBIAL_NOUNS
        return category if gapless else None
    counts = noun.tag == "$" or noun.lemma in lexicon.MONTHS
    return NUMBER if counts and one.tag == "CD" and not shapes.prepositions(one) else None


def _name(word: Word, category: Category) -> None:
    """UD heads a name by its first word, CCGbank by its last."""
    parts = [word, *word.take_if(lambda one: _continues(word, one))]
    for part in parts[:-1]:
        part.category = modifier(category, True)
    parts[-1].category = category


def _continues(word: Word, one: Word) -> bool:
    numbered = one.kind in ("nummod", "compound") and not one.pending and word.tag != "PRP"
    return one.kind in ("flat", "fixed") or numbered


def attribute(word: Word) -> None:
    """A modifier before a noun. CCGbank leaves compounds flat, so only adverbs go deeper."""
    word.category = ATTRIBUTE
    for one in word.take_rest():
        if one.kind in ("conj", "flat", "compound", "amod", "nummod", "det") or (
            one.precedes(word) and one.relation in ("nmod:unmarked", "obl:unmarked", "nmod:desc")
        ):
            one.goal = ATTRIBUTE
        elif word.head and word.precedes(word.head) and word.head.precedes(one):
            one.goal = modifier(NP, False)  # "a larger house than ours"
        elif one.kind != "appos":
            one.goal = modifier(ATTRIBUTE, one.precedes(word))
