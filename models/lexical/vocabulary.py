"""Counts of words and contexts, and the rows of the model that they earn.

Counts are tables of `word`, `relation` and `count`. A word as a cue has the relation CUE, so
both vocabularies are one table, and both matrices are one, with the words first.

Whatever is rarer than the minimum count is pooled as its relation's UNKNOWN. Two things keep that
row honest. It is drawn as a negative as often as its members together would have been, so it
scores like a typical rare word and not like a very common one. And only a sample of its pairs is
trained on, so that it hardly changes what the other rows learn.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.arrays import Codes
from cuebank.models.lexical.names import UNKNOWN, context_name
from cuebank.models.lexical.pairs import Pairs

CUE = ""
SMOOTHING = 0.75  # negatives are drawn in proportion to their count to this power
UNKNOWN_SHARE = 0.05  # of an unknown row's pairs are kept,
UNKNOWN_PAIRS = 2000  # or this many if that is more

_KEY = ["word", "relation"]


def count_pairs(pairs: Pairs) -> pd.DataFrame:
    relations = pd.Index([*pairs.relations, CUE], dtype="str")
    size = len(relations)
    keys = np.concatenate([pairs.context * size + pairs.relation, pairs.tokens * size + size - 1])
    distinct, counts = np.unique(keys, return_counts=True)
    words = pd.Index(pairs.words, dtype="str")[distinct // size]
    return pd.DataFrame({"word": words, "relation": relations[distinct % size], "count": counts})


def add_counts(counts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(counts).groupby(_KEY, as_index=False, sort=False).sum()


def pool_rare(counts: pd.DataFrame, min_count: int) -> pd.DataFrame:
    """The counts, with every rare word pooled as its relation's unknown word.

    `counts` must be final for the words that it has. Adds the weight as a negative, `noise`.
    """
    words = counts["word"].where(counts["count"] >= min_count, UNKNOWN)
    return add_counts([counts.assign(word=words, noise=counts["count"] ** SMOOTHING)])


def build_vocabulary(pooled: list[pd.DataFrame], min_count: int) -> pd.DataFrame:
    """The model's rows in order, commonest first. Adds the share of its pairs to `keep`."""
    rows = add_counts(pooled)
    rows = rows[rows.groupby("relation")["count"].transform("sum") >= min_count]
    every_unknown = rows.drop_duplicates("relation").assign(word=UNKNOWN, count=0, noise=0.0)
    rows = add_counts([rows, every_unknown])
    share = (UNKNOWN_PAIRS / rows["count"]).clip(UNKNOWN_SHARE, 1)
    rows["keep"] = share.where(rows["word"] == UNKNOWN, 1.0)
    rows["noise"] = (rows["noise"] * rows["keep"]).where(rows["relation"] != CUE, 0.0)
    order = rows.assign(context=rows["relation"] != CUE, rarity=-rows["count"])
    return rows.loc[order.sort_values(["context", "rarity", *_KEY]).index].reset_index(drop=True)


def row_names(rows: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The words, and the contexts that follow them."""
    cue = rows["relation"] == CUE
    contexts = map(context_name, rows["word"][~cue].tolist(), rows["relation"][~cue].tolist())
    return rows["word"][cue].tolist(), list(contexts)


def fill_unseen_unknowns(rows: pd.DataFrame, vectors: NDArray[np.float32]) -> None:
    """Where nothing was rare, the unknown row was never trained: give it the rarest rows' mean."""
    for row in np.flatnonzero(rows["count"] == 0):
        peers = np.flatnonzero((rows["relation"] == rows["relation"][row]) & (rows["count"] > 0))
        vectors[row] = vectors[peers[-max(1, len(peers) // 10) :]].mean(axis=0)


class Encoder:
    """Turns pairs into row numbers."""

    def __init__(self, rows: pd.DataFrame) -> None:
        word, self._words = pd.factorize(rows["word"])
        relation, self._relations = pd.factorize(rows["relation"])
        self._keys = pd.Index(word * len(self._relations) + relation)
        self._keep = np.append(rows["keep"], 0.0)  # row -1, in a relation too rare to have any

    def encode(self, pairs: Pairs, random: np.random.Generator) -> NDArray[np.int32]:
        """A cue's row and a context's row for each pair that is kept."""
        words = self._words.get_indexer(pd.Index(pairs.words))
        relations = self._relations.get_indexer(pd.Index([*pairs.relations, CUE]))
        cues = self._rows(words, np.full(len(words), relations[-1]))[pairs.cue]
        contexts = self._rows(words[pairs.context], relations[pairs.relation])
        kept = random.random(len(cues)) < self._keep[cues] * self._keep[contexts]
        return np.column_stack([cues[kept], contexts[kept]]).astype(np.int32)

    def _rows(self, words: Codes, relations: Codes) -> Codes:
        size, unknown = len(self._relations), self._words.get_indexer(pd.Index([UNKNOWN]))[0]
        rows = self._keys.get_indexer(pd.Index(words * size + relations))
        unknowns = self._keys.get_indexer(pd.Index(unknown * size + np.arange(size)))
        return np.where(relations < 0, -1, np.where(rows < 0, unknowns[relations], rows))
