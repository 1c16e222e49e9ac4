"""Which dependents of a verb or adjective are its arguments."""

from cuebank.models.grammar.categories import Category
from cuebank.models.grammar.rules import lexicon, shapes
from cuebank.models.grammar.rules.extraction import is_tough_infinitive
from cuebank.models.grammar.rules.inventory import EXPLETIVE, NP, PP, sentence, verb_phrase
from cuebank.models.grammar.rules.words import Reason, Unconvertible, Word

_MOST = 3
_TRANSPARENT = ("obj", "iobj", "advmod", "compound", "punct", "expl", "xcomp")


def with_arguments(result: Category, arguments: list[Category]) -> Category:
    """The category that takes these arguments to its right, and then gives `result`.

    `arguments` are in the order of the text, so the first is taken first.
    """
    if len(arguments) > _MOST:
        raise Unconvertible(Reason.ARGUMENTS)
    for argument in reversed(arguments):
        result = result.before(argument)
    return result


def take_arguments(word: Word) -> list[Category]:
    """Take the complements of `word`, tell each its category, and list what the word needs."""
    selected = selected_phrase(word)
    complements = word.find("obj", "iobj", "xcomp", "ccomp", "nsubj", "csubj", "expl")
    taken = word.take_if(lambda one: one in complements or one is selected)
    # An extracted object counts as standing after an indirect one, and before the rest.
    taken.sort(key=lambda one: (one.kind != "iobj", one.position))
    needed = []
    for one in taken:
        if is_tough_infinitive(one):
            needed.append(verb_phrase("to").before(NP))
        else:
            needed += [_prepositional(one)] if one is selected else take_complement(one)
    if word.lacks_object:
        needed.insert(0, NP)
    return needed


def take_complement(word: Word) -> list[Category]:
    if word.kind == "expl":
        word.goal = EXPLETIVE
    elif word.kind in ("obj", "iobj", "nsubj"):
        word.goal = NP
    else:
        word.goal = shapes.natural_category(word)
        if shapes.has_loose_subject(word) and word.goal == shapes.bare_category(word):
            return [NP, shapes.predicate_category(word)]
    return [word.goal]


def _prepositional(word: Word) -> Category:
    word.goal = PP if shapes.subordinators(word) or word.kind == "obl" else verb_phrase("to")
    passive = word.head is not None and word.head.find("aux:pass")
    return PP.before(NP) if passive and shapes.is_stranded(word) else word.goal


def selected_phrase(word: Word) -> Word | None:
    """The one PP, next to the word or its object, whose preposition the word selects."""
    for one in word.pending:
        if one.kind in ("obl", "advcl") and word.precedes(_preposition(one) or one):
            return one if _selects(word, one) else None
        if word.precedes(one) and one.kind not in _TRANSPARENT:
            break
    return None


def _preposition(word: Word) -> Word | None:
    markers = shapes.subordinators(word) if word.kind == "advcl" else shapes.prepositions(word)
    if markers:
        return markers[-1]
    return word if shapes.is_stranded(word) else None


def _selects(word: Word, phrase: Word) -> bool:
    preposition = _preposition(phrase)
    if phrase.kind == "advcl":
        form = shapes.bare_category(phrase)
        if preposition is None:
            return not word.is_verb and form == verb_phrase("to")
        if form != verb_phrase("ng") and shapes.clause_category(phrase) != sentence("qem"):
            return False
    if preposition is None or phrase.relation == "obl:agent" or shapes.is_time(phrase):
        return False
    if any(one.find("fixed") and one.lemma != "out" for one in shapes.prepositions(phrase)):
        return False  # "because of", "according to"
    if not word.is_verb:
        return preposition.lemma in lexicon.ADJECTIVE_PREPOSITIONS
    if word.lemma == "be":
        return False
    verbs = lexicon.VERBS_SELECTING.get(preposition.lemma, ())
    return preposition.lemma in lexicon.ARGUMENT_PREPOSITIONS or word.lemma in verbs
