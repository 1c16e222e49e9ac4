"""Where running text calls for a retrieval: each verb, its subject and the nouns between them.

These are the sites at which `annotate` takes its measures. They are found one tree at a time, and
every noun between a subject and its verb is a distractor. `models/sites/` finds the same subjects
and verbs in arrays that hold a whole corpus. It also finds object gaps and reflexives, counts only
the heads of noun phrases, and chooses one of them as the distractor.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from cuebank.models.copulas import OUTER_SUBJECTS, outer_copulas
from cuebank.models.grammar.tree import Tree
from cuebank.models.relatives import Parse, antecedent
from cuebank.models.retrieval.spread import RolePlaces
from cuebank.models.texts import LONGEST_SENTENCE, sentence_spans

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


def subject_sites(tree: Tree, words: Sequence[int]) -> Iterator[Site]:
    """Each verb with a subject before it. `words` gives each token's word.

    UD hangs a subject on a copula's predicate; the copula is the verb then, as in ClearNLP. The
    target of a relative clause's verb is the noun that its pronoun stands for.
    """
    copulas = [(at, node.head - 1) for at, node in enumerate(tree) if node.relation == "cop"]
    outer = [(at, node.head - 1) for at, node in enumerate(tree) if node.relation in OUTER_SUBJECTS]
    last_copula, of_outer = {head: at for at, head in copulas}, outer_copulas(outer, copulas)
    nouns = {
        word
        for word, node in zip(words, tree, strict=True)
        if node.upos in ("NOUN", "PROPN") or (node.xpos or node.upos).startswith("NN")
    }
    have_outer_subject = {head for _, head in outer}
    parse = Parse.of(tree)
    for place, node in enumerate(tree):
        if node.relation.startswith("nsubj") and node.head:
            head = node.head - 1
            verb = last_copula.get(head, head)
            if verb < place and head in have_outer_subject:
                verb = head  # in "the fact is that he left", "is" belongs to "fact" alone
            verb = of_outer.get(place, verb)
            cue, target = words[verb], words[antecedent(parse, place)]
            if target < cue:
                yield Site(cue, target, [at for at in range(target + 1, cue) if at in nouns])
