"""The manifests of many slices, added up to the one that the whole table would have had."""

import re
from collections.abc import Sequence
from typing import Any

from cuebank.storage.files import Json

_VARYING = ("sites", "skipped", "fillers", "notes", "paths", "known_words", "coverage")
_COUNTED = ("rows", "texts")  # of the input
_PARTICULARS = re.compile(r"such as .*|\d[\d,.]*|'[^']*'")


def tally(manifest: Json) -> Json:
    """Takes what varies among the slices out of one's manifest, for its report."""
    varying = {key: manifest.pop(key) for key in _VARYING if key in manifest}
    counts = {key: manifest["input"][key] for key in _COUNTED if key in manifest["input"]}
    return {"own": varying, "input": counts}


def totalled(manifest: Json, reports: Sequence[Json]) -> Json:
    """`manifest` is what `tally` left of any slice's."""
    for key in reports[0]["input"]:
        manifest["input"][key] = sum(report["input"][key] for report in reports)

    def every(key: str) -> list[Any]:
        return [report["own"][key] for report in reports]

    skipped, fillers, weights, before = [], [], [], 0
    for report in reports:
        varying, rows = report["own"], report["input"].get("rows", report["rows"])
        skipped += [bad | {"row": before + bad["row"]} for bad in varying.get("skipped", ())]
        fillers += [before + row for row in varying.get("fillers", ())]
        weights.append(rows - len(varying.get("skipped", ())) - len(varying.get("fillers", ())))
        before += rows
    totals = {
        "sites": lambda: sum(every("sites")),
        "skipped": lambda: skipped,
        "fillers": lambda: fillers,
        "notes": lambda: _notes(every("notes")),
        "paths": lambda: sorted({path for paths in every("paths") for path in paths}),
        "known_words": lambda: _mean(every("known_words"), weights),
        "coverage": lambda: _mean(every("coverage"), weights),
    }
    return manifest | {key: totals[key]() for key in reports[0]["own"]}


def _mean(shares: Sequence[Json], weights: Sequence[int]) -> Json:
    """Of each share, at any depth, over the slices that have it."""
    means: Json = {}
    for name in dict.fromkeys(name for one in shares for name in one):
        values, counts = zip(
            *((one[name], n) for one, n in zip(shares, weights, strict=True) if name in one),
            strict=True,
        )
        if isinstance(values[0], dict):
            means[name] = _mean(values, counts)
        else:
            total = sum(value * count for value, count in zip(values, counts, strict=True))
            means[name] = total / max(sum(counts), 1)
    return means


def _notes(by_slice: Sequence[list[str]]) -> list[str]:
    """Notes that differ only in their counts and examples are given once."""
    alike: dict[str, list[str]] = {}
    for note in (note for notes in by_slice for note in notes):
        alike.setdefault(_PARTICULARS.sub("", note), []).append(note)
    return [
        notes[0]
        if len(notes) == len(by_slice) and len(set(notes)) == 1
        else f"In {len(notes):,} of {len(by_slice):,} slices, as in this one: {notes[0]}"
        for notes in alike.values()
    ]
