"""What happened in each item of an Ibex or PCIbex session: words read, and answers given."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from cuebank.storage.trials.ibex_rows import COMMON, PENN, Names, Row, named_rows, wrong_width
from cuebank.storage.trials.lines import Lines
from cuebank.storage.trials.results import NOT_LOGGED, RIGHT_OR_WRONG, unescaped

_TIME = re.compile(r"-?\d{1,15}([.,]\d+)?")
MARKS = {"1": 1.0, "0": 0.0, **RIGHT_OR_WRONG}
_CHOICES = ("Key", "Selector", "Scale", "DropDown")
_FORMS = ("TextInput", "DropDown", "Html", "Scale", "Controller-Form")


@dataclass
class Sentence:
    """One run of a reading controller. Each list has an entry for each word or region."""

    text: str
    names: Names
    positions: list[int] = field(default_factory=list)  # as logged
    words: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    others: dict[str, list[str]] = field(default_factory=dict)  # the controller's other columns

    @property
    def is_maze(self) -> bool:
        return "Alternative" in self.others


@dataclass
class Item:
    """One entry of the experiment's script, as one session met it."""

    session: int
    address: str
    common: dict[str, str]  # its number, type and group
    logged: dict[str, str] = field(default_factory=dict)  # the script's own columns
    sentences: list[Sentence] = field(default_factory=list)
    marks: list[float] = field(default_factory=list)  # of the answers that Ibex scored: 1 or 0
    answers: list[str] = field(default_factory=list)  # to Ibex's questions, scored or not
    choices: dict[str, str] = field(default_factory=dict)  # by PennController's element
    form: dict[str, str] = field(default_factory=dict)


@dataclass
class Log:
    items: list[Item] = field(default_factory=list)
    controllers: Counter[str] = field(default_factory=Counter)  # how many rows each wrote
    gaps: list[int] = field(default_factory=list)  # lines before which a word is missing


class _Places(NamedTuple):
    """Where a kind of row has what."""

    is_penn: bool
    first: int  # a controller's first cell. Its second follows
    logged: range
    time: int | None
    sentence: int | None
    mark: int | None
    others: list[int]


def read_log(lines: Lines) -> Log:
    log = Log()
    for _, rows in groupby(named_rows(lines), lambda row: (row.session, row.cells[3])):
        item = None
        for row in rows:
            if item is None:
                common = dict(zip(COMMON[3:], map(unescaped, row.cells[3:7]), strict=True))
                log.items.append(item := Item(row.session, row.cells[1], common))
            places = _places(row.names)
            log.controllers[row.cells[7 if places.is_penn else 2]] += 1
            if places.time is None:
                _add_response(item, row, places)
            else:
                _add_word(item, row, places, log, lines)
    return log


@lru_cache(1000)
def _places(names: Names) -> _Places:
    def last(*openings: str) -> int | None:
        found = [at for at in range(next_cell, len(names)) if names[at].startswith(openings)]
        return found[-1] if found else None

    is_penn = names[7:8] == PENN[7:8]
    next_cell = len(PENN) if is_penn else len(COMMON)
    time, mark = last("Reading time"), last("Whether or not answer was correct")
    end = len(names) - 1 if is_penn and names[-1] == "Comments" else len(names)
    if is_penn:  # a controller's columns follow the script's
        start = (last("Alternative") if last("Word on") else time) if time else mark
        logged, next_cell = range(next_cell, start or end), start or end
    else:
        logged, next_cell = range(0), next_cell + 2
    sentence = last("Sentence")
    others = list(
        {names[at]: at for at in range(next_cell, end) if at not in (time, sentence)}.values()
    )
    is_reading = time is not None and time >= next_cell and (not is_penn or sentence is not None)
    time = time if is_reading else None
    return _Places(is_penn, 9 if is_penn else 7, logged, time, sentence, mark, others)


def _add_response(item: Item, row: Row, places: _Places) -> None:
    cells = row.cells
    if row.filled > len(row.names):  # a typed comma has moved the cells
        return
    if places.logged and not item.logged:
        item.logged = _logged(row, places)
    if places.mark is not None:
        item.answers.append(unescaped(cells[places.first + 1]))
        if (mark := MARKS.get(cells[places.mark].lower())) is not None:
            item.marks.append(mark)
    elif row.names[7:8] == ("Field name",):
        item.form[cells[7]] = unescaped(cells[8])
    elif places.is_penn and cells[10].strip().lower() not in NOT_LOGGED:
        kind, element, parameter, value = cells[7:11]
        if kind in _CHOICES:
            item.choices.setdefault(f"{kind} {element}", unescaped(value).strip())
        if kind in _FORMS:
            has_fields = kind in ("Html", "Controller-Form")
            item.form[parameter if has_fields else element] = unescaped(value)


def _logged(row: Row, places: _Places) -> dict[str, str]:
    return {row.names[at]: unescaped(row.cells[at]).strip() for at in places.logged}


def _add_word(item: Item, row: Row, places: _Places, log: Log, lines: Lines) -> None:
    assert places.time is not None
    cells, names = row.cells, row.names
    time, number = cells[places.time].strip(), cells[places.first].strip()
    is_timed = bool(_TIME.fullmatch(time))
    if row.filled != len(names):
        _check_width(row, places, lines, is_timed=is_timed)
    if not is_timed and time.lower() not in NOT_LOGGED:
        raise lines.fault(row.line, f"the reading time, in cell {places.time + 1}, is no number.")
    if not number.isdecimal() or len(number) > 9:
        raise lines.fault(row.line, f"the word's number, in cell {places.first + 1}, is no number.")
    position, sentence = int(number), item.sentences[-1] if item.sentences else None
    text = "" if places.sentence is None else cells[places.sentence]
    if sentence is None or position <= sentence.positions[-1]:
        if sentence is not None and position > min(sentence.positions[0], 1):
            raise lines.fault(
                row.line,
                f"word {position} follows word {sentence.positions[-1]} of the same trial. A line "
                "has been repeated, or the rows have been sorted. Use the file as it was written.",
            )
        sentence = Sentence(text, names, others={names[at]: [] for at in places.others})
        item.sentences.append(sentence)
        item.logged = _logged(row, places)
    elif names != sentence.names:
        raise lines.fault(row.line, "the columns change in the middle of a sentence.")
    elif text != sentence.text and sentence.text.startswith(text):
        raise lines.fault(row.line, "the row is cut short, in the middle of its sentence.")
    if position > (sentence.positions[-1] if sentence.positions else 0) + 1:
        log.gaps.append(row.line)
    sentence.positions.append(position)
    sentence.words.append(cells[places.first + 1])
    sentence.times.append(float(time.replace(",", ".")) if is_timed else float("nan"))
    for at in places.others:
        sentence.others[names[at]].append(cells[at])


def _check_width(row: Row, places: _Places, lines: Lines, *, is_timed: bool) -> None:
    """A comma in a sentence that ends the row has moved no other cell."""
    ends_with_sentence = places.sentence == len(row.names) - 1
    if row.filled > len(row.names):
        rest = row.cells[len(row.names) :]
        if ends_with_sentence and is_timed and not any(map(_TIME.fullmatch, rest)):
            row.cells[len(row.names) - 1 :] = [",".join(row.cells[len(row.names) - 1 : row.filled])]
            return
    elif row.filled > (places.sentence or places.time or 0):
        return
    raise lines.fault(row.line, wrong_width(row.filled, len(row.names)))
