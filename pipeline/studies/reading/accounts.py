"""What the analyses beyond the test on word means add to a study's report and its methods."""

from collections.abc import Callable
from dataclasses import dataclass

from cuebank.pipeline.report.model import Section
from cuebank.pipeline.studies.reading import at_sites_report, search_report, single_trials_report
from cuebank.pipeline.studies.reading.folder import AT_SITES, ON_TRIALS
from cuebank.pipeline.studies.reading.results import Results


@dataclass(frozen=True)
class Account:
    """Each function is called only for a study that has the `table`."""

    table: str
    answer: Callable[[Results], str]  # a sentence or two, for the top of the report
    section: Callable[[Results], Section]
    methods: Callable[[Results], str]  # a paragraph


_ACCOUNTS: list[Account] = [
    Account(
        ON_TRIALS,
        single_trials_report.answer,
        single_trials_report.section,
        single_trials_report.methods,
    ),
    Account(AT_SITES, at_sites_report.answer, at_sites_report.section, at_sites_report.methods),
    Account("search", search_report.answer, search_report.section, search_report.methods),
]


def accounts(results: Results) -> list[Account]:
    return [account for account in _ACCOUNTS if account.table in results.tables]
