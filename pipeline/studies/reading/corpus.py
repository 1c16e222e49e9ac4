"""A corpus's times, joined to its texts word by word, repaired, and with exclusions counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.models.conventions import DEFAULT_CONVENTION, Convention
from cuebank.models.texts import letters, sentence_spans
from cuebank.pipeline.studies.reading import exclusions, word_columns
from cuebank.pipeline.studies.reading.exclusions import Selection
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.pipeline.texts import as_read, read_texts
from cuebank.storage.files import Json, Location
from cuebank.storage.reading import copies
from cuebank.storage.reading.layouts import FIRST_PASS, GECO_COPY, GO_PAST, MEASURES, REGRESSIONS
from cuebank.storage.reading.measures import unusable
from cuebank.storage.reading.texts import Texts, distinct_words, read_provo_texts, whole_texts
from cuebank.storage.reading.times import Times, read_times
from cuebank.storage.tables.codes import Codes, Mask, Numbers, code_type, counts, means
from cuebank.storage.tables.files import is_table

KEY = ["text_id", "position"]
SHORTEST_MEDIAN = 10  # times with a smaller median are seconds or logarithms, not milliseconds


@dataclass(frozen=True)
class SingleTrials:
    """An entry for each row of the file, in a few bytes."""

    readers: pd.Categorical
    words: Codes
    values: dict[str, Numbers]  # by measure, and NaN where the row is left out


@dataclass(frozen=True)
class Corpus:
    texts: Texts
    words: pd.DataFrame  # each word's sentence and mean rt, and any numbers that the table gives
    single: SingleTrials | None
    record: Json

    @property
    def measures(self) -> tuple[str, ...]:
        """Those of the single trials, if there are any."""
        return tuple(self.single.values) if self.single else ()

    @property
    def follows_gap(self) -> "pd.Series[bool]":
        """Whether participants saw a word just before this one that the corpus lacks."""
        return _follows_gap(self.words, self.record["layout"], 1)

    def trials_of(self, measure: str) -> pd.DataFrame:
        """The columns reader, word (a row of `words`) and rt, which is 0 or 1 for regressions."""
        if self.single is None:
            raise KeyError(measure)
        kept = ~np.isnan(values := self.single.values[measure])
        readers = self.single.readers[kept]
        if not (sizes := counts(readers.codes, len(readers.categories))).all():
            readers = readers.remove_categories(readers.categories[sizes == 0])
        words, rt = self.single.words[kept].astype(np.int32), values[kept].astype(float)
        return pd.DataFrame({"reader": readers, "word": words, "rt": rt}, copy=False)


def read_corpus(
    section: CorpusSection,
    source: Location | pd.DataFrame,
    extra: Sequence[str],
    convention: Convention = DEFAULT_CONVENTION,
    lags: int = 0,
) -> Corpus:
    """`extra` names predictors that the table may hold. `lags` are the words of spillover."""
    times = read_times(
        source,
        section.columns,
        extra,
        section.measure,
        section.encoding,
        section.sheet,
        section.min_accuracy is not None,
    )
    places, named = distinct_words(times.rows, times.namer)
    texts, notes = _texts(times, named, section, source, convention)
    shown = list(as_read(texts, convention).values())
    words = texts.words.assign(sentence=_sentences(shown, _has_added_stops(times, section)))
    if section.texts is None and times.layout.name != GECO_COPY:
        _check_first_words(words.assign(word=list(chain.from_iterable(shown))), times.source)
    places = _joined(named, times, texts).astype(code_type(len(words)))[places]
    words = _with_word_columns(words, times, places, section, notes)

    shared = Selection(np.ones(len(places), bool), dict(times.left_out))
    if times.is_shifted and section.repair:
        shared.drop("the shift leaves it no word", _has_no_next_word(words)[places])
        places = np.minimum(places + 1, len(words) - 1)
        notes.append(
            "Natural Stories' times in this file are listed one word too early. Each was moved "
            "to the next word. To leave them as they are, add --no-repair."
        )
    elif times.is_shifted:
        notes.append(
            "Natural Stories' times in this file are listed one word too early, and were not moved."
        )
    exclusions.exclude_rows(shared, section, times)
    notes += times.notes

    unfit = _unfit_words(words, section, times, lags)
    values, kept, left_out = {}, {}, {}
    for measure in _measures(times):
        selection = shared.copy()
        try:
            if measure == REGRESSIONS:
                found = exclusions.regressions(selection, section, times)
            else:
                exclusions.exclude_times(selection, measure, section, times)
                found = times.measures[measure]
        except InputError as error:
            if measure == times.measure:
                raise
            notes.append(unusable(measure, error))
            continue
        for reason, is_unfit in unfit.items():
            selection.drop(reason, is_unfit[places])
        if measure == times.measure:
            notes += selection.notes
        elif not selection.kept.any():
            continue
        values[measure], kept[measure] = np.where(selection.kept, found, np.nan), selection.kept
        left_out[measure] = {reason: count for reason, count in selection.left_out.items() if count}

    rt, is_kept = values[times.measure], kept[times.measure]
    words["rt"] = means(rt, places, len(words), is_kept)
    single, readers = None, None
    if "reader" in times.rows:
        single = SingleTrials(pd.Categorical(times.rows["reader"]), places, values)
        sizes = counts(single.readers.codes, len(single.readers.categories), is_kept)
        readers = int(np.count_nonzero(sizes))
    record = {
        "source": times.source,
        "sha256": times.sha256,
        "layout": times.layout.name,
        "measure": times.measure,
        "columns": {name: column for name, column in times.columns.items() if name in values},
        "unread_columns": times.unread,
        "texts_source": texts.source,
        "readers": readers,
        "times": int(is_kept.sum()),
        "in_milliseconds": not exclusions.median(rt, rt > 0) < SHORTEST_MEDIAN,
        "has_own_length": "length" in words,
        "left_out": left_out[times.measure],
        "measures": {
            name: {"trials": int(kept[name].sum()), "left_out": left_out[name]}
            for name in (values if single else ())
        },
        "notes": notes,
    }
    return Corpus(texts, words, single, record)


def _measures(times: Times) -> list[str]:
    derived = [REGRESSIONS] if {FIRST_PASS, GO_PAST} <= times.measures.keys() else []
    return [measure for measure in MEASURES if measure in (*times.measures, *derived)]


def _follows_gap(words: pd.DataFrame, layout: str, reach: int) -> "pd.Series[bool]":
    """Whether any of the `reach` words that were shown before each one is missing."""
    positions = words["position"]
    earlier = positions.groupby(words["text_id"]).shift(reach)
    earlier = earlier.fillna(positions.groupby(words["text_id"]).cumcount() + 1 - reach)
    return (positions - earlier > reach) & (layout == GECO_COPY)


def _unfit_words(
    words: pd.DataFrame, section: CorpusSection, times: Times, lags: int
) -> dict[str, Mask]:
    """The words whose times are left out, by reason."""
    is_near_gap = _follows_gap(words, times.layout.name, max(lags, 1))
    unfit = {"the copy lacks a word shortly before": is_near_gap.to_numpy()}
    if section.drop_edges:
        is_inner = words["sentence"].duplicated() & words["sentence"].duplicated(keep="last")
        unfit["the word begins or ends a sentence"] = ~is_inner.to_numpy()
    return unfit


def _texts(
    times: Times,
    named: pd.DataFrame,
    section: CorpusSection,
    source: Location | pd.DataFrame,
    convention: Convention,
) -> tuple[Texts, list[str]]:
    """The texts, and notes on them. `named` are the distinct words that the times name."""
    saved = section.encoding, section.texts_sheet
    if _has_added_stops(times, section):
        note = (
            "This copy of GECO has no punctuation, and lacks some words, among them many names. "
            "cuebank put a full stop after each sentence, and left out the times of the words "
            "whose spillover would come from a missing one."
        )
        if material := section.texts or copies.material_beside(source):
            return copies.read_material(material, named["text_id"], *saved), [note]
        lower = f"Its names are in lower case. For their capitals, add --texts {copies.MATERIAL}."
        words = named[[*KEY, "word", "sentence"]]
        return copies.lower_case_texts(words, times.source, times.sha256), [f"{note} {lower}"]
    if section.texts is None:
        words = whole_texts(named, times.source, times.layout.unused_positions)
        return Texts(words, times.source, times.sha256), []
    if times.layout.name == "provo" and is_table(section.texts):
        return read_provo_texts(section.texts, *saved), []
    # Words that were shown together, such as `folk_dancer`, have one time and must stay one row.
    return read_texts(section.texts, None, *saved, replace(convention, markup="keep")), []


def _has_added_stops(times: Times, section: CorpusSection) -> bool:
    saved = section.encoding, section.texts_sheet
    return times.layout.name == GECO_COPY and (
        section.texts is None or copies.is_material(section.texts, *saved)
    )


def _sentences(texts: list[list[str]], has_added_stops: bool) -> np.ndarray:
    if has_added_stops:  # each ends a sentence, even after "Mr" or before a small letter
        return (
            np.cumsum(
                [
                    not at or words[at - 1].endswith(".")
                    for words in texts
                    for at in range(len(words))
                ]
            )
            - 1
        )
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


def _joined(rows: pd.DataFrame, times: Times, texts: Texts) -> np.ndarray:
    """Each row's place among the texts' words, which must be the word that the row names."""
    words, layout = texts.words, times.layout.name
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
    words: pd.DataFrame, times: Times, places: Codes, section: CorpusSection, notes: list[str]
) -> pd.DataFrame:
    """The words with the table's length, frequency and predictors. It adds notes on their use."""
    others = [*KEY, "word", "sentence", "reader", "correct", "is_unmatched"]
    names = times.rows.columns.drop(others, errors="ignore")
    words = words.assign(
        **{name: word_columns.by_word(times, name, places, len(words)) for name in names}
    )
    is_length_named = "length" in (role.strip().lower() for role in section.columns)
    if "length" in words and not is_length_named and not word_columns.is_word_length(words):
        words = words.drop(columns="length")
        notes.append(
            "The table's column 'length' does not match the number of letters in the words, so "
            "cuebank counted the letters itself. To use the column all the same, add --column "
            "length=length."
        )
    if "frequency" in words and word_columns.needs_logarithm(words, times.source):
        words["frequency"] = word_columns.log_frequency(words["frequency"])
        notes.append("The table's frequencies are counts or rates, so their logarithm was used.")
    return words


def _has_no_next_word(words: pd.DataFrame) -> Mask:
    """RT(zone) = file(zone - 1). Story 3's zones 229 to 231 follow no such rule."""
    following = words.shift(-1)
    is_odd = (following["text_id"] == "3") & following["position"].between(229, 231)
    return ((following["text_id"] != words["text_id"]) | is_odd).to_numpy()
