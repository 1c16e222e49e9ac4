"""A sentence up to its cue, read from supertags and English spelling: its nouns and its verb."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cuebank.models.grammar.categories import Category, parse_category
from cuebank.models.retrieval.clauses import (
    Clause,
    Clauses,
    follows_conjunction,
    is_finite_verb,
    is_verb,
    last_before_adverbs,
    object_count,
    read_clauses,
)
from cuebank.models.retrieval.lexicon import Lexicon, is_first_name
from cuebank.models.retrieval.number import always_agrees
from cuebank.models.words import host_token, word_set

# What a tagger makes of a verb that fails to agree with its subject.
_MISTAKEN_VERB = ("N", "N/N", r"S[adj]\NP")
_ENDS_OF_PHRASES = ("N", "NP", r"S[adj]\NP")
_ADVERB = r"(S\NP)/(S\NP)"
_ADVERBS = word_set("almost already also always ever just never now often seldom sometimes soon")
_ADVERBS_OF_TIME = word_set("daily hourly monthly nightly today tonight weekly yearly yesterday")
_NO_ADVERBS = word_set(
    "ally assembly belly bully butterfly chilly costly curly daily deadly early elderly family fly "
    "friendly holy jelly jolly likely lily lively lonely lovely monthly only rally reply silly sly "
    "smelly supply ugly weekly wily woolly yearly"
)


class Tags(NamedTuple):
    categories: Sequence[str]  # of the tokens up to and including the cue's
    hosts: Sequence[int]  # for each word, the place of the token that stands for it


class Noun(NamedTuple):
    place: int  # among the words
    token: int
    stem: str
    is_name: bool
    is_capitalised: bool  # and not the first word, as in "the Italian"
    title: str  # the word before a name, such as "Mr", or else empty


class Verb(NamedTuple):
    is_finite: bool
    clause: Clause | None  # whose verb it is, if the tags show that


@dataclass(frozen=True)
class TaggedSentence:
    stems: list[str]  # the words without punctuation and clitics, the cue last
    hosts: Sequence[int]
    categories: list[Category]  # of the tokens
    clauses: Clauses

    @classmethod
    def of(
        cls, words: Sequence[str], tags: Tags, lexicon: Lexicon, is_marked: bool
    ) -> "TaggedSentence":
        """`is_marked` says that the user chose the last word as a cue."""
        stems = list(map(host_token, words))
        restored = _with_adverbs_restored(stems, *tags)
        # A tagger reads "the author of the speech work" as a compound, since it fails to agree.
        if is_marked and len(stems) > 2 and restored[-1] in ("N", "N/N"):
            before = tags.hosts[-2]
            if restored[before] == "N/N" and lexicon.may_be_noun_and_verb(*stems[-2:]):
                restored[before] = "N"
        categories = list(map(parse_category, restored))
        return cls(stems, tags.hosts, categories, read_clauses(categories))

    def nouns(self) -> list[Noun]:
        """Those before the cue, with pronouns and names."""
        found = []
        for place, (stem, token) in enumerate(zip(self.stems[:-1], self.hosts, strict=False)):
            if token in self.clauses.nouns:
                is_bare = not token or self.categories[token - 1].text != "NP/N"
                is_name = is_bare and stem.istitle() and (place > 0 or is_first_name(stem))
                title = self.stems[place - 1] if is_name and place else ""
                is_capitalised = place > 0 and stem.istitle()
                found.append(Noun(place, token, stem, is_name, is_capitalised, title))
        return found

    def verb(self) -> Verb | None:
        """None if the cue is no verb."""
        (*before, category), word, clauses = self.categories, self.stems[-1], self.clauses
        last = last_before_adverbs(before)
        has_gap = clauses.latest is not None and clauses.latest.has_gap
        is_object_a_gap = last is not None and has_gap and is_verb(last) and object_count(last) == 1
        is_awaited = last is not None and last.slash == "/" and not is_object_a_gap
        lacks_verb = bool(clauses.waiting) and not is_awaited
        is_conjoined = follows_conjunction(before)
        finite = Verb(True, clauses.waiting[-1] if clauses.waiting and not is_conjoined else None)
        if is_conjoined and clauses.latest and clauses.latest.fillers:  # it shares the gap
            finite = Verb(True, clauses.latest)
        if always_agrees(word) or is_finite_verb(category):
            return finite
        # A tagger seldom calls a verb finite if it fails to agree. So a word counts as finite where
        # a subject lacks its verb, unless the word before it awaits a complement.
        if is_verb(category):
            if lacks_verb and not is_conjoined and not word.endswith("ing"):
                return finite
            return Verb(False, clauses.latest if is_awaited or has_gap else None)
        may_be_verb = category.text in _MISTAKEN_VERB or category.final.text == "S[b]"
        if last is not None and may_be_verb and not word.istitle():
            if lacks_verb and (last.text in _ENDS_OF_PHRASES or is_verb(last)):
                return finite
            if is_awaited and last.argument.text == r"S[b]\NP":
                return Verb(False, clauses.latest)
        return None


def _with_adverbs_restored(
    stems: Sequence[str], tags: Sequence[str], hosts: Sequence[int]
) -> list[str]:
    """Mend two slips of the tagger that are common in stimuli, which put adverbs before the cue."""
    restored = list(tags)
    for stem, token in zip(stems[1:-1], hosts[1:-1], strict=True):
        if stem in _ADVERBS_OF_TIME and tags[token - 1] == tags[token] == "N":
            restored[token] = _ADVERB
    # It may read "the plants quickly blooms" as one phrase, since the verb fails to agree.
    if len(stems) > 2 and tags[-1] in (*_MISTAKEN_VERB, r"NP\NP"):
        word = stems[-2]
        is_adverb = word in _ADVERBS or (word.endswith("ly") and word not in _NO_ADVERBS)
        if is_adverb and word.islower() and tags[hosts[-3]] in ("N", "N/N"):
            restored[hosts[-3]], restored[hosts[-2]], restored[-1] = "N", _ADVERB, "N"
    return restored
