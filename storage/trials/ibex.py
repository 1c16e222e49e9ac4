"""From the log of an Ibex or PCIbex experiment to its table of trials."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing, suggestion
from cuebank.storage.tables.table import spelling
from cuebank.storage.trials.ibex_answers import accuracies, logged_as
from cuebank.storage.trials.ibex_log import MARKS, Item, Log, Sentence, read_log
from cuebank.storage.trials.lines import Lines
from cuebank.storage.trials.personal import is_identifier, is_personal
from cuebank.storage.trials.results import (
    COLUMNS,
    CONDITION_NAMES,
    ITEM_NAMES,
    Reading,
    Results,
    as_shown,
    free_name,
    parts_of,
    unescaped,
)

_ROLES = ("reader", "item", "condition", "correct")  # the others have fixed places
_FARM_NAMES = {
    "Label": "Type",
    "Latin Square Group": "Group",
    "Order number of item": "Item number",
}
_OUR_NAMES = {"Correct": "choice_correct", "Word on (0=left, 1=right)": "word_on"}
_ADDED = ("label", "session", "sentence", "part", "answer")


def read_ibex(lines: Lines, reading: Reading) -> Results:
    log = read_log(lines)
    items = _with_later_questions(log.items)
    if not items:
        raise _nothing_read(log, lines.source)
    _check_named_columns(items, reading, lines.source)
    correct, note = accuracies(items, reading, lines.source)
    used: dict[str, dict[str, None]] = defaultdict(dict)
    trials = pd.DataFrame([_described(item, reading, used) for item in items], dtype="str")
    trials = trials.fillna("").assign(correct=correct)
    # Sessions with one id are one reader. Sessions from one address may be several people.
    identities = trials.pop("identity")
    trials["reader"] = (pd.factorize(trials["reader"])[0] + 1).astype(str)
    sessions = pd.Series([item.session for item in items]).groupby(trials["reader"]).rank("dense")
    notes = [note] if note else []
    if again := trials["reader"][sessions > 1].nunique():
        trials["session"] = sessions.astype(int).astype(str)
        notes.append(
            f"{lines.source}: some readers have several sessions ({again:,} in all). The column "
            "'session' numbers them, and --first-session keeps only the first."
        )
    personal = [
        name
        for name in trials.columns.difference([*COLUMNS, *_ADDED], sort=False)
        if is_personal(name, trials[name], trials["reader"], is_raw=True)
    ]
    if reading.keep_personal:
        trials, personal = trials.join(_form_answers(log, items, trials.columns)), []
    sentences = [sentence for item in items for sentence in item.sentences]
    tasks = dict.fromkeys("Maze" if sentence.is_maze else "self-paced" for sentence in sentences)
    is_penn = any(name.startswith("Controller-") for name in log.controllers)
    return Results(
        _word_rows(trials.drop(columns=personal), items, sentences),
        f"{'PCIbex' if is_penn else 'Ibex'} {' and '.join(tasks)}",
        {role: " or ".join(names) for role, names in used.items()},
        identities=dict(zip(trials["reader"], identities, strict=True)),
        personal=personal,
        notes=[*notes, *_notes(log, items, lines)],
    )


def _with_later_questions(items: Sequence[Item]) -> list[Item]:
    """Those that were read. A question that the script lists as an item joins its sentence."""
    read: list[Item] = []
    for item in items:
        if item.sentences:
            read.append(item)
        elif (
            read
            and read[-1].session == item.session
            and _id_in_script(read[-1]) == _id_in_script(item) != ""
        ):
            read[-1].marks += item.marks
            read[-1].answers += item.answers
            read[-1].choices |= item.choices
            read[-1].logged = item.logged | read[-1].logged
    return read


def _id_in_script(item: Item) -> str:
    if name := logged_as(item, ITEM_NAMES):
        return item.logged[name]
    return "" if item.common["Group"] == "NULL" else f"{item.common['Type']} {item.common['Group']}"


def _nothing_read(log: Log, source: str) -> InputError:
    if not log.controllers:
        return InputError(f"{source} holds Ibex's comments, but no results.")
    names = [name for name, _ in log.controllers.most_common() if not is_identifier(name)]
    return InputError(
        f"{source} holds no reading times of words, only rows from: {listing(names, 10)}. cuebank "
        "reads controllers that log a 'Reading time' for each word, as DashedSentence and Maze "
        "do. In PCIbex, the controller needs .log() for that."
    )


def _check_named_columns(items: Sequence[Item], reading: Reading, source: str) -> None:
    known = [*dict.fromkeys(name for item in items for name in item.logged)]
    known += [*items[0].common, *_FARM_NAMES]
    for role, given in reading.columns.items():
        if role not in _ROLES:
            raise InputError(
                f"{source} holds raw results, in which the {role} has a fixed place. Use --column "
                f"only for {listing(_ROLES)}."
            )
        for name in parts_of(given, known):
            if spelling(name) not in map(spelling, known):
                raise InputError(f"{source} logs no column '{name}'. {suggestion(name, known)}")


def _described(item: Item, reading: Reading, used: dict[str, dict[str, None]]) -> dict[str, str]:
    """An item's roles and other columns. `used` gathers the columns that the roles come from."""
    logged = dict(item.logged)

    def value(role: str, usual: Sequence[str], fallback: str) -> str:
        parts = [logged_as(item, usual) or fallback]
        if given := reading.columns.get(role):
            named = [logged_as(item, [part]) or _common(part) for part in parts_of(given, logged)]
            parts = [part for part in named if part] or [fallback]
        used[role]["+".join(parts)] = None
        if len(parts) == 1:
            logged.pop(parts[0], None)
        return "_".join(item.logged.get(part) or item.common[part] for part in parts)

    has_group = item.common["Group"] != "NULL"
    described = {
        "reader": f"session {item.session}",
        "identity": item.address,
        "item": value("item", ITEM_NAMES, "Group" if has_group else "Item number"),
        "condition": value("condition", CONDITION_NAMES, "Type"),
        "label": item.common["Type"],
    }
    if given := reading.columns.get("reader"):
        names = [logged_as(item, [part]) for part in parts_of(given, logged)]
        if person := "_".join(item.logged[name] for name in names if name):
            described["reader"] = described["identity"] = person
            used["reader"][given] = None
    if item.answers:
        described["answer"] = " | ".join("" if text == "NULL" else text for text in item.answers)
    return described | {_column_name(name): text for name, text in logged.items()}


@lru_cache(1000)
def _column_name(logged: str) -> str:
    return free_name(logged, (*COLUMNS, *_ADDED, "identity"))


def _common(name: str) -> str | None:
    known = _FARM_NAMES | {ours: ours for ours in (*_FARM_NAMES.values(), "Element number")}
    return next((ours for given, ours in known.items() if spelling(given) == spelling(name)), None)


def _form_answers(log: Log, items: Sequence[Item], taken: pd.Index) -> pd.DataFrame:
    """A row for each item, with all that its session answered outside the reading trials."""
    forms: dict[int, dict[str, str]] = defaultdict(dict)
    for item in log.items:
        if item.sentences:
            continue
        for name, answer in item.form.items():
            if name != "_REACTION_TIME_":
                forms[item.session][free_name(f"form_{name}", taken)] = answer
    return pd.DataFrame([forms[item.session] for item in items], dtype="str").fillna("")


def _word_rows(
    trials: pd.DataFrame, items: Sequence[Item], sentences: Sequence[Sentence]
) -> pd.DataFrame:
    """From a row for each item to one for each word."""
    trials = trials.loc[trials.index.repeat([len(item.sentences) for item in items])]
    if trials.index.has_duplicates:
        trials["part"] = (trials.groupby(level=0).cumcount() + 1).astype(str)
    trials = trials.reset_index(drop=True)
    trials["trial"] = trials.groupby("reader").cumcount() + 1
    trials["sentence"] = [" ".join(unescaped(sentence.text).split()) for sentence in sentences]
    lengths = [len(sentence.words) for sentence in sentences]
    rows = trials.loc[trials.index.repeat(lengths)].reset_index(drop=True)
    is_maze = np.repeat([sentence.is_maze for sentence in sentences], lengths)
    from_zero = is_maze | np.repeat([sentence.positions[0] == 0 for sentence in sentences], lengths)
    rows["position"] = np.concatenate([sentence.positions for sentence in sentences]) + from_zero
    rows["rt"] = np.concatenate([sentence.times for sentence in sentences])
    rows["word"] = _shown(list(chain.from_iterable(sentence.words for sentence in sentences)))
    for name in dict.fromkeys(name for sentence in sentences for name in sentence.others):
        cells = (one.others.get(name) or [""] * len(one.words) for one in sentences)
        ours = _OUR_NAMES.get(name) or re.sub(r"\W+", "_", name.lower()).strip("_")
        values = _shown(list(chain.from_iterable(cells)))
        rows[free_name(ours, rows.columns)] = values.str.lower() if ours == "newline" else values
    if "choice_correct" in rows:
        # Maze also writes "no" for the words that an error kept the reader from seeing.
        chosen = rows["choice_correct"].str.lower().map(MARKS).where(rows["rt"].notna())
        rows["choice_correct"] = chosen.map({1.0: "1", 0.0: "0"}).fillna("").astype("str")
        if rows.loc[is_maze, "correct"].isna().all():
            rows["correct"] = rows["correct"].where(~is_maze, chosen)
    return rows[[*COLUMNS, *rows.columns.difference([*COLUMNS], sort=False)]]


def _shown(cells: list[str]) -> "pd.Series[str]":
    shown = {cell: as_shown(cell) for cell in set(cells)}
    return pd.Series([shown[cell] for cell in cells], dtype="str")


def _notes(log: Log, items: Sequence[Item], lines: Lines) -> list[str]:
    notes = []
    if log.gaps:
        notes.append(
            f"{lines.place(log.gaps[0])}: the row of the word before this one is missing "
            f"({len(log.gaps):,} such places in all). The file may have been edited."
        )
    if idle := len({item.session for item in log.items} - {item.session for item in items}):
        notes.append(
            f"{lines.source}: sessions in which no word was timed have no rows ({idle:,} in all)."
        )
    if any(len(item.sentences) > 1 for item in items):
        notes.append(
            f"{lines.source}: some items show several sentences. Each is a trial of its own, and "
            "the column 'part' numbers them. To keep only the second, give --keep part=2."
        )
    return notes
