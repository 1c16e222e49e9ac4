"""The rows, folds and columns that every model of one corpus shares."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.arrays import Codes, Floats
from cuebank.models.conventions import Convention
from cuebank.models.reading.clustered import Clusters
from cuebank.models.reading.columns import (
    SENTENCE_KNOTS,
    TEXT_KNOTS,
    independent_columns,
    lagged,
    position_spline,
    smooth_terms,
)
from cuebank.models.reading.gain import FOLDS
from cuebank.models.texts import letters
from cuebank.pipeline.studies.reading.baseline import LOCALITY, POSITION_TERMS, SMOOTHED, WORD_TERMS
from cuebank.pipeline.texts import as_read
from cuebank.storage.reading.texts import Texts

ROWS_PER_COLUMN = 3
ROWS_PER_FURTHER_COLUMN = 5  # or else the ladder ends at surprisal, or at the smooth terms

Columns = dict[str, Floats]

_ENDS_IN_COMMA = re.compile(r",\W*$")  # a closing quotation mark may follow it


@dataclass(frozen=True)
class Candidate:
    name: str
    controls: tuple[str, ...] = ()  # further columns of the words that join its baseline


@dataclass(frozen=True)
class Design:
    """`words` has text_id, sentence, word, rt, length, frequency and surprisal, in reading order.

    `with_position` adds word position and wrap-up to the baseline of length and frequency.
    `with_first_words` keeps the words that are too early in their text to have every lag.
    """

    words: pd.DataFrame
    lags: int
    by_sentence: bool
    with_position: bool = True
    with_first_words: bool = False

    @classmethod
    def of(cls, words: pd.DataFrame, lags: int, convention: Convention) -> "Design":
        """With the words as participants saw them, so that a comma typed as %2C is a comma."""
        shown = as_read(Texts(words, "The table", ""), convention).values()
        words = words.assign(word=list(chain.from_iterable(shown)))
        return cls(words, lags, convention.folds == "sentences", convention.position_terms)

    @cached_property
    def rows(self) -> Codes:
        """The words with a time and a whole baseline."""
        needed = np.column_stack([self.words["rt"], *self._word_columns.values()])
        return np.flatnonzero(~np.isnan(needed).any(axis=1))

    @cached_property
    def forms(self) -> Codes:
        """Of all the words: the same code for "The" and "the"."""
        return pd.factorize(self.words["word"].map(letters))[0]

    @cached_property
    def clusters(self) -> Clusters:
        units = self.words["sentence"].to_numpy()[self.rows] if self.by_sentence else self.rows
        return Clusters(pd.factorize(units)[0], pd.factorize(self.forms[self.rows])[0])

    @property
    def times(self) -> Floats:
        return self.words["rt"].to_numpy(float)[self.rows]

    @property
    def baseline_terms(self) -> list[str]:
        """The terms that enter the models. One that is constant or collinear here does not."""
        names = independent_names(self.named_controls(step=self.plain_step))
        used = {re.sub(r"(_lag)?_\d+$", "", name) for name in names}
        return [term for term in (*WORD_TERMS, *POSITION_TERMS) if term in used]

    def check(self, source: str) -> None:
        # Each lag has a column for every term of the word, for surprisal and for the predictor.
        needed = ROWS_PER_COLUMN * (len(WORD_TERMS) + 2) * (self.lags + 1)
        if len(self.rows) < needed:
            raise InputError(
                f"{source} is too small to cut into {FOLDS} folds. {len(self.rows)} words have a "
                f"time, a length, a frequency and {self.lags} words before them in their text, "
                f"and {needed} are needed. Add texts, or try fewer --lags."
            )
        if (sentences := self.clusters.units.max() + 1) < FOLDS:
            raise InputError(
                f"{source} is too small to cut into {FOLDS} folds of whole sentences, since its "
                f"times are in only {sentences}. Add texts, or try --set folds=words."
            )
        if np.ptp(self.times) == 0:
            raise InputError(f"{source}: every time is the same, so there is nothing to predict.")

    @cached_property
    def ladder(self) -> dict[str, Columns]:
        """The columns that each step adds, for the steps that this corpus has."""
        ladder = {"words": self._compared(self._word_columns)}
        for lag in range(self.lags if self.with_first_words else 0):
            ladder["words"][f"text_word_{lag + 1}"] = (self.places[self.rows] == lag).astype(float)
        if self.with_position:
            ladder["position"] = self._position_columns
        ladder["surprisal"] = self._with_markers(["surprisal"])
        further = {"smooth": self._smooth_columns()}
        if all(name in self.words for name in LOCALITY):
            further["locality"] = self._with_markers(LOCALITY)
        for step, columns in further.items():
            if len(self.rows) < ROWS_PER_FURTHER_COLUMN * sum(
                map(len, [*ladder.values(), columns])
            ):
                break
            ladder[step] = columns
        return ladder

    def steps(self, tested: Candidate | None = None) -> list[str]:
        """The steps over which a predictor is tested: those below any that holds it."""
        name = tested.name if tested else ""
        holding = {"surprisal": "surprisal", **dict.fromkeys(LOCALITY, "locality")}.get(name)
        return list(takewhile(lambda step: step != holding, self.ladder))

    def controls(self, tested: Candidate | None = None, step: str | None = None) -> Floats:
        return np.column_stack(list(self.named_controls(tested, step).values()))

    def named_controls(
        self, tested: Candidate | None = None, step: str | None = None, prefix: str = "predictor"
    ) -> Columns:
        """The columns of the model that `tested` must improve on, by default at its top step.

        Some may be constant or collinear. `prefix` stands for the predictor's name.
        """
        steps = self.steps(tested)
        steps = steps[: steps.index(step) + 1] if step else steps
        shared = {name: column for step in steps for name, column in self.ladder[step].items()}
        return shared | self.own_controls(tested, prefix) if tested else shared

    def own_controls(self, tested: Candidate, prefix: str = "predictor") -> Columns:
        """What one predictor adds to the baseline of every step.

        A predictor with missing values brings a marker of them, so that it gains nothing by
        marking those words.
        """
        return self._with_markers(tested.controls) | self._markers(prefix, tested.name)

    @property
    def plain_step(self) -> str:
        """The last step without surprisal."""
        return "position" if self.with_position else "words"

    def predictor(self, tested: Candidate) -> Floats:
        """In standard deviations over the words that have it, and 0 at the others."""
        values = self.words[tested.name].astype(float)
        return self._lagged(((values - values.mean()) / values.std()).fillna(0))[self.rows]

    def _compared(self, columns: Columns) -> Columns:
        return {name: column[self.rows] for name, column in columns.items()}

    def _with_markers(self, names: Sequence[str]) -> Columns:
        """Columns of the words at each lag, with markers of any missing values."""
        columns: Columns = {}
        for name in names:
            columns |= self._compared(self._by_lag(name, self.words[name].fillna(0)))
            columns |= self._markers(name, name)
        return columns

    def _markers(self, label: str, name: str) -> Columns:
        is_missing = self.words[name].isna()
        if not is_missing.any():
            return {}
        return self._compared(self._by_lag(f"{label}_missing", is_missing))

    def _smooth_columns(self) -> Columns:
        columns: Columns = {}
        for name in SMOOTHED:
            basis = np.nan_to_num(smooth_terms(self.words[name].to_numpy(float, na_value=np.nan)))
            for number, column in enumerate(basis.T, 1):
                columns |= self._by_lag(f"{name}_smooth_{number}", pd.Series(column))
        return self._compared(columns)

    @cached_property
    def _word_columns(self) -> Columns:
        length = self.words["length"] - self.words["length"].mean()
        frequency = self.words["frequency"] - self.words["frequency"].mean()
        return (
            self._by_lag("length", length)
            | self._by_lag("frequency", frequency)
            | self._by_lag("length_by_frequency", length * frequency)
        )

    @cached_property
    def _position_columns(self) -> Columns:
        """For the compared words. They come last, so a collinear one is the one left out."""
        columns: Columns = {}
        for term, unit, knots in (
            ("sentence_position", "sentence", SENTENCE_KNOTS),
            ("text_position", "text_id", TEXT_KNOTS),
        ):
            positions = self._places(unit)[self.rows] + 1
            if term == "text_position" and self._are_texts_sentences():
                continue
            basis = position_spline(positions, knots)
            columns |= {f"{term}_{number}": column for number, column in enumerate(basis.T, 1)}
        markers = {
            "sentence_final": ~self.words["sentence"].duplicated(keep="last"),
            "before_comma": self.words["word"].map(_ENDS_IN_COMMA.search).notna(),
        }
        for term, marker in markers.items():
            # A text's first word follows no marked word, and so stays in when there are no lags.
            both = np.nan_to_num(lagged(np.asarray(marker, float), self.places, 1))
            columns |= dict(zip(by_lag_names(term, 1), both[self.rows].T, strict=True))
        return columns

    def _are_texts_sentences(self) -> bool:
        in_text, in_sentence = self.places, self._places("sentence")
        return np.array_equal(in_text[self.rows], in_sentence[self.rows])

    @cached_property
    def places(self) -> Codes:
        return self._places("text_id")

    def _places(self, unit: str) -> Codes:
        """How many words precede each word in its sentence or its text."""
        return np.asarray(self.words.groupby(unit, sort=False).cumcount(), np.intp)

    def _lagged(self, column: "pd.Series[float] | pd.Series[bool]") -> Floats:
        values = lagged(np.asarray(column, float), self.places, self.lags)
        if self.with_first_words:
            values[self.places[:, None] < np.arange(self.lags + 1)] = 0
        return values

    def _by_lag(self, term: str, column: "pd.Series[float] | pd.Series[bool]") -> Columns:
        return dict(zip(by_lag_names(term, self.lags), self._lagged(column).T, strict=True))


def by_lag_names(term: str, lags: int) -> list[str]:
    return [f"{term}_lag_{lag}" for lag in range(lags + 1)]


def independent_names(columns: Mapping[str, Floats]) -> list[str]:
    """The columns that are neither constant nor collinear with the columns before them."""
    names = list(columns)
    return [names[at] for at in independent_columns(np.column_stack(list(columns.values())))]
