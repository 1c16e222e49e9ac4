"""The nouns of parsed text, and those that stand between a site's target and its cue."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cuebank.models.arrays import Codes
from cuebank.models.dependencies import Mask
from cuebank.models.retrieval.lexicon import Lexicon, is_first_name
from cuebank.models.retrieval.number import SINGULAR, noun_numbers
from cuebank.models.sites.finding import FoundSites
from cuebank.models.sites.settings import OBJECT, REFLEXIVE, RELATIONS
from cuebank.models.sites.tokens import Tokens
from cuebank.models.words import word_set

# Each feature is an index into its names.
CLASSES = ("description", "name", "pronoun", "quantifier")
NUMBERS = ("singular", "plural", "unknown")
ANIMACIES = ("animate", "inanimate", "unknown")
DESCRIPTION, NAME, PRONOUN, QUANTIFIER = range(4)
ONE, SEVERAL, UNKNOWN = range(3)
ANIMATE, INANIMATE = range(2)

_PERSONAL = word_set("i me you he him she her it we us they them")
_POINTING = word_set("this that these those there who whom which what whoever whatever")
_QUANTIFIED = frozenset(
    quantity + kind
    for quantity in ("every", "some", "any", "no")
    for kind in ("one", "body", "thing")
)
# A noun under one of these is part of a larger noun, as "city" is in "city hall".
_INSIDE_A_NOUN = word_set("compound flat flat:name name amod nummod fixed goeswith nmod:desc punct")
_POSSESSOR = ("poss", "nmod:poss")
_NOMINAL = word_set("obj dobj iobj pobj obl attr appos poss nmod:poss npadvmod")
_CACHED_WORDS = 200_000


class Nouns:
    """Features of tokens, worked out only for the rows that are asked about."""

    def __init__(self, tokens: Tokens, lexicon: Lexicon) -> None:
        self._tokens, self._lexicon = tokens, lexicon
        # The noun before "who left" is a subject too.
        self.is_subject = tokens.marked(tokens.antecedents[tokens.is_subject])

    @cached_property
    def rows(self) -> Codes:
        """The heads of noun phrases, and the pronouns that are neither relative nor possessive."""
        tokens = self._tokens
        labels, forms = tokens.labels, tokens.forms
        is_noun = tokens.tags.among(["NN", "NNS", "NNP", "NNPS"])
        is_noun |= tokens.classes.among(["NOUN", "PROPN"])
        if (guessed := np.flatnonzero(self._is_untagged & labels.among(_NOMINAL))).size:
            is_noun[guessed] = self._of_forms(guessed, str.isalpha) > 0
        is_noun &= ~forms.among(["my", "your", "his", "her", "its", "our", "their", "whose"])
        is_noun |= tokens.is_subject | (forms.among(_PERSONAL) & ~labels.among(_POSSESSOR))
        # ClearNLP's nmod stands before its noun, and UD's is a phrase after it.
        is_modifier = labels.among(["nmod"]) & (np.arange(len(is_noun)) < tokens.heads)
        is_relative = forms.among(["who", "whom", "which", "that"])
        return np.flatnonzero(is_noun & ~(labels.among(_INSIDE_A_NOUN) | is_modifier | is_relative))

    def classes(self, rows: Codes) -> Codes:
        forms, is_name = self._tokens.forms, self._is_name[rows]
        kinds = [forms.among(_QUANTIFIED)[rows], is_name, forms.among(_PERSONAL | _POINTING)[rows]]
        return np.select(kinds, [QUANTIFIER, NAME, PRONOUN], DESCRIPTION)

    def numbers(self, rows: Codes) -> Codes:
        tags = self._tokens.tags
        is_plural = tags.among(["NNS", "NNPS"])[rows] | self._is_coordinated[rows]
        is_singular = tags.among(["NN"])[rows] | self._is_name[rows]
        numbers = np.select([is_plural, is_singular], [SEVERAL, ONE], UNKNOWN)
        by_spelling = (numbers == UNKNOWN) & ~tags.among(["CD", "JJ", "VBG"])[rows]
        numbers[by_spelling] = self._of_forms(rows[by_spelling], _number)
        return numbers

    def animacies(self, rows: Codes) -> Codes:
        found, is_name = np.empty(len(rows), np.intp), self._is_name[rows]
        found[~is_name] = self._of_forms(
            rows[~is_name], lambda w: _animacy(self._lexicon, w, False)
        )
        found[is_name] = self._of_forms(rows[is_name], lambda w: _animacy(self._lexicon, w, True))
        # A surname that the lexicon lacks is known by the first name before it.
        surnames = np.flatnonzero(is_name & (found == UNKNOWN) & self._is_name[rows - 1])
        found[surnames[self._of_forms(rows[surnames] - 1, is_first_name) > 0]] = ANIMATE
        return found

    def agree(self, found: FoundSites) -> Mask:
        """False for a reflexive whose target has the other number, as the parse must be wrong."""
        rows = np.flatnonzero(found.relation == RELATIONS.index(REFLEXIVE))
        wanted = self._of_forms(
            found.cue[rows], lambda word: ONE if word.endswith("f") else SEVERAL
        )
        agree, numbers = np.ones(len(found.cue), bool), self.numbers(found.target[rows])
        agree[rows] = (numbers == wanted) | (numbers == UNKNOWN)
        return agree

    @cached_property
    def _is_untagged(self) -> Mask:
        return self._tokens.tags.among([""]) & self._tokens.classes.among([""])

    @cached_property
    def _is_name(self) -> Mask:
        tokens = self._tokens
        is_guessed = self._is_untagged & tokens.is_capitalised & ~tokens.forms.among(["i"])
        return tokens.tags.among(["NNP", "NNPS"]) | tokens.classes.among(["PROPN"]) | is_guessed

    @cached_property
    def _is_coordinated(self) -> Mask:
        tokens = self._tokens
        conjunctions = tokens.forms.among(["and"]) & tokens.labels.among(["cc"])
        return tokens.marked(tokens.leaders("conj")[tokens.heads[conjunctions]])

    def _of_forms(self, rows: Codes, feature: Callable[[str], int]) -> Codes:
        distinct, which = np.unique(self._tokens.forms.codes[rows], return_inverse=True)
        names = self._tokens.forms.names
        return np.array([feature(names[code]) for code in distinct.tolist()], np.intp)[which]


class InterveningNouns(NamedTuple):
    """A row for each pair of a site and a noun that intervenes, in the order of both."""

    site: Codes
    noun: Codes
    distractors: Codes  # for each site, the row of its distractor, or -1 if it has none

    @classmethod
    def of(cls, tokens: Tokens, found: FoundSites, nouns: Nouns) -> "InterveningNouns":
        """A conjunct of the target, or a noun in apposition to it, is part of what is retrieved.

        The distractor is the noun nearest the cue. At an object gap it is the nearest subject.
        """
        words = tokens.words[nouns.rows]
        first = np.searchsorted(words, tokens.words[found.target], "right")
        counts = np.searchsorted(words, tokens.words[found.cue]) - first
        site = np.repeat(np.arange(len(counts)), counts)
        noun = nouns.rows[np.arange(len(site)) + (first - np.cumsum(counts) + counts)[site]]
        phrases = tokens.leaders("conj", "appos")
        is_other = phrases[noun] != phrases[found.target[site]]
        site, noun = site[is_other], noun[is_other]

        distractors = np.full(len(counts), -1)
        at_gap = (found.relation[site] == RELATIONS.index(OBJECT)) & nouns.is_subject[noun]
        for rows in (np.arange(len(site)), np.flatnonzero(at_gap)):
            last = rows[np.diff(site[rows], append=-1) != 0]
            distractors[site[last]] = last
        return cls(site, noun, distractors)

    def how_many(self, holds: Mask) -> Codes:
        """For each site, how many of its nouns something holds for."""
        return np.bincount(self.site[holds], minlength=len(self.distractors))


@lru_cache(_CACHED_WORDS)
def _number(word: str) -> int:
    numbers = {SINGULAR} if word == "i" else noun_numbers(word)
    if word == "you" or len(numbers) > 1 or not word.isalpha():
        return UNKNOWN
    return ONE if SINGULAR in numbers else SEVERAL


@lru_cache(_CACHED_WORDS)
def _animacy(lexicon: Lexicon, word: str, is_name: bool) -> int:
    """A word without a vector is not guessed from its spelling."""
    is_animate = lexicon.is_animate(word, is_name) if lexicon.knows(word) else None
    if is_animate is None:
        return UNKNOWN
    return ANIMATE if is_animate else INANIMATE
