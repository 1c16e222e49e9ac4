"""A corpus's times, joined to its texts word by word, repaired, and with exclusions counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention
from cuebank.models.texts import letters, sentence_spans
from cuebank.pipeline.studies.reading import word_columns
from cuebank.pipeline.studies.reading.exclusions import Selection, exclude
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.pipeline.texts import as_read, read_texts
from cuebank.storage.files import Json, Location
from cuebank.storage.reading.texts import Texts, read_provo_texts, whole_texts
from cuebank.storage.reading.times import Times, read_times
from cuebank.storage.tables.files import is_table

KEY = ["text_id", "position"]
SHORTEST_MEDIAN = 10  # times with a smaller median are seconds or logarithms, not milliseconds


@dataclass(frozen=True)
class Corpus:
    texts: Texts
    words: pd.DataFrame  # each word's sentence and mean rt, and any numbers that the table gives
    trials: pd.DataFrame | None  # reader, word (a row of `words`) and rt
    record: Json


def read_corpus(
    section: CorpusSection,
    source: Location | pd.DataFrame,
    extra: Sequence[str],
    convention: Convention = DEFAULT_CONVENTION,
) -> Corpus:
    """`extra` names predictors that the table may hold."""
    times = read_times(
        source,
        section.columns,
        extra,
        section.measure,
        section.encoding,
        section.sheet,
        section.min_accuracy is not None,
    )
    texts = _texts(times, section, convention)
    shown = list(as_read(texts, convention).values())
    words = texts.words.assign(sentence=_sentences(shown))
    if section.texts is None:
        _check_first_words(words.assign(word=list(chain.from_iterable(shown))), times.source)
    selection = Selection(times.rows.assign(word=_joined(times, texts)), dict(times.left_out))
    words, notes = _with_word_columns(words, selection.rows, section, times.source)

    if times.is_shifted and section.repair:
        _repair_shift(selection, words)
        notes.append(
            "Natural Stories' times in this file are listed one word too early. Each was moved "
            "to the next word. To leave them as they are, add --no-repair."
        )
    elif times.is_shifted:
        notes.append(
            "Natural Stories' times in this file are listed one word too early, and were not moved."
        )
    exclude(selection, words, section, times)
    if times.ignores_surprisal:
        notes.append("The table's surprisal is used only with --column surprisal=surprisal.")

    rows = selection.rows
    words["rt"] = rows.groupby("word")["rt"].mean()
    trials = rows[["reader", "word", "rt"]] if "reader" in rows else None
    record = {
        "source": times.source,
        "sha256": times.sha256,
        "layout": times.layout.name,
        "measure": times.measure,
        "texts_source": texts.source,
        "readers": None if trials is None else trials["reader"].nunique(),
        "times": len(rows),
        "in_milliseconds": not rows["rt"][rows["rt"] > 0].median() < SHORTEST_MEDIAN,
        "has_own_length": "length" in words,
        "left_out": {reason: count for reason, count in selection.left_out.items() if count},
        "notes": notes + selection.notes,
    }
    return Corpus(texts, words, trials, record)


def _texts(times: Times, section: CorpusSection, convention: Convention) -> Texts:
    if section.texts is None:
        words = whole_texts(times.rows, times.source, times.layout.unused_positions)
        return Texts(words, times.source, times.sha256)
    if times.layout.name == "provo" and is_table(section.texts):
        return read_provo_texts(section.texts, section.encoding, section.texts_sheet)
    # Words that were shown together, such as `folk_dancer`, have one time and must stay one row.
    as_typed = replace(convention, markup="keep")
    return read_texts(section.texts, None, section.encoding, section.texts_sheet, as_typed)


def _sentences(texts: list[list[str]]) -> np.ndarray:
    lengths = [len(span) for words in texts for span in sentence_spans(words)]
    return np.arange(len(lengths)).repeat(lengths)


def _check_first_words(words: pd.DataFrame, source: str) -> None:
    """Positions cannot show that every text lost its first word, if they counted from 0.

    Capitals can: the texts then begin in lower case, although other sentences do not.
    """
    is_first, is_lower = ~words["text_id"].duplicated(), words["word"].str.islower()
    is_later_start = ~words["sentence"].duplicated() & ~is_first
    if is_later_start.any():
        uses_capitals = is_lower[is_later_start].mean() < 0.2
    else:
        has_stops = words.groupby("text_id")["word"].last().str.endswith(".").mean() > 0.5
        uses_capitals = has_stops and bool(words["word"][~is_first].str.istitle().any())
    if uses_capitals and is_lower[is_first].mean() > 0.5:
        starts = words[is_first & is_lower]
        examples = [
            f"text {text} with '{word}'"
            for text, word in zip(starts["text_id"], starts["word"], strict=True)
        ]
        raise InputError(
            f"{source}: the texts seem to lack their first word, since they begin in lower case "
            f"({listing(examples, 3)}), and the model must read every word. Add rows for the first "
            "words, with empty times. Or count positions from 2, and give the whole texts with "
            "--texts."
        )


def _joined(times: Times, texts: Texts) -> np.ndarray:
    """Each row's place among the texts' words, which must be the word that the row names."""
    rows, words, layout = times.rows, texts.words, times.layout.name
    places = pd.MultiIndex.from_frame(words[KEY])
    # These two corpora are published with some letters garbled.
    spelt = _ascii_letters if layout in ("provo", "pimentel-meister") else letters
    codes, distinct = pd.factorize(rows["word"])
    labels = np.array(list(map(spelt, distinct)), object)[codes]
    known = np.array([*map(spelt, words["word"]), None], object)
    counts_from_zero = rows["position"].min() == 0 < words["position"].min()
    positions = rows["position"] + 1 if counts_from_zero else rows["position"]
    joined = places.get_indexer(pd.MultiIndex.from_arrays([rows["text_id"], positions]))
    if (differs := known[joined] != labels).any():
        row, place = rows.iloc[differs.argmax()], joined[differs.argmax()]
        found = f"has '{words['word'][place]}' there" if place >= 0 else "has no such word"
        raise InputError(
            f"{times.source}, row {row.name}: word {row['position']} of text {row['text_id']} is "
            f"'{row['word']}', but {texts.source} {found}. Number the rows by their word's place "
            "in the whole text, whose first word is 1."
        )
    return joined


def _ascii_letters(word: str) -> str:
    return letters(word.encode("ascii", "ignore").decode())


def _with_word_columns(
    words: pd.DataFrame, rows: pd.DataFrame, section: CorpusSection, source: str
) -> tuple[pd.DataFrame, list[str]]:
    """The words with the table's length, frequency and predictors, and notes on their use."""
    names = rows.columns.drop(
        [*KEY, "word", "rt", "reader", "correct", "is_unmatched"], errors="ignore"
    )
    words = words.assign(**{name: word_columns.by_word(rows, name, source) for name in names})
    notes = []
    is_length_named = "length" in (role.strip().lower() for role in section.columns)
    if "length" in words and not is_length_named and not word_columns.is_word_length(words):
        words = words.drop(columns="length")
        notes.append(
            "The table's column 'length' does not match the number of letters in the words, so "
            "cuebank counted the letters itself. To use the column all the same, add --column "
            "length=length."
        )
    if "frequency" in words and word_columns.needs_logarithm(words, source):
        words["frequency"] = word_columns.log_frequency(words["frequency"])
        notes.append("The table's frequencies are counts or rates, so their logarithm was used.")
    return words, notes


def _repair_shift(selection: Selection, words: pd.DataFrame) -> None:
    """RT(zone) = file(zone - 1). Story 3's zones 229 to 231 follow no such rule."""
    rows = selection.rows
    next_word = words.shift(-1).iloc[rows["word"]].set_axis(rows.index)
    is_odd = (next_word["text_id"] == "3") & next_word["position"].between(229, 231)
    selection.rows = rows.assign(word=rows["word"] + 1)
    selection.drop(
        "the shift leaves it no word", (next_word["text_id"] != rows["text_id"]) | is_odd
    )
