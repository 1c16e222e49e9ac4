"""Reading spreadsheet workbooks."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from cuebank.errors import InputError, listing, suggestion, warn_caller
from cuebank.storage.tables.grid import Rows, frame_of, numbers_passed_over
from cuebank.storage.tables.header import HEADER_WITHIN, Header, Wanted
from cuebank.storage.tables.survey import Cell, Survey, survey_workbook
from cuebank.storage.tables.table import Table, cell_text, spelling
from cuebank.storage.trials.recognition import refuse_raw_results

Headed = tuple[CalamineSheet, Header]


def parse_workbook(content: bytes, wanted: Wanted, source: str, sheet: str | None) -> Table:
    """The named sheet, or else the one visible sheet that has the wanted columns."""
    survey = survey_workbook(content, source)
    sheets = _sheets(content, source, sheet)
    headed = [(found, header) for found in sheets if (header := _find_header(found, wanted))]
    if not headed:
        raise InputError(f"{source} is empty.")
    fitting = [pair for pair in headed if pair[1].rank.is_complete or not pair[1].is_written]
    if len(fitting) > 1:
        fitting = [pair for pair in fitting if not _is_codebook(pair, fitting)] or fitting
    if len(fitting) > 1:
        raise InputError(
            f"{source} has several sheets that could be meant: "
            f"{listing(found.name for found, _ in fitting)}. Choose one with --sheet."
        )
    chosen, header = max(fitting or headed, key=lambda pair: pair[1].rank)
    refuse_raw_results([line for _, line in islice(_lines(chosen), HEADER_WITHIN)], source)
    header.check_is_only(source, "sheet row")
    body = partial(_body, chosen, survey, header.line + header.is_written)
    places = wanted.places(header.names, source)
    _check_computed_cells(chosen, survey, header, set(places), source)
    frame = frame_of(header.names, body(), places, source, "sheet row")
    return Table(frame, source, "", passed_over=numbers_passed_over(header.names, body(), places))


def sheets_as_lines(content: bytes, source: str, sheet: str | None) -> list[list[tuple[int, str]]]:
    """For sheets that are no tables: each one's numbered rows, with tabs between the cells."""
    survey_workbook(content, source)
    return [list(_lines(found)) for found in _sheets(content, source, sheet)]


def _lines(sheet: CalamineSheet) -> Iterator[tuple[int, str]]:
    return ((line, "\t".join(cells).strip("\t")) for line, cells in _rows(sheet))


def _sheets(content: bytes, source: str, sheet: str | None) -> list[CalamineSheet]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return [workbook.get_sheet_by_name(name) for name in _names(workbook, sheet, source)]
    except CalamineError as error:
        raise InputError(f"{source} is not a readable workbook: {error}.") from None


def _is_codebook(candidate: Headed, sheets: list[Headed]) -> bool:
    """It lists another sheet's columns, one to a row, so one of its rows passed for a header."""
    sheet, header = candidate
    rows = (cells for _, cells in islice(_rows(sheet), HEADER_WITHIN))
    listed = {spelling(next(filter(str.strip, cells), "")) for cells in rows}
    for names in (set(map(spelling, other.filled)) for _, other in sheets if other is not header):
        shared = [at for at, name in enumerate(header.filled) if spelling(name) in names]
        if shared == [0] and len(names & listed) > max(len(names) / 2, 1):
            return True
    return False


def _check_computed_cells(
    sheet: CalamineSheet, survey: Survey, header: Header, kept: set[int], source: str
) -> None:
    """An error is a missing value, as in R. A formula's value may merely not have been saved."""

    def in_table(cells: set[Cell]) -> set[Cell]:
        return {(row, column) for row, column in cells if row + 1 >= header.line and column in kept}

    def where(cells: set[Cell]) -> str:
        row, column = min(cells)
        return f"{source}, sheet row {row + 1}, column '{header.names[column]}'"

    formulas = in_table(survey.sheets[sheet.name].formulas)
    values = {
        (line - 1, column): cell
        for line, cells in (_rows(sheet) if formulas else ())
        for column, cell in enumerate(cells)
        if cell and (line - 1, column) in formulas
    }
    are_placeholders = survey.is_stale and set(values.values()) == {"0"}  # as some programs save
    if uncalculated := formulas if are_placeholders else formulas - values.keys():
        raise InputError(
            f"{where(uncalculated)}: this formula has never been calculated, so the file does not "
            f"hold its value ({len(uncalculated):,} in all). Open the workbook in a spreadsheet "
            "program and save it again."
        )
    if errors := in_table(survey.sheets[sheet.name].errors):
        warn_caller(
            f"{where(errors)}: an error such as #DIV/0! is read as a missing value "
            f"({len(errors):,} in all)."
        )


def _names(workbook: CalamineWorkbook, sheet: str | None, source: str) -> list[str]:
    if sheet is None:
        return [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    known = workbook.sheet_names
    alike = [sheet] if sheet in known else [n for n in known if spelling(n) == spelling(str(sheet))]
    if not alike:
        raise InputError(f"{source} has no sheet '{sheet}'. {suggestion(str(sheet), known)}")
    return alike


def _find_header(sheet: CalamineSheet, wanted: Wanted) -> Header | None:
    filled = (row for row in _rows(sheet) if "".join(row[1]).strip())
    rows = [wanted.header_at(*row) for row in islice(filled, HEADER_WITHIN)]
    return wanted.best(rows, rows[:1]) if rows else None


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]  # calamine gives the empty rows above, but no empty columns
    for line, row in enumerate(sheet.iter_rows(), 1):
        if row.count("") < len(row):
            yield line, margin + [cell if type(cell) is str else _shown(cell) for cell in row]


def _shown(cell: object) -> str:
    return str(cell).upper() if isinstance(cell, bool) else cell_text(cell)


def _body(sheet: CalamineSheet, survey: Survey, first: int) -> Rows:
    """A cell that is merged over several rows, as an item's number often is, counts for each."""
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or survey.sheets[sheet.name].merged:
        merged.setdefault(top + 1, []).append((column, bottom + 1))
    running: dict[int, tuple[str, int]] = {}
    for line, cells in _rows(sheet):
        if line >= first:
            for column, last in merged.get(line, ()):
                if column < len(cells):
                    running[column] = cells[column], last
            for column, (cell, last) in running.items():
                cells[column] = cell if line <= last else cells[column]
            yield line, cells
