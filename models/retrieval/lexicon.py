"""What supertags do not show of English words: animacy, gender, and which verbs want a person.

Gender comes from lists. Animacy is read from a lexical model's vectors, by a linear probe.
"""

import math
from functools import cached_property, lru_cache

import numpy as np

from cuebank.errors import InputError
from cuebank.models.lexical.backoff import CACHED_WORDS, Dependents, Vectors
from cuebank.models.lexical.linear import LinearMap, Vector, fit_ridge, unit
from cuebank.models.lexical.names import context_name
from cuebank.models.lexical.spelling import lemmas
from cuebank.models.retrieval import word_lists
from cuebank.models.words import compound_head

MASCULINE, FEMININE, NEUTER = "masculine", "feminine", "neuter"
WANTS_ANIMATE = 0.7  # the share of a verb's usual dependents that must be animate
USUAL_DEPENDENTS = 3000  # the commonest in a relation, which are all that carry any weight
FEWEST_EXAMPLES = 10
NOUN_SHARE = 0.1  # of a noun's uses are as a subject or an object; an adjective has far fewer

_PLURALS = (("s", ""), ("sses", "ss"), ("ies", "y"), ("ives", "ife"), ("men", "man"))
_ANIMATE = word_lists.PEOPLE | word_lists.ANIMALS
_NAMES = word_lists.MALE_NAMES | word_lists.FEMALE_NAMES


class Lexicon:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self.is_animate = lru_cache(CACHED_WORDS)(self._is_animate)
        self.animate_share = lru_cache(CACHED_WORDS)(self._animate_share)
        self._usual = lru_cache(None)(self._usual_dependents)

    def knows(self, word: str) -> bool:
        """Whether the word has a vector of its own."""
        return word in self._vectors.model.word_index

    def genders(self, noun: str, is_name: bool = False) -> set[str]:
        """Those that its reflexive could have. A stereotype, as of a nurse, rules nothing out."""
        word = noun.lower()
        if gender := listed_gender(word, is_name):
            return {gender}
        if is_name or (animate := self.is_animate(word)) is None:
            return {MASCULINE, FEMININE, NEUTER}
        if not animate:
            return {NEUTER}
        is_person = word in word_lists.ANIMATE_PRONOUNS or self._read(self._person_probe, word) > 0
        return {MASCULINE, FEMININE} if is_person else {MASCULINE, FEMININE, NEUTER}

    def wants_animate(self, verb: str, relation: str) -> bool:
        """Whether the verb's dependents in that relation are mostly people or animals."""
        return self.animate_share(verb, relation) >= WANTS_ANIMATE

    def may_be_noun_and_verb(self, first: str, second: str) -> bool:
        """Whether the first is often a subject or an object, and the second has an -ing form."""
        vectors, word = self._vectors, first.lower()
        model = vectors.model
        if word not in model.word_index:
            return False
        rows = (model.context_index.get(context_name(word, role)) for role in ("nsubj", "obj"))
        as_noun = sum(model.context_counts[row] for row in rows if row is not None)
        is_noun = as_noun >= NOUN_SHARE * model.word_counts[model.word_index[word]]
        stems = (second, *lemmas(second))
        forms = (form for s in stems for form in (s, s.removesuffix("e"), s + s[-1:]))
        return bool(is_noun) and any(f"{form}ing" in model.word_index for form in forms)

    def _is_animate(self, noun: str, is_name: bool = False) -> bool | None:
        """None for a word such as "they", which may be either."""
        if (word := noun.lower()) in word_lists.OPEN_PRONOUNS:
            return None
        if word in word_lists.INANIMATE_PRONOUNS or (word in word_lists.THINGS and not is_name):
            return False
        is_listed = word in word_lists.ANIMATE_PRONOUNS or word in _ANIMATE
        if is_listed or listed_gender(word, is_name):
            return True
        return self._read(self._animacy_probe, word) > 0

    def _animate_share(self, verb: str, relation: str) -> float:
        usual, animate = self._usual(relation)
        chances = usual.probabilities(self._vectors.cue(verb).vector)
        clear = ~np.isnan(animate)
        return float(np.average(animate[clear], weights=chances[clear])) if clear.any() else 0.0

    def _usual_dependents(self, relation: str) -> tuple[Dependents, Vector]:
        usual = self._vectors.dependents(relation, USUAL_DEPENDENTS)
        return usual, np.array([self.is_animate(word) for word in usual.words], np.float32)

    @cached_property
    def _animacy_probe(self) -> LinearMap:
        return self._probe(_ANIMATE | _NAMES, word_lists.THINGS)

    @cached_property
    def _person_probe(self) -> LinearMap:
        return self._probe(word_lists.PEOPLE, word_lists.ANIMALS)

    def _read(self, probe: LinearMap, word: str) -> float:
        model = self._vectors.model
        if (row := model.word_index.get(word)) is None:
            return probe.of(self._vectors.direction(word)).item()
        vector = model.word_vectors[row]  # the same, but a corpus asks about many thousand words
        return probe.of(vector / max(math.sqrt(vector @ vector), 1e-30)).item()

    def _probe(self, positive: frozenset[str], negative: frozenset[str]) -> LinearMap:
        model = self._vectors.model
        sides = [sorted(side & model.word_index.keys()) for side in (positive, negative)]
        if min(map(len, sides)) < FEWEST_EXAMPLES:
            raise InputError(
                "The lexical model given for animacy knows too few everyday English nouns to "
                "tell which are animate. Leave out --weights animacy=."
            )
        rows = [model.word_index[word] for side in sides for word in side]
        sizes = list(map(len, sides))
        signs = np.repeat(np.array([[1], [-1]], np.float32), sizes, axis=0)
        equal_classes = np.repeat(min(sizes) / np.array(sizes), sizes)
        return fit_ridge(unit(model.word_vectors[rows]), signs, equal_classes)


def is_first_name(word: str) -> bool:
    return word.lower() in _NAMES


def listed_gender(word: str, is_name: bool) -> str | None:
    if is_name and word in _NAMES:
        return FEMININE if word in word_lists.FEMALE_NAMES else MASCULINE
    word = compound_head(word)
    forms = {word}
    if word.endswith(("s", "men")) and not word.endswith("ss"):
        forms |= {word.removesuffix(end) + one for end, one in _PLURALS if word.endswith(end)}
    if forms & word_lists.WOMEN:
        return FEMININE
    if forms & word_lists.MEN:
        return MASCULINE
    if is_name or forms & word_lists.NOT_MEN or not word.endswith(("man", "men")):
        return None
    return FEMININE if word.endswith(("woman", "women")) else MASCULINE
