"""What supertags show of a sentence's clauses: which nouns are subjects, and of which verb."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cuebank.models.grammar.categories import Category

_NOMINAL = ("N", "NP", "NP[expl]", "NP[thr]")
_POSSESSIVE = r"(NP/N)\NP"
_BREAKS = (",", ".", ":", ";")
_NOUN_MODIFIERS = (r"NP\NP", r"N\N")
_ATTRIBUTES = ("N/N", "(N/N)/(N/N)")
_VERBAL = ("S[dcl]", "S[b]", "S[ng]", "S[pss]", "S[pt]")
_INVERTED = ("S[q]", "S[inv]")
_NONFINITE = ("S[to]", "S[b]", "S[ng]")
_QUESTIONS = ("S[wq]", "S[qem]")


@dataclass
class Clause:
    subjects: list[int]  # tokens; several if they are conjoined, or if the tags leave it open
    has_gap: bool = False  # an earlier noun is its verb's object, as in an object relative
    is_subject_relative: bool = False
    fillers: list[int] = field(default_factory=list)  # nouns that may fill its gap, while open
    filled: list[int] = field(default_factory=list)  # the same, once a verb has taken them


@dataclass
class Clauses:
    """The state of a sentence just before its last token."""

    nouns: dict[int, bool]  # by token, whether it is a subject
    objects: set[int] = field(default_factory=set)  # of verbs, and not of prepositions
    local_subjects: list[int] = field(default_factory=list)  # of the last verb, finite or not
    waiting: list[Clause] = field(default_factory=list)  # for their verbs, the innermost last
    latest: Clause | None = None  # that of the last finite verb, if the tags show it
    has_open_gap: bool = False  # one that no subject has followed, as in 'hard to read'


def read_clauses(categories: Sequence[Category]) -> Clauses:
    """Each finite verb takes the innermost subject that has no verb yet."""
    reader = _Reader(categories)
    for token in range(len(categories) - 1):
        reader.read(token)
    reader.found.has_open_gap = reader.has_gap
    return reader.found


class _Reader:
    def __init__(self, categories: Sequence[Category]) -> None:
        roles = dict(_nouns(categories))
        nouns = {token: role == "subject" for token, role in roles.items()}
        self.found = Clauses(nouns, {token for token, role in roles.items() if role == "object"})
        self.adverbials = {token for token, role in roles.items() if role == "adverbial"}
        self.categories = categories
        self.phrase: list[int] = []  # the last noun, and those that it modifies by prepositions
        self.link = ""  # what stands since the last noun
        self.has_gap = self.is_inverted = False  # the next clause does, or is
        self.fillers: list[int] = []  # for that gap
        self.awaits_filler = False  # after the "which" of "which book", or "whose"
        self.awaits_infinitive = False  # after an object, as in "asked Ann to leave"
        self.awaits_clause = False  # the last verb does, as in "told Ann Bob left"
        self.awaits_main_clause = False  # after "While Ann read"

    def read(self, token: int) -> None:
        found, category = self.found, self.categories[token]
        if token in self.adverbials:
            self.link = "other"
        elif token in found.nouns:
            self._read_noun(token)
        elif _opens_subject_relative(category) and self.phrase:
            found.waiting.append(Clause(self.phrase.copy(), is_subject_relative=True))
            self.link = "other"
        elif is_finite_verb(category) or _is_mistaken_participle(found, category, self.link):
            is_conjoined = follows_conjunction(self.categories[:token])
            if not (is_conjoined and found.latest and found.latest.fillers):
                self._begin(found.waiting.pop() if found.waiting and not is_conjoined else None)
            self._read_verb(category)
            self.link = "other"
        elif category.text not in ("NP/N", "N/N"):
            self._read_other(token)

    def _read_noun(self, token: int) -> None:
        found, link, following = self.found, self.link, self.categories[token + 1]
        if self.awaits_filler:
            self.fillers, self.awaits_filler, found.nouns[token] = [token], False, False
        elif self.is_inverted and following.text != _POSSESSIVE:
            # A fronted phrase looked like a subject until now.
            fillers = self.fillers or (found.waiting[-1].subjects if found.waiting else [])
            found.nouns |= dict.fromkeys(fillers, False) | {token: True}
            found.objects.discard(token)
            self._begin(Clause([token], self.has_gap or bool(fillers), fillers=fillers))
            found.waiting, self.has_gap, self.is_inverted, self.fillers = [], False, False, []
        elif _ends_subject(found, self.phrase) and _continues(link, following):
            found.waiting[-1].subjects.append(token)
        elif found.nouns[token]:
            fillers = self.fillers if self.has_gap else []
            is_main = self.awaits_main_clause and found.latest is not None and not found.waiting
            # "The book the boy read" has no pronoun, but "In May the boy read" has no gap.
            may_lack_pronoun = (found.latest or found.waiting) and not self.awaits_clause
            if link == "nothing" and not fillers and may_lack_pronoun and not is_main:
                fillers = self.phrase.copy()
            found.waiting.append(Clause([token], self.has_gap or bool(fillers), fillers=fillers))
            self.has_gap, self.fillers, self.awaits_clause = False, [], False
            self.awaits_main_clause = self.awaits_main_clause and not is_main
        self.phrase = [*self.phrase, token] if link == "preposition" else [token]
        self.link = "nothing"

    def _read_other(self, token: int) -> None:
        found, category = self.found, self.categories[token]
        if category.final.text in _NONFINITE and self.awaits_infinitive and self.link == "nothing":
            found.local_subjects = self.phrase[:1]
        if _opens_gap(category) and category.argument.text == "N":
            self.awaits_filler = True
        elif category.final.text in _QUESTIONS and category.slash == "/":
            if category.argument.parts:  # "what" or "who", and not "why"
                self.fillers, found.nouns[token] = [token], False
        elif _opens_gap(category):
            self.fillers = self.phrase.copy()
        elif is_verb(category):
            self._read_verb(category)
        elif category.text == "conj" and found.latest and is_verb(self.categories[token - 1]):
            found.latest.fillers = found.latest.filled  # "the box that Ann washed and dried"
        elif category.text == "(S/S)/S[dcl]":
            self.awaits_main_clause = True
        self.has_gap = self.has_gap or _opens_gap(category)
        self.is_inverted = self.is_inverted or category.final.text in _INVERTED
        is_first = self.link == "nothing" or category.text == "conj"
        self.link = _link(category) if is_first else "other"

    def _begin(self, clause: Clause | None) -> None:
        self.found.latest = clause
        if clause:
            self.found.local_subjects = clause.subjects

    def _read_verb(self, category: Category) -> None:
        """A verb fills its clause's gap, or passes it on to the clause that it takes."""
        after_objects = category
        for _ in range(object_count(category)):
            after_objects = after_objects.result
        awaited = after_objects.argument.final.text if after_objects.slash == "/" else ""
        self.awaits_infinitive = awaited in _NONFINITE and after_objects != category
        self.awaits_clause = awaited == "S[dcl]"
        if not ((clause := self.found.latest) and clause.fillers):
            return
        if category.slash == "/" and category.argument.text in ("S[dcl]", "S[em]"):
            self.has_gap, self.fillers, clause.fillers = True, clause.fillers, []
        elif not takes_clause(category):
            clause.filled, clause.fillers = clause.fillers, []


def takes_clause(category: Category) -> bool:
    """Whether its next complement is a clause or a verb phrase, as an auxiliary's is."""
    return category.slash == "/" and category.argument.final.text.startswith("S[")


def is_verb(category: Category) -> bool:
    """Adverbs and prepositions yield a bare S, and adjectives S[adj]."""
    return category.final.text in _VERBAL and bool(category.parts) and not category.is_modifier


def is_finite_verb(category: Category) -> bool:
    return is_verb(category) and _is_clause(category)


def last_before_adverbs(categories: Sequence[Category]) -> Category | None:
    return next((c for c in reversed(categories) if not is_adverb(c)), None)


def follows_conjunction(categories: Sequence[Category]) -> bool:
    last = last_before_adverbs(categories)
    return last is not None and last.text == "conj"


def _nouns(categories: Sequence[Category]) -> Iterator[tuple[int, str]]:
    """Each noun or pronoun before the last token, with its role.

    That is "subject", "object" (of a verb), "adverbial" or "other".
    """
    awaited, awaited_role, role = 0, "other", "other"  # objects to come, and the last noun's role
    is_conjunct = False
    for token, category in enumerate(categories[:-1]):
        if _is_nominal(category):
            if categories[token + 1].text == _POSSESSIVE:
                yield token, "other"
                continue
            if _is_adverbial(categories, token):
                yield token, "adverbial"
                continue
            if not is_conjunct:
                role, awaited = awaited_role if awaited else "subject", max(awaited - 1, 0)
            yield token, role
            is_conjunct = False
        elif category.text == "conj":
            follows_noun = bool(token) and categories[token - 1].text in _NOMINAL
            is_conjunct = follows_noun and not _is_adverbial(categories, token - 1)
        elif category.text in _BREAKS:
            awaited, is_conjunct = 0, False
        elif objects := object_count(category):
            awaited, is_conjunct = objects, False
            awaited_role = "object" if is_verb(category) else "other"
        elif is_verb(category) or _opens_clause(category):
            awaited, is_conjunct = 0, False


def _is_adverbial(categories: Sequence[Category], noun: int) -> bool:
    """Whether a noun says when or how much, without a preposition.

    Then a neighbour takes it as an argument, as in 'that morning', 'days ago' and 'years old'.
    """
    after = categories[noun + 1]
    if after.slash == "\\" and after.argument.text == "NP" and after.result.parts:
        return not is_verb(after)
    first = noun
    while first and categories[first - 1].text in _ATTRIBUTES:
        first -= 1
    if not first or (before := categories[first - 1]).slash != "/":
        return False
    return before.argument.text == "N" and before.result.is_modifier


def _is_nominal(category: Category) -> bool:
    """The `rumor` of 'the rumor that she left' is a noun that awaits a clause."""
    has_complement = category.slash == "/" and not category.is_modifier
    return category.text in _NOMINAL or (has_complement and category.result.text == "N")


def _ends_subject(found: Clauses, phrase: list[int]) -> bool:
    return bool(found.waiting and phrase) and phrase[0] in found.waiting[-1].subjects


def _continues(link: str, following: Category) -> bool:
    """Whether a noun is a conjunct or an apposition. A comma closes an apposition."""
    return link == "conj" or (link == "," and not (is_verb(following) or is_adverb(following)))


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


def is_adverb(category: Category) -> bool:
    return category.final.text == "S" and not object_count(category)
