"""A file of reading times, in any known layout, as one table."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing, shortened
from cuebank.storage.files import Location, locate
from cuebank.storage.inputs import InputFile
from cuebank.storage.reading.copies import mended
from cuebank.storage.reading.layouts import (
    COPIES,
    MEASURE_COLUMNS,
    MEASURE_ROLES,
    PLAIN_ROLES,
    PUBLISHED,
    REGRESSIONS,
    SKIP_COLUMNS,
    Layout,
    plain_layout,
    renamed,
)
from cuebank.storage.reading.measures import read_measures, unread_columns
from cuebank.storage.reading.texts import refuse_repeats, word_rows
from cuebank.storage.reading.versions import align_versions
from cuebank.storage.tables.codes import Numbers
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.folders import is_several
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.numbers import TRUTH
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.tables.table import RowNames, Table, missing_column, spelling

NATURAL_STORIES_QUESTIONS = 6  # its column `correct` counts right answers to a story's questions
SHIFTED_TRIALS = "97068b67a8ef2d11b20e2c8b2752aef907621436"
_LONGER_THAN_SHIFTED_TRIALS = 200 * 10**6  # bytes; GitHub holds no file of over 100 MB
_ANSWERS = {**TRUTH, "c": 1.0, "e": 0.0, "-": np.nan}


@dataclass(frozen=True)
class Times:
    """`rows` has text_id, position and word, and perhaps reader, correct and other numbers.

    Its texts are categories. In a corpus with versions, `is_unmatched` marks the times that belong
    to no whole word.
    """

    rows: pd.DataFrame
    measures: dict[str, Numbers]  # each row's value: 0 for a skip, and NaN if it is missing
    namer: RowNames
    layout: Layout
    measure: str  # the primary one
    source: str
    sha256: str
    left_out: dict[str, int]  # rows, by reason
    is_shifted: bool
    notes: list[str]
    columns: dict[str, str]  # by measure, as the table spells them
    unread: list[str]  # the table's other columns of numbers

    def row_name(self, row: int | np.intp) -> str:
        return self.namer(np.array([row]))[0]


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
    names = columns_by_role(columns, [*PLAIN_ROLES, "surprisal", *MEASURE_ROLES])
    wanted = {name: name for name in extra}
    if "surprisal" in names:
        wanted["surprisal"] = names["surprisal"]
    measure = measure and measure.strip().lower().replace("_", "-")

    def layout_of(table: Table) -> Layout:
        layout = _layout(table, names, measure, extra)
        needed = [*layout.needed, *(wanted[role] for role in names if role in wanted)]
        if missing := [name for name in dict.fromkeys(needed) if table.find(name) is None]:
            raise _missing_columns(table, missing, names)
        return layout

    def chosen(header: Sequence[str], file: str) -> list[str]:
        """Another layout's column may be a time stamp here, with a different text in each row."""
        layout = layout_of(
            Table(pd.DataFrame(columns=[*dict.fromkeys(map(str.strip, header))]), file, "")
        )
        return [*layout.columns, *wanted.values(), *SKIP_COLUMNS.values(), "surprisal"]

    sought = replace(_wanted(names, wanted), chosen=chosen)
    layout = layout_of(table := read_table(source, sought, encoding=encoding, sheet=sheet))
    measure = _primary(table, layout, measure)

    table, left_out = _counted_rows(table, layout)
    table, lost = mended(table, layout)
    rows = word_rows(table, list(layout.text), layout.position, layout.word)
    rows["position"] += 1 - layout.first_position
    given = {role: name for role, name in {**layout.given, **wanted}.items() if table.find(name)}
    if reader := layout.reader or given.pop("reader", None):
        rows["reader"] = table.categories(reader)
        if (is_empty := rows["reader"] == "").any():
            row = table.row_name(int(is_empty.argmax()))
            raise InputError(f"{table.source}, row {row}: '{reader}' is empty.")
    if not with_answers:
        given.pop("correct", None)
    measures, notes = read_measures(table, layout, measure, rows)
    for role, name in given.items():
        rows[role] = table.narrow_numbers(name, _ANSWERS if role == "correct" else {})
    if given.get("frequency") == "freq" and layout.name.startswith("pimentel-meister"):
        rows["frequency"] *= -1  # theirs is a surprisal; the sign changes no model's fit
    if layout.name == "natural-stories" and "correct" in rows:
        rows["correct"] = rows["correct"].astype(float) / NATURAL_STORIES_QUESTIONS
    if layout.name == "table" and "surprisal" not in names and table.find("surprisal"):
        notes.append("The table's surprisal is used only with --column surprisal=surprisal.")
    read_from = {name: table.column(layout.times[name]) for name in measures}
    unread = unread_columns(table, layout, [*read_from.values(), *wanted.values()])
    table = replace(table, frame=table.frame[[]], decimals={})  # its cells are no longer needed
    _refuse_repeated_words(rows, table)
    if layout.has_versions:
        rows = align_versions(rows, [role for role in given if role != "correct"])
    is_shifted = layout.shifted or (layout.name == "natural-stories" and _is_old_trial_file(source))
    return Times(
        rows, measures, table.namer, layout, measure, table.source, table.sha256,
        left_out | lost, is_shifted, notes, read_from, unread,
    )  # fmt: skip


def _missing_columns(table: Table, missing: list[str], names: Mapping[str, str]) -> InputError:
    if mistyped := [name for name in missing if name in names.values()]:
        return missing_column(table.source, mistyped[0], table.frame.columns)
    quoted = " or ".join(f"'{role}'" for role in missing)
    options = " ".join(f"--column {role}=NAME" for role in missing)
    return InputError(
        f"{table.source} has no column {quoted}, and is not a corpus that cuebank knows. Among "
        f"its columns are: {shortened(listing(table.frame.columns))}. Say which to use, with "
        f"{options}. Participants and further measures are named in the same way, with roles such "
        "as reader, first_pass, go_past, total and regressions_out."
    )


def _wanted(names: Mapping[str, str], further: Mapping[str, str]) -> Wanted:
    offered = [column for _, column in MEASURE_COLUMNS]
    layouts = [plain_layout(names, [column]) for column in ("rt", *offered)]
    layouts += [*PUBLISHED, *COPIES]
    known = ["surprisal", *further.values(), *SKIP_COLUMNS.values()]
    known += [name for layout in layouts for name in layout.columns]
    return Wanted([layout.needed for layout in layouts], known, only=True)


def _layout(
    table: Table, names: Mapping[str, str], measure: str | None, predictors: Sequence[str]
) -> Layout:
    """A published one if the table has its columns, and `names` does not contradict it."""
    for layout in (*PUBLISHED, *COPIES):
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
    tested = set(map(spelling, predictors))
    return plain_layout(names, (one for one in table.frame.columns if spelling(one) not in tested))


def _primary(table: Table, layout: Layout, measure: str | None) -> str:
    times = [name for name in layout.times if name != REGRESSIONS]
    present = [name for name in times if table.find(layout.times[name])] or times
    if measure == REGRESSIONS:
        raise InputError(
            f"--measure chooses a time, and {table.source} has: {listing(present)}. Regressions "
            "out are read along with it."
        )
    if measure and measure not in present:
        role = next((role for role, name in MEASURE_ROLES.items() if name == measure), "rt")
        raise InputError(
            f"{table.source} has no measure '{measure}', only: {listing(present)}. If one of its "
            f"columns holds that measure, name it with --column {role}=NAME."
        )
    return measure or present[0]


def _refuse_repeated_words(rows: pd.DataFrame, table: Table) -> None:
    if "reader" in rows:
        remedy = " Two conditions of an item are two texts, and need two ids."
        refuse_repeats(rows, ["reader", "text_id", "position"], table, remedy)
    else:
        remedy = " If rows are single trials, name the participants with --column reader=NAME."
        refuse_repeats(rows, ["text_id", "position"], table, remedy)


def _is_old_trial_file(source: Location | pd.DataFrame) -> bool:
    """Natural Stories' corrected file has the same columns, so only git's id of it can tell."""
    if isinstance(source, pd.DataFrame) or is_several(locate(source)):
        return False
    if (file := InputFile(source)).size > _LONGER_THAN_SHIFTED_TRIALS:
        return False
    content = file.content().replace(b"\r\n", b"\n")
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
    return table.rows(kept), left_out
