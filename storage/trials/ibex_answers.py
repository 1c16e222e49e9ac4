"""Whether each trial's comprehension questions were answered correctly.

Ibex's Question scores an answer itself. PennController logs only the key or choice, which is
compared here with the right answer if the script logged that.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import isnan, nan
from statistics import fmean

from cuebank.errors import InputError, listing
from cuebank.storage.tables.table import spelling
from cuebank.storage.trials.ibex_log import MARKS, Item
from cuebank.storage.trials.results import ACCURACY_NAMES, NOT_LOGGED, Reading

_RIGHT_ANSWER_NAMES = (
    *("correct answer", "correct response", "correct key", "correct choice", "correct option"),
    *("correct ans", "right answer", "expected answer", "expected", "answer", "correct"),
)


def logged_as(item: Item, names: Sequence[str]) -> str | None:
    """The first of those columns in which the script logged something for the item."""
    found = _among(tuple(item.logged), tuple(names))
    return next(
        (name for name in found if item.logged[name] not in ("", "NULL", "undefined")), None
    )


@lru_cache(1000)
def _among(logged: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    return [column for name in names for column in logged if spelling(column) == spelling(name)]


def accuracies(items: Sequence[Item], reading: Reading, source: str) -> tuple[list[float], str]:
    """For each item the share of right answers, or NaN. Then a note, if there is one."""
    if named := reading.columns.get("correct"):
        return [_logged_mark(item, [named], source) for item in items], ""
    marks = [fmean(item.marks) if item.marks else nan for item in items]
    for at in _unscored(items, marks):
        marks[at] = _logged_mark(items[at], ACCURACY_NAMES, None)
    rest = _unscored(items, marks)
    meanings = {key.casefold(): value for key, value in reading.answers.items()}
    compared, note = _compared([items[at] for at in rest], meanings)
    for at, mark in zip(rest, compared, strict=True):
        marks[at] = mark
    return marks, note


def _unscored(items: Sequence[Item], marks: Sequence[float]) -> list[int]:
    """The items of the types that have no mark yet. Practice is often scored in another way."""
    types = [item.common["Type"] for item in items]
    scored = {kind for kind, mark in zip(types, marks, strict=True) if not isnan(mark)}
    return [at for at, kind in enumerate(types) if kind not in scored]


def _logged_mark(item: Item, names: Sequence[str], source: str | None) -> float:
    """With a source, the user named the column, so it has to hold marks."""
    value = item.logged[name].lower() if (name := logged_as(item, names)) else ""
    if source and value not in MARKS and value not in NOT_LOGGED:
        raise InputError(
            f"{source}: the column '{name}' must say whether the answer was right, with 1 and 0 or "
            "true and false. If it holds the right answer, leave out --column correct."
        )
    return MARKS.get(value, nan)


def _choices(item: Item, meanings: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each element that was answered, and with what."""
    asked = {"Question": item.answers[0]} if item.answers else {}
    for element, choice in (item.choices | asked).items():
        if choice:
            yield element, meanings.get(choice.casefold(), choice).casefold()


def _holds_readers_answers(items: Sequence[Item], name: str, meanings: Mapping[str, str]) -> bool:
    """Such a column differs between the readers of a sentence, and yet nobody is ever wrong."""
    logged: dict[tuple[str, ...], set[str]] = defaultdict(set)
    agrees: dict[str, list[bool]] = defaultdict(list)
    for item in items:
        if column := logged_as(item, [name]):
            answer = item.logged[column].casefold()
            logged[tuple(word for one in item.sentences for word in one.words)].add(answer)
            for element, choice in _choices(item, meanings):
                agrees[element].append(choice == meanings.get(answer, answer).casefold())
    most = max(map(len, agrees.values()), default=0)
    is_echo = any(all(each) and 2 * len(each) > most for each in agrees.values())
    return is_echo and any(len(answers) > 1 for answers in logged.values())


def _compared(items: Sequence[Item], meanings: Mapping[str, str]) -> tuple[list[float], str]:
    headers = {tuple(item.logged) for item in items}
    present = {spelling(name) for header in headers for name in header}
    names = [name for name in _RIGHT_ANSWER_NAMES if spelling(name) in present]
    echoes = [name for name in names if _holds_readers_answers(items, name, meanings)]
    names = [name for name in names if name not in echoes]
    given: dict[str, dict[int, str]] = defaultdict(dict)  # by element, and then by item
    right, column = dict[int, str](), ""
    for at, item in enumerate(items):
        if name := logged_as(item, names):
            right[at], column = item.logged[name].casefold(), name
            for element, choice in _choices(item, meanings):
                given[element][at] = choice
    marks: list[list[float]] = [[] for _ in items]
    possible = set(right.values())
    for choices in given.values():
        agreeing = fmean(choice == right[at] for at, choice in choices.items())
        # Otherwise the element is something else, such as a rating or a key that goes on.
        if agreeing > 0.5 or fmean(choice in possible for choice in choices.values()) >= 0.9:
            for at, choice in choices.items():
                marks[at].append(float(choice == right[at]))
    note = ""
    if echoes and not given:
        note = (
            f"'correct' is empty, because the column '{echoes[0]}' holds what each reader "
            "answered, and no column holds the right answers. If one says whether the answer was "
            "right, name it with --column correct=NAME."
        )
    if given and not any(marks):
        keys = sorted(
            {key.upper() for each in given.values() for key in each.values() if len(key) == 1}
        )
        note = (
            f"'correct' is empty, because the answers given are not spelt as those in the column "
            f"'{column}'. Say what each key or button means ({listing(keys, 6) or 'such as F'}), "
            "as in --answer F=yes --answer J=no. If that column already says whether the answer "
            f"was right, give --column correct={column}."
        )
    return [fmean(each) if each else nan for each in marks], note
