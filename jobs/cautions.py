"""Warnings about a result, which go to the caller and to a job's log."""

from collections.abc import Mapping

from cuebank.errors import listing, warn_caller
from cuebank.jobs.progress import note
from cuebank.pipeline.score.notes import skipped_row_notes, unknown_word_notes
from cuebank.storage.files import Json
from cuebank.storage.tables.table import Table


def warn(message: str) -> None:
    note(f"Warning: {message}")
    warn_caller(message)


def warn_of_skipped_rows(manifest: Json) -> None:
    for message in skipped_row_notes(manifest):
        warn(message)


def warn_of_decimal_commas(table: Table) -> None:
    """Cells are passed on as they are, and beside scores with points R takes these for words."""
    if table.decimal_mark != ",":
        return
    numeric = filter(table.looks_numeric, table.frame.columns)
    if names := [name for name in numeric if any("," in cell for cell in table.texts(name))]:
        warn(
            f"The decimal commas of {listing(names)} are kept, while scores have points. cuebank "
            f'reads both; R needs as.numeric(sub(",", ".", x)).'
        )


def warn_of_unknown_words(manifest: Json) -> None:
    for message in unknown_word_notes(manifest):
        warn(message)


def warn_of_refused_trees(refused: Mapping[str, int]) -> None:
    if refused:
        reasons = listing(f"{reason} ({count:,})" for reason, count in refused.items())
        warn(f"{sum(refused.values()):,} trees could not be turned into categories: {reasons}.")
