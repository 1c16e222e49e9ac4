"""A parsed corpus cut into slices, each of which is one partition's work."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from cuebank.storage.corpus import Corpus, Part, read_part
from cuebank.storage.files import locate

SLICE_TOKENS = 2_000_000


@dataclass(frozen=True)
class Slice:
    corpus: str
    number: int
    parts: list[Part]

    @property
    def tokens(self) -> int:
        return sum(part.tokens for part in self.parts)

    def trees(self) -> Iterator[pd.DataFrame]:
        """Tables of whole sentences, with `position`, `word`, `head` and `relation`."""
        columns = ["position", "word", "head", "relation"]
        for part in self.parts:
            for tokens in read_part(locate(self.corpus), part, columns):
                yield tokens.to_pandas(use_threads=False)


def slices_of(corpus: Corpus) -> list[Slice]:
    """Runs of parts with about SLICE_TOKENS tokens each."""
    slices: dict[int, list[Part]] = {}
    before = 0
    for part in (part for part in corpus.parts if part.tokens):
        slices.setdefault(before // SLICE_TOKENS, []).append(part)
        before += part.tokens
    return [Slice(str(corpus.root), number, parts) for number, parts in slices.items()]
