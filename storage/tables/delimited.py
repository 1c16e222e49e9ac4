"""CSV and its relatives. The separator is the one under which the header names the columns."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from cuebank.errors import InputError
from cuebank.storage.inputs import lines_of
from cuebank.storage.tables.grid import (
    Rows,
    RowsAndRuns,
    compact_table,
    frame_of,
    numbers_passed_over,
)
from cuebank.storage.tables.header import HEADER_WITHIN, Header, Wanted, reads_as_prose
from cuebank.storage.tables.limits import LONGEST_CELL, cell_too_long
from cuebank.storage.tables.numbers import MISSING
from cuebank.storage.tables.ragged import exactly_as_wide, padded_rows
from cuebank.storage.tables.row_names import has_row_names
from cuebank.storage.tables.runs import Run, read_run
from cuebank.storage.tables.table import Table
from cuebank.storage.trials.recognition import refuse_raw_results

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_NAMED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])["\s,;]*', re.IGNORECASE)  # Excel's first line
_QUOTED_CELL = re.compile(r'\s*"(?:[^"]++|"")*+"\s*')
_QUOTED_NAMES = re.compile(r'"[^"]*+"(?: "[^"]++")++[\r\n]*')  # as R's write.table has them
# A row of a table of one column, after R's name for the row.
_AFTER_ROW_NAME = re.compile(r'"[^"]+"([ ,;\t])"|\w+(\t)\S|\d+([,;])[^\d\s]')
_PROSE = re.compile(r"[^\t]*[,;|] |[^\t ]*+ [^\t]*[.!?]\s*$")
FIRST_ROWS = 2000  # are always read one by one, since later rows are judged by them
_ROWS_WITH_NAMES = 200_000  # are enough to tell whether R named them

Lines = Callable[[], Iterator[str]]  # from the start each time, so that no copy of them is kept
Opening = Sequence[tuple[int, str]]


def parse_delimited(blocks: Lines, wanted: Wanted, source: str) -> tuple[Table, str]:
    """The table, and its separator. Each of the `blocks` is some whole lines."""

    def lines() -> Iterator[str]:
        return chain.from_iterable(map(lines_of, blocks()))

    if (header := _find_header(_opening(lines()), wanted, source)) is None:
        raise InputError(f"{source} is empty.")
    header.check_is_only(source, "line")

    def table() -> Iterator[str]:
        return islice(lines(), header.line - 1, None)

    is_unquoted = _quotes_are_text(table, _quoted_lines(blocks(), header.line), header, source)

    def body() -> Rows:
        return islice(_rows(table(), header, is_unquoted, source), header.is_written, None)

    names = header.names
    if header.is_written:
        names = next(iter(_rows(table(), header, is_unquoted, source)))[1]
        top = [text for _, text in _opening(table())]
        written = header._replace(names=names)
        rows_at_top = islice(body(), _ROWS_WITH_NAMES)
        if len(top) > 1 and has_row_names(written, rows_at_top, top[0], top[1], wanted, source):
            names = ["", *names]  # as write.csv has it
    places = wanted.places(names, source)
    rows: RowsAndRuns = body()
    if wanted.only:
        as_run = partial(
            read_run,
            names=names,
            places=places,
            separator=header.separator,
            is_unquoted=is_unquoted,
        )
        rows = _rows_and_runs(blocks(), header, is_unquoted, source, as_run)
    if header.is_spaced:
        rows = exactly_as_wide(names, rows, source)
    else:
        rows = padded_rows(names, rows, lines(), header.separator, source)
    if wanted.only:
        compact = compact_table(names, rows, places, source)
        others = numbers_passed_over(names, body(), places)
        return replace(compact, passed_over=others), header.separator
    return Table(frame_of(names, rows, places, source), source, ""), header.separator


def _rows_and_runs(
    blocks: Iterator[str],
    header: Header,
    is_unquoted: bool,
    source: str,
    as_run: Callable[[str, int], Run | None],
) -> RowsAndRuns:
    """The rows under the header. A block that is no run is read until a row ends with a block."""
    waiting, line = deque[str](), 1

    def lines() -> Iterator[str]:
        nonlocal line
        while True:
            if not waiting:
                waiting.extend(lines_of(next(blocks, "")))
            if not waiting:
                return
            line += 1
            yield waiting.popleft()

    unread = _tidied(islice(lines(), header.line - 1, None), header, is_unquoted)
    first = _split(unread, header, is_unquoted, source)
    for count, row in enumerate(islice(first, header.is_written, None)):
        yield row
        if count >= FIRST_ROWS and not waiting:
            break
    for block in blocks:
        if run := as_run(block, line):
            line += run.rows
            yield run
            continue
        waiting.extend(lines_of(block))
        for row in _split(unread, header._replace(line=line), is_unquoted, source):
            yield row
            if not waiting:
                break


def _quoted_lines(blocks: Iterator[str], first: int) -> Iterator[str]:
    """Those that hold a quote, from line `first` on."""
    top = list[str]()
    while len(top) < first:
        top += lines_of(next(blocks))
    rest = chain.from_iterable(lines_of(block) for block in blocks if '"' in block)
    yield from (line for line in chain(top[first - 1 :], rest) if '"' in line)


def likely_header(
    lines: Iterator[str], wanted: Wanted, source: str, *, may_be_prose: bool
) -> list[str]:
    opening = _opening(lines)
    if (header := _find_header(opening, wanted, source)) is None:
        return []
    line, below = dict(opening)[header.line], [text for at, text in opening if at > header.line]
    is_first = header.line == opening[0][0]
    if not may_be_prose or (is_first and not line.rstrip().endswith((".", "!", "?"))):
        return header.names
    if len(header.names) == 1:
        if header.rank.is_complete and below and len(below[0].split()) > 1:
            raise InputError(
                f"{source}, line {header.line}: '{line.strip()}' could be a table's header or a "
                "text. Save a table as .csv; in a text, end that line with a full stop."
            )
        return []
    is_known = header.rank.found + header.rank.usual > 1
    if not _PROSE.match(line):
        return header.names if header.rank.is_wide or not is_known else []
    has_rows = bool(below) and all(header.separator in text for text in below)
    is_brief = all(len(name.split()) < 4 for name in header.names)
    return header.names if header.rank.is_wide and is_brief and (is_known or has_rows) else []


def _opening(lines: Iterator[str]) -> Opening:
    """The first lines that hold anything, numbered and cut to the length of a cell."""
    filled = (
        (number, line[:LONGEST_CELL])
        for number, line in enumerate(lines, 1)
        if line.strip(f'{_SEPARATORS}" \r\n')
    )
    return list(islice(filled, HEADER_WITHIN))


def _find_header(opening: Opening, wanted: Wanted, source: str) -> Header | None:
    named = _NAMED_SEPARATOR.fullmatch(opening[0][1]) if opening else None
    if named:
        opening = opening[1:]
    if not opening:
        return None
    lines = [line for _, line in opening]
    refuse_raw_results(lines, source)

    def readings(at: int, separators: str) -> Iterator[Header]:
        if _QUOTED_NAMES.fullmatch(lines[at]):
            separators = " "
        for separator in named[1] if named else separators:
            cells = _first_row(lines[at:], separator)
            # In a table of one column, a comma belongs to the sentence.
            used = separator if len(cells) > 1 else _NO_SEPARATOR
            is_prose = f"{used} " in lines[at] and reads_as_prose(lines[at])
            yield wanted.header_at(opening[at][0], cells, used, is_prose=is_prose)

    rows = [row for at in range(len(lines)) for row in readings(at, _SEPARATORS)]
    first = next((at for at, line in enumerate(lines) if not line.startswith("#")), 0)
    best = wanted.best(rows, readings(first, "\t;|, "))
    if (best.separator != _NO_SEPARATOR and best.rank.is_complete) or not best.is_written:
        return best
    return _as_r_writes(best, opening[first:], wanted) or best


def _as_r_writes(best: Header, opening: Opening, wanted: Wanted) -> Header | None:
    """Two headers of write.table's that show no separator: one name, and unquoted names."""
    if best.rank.is_complete:
        matches = [_AFTER_ROW_NAME.match(text) for line, text in opening if line > best.line]
        separators = {match and match[match.lastindex or 0] for match in matches}
        separator = separators.pop() if len(separators) == 1 else None
        return best._replace(separator=separator) if separator else None
    names, *rows = (text.rstrip("\r\n").split(" ") for _, text in opening)
    spaced = wanted.header_at(opening[0][0], names, " ")
    is_even = {len(cells) - len(names) for cells in rows} in ({0}, {1})
    return spaced if is_even and spaced.rank.is_complete and spaced.rank.found > 1 else None


def _first_row(lines: Sequence[str], separator: str) -> list[str]:
    """A name may hold a line break, and a title a lone quote."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return next(csv.reader(lines[:1], delimiter=separator, skipinitialspace=True))


def _rows(lines: Iterable[str], header: Header, is_unquoted: bool, source: str) -> Rows:
    return _split(_tidied(lines, header, is_unquoted), header, is_unquoted, source)


def _tidied(lines: Iterable[str], header: Header, is_unquoted: bool) -> Iterable[str]:
    return lines if is_unquoted or header.is_spaced else _without_spaces_after_quotes(lines)


def _split(lines: Iterable[str], header: Header, is_unquoted: bool, source: str) -> Rows:
    reader = csv.reader(
        lines,
        delimiter=header.separator,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=not header.is_spaced,
        strict=True,
    )
    line = header.line
    try:
        for cells in reader:
            start, line = line, header.line + reader.line_num
            if line > start + 1 and header.separator == "\t" and any(map(_holds_rows, cells)):
                raise _one_row_or_several(source, start)
            yield start, cells
    except csv.Error as error:
        if "field limit" in str(error) and header.line + reader.line_num == line + 1:
            raise cell_too_long(f"{source}, line {line}") from None
        raise InputError(
            f"{source}, line {line}: a quoted cell is not closed properly ({error}). A cell that "
            'holds a quote goes in quotes itself, with the inner ones doubled: "say ""hi""". '
            'In R, write the table with qmethod = "double".'
        ) from None


def _holds_rows(cell: str) -> bool:
    """No one types both a tab and a line break in a cell."""
    return "\t" in cell and _has_line_break(cell)


def _has_line_break(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _without_spaces_after_quotes(lines: Iterable[str]) -> Iterator[str]:
    """Spaces after a row's last, quoted cell are harmless, but the strict reader refuses them."""
    quotes = 0
    for line in lines:
        quotes += line.count('"')
        yield re.sub(r'" ++(?=[\r\n]*$)', '"', line) if '" ' in line and quotes % 2 == 0 else line


def _quotes_are_text(table: Lines, quoted: Iterable[str], header: Header, source: str) -> bool:
    """Whether the file was written with no quoting, so that a `"` is part of a word.

    It was if each line with a quote splits into a whole row, and has quotes that no writer adds.
    """
    first, separator = next(table()), header.separator
    if header.is_written and any(map(_QUOTED_CELL.fullmatch, first.split(separator))):
        return False
    width, with_quotes = first.count(separator) + 1, dict[int, set[str]]()
    for cells in (line.split(separator) for line in quoted):
        # One cell more is a row name of R's, or follows an extra tab.
        if len(cells) != width and (separator != "\t" or len(cells) != width + 1):
            return False
        for at, cell in enumerate(cells):
            if '"' in cell:
                with_quotes.setdefault(at, set()).add(cell.strip())
    cells_with_quotes = set[str]().union(*with_quotes.values())
    enclosed = set(filter(_QUOTED_CELL.fullmatch, cells_with_quotes))
    has_stray_quote = enclosed != cells_with_quotes
    if separator != "\t":
        is_text = has_stray_quote and not any(" " in cell for cell in enclosed)
    elif enclosed:
        body = islice(table(), header.is_written, None)
        is_text = _are_quotation_marks(with_quotes, body, has_stray_quote=has_stray_quote)
    else:
        is_text = has_stray_quote
    if not is_text:
        return False
    try:
        joined = [
            (line, cell)
            for line, cells in _rows(table(), header, False, source)
            for cell in cells
            if separator in cell or _has_line_break(cell)
        ]
    except InputError:
        return True
    if broken := [line for line, cell in joined if _has_line_break(cell)]:
        raise _one_row_or_several(source, broken[0])
    return not joined


def _are_quotation_marks(
    with_quotes: dict[int, set[str]], lines: Iterable[str], *, has_stray_quote: bool
) -> bool:
    """Between tabs, a writer quotes all of a column's text, or only the cells that need it.

    `with_quotes` has the cells that hold a quote, by column. Excel also quotes a cell for a comma.
    """
    with_bare_text, has_bare_comma = set[int](), False
    for line in lines:
        for at, cell in enumerate(map(str.strip, line.split("\t"))):
            is_enclosed = cell.startswith('"') and cell.endswith('"')
            if at in with_quotes and not is_enclosed and cell.lower() not in MISSING:
                with_bare_text.add(at)
                has_bare_comma = has_bare_comma or "," in cell
        if has_bare_comma and len(with_bare_text) == len(with_quotes):
            break
    if any(len(cells) > 1 and at not in with_bare_text for at, cells in with_quotes.items()):
        return False
    if has_stray_quote:
        return True
    inner = [cell[1:-1] for at in with_bare_text for cell in with_quotes[at]]
    if any('"' in text or not text or text != text.strip() for text in inner):
        return False
    return any(has_bare_comma or not {",", ";"} & set(text) for text in inner)


def _one_row_or_several(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, line {line}: a quote opens here and closes on a later line, so these lines "
        "could be one row or several. Remove the line break, or save it as XLSX."
    )
