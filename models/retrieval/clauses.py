"""What supertags show of a sentence's clauses: which nouns are subjects, and of which verb."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cuebank.models.grammar.categories import Category

_NOMINAL = ("N", "NP", "NP[expl]", "NP[thr]")
_POSSESSIVE = r"(NP/N)\NP"
_BREAKS = (",", ".", ":", ";")
_NOUN_MODIFIERS = (r"NP\NP", r"N\N")
_VERBAL = ("S[dcl]", "S[b]", "S[ng]", "S[pss]", "S[pt]")
_INVERTED = ("S[q]", "S[inv]")


@dataclass
class Clause:
    subjects: list[int]  # tokens; several if they are conjoined, or if the tags leave it open
    has_gap: bool = False  # an earlier noun is its verb's object, as in an object relative
    is_subject_relative: bool = False


@dataclass
class Clauses:
    """The state of a sentence just before its last token."""

    nouns: dict[int, bool]  # by token, whether it is a subject
    waiting: list[Clause] = field(default_factory=list)  # for their verbs, the innermost last
    latest: Clause | None = None  # that of the last finite verb, if the tags show it
    has_open_gap: bool = False  # one that no subject has followed, as in 'hard to read'


def read_clauses(categories: Sequence[Category]) -> Clauses:
    """Each finite verb takes the innermost subject that has no verb yet."""
    found = Clauses(dict(_nouns(categories)))
    phrase: list[int] = []  # the last noun, and those that it modifies through prepositions
    link, has_gap, is_inverted = "", False, False  # `link` is what stands since the last noun
    for token, category in enumerate(categories[:-1]):
        if token in found.nouns:
            if is_inverted and categories[token + 1].text != _POSSESSIVE:
                found.latest = Clause([token], has_gap or bool(found.waiting))
                found.waiting, has_gap, is_inverted = [], False, False
            elif _ends_subject(found, phrase) and _continues(link, categories[token + 1]):
                found.waiting[-1].subjects.append(token)
            elif found.nouns[token]:
                is_reduced_relative = link == "nothing"
                found.waiting.append(Clause([token], has_gap or is_reduced_relative))
                has_gap = False
            phrase, link = [*phrase, token] if link == "preposition" else [token], "nothing"
        elif _opens_subject_relative(category) and phrase:
            found.waiting.append(Clause(phrase.copy(), is_subject_relative=True))
            link = "other"
        elif is_finite_verb(category) or _is_mistaken_participle(found, category, link):
            is_conjoined = follows_conjunction(categories[:token])
            found.latest = found.waiting.pop() if found.waiting and not is_conjoined else None
            link = "other"
        elif category.text not in ("NP/N", "N/N"):
            has_gap = has_gap or _opens_gap(category)
            is_inverted = is_inverted or category.final.text in _INVERTED
            link = _link(category) if link == "nothing" or category.text == "conj" else "other"
    found.has_open_gap = has_gap
    return found


def is_verb(category: Category) -> bool:
    """Adverbs and prepositions yield a bare S, and adjectives S[adj]."""
    return category.final.text in _VERBAL and bool(category.parts) and not category.is_modifier


def is_finite_verb(category: Category) -> bool:
    return is_verb(category) and _is_clause(category)


def last_before_adverbs(categories: Sequence[Category]) -> Category | None:
    return next((c for c in reversed(categories) if not _is_adverb(c)), None)


def follows_conjunction(categories: Sequence[Category]) -> bool:
    last = last_before_adverbs(categories)
    return last is not None and last.text == "conj"


def _nouns(categories: Sequence[Category]) -> Iterator[tuple[int, bool]]:
    """Each noun or pronoun before the last token. A subject is no object or possessor."""
    awaited, is_subject = 0, False  # objects still to come, and the role of the last noun
    is_conjunct = False
    for token, category in enumerate(categories[:-1]):
        if _is_nominal(category):
            if categories[token + 1].text == _POSSESSIVE:
                yield token, False
                continue
            if not is_conjunct:
                is_subject, awaited = not awaited, max(awaited - 1, 0)
            yield token, is_subject
            is_conjunct = False
        elif category.text == "conj":
            is_conjunct = bool(token) and categories[token - 1].text in _NOMINAL
        elif category.text in _BREAKS:
            awaited, is_conjunct = 0, False
        elif objects := object_count(category):
            awaited, is_conjunct = objects, False
        elif is_verb(category) or _opens_clause(category):
            awaited, is_conjunct = 0, False


def _is_nominal(category: Category) -> bool:
    """The `rumor` of 'the rumor that she left' is a noun that awaits a clause."""
    has_complement = category.slash == "/" and not category.is_modifier
    return category.text in _NOMINAL or (has_complement and category.result.text == "N")


def _ends_subject(found: Clauses, phrase: list[int]) -> bool:
    return bool(found.waiting and phrase) and phrase[0] in found.waiting[-1].subjects


def _continues(link: str, following: Category) -> bool:
    """Whether a noun is a conjunct or an apposition. A comma closes an apposition."""
    return link == "conj" or (link == "," and not (is_verb(following) or _is_adverb(following)))


def _is_mistaken_participle(found: Clauses, category: Category, link: str) -> bool:
    """The verb of an object relative looks like a passive, since no object follows it."""
    is_in_relative = bool(found.waiting) and found.waiting[-1].has_gap
    return is_in_relative and link == "nothing" and category.text == r"S[pss]\NP"


def _opens_clause(category: Category) -> bool:
    """The `which` of 'in which' takes its preposition first."""
    rest = category.result if category.slash == "\\" else category
    return rest.slash == "/" and _is_clause(rest.argument)


def _link(category: Category) -> str:
    if category.text in ("conj", ",", _POSSESSIVE):
        return category.text
    return "preposition" if object_count(category) and not is_verb(category) else "other"


def _opens_subject_relative(category: Category) -> bool:
    return (
        category.slash == "/"
        and category.argument.text == r"S[dcl]\NP"
        and category.result.text in _NOUN_MODIFIERS
    )


def _opens_gap(category: Category) -> bool:
    """Whether it awaits a clause that lacks an object, as the `that` of an object relative does."""
    while category.slash == "/":
        if category.argument.slash == "/" and category.argument.final.text.startswith("S["):
            return True
        category = category.result
    return False


def object_count(category: Category) -> int:
    count = 0
    while category.slash == "/" and category.argument.text == "NP" and not category.is_modifier:
        category, count = category.result, count + 1
    return count


def _is_clause(category: Category) -> bool:
    return category.final.text == "S[dcl]"


def _is_adverb(category: Category) -> bool:
    return category.final.text == "S" and not object_count(category)
