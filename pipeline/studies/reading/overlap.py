"""Corpora that share sentences, and so are not independent evidence."""

import pandas as pd

from cuebank.models.arrays import Codes
from cuebank.models.texts import letters

SHORTEST_SHARED = 5  # words. Two corpora may well have the same shorter sentence by chance
MOST_SHARED = 0.01  # of a corpus's words, for it to count as independent of another


def sentences_of(words: pd.DataFrame, rows: Codes) -> "pd.Series[str]":
    """The letters of each row's sentence, if that is long enough to be recognised."""
    by_sentence = words.groupby("sentence")["word"]
    spelt = by_sentence.agg("".join).map(letters)[by_sentence.size() >= SHORTEST_SHARED]
    return words["sentence"].iloc[rows].map(spelt)


def shared_share(target: "pd.Series[str]", source: "pd.Series[str]") -> float:
    """Of the target's words, the share in sentences that the source has too."""
    return float(target.isin(source.dropna()).mean())
