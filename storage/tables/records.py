"""JSON Lines, JSON arrays of rows, and SyntaxGym suites."""

import io
import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.tables.limits import check_extent
from cuebank.storage.tables.table import Table, cell_text, spelling


def parse_json(text: str, source: str, sha256: str) -> Table:
    """The content decides which of the three it is."""
    try:
        return _table(text, source, sha256)
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{source}: the JSON is nested too deeply.") from None
    except ValueError as error:  # a key twice, half an emoji, a number of 5,000 digits
        raise InputError(f"{source} cannot be read as a table: {error}.") from None


def _table(text: str, source: str, sha256: str) -> Table:
    try:
        document = json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError:
        if re.match(r"\s*(\[|\{\s*[\r\n])", text):
            _load(text, source, 1)  # one document over many lines: say where it breaks
        lines = [
            (n, line) for n, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()
        ]
        labels = [f"{row} (line {number})" for row, (number, _) in enumerate(lines, 1)]
        records = [_load(line, source, number) for number, line in lines]
        return Table(_frame(records, labels, source), source, sha256)
    if isinstance(document, dict) and "items" in document and "region_meta" in document:
        return _suite(document, source, sha256)
    if isinstance(document, dict) and {*map(type, document.values())} in ({list}, {dict}):
        raise InputError(
            f"{source} holds columns or groups, not rows. Save it as an array of rows (in pandas, "
            'with orient="records").'
        )
    records = document if isinstance(document, list) else [document]
    labels = [str(row) for row in range(1, len(records) + 1)]
    return Table(_frame(records, labels, source), source, sha256)


def _load(text: str, source: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{source}, line {line}: this is not valid JSON ({error.msg}).") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        twice = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"an object has the key '{twice}' twice")
    return found


def _frame(records: Sequence[Any], labels: list[str], source: str) -> pd.DataFrame:
    for label, record in zip(labels, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{source}, row {label}: a row must be a JSON object, {{...}}.")
    names = dict.fromkeys(name for record in records for name in record)
    check_extent(len(records), len(names), sum(map(len, records)), source)
    columns = {name: _typed([record.get(name) for record in records]) for name in names}
    return pd.DataFrame(columns, index=labels)


def _typed(values: list[Any]) -> Any:
    """Numbers and truth values keep their type; a column of mixed or nested values is text."""
    kinds = {type(value) for value in values if value is not None}
    small = all(abs(value) < 2**53 for value in values if type(value) is int)
    if kinds == {bool} or (kinds and kinds <= {int, float} and small):
        return pd.array(values)
    texts = [
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in values
    ]
    return pd.array(texts, dtype="str")


def _suite(suite: dict[str, Any], source: str, sha256: str) -> Table:
    """A row for each condition of each item, and a column for each region."""
    try:
        names: dict[int, str] = {}
        taken = {"item", "condition", "sentence"}
        for number, name in sorted((int(n), str(name)) for n, name in suite["region_meta"].items()):
            names[number] = f"{name}_{number}" if spelling(name) in taken else name
            taken.add(spelling(names[number]))
        rows = [row for item in suite["items"] for row in item["conditions"]]
        check_extent(len(rows), len(names), sum(len(row["regions"]) for row in rows), source)
        records = []
        for item in suite["items"]:
            for condition in item["conditions"]:
                regions = dict.fromkeys(names.values(), "")
                for region in condition["regions"]:
                    regions[names[int(region["region_number"])]] = cell_text(region["content"])
                sentence = " ".join(" ".join(regions.values()).split())
                row = {"item": item["item_number"], "condition": condition["condition_name"]}
                records.append({**row, "sentence": sentence, **regions})
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{source} is not a complete SyntaxGym suite: {error} is missing or malformed."
        ) from None
    tested = {int(n) for n in re.findall(r"\(\s*(\d+)\s*;", json.dumps(suite.get("predictions")))}
    labels = [f"{n} (item {r['item']}, {r['condition']})" for n, r in enumerate(records, 1)]
    cue = names.get(tested.pop()) if len(tested) == 1 else None
    return Table(_frame(records, labels, source), source, sha256, tuple(names.values()), cue)
