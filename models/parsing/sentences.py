"""Paragraphs to the trees of their sound sentences, with a count of the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cuebank.models.parsing import cleaning
from cuebank.models.parsing.trees import Trees

SUBJECTS = ("nsubj", "csubj", "expl")


@dataclass(frozen=True)
class Text:
    content: str  # a paragraph on each line
    title: str = ""
    from_wiki: bool = False


@dataclass(frozen=True)
class Sentences:
    trees: Trees
    text: NDArray[np.int64]  # which text each token is from
    space_after: NDArray[np.object_]
    dropped: Counter[str]


def parse_texts(texts: Sequence[Text], parser: Callable[[Sequence[str]], Trees]) -> Sentences:
    dropped: Counter[str] = Counter()
    passages: list[str] = []
    owners: list[int] = []
    paragraphs: list[int] = []  # for each passage, the first passage of its paragraph
    doubtful: list[int] = []
    for number, text in enumerate(texts):
        title = cleaning.tidy(text.title)
        for paragraph in filter(None, map(cleaning.tidy, text.content.split("\n"))):
            if paragraph == title:
                dropped["heading"] += 1
                continue
            if text.from_wiki:
                paragraph = cleaning.mend_brackets(paragraph)
            if _may_be_heading(paragraph, text.from_wiki):
                doubtful.append(len(passages))
            pieces = list(cleaning.passages(paragraph))
            paragraphs += [len(passages)] * len(pieces)
            passages += pieces
            owners += [number] * len(pieces)

    trees = parser(passages)
    headings = _without_subject(trees, doubtful)
    dropped["heading"] += len(headings)
    trees = trees.select(~np.isin(trees.passage, headings))
    faulty = _faulty_sentences(trees, passages, skip=set(headings.tolist()))
    dropped.update(faulty.values())
    is_kept = ~np.isin(trees.sentence, list(faulty))
    trees = trees.select(is_kept)
    spaces = _spaces(trees, np.flatnonzero(is_kept), np.array(paragraphs, dtype=np.int64))
    return Sentences(trees, np.array(owners, dtype=np.int64)[trees.passage], spaces, +dropped)


def _spaces(
    trees: Trees, rows: NDArray[np.int64], paragraphs: NDArray[np.int64]
) -> NDArray[np.object_]:
    """What follows each token. `rows` skip where a sentence was dropped, which leaves a space."""
    is_apart = (np.diff(rows, append=-1) != 1) | (np.diff(trees.passage, append=-1) != 0)
    spaces = np.array(["", " "], dtype=object)[(trees.is_spaced | is_apart).astype(np.intp)]
    spaces[np.diff(paragraphs[trees.passage], append=-1) != 0] = "\n"
    return spaces


def _may_be_heading(paragraph: str, from_wiki: bool) -> bool:
    # WikiExtractor ends its headings with a full stop. Elsewhere "Close the door." is a sentence.
    return cleaning.is_short(paragraph) and (from_wiki or not cleaning.is_punctuated(paragraph))


def _without_subject(trees: Trees, passages: list[int]) -> NDArray[np.int64]:
    rows = np.flatnonzero(np.isin(trees.passage, passages))
    subjects = [row for row in rows if trees.relation[row].startswith(SUBJECTS)]
    return np.setdiff1d(np.array(passages, dtype=np.int64), trees.passage[subjects])


def _faulty_sentences(trees: Trees, passages: Sequence[str], skip: set[int]) -> dict[int, str]:
    """The first fault of each sentence that has one."""
    stride = cleaning.LONGEST_PASSAGE + 1
    starts = (trees.passage * stride + trees.offset)[trees.position == 1]
    faulty: dict[int, str] = {}
    for number, passage in enumerate(passages):
        if number in skip:
            continue
        for offset, kind in cleaning.faults(passage):
            faulty.setdefault(int(starts.searchsorted(number * stride + offset, "right")) - 1, kind)
    return faulty
