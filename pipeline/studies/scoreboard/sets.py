"""A published file of stimuli, read as its job says, as a row for each cue of each sentence."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, listing, suggestion
from cuebank.models.roles import find_role
from cuebank.models.words import core_span, split_words
from cuebank.pipeline.commands.score.features import FEATURE_COLUMNS
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.studies.scoreboard.settings import PlaceSection, SetSection
from cuebank.storage.tables.files import read_table
from cuebank.storage.tables.table import Table


@dataclass
class _Row:
    number: int
    item: str
    condition: str
    regions: dict[str, list[str]]
    places: dict[str, int] = field(default_factory=dict)  # from 0

    @property
    def words(self) -> list[str]:
        return [word for words in self.regions.values() for word in words]

    @property
    def cores(self) -> list[str]:
        return [word[slice(*core_span(word))] for word in self.words]


def label(cell: str) -> str:
    """A whole number is the same label with and without decimals, which R and Excel add."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell)


def read_set(section: SetSection, path: UPath) -> Stimuli:
    """The result has `item, condition, at, sentence` and the roles, as positions."""
    wanted = [*section.sentence, *section.condition]
    table = read_table(path, wanted, encoding=section.encoding, sheet=section.sheet)
    rows = _rows(section, table)
    conditions = sorted({condition for _, condition in rows})
    named = [place.found_in for place in section.places] + [f.condition for f in section.features]
    for name in filter(None, named):
        check_condition(name, conditions, table.source)
    for place in section.places:
        _locate(place, rows, table)

    features = {given.condition: given for given in section.features}
    if features and (lacking := set(conditions) - set(features)):
        raise InputError(f"The job gives no features for {listing(sorted(lacking))} of {path}.")
    records, labels = [], []
    for row in rows.values():
        for cue, target in section.retrieves.items():
            roles = {"cue": cue, "target": target, "distractor": section.distractor}
            record = {"item": row.item, "condition": row.condition, "at": cue}
            record["sentence"] = " ".join(row.words)
            record |= {role: str(row.places[name] + 1) for role, name in roles.items() if name}
            if given := features.get(row.condition):
                record |= {column: getattr(given, role) for role, column in FEATURE_COLUMNS.items()}
            records.append(record)
            labels.append(table.frame.index[row.number])
    return Stimuli(Table(pd.DataFrame(records, labels), table.source, table.sha256), {})


def check_condition(name: str, conditions: list[str], source: str) -> None:
    if name not in conditions:
        raise InputError(f"{source} has no condition '{name}'. {suggestion(name, conditions)}")


@contextmanager
def _in_row(table: Table, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{table.source}, row {table.frame.index[number]}: {error}") from None


def _rows(section: SetSection, table: Table) -> dict[tuple[str, str], _Row]:
    """By item and condition. A row that repeats another is the same stimulus."""
    names = section.sentence or table.regions or ["sentence"]
    texts = {table.column(name): table.texts(name) for name in names}
    for column in (_region(name, table, list(texts)) for name in section.lower_case):
        texts[column] = [text.lower() for text in texts[column]]
    for old, new in section.replace.items():
        texts = {name: [text.replace(old, new) for text in cells] for name, cells in texts.items()}
    factors = [list(map(label, table.texts(name))) for name in section.condition]
    items = [] if section.item_word else table.texts(section.item)
    rows: dict[tuple[str, str], _Row] = {}
    for number, levels in enumerate(zip(*factors, strict=True)):
        condition = " ".join(section.relabel.get(level, level) for level in levels)
        row = _Row(
            number, "", condition, {name: split_words(texts[name][number]) for name in texts}
        )
        at = section.item_word
        row.item = "".join(row.cores[at - 1 : at]) if at else label(items[number])
        with _in_row(table, number):
            if not (row.item and all(levels) and row.words):
                raise InputError("its item, condition or sentence is empty. Fill it in.")
            if rows.setdefault((row.item, condition), row).words != row.words:
                raise InputError(
                    f"item {row.item} already has another sentence in the condition "
                    f"'{condition}'. Name every column that tells conditions apart."
                )
    return rows


def _region(name: str, table: Table, regions: list[str]) -> str:
    if (column := table.column(name)) not in regions:
        raise InputError(f"{table.source}: '{name}' is not among the columns of the sentence.")
    return column


def _locate(place: PlaceSection, rows: dict[tuple[str, str], _Row], table: Table) -> None:
    column = place.named_in or place.numbered_in
    cells = table.texts(column) if column else [""] * len(table.frame)
    for row in rows.values():
        with _in_row(table, row.number):
            if (model := rows.get((row.item, place.found_in or row.condition))) is None:
                raise InputError(f"item {row.item} lacks the condition '{place.found_in}'.")
            at = _anchor(place, model, cells[model.number], table) + place.offset
            if not 0 <= at < len(model.words):
                raise InputError(f"the place '{place.name}' falls outside the sentence.")
            row.places[place.name] = _same_word(model.cores[at], at, row)


def _anchor(place: PlaceSection, row: _Row, cell: str, table: Table) -> int:
    if place.at:
        return row.places[place.at]
    if place.named_in:
        return find_role(row.words, place.name, cell)
    if name := place.first_of or place.last_of:
        region = _region(name, table, names := list(row.regions))
        start = sum(len(row.regions[earlier]) for earlier in names[: names.index(region)])
        if not row.regions[region]:
            raise InputError(f"'{region}' is empty, and should hold the place '{place.name}'.")
        return start if place.first_of else start + len(row.regions[region]) - 1
    if place.first:
        if not (found := [at for at, word in enumerate(row.cores) if word in place.first]):
            raise InputError(f"the sentence has none of these words: {listing(place.first)}.")
        return found[0]
    if not (place.word or re.fullmatch(r"[0-9]{1,6}", label(cell))):
        raise InputError(
            f"'{cell}' in the column '{place.numbered_in}' is not the position of a word."
        )
    return (place.word or int(label(cell))) - 1


def _same_word(word: str, near: int, row: _Row) -> int:
    found = sorted((abs(at - near), at) for at, core in enumerate(row.cores) if core == word)
    if not found or (len(found) > 1 and found[0][0] == found[1][0]):
        raise InputError(f"'{word}' should occur once, as in the item's other condition.")
    return found[0][1]
