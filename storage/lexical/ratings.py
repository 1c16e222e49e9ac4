"""Lists of rated word pairs, as their authors publish them or as users make them."""

import csv
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing, suggestion
from cuebank.storage.files import Location, decode, digest, locate, read_bytes
from cuebank.storage.tables.delimited import SEPARATORS, parse_delimited
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.numbers import looks_numeric, parse_numbers
from cuebank.storage.tables.table import HEADER_WITHIN, Table, frame_from_grid, header_rank

# Each role, with the names under which published lists have it.
ROLES = {
    "verb": ("verb", "head"),
    "subject": ("subject", "dependent"),
    "object": ("object",),
    "word1": ("word1", "word 1"),
    "word2": ("word2", "word 2"),
    "rating": ("rating", "mean_rat", "SimLex999", "Human (mean)", "similarity", "score"),
}
_NAMES = [name for names in ROLES.values() for name in names]
_NOT_DELIMITED = re.compile(r"\.(xls[xm]?|ods|parquet|pq|jsonl?|ndjson)", re.IGNORECASE)


@dataclass(frozen=True)
class Ratings:
    first: list[str]  # the heads, if there is a relation
    second: list[str]
    values: NDArray[np.float64]  # NaN where a pair was not rated
    relation: str | None  # None for similarity
    columns: tuple[str, str, str]  # where the three came from
    source: str
    sha256: str


def read_ratings(
    source: Location | pd.DataFrame,
    relation: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Ratings:
    """Without a `relation`, the columns tell: `subject` means nsubj, and `word1` similarity."""
    named = {role.strip().lower(): name for role, name in (columns or {}).items()}
    for role in named.keys() - ROLES.keys():
        raise InputError(f"A column cannot play the role '{role}'. {suggestion(role, ROLES)}")
    table = _read(source, list(dict.fromkeys([*named.values(), *_NAMES])), encoding)
    found = {role: table.column(name) for role, name in named.items()}
    for role, names in ROLES.items():
        if role not in found and (column := next(filter(None, map(table.find, names)), None)):
            found[role] = column

    shapes = [("verb", "subject", "nsubj"), ("verb", "object", "obj"), ("word1", "word2", None)]
    if (relation or "").lower() in ("obj", "dobj", "iobj") or "object" in named:
        shapes.insert(0, shapes[1])
    if named.keys() & {"word1", "word2"}:
        shapes = shapes[-1:]
    shape = next((s for s in shapes if {s[0], s[1], "rating"} <= found.keys()), None)
    if shape is None:
        raise InputError(
            f"{table.source} needs the columns verb, subject and rating, or word1, word2 and "
            f"rating. It has: {listing(table.frame.columns)}. Name yours with --column ROLE=NAME. "
            "A list with no header must begin with a row of two words and a number."
        )
    first, second, rating = found[shape[0]], found[shape[1]], found["rating"]
    heads, dependents = _words(table, first), _words(table, second)
    if rating == "mean_rat" and "verb" not in named and (sentence := table.find("sentence")):
        first, heads = sentence, _inflected(table, dependents)
    values = parse_numbers(table.texts(rating), list(table.frame.index), table.source, rating)
    used = (first, second, rating)
    return Ratings(
        heads, dependents, values, relation or shape[2], used, table.source, table.sha256
    )


def _read(source: Location | pd.DataFrame, names: Sequence[str], encoding: str | None) -> Table:
    if isinstance(source, pd.DataFrame) or _NOT_DELIMITED.fullmatch(locate(source).suffix):
        return read_table(source, [], encoding=encoding)
    content, name = read_bytes(locate(source)), str(source)
    lines = re.split(r"\r\n|\r|\n", decode(content, name, encoding))
    for at, line in enumerate(lines):
        if line.strip() and not line.startswith("#"):
            break
        # The lists that come with gensim put their header, like their credits, behind a #.
        lines[at] = line[1:] if _is_header(line[1:], names) else ""
    has_header = any(_is_header(line, names) for line in lines[:HEADER_WITHIN])
    frame = None if has_header else _without_header(lines, name)
    if frame is None:
        frame = parse_delimited("\n".join(lines), names, name)
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    return Table(frame, name, digest(content))


def _is_header(line: str, names: Sequence[str]) -> bool:
    return header_rank(re.split(f"[{SEPARATORS}]", line.replace('"', "")), names)[0] >= 3


def _without_header(lines: Sequence[str], source: str) -> pd.DataFrame | None:
    """The rows of a list that begins at once with `word, word, number`, as most published do."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for separator in "\t;|, " if filled else "":
        try:
            cells = _cells(filled[0][1], separator)
            if len(cells) >= 3 and not "".join(cells[3:]) and looks_numeric([cells[2].strip()]):
                rows = [(number, _cells(line, separator)) for number, line in filled]
                return frame_from_grid([(0, ["word1", "word2", "rating"]), *rows], source)
        except csv.Error as error:
            raise InputError(f"{source} is not a table of text: {error}.") from None
    return None


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))


def _words(table: Table, column: str) -> list[str]:
    words = [unicodedata.normalize("NFC", word) for word in table.texts(column)]
    if "" in words:
        row = table.frame.index[words.index("")]
        raise InputError(
            f"{table.source}, row {row}: '{column}' is empty. Fill it or drop the row."
        )
    return words


def _inflected(table: Table, subjects: Sequence[str]) -> list[str]:
    """DTFit's verbs as its sentences have them: a bare verb cannot follow a singular subject."""
    verbs = []
    for row, subject, sentence in zip(
        table.frame.index, subjects, table.texts("sentence"), strict=True
    ):
        words = sentence.rstrip(". ").split()
        if len(words) != 3 or words[1].lower() != subject.lower():
            raise InputError(
                f"{table.source}, row {row}: '{sentence}' is not a determiner, the subject and a "
                "verb, as DTFit's sentences are. Name the verbs' column with --column verb=NAME."
            )
        verbs.append(words[2])
    return verbs
