"""The second-hand copies of GECO and of UCL's self-paced times, and what they lost on the way."""

from dataclasses import replace

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Location, locate
from cuebank.storage.reading.layouts import GECO_COPY, UCL_COPY, Layout
from cuebank.storage.reading.texts import Texts, in_reading_order
from cuebank.storage.tables.codes import distinct_rows
from cuebank.storage.tables.files import columns_among, is_table, read_table
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.numbers import MISSING
from cuebank.storage.tables.table import Table, recoded

MATERIAL = "EnglishMaterial_corrected.csv"
_MATERIAL_COLUMNS = ("WORD_ID", "SENTENCE_ID", "WORD")


def mended(table: Table, layout: Layout) -> tuple[Table, dict[str, int]]:
    """With the layout's columns as any corpus has them, and the rows left out, by reason."""
    if layout.name == GECO_COPY:
        is_empty = np.asarray(table.categories(layout.word) == "")
        if is_empty.all():
            raise InputError(f"{table.source}: the column '{layout.word}' is empty.")
        table = table.rows(~is_empty)
        text, position = _split_ids(table, layout.text[0])
        columns = {layout.text[0]: text, layout.position: position}
        return _with(table, columns), {"the copy has lost the word": int(is_empty.sum())}
    if layout.name == UCL_COPY:
        words = table.categories(layout.word)
        spelt = recoded(words.codes, ["None" if w == "nan" else w for w in words.categories])
        numbers = _sentence_numbers(table, layout.text[0])
        return _with(table, {layout.word: spelt, layout.text[0]: numbers}), {}
    return table, {}


def _with(table: Table, columns: dict[str, pd.Categorical]) -> Table:
    named = {table.column(name): cells for name, cells in columns.items()}
    return replace(table, frame=table.frame.assign(**named))


def _split_ids(table: Table, name: str) -> tuple[pd.Categorical, pd.Categorical]:
    """An id is the part of the novel, the screen, and the word's place on that screen."""
    ids = table.categories(name)
    parts = ids.categories.str.extract(r"^(\d+-\d+)-(\d{1,9})$")
    if (is_odd := parts[0].isna().to_numpy()[ids.codes]).any():
        row = int(is_odd.argmax())
        raise InputError(
            f"{table.source}, row {table.row_name(row)}: '{ids[row]}' in the column '{name}' is "
            "not a word's id, such as 1-5-12. A spreadsheet program may have turned it into a "
            "date, so use the file as you downloaded it."
        )
    return recoded(ids.codes, list(parts[0])), recoded(ids.codes, list(parts[1]))


def _sentence_numbers(table: Table, name: str) -> pd.Categorical:
    """Sentences that were shown with a typing error have no number, so their words name them."""
    numbers, sentences = table.categories(name), table.categories("sentence")
    pairs, firsts = distinct_rows([numbers.codes, sentences.codes])
    found = list(zip(numbers[firsts], sentences[firsts], strict=True))
    known = {sentence: number for number, sentence in found if number.lower() not in MISSING}
    unnumbered = sorted({sentence for _, sentence in found if sentence} - known.keys())
    known |= {sentence: f"unnumbered-{n}" for n, sentence in enumerate(unnumbered, 1)}
    ids = [known.get(text, "") if number.lower() in MISSING else number for number, text in found]
    return recoded(pairs, ids)


def material_beside(source: Location | pd.DataFrame) -> UPath | None:
    if isinstance(source, pd.DataFrame):
        return None
    paths = (locate(source).with_name(name) for name in (MATERIAL, f"{MATERIAL}.gz"))
    return next((path for path in paths if path.exists()), None)


def is_material(source: Location, encoding: str | None, sheet: str | None) -> bool:
    wanted = Wanted([_MATERIAL_COLUMNS])
    return is_table(source) and "WORD_ID" in columns_among(source, wanted, encoding, sheet)


def read_material(
    source: Location, text_ids: "pd.Series[str]", encoding: str | None, sheet: str | None
) -> Texts:
    """GECO's words with their capitals, on the screens that have times."""
    table = read_table(source, _MATERIAL_COLUMNS, encoding=encoding, sheet=sheet)
    text, position = _split_ids(table, "WORD_ID")
    columns = {"text_id": text.astype("str"), "position": position.astype(int)}
    words = pd.DataFrame(columns, table.frame.index)
    words = words.assign(word=table.texts("WORD"), sentence=table.texts("SENTENCE_ID"))
    words = words[(words["word"] != "") & words["text_id"].isin(text_ids.unique())]
    return Texts(_with_stops(in_reading_order(words, table.source)), table.source, table.sha256)


def lower_case_texts(words: pd.DataFrame, source: str, sha256: str) -> Texts:
    """Without the material, only a sentence's first word and `I` can get their capitals back."""
    if (is_empty := words["sentence"].isna()).any():
        raise InputError(f"{source}, row {is_empty.idxmax()}: 'sentence_id' is empty.")
    words = in_reading_order(words, source)
    has_capital = (words["sentence"] != words["sentence"].shift()) | (words["word"] == "i")
    spelt = words["word"].mask(has_capital, words["word"].str.capitalize())
    return Texts(_with_stops(words.assign(word=spelt)), source, sha256)


def _with_stops(words: pd.DataFrame) -> pd.DataFrame:
    """The copy has no punctuation, so neither a model nor a parser would see a sentence end."""
    is_last = words["sentence"] != words["sentence"].shift(-1)
    spelt = words["word"].mask(is_last & ~words["word"].str.contains("[.?!]"), words["word"] + ".")
    return words.assign(word=spelt).drop(columns="sentence").reset_index(drop=True)
