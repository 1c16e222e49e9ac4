"""A table read from a user's file, with its columns found by name however they are spelt."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, suggestion
from cuebank.limits import LONGEST_WORD
from cuebank.storage.tables.codes import Codes, Mask, Numbers, code_type, counts, narrowed
from cuebank.storage.tables.numbers import has_decimal_commas, looks_numeric, parse_numbers

# R writes `text id` as text.id, and gensim's lists put their header behind a #.
_NOT_SPELT = re.compile(r"^\s*#|[\s_\u200b\ufeff]+|(?<=[^\W\d])[.-](?=\w)")
_ZERO_WIDTH = re.compile("[\u200b\u2060\ufeff]")
_WHOLE = re.compile(r"-?[0-9]+([.,]00?)?")  # not three zeros, which may be thousands

RowNames = Callable[[NDArray[np.intp]], list[str]]


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # cells of text files stay text; the index names rows in messages
    source: str
    sha256: str
    regions: tuple[str, ...] = ()  # columns that, joined, make up the sentence
    default_cue: str | None = None  # one of those
    decimal_mark: str | None = "."  # the likelier one, for a column that could be read either way
    arranged: tuple[str, ...] = ()  # R's factors whose levels are not in alphabetical order
    named_rows: RowNames | None = None  # in place of the index, where rows are too many for one
    # Of a column with very many different numbers: those for which its cells were left empty.
    decimals: Mapping[str, Numbers] = field(default_factory=dict)
    passed_over: tuple[str, ...] = ()  # columns that were not kept, and seem to hold numbers

    def row_name(self, row: int) -> str:
        return self.namer(np.array([row]))[0]

    @property
    def namer(self) -> RowNames:
        """What messages call the rows at some places. It does not hold on to the cells."""
        index = self.frame.index
        return self.named_rows or (lambda rows: list(map(str, index[rows])))

    def rows(self, kept: Mask) -> "Table":
        """Those rows, under the names that they had."""
        if kept.all():
            return self
        namer, columns = self.namer, {name: one.array[kept] for name, one in self.frame.items()}
        return replace(
            self,
            frame=pd.DataFrame(columns, copy=False),
            named_rows=lambda rows: namer(np.flatnonzero(kept)[rows]),
            decimals={name: values[kept] for name, values in self.decimals.items()},
        )

    def find(self, name: str) -> str | None:
        """The column of that name; failing that, of that name in another case or spacing."""
        if name in self.frame.columns:
            return name
        alike = [column for column in self.frame.columns if spelling(column) == spelling(name)]
        if len(alike) > 1:
            raise InputError(
                f"{self.source}: '{name}' could be the column '{alike[0]}' or '{alike[1]}'. "
                "Rename one, or spell it exactly."
            )
        return alike[0] if alike else None

    def column(self, name: str) -> str:
        if (column := self.find(name)) is None:
            raise missing_column(self.source, name, self.frame.columns)
        return column

    def check_named_once(self, name: str) -> None:
        """For a column that cuebank finds by itself, which could be `Item` as well as `item`."""
        alike = [column for column in self.frame.columns if spelling(column) == spelling(name)]
        if len(alike) > 1 and len({tuple(self.texts(column)) for column in alike}) > 1:
            raise InputError(
                f"{self.source} has the columns '{alike[0]}' and '{alike[1]}', which differ, and "
                f"either could be the {name}. Rename one."
            )

    def with_decimal_points(self) -> "Table":
        """For a table that our numbers will join, since R reads only one decimal mark in a file."""
        if self.decimal_mark != ",":
            return self
        converted = {
            str(name): cells.str.replace(",", ".")
            for name, cells in self.frame.items()
            if cells.dtype == "str" and has_decimal_commas(cells.dropna().unique())
        }
        return replace(self, frame=self.frame.assign(**converted), decimal_mark=".")

    def texts(self, name: str) -> list[str]:
        """A column's cells as text, without the spaces around them, and each spelt in one way."""
        codes, texts = self._distinct(name)
        return np.array(texts, object)[codes].tolist()

    def categories(self, name: str) -> pd.Categorical:
        """The same texts, each held once."""
        return recoded(*self._distinct(name))

    def _distinct(self, name: str) -> tuple[Codes, list[str]]:
        """The texts in the order of their first rows, and each row's place among them."""
        column = self.frame[self.column(name)]
        if isinstance(column.array, pd.Categorical):
            used = pd.unique(column.array.codes)
            places = np.zeros(len(column.array.categories) + 1, code_type(len(used)))
            places[used] = np.arange(len(used))
            codes = places[column.array.codes]
            cells = np.array([*column.array.categories.tolist(), None], object)[used].tolist()
        else:
            if column.dtype.kind not in "iufb" and column.dtype != "str":  # may not be hashable
                column = pd.Series(list(map(cell_text, column.tolist())), dtype=object)
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            cells = distinct.tolist()
        return codes, _as_first_spelt([cell_text(cell).strip() for cell in cells])

    def rows_with(self, name: str, values: Sequence[str]) -> tuple[NDArray[np.bool_], list[str]]:
        """The rows that hold any of the values, and the values that none holds.

        They match in any case, and 7 as 7.0 too.
        """
        codes, distinct = self._distinct(name)
        texts = _as_first_spelt([text.strip().casefold() for text in (*values, *distinct)])
        sought, held = texts[: len(values)], texts[len(values) :]
        found = set(sought) & set(held)
        absent = [value for value, text in zip(values, sought, strict=True) if text not in found]
        return np.array([text in found for text in held], bool)[codes], absent

    def level_order(self, name: str) -> list[str]:
        """The levels of a column for which someone chose an order, and otherwise none.

        Those of an unordered categorical column are often only in the order of their first rows.
        """
        kind = self.frame[column := self.column(name)].dtype
        if isinstance(kind, pd.CategoricalDtype) and (kind.ordered or column in self.arranged):
            return list(dict.fromkeys(cell_text(level).strip() for level in kind.categories))
        return []

    def looks_numeric(self, name: str) -> bool:
        if self.frame[self.column(name)].dtype.kind in "iuf":
            return True
        cells = self.categories(name)
        rows = counts(cells.codes, len(cells.categories)).tolist()
        return looks_numeric(dict(zip(cells.categories, rows, strict=True)))

    def numbers(
        self, name: str, words: Mapping[str, float] | None = None, remedy: str = ""
    ) -> NDArray[np.float64]:
        """Missing cells are NaN. `words`, in lower case, are those that stand for a number."""
        return self.narrow_numbers(name, words, remedy).astype(np.float64)

    def narrow_numbers(
        self, name: str, words: Mapping[str, float] | None = None, remedy: str = ""
    ) -> Numbers:
        """The same numbers, in four bytes each if that changes none."""
        column = self.frame[self.column(name)]
        if column.dtype.kind not in "iuf":
            codes, cells = self._distinct(name)

            def where(cell: int) -> str:
                return f"{self.source}, row {self.row_name(int((codes == cell).argmax()))}"

            values = parse_numbers(cells, where, name, self.decimal_mark, words or {}, remedy)
            if (decimals := self.decimals.get(self.column(name))) is None:
                return narrowed(values)[codes]
            return np.fmax(found := values[codes], decimals, out=found)
        is_narrow = column.dtype == np.float32
        numbers = column.to_numpy() if is_narrow else column.to_numpy(float, na_value=np.nan)
        if (endless := np.isinf(numbers)).any():
            raise InputError(
                f"{self.source}, row {self.row_name(int(endless.argmax()))}: '{name}' is infinite. "
                "Correct or empty the cell."
            )
        return numbers


def recoded(codes: Codes, texts: list[str]) -> pd.Categorical:
    """The text at each code. Some of the `texts` may be equal."""
    places, distinct = pd.factorize(pd.Index(texts, dtype="str"))
    if len(distinct) < len(texts):
        codes = places.astype(code_type(len(distinct)))[codes]
    return pd.Categorical.from_codes(codes, distinct, validate=False)


def _as_first_spelt(texts: list[str]) -> list[str]:
    """Files that were pasted together mix 7 with 7.0, and é with e and an accent, for one id."""
    seen = [text if text.isascii() else _ZERO_WIDTH.sub("", text) or text for text in texts]
    if all(map(_WHOLE.fullmatch, filter(None, seen))):
        keys = [text.replace(",", ".").partition(".")[0] for text in seen]
    else:
        keys = list(map(composed, seen))
    first: dict[str, str] = {}
    return list(map(first.setdefault, keys, seen))


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Only if it is short, since composing is quadratic in a run of accents."""
    return unicodedata.normalize(form, text) if len(text) <= LONGEST_WORD else text


def spelling(name: str) -> str:
    return _NOT_SPELT.sub("", composed(name, "NFKC")).casefold()


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or (not isinstance(cell, np.ndarray) and cell != cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def missing_column(source: str, name: str, columns: Iterable[str]) -> InputError:
    known = [column for column in columns if column.strip()]
    hint = suggestion(name, known) if known else "The file is empty."
    if name == "sentence" and known and len(" ".join(known).split()) > 2 * len(known) + 1:
        hint = "Its first line looks like a sentence: add a header above it."
    if name == "sentence":
        hint += " If the sentences are in another column, name it with --column sentence=NAME."
    return InputError(f"{source} has no column '{name}'. {hint}")
