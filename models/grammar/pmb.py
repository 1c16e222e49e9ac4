"""The Parallel Meaning Bank's gold categories, brought to the conventions of our rules.

Each rule rewrites one difference of convention and sees the gold sentence only. Whether a verb's
PP is an argument, and what a PP attaches to, stay as the bank has them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from cuebank.errors import InputError
from cuebank.models.grammar.categories import Category, parse_category
from cuebank.models.grammar.rules.inventory import (
    ADJECTIVE,
    ATTRIBUTE,
    CONJ,
    DECLARATIVE,
    DETERMINER,
    NP,
    PP,
    QUESTION,
    VP,
    N,
    S,
    is_sentence,
    is_verb_phrase,
    modifier,
    sentence,
    verb_phrase,
)
from cuebank.models.grammar.rules.lexicon import NEGATIONS

_PARTICLE, _RELATIONAL = Category("PR"), N.before(PP)
_ADVERB, _POSTMODIFIER = VP.after(VP), NP.after(NP)
_MARKS = {".": ".", "?": ".", "!": ".", ",": ",", ";": ";", ":": ":", "-": ":"}
_ARTICLES = ("a", "an", "the", "each", "every", "this", "that", "all", "some", "any", "no")
_PREPOSITIONS = ("at", "by", "for", "from", "in", "of", "on", "to", "with")
_PARTICLES = ("up", "down", "out", "off", "better")
_INDEFINITES = {
    start + end for start in ("some", "any", "every", "no") for end in ("one", "body", "thing")
}


@dataclass
class _Token:
    word: str
    category: Category

    @property
    def text(self) -> str:
        return self.word.lower()


_Sentence = list[_Token]


def from_pmb(words: Sequence[str], categories: Sequence[str]) -> tuple[list[str], list[str]]:
    """The sentence's words, with `~` tokens split, and a category for each."""
    if len(words) != len(categories):
        raise InputError(f"There are {len(words)} words but {len(categories)} categories.")
    tokens = list(map(_Token, words, map(parse_category, categories)))
    for rule in _RULES:
        rule(tokens)
    split = [part for token in tokens for part in _split(token)]
    return [token.word for token in split], [token.category.text for token in split]


def _punctuation(tokens: _Sentence) -> None:
    opening = True
    for token in tokens:
        if token.word == '"':
            token.category, opening = Category("LRB" if opening else "RRB"), not opening
        elif token.word in _MARKS:
            token.category = Category(_MARKS[token.word])


def _particles(tokens: _Sentence) -> None:
    for token in tokens:
        is_particle = token.category == _PARTICLE
        token.category = _ADVERB if is_particle else _without(token.category, _PARTICLE)


def _relational_nouns(tokens: _Sentence) -> None:
    """A noun's PP slot is filled by a possessor before it, or else by the PP after it."""
    possessed = False
    for token, following in zip_longest(tokens, tokens[1:]):
        category = token.category
        if category.final in (N, NP) and PP in _arguments(category):
            slots = _arguments(category).count(PP) - possessed
            if slots > 0 and following and following.category.final == PP:
                following.category = _with_result(following.category, PP, _POSTMODIFIER)
            if _RELATIONAL not in _arguments(category) and N not in _arguments(category):
                token.category, possessed = _without(category, PP), False
        elif _RELATIONAL in _arguments(category):
            possessed = True
    for token in tokens:
        token.category = _replaced(_replaced(token.category, _RELATIONAL, N), NP.before(PP), NP)


def _noun_postmodifiers(tokens: _Sentence) -> None:
    for token in tokens:
        token.category = _replaced(token.category, N.after(N), _POSTMODIFIER)
        if token.text in _PREPOSITIONS and token.category == _POSTMODIFIER.before(N):
            token.category = _POSTMODIFIER.before(NP)


def _featureless_adjuncts(tokens: _Sentence) -> None:
    for token in tokens:
        core = token.category
        while core.parts and not core.is_modifier:
            core = core.result
        # Going forward, a verb phrase's X/X may be a verb: "help make", "keep talking".
        if core.parts and (core.slash == "\\" or is_sentence(core.result)):
            plain = modifier(core.result, core.slash == "/")
            token.category = _with_result(token.category, core, plain)


def _final_adverbs(tokens: _Sentence) -> None:
    for token in tokens:
        if token.text not in NEGATIONS:
            token.category = _with_result(token.category, S.after(S), _ADVERB)


def _negation(tokens: _Sentence) -> None:
    for previous, token in pairwise(tokens):
        after_verb = is_verb_phrase(previous.category.result) if previous.category.parts else False
        if token.text in NEGATIONS and after_verb and token.category.is_modifier:
            token.category = _ADVERB


def _pronouns(tokens: _Sentence) -> None:
    for token in tokens:
        if token.text.endswith(("self", "selves", "~other")) and _is_raised(token.category):
            token.category = NP
        elif token.text in _INDEFINITES and token.category == NP:
            token.category = N


def _degree_words(tokens: _Sentence) -> None:
    """The adjective, not "as" or "very", bears the phrase's category."""
    for degree, adjective in pairwise(tokens):
        category = degree.category
        if adjective.category != ADJECTIVE or category.slash != "/":
            continue
        phrase = category.result
        graded = phrase == ATTRIBUTE or (phrase.slash == "/" and phrase.result == ADJECTIVE)
        if category.argument == ADJECTIVE and graded:
            degree.category, adjective.category = modifier(phrase, True), phrase


def _predicative_prepositions(tokens: _Sentence) -> None:
    for verb, preposition in pairwise(tokens):
        is_preposition = preposition.text in (*_PREPOSITIONS, "like", "near", "off")
        is_copula = verb.category.slash == "/" and verb.category.argument == ADJECTIVE
        if is_copula and is_preposition and preposition.category == ADJECTIVE.before(NP):
            verb.category = verb.category.result.before(PP)
            preposition.category = PP.before(NP)


def _bare_adverbial_nouns(tokens: _Sentence) -> None:
    """In "three times" the noun is the adverb, there being no determiner to head it."""
    for first, noun in pairwise(tokens):
        bare = first.text not in _ARTICLES
        if bare and first.category == _ADVERB.before(N) and noun.category == N:
            first.category, noun.category = modifier(_ADVERB, True), _ADVERB


def _how_many(tokens: _Sentence) -> None:
    for how, many in pairwise(tokens):
        if how.text == "how" and many.text in ("many", "much") and N in _arguments(how.category):
            phrase = how.category if many.category == ATTRIBUTE else _without(how.category, N)
            how.category, many.category = phrase.before(ADJECTIVE), ADJECTIVE


def _identity_questions(tokens: _Sentence) -> None:
    """In "Who is the coach?" UD takes the wh-word for the predicate."""
    finite = verb_phrase("dcl")
    for wh, verb in pairwise(tokens):
        is_question = wh.category == sentence("wq").before(finite)
        is_be = verb.text in ("is", "are", "was", "were", "'s", "'re")
        if is_question and is_be and verb.category == finite.before(NP):
            wh.category = sentence("wq").before(QUESTION.before(NP))
            verb.category = QUESTION.before(NP).before(NP)


def _exclamations(tokens: _Sentence) -> None:
    bare = verb_phrase("b")
    for token in tokens:
        if token.text == "let" and token.category == DECLARATIVE.before(bare).before(NP):
            token.category = bare.before(bare).before(NP)
        elif token.text == "what" and token.category == DECLARATIVE.before(NP):
            token.category = modifier(NP, True)


_RULES: tuple[Callable[[_Sentence], None], ...] = (
    _punctuation,
    _particles,
    _relational_nouns,
    _noun_postmodifiers,
    _featureless_adjuncts,
    _final_adverbs,
    _negation,
    _pronouns,
    _degree_words,
    _predicative_prepositions,
    _bare_adverbial_nouns,
    _how_many,
    _identity_questions,
    _exclamations,
)


def _split(token: _Token) -> _Sentence:
    words = token.word.split("~")
    if len(words) == 1 or not all(words):
        return [token]
    return list(map(_Token, words, _shared_out(token.text.split("~"), token.category)))


def _shared_out(words: list[str], phrase: Category) -> list[Category]:
    first, last, others = words[0], words[-1], len(words) - 1
    if phrase in (N, ATTRIBUTE):
        return _noun_phrase(words, phrase)
    if others == 1 and last == "than":
        return [ADJECTIVE, phrase.after(ADJECTIVE)]
    governs = phrase.slash == "/" and not phrase.is_modifier and last not in _PARTICLES
    if others == 1 and governs and (last == "that" or phrase.argument == NP):
        inner = sentence("em") if last == "that" else PP
        return [phrase.result.before(inner), inner.before(phrase.argument)]
    if first in _PREPOSITIONS:
        return [phrase.before(NP), *([NP] if words[1:] == ["all"] else _noun_phrase(words[1:], N))]
    if first in _ARTICLES and first != "all":
        return [phrase.before(N), *_noun_phrase(words[1:], N)]
    if last in _PARTICLES:
        return [phrase, *[_ADVERB] * others]
    return _noun_phrase(words, N) if phrase == NP else [*[modifier(phrase, True)] * others, phrase]


def _noun_phrase(words: list[str], head: Category) -> list[Category]:
    """A compound or name, which may hold a phrase of its own: "Bank of England"."""
    links = {"the": DETERMINER, "and": CONJ} | dict.fromkeys(
        _PREPOSITIONS, _POSTMODIFIER.before(NP)
    )
    return [
        links.get(word) or (head if following in links else ATTRIBUTE)
        for word, following in pairwise(words)
    ] + [head]


def _is_raised(category: Category) -> bool:
    return bool(category.parts) and category.argument == category.result.before(NP)


def _arguments(category: Category) -> list[Category]:
    return [category.argument, *_arguments(category.result)] if category.parts else []


def _without(category: Category, argument: Category) -> Category:
    if not category.parts:
        return category
    result = _without(category.result, argument)
    return (
        result
        if category.argument == argument
        else result.taking(category.slash, category.argument)
    )


def _with_result(category: Category, old: Category, new: Category) -> Category:
    if category == old or not category.parts:
        return new if category == old else category
    return _with_result(category.result, old, new).taking(category.slash, category.argument)


def _replaced(category: Category, old: Category, new: Category) -> Category:
    if category == old or not category.parts:
        return new if category == old else category
    result, argument = (_replaced(part, old, new) for part in category.parts)
    return result.taking(category.slash, argument)
