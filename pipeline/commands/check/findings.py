"""Each condition against its factor's baseline, on every property, as one table of findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.pipeline.commands.check.conditions import Conditions
from cuebank.pipeline.commands.check.faults import Fault
from cuebank.pipeline.commands.check.properties import DISTANCE, LENGTH, PROPERTIES
from cuebank.pipeline.glossary import property_label

BASELINE, FAULT = "baseline", "fault"
COLUMNS = [
    *("kind", "check", "flagged", "factor", "level", "against", "within", "mean", "against_mean"),
    *("difference", "items", "items_differing", "rows", "message"),
]
_LABELS = ("factor", "level", "against", "within", "rows", "message")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class _Sides:
    """The rows of one level and of the level that it is compared with."""

    factor: str
    level: str
    against: str
    within: str  # `column=level`, or empty


def design_findings(
    values: pd.DataFrame, conditions: Conditions, faults: Sequence[Fault]
) -> pd.DataFrame:
    """`values` has a row for each stimulus. A column that is no property is a baseline's score."""
    rows = []
    for factor, levels in conditions.levels.items():
        for level in levels[1:]:
            overall = list(_compare(values, conditions, _Sides(factor, level, levels[0], "")))
            rows += [*overall, *_hidden(values, conditions, overall)]
    for fault in faults:
        listed = " ".join(str(row + 1) for row in fault.rows)
        rows.append({**fault._asdict(), "kind": FAULT, "flagged": True, "rows": listed})
    table = pd.DataFrame([dict.fromkeys(_LABELS, "") | row for row in rows], columns=COLUMNS)
    return table.astype({"flagged": bool, "items": "Int64", "items_differing": "Int64"})


def _hidden(
    values: pd.DataFrame, conditions: Conditions, overall: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """Differences of length or distance that cancel out over another factor's levels."""
    quiet = [row for row in overall if row["kind"] in (LENGTH, DISTANCE) and not row["flagged"]]
    if not quiet:
        return
    unflagged, first = values[[row["check"] for row in quiet]], quiet[0]
    for other, levels in conditions.levels.items():
        if other == first["factor"]:
            continue
        for level in levels:
            sides = _Sides(first["factor"], first["level"], first["against"], f"{other}={level}")
            subset = unflagged[conditions.cells[other].loc[unflagged.index] == level]
            yield from (row for row in _compare(subset, conditions, sides) if row["flagged"])


def _compare(
    values: pd.DataFrame, conditions: Conditions, sides: _Sides
) -> Iterator[dict[str, Any]]:
    levels = conditions.cells[sides.factor].loc[values.index]
    one, other = values[levels == sides.level], values[levels == sides.against]
    if one.empty or other.empty:
        return
    paired = _pairs(one, other, conditions, sides.factor)
    means, against = (side.mean() for side in paired or (one, other))
    differences = (means - against).dropna()
    by_item = paired[0] - paired[1] if paired else pd.DataFrame()
    items, differing = by_item.count(), (by_item * differences > _ROUNDING).sum()
    for name in differences.index:
        counted, difference = PROPERTIES.get(name), differences[name]
        row = {**vars(sides), "check": name, "kind": counted.kind if counted else BASELINE}
        row |= {"mean": means[name], "against_mean": against[name], "difference": difference}
        row["flagged"] = counted is not None and counted.differs(difference)
        if paired:
            row |= {"items": items[name], "items_differing": differing[name]}
        yield row | {"message": _message(row) if row["flagged"] else ""}


def _pairs(
    one: pd.DataFrame, other: pd.DataFrame, conditions: Conditions, factor: str
) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """Each item's mean on both sides, over cells that match on the other factors if any do."""
    if not conditions.item:
        return None
    others = [conditions.cells[name] for name in conditions.levels if name != factor]
    for keys in ([conditions.items, *others], [conditions.items]):
        first, second = (side.groupby(keys).mean() for side in (one, other))
        first, second = first.align(second, join="inner")
        if len(first):
            both = first.notna() & second.notna()
            return first[both].groupby(level=0).mean(), second[both].groupby(level=0).mean()
    return None


def _message(row: dict[str, Any]) -> str:
    where = f" where {row['within'].replace('=', ' is ', 1)}" if row["within"] else ""
    items = f", in {row['items_differing']} of {row['items']} items" if "items" in row else ""
    label = property_label(row["check"]).capitalize()
    return (
        f"{label}{where}: {row['mean']:.2f} for {row['level']} and "
        f"{row['against_mean']:.2f} for {row['against']}{items}."
    )
