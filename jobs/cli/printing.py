"""Results as CSV, aligned text or JSON, on standard output."""

import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cuebank.errors import amount

if TYPE_CHECKING:
    import pandas as pd


def print_csv(table: "pd.DataFrame") -> None:
    print_text(table.to_csv(index=False))


def print_text(text: str) -> None:
    """In UTF-8 whatever the locale, like the files that cuebank writes."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


def print_summary(table: "pd.DataFrame") -> None:
    """What a study found, and where its report is."""
    print_text(f"{table.attrs['summary']}\nReport: {table.attrs['report']}\n")


def print_json(value: Any) -> None:
    """A data frame anywhere within it becomes a list of records."""

    def records(table: "pd.DataFrame") -> Any:
        return json.loads(table.to_json(orient="records", double_precision=15))

    print(json.dumps(value, indent=1, default=records))


def print_rows(rows: Sequence[Sequence[object]]) -> None:
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def print_dry_run(stages: "pd.DataFrame", as_json: bool) -> None:
    if as_json:
        print_json(stages)
        return
    rows = [("STAGE", "STATE", "WOULD STORE", "NEXT")]
    for stage in stages.fillna({"next": "", "partitions": 0}).to_dict("records"):
        work = stage["next"]
        if stage["partitions"]:
            left = stage["partitions"] - stage["done"]
            work += f": {left:,} of {stage['partitions']:,} partitions"
            work += f", about {duration(stage['seconds'])} on one core"
        size = "" if stage["state"] == "done" else amount(stage["bytes"])
        rows.append((stage["stage"], stage["state"], size, work))
    print_rows(rows)
    if (stages["state"] == "done").all():
        print("The inputs are sound, and no partition is left. A run would only gather them again.")
    else:
        print(f"The inputs are sound. It would store roughly {amount(stages['bytes'].sum())} more.")
