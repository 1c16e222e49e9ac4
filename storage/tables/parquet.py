"""The wanted columns of a Parquet file, read a batch at a time."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cuebank.errors import InputError
from cuebank.storage.inputs import InputFile
from cuebank.storage.tables.compact import TableBuilder
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.limits import PARQUET_ERRORS, checked_batches, unreadable_parquet
from cuebank.storage.tables.numbers import LIKE_THOUSANDS, may_be_numeric
from cuebank.storage.tables.table import Table, cell_text

_BUFFER_BYTES = 1 << 20  # without one, a column of a row group is read whole


def read_in_pieces(file: InputFile, wanted: Wanted) -> Table | None:
    """None if pandas left a column out of the file, and only described it as an index."""
    try:
        with file.opened() as stream:
            opened = pq.ParquetFile(stream)
            schema = opened.schema_arrow
            indexes = (schema.pandas_metadata or {}).get("index_columns", [])
            if any(isinstance(index, dict) and index["name"] for index in indexes):
                return None
            names = [schema.names[at] for at in wanted.places(schema.names, file.source)]
            builder = TableBuilder(names, file.source)
            numeric = _numeric_columns(opened.metadata)
            others = tuple(name for name in numeric if name not in (*names, *indexes))
            encoded = _with_dictionaries(opened.metadata, names)
            opened = pq.ParquetFile(
                stream, read_dictionary=encoded, buffer_size=_BUFFER_BYTES, pre_buffer=False
            )
            for batch in checked_batches(opened, file.size, file.source, names):
                for name in names:
                    builder.add(name, _as_texts(batch[name]))
    except InputError:
        raise
    except PARQUET_ERRORS as error:
        raise unreadable_parquet(file.source, error) from None
    return replace(builder.table(lambda rows: [str(row + 1) for row in rows]), passed_over=others)


def _numeric_columns(about: pq.FileMetaData) -> Iterator[str]:
    """Numbers may be saved as text, so text is judged by its first and last value in the footer."""
    for at in range(about.num_columns if about.num_row_groups else 0):
        column = about.row_group(0).column(at)
        known, ends = column.statistics, []
        if column.physical_type == "BYTE_ARRAY" and known is not None and known.has_min_max:
            ends = [end.decode(errors="replace") for end in (known.min_raw, known.max_raw)]
        if may_be_numeric(ends):
            yield column.path_in_schema


def _with_dictionaries(about: pq.FileMetaData, names: list[str]) -> list[str]:
    """The columns whose repeated texts Arrow can give once each."""
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    return [
        column.path
        for at, column in enumerate(map(about.schema.column, range(about.num_columns)))
        if column.path in names
        and column.logical_type.type == "STRING"
        and not any("DELTA" in way for group in groups for way in group.column(at).encodings)
    ]


def _as_texts(cells: pa.Array) -> pa.DictionaryArray:
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or pa.types.is_float16(kind):
        return pa.array(map(cell_text, cells.to_pylist()), pa.string()).dictionary_encode()
    encoded = cells.dictionary_encode()
    distinct = encoded.dictionary
    if pa.types.is_floating(kind):
        # A fourth decimal shows that the point is no thousands separator.
        texts = distinct.cast(pa.float64()).cast(pa.string())
        texts = pc.replace_substring_regex(texts, f"^({LIKE_THOUSANDS.pattern})$", r"\10")
    else:
        texts = pa.array(map(cell_text, distinct.to_pylist()), pa.string())
    places = encoded.indices.cast(pa.int32()).fill_null(len(texts))
    return pa.DictionaryArray.from_arrays(places, pa.concat_arrays([texts, pa.array([""])]))
