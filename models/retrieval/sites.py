"""Where running text calls for a retrieval: each verb, its subject and the nouns between them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from cuebank.errors import InputError
from cuebank.models.grammar.tree import Tree
from cuebank.models.relatives import Parse, antecedent
from cuebank.models.retrieval.spread import RolePlaces
from cuebank.models.texts import LONGEST_SENTENCE, letters, sentence_spans

WORDS_PER_SLIP = 2000  # a parse may respell so few by one letter
_UNBROKEN = re.compile(r"[A-Za-z0-9 ,'-]*")


class Site(NamedTuple):
    """0-based places of words. A parse gives every role, but a user may mark only some."""

    cue: int
    target: int | None
    distractors: list[int] | None
    phrase: list[int] | None = None  # all the words of a target that a user marked as a phrase

    @property
    def target_words(self) -> list[int]:
        return self.phrase or ([] if self.target is None else [self.target])

    @property
    def roles(self) -> RolePlaces:
        given = {"target": self.phrase or self.target, "distractor": self.distractors}
        return {role: places for role, places in given.items() if places is not None}

    def mapped(self, to: Callable[[int], int]) -> "Site":
        target = None if self.target is None else to(self.target)
        distractors, phrase = (
            None if places is None else list(dict.fromkeys(map(to, places)))
            for places in (self.distractors, self.phrase)
        )
        return Site(to(self.cue), target, distractors, phrase)

    def moved(self, by: int) -> "Site":
        return self.mapped(lambda place: place + by)


def retrieval_spans(words: Sequence[str], marked: Collection[int] = ()) -> list[range]:
    """The stretches of a text within which the retrievers of whole words search.

    Each is a sentence, except that the sentences from the first `marked` word to the last are one.
    A stimulus, which has marks, is never cut for being long.

    >>> words = "It rained. Ann left. She ran.".split()
    >>> retrieval_spans(words, [4, 5]), retrieval_spans(words, [2, 5])
    ([range(0, 2), range(2, 4), range(4, 6)], [range(0, 2), range(2, 6)])
    """
    longest = len(words) if marked else LONGEST_SENTENCE
    if 0 < len(words) <= longest and _UNBROKEN.fullmatch(" ".join(words[:-1])):
        return [range(len(words))]  # as most stimuli are, which spares them the splitter
    spans: list[range] = []
    for span in sentence_spans(words, longest):
        if marked and min(marked) < span.start <= max(marked):
            spans[-1] = range(spans[-1].start, span.stop)
        else:
            spans.append(span)
    return spans


def find_sites(tree: Tree, words: Sequence[int]) -> Iterator[Site]:
    """Each verb with a subject before it. `words` gives each token's word.

    UD hangs a subject on a copula's predicate; the copula is the verb then, as in ClearNLP. The
    target of a relative clause's verb is the noun that its pronoun stands for.
    """
    copulas = {node.head - 1: at for at, node in enumerate(tree) if node.relation == "cop"}
    nouns = {
        word
        for word, node in zip(words, tree, strict=True)
        if node.upos in ("NOUN", "PROPN") or (node.xpos or node.upos).startswith("NN")
    }
    parse = Parse.of(tree)
    for place, node in enumerate(tree):
        if node.relation.startswith("nsubj") and node.head:
            target = words[antecedent(parse, place)]
            cue = words[copulas.get(node.head - 1, node.head - 1)]
            if target < cue:
                yield Site(cue, target, [at for at in range(target + 1, cue) if at in nouns])


def words_of_tokens(words: Sequence[str], tokens: Sequence[str]) -> tuple[list[int], list[int]]:
    """Each token's word, by their letters and digits, and the words that the tokens respell.

    The error for tokens of another text carries the place of the first word that differs.
    """
    ours, theirs = list(map(letters, words)), list(map(letters, tokens))
    spelt, slips, at = "".join(theirs), [], 0
    for place, word in enumerate(ours):
        if (found := spelt[at : at + len(word)]) != word:
            slips.append(place)
            if (
                not is_slip(word, found.ljust(len(word)))
                or len(slips) > len(words) // WORDS_PER_SLIP
            ):
                raise Mismatch(place, spelt[at : at + len(word) + 10])
        at += len(word)
    if spelt[at:]:
        raise Mismatch(len(words) - 1, spelt[at - len(ours[-1]) : at + 10])
    owners = [place for place, word in enumerate(ours) for _ in word] + [len(words) - 1]
    found_words, at = [], 0
    for token, token_letters in zip(tokens, theirs, strict=True):
        # A sign such as % has no letters, and belongs to the word that it ends.
        is_suffix = (
            not token_letters and at and words[owners[at - 1]].rstrip(".,;:!?)").endswith(token)
        )
        found_words.append(owners[at - bool(is_suffix)])
        at += len(token_letters)
    return found_words, slips


def is_slip(word: str, other: str) -> bool:
    """Whether they differ in one letter at most, and are long enough to be the same word."""
    return len(word) == len(other) >= 4 and sum(map(str.__ne__, word, other)) <= 1


class Mismatch(InputError):
    def __init__(self, place: int, found: str) -> None:
        super().__init__(place, found)
        self.place, self.found = place, found
