"""A parsed corpus read as text: its sentences as they were written, and each token's word.

A token is what the parser saw, such as "did", "n't" or ",". A word is what stands between spaces.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from upath import UPath

from cuebank.models.spacing import spaces_after
from cuebank.storage.corpus import Part, read_part

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Parsed:
    """Whole sentences, with a row for each token."""

    tokens: pa.Table

    @classmethod
    def of(cls, tokens: pa.Table) -> "Parsed":
        """Spacing that was not stored, as in version 1 of the corpus, is restored by rule."""
        parsed = cls(tokens.combine_chunks())
        if not tokens["space_after"].null_count:
            return parsed
        words = tokens["word"].to_pylist()
        sentences = (words[start:stop] for start, stop in pairwise(parsed.starts.tolist()))
        by_rule = [space for sentence in sentences for space in spaces_after(sentence)]
        spaces = pc.coalesce(tokens["space_after"], pa.array(by_rule, pa.string()))
        place = tokens.schema.get_field_index("space_after")
        return cls(parsed.tokens.set_column(place, "space_after", spaces))

    @cached_property
    def starts(self) -> Rows:
        """The first row of each sentence, and then the number of rows."""
        firsts = np.flatnonzero(self.tokens["position"].to_numpy() == 1)
        return np.append(firsts, len(self.tokens))

    @cached_property
    def sentence(self) -> Rows:
        """Each token's sentence, from 0."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @cached_property
    def word(self) -> Rows:
        """Each token's word in its sentence, from 0. A token with spaces in it gets its last."""
        inside = pc.count_substring(self.tokens["word"], " ").to_numpy()
        after = pc.not_equal(self.tokens["space_after"], "").to_numpy()
        before = np.cumsum(inside + after) - inside - after
        return np.asarray(before + inside - before[self.starts[self.sentence]], np.int64)

    def texts(self, sentences: Rows | None = None) -> pa.Array:
        """The sentences as they were written: all of them, or those with the given numbers."""
        spaced = pc.binary_join_element_wise(self.tokens["word"], self.tokens["space_after"], "")
        grouped = pa.ListArray.from_arrays(self.starts.astype(np.int32), spaced.combine_chunks())
        chosen = grouped if sentences is None else grouped.take(sentences)
        return pc.ascii_rtrim_whitespace(pc.binary_join(chosen, ""))


def read_parsed(root: UPath, part: Part) -> Iterator[Parsed]:
    """Columns with few values stay dictionary arrays, which are far quicker to read and search."""
    coded = ("article_id", "relation", "pos", "lemma", "tag")
    return map(Parsed.of, read_part(root, part, coded=coded))
