"""What is wrong with the rows of a table, and how to say it once for all rows that share it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from more_itertools import map_reduce

from cuebank.errors import InputError, RowError, listing

Problems = dict[int, str]  # why each bad row is bad, by its 0-based place in the table

_EXAMPLES = 3
_ROWS_NAMED = 10


class Problem(str):
    """A message that names a row's own words or numbers, with the `kind` of fault that it is.

    A message that is the same for every row needs no kind, and can be a plain string.
    """

    kind: str

    def __new__(cls, message: str, kind: str = "") -> Self:
        problem = super().__new__(cls, message)
        problem.kind = kind or message
        return problem

    @classmethod
    def of(cls, error: InputError, prefix: str = "") -> Self:
        return cls(f"{prefix}{error}", error.kind if isinstance(error, RowError) else str(error))


class Count(NamedTuple):
    """A note on how many of the input's rows or sentences have something in common."""

    before: str
    part: int
    whole: int
    after: str
    example: str = ""  # it ends the sentence

    def note(self) -> "CountedNote":
        text = f"{self.before}{self.part:,} of {self.whole:,} {self.after}{self.example}"
        note = CountedNote(text, f"{self.before}some {self.after}")
        note.counted = self
        return note


class CountedNote(Problem):
    """It keeps its numbers, so that those of several slices can be added."""

    counted: Count


def describe_problems(
    problems: Mapping[int, str], labels: Sequence[object]
) -> dict[str, list[int]]:
    """Each fault, stated once, with its rows. Where their details differ, a few are examples.

    >>> problems = {n: Problem(f"'w{n}' is odd.", "a word is odd") for n in range(9)}
    >>> print(*describe_problems(problems, range(1, 10)))
    In 9 rows, a word is odd. For example:
      row 1: 'w0' is odd.
      row 2: 'w1' is odd.
      row 3: 'w2' is odd.
    """
    described: dict[str, list[int]] = {}
    for kind, rows in map_reduce(sorted(problems), lambda row: kind_of(problems[row])).items():
        details = {
            f"row {listing((labels[row] for row in alike), _ROWS_NAMED)}: {message}": alike
            for message, alike in map_reduce(rows, problems.__getitem__).items()
        }
        if len(details) > _EXAMPLES:
            heading = f"In {len(rows):,} rows, {kind}. For example:"
            details = {"\n  ".join([heading, *list(details)[:_EXAMPLES]]): rows}
        described |= details
    return described


def kind_of(problem: str) -> str:
    return problem.kind if isinstance(problem, Problem) else problem
