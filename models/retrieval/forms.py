"""The person, number and gender of nouns and reflexives, which ACT-R and agreement both use."""

from cuebank.models.retrieval.lexicon import FEMININE, MASCULINE, NEUTER, Lexicon, listed_gender
from cuebank.models.retrieval.number import PLURAL, SINGULAR, noun_numbers
from cuebank.models.retrieval.tagged import Noun
from cuebank.models.words import word_set

FIRST, SECOND, THIRD = "first", "second", "third"

Form = tuple[str, ...]  # one kind of noun that a cue agrees with: a person, a number, any gender

REFLEXIVES: dict[str, Form] = {
    "myself": (FIRST, SINGULAR),
    "ourselves": (FIRST, PLURAL),
    "yourself": (SECOND, SINGULAR),
    "yourselves": (SECOND, PLURAL),
    "himself": (THIRD, SINGULAR, MASCULINE),
    "herself": (THIRD, SINGULAR, FEMININE),
    "itself": (THIRD, SINGULAR, NEUTER),
    "oneself": (THIRD, SINGULAR),
    "themself": (THIRD, SINGULAR),
    "themselves": (THIRD, PLURAL),
}
AUXILIARIES = word_set(
    "am is are was were be been being has have had having do does did ca can cannot could may "
    "might must sha shall should will wo would to"
)
_PRONOUNS = {
    **dict.fromkeys(("i", "me", "myself"), (FIRST, SINGULAR)),
    **dict.fromkeys(("we", "us", "ourselves"), (FIRST, PLURAL)),
    **dict.fromkeys(("you", "yourself", "yourselves"), (SECOND, SINGULAR, PLURAL)),
}


def may_be_animate(noun: Noun, lexicon: Lexicon) -> bool:
    """The vector of "Italian" is an adjective's, and says nothing of "the Italian"."""
    is_common_noun_with_capital = noun.is_capitalised and not noun.is_name
    return is_common_noun_with_capital or lexicon.is_animate(noun.stem, noun.is_name) is not False


def noun_features(noun: Noun, lexicon: Lexicon) -> set[str]:
    """Its person, and every number and gender that it may have."""
    genders = lexicon.genders(noun.stem, noun.is_name or noun.is_capitalised)
    if noun.title.istitle() and (of_title := listed_gender(noun.title.lower(), is_name=True)):
        genders = {of_title}
    if pronoun := _PRONOUNS.get(noun.stem.lower()):
        return {*pronoun, *genders}
    return {THIRD, *noun_numbers(noun.stem, is_name=noun.is_name), *genders}
