"""Which times enter the analysis. Every row that does not is counted, with its reason."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.storage.reading.layouts import FIRST_PASS, GO_PAST, REGRESSIONS, SELF_PACED
from cuebank.storage.reading.times import Times
from cuebank.storage.tables.codes import (
    Mask,
    Numbers,
    codes_of,
    counts,
    distinct_rows,
    means,
    pieces,
)

MISSING_CODES = (9999, 32767)
LONGEST_TIME = 200  # medians, which is about a minute on one word


@dataclass
class Selection:
    """The rows of a file of times that are still in."""

    kept: Mask
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, reason: str, is_out: Mask) -> None:
        self.left_out[reason] = int(np.count_nonzero(self.kept & is_out))
        self.kept = self.kept & ~is_out

    def copy(self) -> "Selection":
        return Selection(self.kept, dict(self.left_out), list(self.notes))


def exclude_rows(selection: Selection, options: CorpusSection, times: Times) -> None:
    """Those that no measure may use."""
    if options.min_accuracy is not None:
        _drop_inaccurate_readers(selection, options.min_accuracy, times)
    if times.layout.has_versions:
        reason = "the word was broken over two lines, or differs between versions of the text"
        selection.drop(reason, times.rows["is_unmatched"].to_numpy())


def exclude_times(selection: Selection, measure: str, options: CorpusSection, times: Times) -> None:
    rt = times.measures[measure]
    _drop_impossible_times(selection, rt, options, times)
    _drop_zeros(selection, measure, options, times)
    if options.min_rt is not None:
        selection.drop(f"the time is below {options.min_rt:g}", (rt < options.min_rt) & (rt != 0))
    if options.max_rt is not None:
        selection.drop(f"the time is above {options.max_rt:g}", rt > options.max_rt)
    if options.outlier_sd is not None:
        is_far = _is_outlier(rt, selection.kept, options.outlier_sd, times.rows)
        selection.drop(f"the time is over {options.outlier_sd:g} SD from the mean", is_far)


def regressions(selection: Selection, options: CorpusSection, times: Times) -> Numbers:
    """1 where the first pass ended in a look back, at the words that have a first-pass time.

    Long go-past times are not trimmed here, since they are the regressions.
    """
    found = times.measures
    if FIRST_PASS in found:
        exclude_times(selection, FIRST_PASS, options.model_copy(update={"skips": "drop"}), times)
    if REGRESSIONS in found:
        selection.drop("the value is missing", np.isnan(found[REGRESSIONS]))
        return found[REGRESSIONS]
    possible = Selection(selection.kept)
    _drop_impossible_times(possible, found[GO_PAST], options, times)
    is_usable = possible.kept & (found[GO_PAST] >= found[FIRST_PASS])
    selection.drop("the go-past time is missing, or shorter than the first pass", ~is_usable)
    return (found[GO_PAST] > found[FIRST_PASS]).astype(np.float32)


def _drop_inaccurate_readers(selection: Selection, least: float, times: Times) -> None:
    rows = times.rows
    if not {"reader", "correct"} <= set(rows.columns) or rows["correct"].isna().all():
        raise InputError(
            "--min-accuracy needs the participants' answers to comprehension questions, which "
            f"{times.source} lacks."
        )
    correct, readers = rows["correct"].to_numpy(), codes_of(rows["reader"])
    if (is_odd := (correct < 0) | (correct > 1)).any():
        raise InputError(
            f"{times.source}, row {times.row_name(is_odd.argmax())}: 'correct' must be from 0 to "
            "1. Leave it empty where no question was asked."
        )
    trials, firsts = distinct_rows([readers, codes_of(rows["text_id"])])
    of_trials = means(correct, trials, len(firsts), selection.kept & ~np.isnan(correct))
    names = rows["reader"].cat.categories
    accuracy = means(of_trials, readers[firsts], len(names), ~np.isnan(of_trials))
    is_below = accuracy.round(12) < least  # so that a share of just `least` is not rounded out
    selection.drop(f"the participant's accuracy is below {least:g}", is_below[readers])
    if unchecked := sorted(names[np.isnan(accuracy)]):
        selection.notes.append(
            "These participants answered no question, so --min-accuracy keeps them: "
            f"{listing(unchecked, 5)}."
        )


def _drop_impossible_times(
    selection: Selection, rt: Numbers, options: CorpusSection, times: Times
) -> None:
    selection.drop("the time is missing", np.isnan(rt))
    timed = selection.kept
    is_negative, count = timed & (rt < 0), np.count_nonzero(timed)
    negative = np.count_nonzero(is_negative)
    # Dropping the faster half of residual times would bias every effect.
    is_asked_for = options.min_rt is not None and options.min_rt >= 0
    if negative > 0.05 * count and not is_asked_for and len(np.unique(rt[is_negative])) > 5:
        raise InputError(
            f"{times.source}: {negative:,} of {count:,} times are negative, the first in row "
            f"{times.row_name(is_negative.argmax())}, so they look like residuals or centred "
            "times. Give the times as they were measured. The baseline already allows for word "
            "length."
        )
    is_code = np.logical_or.reduce([rt == code for code in MISSING_CODES])
    # 999 ms is a possible time, so it is a code only if it outnumbers all the times around it.
    around = rt[timed & (rt >= 900) & (rt <= 1100)]
    if (around == 999).sum() >= max(3, (around != 999).sum()):
        is_code |= rt == 999
    longest = LONGEST_TIME * median(rt, timed & (rt > 0) & ~is_code)
    selection.drop("the time is negative", is_negative)
    selection.drop("the time is a code for a missing value", is_code)
    selection.drop(f"the time is over {LONGEST_TIME} times the median", rt > longest)
    if (is_dropped := timed & ~selection.kept).any():
        examples = listing((f"{time:g}" for time in pd.unique(rt[is_dropped])), 3)
        selection.notes.append(
            f"Values that cannot be reading times ({examples}) were treated as missing: "
            f"{is_dropped.sum():,} in all, the first in row {times.row_name(is_dropped.argmax())}."
        )


def median(values: Numbers, where: Mask) -> float:
    return float(np.median(values[where], overwrite_input=True)) if where.any() else np.nan


def _drop_zeros(selection: Selection, measure: str, options: CorpusSection, times: Times) -> None:
    """A time of 0 is a skip only where a word can be skipped, and the text was read at all."""
    rows, is_zero = times.rows, times.measures[measure] == 0
    if measure == SELF_PACED:
        selection.drop("the time is 0, which self-paced reading cannot give", is_zero)
    elif options.skips == "drop":
        selection.drop("the word was skipped", is_zero)
    elif "reader" in rows:
        trials, firsts = distinct_rows([codes_of(rows["reader"]), codes_of(rows["text_id"])])
        words = counts(trials, len(firsts), selection.kept)
        zeros = counts(trials, len(firsts), selection.kept & is_zero)
        selection.drop("no word of the trial has a time", ((zeros == words) & (words > 1))[trials])


def _is_outlier(rt: Numbers, kept: Mask, deviations: float, rows: pd.DataFrame) -> Mask:
    readers = codes_of(rows["reader"]) if "reader" in rows else np.zeros(len(rt), np.int8)
    size = int(readers.max()) + 1
    squares = means(rt, readers, size, kept)[readers]
    np.square(np.subtract(squares, rt, out=squares), out=squares)
    times = counts(readers, size, kept)
    variances = means(squares, readers, size, kept) * times / np.maximum(times - 1, 1)
    limits = deviations**2 * variances
    return np.concatenate([squares[piece] > limits[readers[piece]] for piece in pieces(len(rt))])
