"""What the name of a stored fit's coefficient says about the levels that it compares."""

from collections.abc import Collection

from cuebank.storage.files import Json


def baseline_in(term: str, factor: Json, terms: Collection[str]) -> str:
    """What a term sets a factor's level against: its first level, or "the mean" of all levels.

    It is empty if the term lacks the factor, or if the name of its contrast says this already.
    It is also empty where every level has a term of its own, as in `0 + condition`, since each
    is then a mean and no difference. `factor` is from the fit's manifest, and `terms` are all
    the fit's coefficients.
    """
    column, levels, parts = factor["column"], factor["levels"], f":{term}:"
    if f":{column}[" not in parts:
        return ""
    for level in levels:
        this, first = f":{column}[{level}]:", f":{column}[{levels[0]}]:"
        if this in parts and parts.replace(this, first)[1:-1] in terms:
            return ""
    return {"treatment": levels[0], "sum": "the mean"}.get(factor["coding"], "")
