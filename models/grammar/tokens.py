"""How a sentence's white-space words map to a treebank's tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from cuebank.errors import RowError
from cuebank.models.typography import plain_form
from cuebank.models.words import core_span, host_token

_ABBREVIATION = re.compile(r"(?i:mrs?|ms|dr|prof|st|jr|sr|vs|etc|inc)|[A-HJ-Z]|(\w\.)+\w")
_QUOTES = str.maketrans("`", "'")
_MOST_MARKS = 10  # at a word's edge; more are one ornament, such as -*-*-*-*-*-*
_MISMATCH = "the tagged words do not match the sentence"


class Tokens(NamedTuple):
    tokens: Sequence[str]
    hosts: Sequence[int]  # for each word, the place of the token that stands for it


def tokenise(words: Sequence[str]) -> Tokens:
    """Edge punctuation and clitics are tokens of their own. A hyphenated word stays whole.

    >>> tokenise(["“Dr.", "Lee’s", "dog", "didn't!”"])
    Tokens(tokens=['“', 'Dr.', 'Lee', '’s', 'dog', 'did', "n't", '!', '”'], hosts=[1, 2, 4, 5])
    """
    tokens: list[str] = []
    hosts = []
    for word in words:
        if " " in word:  # words that were shown together; the last stands for them
            *earlier, word = word.split(" ")
            tokens += tokenise(earlier).tokens
        start, end = core_span(word)
        cut = start + (3 if word[start:end].lower() == "cannot" else len(host_token(word)))
        if word[end : end + 1] == "." and cut == end and _ABBREVIATION.fullmatch(word[start:end]):
            cut = end = end + 1
        tokens += _marks(word[:start])
        hosts.append(len(tokens))
        tokens += filter(None, [word[start:cut], word[cut:end], *_marks(word[end:])])
    return Tokens(tokens, hosts)


def locate_words(words: Sequence[str], tokens: Sequence[str]) -> Tokens:
    """For another tool's tokens, which must spell the sentence however they cut it.

    A word's host is the token that holds its first letter, or the first after its last hyphen.
    """
    ours, theirs = list(map(plain, words)), list(map(plain, tokens))
    spelt = "".join(theirs)
    starts = list(accumulate(map(len, ours), initial=0))
    for number, word in enumerate(ours):
        if not spelt.startswith(word, starts[number]):
            found = spelt[starts[number] :][: len(word) + 5]
            raise RowError(
                f"word {number + 1} is '{words[number]}', but the tagged words "
                + (f"go on '{found}'." if found else "end before it."),
                kind=_MISMATCH,
            )
    if extra := spelt[starts[-1] :]:
        raise RowError(
            f"the tagged words go on after the sentence's end, with '{extra[:20]}'.", kind=_MISMATCH
        )
    owners = [place for place, token in enumerate(theirs) for _ in token]
    spans = map(core_span, ours)
    firsts = [max(a, w.rfind("-", a, b - 1) + 1) for w, (a, b) in zip(ours, spans, strict=True)]
    hosts = [owners[start + first] for start, first in zip(starts, firsts, strict=False)]
    if len(set(hosts)) < len(hosts):
        [(joined, _)] = Counter(hosts).most_common(1)
        raise RowError(
            f"the tagged word '{tokens[joined]}' is two words of the sentence.", kind=_MISMATCH
        )
    return Tokens(tokens, hosts)


def plain(token: str) -> str:
    """A spelling without the differences that taggers' tokenisers bring in."""
    text = plain_form(token).translate(_QUOTES).replace("''", '"')
    return "_".join(text.replace("\\/", "/").lower().split())


def _marks(punctuation: str) -> list[str]:
    marks = ["".join(run) for _, run in groupby(punctuation)]
    return marks if len(marks) <= _MOST_MARKS else [punctuation]
