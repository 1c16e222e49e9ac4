"""The digest of a data frame, which manifests record: that of the CSV that pandas would write."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuebank.storage.files import digest

_QUOTED = re.compile(r'[,"\n]')


def frame_digest(frame: pd.DataFrame) -> str:
    """Arrow joins the usual kinds of column several times as fast, to the same bytes."""
    if (
        frame.shape[1] < 2
        or frame.empty
        or not all(_is_usual(column) for _, column in frame.items())
    ):
        return digest(frame.to_csv(index=False, lineterminator="\n").encode())
    rows = pc.binary_join_element_wise(*(_cells(column) for _, column in frame.items()), ",")
    header = frame.head(0).to_csv(index=False, lineterminator="\n")
    return digest("\n".join([header[:-1], *rows.to_pylist(), ""]).encode())


def _is_usual(column: "pd.Series[Any]") -> bool:
    if column.dtype == "str":  # Python's versions differ on what these need
        return not column.str.contains("[\r\0]").any()
    return column.dtype in (np.int64, np.float64, np.bool_)


def _cells(column: "pd.Series[Any]") -> pa.Array:
    encoded = pa.chunked_array([pa.array(column)]).combine_chunks().dictionary_encode()
    texts = [
        '"' + text.replace('"', '""') + '"' if _QUOTED.search(text) else text
        for text in map(str, encoded.dictionary.to_pylist())
    ]
    return pa.array(texts, pa.string()).take(encoded.indices).fill_null("")
