"""Walking through a workbook before it is loaded, for what calamine does not tell.

It allocates the whole rectangle up to a sheet's farthest cell, and ends the process if it cannot.
It also reads an error as an empty cell, and knows no merged cells in ODS.
"""

import io
import posixpath
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.parsers import expat

from cuebank.errors import InputError
from cuebank.storage.inputs import UNPACKING_ERRORS, check_unpacked
from cuebank.storage.tables.limits import check_extent

_LISTS_OF_SHEETS = ("content.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels")

Cell = tuple[int, int]  # row and column, from 0


@dataclass
class SpecialCells:
    """The cells of one sheet that hold more than calamine says."""

    errors: set[Cell] = field(default_factory=set)
    formulas: set[Cell] = field(default_factory=set)  # those that should have a value
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # first and last; only in ODS


class Survey(NamedTuple):
    sheets: defaultdict[str, SpecialCells]
    is_stale: bool  # it asks to be calculated when it is opened


def survey_workbook(content: bytes, source: str) -> Survey:
    """Refuses one past the limits."""
    if not content:
        raise InputError(f"{source} is empty.")
    if not content.startswith(b"PK"):
        return Survey(_special_cells_in_xls(content, source), False)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_unpacked(sum(part.file_size for part in archive.infolist()), len(content), source)
        if "xl/workbook.bin" in archive.namelist():
            raise InputError(f"{source} is a binary workbook. Save it as XLSX.")
        walks = {part: _walked(archive, part, source) for part in archive.namelist()}
    except InputError:
        raise
    except (*UNPACKING_ERRORS, LookupError, OverflowError, expat.ExpatError) as error:
        raise InputError(f"{source} is not a readable workbook: {error}.") from None
    document, workbook, relations = (walks.get(part, _Walk(source)) for part in _LISTS_OF_SHEETS)
    sheets = defaultdict(SpecialCells, document.tables)
    for link, name in workbook.links.items():
        if walk := walks.get(posixpath.join("/xl", relations.links.get(link, ""))[1:]):
            sheets[name] = walk.special
    return Survey(sheets, workbook.is_stale)


def _special_cells_in_xls(content: bytes, source: str) -> defaultdict[str, SpecialCells]:
    """The old format's sheets are small, so their size needs no check."""
    import xlrd  # here, since few files are that old

    try:
        workbook = xlrd.open_workbook(
            file_contents=content, logfile=io.StringIO(), ragged_rows=True
        )
    except Exception as error:  # damage raises errors of many kinds
        raise InputError(f"{source} is not a readable workbook: {error}.") from None
    sheets = defaultdict[str, SpecialCells](SpecialCells)
    for sheet in workbook.sheets():
        sheets[sheet.name].errors = {
            (row, column)
            for row in range(sheet.nrows)
            for column, kind in enumerate(sheet.row_types(row))
            if kind == xlrd.XL_CELL_ERROR
        }
    return sheets


def _walked(archive: zipfile.ZipFile, part: str, source: str) -> "_Walk":
    walk, parser = _Walk(f"{source} ({PurePosixPath(part).stem})"), expat.ParserCreate()
    parser.StartElementHandler = walk.enter
    try:
        with archive.open(part) as stream:
            parser.ParseFile(stream)
    except expat.ExpatError:
        if part.lower().endswith(".xml"):  # and not a picture, say
            raise
    walk.finish_sheet()
    return walk


class _Walk:
    """Follows the rows and cells of XLSX or ODS, and notes how far those with a value reach."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.row = self.column = self.rows = self.columns = self.given = 0
        self.kind: str | None = None  # of the cell
        self.special = SpecialCells()
        self.tables: dict[str, SpecialCells] = {}  # by name: ODS has all sheets in one part
        self.links: dict[str, str] = {}  # by id: a sheet's name, or its part
        self.is_stale = False

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c" if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self.row, self.column = int(place[len(letters) :]), _column_number(letters)
                self.kind = attributes.get("t")
            case "v" if self.kind == "e":
                self._note_value()
                self.special.errors.add((self.row - 1, self.column - 1))
            case "v" | "is":
                self._note_value()
            case "f" if self.kind in (None, "n", "b"):  # text may rightly be empty
                self.special.formulas.add((self.row - 1, self.column - 1))
            case "c" | "table-cell" | "covered-table-cell":
                self.column += int(attributes.get("table:number-columns-repeated", 1))
                self.kind = attributes.get("t")
                if "office:value-type" in attributes:
                    self._note_value()
                    self._mark_open_document_cell(attributes)
            case "row" | "table-row":
                step = int(attributes.get("table:number-rows-repeated", 1))
                self.row, self.column = int(attributes.get("r", self.row + step)), 0
            case "table":
                self.finish_sheet()
                self.special = self.tables[attributes.get("table:name", "")] = SpecialCells()
            case "sheet" if "r:id" in attributes:
                self.links[attributes["r:id"]] = attributes["name"]
            case "calcPr":
                self.is_stale = attributes.get("fullCalcOnLoad") in ("1", "true")
            case "Relationship" if "Target" in attributes:
                self.links[attributes["Id"]] = attributes["Target"]

    def finish_sheet(self) -> None:
        check_extent(self.rows, self.columns, self.given, self.source)
        self.row = self.column = self.rows = self.columns = self.given = 0

    def _mark_open_document_cell(self, attributes: dict[str, str]) -> None:
        if attributes.get("calcext:value-type") == "error":
            self.special.errors.add((self.row - 1, self.column - 1))
        if (rows := int(attributes.get("table:number-rows-spanned", 1))) > 1:
            top, column = self.row - 1, self.column - 1
            self.special.merged.append(((top, column), (top + rows - 1, column)))

    def _note_value(self) -> None:
        self.given += 1
        if self.row > self.rows:
            self.rows = self.row
        if self.column > self.columns:
            self.columns = self.column


@cache
def _column_number(letters: str) -> int:
    return sum(26**at * (int(letter, 36) - 9) for at, letter in enumerate(letters[:9][::-1]))
