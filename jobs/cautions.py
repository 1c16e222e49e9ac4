"""Warnings about a result, which go to the caller and to a job's log."""

from collections.abc import Mapping

from cuebank.errors import listing, warn_caller
from cuebank.jobs.progress import note
from cuebank.pipeline.score.notes import skipped_row_notes, unknown_word_notes
from cuebank.storage.files import Json


def warn(message: str) -> None:
    note(f"Warning: {message}")
    warn_caller(message)


def warn_of_skipped_rows(manifest: Json) -> None:
    for message in skipped_row_notes(manifest):
        warn(message)


def warn_of_unknown_words(manifest: Json) -> None:
    for message in unknown_word_notes(manifest):
        warn(message)


def warn_of_refused_trees(refused: Mapping[str, int]) -> None:
    if refused:
        reasons = listing(f"{reason} ({count:,})" for reason, count in refused.items())
        warn(f"{sum(refused.values()):,} trees could not be turned into categories: {reasons}.")
