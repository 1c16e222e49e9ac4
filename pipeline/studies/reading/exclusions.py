"""Which times enter the analysis. Every row that does not is counted, with its reason."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.storage.reading.layouts import SELF_PACED
from cuebank.storage.reading.times import Times

MISSING_CODES = (9999, 32767)
LONGEST_TIME = 200  # medians, which is about a minute on one word


@dataclass
class Selection:
    """`rows` has rt and word (a row of the words), and perhaps reader and correct."""

    rows: pd.DataFrame
    left_out: dict[str, int]
    notes: list[str] = field(default_factory=list)

    def drop(self, reason: str, is_out: "pd.Series[bool] | np.ndarray") -> None:
        self.left_out[reason] = int(is_out.sum())
        self.rows = self.rows[~is_out]


def exclude(
    selection: Selection, words: pd.DataFrame, options: CorpusSection, times: Times
) -> None:
    if options.min_accuracy is not None:
        _drop_inaccurate_readers(selection, options.min_accuracy, times.source)
    if times.layout.has_versions:
        reason = "the word was broken over two lines, or differs between versions of the text"
        selection.drop(reason, selection.rows["is_unmatched"])
    selection.drop("the time is missing", selection.rows["rt"].isna())
    _drop_impossible_times(selection, options, times.source)
    _drop_zeros(selection, options, times)
    if options.min_rt is not None:
        rt = selection.rows["rt"]
        selection.drop(f"the time is below {options.min_rt:g}", (rt < options.min_rt) & (rt != 0))
    if options.max_rt is not None:
        rt = selection.rows["rt"]
        selection.drop(f"the time is above {options.max_rt:g}", rt > options.max_rt)
    if options.outlier_sd is not None:
        rows = selection.rows
        by_reader = rows["rt"].groupby(rows["reader"] if "reader" in rows else np.zeros(len(rows)))
        distance = (rows["rt"] - by_reader.transform("mean")).abs()
        is_far = distance > options.outlier_sd * by_reader.transform("std")
        selection.drop(f"the time is over {options.outlier_sd:g} SD from the mean", is_far)
    if options.drop_edges:
        is_inner = words["sentence"].duplicated() & words["sentence"].duplicated(keep="last")
        is_edge = ~is_inner.to_numpy()[selection.rows["word"]]
        selection.drop("the word begins or ends a sentence", is_edge)


def _drop_inaccurate_readers(selection: Selection, least: float, source: str) -> None:
    rows = selection.rows
    if not {"reader", "correct"} <= set(rows.columns) or rows["correct"].isna().all():
        raise InputError(
            "--min-accuracy needs the participants' answers to comprehension questions, which "
            f"{source} lacks."
        )
    if (is_odd := (rows["correct"] < 0) | (rows["correct"] > 1)).any():
        raise InputError(
            f"{source}, row {is_odd.idxmax()}: 'correct' must be from 0 to 1. Leave it empty "
            "where no question was asked."
        )
    accuracy = rows.groupby(["reader", "text_id"])["correct"].mean().groupby("reader").mean()
    selection.drop(
        f"the participant's accuracy is below {least:g}", rows["reader"].map(accuracy) < least
    )
    if unchecked := accuracy.index[accuracy.isna()].tolist():
        selection.notes.append(
            "These participants answered no question, so --min-accuracy keeps them: "
            f"{listing(unchecked, 5)}."
        )


def _drop_impossible_times(selection: Selection, options: CorpusSection, source: str) -> None:
    rt = selection.rows["rt"]
    negative = rt[rt < 0]
    # Dropping the faster half of residual times would bias every effect.
    is_asked_for = options.min_rt is not None and options.min_rt >= 0
    if negative.nunique() > 5 and len(negative) > 0.05 * len(rt) and not is_asked_for:
        raise InputError(
            f"{source}: {len(negative):,} of {len(rt):,} times are negative, the first in row "
            f"{negative.index[0]}, so they look like residuals or centred times. Give the times as "
            "they were measured. The baseline already allows for word length."
        )
    is_code = rt.isin(MISSING_CODES)
    # 999 ms is a possible time, so it is a code only if it outnumbers all the times around it.
    if (rt == 999).sum() >= max(3, (rt.between(900, 1100) & (rt != 999)).sum()):
        is_code |= rt == 999
    longest = LONGEST_TIME * rt[(rt > 0) & ~is_code].median()
    faults = {
        "the time is negative": rt < 0,
        "the time is a code for a missing value": is_code,
        f"the time is over {LONGEST_TIME} times the median": (rt > longest) & ~is_code,
    }
    for reason, is_out in faults.items():
        selection.drop(reason, is_out[selection.rows.index])
    if len(dropped := rt.drop(selection.rows.index)):
        examples = listing((f"{time:g}" for time in dropped.unique()), 3)
        selection.notes.append(
            f"Values that cannot be reading times ({examples}) were treated as missing: "
            f"{len(dropped):,} in all, the first in row {dropped.index[0]}."
        )


def _drop_zeros(selection: Selection, options: CorpusSection, times: Times) -> None:
    """A time of 0 is a skip only where a word can be skipped, and the text was read at all."""
    rows = selection.rows
    if times.measure == SELF_PACED:
        selection.drop("the time is 0, which self-paced reading cannot give", rows["rt"] == 0)
    elif options.skips == "drop":
        selection.drop("the word was skipped", rows["rt"] == 0)
    elif "reader" in rows:
        trials = rows.groupby(["reader", "text_id"])["rt"]
        is_unread = (trials.transform("max") == 0) & (trials.transform("size") > 1)
        selection.drop("no word of the trial has a time", is_unread)
