"""JSON Lines, JSON arrays of rows, and SyntaxGym suites."""

import io
import json
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cuebank.errors import InputError
from cuebank.storage.tables.table import Table, cell_text, spelling


def parse_json(text: str, source: str, sha256: str) -> Table:
    """The content decides which of the three it is."""
    try:
        document = json.loads(text)
    except (json.JSONDecodeError, RecursionError):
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
    records = document if isinstance(document, list) else [document]
    labels = [str(row) for row in range(1, len(records) + 1)]
    return Table(_frame(records, labels, source), source, sha256)


def _load(text: str, source: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{source}, line {line}: this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{source}, line {first_line}: the JSON is nested too deeply.") from None


def _frame(records: Sequence[Any], labels: list[str], source: str) -> pd.DataFrame:
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(f"{source}, row {labels[row]}: a row must be a JSON object, {{...}}.")
        for name, value in record.items():
            if name not in columns:
                columns[name] = [None] * len(records)
            columns[name][row] = value
    return pd.DataFrame({name: _typed(values) for name, values in columns.items()}, index=labels)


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
        for number, name in sorted((int(n), str(name)) for n, name in suite["region_meta"].items()):
            taken = {"item", "condition", "sentence", *map(spelling, names.values())}
            names[number] = f"{name}_{number}" if spelling(name) in taken else name
        records = []
        for item in suite["items"]:
            for condition in item["conditions"]:
                regions = dict.fromkeys(names.values(), "")
                for region in condition["regions"]:
                    regions[names[int(region["region_number"])]] = cell_text(region["content"])
                sentence = " ".join(" ".join(regions.values()).split())
                row = {"item": item["item_number"], "condition": condition["condition_name"]}
                records.append({**row, "sentence": sentence, **regions})
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{source} is not a whole SyntaxGym suite: {error} is missing or malformed."
        ) from None
    tested = {int(n) for n in re.findall(r"\(\s*(\d+)\s*;", json.dumps(suite.get("predictions")))}
    labels = [f"{n} (item {r['item']}, {r['condition']})" for n, r in enumerate(records, 1)]
    cue = names.get(tested.pop()) if len(tested) == 1 else None
    return Table(_frame(records, labels, source), source, sha256, tuple(names.values()), cue)
