"""Trials joined to their sentences, as a time for each region. All that is left out is counted."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing, shortened
from cuebank.models.texts import letters
from cuebank.pipeline.commands.trials.exclusions import Selection
from cuebank.pipeline.regions import Regions
from cuebank.pipeline.report.prose import counted
from cuebank.pipeline.studies.compare.alignment import Alignment, align, by_position
from cuebank.pipeline.studies.compare.fillers import is_practice, with_fillers
from cuebank.pipeline.studies.compare.sheet import (
    UNMATCHED,
    Sheet,
    as_key,
    sheet_rows,
    trial_conditions,
)
from cuebank.storage.tables.table import Table

# A time is wild if it is this many times longer or shorter than its reader usually takes for its
# word. That is about six standard deviations of log times, which no reading gives.
WILD = 10
LEAST_TYPICAL_TIME = 20  # ms; a shorter median is in another unit
_LEAST_SHARED = 0.25  # of their words, that the versions of one item have in common
_LABEL = ["row", "position", "word"]


@dataclass(frozen=True)
class Joined:
    sheet: Sheet  # with the fillers that only the trials have
    regions: dict[int, Regions]  # of the rows that have trials, as they were shown
    times: pd.DataFrame  # reader, trial, row, region (from 0) and rt, which is never missing
    sentences: pd.DataFrame  # by row, its first trial's cells, where the design's factors may be


def join(
    sheet: Sheet,
    selection: Selection,
    source: str,
    skips_mismatches: bool,
    keeps_wild: bool,
) -> Joined:
    """`selection` has the tidy trials, and takes note of what is left out."""
    trials, typed = Table(selection.frame, source, ""), sheet
    rows, conditions = sheet_rows(sheet, trials), trial_conditions(sheet, trials)
    sheet, rows = with_fillers(sheet, selection.frame.assign(row=rows, condition=conditions))
    _note_added_fillers(typed, sheet, selection)
    own_cells = selection.frame.groupby(rows).first()
    kept = ["reader", "trial", "item", "condition", "position", "word", "rt", "correct"]
    selection.frame = selection.frame.filter([*kept, "label", "choice_correct"]).assign(row=rows)
    _remove_unmatched(sheet, selection)
    _remove_practice(sheet, selection)
    _remove_contexts(sheet, selection)
    _check_items_are_one(sheet, selection.frame)
    if not selection.frame["word"].any():
        _take_words_from_sheet(sheet, selection, source)
    alignments = _alignments(sheet, selection.frame)
    _remove_mismatches(sheet, selection, alignments, source, skips_mismatches)
    _empty_false_times(selection, source)
    if not keeps_wild:
        _empty_wild_times(selection)
    regions = {row: alignments[row].regions() for row in sorted(selection.frame["row"].unique())}
    return Joined(sheet, regions, _region_times(selection.frame, alignments, regions), own_cells)


def _note_added_fillers(typed: Sheet, sheet: Sheet, selection: Selection) -> None:
    if (added := sheet.rows.drop(typed.rows.index)).empty:
        return
    conditions = listing(filter(None, added["condition"].unique()), 6)
    named = f" (in the conditions {conditions})" if conditions else ""
    selection.notes.append(
        f"The results have {counted(len(added), 'sentence')} that {sheet.table.source} lacks"
        f"{named}. They count as fillers, which serve only to convert predictors to milliseconds."
    )


def _remove_unmatched(sheet: Sheet, selection: Selection) -> None:
    frame, critical = selection.frame, sheet.rows[~sheet.rows["is_filler"]]
    if (is_unread := ~critical.index.isin(frame["row"])).any():
        unread = [f"{item} ({cond})" for item, cond, _ in critical[is_unread].to_numpy()]
        selection.notes.append(
            f"No trial shows {len(unread):,} of the {len(critical):,} sentences with a cue. Their "
            f"items are {listing(unread, 5)}."
        )
    if not (is_out := frame["row"] == UNMATCHED).any():
        return
    lost = frame.loc[is_out, ["item", "condition"]].drop_duplicates()
    is_critical = lost["condition"].map(as_key).isin(critical["condition"].map(as_key))
    if is_critical.any():
        selection.notes.append(
            f"The trials have items in the experiment's conditions that {sheet.table.source} "
            f"lacks, and those are left out: {listing(lost['item'][is_critical].unique(), 8)}."
        )
    conditions = listing(filter(None, lost["condition"].unique()), 6)
    named = f" (in the conditions {conditions})" if conditions else ""
    selection.remove(f"the stimuli do not have the sentence{named}", is_out)


def _remove_practice(sheet: Sheet, selection: Selection) -> None:
    """Its slow times would distort the fillers' scale. Either file may say which it is."""
    frame, in_sheet = selection.frame, sheet.rows.loc[selection.frame["row"]]
    is_out = (is_practice(frame) | is_practice(in_sheet)) & in_sheet["is_filler"].to_numpy()
    if is_out.any():
        selection.remove("the trial was practice", is_out)


def _remove_contexts(sheet: Sheet, selection: Selection) -> None:
    """Ibex logs a context that has a screen of its own as a further trial of the item."""
    sentences = {row: one.sentence for row, one in sheet.regions.items() if one.sentence.start}
    contexts = {row: letters("".join(one.words[: one.start])) for row, one in sentences.items()}
    if not contexts:
        return
    frame = selection.frame.sort_values("position", kind="stable")
    spelt = frame["word"].map({word: letters(word) for word in frame["word"].unique()})
    trials = spelt.astype(object).groupby([frame["reader"], frame["trial"]])
    if (is_context := trials.transform("sum") == frame["row"].map(contexts)).any():
        selection.remove("the trial showed only the context", is_context.sort_index())


def _check_items_are_one(sheet: Sheet, frame: pd.DataFrame) -> None:
    """Two experiments in one session often both number their items from 1."""
    rows = sheet.rows[~sheet.rows["is_filler"]]
    seen = frame[frame["row"].isin(rows.index)].drop_duplicates(["reader", "row"])
    versions = seen.groupby([seen["reader"], seen["row"].map(rows["item"])]).size()
    if (versions > 1).mean() <= 0.5:
        return
    words = {row: set(map(letters, sheet.regions[row].sentence.words)) for row in rows.index}
    unlike = {}
    for item, (first, *others) in rows.groupby("item", sort=False).groups.items():
        for other in others:
            if len(words[first] & words[other]) < _LEAST_SHARED * len(words[first] | words[other]):
                unlike[item] = first, other
    if len(unlike) > rows["item"].nunique() / 2:
        item, pair = next(iter(unlike.items()))
        raise InputError(
            f"{sheet.table.source} seems to hold several experiments. Rows "
            f"{' and '.join(map(sheet.label, pair))} are both item {item}, but they are different "
            "sentences, and readers saw that item more than once. Compare one experiment at a "
            "time, and leave the roles out of the others' sentences, so that they count as fillers."
        )


def _take_words_from_sheet(sheet: Sheet, selection: Selection, source: str) -> None:
    frame = selection.frame.copy()
    for row, positions in frame.groupby("row")["position"]:
        words = by_position(sheet.regions[int(str(row))], positions.unique().tolist())
        frame.loc[positions.index, "word"] = positions.map(words)
    selection.frame = frame
    selection.notes.append(
        f"{source} has no words, so nothing shows that its positions are those of the stimuli. "
        "They are taken to count the stimuli's regions, or else their words, from 1."
    )


def _alignments(sheet: Sheet, frame: pd.DataFrame) -> dict[int, Alignment]:
    shown: dict[int, dict[int, list[str]]] = {}
    for row, position, word in frame.value_counts(_LABEL).index:
        shown.setdefault(row, {}).setdefault(position, []).append(word)
    return {row: align(sheet.regions[row], labels) for row, labels in shown.items()}


def _remove_mismatches(
    sheet: Sheet, selection: Selection, alignments: dict[int, Alignment], source: str, skips: bool
) -> None:
    faults = {(row, *at): has for row, one in alignments.items() for at, has in one.faults.items()}
    if not faults:
        return
    frame = selection.frame
    is_wrong = pd.Series(pd.MultiIndex.from_frame(frame[_LABEL]).isin(faults), frame.index)
    is_out = is_wrong.groupby([frame["reader"], frame["trial"]]).transform("any")
    wrong, trials = frame[is_wrong], len(frame.loc[is_out, ["reader", "trial"]].drop_duplicates())
    first = wrong[(wrong[["reader", "trial"]] == wrong.iloc[0][["reader", "trial"]]).all(axis=1)]
    reader, item, condition, row, position, word = first.sort_values("position").iloc[0][
        ["reader", "item", "condition", *_LABEL]
    ]
    said = (
        f"{source} and {sheet.table.source} differ in the words of "
        f"{counted(wrong['row'].nunique(), 'sentence')}, in {counted(trials, 'trial')}. The first "
        f"is item {item} in the condition '{condition}': at position {position}, reader {reader} "
        f"saw '{shortened(word, 60)}', where row {sheet.label(row)} of the stimuli has "
        f"{faults[row, position, word]}."
    )
    if not skips or is_out.all():
        remedy = "" if is_out.all() else ", or leave those trials out with --skip-bad-rows"
        raise InputError(f"{said} Make the stimuli say what people saw{remedy}.")
    selection.notes.append(f"{said} Those trials are left out.")
    selection.remove("the words differ from the stimulus", is_out)


def _empty_false_times(selection: Selection, source: str) -> None:
    frame = selection.frame
    times = frame["rt"].dropna()
    if (times < 0).mean() > 0.05 and times[times < 0].nunique() > 5:
        raise InputError(
            f"{source}: {(times < 0).sum():,} of {len(times):,} times are negative, so they look "
            "like residuals. Give the times as they were measured."
        )
    if not (typical := times[times > 0].median()) >= LEAST_TYPICAL_TIME:
        found = f"The median time is {typical:.3g}" if typical > 0 else "No word has a time"
        raise InputError(f"{found} in {source}. Give reading times in milliseconds.")

    if times.nunique() == 1:
        raise InputError(
            f"Every time in {source} is {typical:g}. Name the times with --trial-column rt=NAME."
        )

    # In a Maze, `correct` changes within a trial. The time of a wrong choice is not a reading time.
    best = frame.groupby(["reader", "trial"])["correct"].transform("max")
    is_wrong_choice = (frame["correct"] == 0) & (best == 1)
    if "choice_correct" in frame:
        is_wrong_choice |= frame["choice_correct"] == "0"
    _empty(selection, "the wrong word was chosen", is_wrong_choice)
    _empty(selection, "the time is not above 0", frame["rt"] <= 0)


def _empty(selection: Selection, reason: str, is_out: "pd.Series[bool]") -> None:
    if (is_out & selection.frame["rt"].notna()).any():
        selection.empty(reason, is_out)


def _empty_wild_times(selection: Selection) -> None:
    frame = selection.frame
    rest = pd.Series(np.log(frame["rt"]), frame.index)
    for usual in ([frame["item"], frame["word"]], [frame["reader"]]):
        rest -= rest.groupby(usual).transform("median")
    reason = (
        f"the time is over {WILD} times as long or as short as is usual for the word and reader"
    )
    _empty(selection, reason, rest.abs() > np.log(WILD))


def _region_times(
    frame: pd.DataFrame, alignments: dict[int, Alignment], regions: dict[int, Regions]
) -> pd.DataFrame:
    """A region's time is the sum of its words' times, if they all have one."""
    records = []
    for row, cut in regions.items():
        found = alignments[row]
        starts = [found.edges[span.start] for span in cut.spans]
        for label, piece in found.pieces.items():
            if (region := bisect_right(starts, piece.start) - 1) >= 0:  # not in the context
                records.append((row, *label, region, len(piece) / found.size(cut.spans[region])))
    pieces = pd.DataFrame(records, columns=[*_LABEL, "region", "share"])
    timed = frame.dropna(subset="rt").merge(pieces.astype({"word": "str"}), on=_LABEL)
    sums = timed.groupby(["reader", "trial", "row", "region"])[["rt", "share"]].sum()
    return sums.loc[np.isclose(sums["share"], 1), ["rt"]].reset_index()
