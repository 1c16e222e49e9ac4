"""A file of reading times, in any known layout, as one table."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing
from cuebank.storage.files import Location
from cuebank.storage.inputs import InputFile
from cuebank.storage.reading.layouts import (
    PLAIN_ROLES,
    PUBLISHED,
    SELF_PACED,
    SKIP_COLUMNS,
    Layout,
    plain_layout,
    renamed,
)
from cuebank.storage.reading.texts import refuse_repeats, word_rows
from cuebank.storage.reading.versions import align_versions
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.numbers import TRUTH
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.tables.table import Table, spelling

NATURAL_STORIES_QUESTIONS = 6  # its column `correct` counts right answers to a story's questions
SHIFTED_TRIALS = "97068b67a8ef2d11b20e2c8b2752aef907621436"
_ANSWERS = {**TRUTH, "c": 1.0, "e": 0.0, "-": np.nan}


@dataclass(frozen=True)
class Times:
    """`rows` has text_id, position, word and rt, and perhaps reader, correct and other numbers.

    In a corpus with versions, `is_unmatched` marks the times that belong to no whole word.
    """

    rows: pd.DataFrame
    layout: Layout
    measure: str
    source: str
    sha256: str
    left_out: dict[str, int]  # rows, by reason
    is_shifted: bool
    ignores_surprisal: bool  # it has a column of that name, which was not asked for


def read_times(
    source: Location | pd.DataFrame,
    columns: Mapping[str, str],
    extra: Sequence[str] = (),
    measure: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    with_answers: bool = False,
) -> Times:
    """`extra` names columns of numbers that are wanted if the table has them."""
    names = columns_by_role(columns, [*PLAIN_ROLES, "surprisal"])
    plain = plain_layout(names)
    wanted = {name: name for name in extra}
    if "surprisal" in names:
        wanted["surprisal"] = names["surprisal"]
    known = ["surprisal", *wanted.values(), *SKIP_COLUMNS.values()]
    known += [name for each in (plain, *PUBLISHED) for name in each.columns]
    needed = [each.needed for each in (plain, *PUBLISHED)]
    table = read_table(source, Wanted(needed, known, only=True), encoding=encoding, sheet=sheet)
    measure = measure and measure.strip().lower()
    layout = _layout(table, plain, names, measure)
    for name in [*layout.needed, *(wanted[role] for role in names if role in wanted)]:
        if table.find(name) is None:
            raise InputError(
                f"{table.source} has no column '{name}', and is not a corpus that cuebank knows. "
                "It needs text_id, position, word and rt; name others with --column rt=NAME."
            )
    measure = measure or next(iter(layout.times))
    if measure not in layout.times:
        raise InputError(
            f"{table.source} has no measure '{measure}', only: {listing(layout.times)}. In a table "
            "of your own, choose one with --column rt=NAME."
        )

    table, left_out = _counted_rows(table, layout)
    rows = word_rows(table, list(layout.text), layout.position, layout.word)
    rows["position"] += 1 - layout.first_position
    given = {role: name for role, name in {**layout.given, **wanted}.items() if table.find(name)}
    if reader := layout.reader or given.pop("reader", None):
        rows["reader"] = table.texts(reader)
        if (is_empty := rows["reader"] == "").any():
            raise InputError(f"{table.source}, row {is_empty.idxmax()}: '{reader}' is empty.")
    if not with_answers:
        given.pop("correct", None)
    rows["rt"] = _times(table, layout, measure)
    for role, name in given.items():
        rows[role] = table.numbers(name, _ANSWERS if role == "correct" else {})
    if given.get("frequency") == "freq" and layout.name.startswith("pimentel-meister"):
        rows["frequency"] *= -1  # theirs is a surprisal; the sign changes no model's fit
    if layout.name == "natural-stories" and "correct" in rows:
        rows["correct"] /= NATURAL_STORIES_QUESTIONS
    _refuse_repeated_words(rows, table.source)
    if layout.has_versions:
        rows = align_versions(rows, [role for role in given if role != "correct"])
    is_shifted = layout.shifted or (layout.name == "natural-stories" and _is_old_trial_file(source))
    ignored = layout is plain and "surprisal" not in names and bool(table.find("surprisal"))
    return Times(rows, layout, measure, table.source, table.sha256, left_out, is_shifted, ignored)


def _layout(table: Table, plain: Layout, names: Mapping[str, str], measure: str | None) -> Layout:
    """A published one if the table has its columns, and `names` does not contradict it."""
    for layout in PUBLISHED:
        published = {
            "text_id": layout.text[0],
            "position": layout.position,
            "word": layout.word,
            "reader": layout.reader,
        }
        agrees = all(
            spelling(published[role] or "") == spelling(names[role])
            for role in published.keys() & names
        )
        if agrees and all(map(table.find, layout.needed)):
            return renamed(layout, names, measure)
    return plain


def _times(table: Table, layout: Layout, measure: str) -> NDArray[np.float64]:
    """A skip is 0, and a time that is missing for another reason is NaN."""
    column = layout.times[measure]
    times = table.numbers(column)
    if layout.reader and measure != SELF_PACED:  # an eye tracker leaves a skip empty
        times = np.nan_to_num(times)
    flags = {spelling(name): flag for name, flag in SKIP_COLUMNS.items()}
    if (flag := flags.get(spelling(column))) and table.find(flag):
        skipped = table.numbers(flag, TRUTH)
        times = np.select([skipped == 1, (skipped == 0) & (times == 0)], [0, np.nan], times)
    return times


def _refuse_repeated_words(rows: pd.DataFrame, source: str) -> None:
    if "reader" in rows:
        remedy = " Two conditions of an item are two texts, and need two ids."
        refuse_repeats(rows, ["reader", "text_id", "position"], source, remedy)
    else:
        remedy = " If rows are single trials, name the participants with --column reader=NAME."
        refuse_repeats(rows, ["text_id", "position"], source, remedy)


def _is_old_trial_file(source: Location | pd.DataFrame) -> bool:
    """Natural Stories' corrected file has the same columns, so only git's id of it can tell."""
    if isinstance(source, pd.DataFrame):
        return False
    content = InputFile(source).content().replace(b"\r\n", b"\n")
    blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return blob.hexdigest() == SHIFTED_TRIALS


def _counted_rows(table: Table, layout: Layout) -> tuple[Table, dict[str, int]]:
    wanted = {
        f"{column} is not {values[0]}": table.rows_with(column, values)[0]
        for column, values in layout.only.items()
        if table.find(column)
    }
    kept, left_out = np.ones(len(table.frame), bool), {}
    for reason, is_wanted in wanted.items():
        left_out[reason] = int((kept & ~is_wanted).sum())
        kept &= is_wanted
    if not kept.any():
        raise InputError(f"{table.source} has only rows where {' or '.join(left_out)}.")
    return replace(table, frame=table.frame[kept]), left_out
