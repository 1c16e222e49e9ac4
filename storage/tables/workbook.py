"""Spreadsheet workbooks."""

import io
from collections.abc import Sequence

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from cuebank.errors import InputError, listing, suggestion
from cuebank.storage.tables.table import HEADER_WITHIN, cell_text, frame_from_grid, header_rank


def parse_workbook(
    content: bytes, wanted: Sequence[str], source: str, sheet: str | None
) -> pd.DataFrame:
    """The named sheet, or else the one sheet that has the wanted columns."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in workbook.sheet_names:
            hint = suggestion(sheet, workbook.sheet_names)
            raise InputError(f"{source} has no sheet '{sheet}'. {hint}")
        grids = {
            name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in (workbook.sheet_names if sheet is None else [sheet])
        }
    except CalamineError as error:
        raise InputError(f"{source} is not a readable workbook: {error}.") from None

    headers = {
        name: max(
            (header_rank([cell_text(cell) for cell in row], wanted), -top)
            for top, row in enumerate(grid[:HEADER_WITHIN])
        )
        for name, grid in grids.items()
        if grid
    }
    if not headers:
        raise InputError(f"{source} is empty.")
    most = max(found for (found, _), _ in headers.values())
    complete = [
        name for name, ((found, _), _) in headers.items() if found == most > 0 or not wanted
    ]
    if len(complete) > 1:
        raise InputError(
            f"{source} has several sheets that could be meant: {listing(complete)}. "
            "Choose one with --sheet."
        )
    best = max(headers, key=lambda name: headers[name][0])
    rows = [(line, [cell_text(cell) for cell in row]) for line, row in enumerate(grids[best], 1)]
    return frame_from_grid(rows[-headers[best][1] :], source, "sheet row")
