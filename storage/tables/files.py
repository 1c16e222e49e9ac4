"""The one reader, and the one writer, of tables."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.utils import infer_compression
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Location, decode_text, digest, locate, read_unpacked, write_bytes
from cuebank.storage.tables.delimited import likely_header, parse_delimited
from cuebank.storage.tables.records import parse_json
from cuebank.storage.tables.table import Table, cell_text, spelling
from cuebank.storage.tables.workbook import parse_workbook

OUTPUT_SUFFIXES = (".csv", ".tsv", ".parquet")
_WORKBOOKS, _PARQUET = (".xlsx", ".xlsm", ".xls", ".ods"), (".parquet", ".pq")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", *_WORKBOOKS, *_PARQUET, *_JSON)


def read_table(
    source: Location | pd.DataFrame,
    wanted: Sequence[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    among: Sequence[str] = (),
) -> Table:
    """Read a table that has the `wanted` columns, by which its header is recognised.

    With `among`, the header is the row with most of those, and a text file keeps no other column.
    """
    if isinstance(source, pd.DataFrame):
        name = "the data frame"
        table = Table(_numbered(source, name), name, digest(source.to_csv(index=False).encode()))
    else:
        table = _read_file(locate(source), str(source), wanted, encoding, sheet, among)
    if not table.frame.columns.empty:
        for column in wanted:
            table.column(column)
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows.")
    return table


def _read_file(
    path: UPath,
    name: str,
    wanted: Sequence[str],
    encoding: str | None,
    sheet: str | None,
    among: Sequence[str],
) -> Table:
    content, suffix = read_unpacked(path), _suffix(path)
    sha256 = digest(content)
    if suffix in _WORKBOOKS:
        return Table(parse_workbook(content, among or wanted, name, sheet), name, sha256)
    if suffix in _PARQUET:
        return Table(_numbered(from_parquet(content, name), name), name, sha256)
    text = decode_text(content, name, encoding)
    if suffix in _JSON:
        return parse_json(text, name, sha256)
    return Table(parse_delimited(text, among or wanted, name, bool(among)), name, sha256)


def _suffix(path: UPath) -> str:
    return (path.with_suffix("") if infer_compression(path.name) else path).suffix.lower()


def is_table(source: Location | pd.DataFrame) -> bool:
    """By its name alone."""
    return isinstance(source, pd.DataFrame) or _suffix(locate(source)) in _TABLES


def has_columns(
    source: Location | pd.DataFrame, names: Sequence[str], encoding: str | None, sheet: str | None
) -> set[str]:
    """Which of `names` a header has, in a file that may be no table at all."""
    if isinstance(source, pd.DataFrame):
        header = [*map(str, source.columns), *map(str, source.index.names)]
    elif is_table(source):
        header = list(
            _read_file(locate(source), str(source), [], encoding, sheet, names).frame.columns
        )
    else:
        header = likely_header(decode_text(read_unpacked(locate(source)), source, encoding), names)
    return {name for name in names if spelling(name) in map(spelling, header)}


def _numbered(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).rename(columns=str)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{source} has two columns named '{twice}'. Rename one.")
    return frame.set_axis([str(row) for row in range(1, len(frame) + 1)])


def from_parquet(content: bytes, source: object) -> pd.DataFrame:
    try:
        return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas(types_mapper=_nullable)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} is not a readable Parquet file: {error}") from None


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


def check_output(path: UPath) -> None:
    if path.suffix.lower() not in OUTPUT_SUFFIXES or path.is_dir():
        raise InputError(f"Cannot write {path}: name a file that ends in .csv, .tsv or .parquet.")


def write_table(frame: pd.DataFrame, path: UPath) -> None:
    check_output(path)
    if (suffix := path.suffix.lower()) == ".parquet":
        write_bytes(path, to_parquet(frame))
    else:
        write_bytes(path, frame.to_csv(index=False, sep="\t" if suffix == ".tsv" else ",").encode())
