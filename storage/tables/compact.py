"""A table gathered a piece at a time, with each different text held once and a code in each row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cuebank.errors import InputError
from cuebank.storage.tables.codes import Numbers, code_type
from cuebank.storage.tables.numbers import LIKE_THOUSANDS
from cuebank.storage.tables.table import RowNames, Table

MOST_TEXTS = 100_000  # beyond those, a column's decimal numbers are held as numbers


class GrowingArray:
    """An array that grows in place, and widens its type when it must."""

    def __init__(self) -> None:
        self._bytes, self._type = bytearray(), np.dtype(np.int8)

    def extend(self, values: NDArray[Any]) -> None:
        if (wider := np.promote_types(self._type, values.dtype)) != self._type:
            self._bytes, self._type = bytearray(self.array().astype(wider).data), wider
        self._bytes += values.astype(wider, copy=False).tobytes()

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._type)


class _Column:
    def __init__(self) -> None:
        self.texts: dict[str, int] = {}
        self.codes = GrowingArray()
        self.decimals: GrowingArray | None = None

    def add(self, cells: pa.Array, decimals: Numbers | None) -> None:
        encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
        distinct, places = encoded.dictionary, encoded.indices.to_numpy()
        if len(self.texts) > MOST_TEXTS and not np.isnan(values := _decimals(distinct)).all():
            rest = pc.if_else(np.isnan(values), distinct, "").dictionary_encode()
            decimals = values[places] if decimals is None else np.fmax(values[places], decimals)
            distinct, places = rest.dictionary, rest.indices.to_numpy()[places]
        if decimals is not None and self.decimals is None:
            self.decimals = GrowingArray()
            self.decimals.extend(np.full(len(self.codes.array()), np.nan))
        if self.decimals is not None:
            self.decimals.extend(np.full(len(places), np.nan) if decimals is None else decimals)
        codes = [self.texts.setdefault(text, len(self.texts)) for text in distinct.to_pylist()]
        self.codes.extend(np.array(codes, code_type(len(self.texts)))[places])


def _decimals(cells: pa.Array) -> NDArray[np.float64]:
    """The values of the cells that can be read in one way only, and otherwise NaN.

    The first with each mark stays text, so that the column is judged as if all had.
    """
    values = np.full(len(cells), np.nan)
    is_unsure = np.asarray(pc.match_substring_regex(cells, f"^ *{LIKE_THOUSANDS.pattern} *$"))
    for mark in ".,":
        is_decimal = pc.match_substring_regex(cells, rf"^ *-?\d{{1,20}}[{mark}]\d+ *$")
        places = np.flatnonzero(np.asarray(is_decimal) & ~is_unsure)[1:]
        texts = pc.replace_substring(pc.ascii_trim_whitespace(cells.take(places)), ",", ".")
        values[places] = texts.cast(pa.float64())
    return values


class TableBuilder:
    def __init__(self, names: Sequence[str], source: str) -> None:
        if twice := [name for at, name in enumerate(names) if name in names[:at]]:
            raise InputError(f"{source} has two columns named '{twice[0]}'. Rename one.")
        self._source, self._columns = source, {name: _Column() for name in names}

    def add(self, name: str, cells: pa.Array, decimals: Numbers | None = None) -> None:
        """`cells` are texts, which may be encoded by a dictionary, and none is null."""
        self._columns[name].add(cells, decimals)

    def table(self, namer: RowNames) -> Table:
        frame = {
            name: pd.Categorical.from_codes(
                column.codes.array(), pd.Index(list(column.texts), dtype="str"), validate=False
            )
            for name, column in self._columns.items()
        }
        decimals = {
            name: one.decimals.array() for name, one in self._columns.items() if one.decimals
        }
        table = Table(pd.DataFrame(frame, copy=False), self._source, "")
        return replace(table, named_rows=namer, decimals=decimals)
