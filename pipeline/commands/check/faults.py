"""Slips in a table of stimuli that no score would show."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from more_itertools import map_reduce

from cuebank.errors import listing
from cuebank.pipeline.commands.check.conditions import Conditions
from cuebank.pipeline.commands.check.properties import (
    UNKNOWN,
    english_rows,
    read_words,
    unlisted_words,
)
from cuebank.pipeline.problems import Problems, describe_problems
from cuebank.pipeline.stimuli import Sentence

_SHOWN = 8
_MOST_CELLS = 1000


class Fault(NamedTuple):
    check: str
    message: str
    rows: Sequence[int] = ()  # from 0


def find_faults(
    sentences: Mapping[int, Sentence],
    conditions: Conditions,
    problems: Problems,
    row_names: Sequence[object],
) -> list[Fault]:
    """`row_names` say where each row of the whole table is in the user's file."""
    faults = list(_misspelt(conditions, row_names))
    labels = map(tuple, conditions.cells.to_numpy().tolist())
    cells = dict(zip(conditions.cells.index, labels, strict=True))
    has_item = ((conditions.items != "") | (conditions.item is None)).to_dict()
    # A row that cannot be read still fills its cell, and is reported for its own fault alone.
    present = (row for row in cells if row in sentences or row in problems)
    labelled = {row: cells[row] for row in present if all(cells[row]) and has_item[row]}
    for fault, rows in describe_problems(problems, row_names).items():
        faults.append(Fault("unaligned role", fault[0].upper() + fault[1:], rows))
    if blank := [row for row in sentences if row not in labelled]:
        shown = listing((row_names[row] for row in blank), _SHOWN)
        faults.append(Fault("no label", f"The item or a condition is empty in row {shown}.", blank))
    if conditions.levels:
        faults += _empty_conditions(labelled, conditions)
        faults += _cells(labelled, conditions, row_names)
    faults += _duplicates(sentences, cells, conditions, row_names)
    return [*faults, *_unknown(sentences, row_names)]


def _misspelt(conditions: Conditions, row_names: Sequence[object]) -> Iterator[Fault]:
    for factor in conditions.levels:
        typed, meant = conditions.typed[factor], conditions.cells[factor]
        for slip in typed[typed != meant].unique():
            rows = typed.index[typed == slip].tolist()
            shown = listing((row_names[row] for row in rows), _SHOWN)
            message = (
                f"Row {shown}: does the {factor} '{slip}' mean '{meant[rows[0]]}'? This check "
                "assumes so, but a regression does not. Spell them alike."
            )
            yield Fault("misspelt label", message, rows)


def _grouped(keys: Mapping[int, object]) -> dict[object, list[int]]:
    return map_reduce(keys, keys.__getitem__)


def _empty_conditions(cells: Mapping[int, tuple[str, ...]], design: Conditions) -> Iterator[Fault]:
    """Factors that only relabel each other's combinations are not meant to be crossed."""
    filled, factors = set(cells.values()), range(len(design.levels))
    relabels = any(len({c[:at] + c[at + 1 :] for c in filled}) == len(filled) for at in factors)
    if relabels or math.prod(map(len, design.levels.values())) > _MOST_CELLS:
        return
    if empty := ["/".join(c) for c in product(*design.levels.values()) if c not in filled]:
        message = f"No row has the {'/'.join(design.levels)} {listing(empty, _SHOWN)}."
        yield Fault("missing cell", message)


def _cells(
    cells: Mapping[int, tuple[str, ...]], design: Conditions, row_names: Sequence[object]
) -> Iterator[Fault]:
    if design.item is None:
        return
    # A factor that never varies within an item is not one that every item should have in full.
    varying = (design.cells.groupby(design.items).nunique() > 1).any().tolist()
    places = {
        row: (design.items[row], "/".join(c for c, on in zip(levels, varying, strict=True) if on))
        for row, levels in cells.items()
    }
    filled = _grouped(places)
    every = product(
        dict.fromkeys(filter(None, design.items)), dict.fromkeys(c for _, c in places.values())
    )
    if missing := [f"{item} lacks {c}" for item, c in every if c and (item, c) not in filled]:
        message = f"Missing cells ({len(missing)}): {design.item} {listing(missing, _SHOWN)}."
        yield Fault("missing cell", message)
    # Where every cell has several rows, they differ in some other way, by design.
    sizes = sorted(map(len, filled.values()))
    if extra := [rows for rows in filled.values() if len(rows) > sizes[len(sizes) // 2]]:
        what = f"One {design.item} has a condition more than once"
        yield _sets("repeated cell", what, extra, row_names)


def _duplicates(
    sentences: Mapping[int, Sentence],
    cells: Mapping[int, tuple[str, ...]],
    design: Conditions,
    row_names: Sequence[object],
) -> Iterator[Fault]:
    contents = {row: (*s.words, s.roles.get("cue")) for row, s in sentences.items()}
    if same := [rows for rows in _grouped(contents).values() if len(rows) > 1]:
        yield _sets(
            "duplicate sentence", "The same sentence occurs more than once", same, row_names
        )
    if design.item is None:
        return
    read = {r: (design.items[r], *read_words(s), *s.roles.items()) for r, s in sentences.items()}
    alike = [
        rows
        for rows in _grouped(read).values()
        if len({cells[row] for row in rows}) > 1 and len({contents[row] for row in rows}) > 1
    ]
    if alike:
        what = "Conditions of one item differ only after the cue, which attention cannot see"
        yield _sets("same up to the cue", what, alike, row_names)


def _sets(check: str, what: str, sets: list[list[int]], row_names: Sequence[object]) -> Fault:
    shown = listing(
        (" = ".join(str(row_names[row]) for row in rows[:_SHOWN]) for rows in sets), _SHOWN
    )
    return Fault(check, f"{what}: rows {shown}.", sorted(row for rows in sets for row in rows))


def _unknown(sentences: Mapping[int, Sentence], row_names: Sequence[object]) -> Iterator[Fault]:
    rows: dict[str, list[int]] = defaultdict(list)
    for row, sentence in english_rows(sentences).items():
        for word in unlisted_words(sentence):
            rows[word].append(row)
    if rows:
        firsts = (f"{word} in row {row_names[found[0]]}" for word, found in rows.items())
        shown = listing(firsts, _SHOWN)
        every = sorted({row for found in rows.values() for row in found})
        yield Fault(
            UNKNOWN,
            f"These words are not in the English word list, and may be misspelt: {shown}.",
            every,
        )
