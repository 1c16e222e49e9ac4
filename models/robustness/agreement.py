"""What many estimates of one effect say: how many agree, and which choice decides."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.arrays import Floats, is_constant
from cuebank.models.regression.results.evidence import reproduces

Verdict = Literal["robust", "fragile", "confounded", "unclear", "untested"]
Settings = Mapping[str, str]

SAME_WITHIN = 1e-4  # standard deviations, in every row
LEAST_AGREEING, LEAST_CLEAR = 0.95, 0.8
CHOICE_COLUMNS = ["choice", "value", "specifications", "agree", "clear", "flips", "alone"]


def representatives(values: Floats, settings: Sequence[Settings]) -> NDArray[np.intp]:
    """For each combination, the one that stands for all with its values, up to unit and origin.

    That is the one with fewest changes from the reference, which is the first.
    """
    shapes = np.array(
        [np.zeros_like(row) if is_constant(row) else _z_scores(row) for row in values]
    )
    probe = np.random.default_rng(0).standard_normal(values.shape[1])
    marks = shapes @ probe / np.abs(probe).sum()  # equal shapes have equal marks, few others do
    changes = [sum(setting[name] != settings[0][name] for name in setting) for setting in settings]
    stands_for, is_kept = np.arange(len(values)), np.zeros(len(values), bool)
    for number in np.argsort(changes, kind="stable"):
        near = np.flatnonzero(is_kept & (np.abs(marks - marks[number]) <= SAME_WITHIN))
        same = near[np.abs(shapes[near] - shapes[number]).max(axis=1) <= SAME_WITHIN]
        if len(same):
            stands_for[number] = same[0]
        else:
            is_kept[number] = True
    return stands_for


def compare(estimates: pd.DataFrame, reference: float) -> pd.DataFrame:
    """Adds whether each has the reference's sign, and whether its interval excludes zero."""
    return estimates.assign(
        agrees=estimates["estimate"] * reference > 0,
        clear=(estimates["lower"] > 0) | (estimates["upper"] < 0),
    )


def by_choice(
    curve: pd.DataFrame, settings: Sequence[Settings], stands_for: NDArray[np.intp]
) -> pd.DataFrame:
    """A row for each value of each choice that changed anything. `curve` is by representative.

    `flips` is how often the sign reverses when only this choice leaves the reference's value, and
    `alone` the standardised estimate when the reference makes that one change.
    """
    reference, rows = settings[0], []
    at = {tuple(made.values()): int(n) for made, n in zip(settings, stands_for, strict=True)}
    effect = curve["standardised"].to_dict()
    for place, choice in enumerate(reference):
        if curve[choice].nunique() < 2:
            continue
        for value in dict.fromkeys(setting[choice] for setting in settings):
            if (chosen := curve[curve[choice] == value]).empty:
                continue
            changed = {
                key: at.get((*key[:place], value, *key[place + 1 :]))
                for key in at
                if key[place] == reference[choice]
            }
            pairs = {(at[key], n) for key, n in changed.items() if n not in (None, at[key])}
            flips = np.mean([effect[a] * effect[b] < 0 for a, b in pairs]) if pairs else np.nan
            alone = effect.get(changed[tuple(reference.values())], np.nan)
            shares = chosen["agrees"].mean(), (chosen["agrees"] & chosen["clear"]).mean()
            rows.append((choice, value, len(chosen), *shares, flips, alone))
    return pd.DataFrame(rows, columns=CHOICE_COLUMNS)


def reproducing(curve: pd.DataFrame, baselines: pd.DataFrame) -> list[str]:
    """The baselines that account for the reference's effect, if that is clear."""
    reference, given = curve.iloc[0], baselines.set_index("predictor")["estimate"].to_dict()
    found = [str(name) for name, value in given.items() if reproduces(value, reference["estimate"])]
    return found if reference["clear"] else []


def summarise(curve: pd.DataFrame, baselines: pd.DataFrame) -> dict[str, float | str]:
    """The first row of `curve` is the reference."""
    agree, clear = curve["agrees"].mean(), (curve["agrees"] & curve["clear"]).mean()
    opposite = int((~curve["agrees"] & curve["clear"]).sum())
    verdict: Verdict = "robust"
    if not curve["clear"].iloc[0]:
        verdict = "unclear"
    elif reproducing(curve, baselines):
        verdict = "confounded"
    elif agree < LEAST_AGREEING or clear < LEAST_CLEAR or opposite:
        verdict = "fragile"
    elif len(curve) == 1:
        verdict = "untested"
    return {
        "verdict": verdict,
        "specifications": len(curve),
        "agree": float(agree),
        "clear": float(clear),
        "clearly_opposite": opposite,
    }


def _z_scores(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()
