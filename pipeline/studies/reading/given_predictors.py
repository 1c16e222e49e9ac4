"""Predictors that a corpus takes from other files, joined to its words and checked against them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.alignment import WORDS_PER_SLIP, is_slip
from cuebank.models.missing_codes import isolated_code
from cuebank.models.retrieval.predictors import PROPERTIES
from cuebank.models.texts import letters
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.reading.corpus import Corpus
from cuebank.pipeline.studies.reading.settings import CorpusSection, PredictorSection, ReadingJob
from cuebank.storage.files import Json, locate
from cuebank.storage.reading.texts import WORD_COLUMNS, Texts, word_rows
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.roles import columns_by_role
from cuebank.storage.tables.table import Table, composed

RECORD_KEY = "further_columns"


def predictors_of(corpus: Corpus, names: Sequence[str], job: ReadingJob) -> list[str]:
    """Without those that only other corpora take from a file, or whose optional file is absent."""
    from_files = {further.name for section in job.corpus for further in section.predictor}
    if kept := [name for name in names if name in corpus.words or name not in from_files]:
        return kept
    raise InputError(f"{corpus.record['source']} has none of the job's predictors.")


def without_absent(job: ReadingJob, tested: Collection[str]) -> list[str]:
    """The job's predictors, apart from those from files that no corpus could read."""
    from_files = {further.name for section in job.corpus for further in section.predictor}
    return [name for name in job.reading.predictors if name in tested or name not in from_files]


def with_further_columns(corpus: Corpus, section: CorpusSection) -> Corpus:
    words, notes, records = corpus.words, list(corpus.record["notes"]), {}
    respelt: dict[str, list[str]] = {}  # by slip, the files that have it
    for further in section.predictor:
        name = further.name
        if name.lower() in PROPERTIES or name in words:
            owner = corpus.record["source"] if name in words else "cuebank"
            raise InputError(
                f"{owner} already has a '{name}'. Give the one from {further.path} another name."
            )
        if further.optional and not locate(further.path).exists():
            notes.append(f"{further.path} was not found, so {name} is left out.")
            continue
        values, table, slips = read_column(further, corpus.texts)
        words = words.assign(**{name: values})
        for slip in slips:
            respelt.setdefault(slip, []).append(_file_name(table.source))
        records[name] = {"source": table.source, "sha256": table.sha256}
    for slip, files in respelt.items():
        notes.append(f"In the corpus, {slip} in {prose.joined(list(dict.fromkeys(files)))}.")
    record = corpus.record | {"notes": notes}
    return replace(corpus, words=words, record=record | ({RECORD_KEY: records} if records else {}))


def read_column(
    further: PredictorSection, texts: Texts
) -> tuple["pd.Series[float]", Table, list[str]]:
    """Its value at each of the texts' words, its table, and a clause on each word that it respells.

    Rows go by their text and position if the table has both, and otherwise by their order.
    """
    given = columns_by_role(further.columns, WORD_COLUMNS)
    text, position, word = (given.get(role, role) for role in WORD_COLUMNS)
    column = further.column or further.name
    wanted = list(dict.fromkeys([word, column, *given.values()]))
    table = read_table(further.path, wanted, encoding=further.encoding, sheet=further.sheet)
    if is_numbered := bool(table.find(text) and table.find(position)):
        places = _numbered_places(word_rows(table, [text], position, word), texts, table)
    else:
        places = np.arange(len(table.frame))
    slips = _check_words(table, word, places, texts, is_numbered)
    values = pd.Series(_numbers(table, column), places)
    return values.reindex(texts.words.index), table, slips


def _numbers(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column)
    if np.isnan(values).all():
        raise InputError(f"{table.source}: '{column}' is empty in every row.")
    if (code := isolated_code(values[~np.isnan(values)])) is not None:
        row = int((values == code).argmax())
        raise InputError(
            f"{table.source}, row {table.frame.index[row]}: '{column}' is "
            f"{code:g}, which looks like a code for a missing value. Leave such cells empty."
        )
    return values


def _numbered_places(rows: pd.DataFrame, texts: Texts, table: Table) -> np.ndarray:
    words, source, labels = texts.words, table.source, table.frame.index
    counts_from_zero = rows["position"].min() == 0 < words["position"].min()
    ids, positions = rows["text_id"].astype(str), rows["position"].astype(int) + counts_from_zero
    sought = pd.MultiIndex.from_arrays([ids, positions])
    places = pd.MultiIndex.from_frame(words[["text_id", "position"]]).get_indexer(sought)
    if (places < 0).any():
        row = rows.iloc[at := int(places.argmin())]
        raise InputError(
            f"{source}, row {labels[at]}: {texts.source} has no word {row['position']} in a text "
            f"{row['text_id']}. Number the texts and their words as that file does."
        )
    if (is_repeat := sought.duplicated()).any():
        row = rows.iloc[at := int(is_repeat.argmax())]
        raise InputError(
            f"{source}, row {labels[at]}: word {row['position']} of text {row['text_id']} is "
            "repeated. Give each word one row."
        )
    return places


def _check_words(
    table: Table, column: str, places: np.ndarray, texts: Texts, is_numbered: bool
) -> list[str]:
    """As for a parse, a very few words may differ by one letter."""
    words, slips = texts.words, {}
    known = words["word"].tolist()
    remedy = (
        "Number its words as the corpus does."
        if is_numbered
        else "Give it a row for every word, in the order of the texts' ids, or give it the columns "
        "text_id and position."
    )

    def named(place: int) -> str:
        text, position, word = words.iloc[place]
        return f"word {position} of text {text} is '{word}'"

    for label, place, word in zip(table.frame.index, places, table.texts(column), strict=True):
        if place == len(known):
            raise InputError(
                f"{table.source}, row {label}: '{word}' comes after the last word of "
                f"{texts.source}. {remedy}"
            )
        theirs, ours = _spelling(word), _spelling(known[place])
        if theirs != ours:
            slips[place] = f"{named(place)}, but '{word}'"
            if not is_slip(ours, theirs) or len(slips) > len(known) // WORDS_PER_SLIP:
                raise InputError(
                    f"{table.source}, row {label}: the word is '{word}', but in {texts.source} "
                    f"{named(place)}. {remedy}"
                )
    if not is_numbered and len(places) < len(known):
        raise InputError(
            f"{table.source} ends after {len(places):,} words, but {texts.source} goes on: "
            f"{named(len(places))}. {remedy}"
        )
    return list(slips.values())


def _spelling(word: str) -> str:
    """A table from a treebank may write a word as its tokens, as in "-LRB- red"."""
    return "".join(map(letters, composed(word).split()))


def definitions(job: ReadingJob, record: Json) -> dict[str, str]:
    """For the report and the methods: what each of these predictors is, and who has it."""
    found: dict[str, list[tuple[str, PredictorSection]]] = {}
    for section in job.corpus:
        read = record["corpora"].get(section.name, {}).get(RECORD_KEY, {})
        for further in (one for one in section.predictor if one.name in read):
            found.setdefault(further.name, []).append((section.name, further))
    said = {}
    for name, uses in found.items():
        what = next((one.description for _, one in uses if one.description), "a given column")
        files = prose.joined([f"{_file_name(one.path)} for {corpus}" for corpus, one in uses])
        said[name] = f"{what.rstrip('.')}. It was read from {files}."
    return said


def sources(record: Json) -> list[tuple[str, tuple[str, str]]]:
    """Each predictor that was read, with its file and the file's digest."""
    read = (corpus.get(RECORD_KEY, {}) for corpus in record["corpora"].values())
    return [(name, (one["source"], one["sha256"])) for each in read for name, one in each.items()]


def _file_name(source: str) -> str:
    return re.split(r"[/\\]", source)[-1]
