"""Every measure that a table of single trials has, with its skips marked in one way."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.reading.layouts import (
    FIRST_PASS,
    OF_FIRST_PASS,
    REGRESSIONS,
    SELF_PACED,
    SKIP_COLUMNS,
    Layout,
)
from cuebank.storage.tables.codes import Numbers
from cuebank.storage.tables.numbers import TELLING_ROWS, TRUTH, may_be_numeric
from cuebank.storage.tables.table import Table, cell_text, spelling

_SAMPLED_ROWS = 100_000


def read_measures(
    table: Table, layout: Layout, primary: str, rows: pd.DataFrame
) -> tuple[dict[str, Numbers], list[str]]:
    """A column that was not asked for may hold something else, and then only earns a note."""
    found, notes = {primary: _values(table, layout, primary)}, []
    further = layout.times if "reader" in rows else {}  # word means have only one measure
    for measure, column in further.items():
        if measure == primary or table.find(column) is None:
            continue
        try:
            found[measure] = _values(table, layout, measure)
        except InputError as error:
            if column in layout.marks and layout.name == "table":
                raise
            notes.append(unusable(measure, error))
            continue
        if measure != REGRESSIONS and _describes_trials(found[measure], rows):
            del found[measure]
            notes.append(unusable(measure, f"'{column}' is the same at every word of a text."))
    if FIRST_PASS in found:
        for measure in found.keys() & OF_FIRST_PASS:
            found[measure] = np.where(found[FIRST_PASS] == 0, 0, found[measure])
    return found, notes


def unread_columns(table: Table, layout: Layout, read: Sequence[str]) -> list[str]:
    """The columns of numbers that have no use, any of which could be a measure.

    `read` are those of the measures and the predictors.
    """
    places = [*layout.text, layout.position, layout.word, layout.reader or ""]
    others = [*layout.given.values(), *layout.only, *SKIP_COLUMNS.values(), "surprisal"]
    used = set(map(spelling, [*read, *places, *others]))
    held = [
        str(name)
        for name, cells in table.frame.head(TELLING_ROWS).items()
        if spelling(str(name)) not in used and may_be_numeric(map(cell_text, cells.tolist()))
    ]
    return [*held, *table.passed_over]


def unusable(measure: str, reason: object) -> str:
    return f"The measure {measure} is not used. {reason}"


def _values(table: Table, layout: Layout, measure: str) -> Numbers:
    """A skip is 0 among times, and NaN among regressions. So is any other missing value NaN."""
    column = layout.times[measure]
    values = table.narrow_numbers(column, TRUTH if measure == REGRESSIONS else {})
    flags = {spelling(name): flag for name, flag in SKIP_COLUMNS.items()}
    flag = flags.get(spelling(column))
    skipped = table.narrow_numbers(flag, TRUTH) if flag and table.find(flag) else None
    if measure == REGRESSIONS:
        if (is_odd := ~np.isnan(values) & (values != 0) & (values != 1)).any():
            raise InputError(
                f"{table.source}, row {table.row_name(int(is_odd.argmax()))}: '{column}' must be "
                "1 if the eyes went back from the word, 0 if they went on, or empty."
            )
        return values if skipped is None else np.where(skipped == 1, np.nan, values)
    if layout.reader and measure != SELF_PACED:  # an eye tracker leaves a skip empty
        values = np.nan_to_num(values)
    if skipped is not None:
        values = np.where(skipped == 1, 0, np.where((skipped == 0) & (values == 0), np.nan, values))
    return values


def _describes_trials(values: Numbers, rows: pd.DataFrame) -> bool:
    """As a column named `total` does if it holds a score, or the time for the whole sentence."""
    sample = rows.head(_SAMPLED_ROWS).assign(value=values[:_SAMPLED_ROWS])
    trials = sample[sample["value"] > 0].groupby(["reader", "text_id"])["value"]
    return bool(trials.size().max() > 2 and trials.nunique().max() == 1)
