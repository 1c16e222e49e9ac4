"""Stimuli for benchmarks, from the bundled items."""

from dataclasses import dataclass
from importlib.resources import files

import pandas as pd

from cuebank.models.roles import read_marks


def factorial_set() -> pd.DataFrame:
    """Parker's 24 x 8 x 2 design, with plain sentences and 1-based positions."""
    items = pd.read_csv(str(files("cuebank.jobs") / "bundled" / "parker-items.csv"))
    words, marks = zip(*map(read_marks, items["sentence"]), strict=True)
    return items.assign(
        sentence=[" ".join(sentence) for sentence in words],
        cue=[roles["cue"] + 1 for roles in marks],
        target=[roles["target"] + 1 for roles in marks],
    )


def distinct_copies(items: pd.DataFrame, copies: int) -> pd.DataFrame:
    """Each copy begins with another word, so that no work is shared between copies."""
    firsts = ["The", "A", "One", "This", "That", "Our", "My", "Her", "His", "Their"][:copies]
    rest = items["sentence"].str.partition(" ")[2]
    return pd.concat([items.assign(sentence=f"{first} " + rest) for first in firsts])


@dataclass(frozen=True)
class EmptyTask:
    """Workers must be able to import a task's class, so it cannot live in a script."""

    number: int
