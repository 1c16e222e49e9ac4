"""Wh-phrases and gaps.

A verb keeps the slot of an extracted argument, so all that is needed is to find the clause that
a wh-phrase opens, and the gap of a relative clause that has no such phrase.
"""

from cuebank.models.grammar.categories import Category
from cuebank.models.grammar.rules import lexicon, shapes
from cuebank.models.grammar.rules.inventory import ADJECTIVE, NP, PP, verb_phrase
from cuebank.models.grammar.rules.words import Word

_BRIDGES = ("xcomp", "ccomp", "obj", "obl", "nmod", "advcl")


def mark_extractions(words: list[Word]) -> None:
    """`words` has heads before their dependents."""
    for word in sorted(words, key=lambda word: word.position):
        if word.is_wh:
            _mark_fronted(_wh_phrase(word))
    for word in words:
        if word.relation.endswith(":relcl") and not word.fronted and _needs_gap(word):
            _mark_object_gap(word)
        if is_tough_infinitive(word) or _is_infinitival_relative(word):
            _mark_object_gap(word)


def is_tough_infinitive(word: Word) -> bool:
    tough = word.head is not None and word.head.lemma in lexicon.TOUGH_ADJECTIVES
    return tough and word.kind in ("ccomp", "xcomp", "advcl") and _is_plain_infinitive(word)


def _is_infinitival_relative(word: Word) -> bool:
    light = word.head is not None and word.head.lemma in lexicon.LIGHT_NOUNS
    return light and word.kind == "acl" and _is_plain_infinitive(word)


def _is_plain_infinitive(word: Word) -> bool:
    return shapes.is_clause(word) and shapes.clause_category(word) == verb_phrase("to")


def free_relative(word: Word) -> Word | None:
    """The clause that UD hangs from the wh-word in "what she wrote"."""
    clauses = [one for one in word.find("acl:relcl", "advcl:relcl") if not one.fronted]
    opens = word.is_wh or any(one.is_wh for one in word.find("det", "advmod"))
    return clauses[0] if clauses and opens else None


def free_relative_body(word: Word, clause: Word) -> Category:
    body = shapes.bare_category(clause)
    return body if body.parts or word.tag == "WRB" else body.before(NP)


def wh_body(clause: Word, phrase: Word) -> Category:
    """What is left of a clause when its wh-phrase is taken out."""
    body = shapes.bare_category(clause)
    if phrase is shapes.subject_of(clause):
        return shapes.predicate_category(clause)
    if body.parts:
        return body  # CCGbank gives "what to do" no gap at this level
    if phrase.kind in ("nsubj", "obj", "iobj") and phrase is not clause:
        return body.before(NP)
    if stranded_prepositions(phrase):
        return body.before(NP)
    if phrase is clause or phrase.kind == "xcomp":
        if shapes.is_nominal(phrase):
            return body.before(NP)
        return body.before(PP if phrase.lemma == "where" else ADJECTIVE)
    return body


def stranded_prepositions(phrase: Word) -> list[Word]:
    return [one for one in phrase.find("case") if phrase.precedes(one) and one.tag != "POS"]


def _wh_phrase(word: Word) -> Word:
    """From "how" to "how many books", and from "which" to "some of which"."""
    while (head := word.head) and not word.find("cop"):
        modifies = word.kind in ("det", "amod") or word.relation == "nmod:poss"
        degree = word.lemma in ("how", "however") and head.position == word.position + 1
        partitive = word.kind == "nmod" and head.precedes(word) and head.kind in ("nsubj", "obj")
        partitive = partitive and word.lemma in ("which", "whom", "who")
        if not (modifies or partitive or (degree and head.tag.startswith(("JJ", "RB")))):
            break
        word = head
    return word


def _mark_fronted(phrase: Word) -> None:
    if copulas := phrase.find("cop"):
        clause = phrase if phrase.precedes(copulas[0]) else None
    elif free_relative(phrase) or phrase.kind in ("conj", "appos", "parataxis", "ccomp"):
        clause = None
    else:
        clause = phrase.head if phrase.head and phrase.precedes(phrase.head) else None
    if clause is None:
        return
    while clause.head and clause.kind in _BRIDGES and phrase.precedes(clause.head):
        if clause.precedes(clause.head):
            break
        clause = clause.head
    if shapes.is_clause(clause) and not clause.fronted:
        clause.fronted = phrase


def _needs_gap(clause: Word) -> bool:
    noun = clause.head
    if noun is None or noun.tag == "WRB" or noun.lemma in lexicon.ADVERBIAL_NOUNS:
        return False
    return shapes.subject_of(clause) is not None


def _mark_object_gap(verb: Word) -> None:
    """The gap is in the most deeply embedded verb, unless a preposition or subject has it."""
    while not any(map(shapes.is_stranded, verb.pending)):
        embedded = [one for one in verb.find("xcomp", "ccomp") if one.is_verb]
        if not embedded:
            passive = verb.find("aux:pass", "nsubj:pass")
            verb.lacks_object = verb.is_verb and not verb.find("obj") and not passive
            return
        verb = embedded[0]
        if verb.kind == "ccomp" and not shapes.subject_of(verb):
            return
