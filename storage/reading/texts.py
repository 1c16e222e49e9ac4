"""Texts: a text on each line, or a table with a row for each word."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError
from cuebank.limits import LONGEST_WORD
from cuebank.storage.files import Location
from cuebank.storage.inputs import InputFile
from cuebank.storage.tables.codes import (
    Codes,
    Mask,
    code_type,
    codes_of,
    distinct_rows,
    first_repeat,
)
from cuebank.storage.tables.files import TableSource, read_table
from cuebank.storage.tables.header import HEADER_WITHIN
from cuebank.storage.tables.numbers import MISSING
from cuebank.storage.tables.table import RowNames, Table, recoded

WORD_COLUMNS = ("text_id", "position", "word")


@dataclass(frozen=True)
class Texts:
    words: pd.DataFrame  # text_id, position and word, in reading order
    source: str
    sha256: str

    def __post_init__(self) -> None:
        if (is_long := self.words["word"].str.len() > LONGEST_WORD).any():
            row = self.words[is_long].iloc[0]
            raise InputError(
                f"{self.source}: word {row['position']} of text {row['text_id']} is longer than "
                f"the limit of {LONGEST_WORD:,} characters. Put spaces between words."
            )

    def by_text(self) -> dict[str, list[str]]:
        texts = self.words.groupby("text_id", sort=False)["word"]
        return {str(id): words.tolist() for id, words in texts}

    @classmethod
    def of(cls, texts: Mapping[str, list[str]], source: str, sha256: str) -> "Texts":
        rows = [(id, at, word) for id, words in texts.items() for at, word in enumerate(words, 1)]
        if not rows:
            raise InputError(f"{source} holds no text.")
        return cls(pd.DataFrame(rows, columns=list(WORD_COLUMNS)), source, sha256)


def read_lines(source: Location, encoding: str | None) -> Texts:
    """Ids count the lines that are not empty."""
    file = InputFile(source)
    filled = filter(None, map(str.strip, file.lines(encoding)))
    opening = list(islice(filled, HEADER_WITHIN))
    if opening and _have_columns(opening):
        raise InputError(
            f"{file.source} looks like a table, and its other columns would be read as words. For "
            "a table, name its columns sentence, or text_id, position and word. For a text on "
            "each line, remove the tabs and other columns."
        )
    texts = {str(number): line.split() for number, line in enumerate(chain(opening, filled), 1)}
    return Texts.of(texts, file.source, file.sha256)


def _have_columns(lines: list[str]) -> bool:
    """Prose has commas too, so those count only under a first line without spaces."""
    separators = "\t" if len(lines) < 2 or " " in lines[0] else "\t,;|"
    return any(all(mark in line[:-1] for line in lines) for mark in separators)


def read_word_table(
    source: TableSource,
    names: Mapping[str, str],
    encoding: str | None,
    sheet: str | None,
) -> Texts:
    text, position, word = (names.get(role, role) for role in WORD_COLUMNS)
    table = read_table(source, [text, position, word], encoding=encoding, sheet=sheet)
    rows = word_rows(table, [text], position, word)
    refuse_repeats(rows, ["text_id", "position"], table)
    _, words = distinct_words(rows, table.namer)
    return Texts(whole_texts(words, table.source), table.source, table.sha256)


def read_provo_texts(source: Location, encoding: str | None, sheet: str | None) -> Texts:
    """Provo's predictability norms repeat the whole text in every row."""
    table = read_table(source, ["Text_ID", "Text"], encoding=encoding, sheet=sheet)
    texts = dict(zip(table.texts("Text_ID"), table.texts("Text"), strict=True))
    return Texts.of({id: text.split() for id, text in texts.items()}, table.source, table.sha256)


def word_rows(table: Table, text: list[str], position: str, word: str) -> pd.DataFrame:
    """The three columns, checked, with texts as categories. Several columns may name a text."""
    parts, words = [table.categories(name) for name in text], table.categories(word)
    places = table.narrow_numbers(position)

    def refuse(fault: str, is_bad: Mask) -> None:
        if is_bad.any():
            row = table.row_name(int(is_bad.argmax()))
            raise InputError(f"{table.source}, row {row}: {fault}.")

    for name, part in zip(text, parts, strict=True):
        refuse(f"'{name}' is empty", _is_missing_id(table, name, part.categories)[part.codes])
    is_whole = (places >= 0) & (places <= 1e9) & (np.floor(places) == places)
    refuse(f"'{position}' is not a whole number", ~is_whole)
    refuse(f"'{word}' is empty", (words.categories == "")[words.codes])
    has_space = np.asarray(words.categories.str.contains(r"\s"))
    refuse(f"'{word}' holds more than one word", has_space[words.codes])
    ids = parts[0]
    if len(parts) > 1:
        texts, firsts = distinct_rows([part.codes for part in parts])
        names = zip(*(part[firsts] for part in parts), strict=True)
        ids = recoded(texts, list(map("-".join, names)))
    positions = places.astype(code_type(int(places.max()) + 1))
    return pd.DataFrame({"text_id": ids, "position": positions, "word": words}, copy=False)


def _is_missing_id(table: Table, name: str, ids: "pd.Index[str]") -> Mask:
    """Among numbers, NA is a missing id, and would otherwise start a text of its own."""
    is_missing = ids.str.lower().isin(MISSING)
    return is_missing if is_missing.any() and table.looks_numeric(name) else ids == ""


def refuse_repeats(rows: pd.DataFrame, key: list[str], table: Table, remedy: str = "") -> None:
    if repeat := first_repeat([codes_of(rows[name]) for name in key]):
        again, first = map(table.row_name, repeat)
        named = ", ".join(f"{name} {rows[name].iloc[repeat[0]]}" for name in key)
        raise InputError(
            f"{table.source}, row {again}: {named} is repeated from row {first}.{remedy}"
        )


def distinct_words(rows: pd.DataFrame, namer: RowNames) -> tuple[Codes, pd.DataFrame]:
    """The first row of each word at each place, under its name, and every row's place in those."""
    places, firsts = distinct_rows([codes_of(rows[name]) for name in WORD_COLUMNS])
    words = rows.iloc[firsts].astype({"text_id": "str", "position": int, "word": "str"})
    return places, words.set_axis(namer(firsts))


def in_reading_order(words: pd.DataFrame, source: str) -> pd.DataFrame:
    """Texts go by their ids, with numbers as numbers. No place may have two words."""
    if (clashes := words.duplicated(["text_id", "position"], keep=False)).any():
        one, other = words[clashes].sort_values(["text_id", "position"]).head(2).itertuples()
        raise InputError(
            f"{source}, row {other.Index}: word {other.position} of text {other.text_id} is "
            f"'{other.word}', but row {one.Index} has '{one.word}'."
        )
    return words.iloc[np.lexsort(np.array([words["position"], _ranks(words["text_id"])]))]


def whole_texts(
    words: pd.DataFrame, source: str, unused_positions: Collection[tuple[str, int]] = ()
) -> pd.DataFrame:
    """The distinct `words`, in reading order.

    Positions count from 0 if any text's do, and otherwise from 1. None may be missing, apart from
    the `unused_positions`, each a text and a number that a published corpus passes over.
    """
    ordered = in_reading_order(words[list(WORD_COLUMNS)], source)
    before_first = min(ordered["position"].min(), 1) - 1
    previous = ordered.groupby("text_id", sort=False)["position"].shift(fill_value=before_first)
    is_gap = ordered["position"] - previous > 1
    for text, position in unused_positions:
        is_next = (previous == position - 1) & (ordered["position"] == position + 1)
        is_gap &= ~(is_next & (ordered["text_id"] == text))
    if is_gap.any():
        after, gaps = ordered[is_gap].iloc[0], is_gap.sum()
        others = f" The table has {gaps:,} such gaps." if gaps > 1 else ""
        raise InputError(
            f"{source}, row {after.name}: text {after['text_id']} has no word "
            f"{after['position'] - 1} before this one, and a model must read every word.{others} "
            "Add it; or, for reading times, give the whole texts with --texts."
        )
    return ordered.reset_index(drop=True)


def _ranks(ids: "pd.Series[str]") -> NDArray[np.intp]:
    codes, names = pd.factorize(ids)
    padded = names.str.replace(r"\d+", lambda number: number[0].zfill(20), regex=True)
    return np.argsort(np.lexsort(np.array([names, padded], str)))[codes]
