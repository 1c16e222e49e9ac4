"""Columns of the user's table that describe a word: its length, its frequency and predictors."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError
from cuebank.models.missing_codes import CODES, isolated_code
from cuebank.storage.reading.times import Times
from cuebank.storage.tables.codes import Codes, pieces

LARGEST_LOG = 64  # no frequency on a log scale is larger, not even a unigram surprisal in bits


def by_word(times: Times, name: str, places: Codes, words: int) -> NDArray[np.float64]:
    """The column's value for each word, which all of the word's rows must agree on.

    `places` has each row's word.
    """
    values, firsts = times.rows[name].to_numpy(), np.full(words, len(places))
    for piece in pieces(len(places)):
        filled = piece.start + np.flatnonzero(~np.isnan(values[piece]))
        np.minimum.at(firsts, places[filled], filled)
    has_value, found = firsts < len(places), np.full(words, np.nan)
    found[has_value] = values[firsts[has_value]]
    differs = np.concatenate(
        [~np.isclose(values[piece], found[places[piece]]) for piece in pieces(len(places))]
    ) & ~np.isnan(values)
    rows = np.sort(np.r_[firsts[has_value], np.flatnonzero(differs)[:words]])
    _refuse_missing_codes(pd.Series(values[rows], rows, float), name, times)
    if differs.any():
        raise InputError(
            f"{times.source}, row {times.row_name(differs.argmax())}: '{name}' differs from an "
            "earlier row of the same word. It must be a property of the word, the same for every "
            "participant."
        )
    return found


def is_word_length(words: pd.DataFrame) -> bool:
    """Whether `length` rises with the word's letters, as one in syllables or pixels does too."""
    ranks = words[["length"]].assign(letters=words["word"].str.len()).dropna().rank()
    return ranks["letters"].nunique() < 2 or bool(ranks.corr().iloc[0]["letters"] > 0.5)


def needs_logarithm(words: pd.DataFrame, source: str) -> bool:
    """Whether `frequency` holds counts, rates or proportions, and not values on a log scale.

    In any text, the commonest words are hundreds of times as frequent as the rarer ones, while
    their logarithms differ by a factor of a few. The unit and sign of a logarithm change no model.
    """
    values = words["frequency"].dropna()
    if (values < 0).any() or values.nunique() < 2:
        return False
    low, high = values[values > 0].quantile([0.1, 0.9])
    is_large = values.max() > LARGEST_LOG
    if high > 30 * low or (is_large and high > 5 * low):
        return True
    # Counts within a small corpus are small too, but most distinct words occur once or twice.
    of_distinct_words = words.drop_duplicates("word")["frequency"].dropna()
    if (values % 1 == 0).all() and values.min() <= 1 and of_distinct_words.median() <= 2:
        return bool(of_distinct_words.to_numpy().mean() > of_distinct_words.median())
    if is_large:
        raise InputError(
            f"{source}: 'frequency' reaches {values.max():g}, which is too large for a logarithm, "
            f"but most values lie between {low:g} and {high:g}, which is too close for counts. "
            "Give log frequencies, or remove the column to use cuebank's."
        )
    return False


def log_frequency(counts: "pd.Series[float]") -> "pd.Series[float]":
    """A word that was never met counts as half as frequent as the rarest one that was."""
    floored = counts.clip(lower=counts[counts > 0].min() / 2)
    return pd.Series(np.log10(floored), counts.index, name=counts.name)


def _refuse_missing_codes(values: "pd.Series[float]", name: str, times: Times) -> None:
    """A code such as -999 is known by lying far from every other value of the column."""
    code, negative = isolated_code(np.asarray(values, np.float64)), values[values < 0].unique()
    # -1 is near enough to any length or count, but no word has it.
    is_never_negative = name in ("length", "frequency", "surprisal") and values.nunique() > 3
    if is_never_negative and len(negative) == 1 and negative[0] in CODES:
        code = float(negative[0])
    if code is not None:
        others, row = values[values != code], times.row_name(values.index[values == code][0])
        raise InputError(
            f"{times.source}, row {row}: '{name}' is {code:g}, while its other "
            f"values are from {others.min():g} to {others.max():g}. That looks like a code for "
            "a missing value. Leave such cells empty."
        )
