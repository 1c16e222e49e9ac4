"""ACT-R's chunks and retrieval cues, read from supertags and English morphology.

These rules describe one retrieval: a verb's retrieval of its subject.
"""

from collections.abc import Sequence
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
from cuebank.models.retrieval.number import always_agrees, is_reflexive, noun_numbers, verb_numbers
from cuebank.models.retrieval.race import Chunk, Probe
from cuebank.models.words import host_token, word_set

SUBJECT = "subject"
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


class TaggedProbe(NamedTuple):
    probe: Probe
    fault: str  # why the cue is no verb that retrieves the target as its subject; empty if it is


def tagged_probe(
    words: Sequence[str], tags: Sequence[str], hosts: Sequence[int], target: int | None = None
) -> TaggedProbe:
    """The retrieval at the last word. `hosts` gives the place of each word's tag."""
    stems = list(map(host_token, words))
    categories = list(map(parse_category, _with_adverbs_restored(stems, tags, hosts)))
    clauses = read_clauses(categories)
    cues, clause = _cues(stems[-1], categories, clauses)
    subjects = {token for token, is_subject in clauses.nouns.items() if is_subject}
    if clause and clause.is_subject_relative and subjects.isdisjoint(clause.subjects):
        subjects.add(clause.subjects[-1])  # an object outside the relative clause, a subject in it
    chunks = []
    for place, token in enumerate(hosts[:-1]):
        if token in clauses.nouns:
            is_bare = not token or categories[token - 1].text != "NP/N"
            is_name = bool(place) and is_bare and stems[place].istitle()
            features = noun_numbers(stems[place], is_name=is_name)
            chunks.append(Chunk(place, features | {SUBJECT} if token in subjects else features))
    if is_reflexive(stems[-1]):
        fault = "the cue is a reflexive"
    elif not cues:
        fault = "the cue is not tagged as a verb"
    elif clauses.has_open_gap and clause is clauses.latest:
        fault = "the cue's object is a gap"
    else:
        fault = _fault_of_target(None if target is None else hosts[target], subjects, clause)
    return TaggedProbe(Probe(cues, chunks), fault)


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


def _cues(
    word: str, categories: Sequence[Category], clauses: Clauses
) -> tuple[set[str], Clause | None]:
    """What the last word searches for, and the clause whose verb it is, if the tags show that."""
    *before, category = categories
    last = last_before_adverbs(before)
    has_gap = clauses.latest is not None and clauses.latest.has_gap
    is_object_a_gap = last is not None and has_gap and is_verb(last) and object_count(last) == 1
    is_awaited = last is not None and last.slash == "/" and not is_object_a_gap
    lacks_verb = bool(clauses.waiting) and not is_awaited
    is_conjoined = follows_conjunction(before)
    waiting = clauses.waiting[-1] if clauses.waiting and not is_conjoined else None
    if always_agrees(word) or is_finite_verb(category):
        return {SUBJECT, *verb_numbers(word)}, waiting
    # A tagger seldom calls a verb finite if it fails to agree. So a word counts as finite where a
    # subject lacks its verb, unless the word before it awaits a complement.
    if is_verb(category):
        if lacks_verb and not is_conjoined and not word.endswith("ing"):
            return {SUBJECT, *verb_numbers(word)}, waiting
        return {SUBJECT}, clauses.latest if is_awaited or has_gap else None
    is_auxiliary = category.final.text == "S[b]"
    if (
        last is not None
        and (category.text in _MISTAKEN_VERB or is_auxiliary)
        and not word.istitle()
    ):
        if lacks_verb and (last.text in _ENDS_OF_PHRASES or is_verb(last)):
            return {SUBJECT, *verb_numbers(word)}, waiting
        if is_awaited and last.argument.text == r"S[b]\NP":
            return {SUBJECT}, clauses.latest
    return set(), None


def _fault_of_target(target: int | None, subjects: set[int], clause: Clause | None) -> str:
    is_clause_subject = clause is not None and target in clause.subjects
    if clause and clause.has_gap and not is_clause_subject:
        if target is None:
            return "the cue's clause has an object gap, and its subject is not marked as the target"
        if target < clause.subjects[0]:
            return "the target fills an object gap"
    if target is not None and (target not in subjects or (clause and not is_clause_subject)):
        return "the target is not tagged as the cue's subject"
    return ""
