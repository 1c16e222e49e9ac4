"""How well each earlier noun agrees with a verb, an auxiliary or a reflexive.

It knows nothing of structure, so a distractor that agrees draws as much as the subject would.
"""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.retrieval.clauses import is_adverb
from cuebank.models.retrieval.forms import (
    AUXILIARIES,
    FIRST,
    REFLEXIVES,
    SECOND,
    THIRD,
    Form,
    noun_features,
)
from cuebank.models.retrieval.lexicon import FEMININE, MASCULINE, NEUTER, Lexicon
from cuebank.models.retrieval.number import PLURAL, SINGULAR, verb_numbers
from cuebank.models.retrieval.tagged import TaggedSentence

_PERSONS, _NUMBERS = (FIRST, SECOND, THIRD), (SINGULAR, PLURAL)
_KINDS = (_PERSONS, _NUMBERS, (MASCULINE, FEMININE, NEUTER))
_ANY: list[Form] = list(product(_PERSONS, _NUMBERS))
_FIRST_SINGULAR, _THIRD_SINGULAR = (FIRST, SINGULAR), (THIRD, SINGULAR)
_NOT_THIRD_SINGULAR = [form for form in _ANY if form != _THIRD_SINGULAR]
_OF_BE: dict[str, list[Form]] = {
    "am": [_FIRST_SINGULAR],
    "was": [_FIRST_SINGULAR, _THIRD_SINGULAR],
    "are": [form for form in _NOT_THIRD_SINGULAR if form != _FIRST_SINGULAR],
    "were": [form for form in _NOT_THIRD_SINGULAR if form != _FIRST_SINGULAR],
}


class Agreement(NamedTuple):
    scores: Floats  # for each word before the cue
    features: list[set[str]]  # of each such word; empty unless it is a noun
    forms: list[Form]  # that the cue agrees with; none unless it is a verb or a reflexive


def match_agreement(sentence: TaggedSentence, lexicon: Lexicon) -> Agreement:
    """A word scores +1 for each of the cue's features that it has, and -1 for each that it lacks.

    Where the cue agrees with several forms, as "was" does, the best one counts.
    """
    forms, features = _cue_forms(sentence), [set[str]() for _ in sentence.stems[:-1]]
    for noun in sentence.nouns():
        features[noun.place] = noun_features(noun, lexicon)
    scores = [
        max((2 * len(held.intersection(form)) - len(form) for form in forms), default=0)
        for held in features
    ]
    return Agreement(np.array(scores, np.float64), features, forms)


def describe(*forms: Collection[str]) -> str:
    """The person, number and gender of one or more forms, in words.

    >>> describe({SINGULAR, THIRD, MASCULINE, FEMININE}), describe(*_OF_BE["was"])
    ('third singular masculine/feminine', 'first singular or third singular')
    """
    if list(forms) == _ANY:
        return "any person and number"
    if all((person, PLURAL) in forms for person in _PERSONS):
        return " or ".join([PLURAL, *(describe(form) for form in forms if PLURAL not in form)])
    described = []
    for form in forms:
        values = ("/".join(value for value in kind if value in form) for kind in _KINDS)
        described.append(" ".join(filter(None, values)))
    return " or ".join(described)


def _cue_forms(sentence: TaggedSentence) -> list[Form]:
    word, verb = sentence.stems[-1].lower(), sentence.verb()
    if word in REFLEXIVES:
        return [REFLEXIVES[word]]
    if verb and verb.is_finite:
        return _finite_forms(word)
    if auxiliary := _first_auxiliary(sentence):
        return _ANY if auxiliary in ("to", "be") else _finite_forms(auxiliary)
    return _ANY if verb else []


def _finite_forms(verb: str) -> list[Form]:
    if verb in _OF_BE:
        return _OF_BE[verb]
    if verb in ("being", "having") or not (numbers := verb_numbers(verb)):
        return _ANY
    return [_THIRD_SINGULAR] if SINGULAR in numbers else _NOT_THIRD_SINGULAR


def _first_auxiliary(sentence: TaggedSentence) -> str:
    """The "were" of "were not being watched", which carries the agreement of its verb."""
    found = ""
    for stem, token in zip(sentence.stems[-2::-1], sentence.hosts[-2::-1], strict=True):
        category = sentence.categories[token]
        if stem.lower() in AUXILIARIES and category.slash == "/" and category.argument.parts:
            found = stem.lower()
            if found == "to" or category.final.text == "S[dcl]":
                break
        elif not (is_adverb(category) or category.is_modifier):
            break
    return found
