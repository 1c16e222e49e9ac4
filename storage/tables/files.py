"""The one reader, and the one writer, of tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.utils import infer_compression
from upath import UPath

from cuebank.errors import InputError, listing, warn_caller
from cuebank.storage.files import Location, in_natural_order, locate, write_bytes
from cuebank.storage.inputs import R_SUFFIXES, InputFile
from cuebank.storage.tables import folders, parquet
from cuebank.storage.tables.delimited import likely_header, parse_delimited
from cuebank.storage.tables.digests import frame_digest
from cuebank.storage.tables.factors import with_level_orders
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.limits import (
    PARQUET_ERRORS,
    check_cells,
    check_parquet,
    unreadable_parquet,
)
from cuebank.storage.tables.numbers import decimal_mark
from cuebank.storage.tables.records import parse_json
from cuebank.storage.tables.table import Table, cell_text, spelling
from cuebank.storage.tables.workbook import parse_workbook
from cuebank.storage.tables.xlsx import check_fits_a_sheet, check_replaceable, to_xlsx

if TYPE_CHECKING:
    from cuebank.storage.sources.listing import SourceFile

TableSource = Location | pd.DataFrame | Table

OUTPUT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".xls"), "text"),  # EyeLink's .xls is text with tabs
    **dict.fromkeys((".xlsx", ".xlsm", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys(R_SUFFIXES, "R"),
}
_WORKBOOK_OPENINGS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: TableSource,
    wanted: Sequence[str] | Wanted,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """A table that has the `wanted` columns. With `Wanted`, the caller says what is missing."""
    if isinstance(source, pd.DataFrame):
        name = "the data frame"
        table = _with_mark(Table(_numbered(source, name), name, frame_digest(source)))
    elif isinstance(source, Table):
        table = source
    else:
        sought = wanted if isinstance(wanted, Wanted) else Wanted([wanted])
        read = _read_several if folders.is_several(locate(source)) else read_file
        table = read(source, sought, encoding, sheet)
    if not (table.frame.columns.empty or isinstance(wanted, Wanted)):
        for column in wanted:
            table.column(column)
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows.")
    return table


def list_tables(source: UPath) -> list["SourceFile"]:
    """Those of a folder or pattern, in the order of their rows.

    Files named .txt count only if there are no other tables, since they are as often notes.
    """
    from cuebank.storage.sources.listing import list_files  # slow to import

    files, passed_over = list_files(source, has_table_name)
    if source.is_dir():
        folders.check_whole(source, (file.name for file in files))
    if not files:
        files, passed_over = list_files(source, lambda name: name.lower().endswith(".txt"))
    if not files:
        only = f" It holds only {listing(passed_over, 5)}." if passed_over else ""
        raise InputError(f"Found no table at {source}.{only} Give a file such as items.csv.")
    if passed_over:
        warn_caller(
            f"These files in {source} were not read, because their names are not those of "
            f"tables: {listing(passed_over, 5)}."
        )
    return sorted(files, key=lambda file: in_natural_order(file.name))


def _read_several(
    source: Location, wanted: Wanted, encoding: str | None, sheet: str | None
) -> Table:
    wanted = replace(wanted, chosen=None)  # a file's header lacks the columns that its path gives
    files = list_tables(locate(source))
    read = ((file.name, read_file(file.url, wanted, encoding, sheet)) for file in files)
    filled = ((name, folders.with_path_columns(one, name)) for name, one in read if len(one.frame))
    if wanted.only:
        return folders.joined_compactly(filled, str(source))
    if not (tables := dict(filled)):
        raise InputError(f"{source} has no rows.")
    kinds = folders.common_kinds((t.source, folders.kinds_of(t)) for t in tables.values())
    return with_level_orders(folders.joined(tables, kinds, str(source)), tables.values())


def read_file(source: Location, wanted: Wanted, encoding: str | None, sheet: str | None) -> Table:
    """One file, which may have no rows."""
    table = _read_file(InputFile(source), wanted, encoding, sheet)
    check_cells(table.frame, table.source, table.row_name)
    return table


def _read_file(file: InputFile, wanted: Wanted, encoding: str | None, sheet: str | None) -> Table:
    match file_format(file):
        case "json":
            return parse_json(file.text(encoding), file.source, file.sha256)
        case "workbook":
            in_sheet = parse_workbook(file.content(), wanted, file.source, sheet)
            return _with_mark(replace(in_sheet, sha256=file.sha256))
        case "R":
            from cuebank.storage.tables import r_tables  # rdata imports xarray, which is slow

            frame = _numbered(r_tables.parse_r_table(file, wanted, encoding, sheet), file.source)
            arranged = r_tables.arranged_factors(frame)
            return _with_mark(Table(frame, file.source, file.sha256, arranged=arranged))
        case "parquet":
            if wanted.only and (table := parquet.read_in_pieces(file, wanted)):
                return _with_mark(replace(table, sha256=file.sha256))
            check_parquet(content := file.content(), file.source)
            frame = _numbered(from_parquet(content, file.source), file.source)
        case _:
            table, separator = parse_delimited(partial(file.blocks, encoding), wanted, file.source)
            return _with_mark(replace(table, sha256=file.sha256), separator)
    return _with_mark(Table(frame, file.source, file.sha256))


def _with_mark(table: Table, separator: str = "") -> Table:
    first = table.frame.iloc[:500, :200].to_numpy(object).T.tolist()
    mark = decimal_mark((list(map(cell_text, column)) for column in first), separator)
    return replace(table, decimal_mark=mark)


def file_format(file: InputFile) -> str | None:
    """None for text that need not be a table."""
    return "workbook" if file.opening.startswith(_WORKBOOK_OPENINGS) else _FORMATS.get(file.suffix)


def is_table(source: TableSource) -> bool:
    """By its name alone."""
    if isinstance(source, pd.DataFrame | Table):
        return True
    return has_table_name((path := locate(source)).name) or folders.is_several(path)


def has_table_name(name: str) -> bool:
    path = PurePosixPath(name)
    bare = path.with_suffix("") if infer_compression(path.name) else path
    return bare.suffix.lower() in _FORMATS


def columns_among(
    source: TableSource, wanted: Wanted, encoding: str | None, sheet: str | None
) -> set[str]:
    """Which of the wanted names a header has, in a file that may be no table at all."""
    if isinstance(source, pd.DataFrame):
        header = [*map(str, source.columns), *map(str, source.index.names)]
    elif isinstance(source, Table):
        header = list(source.frame.columns)
    elif folders.is_several(locate(source)):
        header = list(read_table(source, wanted, encoding=encoding, sheet=sheet).frame.columns)
    elif (kind := file_format(file := InputFile(source))) in ("text", None):
        header = likely_header(file.lines(encoding), wanted, file.source, may_be_prose=kind is None)
    else:
        header = list(_read_file(file, wanted, encoding, sheet).frame.columns)
    return {name for name in wanted.names if spelling(name) in map(spelling, header)}


def _numbered(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).rename(columns=str)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{source} has two columns named '{twice}'. Rename one.")
    return frame.set_axis([str(row) for row in range(1, len(frame) + 1)])


def from_parquet(content: bytes, source: object) -> pd.DataFrame:
    try:
        return as_frame(pq.ParquetFile(pa.BufferReader(content)).read())
    except PARQUET_ERRORS as error:
        raise unreadable_parquet(source, error) from None


def as_frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=_nullable)


def _nullable(kind: pa.DataType) -> pd.Int64Dtype | None:
    # Otherwise one empty cell would turn a column of whole numbers into floats.
    return pd.Int64Dtype() if pa.types.is_signed_integer(kind) else None


def to_parquet(frame: pd.DataFrame, *, index: bool = False) -> bytes:
    try:
        return frame.to_parquet(index=index)
    except pa.ArrowException:
        # A data frame may mix words and numbers in one column, which Parquet cannot.
        mixed = {
            name: frame[name].map(cell_text)
            for name in frame.columns
            if frame[name].dtype == object
        }
        return frame.assign(**mixed).to_parquet(index=index)


def check_output(path: UPath, known: pd.DataFrame | None = None) -> None:
    """Refuse a path to which this table cannot be written.

    `known` is the part of the table that is there before the work starts.
    """
    if path.suffix.lower() not in OUTPUT_SUFFIXES or path.is_dir():
        raise InputError(
            f"Cannot write {path}: name a file that ends in .csv, .tsv, .xlsx or .parquet."
        )
    if path.suffix.lower() == ".xlsx":
        check_replaceable(path)
        if known is not None:
            check_fits_a_sheet(known, path)


def write_table(frame: pd.DataFrame, path: UPath) -> None:
    check_output(path, frame)
    match path.suffix.lower():
        case ".parquet":
            content = to_parquet(frame)
        case ".xlsx":
            content = to_xlsx(frame)
        case suffix:
            content = to_text(frame, "\t" if suffix == ".tsv" else ",")
    write_bytes(path, content)


def to_text(frame: pd.DataFrame, separator: str, *, header: bool = True) -> bytes:
    text = frame.to_csv(index=False, sep=separator, header=header)
    if "\r" in text:  # a cell with one is quoted only if rows end with one
        text = frame.to_csv(index=False, sep=separator, header=header, lineterminator="\r\n")
    return text.encode()
