"""The limits that more than one layer keeps."""

from collections.abc import Collection, Iterable

from cuebank.errors import InputError, shortened

LONGEST_WORD = 1000  # characters; composing accents and finding tokens grow with the square
LONGEST_SENTENCE = 100_000  # characters
MOST_WORDS = 10_000
MOST_WINDOW = 10  # earlier supertags that describe a token in the grammar model


def check_sentence(words: Collection[str]) -> None:
    """The message is for its caller to place, as in "row 3: ..."."""
    for count, limit, unit in (
        (len(words), MOST_WORDS, "words"),
        (sum(map(len, words)), LONGEST_SENTENCE, "characters"),
    ):
        if count > limit:
            raise InputError(
                f"the sentence has {count:,} {unit}, and the limit is {limit:,}. "
                "Give one sentence at a time."
            )
    check_words(words)


def check_words(words: Iterable[str]) -> None:
    if len(longest := max(words, key=len, default="")) > LONGEST_WORD:
        raise InputError(
            f"the word '{shortened(longest, 20)}' has {len(longest):,} characters, and the limit "
            f"is {LONGEST_WORD:,}. Put spaces between words."
        )
