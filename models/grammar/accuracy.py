"""How often a grammar model retrieves the right token, overall and by what lies in the way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import entr, softmax

from cuebank.models.grammar.arcs import Obstacles
from cuebank.models.grammar.bilinear import Arcs, GrammarModel

# For each field of `Obstacles`, the least value of each of its groups.
GROUPS = {
    "distance": (1, 2, 3, 5, 9, 17),
    "nouns": (0, 1, 2, 3),
    "clauses": (0, 1, 2),
    "relative_clauses": (0, 1),
}


def retrieve_arcs(model: GrammarModel, sentences: Sequence[Arcs]) -> pd.DataFrame:
    """A row for each arc. A tie shares the credit."""
    rows = []
    for tags, arcs in sentences:
        for cue, target in arcs:
            scores = model.scores(tags, cue)
            best, bits = scores == scores.max(), entr(softmax(scores)).sum() / np.log(2)
            rows.append((best[target] / best.sum(), bits, target == cue - 1))
    return pd.DataFrame(rows, columns=["credit", "entropy", "is_previous_word"])


def overall_accuracy(retrieved: pd.DataFrame) -> dict[str, Any]:
    return {
        **_accuracy(retrieved["credit"]),
        "entropy": float(retrieved["entropy"].mean()),
        "previous_word_accuracy": float(retrieved["is_previous_word"].mean()),
        "arcs": len(retrieved),
    }


def accuracy_by_group(
    retrieved: pd.DataFrame, obstacles: Sequence[Obstacles]
) -> dict[str, list[dict[str, Any]]]:
    """Under `by_distance` and so on, an entry for each group that has any arcs."""
    counts, found = pd.DataFrame(obstacles), {}
    for name, lowest in GROUPS.items():
        groups = np.searchsorted(lowest, counts[name], side="right") - 1
        credits = {group: retrieved["credit"][groups == group] for group in np.unique(groups)}
        found[f"by_{name}"] = [
            {name: _group_name(lowest, group), **_accuracy(credit), "arcs": len(credit)}
            for group, credit in credits.items()
        ]
    return found


def _accuracy(credit: "pd.Series[float]") -> dict[str, float]:
    """With Jeffreys's 95% interval, which also holds for the few arcs of a hard group."""
    right, count = float(credit.sum()), len(credit)
    lower, upper = map(float, stats.beta.interval(0.95, right + 0.5, count - right + 0.5))
    accuracy = right / count
    return {"accuracy": accuracy, "lower": min(lower, accuracy), "upper": max(upper, accuracy)}


def _group_name(lowest: Sequence[int], group: int) -> str:
    if group + 1 == len(lowest):
        return f"{lowest[group]} or more"
    first, last = lowest[group], lowest[group + 1] - 1
    return str(first) if first == last else f"{first} to {last}"
