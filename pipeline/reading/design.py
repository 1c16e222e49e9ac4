"""The rows, folds and columns that every model of one corpus shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.reading import FOLDS, Codes, Floats, lagged

ROWS_PER_COLUMN = 3


@dataclass(frozen=True)
class Candidate:
    name: str
    controls: Sequence[str] = ()  # of the words' columns, what its own baseline also holds


@dataclass(frozen=True)
class Design:
    """`words` has text_id, sentence, rt, length, frequency and surprisal, in reading order."""

    words: pd.DataFrame
    lags: int
    by_sentence: bool

    @cached_property
    def rows(self) -> Codes:
        """The words with a time and a whole baseline."""
        needed = np.column_stack([self.words["rt"], self._baseline()])
        return np.flatnonzero(~np.isnan(needed).any(axis=1))

    @property
    def clusters(self) -> Codes:
        rows = self.rows
        return pd.factorize(self.words["sentence"].to_numpy()[rows] if self.by_sentence else rows)[
            0
        ]

    @property
    def times(self) -> Floats:
        return self.words["rt"].to_numpy(float)[self.rows]

    def check(self, source: str) -> None:
        rows, needed = len(self.rows), ROWS_PER_COLUMN * 5 * (self.lags + 1)
        clusters = len(set(self.clusters.tolist()))
        if rows < needed or clusters < FOLDS:
            raise InputError(
                f"{source} is too small to cut into {FOLDS} folds. {rows} words have a time and "
                f"{self.lags} words before them in their text, and {needed} are needed"
                + f"; they are in {clusters} sentences, and {FOLDS} are needed" * self.by_sentence
                + ". Add texts, or try fewer --lags"
                + " or --set folds=words" * self.by_sentence
                + "."
            )
        if np.ptp(self.times) == 0:
            raise InputError(f"{source}: every time is the same, so there is nothing to predict.")

    def controls(self, tested: Candidate, over_surprisal: bool) -> Floats:
        """A predictor with gaps brings a marker of them, so that its zeros claim no credit."""
        names = [*tested.controls, *["surprisal"] * over_surprisal]
        gaps = [self.words[name].isna() for name in (tested.name, *names)]
        extra = [self.words[name].fillna(0) for name in names] + [gap for gap in gaps if gap.any()]
        return np.hstack([self._baseline(), *map(self._lagged, extra)])[self.rows]

    def predictor(self, tested: Candidate) -> Floats:
        """In standard deviations over the words that have it, and 0 at the others."""
        values = self.words[tested.name].astype(float)
        return self._lagged(((values - values.mean()) / values.std()).fillna(0))[self.rows]

    def _baseline(self) -> Floats:
        length, frequency = (
            self.words[name] - self.words[name].mean() for name in ("length", "frequency")
        )
        return np.hstack(
            [self._lagged(column) for column in (length, frequency, length * frequency)]
        )

    def _lagged(self, column: "pd.Series[float] | pd.Series[bool]") -> Floats:
        places = self.words.groupby("text_id", sort=False).cumcount()
        return lagged(np.asarray(column, float), np.asarray(places, np.intp), self.lags)
