"""Lists of rated word pairs or nouns, as their authors publish them or as users make them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing
from cuebank.storage.files import Location
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.tables.table import Table, composed

# Each role, with the names under which published lists have it.
ROLES = {
    "verb": ("verb", "head"),
    "subject": ("subject", "dependent"),
    "object": ("object",),
    "word1": ("word1",),
    "word2": ("word2",),
    "noun": ("noun", "word"),
    "animacy": ("animacy", "AnimMental"),  # the second is VanArsdall & Blunt's (2022)
    "rating": ("rating", "mean_rat", "SimLex999", "Human (mean)", "similarity", "score"),
}
_SHAPES = (("verb", "subject", "nsubj"), ("verb", "object", "obj"), ("word1", "word2", None))


@dataclass(frozen=True)
class AnimacyRatings:
    nouns: list[str]
    values: NDArray[np.float64]  # NaN where a noun was not rated
    columns: tuple[str, str]
    source: str
    sha256: str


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
    sheet: str | None = None,
) -> Ratings | AnimacyRatings:
    """Without a `relation`, the columns tell: `subject` means nsubj, and `word1` similarity."""
    named = columns_by_role(columns, ROLES)
    table = read_table(source, _wanted(named), encoding=encoding, sheet=sheet)
    found = {role: table.column(name) for role, name in named.items()}
    for role, names in ROLES.items():
        if role not in found and (column := next(filter(None, map(table.find, names)), None)):
            found[role] = column

    if {"noun", "animacy"} <= found.keys() and not relation and named.keys() <= {"noun", "animacy"}:
        noun, animacy = found["noun"], found["animacy"]
        nouns, values = _words(table, noun), table.numbers(animacy)
        return AnimacyRatings(nouns, values, (noun, animacy), table.source, table.sha256)
    shapes = list(_SHAPES)
    if (relation or "").lower() in ("obj", "dobj", "iobj") or "object" in named:
        shapes.insert(0, shapes[1])
    if named.keys() & {"word1", "word2"}:
        shapes = shapes[-1:]
    if named.keys() & {"noun", "animacy"}:
        shapes = []
    shape = next((s for s in shapes if {s[0], s[1], "rating"} <= found.keys()), None)
    if shape is None:
        raise InputError(
            f"{table.source} needs the columns verb, subject and rating; or word1, word2 and "
            f"rating; or noun and animacy. It has: {listing(table.frame.columns)}. Name yours with "
            "--column ROLE=NAME. A list with no header must begin with a row of two words and a "
            "number."
        )
    first, second, rating = found[shape[0]], found[shape[1]], found["rating"]
    heads, dependents = _words(table, first), _words(table, second)
    if rating == "mean_rat" and "verb" not in named and (sentence := table.find("sentence")):
        first, heads = sentence, _inflected(table, dependents)
    values = table.numbers(rating)
    used = (first, second, rating)
    return Ratings(
        heads, dependents, values, relation or shape[2], used, table.source, table.sha256
    )


def _wanted(named: Mapping[str, str]) -> Wanted:
    names = ROLES | {role: (name,) for role, name in named.items()}
    layouts: list[tuple[str, ...]] = [
        layout
        for first, second, _ in _SHAPES
        for layout in product(names[first], names[second], names["rating"])
    ]
    layouts += product(names["noun"], names["animacy"])
    return Wanted(layouts, unheaded=("word1", "word2", "rating"))


def _words(table: Table, column: str) -> list[str]:
    words = list(map(composed, table.texts(column)))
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
