"""What a phrase is, read from the dependents still pending. Nothing here changes a word."""

from cuebank.models.grammar.categories import Category
from cuebank.models.grammar.rules import lexicon
from cuebank.models.grammar.rules.inventory import (
    ADJECTIVE,
    NP,
    PP,
    QUESTION,
    S,
    sentence,
    verb_phrase,
)
from cuebank.models.grammar.rules.words import Word

_WORD_LEVEL = ("amod", "compound", "case", "mark", "flat", "fixed", "cc", "advmod")


def natural_category(word: Word) -> Category:
    """A phrase's category where its head asks for nothing else."""
    return clause_category(word) if is_clause(word) else phrase_category(word)


def phrase_category(word: Word) -> Category:
    if prepositions(word) or is_stranded(word) or word.lemma == "where":
        return PP
    if word.tag == "WRB" and word.find("advcl:relcl", "acl:relcl"):
        return PP
    if word.is_verb:
        return verb_phrase(verb_form(word))
    return NP if is_nominal(word) else ADJECTIVE


def is_clause(word: Word) -> bool:
    if word.find("nsubj", "csubj", "cop", "aux", "expl"):
        return True
    return word.is_verb and word.kind not in _WORD_LEVEL and not word.find("det")


def is_nominal(word: Word) -> bool:
    if word.tag.startswith(("JJ", "RB")) or word.tag in ("WRB", "UH", "IN", "RP", "TO", "AFX"):
        return bool(word.find("det", "nmod:poss")) or word.kind in ("nsubj", "obj", "iobj")
    return True


def is_stranded(word: Word) -> bool:
    """A preposition that UD promotes, its object being a gap: "the town we drove to"."""
    return word.tag in ("IN", "TO") and word.kind in ("obl", "nmod") and not word.find("case")


def prepositions(word: Word) -> list[Word]:
    return [one for one in word.find("case", "mark") if one.tag != "POS"]


def verb_chain(word: Word) -> list[Word]:
    """Infinitival "to", auxiliaries, and the copula or verb: each heads the next."""
    helpers = [
        one for one in word.find("aux", "cop", "mark") if one.kind != "mark" or one.tag == "TO"
    ]
    if copulas := word.find("cop"):
        return helpers[: helpers.index(copulas[0]) + 1]
    return [*helpers, word] if word.is_verb else helpers


def subordinators(word: Word) -> list[Word]:
    chain = verb_chain(word)
    first = min(one.position for one in [*(chain[:1] or word.find("nsubj")), word])
    return [one for one in prepositions(word) if one.position < first and one not in chain]


def subject_of(word: Word) -> Word | None:
    """The word in subject position, which is the expletive where there is one."""
    expletives = [one for one in word.find("expl") if one.precedes(word) or one.tag == "EX"]
    subjects = word.find("nsubj:outer", "csubj:outer") or expletives or word.find("nsubj", "csubj")
    return subjects[0] if subjects else None


def verb_form(verb: Word, previous: Word | None = None) -> str:
    if verb.tag == "TO":
        return "to"
    if previous and (previous.tag in ("TO", "MD") or previous.lemma == "do"):
        return "b"
    if verb.tag == "VBG":
        return "ng"
    if previous and previous.lemma == "have":
        return "pt"
    if verb.tag == "VBN" or (previous and previous.relation == "aux:pass"):
        perfect = verb.lemma == "be" or (verb.kind == "conj" and _follows_perfect(verb))
        return "pt" if perfect and not previous else "pss"
    return "dcl" if verb.is_finite else "b"


def _follows_perfect(conjunct: Word) -> bool:
    first = conjunct.head
    return bool(first and first.is_perfect) and "Voice=Pass" not in conjunct.features


def is_inverted(word: Word) -> bool:
    """Whether an auxiliary, or "be", opens the clause as in a question."""
    chain, subject = verb_chain(word), subject_of(word)
    if not (chain and subject and chain[0].is_finite and chain[0].precedes(subject)):
        return False
    if chain[0] is word:
        opens = not any(one.precedes(word) for one in word.find("advmod", "obl", "ccomp"))
        return word.upos == "AUX" or (word.lemma == "be" and (opens or bool(word.fronted)))
    return subject.precedes(word) or word.fronted is not None


def predicate_category(word: Word) -> Category:
    """The clause without its subject and subordinators."""
    if chain := verb_chain(word):
        return verb_phrase(verb_form(chain[0]))
    if len(prepositions(word)) > len(subordinators(word)):
        return PP
    return NP if is_nominal(word) else ADJECTIVE


def has_loose_subject(word: Word) -> bool:
    """A subject with no finite verb, which whatever governs the clause takes as an argument."""
    return subject_of(word) is not None and predicate_category(word) != verb_phrase("dcl")


def bare_category(word: Word) -> Category:
    """The clause without its subordinators."""
    predicate = predicate_category(word)
    if subject_of(word) is None:
        return predicate
    if is_inverted(word):
        return QUESTION
    return predicate.result if predicate.parts else S


def clause_category(word: Word) -> Category:
    if word.fronted and not word.find("nsubj:outer"):
        direct = is_inverted(word) or word.kind in ("root", "parataxis")
        if word.kind == "conj" and word.head:
            direct = direct or word.head.kind == "root"
        return sentence("wq" if direct else "qem")
    if not (markers := subordinators(word)):
        return bare_category(word)
    return marked_category(markers[0], word)


def marked_category(marker: Word, word: Word) -> Category:
    if marker.lemma == "that":
        return sentence("bem" if bare_category(word) == sentence("b") else "em")
    if marker.lemma in ("if", "whether"):
        return sentence("qem")
    if marker.lemma == "for" and predicate_category(word) == verb_phrase("to"):
        return sentence("for")
    return PP


def is_time(word: Word) -> bool:
    return word.lemma in lexicon.TIMES or word.lemma in lexicon.MONTHS or word.tag == "CD"
