"""Writing a workbook, in which text stays text whatever it looks like."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from typing import IO

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.inputs import UNPACKING_ERRORS
from cuebank.storage.tables.limits import long_cell
from cuebank.storage.tables.numbers import MISSING
from cuebank.storage.tables.table import cell_text

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_575, 16_384, 32_767  # Excel's, under a header
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?(e-[0-9]+)?")
_WHOLE_DIGITS = 15  # that a spreadsheet keeps


def check_fits_a_sheet(frame: pd.DataFrame, path: object) -> None:
    if len(frame) > MOST_ROWS:
        fault = f"the table has {len(frame):,} rows, and a sheet holds {MOST_ROWS:,}"
    elif len(frame.columns) > MOST_COLUMNS:
        fault = f"the table has {len(frame.columns):,} columns, and a sheet holds {MOST_COLUMNS:,}"
    elif any(len(str(name)) > LONGEST_CELL for name in frame.columns):
        fault = f"a column's name is longer than a cell's {LONGEST_CELL:,} characters"
    elif place := long_cell(frame, LONGEST_CELL):
        fault = (
            f"'{place[1]}' in row {place[0] + 1} is longer than a cell's {LONGEST_CELL:,} "
            "characters"
        )
    else:
        return
    raise InputError(f"Cannot write {path}: {fault}. Name a .csv or .parquet file.")


def check_replaceable(path: UPath) -> None:
    """A workbook is written whole, so one that holds anybody else's work must not be replaced."""
    if path.is_file() and path.stat().st_size and not _is_as_written(path):
        raise InputError(
            f"Cannot write {path}: this workbook was not written by cuebank, or has been saved by "
            "another program since. Replacing it would lose its other sheets and any edits. "
            "Name a new file, or delete this one if you no longer need it."
        )


def _is_as_written(path: UPath) -> bool:
    with path.open("rb") as stream:
        try:
            return _layout(stream) == _layout(io.BytesIO(to_xlsx(pd.DataFrame(columns=["a"]))))
        except (*UNPACKING_ERRORS, KeyError):
            return False


def _layout(workbook: IO[bytes]) -> list[object]:
    """What all our workbooks share. Every other program writes these parts in its own way."""
    with zipfile.ZipFile(workbook) as archive:
        sheets, styles, cells = (
            archive.open(f"xl/{part}.xml").read(10_000)
            for part in ("workbook", "styles", "worksheets/sheet1")
        )
        return [archive.namelist(), sheets, styles, re.findall(b"<sheetViews>.*<cols>", cells)]


def to_xlsx(frame: pd.DataFrame) -> bytes:
    import xlsxwriter  # here, since most commands write none

    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("cuebank"), workbook.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, (name, cells) in enumerate(frame.items()):
            sheet.set_column(column, column, min(max(len(str(name)) + 2, 10), 40))
            sheet.write_string(0, column, str(name), bold)
            for row, cell in enumerate(_with_numbers(cells.tolist()), 1):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif _is_number(cell):
                    sheet.write_number(row, column, cell)
                elif text := cell_text(cell):
                    sheet.write_string(row, column, text)
    return content.getvalue()


def _is_number(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < 10**_WHOLE_DIGITS


def _with_numbers(cells: Sequence[object]) -> Sequence[object]:
    """A column that was read as text is numbers if that respells no cell, as it would 007."""
    texts = {cell for cell in cells if isinstance(cell, str) and cell.lower() not in MISSING}
    if all(_PLAIN_NUMBER.fullmatch(text) and cell_text(float(text)) == text for text in texts):
        return [float(cell) if isinstance(cell, str) and cell in texts else cell for cell in cells]
    return cells
