"""The three kinds of site, each as the token of its cue and the token of its target."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cuebank.models.arrays import Codes
from cuebank.models.copulas import OUTER_SUBJECTS, outer_copulas
from cuebank.models.relatives import Parse, unsaid_objects
from cuebank.models.retrieval.forms import REFLEXIVES
from cuebank.models.sites.settings import OBJECT, REFLEXIVE, RELATIONS, SUBJECT
from cuebank.models.sites.tokens import Tokens
from cuebank.models.words import word_set

_OBJECTS = ("obj", "dobj")
# Other reflexives are emphatic, as in "the king himself", and need no retrieval.
_BOUND = word_set("obj dobj iobj dative pobj obl")
# A reflexive's clause goes on through these, if they have no subject of their own.
_WITHIN_CLAUSE = word_set("prep pobj pcomp dative agent obl xcomp advcl conj acomp attr")
_DEEPEST = 6


class FoundSites(NamedTuple):
    """In the order of the text."""

    relation: Codes  # an index into RELATIONS
    cue: Codes
    target: Codes
    is_relative: np.ndarray  # the cue is in a relative clause that modifies the target

    def select(self, rows: np.ndarray) -> "FoundSites":
        return FoundSites(*(column[rows] for column in self))


def find_sites(tokens: Tokens, relations: Sequence[str], relative_pronouns: str) -> FoundSites:
    """Only a target in an earlier word than its cue makes a site, so "It's" has none."""
    is_replaced = relative_pronouns == "antecedent"
    stand_for = tokens.antecedents if is_replaced else np.arange(len(tokens.heads))
    finders = {SUBJECT: _subjects, OBJECT: _object_gaps, REFLEXIVE: _reflexives}
    columns = []
    for relation in relations:
        cues, targets, is_relative = finders[relation](tokens, stand_for)
        columns.append((np.full(len(cues), RELATIONS.index(relation)), cues, targets, is_relative))
    found = FoundSites(*map(np.concatenate, zip(*columns, strict=True)))
    _, distinct = np.unique(found.cue * len(stand_for) + found.target, return_index=True)
    found = found.select(distinct)
    return found.select(tokens.words[found.target] < tokens.words[found.cue])


def is_farther_subject(found: FoundSites) -> np.ndarray:
    """Whether the parse gives the site's verb another subject, which stands nearer to it.

    One of the two must be wrong, and the nearer would pass for a distractor that is a subject.
    """
    rows = np.flatnonzero(found.relation == RELATIONS.index(SUBJECT))
    is_farther = np.zeros(len(found.cue), bool)
    is_farther[rows[:-1]] = np.diff(found.cue[rows]) == 0
    return is_farther


def _subjects(tokens: Tokens, stand_for: Codes) -> tuple[Codes, Codes, np.ndarray]:
    """UD hangs a subject on a copula's predicate. The copula is the cue then, as in ClearNLP."""
    subjects = np.flatnonzero(tokens.is_subject & (tokens.heads != tokens.nowhere))
    heads = tokens.heads[subjects]
    is_copula, is_outer = tokens.labels.among(["cop"]), tokens.labels.among(OUTER_SUBJECTS)
    copulas = tokens.child(is_copula)[heads]
    # In "the fact is that he left", the copula belongs to the outer subject alone.
    has_outer = tokens.marked(tokens.heads[is_outer])
    cues = np.where(
        (copulas == tokens.nowhere) | (has_outer[heads] & (copulas < subjects)), heads, copulas
    )
    of_outer = outer_copulas(
        _arcs(tokens, is_outer), _arcs(tokens, is_copula & has_outer[tokens.heads])
    )
    for row in np.flatnonzero(is_outer[subjects]).tolist():
        cues[row] = of_outer.get(subjects[row], cues[row])
    is_before = subjects < cues
    subjects, cues = subjects[is_before], cues[is_before]
    return cues, stand_for[subjects], tokens.antecedents[subjects] != subjects


def _arcs(tokens: Tokens, is_wanted: np.ndarray) -> Iterator[tuple[int, int]]:
    return zip(np.flatnonzero(is_wanted).tolist(), tokens.heads[is_wanted].tolist(), strict=True)


def _object_gaps(tokens: Tokens, stand_for: Codes) -> tuple[Codes, Codes, np.ndarray]:
    """Those of relative clauses, with a pronoun or without."""
    is_pronoun = tokens.antecedents != np.arange(len(stand_for))
    pronouns = np.flatnonzero(is_pronoun & tokens.labels.among(_OBJECTS))
    pronouns = pronouns[pronouns < tokens.heads[pronouns]]
    has_subject = tokens.marked(tokens.heads[tokens.is_subject & ~is_pronoun])
    is_clause = tokens.labels.among([name for name in tokens.labels.names if "relcl" in name])
    clauses = np.flatnonzero(is_clause & has_subject)
    sentences = np.unique(np.searchsorted(tokens.starts, clauses, "right") - 1)
    pairs = [pair for sentence in sentences.tolist() for pair in _unsaid(tokens, sentence)]
    verbs, nouns = np.array(pairs, np.intp).reshape(-1, 2).T
    cues = np.concatenate([tokens.heads[pronouns], verbs])
    return cues, np.concatenate([stand_for[pronouns], nouns]), np.ones(len(cues), bool)


def _unsaid(tokens: Tokens, sentence: int) -> Iterator[tuple[int, int]]:
    start, stop = tokens.starts[sentence : sentence + 2].tolist()
    words, heads, labels = (np.asarray(column[start:stop]) for column in tokens.parse)
    parse = Parse(words.tolist(), np.maximum(heads - start, -1).tolist(), labels.tolist())
    return ((start + verb, start + noun) for verb, noun in unsaid_objects(parse))


def _reflexives(tokens: Tokens, stand_for: Codes) -> tuple[Codes, Codes, np.ndarray]:
    """The antecedent is the subject of the reflexive's clause, said or understood."""
    subject_of = tokens.child(tokens.is_subject)
    object_of = tokens.child(tokens.labels.among(_OBJECTS))

    def binder(reflexive: int) -> int:
        token = tokens.heads[reflexive]
        for _ in range(_DEEPEST):
            label, head = tokens.parse.relations[token], tokens.heads[token]
            if subject_of[token] != tokens.nowhere:
                return stand_for[subject_of[token]]
            if label == "acl":  # "a man calling himself Tom"
                return head
            if label == "xcomp" and object_of[head] < token:  # "told him to wash himself"
                return stand_for[object_of[head]]
            if label not in _WITHIN_CLAUSE:
                break
            token = head
        return tokens.nowhere

    cues = np.flatnonzero(tokens.forms.among(REFLEXIVES) & tokens.labels.among(_BOUND))
    targets = np.array(list(map(binder, cues.tolist())), np.intp)
    return cues, targets, np.zeros(len(cues), bool)
