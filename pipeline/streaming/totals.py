"""The manifests of many slices, added up to the one that the whole table would have had."""

from collections.abc import Sequence
from typing import Any

from more_itertools import map_reduce

from cuebank.pipeline.problems import Count, CountedNote, kind_of
from cuebank.storage.files import Json

_VARYING = ("sites", "skipped", "fillers", "notes", "paths", "known_words", "coverage")
_COUNTED = ("rows", "texts")  # of the input


def tally(manifest: Json) -> Json:
    """Takes what varies among the slices out of one's manifest, for its report."""
    varying = {key: manifest.pop(key) for key in _VARYING if key in manifest}
    if "notes" in varying:
        varying["notes"] = list(map(_note_as_data, varying["notes"]))
    counts = {key: manifest["input"][key] for key in _COUNTED if key in manifest["input"]}
    return {"varying": varying, "input": counts}


def totalled(manifest: Json, reports: Sequence[Json]) -> Json:
    """`manifest` is what `tally` left of any slice's."""
    for key in reports[0]["input"]:
        manifest["input"][key] = sum(report["input"][key] for report in reports)

    def every(key: str) -> list[Any]:
        return [report["varying"][key] for report in reports]

    skipped, fillers, weights, before = [], [], [], 0
    for report in reports:
        varying, rows = report["varying"], report["input"].get("rows", report["rows"])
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
    return manifest | {key: totals[key]() for key in reports[0]["varying"]}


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


def _note_as_data(note: str) -> Json:
    count = note.counted._asdict() if isinstance(note, CountedNote) else None
    return {"text": str(note), "kind": kind_of(note), "count": count}


def _notes(by_slice: Sequence[list[Json]]) -> list[str]:
    """Notes of one kind are given once, with their counts added and the first one's example."""
    numbered = ((number, note) for number, notes in enumerate(by_slice) for note in notes)
    merged = []
    for alike in map_reduce(numbered, lambda pair: pair[1]["kind"]).values():
        slices, notes = len({number for number, _ in alike}), [note for _, note in alike]
        is_in_all, where = slices == len(by_slice), f"{slices:,} of {len(by_slice):,} slices"
        if notes[0]["count"]:
            sums = {key: sum(note["count"][key] for note in notes) for key in ("part", "whole")}
            total = str(Count(**notes[0]["count"] | sums).note())
            merged.append(total if is_in_all else f"{total} These counts are from {where}.")
        elif is_in_all and len({note["text"] for note in notes}) == 1:
            merged.append(notes[0]["text"])
        else:
            merged.append(f"In {where}, as in this one: {notes[0]['text']}")
    return merged
