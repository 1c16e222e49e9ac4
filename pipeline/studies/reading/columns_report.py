"""What a report says of the columns that were read from a table of times, and of the others."""

from cuebank.errors import listing, shortened
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Block, Paragraph, Section
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.studies.reading.single_trials_report import measure_name
from cuebank.storage.files import Json
from cuebank.storage.reading.layouts import MEASURE_ROLES

MOST_NAMED = 8


def in_findings(results: Results) -> list[Block]:
    """These reach the terminal too. A published corpus among several is left to `in_data`."""
    corpora = results.record["corpora"]
    return [
        Paragraph(_describe(corpus, results.label(name)))
        for name, corpus in corpora.items()
        if "columns" in corpus and _is_in_findings(results, corpus)
    ]


def in_data(results: Results, name: str) -> list[Block]:
    corpus, blocks = results.record["corpora"][name], list[Block]()
    if "columns" not in corpus:  # a study of an earlier release
        return []
    if not _is_in_findings(results, corpus):
        blocks.append(Paragraph(_describe(corpus, results.label(name))))
    if len(unread := corpus["unread_columns"]) > MOST_NAMED:
        every = Paragraph(", ".join(unread))
        blocks.append(Section("The columns of numbers that were not read", [every], is_folded=True))
    return blocks


def _is_in_findings(results: Results, corpus: Json) -> bool:
    return corpus["layout"] == "table" or len(results.record["corpora"]) == 1


def _describe(corpus: Json, label: str) -> str:
    read = [f"{measure_name(name)} from '{column}'" for name, column in corpus["columns"].items()]
    said = f"In {label}, cuebank read {prose.joined(read)}."
    if not (unread := corpus["unread_columns"]):
        return said
    named = listing([f"'{shortened(column, 40)}'" for column in unread], MOST_NAMED)
    said += f" It did not read {prose.counted(len(unread), 'other column')} of numbers: {named}."
    if len(unread) > MOST_NAMED:
        said += " The report lists them all under Data."
    if not corpus["readers"]:
        return f"{said} To analyse one of them instead, add --column rt=NAME."
    return (
        f"{said} If one is a reading measure, name it with --column ROLE=NAME. The roles are "
        f"{', '.join(MEASURE_ROLES)}, and rt for any other time, which then gets the main test."
    )
