"""The categories that the rules name, and how modifiers are formed."""

from cuebank.models.grammar.categories import Category

N, NP, PP, S, CONJ = map(Category, ("N", "NP", "PP", "S", "conj"))
NUMBER, THERE, EXPLETIVE = map(Category, ("N[num]", "NP[thr]", "NP[expl]"))
VP = S.after(NP)


def sentence(feature: str) -> Category:
    return Category(f"S[{feature}]")


def verb_phrase(feature: str) -> Category:
    return sentence(feature).after(NP)


DECLARATIVE, QUESTION = sentence("dcl"), sentence("q")
ADJECTIVE, SUPERLATIVE = verb_phrase("adj"), verb_phrase("asup")
ATTRIBUTE, DETERMINER = N.before(N), NP.before(N)


def is_verb_phrase(category: Category) -> bool:
    return category.slash == "\\" and category.argument == NP and is_sentence(category.result)


def is_sentence(category: Category) -> bool:
    return not category.parts and category.text.startswith("S")


def modifier(target: Category, precedes: bool) -> Category:
    """X/X or X\\X, for the simplest X through which it can compose with `target`."""
    while target.parts and not target.is_modifier and not is_verb_phrase(target):
        target = target.result
    if target.is_modifier and target.result.is_modifier:
        target = target.result  # a third storey would only add rare categories
    elif target in (NUMBER, THERE, EXPLETIVE):
        target = N if target == NUMBER else NP
    elif is_sentence(target):
        target = S
    elif is_verb_phrase(target) and target != ADJECTIVE:
        target = VP
    return target.before(target) if precedes else target.after(target)
