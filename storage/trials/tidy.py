"""Tables that already have a row for each word, under whatever names their columns have."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing
from cuebank.storage.files import Location
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.table import Table, cell_text
from cuebank.storage.trials.personal import is_identifier, is_personal, names_people
from cuebank.storage.trials.results import (
    ACCURACY_NAMES,
    COLUMNS,
    CONDITION_NAMES,
    ITEM_NAMES,
    NOT_LOGGED,
    RIGHT_OR_WRONG,
    Reading,
    Results,
    as_shown,
    free_name,
    parts_of,
)

# The likeliest first. `position` alone may count from the critical word, so it comes late.
_NAMES = {
    "reader": (
        *("reader", "participant", "participant id", "subj", "subj id", "subj nr", "subject id"),
        *("subject nr", "subject", "sub", "worker id", "prolific id", "prolific pid"),
        "MD5 hash of participant's IP address",
        "MD5.hash.of.participant.s.IP.address",
    ),
    "item": (*ITEM_NAMES, "sent nr", "sentence id"),
    "condition": CONDITION_NAMES,
    "position": (
        *("word position", "word pos", "word number", "word num", "word no", "word nr", "wordn"),
        *("word index", "position", "pos", "zone", "region number", "region", "parameter"),
    ),
    "word": ("word", "each word", "segment", "chunk", "value"),
    # Beside PCIbex's `Reading time`, an `RT` is the time that the question took.
    "rt": ("reading time", "rt", "raw rt", "rt ms", "reaction time"),
    "correct": ("correct", *ACCURACY_NAMES, "qpct"),
    "trial": (
        *("trial", "trial number", "trial no", "trial num", "trial nr", "trial index"),
        *("trial order", "presentation", "sent pos"),
    ),
}
_NOTHING = dict.fromkeys(NOT_LOGGED, float("nan"))

Roles = dict[str, list[str]]  # the columns that each is read from


def read_tidy(source: Location | pd.DataFrame, reading: Reading) -> Results:
    names = _NAMES | {role: tuple(name.split("+")) for role, name in reading.columns.items()}
    wanted = Wanted(
        list(product(names["reader"], names["rt"])), [n for each in names.values() for n in each]
    )
    table = read_table(source, wanted, encoding=reading.encoding, sheet=reading.sheet)
    roles, notes = _roles(table, reading), list[str]()
    frame = pd.DataFrame(
        {role: _joined(table, roles.get(role, [])) for role in ("reader", "item", "condition")}
    )
    _check_filled(frame, table, roles)
    words = _joined(table, roles.get("word", []))
    frame["word"] = words.map({word: as_shown(word) for word in words.unique()})
    frame["rt"] = _times(table, roles["rt"][0])
    frame["correct"] = _accuracy(table, roles, notes, is_named="correct" in reading.columns)
    _number_trials_and_words(frame, table, roles)
    _check_times_are_of_words(frame, table, roles["rt"][0])
    if "condition" not in roles:
        notes.append(
            f"{table.source} has no column of conditions, so 'condition' is empty. Name one with "
            "--column condition=NAME, or join several, as in condition=type+grammaticality."
        )
    results = Results(frame[list(COLUMNS)], "table", {}, "trial" in roles, notes=notes)
    results.roles = {role: "+".join(columns) for role, columns in roles.items()}
    _add_other_columns(results, table, roles, reading)
    return results


def _roles(table: Table, reading: Reading) -> Roles:
    roles = {
        role: [table.column(part) for part in parts_of(name, table.frame.columns)]
        for role, name in reading.columns.items()
    }
    if joined := [r for r in ("position", "word", "rt", "correct") if len(roles.get(r, [])) > 1]:
        raise InputError(f"--column can join several columns, but not for the {joined[0]}.")
    is_ours = set(COLUMNS[:6]) <= set(table.frame.columns)
    for role, names in _NAMES.items():
        if role in roles:
            continue
        taken = [columns[0] for columns in roles.values() if len(columns) == 1]
        for name in (role, *names) if is_ours else names:
            if (column := table.find(name)) is None or column in taken:
                continue
            if role not in ("position", "trial") or table.looks_numeric(column):
                table.check_named_once(name)
                roles[role] = [column]
                break
    missing = [role for role in ("reader", "item", "rt") if role not in roles]
    if missing or not roles.keys() & {"position", "word"}:
        raise _not_trials(table, missing or ["position"])
    return roles


def _not_trials(table: Table, missing: Sequence[str]) -> InputError:
    names = [name for name in table.frame.columns if not is_identifier(name)]
    lacks = f"has no column for the {listing(missing)}"
    if {"reader", "item", "rt"} <= set(missing):  # its first row may be no header, but answers
        return InputError(
            f"{table.source}, line 1: this is not the start of results from Ibex, PCIbex or "
            f"Linger, and as a table the file {lacks}. If it is a table with a row for each word, "
            "name its columns, as in --column reader=NAME --column item=NAME --column rt=NAME."
        )
    return InputError(
        f"{table.source} is not a file of raw results, and as a table of trials its header line "
        f"{lacks}. Name yours, as in --column {missing[0]}=NAME. Its columns are: {listing(names)}."
    )


def _joined(table: Table, columns: Sequence[str]) -> "pd.Series[str]":
    parts = [pd.Series(table.texts(column), dtype="str") for column in columns]
    first, *rest = parts or [pd.Series([""] * len(table.frame), dtype="str")]
    return first.str.cat(pd.concat(rest, axis=1), sep="_") if rest else first


def _refuse_if_any(
    table: Table, is_faulty: "NDArray[np.bool_] | pd.Series[bool]", cause: str
) -> None:
    if is_faulty.any():
        row = table.frame.index[int(is_faulty.argmax())]
        raise InputError(f"{table.source}, row {row}: {cause}")


def _check_filled(frame: pd.DataFrame, table: Table, roles: Roles) -> None:
    for role in ("reader", "item"):
        cause = (
            f"the {role}, in the column '{roles[role][0]}', is empty. Fill it, or delete the row."
        )
        _refuse_if_any(table, frame[role] == "", cause)


def _times(table: Table, column: str) -> NDArray[np.float64]:
    times = table.numbers(column, _NOTHING)
    logged = times[~np.isnan(times)]
    if len(logged) and np.median(logged) < 20 and (logged % 1 != 0).any():
        raise InputError(
            f"{table.source}: the median of '{column}' is {np.median(logged):.3g}, so it holds "
            "seconds, logarithms or residuals. Give the times as measured, in milliseconds."
        )
    return times


def _check_times_are_of_words(frame: pd.DataFrame, table: Table, column: str) -> None:
    trials = frame.groupby(["reader", "trial"])["rt"].agg(["count", "min", "max"])
    trials = trials[trials["count"] > 1]
    if trials["min"].nunique() > 1 and (trials["min"] == trials["max"]).mean() > 0.9:
        raise InputError(
            f"{table.source}: '{column}' is the same for all words of a trial, so it is the time "
            "of a question or of a whole sentence. Name the words' times with --column rt=NAME."
        )


def _accuracy(
    table: Table, roles: Roles, notes: list[str], *, is_named: bool
) -> NDArray[np.float64]:
    """From 0 to 1. Among percentages a 1 is also a right answer, as where files were joined."""
    if "correct" not in roles:
        return np.full(len(table.frame), np.nan)
    column = roles["correct"][0]
    try:
        marks = table.numbers(column, _NOTHING | RIGHT_OR_WRONG)
        most = 100 if (marks == 100).any() else 1
        _refuse_if_any(
            table, (marks < 0) | (marks > most), f"'{column}' must be from 0 to 1, or to 100."
        )
    except InputError:
        if is_named:
            raise
        notes.append(
            f"{table.source}: the column '{column}' does not hold 1 and 0, or true and false, so "
            "'correct' is empty. Name the column of accuracy with --column correct=NAME."
        )
        del roles["correct"]
        return np.full(len(table.frame), np.nan)
    return np.where(marks > 1, marks / 100, marks)


def _whole_numbers(table: Table, column: str) -> NDArray[np.int64]:
    """Counted from 1, even if the table counts from 0."""
    numbers = table.numbers(column)
    cause = f"'{column}' must be a whole number that counts from 0 or 1."
    _refuse_if_any(table, ~((numbers >= 0) & (numbers < 1e9) & (numbers % 1 == 0)), cause)
    return numbers.astype(np.int64) + (1 if numbers.min() == 0 else 0)


def _number_trials_and_words(frame: pd.DataFrame, table: Table, roles: Roles) -> None:
    stimulus = frame.groupby(["reader", "item", "condition"], sort=False).ngroup()
    order = stimulus
    if columns := roles.get("trial"):
        keys = [
            table.numbers(name)
            if table.looks_numeric(name)
            else pd.factorize(_joined(table, [name]))[0]
            for name in columns
        ]
        order = frame.groupby(keys, dropna=False).ngroup()
    if columns and len(columns) == 1:
        frame["trial"] = _whole_numbers(table, columns[0])
    else:
        frame["trial"] = order.groupby(frame["reader"]).rank(method="dense").astype(int)
    trials = frame.groupby(["reader", "trial"])
    if "position" in roles:
        frame["position"] = _whole_numbers(table, roles["position"][0])
    else:
        frame["position"] = trials.cumcount() + 1
    is_other_item = stimulus != stimulus.groupby(trials.ngroup()).transform("first")
    if (clashes := is_other_item | frame.duplicated(["reader", "trial", "position"])).any():
        _refuse_if_any(table, clashes, _why_twice(frame, table, roles, int(clashes.argmax())))


def _why_twice(frame: pd.DataFrame, table: Table, roles: Roles, row: int) -> str:
    """It names a column that tells all such rows apart, if there is one."""
    keys = frame[["reader", "trial", "position"]]
    earlier = table.frame.index[int((keys.iloc[:, :2] == keys.iloc[row, :2]).all(axis=1).argmax())]
    cause = f"this reader's trial began in row {earlier}, and now has a second item or word there."
    used = {column for columns in roles.values() for column in columns}
    sizes = {name: len(set(table.texts(name))) for name in table.frame.columns if name not in used}
    for name in sorted(sizes, key=sizes.__getitem__)[:20]:
        if sizes[name] <= 20 and not keys.assign(part=table.texts(name)).duplicated().any():
            reader, trial = "+".join(roles["reader"]), "+".join(roles.get("trial", roles["item"]))
            return (
                f"{cause} The column '{name}' tells them apart. If they are different people, give "
                f"--column reader={name}+{reader}, and if not, --column trial={name}+{trial}."
            )
    return (
        f"{cause} Delete rows that are repeated. If a reader saw an item twice, name the column "
        "that numbers the trials with --column trial=NAME."
    )


def _add_other_columns(results: Results, table: Table, roles: Roles, reading: Reading) -> None:
    frame = results.frame
    is_private = names_people("+".join(roles["reader"]), frame["reader"])
    if is_private:
        numbers = pd.Series(pd.factorize(frame["reader"])[0] + 1).astype("str")
        results.identities = dict(zip(numbers, frame["reader"], strict=True))
        frame["reader"] = numbers
    used = {columns[0] for columns in roles.values() if len(columns) == 1}
    if is_private and reading.keep_personal:
        used -= set(roles["reader"])
    others: dict[str, pd.Series[str]] = {}
    for name, cells in table.with_decimal_points().frame.items():
        if (name := str(name)) in used:
            continue
        values = cells.fillna("") if cells.dtype == "str" else cells.astype(object).map(cell_text)
        values = values.astype("str").reset_index(drop=True)
        if not reading.keep_personal and is_personal(name, values, frame["reader"], is_raw=False):
            results.personal.append(name)
        else:
            others[free_name(name, [*COLUMNS, *others])] = values
    results.frame = pd.concat([frame, pd.DataFrame(others, index=frame.index)], axis=1)
