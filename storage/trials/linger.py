"""Linger's .dat files, which have a line for each word, question and rating."""

import re
from statistics import fmean

import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.trials.lines import Lines
from cuebank.storage.trials.recognition import LINGER_CELLS, linger_cells
from cuebank.storage.trials.results import COLUMNS, NOT_LOGGED, Reading, Results, as_shown

_TIME = re.compile(r"-?\d{1,15}(\.\d+)?")
_SCORED = ("?", "!")  # yes or no, and multiple choice
_UNSCORED = ("*", "%")  # a blank to fill, which is always marked right, and a rating
_NAMES = ["reader", "label", "item", "condition", "position", "word", "tag", "rt", "trial"]


def read_linger(lines: Lines, reading: Reading) -> Results:
    rows, marks = _read(lines)
    if not rows:
        raise InputError(f"{lines.source} holds no reading times of words.")
    frame = pd.DataFrame(rows, columns=_NAMES)
    frame["correct"] = frame["trial"].map({trial: fmean(each) for trial, each in marks.items()})
    frame["correct"] = frame["correct"].astype(float)
    frame["trial"] = frame.groupby("reader")["trial"].rank(method="dense").astype(int)
    if frame["position"].min() == 0:
        frame["position"] += 1
    # Fillers and practice items have no condition, and share their numbers.
    frame["condition"] = frame["condition"].where(frame["condition"] != "-", frame["label"])
    frame["tag"] = frame["tag"].replace("-", "")
    known = frame[["label", "item", "condition", "reader"]].copy()
    for role, given in reading.columns.items():
        parts = [part.strip().lower() for part in given.split("+")]
        if role not in known or not set(parts) <= set(known):
            raise InputError(
                f"{lines.source} holds Linger's results, whose columns are fixed. --column can "
                "only join label, item, condition and reader, as in item=label+item."
            )
        frame[role] = known[parts].agg("_".join, axis=1)
    return Results(frame[[*COLUMNS, "label", "tag"]], "Linger", dict(reading.columns))


def _read(lines: Lines) -> tuple[list[tuple[object, ...]], dict[int, list[float]]]:
    """The words' rows, and the marks of each trial's answers."""
    rows: list[tuple[object, ...]] = []
    marks: dict[int, list[float]] = {}
    trial, current, previous = 0, list[str](), -1
    for number, line in lines:
        cells = _cells(line, number, lines)
        place = cells[4]
        if place.startswith(_SCORED) and cells[:4] == current:
            if cells[-2] not in ("0", "1"):
                raise lines.fault(number, "a question's seventh cell must be 1 or 0.")
            marks.setdefault(trial, []).append(float(cells[-2]))
        if not place.isdecimal():
            continue
        if cells[:4] != current or int(place) <= previous:
            if cells[:4] == current and int(place) > 1:
                raise lines.fault(
                    number,
                    f"word {place} follows word {previous} of the same trial. A line has been "
                    "repeated, or the rows have been sorted. Use the file as it was written.",
                )
            trial, current = trial + 1, cells[:4]
        previous, time = int(place), float(cells[-1] if _TIME.fullmatch(cells[-1]) else "nan")
        word = as_shown(_without_braces(" ".join(cells[5:-2])))
        rows.append((*current, previous, word, _without_braces(cells[-2]), time, trial))
    return rows, marks


def _cells(line: str, number: int, lines: Lines) -> list[str]:
    cells = linger_cells(line)
    is_answer = len(cells) > 4 and cells[4].startswith(_SCORED + _UNSCORED)
    # An answer may hold spaces, and so may a word in braces.
    may_be_wider = is_answer or (len(cells) > 5 and cells[5].startswith("{"))
    if len(cells) < LINGER_CELLS or (len(cells) > LINGER_CELLS and not may_be_wider):
        cause = "It is cut short" if len(cells) < LINGER_CELLS else "Lines may have run together"
        raise lines.fault(
            number, f"the line has {len(cells)} cells, and Linger writes {LINGER_CELLS}. {cause}."
        )
    if not is_answer and not (cells[4].isdecimal() and len(cells[4]) < 10):
        raise lines.fault(
            number, "the fifth cell is neither a word's number nor a question's mark."
        )
    if not _TIME.fullmatch(cells[-1]) and cells[-1].lower() not in NOT_LOGGED:
        raise lines.fault(number, "the time, in the last cell, is no number.")
    return cells


def _without_braces(cell: str) -> str:
    """Tcl, in which Linger is written, protects special characters with braces or backslashes."""
    if cell.startswith("{") and cell.endswith("}"):
        return cell[1:-1]
    return re.sub(r'\\([]["$;{}])', r"\1", cell)
