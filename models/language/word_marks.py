"""How a tokenizer shows where words end, which decides how surprisal must be corrected.

A word's probability is that of its tokens, and of the word then being over (Pimentel & Meister
2024). Where the next word's first token shows that, the probability of all such tokens enters.
Where the word's last token shows it, as in a word-level model, plain surprisal is already right.
"""

import re
from dataclasses import dataclass
from typing import Any

from cuebank.errors import InputError

_SPACE_AS_BYTE = "<0x20>"


@dataclass(frozen=True)
class WordMarks:
    starts: frozenset[int] = frozenset()  # tokens that begin a word; empty if none need to
    unfinished: frozenset[int] = frozenset()  # tokens that lack the tokenizer's end-of-word mark


def find_word_marks(backend: Any, name: str) -> WordMarks:
    """How a tokenizer shows where a word begins or ends.

    `backend` is a `tokenizers.Tokenizer`, and `name` is its model's, for messages.
    """
    vocabulary: dict[str, int] = backend.get_vocab()
    if suffix := getattr(backend.model, "end_of_word_suffix", None):
        unfinished = (id for token, id in vocabulary.items() if not token.endswith(suffix))
        return WordMarks(unfinished=frozenset(unfinished))

    parts = _pre_tokenize(backend, "ab cd")
    if space := re.search("ab(.+)cd", "".join(parts), re.IGNORECASE):
        return _marks_from_spaces(backend, space[1], name)
    if len(parts) == 2:  # the space is dropped, after it has separated the words
        if type(backend.model).__name__ == "WordLevel":
            return WordMarks()
        if prefix := getattr(backend.model, "continuing_subword_prefix", None):
            starts = (id for token, id in vocabulary.items() if not token.startswith(prefix))
            return WordMarks(starts=frozenset(starts))
    raise _refusal(name, "drops the spaces between words and puts no mark in their place")


def unfinished_cue(name: str) -> InputError:
    """For a cue whose tokens, less the punctuation after it, only spell the start of a word."""
    return _refusal(name, "puts its end-of-word marker on the punctuation after a cue")


def _marks_from_spaces(backend: Any, space: str, name: str) -> WordMarks:
    """For a tokenizer that keeps each space, and writes it as `space`, such as Ġ or ▁."""
    after_letter = re.compile(f"[A-Za-z]{re.escape(space)}")
    if joined := sorted(filter(after_letter.search, backend.get_vocab(with_added_tokens=False))):
        raise _refusal(name, f"has tokens that run past the end of a word, such as {joined[0]!r}")
    marks = (space, " ", _SPACE_AS_BYTE) if space == " " else (space, " ")
    starts = frozenset(id for token, id in backend.get_vocab().items() if token.startswith(marks))
    if not starts:
        raise _refusal(name, "has no token for the space between words")
    return WordMarks(starts=starts)


def _pre_tokenize(backend: Any, text: str) -> list[str]:
    """The strings that the tokenizer would look up in its vocabulary, or split further."""
    if backend.normalizer is not None:
        text = backend.normalizer.normalize_str(text)
    if backend.pre_tokenizer is None:
        return [text]
    return [part for part, _ in backend.pre_tokenizer.pre_tokenize_str(text)]


def _refusal(name: str, cause: str) -> InputError:
    return InputError(
        "Corrected surprisal needs the probability that a word has ended, but the tokenizer of "
        f"'{name}' {cause}. Add --set surprisal=plain, or choose another model."
    )
