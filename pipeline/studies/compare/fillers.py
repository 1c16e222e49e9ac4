"""Fillers that only the results have. Most sheets hold just the experimental sentences."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.texts import letters
from cuebank.pipeline.regions import sheet_regions
from cuebank.pipeline.studies.compare.alignment import align
from cuebank.pipeline.studies.compare.sheet import UNMATCHED, Sheet, as_key

_PRACTICE = re.compile(".*prac|warm|train", re.IGNORECASE)
_MARKS = re.compile("[{}|]")
_FLAG = "is_filler"


def is_practice(labels: pd.DataFrame) -> NDArray[np.bool_]:
    """For each row, whether its item, condition or label says so."""
    found = np.zeros(len(labels), bool)
    for _, cells in labels.filter(["item", "condition", "label"]).items():
        found |= cells.isin(list(filter(_PRACTICE.match, cells.unique()))).to_numpy()
    return found


def with_fillers(sheet: Sheet, frame: pd.DataFrame) -> tuple[Sheet, "pd.Series[int]"]:
    """The sheet with a row for each filler of the trials, and the trials' rows in it.

    `frame` has each trial's `row`. A sheet that has fillers of its own has chosen them.
    """
    rows, frame = frame["row"], frame[~is_practice(frame)]
    listed_fillers = sheet.rows[sheet.rows["is_filler"] & ~is_practice(sheet.rows)]
    lacking = frame[frame["row"] == UNMATCHED].sort_values("position", kind="stable")
    if lacking.empty or frame["row"].isin(listed_fillers.index).any():
        return sheet, rows
    trial = lacking.groupby(["reader", "trial"]).ngroup()
    trials = lacking.astype({"word": object}).groupby(trial)
    shown = trials.agg({"item": "first", "condition": "first", "word": tuple, "position": "max"})
    tested = _experimental_conditions(sheet, frame, shown)
    # A word's surprisal needs all the words before it.
    is_whole = shown["position"] == trials.size()
    shown = shown[is_whole & ~shown["condition"].map(as_key).isin(tested)]
    fillers = shown.drop_duplicates("word")
    fillers = fillers[[_is_plain(words) for words in fillers["word"]]] if len(shown) else fillers
    if fillers.empty:
        return sheet, rows
    sheet, row_of = _appended(sheet, fillers)
    found = pd.Series([row_of.get(words, UNMATCHED) for words in shown["word"]], shown.index)
    return sheet, trial.map(found).reindex(rows.index).fillna(rows).astype(int)


def _is_plain(words: tuple[str, ...]) -> bool:
    return all(words) and any(map(letters, words)) and not _MARKS.search("".join(words))


def _experimental_conditions(sheet: Sheet, frame: pd.DataFrame, shown: pd.DataFrame) -> set[str]:
    """Also those that the sheet leaves out, which show other versions of its items."""
    critical = sheet.rows[~sheet.rows["is_filler"]]
    matched = frame.loc[frame["row"].isin(critical.index), "condition"].unique()
    found = set(map(as_key, [*matched, *critical["condition"]]))
    words_of = {
        as_key(item): set(map(letters, sheet.regions[row].sentence.words))
        for row, item in zip(critical.index, critical["item"], strict=True)
    }
    distinct = shown.drop_duplicates(["item", "condition", "word"])
    for item, condition, pieces in distinct[["item", "condition", "word"]].to_numpy():
        words, others = set(map(letters, " ".join(pieces).split())), words_of.get(as_key(item))
        if others and 2 * len(words & others) >= len(words | others):
            found.add(as_key(condition))
    return found


def _appended(sheet: Sheet, fillers: pd.DataFrame) -> tuple[Sheet, dict[tuple[str, ...], int]]:
    """Also the row of each filler that can be read as a stimulus, by its words."""
    table, first = sheet.table, len(sheet.table.frame)
    column = table.column(sheet.stimuli.columns.get("sentence", "sentence"))
    # A fixation cross is no part of the sentence.
    texts = [" ".join(words[not letters(words[0]) :]) for words in fillers["word"]]
    labels = [f"{number} of the fillers in the results" for number in range(1, len(texts) + 1)]
    more = pd.DataFrame({column: texts, table.find(_FLAG) or _FLAG: "yes"}, labels)
    stimuli = replace(sheet.stimuli, table=replace(table, frame=pd.concat([table.frame, more])))
    regions, row_of = sheet_regions(stimuli)[0], {}
    for row, words in enumerate(fillers["word"], first):
        shown = {position: [word] for position, word in enumerate(words, 1)}
        if row in regions and not align(regions[row], shown).faults:
            row_of[words] = row
    added = list(row_of.values())
    rows = fillers[["item", "condition"]].set_axis(range(first, first + len(fillers))).loc[added]
    return replace(
        sheet,
        stimuli=stimuli,
        regions={**sheet.regions, **{row: regions[row] for row in added}},
        rows=pd.concat([sheet.rows, rows.assign(is_filler=True)]),
    ), row_of
