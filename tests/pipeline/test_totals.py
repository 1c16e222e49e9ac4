"""The notes of many slices are merged by their kinds and counts, and not by their words."""

import json
from copy import deepcopy

from cuebank.pipeline.problems import Count, Problem
from cuebank.pipeline.streaming.totals import tally, totalled


def merged(*by_slice):
    manifests = [deepcopy({"input": {"rows": 1}, "notes": notes}) for notes in by_slice]
    reports = [json.loads(json.dumps({"rows": 1, **tally(one)})) for one in manifests]
    return totalled(manifests[0], reports)["notes"]


def odd(part, whole, example):
    return Count("In ", part, whole, "rows a word is odd, ", f"such as '{example}'.").note()


def test_counts_are_added():
    first, second = [odd(2, 900, "a")], [odd(3, 200, "b")]
    whole = "In 5 of 1,100 rows a word is odd, such as 'a'."
    assert merged(first, second) == [whole]
    assert merged(first, [], second) == [f"{whole} These counts are from 2 of 3 slices."]


def test_notes_that_differ_only_in_a_number_or_a_name_stay_apart():
    notes = ["Head 4.3 is GPT-2's.", "Head 3.6 is GPT-2's.", "'a' is odd.", "'b' is odd."]
    assert merged(notes, notes) == notes


def test_notes_of_one_kind_are_given_once():
    first, second = ([Problem(f"Row {row} is bare.", "a row is bare")] for row in (3, 8))
    assert merged(first, second, []) == ["In 2 of 3 slices, as in this one: Row 3 is bare."]
