"""The rows of Ibex's and PCIbex's results, each with the names that the comments give its cells.

Ibex names the columns anew whenever they change, for one kind of row or for a group of kinds that
then alternate. The PCIbex farm names them only from the first that has changed.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cuebank.storage.trials.lines import Lines
from cuebank.storage.trials.recognition import (
    IBEX_ROW,
    TIME_STAMP,
    split_quoted,
    without_padding,
)

Names = tuple[str, ...]

# Every row begins with these. The farm has other names for them.
COMMON = ("Time", "Address", "Controller", "Item number", "Element number", "Type", "Group")
PENN = (*COMMON, "PennElementType", "PennElementName", "Parameter", "Value", "EventTime")
_DASHED = ("Word number", "Word", "Reading time", "Newline?", "Sentence")
_MAZE = ("Word number", "Word", "Alternative", "Word on", "Correct", "Reading time", "Sentence")
_QUESTION = ("Question", "Answer", "Whether or not answer was correct", "Time taken to answer")

MOST_COLUMNS = 1000

_NUMBERED = re.compile(r"#\s*(?:Col\. )?(\d{1,6})[.:] (.*)")
_BRACKETED = re.compile(r"\[\d+\] (.*?)(?: -- |$)")
_RESPELT = re.compile(r"^(\d+)[.,]0+$")  # as pandas writes whole numbers
_ROUNDED = re.compile(r"\d,\d+[eE]\+?\d+")
_SHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_TIME_STAMP = re.compile(TIME_STAMP)
_SAVE_AGAIN = "Download the results again, or mend or delete the line."


class Row(NamedTuple):
    line: int
    session: int  # from 0, in the order of the file
    cells: list[str]  # at least as many as there are names
    names: Names
    filled: int  # how many cells it had, up to the last that holds anything


def named_rows(lines: Lines) -> Iterator[Row]:
    header, sessions, has_begun = _Header(), _Sessions(), False
    split = _splitter(lines)

    @lru_cache(1000)  # most lines are comments, and the same ones
    def comment_in(line: str) -> _Comment | None:
        cells = without_padding(split(line))
        is_comment = cells and cells[0].startswith("#") and not _SHEET_ERROR.fullmatch(cells[0])
        return _Comment.of(",".join(cells).strip()) if is_comment else None

    for number, line in lines:
        if "#" in line[:2] and (comment := comment_in(line)):
            header.read(comment)
            sessions.is_announced |= comment.begins_session
            has_begun = True
            continue
        cells = split(line)
        filled = len(without_padding(cells)) if not cells[-1].strip() else len(cells)
        if filled > MOST_COLUMNS:
            raise lines.fault(number, f"the row has more than the limit of {MOST_COLUMNS:,} cells.")
        if filled > 3 and not cells[3].isdecimal():
            cells = [_RESPELT.sub(r"\1", cell.strip()) for cell in cells]
        if filled < len(COMMON) or not (cells[3].isdecimal() and _TIME_STAMP.fullmatch(cells[0])):
            if not has_begun and filled < len(COMMON) and not cells[0][:1].isdecimal():
                continue  # a title
            raise lines.fault(number, f"{_why_no_row(cells)} {_SAVE_AGAIN}")
        has_begun, names = True, header.names_for(cells, filled)
        if filled < len(names) and len(parted := _parted(cells[:filled])) == len(names):
            cells, filled = parted, len(parted)
        if len(cells) < len(names):
            if not lines.is_workbook:
                raise lines.fault(number, wrong_width(len(cells), len(names)))
            cells += [""] * (len(names) - len(cells))
        yield Row(number, sessions.of(cells), cells, names, filled)


def _parted(cells: list[str]) -> list[str]:
    """A spreadsheet makes one cell of all from a word that opens a quotation to the next quote."""
    return [
        part for cell in cells for part in ([cell] if _ROUNDED.fullmatch(cell) else cell.split(","))
    ]


def wrong_width(cells: int, names: int) -> str:
    cause = "it is cut short"
    if cells > names:
        cause = "a cell holds an unescaped comma, or two lines have run together"
    return (
        f"the row has {cells} cells, but the comments above it name {names} columns. Either "
        f"{cause}, or a comment is missing. {_SAVE_AGAIN}"
    )


def _why_no_row(cells: list[str]) -> str:
    if not _TIME_STAMP.fullmatch(cells[0]):
        return (
            "the line is neither a comment nor a row of results, which begins with a time stamp. "
            "It may be the rest of a line that was broken in two."
        )
    return "the row is cut short or damaged, since it lacks the seven cells that all rows have."


def _splitter(lines: Lines) -> Callable[[str], list[str]]:
    """Ibex quotes nothing, so in its own files a quotation mark is text."""
    first = next((row for _, line in lines if (row := IBEX_ROW.match(line))), None)
    separator = first["separator"] if first else ","
    if lines.is_workbook and separator == ",":  # a row is in one cell, or is cut at semicolons
        return lambda line: line.replace("\t", ";").split(",")
    if lines.is_workbook:
        return lambda line: line.split(separator)
    with_quotes = [line for line in lines.with_quotes() if not line.startswith("#")]
    # The same, when a spreadsheet that expects semicolons has saved it as text.
    is_wrapped = re.compile(rf'"(?:{TIME_STAMP}),[^"]*,').match
    if separator == "," and (lines.opening[0].endswith(";") or any(map(is_wrapped, with_quotes))):
        return lambda line: ";".join(without_padding(split_quoted(line, ";"))).split(",")
    cell = f'(?:"(?:[^"]++|"")*+"|[^"{separator}]*+)'
    if all(map(re.compile(f"{cell}(?:{separator}{cell})*+").fullmatch, with_quotes)):
        return lambda line: split_quoted(line, separator)
    return lambda line: split_quoted(line, separator) if line[0] == '"' else line.split(separator)


class _Comment(NamedTuple):
    begins_session: bool = False
    begins_header: bool = False
    kind: Names = ()  # a further kind of row, with the names that it has so far
    place: int = 0  # of the one column that it names
    name: str = ""

    @classmethod
    def of(cls, text: str) -> "_Comment":
        if text.startswith(("# Columns below", "# The lines below", "# Results on")):
            return cls(text.startswith("# Results on"), begins_header=True)
        if re.match(r"#\s*Line \d+:", text):
            return cls(kind=COMMON)
        if text.startswith("# ...First 7..."):
            return cls(begins_header=True, kind=(*COMMON, *_BRACKETED.findall(text)))
        if (named := _NUMBERED.match(text)) and len(COMMON) < int(named[1]) <= MOST_COLUMNS:
            return cls(place=int(named[1]) - 1, name=named[2].strip().rstrip("."))
        return cls()


class _Header:
    """The names that the comments have given so far."""

    def __init__(self) -> None:
        self._kinds: list[Names] = []  # of rows that alternate
        self._earlier: Names = COMMON  # as far as any comment has named them
        self._rows = 0  # since the last comment

    def read(self, comment: _Comment) -> None:
        if comment.begins_header:
            self._kinds, self._rows = [], 0
        if comment.kind:
            self._kinds.append(comment.kind)
        if at := comment.place:
            names = (*self._earlier[:at], *_unnamed(len(self._earlier), at), comment.name)
            self._kinds[-1:], self._rows = [names], 0
            self._earlier = names + self._earlier[at + 1 :]

    def names_for(self, cells: list[str], filled: int) -> Names:
        if not self._kinds:
            return _usual_names(cells, filled)
        due = self._kinds[self._rows % len(self._kinds)]
        self._rows += 1
        if len(due) == filled:
            return due
        # Rows may have been deleted, so that the kinds no longer alternate.
        others = [*self._kinds]
        if due[-1] != "Comments" and "Comments" in self._earlier[len(due) : filled]:
            others.append(self._earlier[:filled])
        fitting = [names for names in others if len(names) == filled]
        return fitting[0] if fitting and len(due) != len(cells) else due


def _usual_names(cells: list[str], filled: int) -> Names:
    """For a file whose comments were removed."""
    is_penn = cells[2] == "PennController" and filled > len(PENN)
    controller = cells[7 if is_penn else 2]
    names: Names = ()
    if "Maze" in controller:
        last = cells[filled - 2 if is_penn else filled - 1]  # PCIbex ends with its comments
        has_total = last.lower() in ("none", "null") or last.isdecimal()
        names = (*_MAZE, "Total time to correct answer") if has_total else _MAZE
    elif "Dashed" in controller and filled > 8 and cells[9 if is_penn else 7].isdecimal():
        names = _DASHED
    elif "Question" in controller:
        names = _QUESTION
    elif controller == "Form":
        names = ("Field name", "Field value")
    if not is_penn:
        return (*COMMON, *names)
    return (*PENN, *_unnamed(len(PENN), filled - len(names[2:]) - 1), *names[2:], "Comments")


def _unnamed(start: int, stop: int) -> list[str]:
    return [f"column_{at + 1}" for at in range(start, stop)]


class _Sessions:
    """A session is all that one browser sent at one time."""

    def __init__(self) -> None:
        self.is_announced = False  # by a comment, since the last row
        self._number, self._stamp = -1, ["", ""]
        self._first_item = self._last_item = ""
        self._is_doubtful = False

    def of(self, cells: list[str]) -> int:
        is_new = self.is_announced or cells[:2] != self._stamp
        if is_new:  # with no comments and a rounded time, only the items show where the next begins
            self._is_doubtful = not self.is_announced and "e" in cells[0].lower()
        if is_new or (self._is_doubtful and self._last_item != cells[3] == self._first_item):
            self._number, self._stamp, self._first_item = self._number + 1, cells[:2], cells[3]
        self.is_announced, self._last_item = False, cells[3]
        return self._number
