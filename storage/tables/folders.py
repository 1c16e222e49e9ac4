"""A folder or pattern of tables, whose files together are one table."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from glob import has_magic
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
from fsspec.utils import glob_translate
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.storage.files import digest_of, read_bytes
from cuebank.storage.inventory import read_inventory
from cuebank.storage.parts import MANIFEST
from cuebank.storage.tables.compact import TableBuilder
from cuebank.storage.tables.numbers import has_decimal_commas
from cuebank.storage.tables.table import RowNames, Table, cell_text, spelling
from cuebank.storage.workspace import Workspace

STORE_FILE = "zarr.json"
Kinds = dict[str, str]  # by column: a type of pandas's, or "" if it has no values


_TYPES = {"i": "Int64", "u": "Int64", "f": "float64", "b": "boolean"}
_IN_PATH = re.compile(r"([^/=]+)=([^/]*)/")  # as in condition=high/part-0.parquet
_MISSING_IN_PATH = "__HIVE_DEFAULT_PARTITION__"


def is_several(path: UPath) -> bool:
    """Whether it names a folder or a pattern. A web server calls every page a folder."""
    if path.protocol in ("http", "https"):
        return False
    return path.is_dir() or (has_magic(path.path) and not path.exists())


def would_match(source: UPath, output: UPath) -> bool:
    """Whether the source is a pattern that stands for this file, or for tables in this folder."""
    if not has_magic(source.path) or output.protocol != source.protocol or source.exists():
        return False
    root = next((place for place in source.parents if place.exists()), source.parent)
    pattern = re.escape(root.path) + glob_translate(source.path.removeprefix(root.path))
    inside = [] if output.suffix else [output / "part-0.parquet", output / "table.csv"]
    return any(re.match(pattern, path.path) for path in (output, *inside))


def check_whole(folder: UPath, found: Iterable[str]) -> None:
    """A folder that cuebank wrote must hold its parts and no other table, or its rows would differ.

    `found` are the names of the tables in it.
    """
    if (folder / STORE_FILE).exists():
        raise InputError(f"{folder} is a store. Give a table, or a folder of tables.")
    if (inventory := read_inventory(Workspace.inside(folder).root)) and not inventory.finished:
        raise InputError(f"{folder} is unfinished. Run the command that makes it again.")
    try:
        manifest = json.loads(read_bytes(folder / MANIFEST))
        kind, names = manifest["format"], [part["name"] for part in manifest["parts"]]
    except (InputError, ValueError, KeyError, TypeError):
        return  # it is not ours
    if kind == "cuebank-corpus":
        raise InputError(f"{folder} is a parsed corpus. `cuebank sites` makes a table from it.")
    present = set(found)
    if missing := set(names) - present:
        raise InputError(
            f"{folder} lacks {listing(sorted(missing), 3)}. Run the command that made it again."
        )
    if others := present - set(names):
        raise InputError(
            f"{folder} holds {listing(sorted(others), 3)}, which the command that made it did not "
            "write. Move that elsewhere."
        )


def with_path_columns(table: Table, name: str) -> Table:
    """Arrow, Spark and DuckDB move a column into the names of folders when they partition by it."""
    given = {unquote(column): value for column, value in _IN_PATH.findall(name)}
    added = {
        column: "" if value == _MISSING_IN_PATH else unquote(value)
        for column, value in given.items()
        if table.find(column) is None
    }
    return replace(table, frame=table.frame.assign(**added))


def kinds_of(table: Table) -> Kinds:
    def kind(column: "pd.Series[Any]") -> str:
        values = column.dropna().infer_objects()  # true and false with gaps come as objects
        values = values.astype("str") if values.dtype == "category" else values
        if values.dtype.kind == "u" and len(values) and int(values.max()) >= 2**63:
            return "str"  # hashes, which are too large for Int64
        return _TYPES.get(values.dtype.kind, str(values.dtype)) if len(values) else ""

    return {str(name): kind(column) for name, column in table.frame.items()}


def common_kinds(files: Iterable[tuple[str, Kinds]]) -> Kinds:
    """For each column, as the first file spells it, a type that holds the values of all files."""
    found: dict[str, set[str]] = {}
    first = ""
    for source, kinds in files:
        if not found:
            first, found = source, {name: set() for name in kinds}
        names = _as_spelt_in(found, kinds)
        extra, absent = (
            [name for name in one if name not in other]
            for one, other in ((names.values(), found), (found, names.values()))
        )
        if extra or absent:
            has, lacks = (source, first) if extra else (first, source)
            raise InputError(
                f"{has} has the column '{(extra or absent)[0]}', and {lacks} does not. The tables "
                "of a folder need the same columns; or choose some with a pattern, such as "
                "'folder/list*.csv'."
            )
        for name, kind in kinds.items():
            found[names[name]].add(kind)
    return {name: _common(kinds - {""}) for name, kinds in found.items()}


def _common(kinds: set[str]) -> str:
    if len(kinds) == 1:
        return kinds.pop()
    return "float64" if kinds <= {"Int64", "float64"} else "str"


def _as_spelt_in(columns: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    known = list(columns)
    free = {spelling(column): column for column in set(known).difference(names)}
    return {name: name if name in known else free.pop(spelling(name), name) for name in names}


def joined(tables: Mapping[str, Table], kinds: Kinds, source: str) -> Table:
    """One table with the rows of all the files.

    `tables` are by their names in the folder, which go into the labels of their rows.
    """
    frames = []
    for name, table in tables.items():
        frame = table.with_decimal_points().frame
        frame = frame.rename(columns=_as_spelt_in(kinds, list(frame.columns)))
        typed = pd.DataFrame({column: _typed(frame[column], kinds[column]) for column in kinds})
        frames.append(typed.set_axis([f"{label} of {name}" for label in frame.index]))
    first, marks = next(iter(tables.values())), {table.decimal_mark for table in tables.values()}
    return replace(
        first,
        frame=pd.concat(frames),
        source=source,
        sha256=digest_of([table.sha256 for table in tables.values()]),
        decimal_mark=None if None in marks else ".",
    )


def joined_compactly(tables: Iterable[tuple[str, Table]], source: str) -> Table:
    """The same for columns of text, with one file held at a time."""
    builder, first, starts = None, ("", Kinds()), [0]
    namers, digests, marks = list[tuple[str, RowNames]](), list[str](), set[str | None]()
    passed_over: dict[str, None] = {}
    for name, table in tables:
        kinds = dict.fromkeys(table.frame.columns, "str")
        if builder is None:
            builder, first = TableBuilder(list(kinds), source), (table.source, kinds)
        common = common_kinds([first, (table.source, kinds)])
        for as_written, column in _as_spelt_in(common, kinds).items():
            cells = table.categories(as_written)
            texts = cells.categories
            if table.decimal_mark == "," and has_decimal_commas(texts):
                texts = texts.str.replace(",", ".")
            encoded = pa.DictionaryArray.from_arrays(cells.codes, list(texts))
            builder.add(column, encoded, table.decimals.get(as_written))
        starts.append(starts[-1] + len(table.frame))
        namers.append((name, table.namer))
        digests.append(table.sha256)
        marks.add(table.decimal_mark)
        passed_over |= dict.fromkeys(table.passed_over)
    if builder is None:
        raise InputError(f"{source} has no rows.")

    def namer(rows: NDArray[np.intp]) -> list[str]:
        files, names = np.searchsorted(starts, rows, "right") - 1, np.empty(len(rows), object)
        for at in np.unique(files):
            name, of_file = namers[at]
            names[files == at] = [f"{n} of {name}" for n in of_file(rows[files == at] - starts[at])]
        return list(names)

    mark = None if None in marks else "."
    whole = replace(builder.table(namer), passed_over=tuple(passed_over))
    return replace(whole, sha256=digest_of(digests), decimal_mark=mark)


def _typed(column: "pd.Series[Any]", kind: str) -> "pd.Series[Any]":
    if kind == "str" and column.dtype != "str":
        column = column.astype(object).map(cell_text)
    return column.astype(pd.api.types.pandas_dtype(kind))
