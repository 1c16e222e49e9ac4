"""Commands that can be planned only once their model's heads are known."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cuebank.errors import CuebankWarning
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import Head
from cuebank.pipeline.commands.heads.search import (
    Found,
    HeadSearch,
    found_head_notes,
    head_searches,
)
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Result, Stage, in_this_process


@dataclass(frozen=True)
class AfterSearch(Plan[Result]):
    """The search runs in this process, since no output is claimed yet that workers could share."""

    selections: Sequence[str]
    searches: Sequence[HeadSearch]
    prepare: Callable[[Found], Plan[Result]]
    prepared: Plan[Result] | None  # if the cache had all the heads

    def first_stages(self) -> Sequence[Stage[Any]]:
        if self.prepared:
            return self.prepared.first_stages()
        working = Folder.of(None).root
        return [stage for search in self.searches for stage in search.first_stages(working)]

    def execute(self, context: Context) -> Result:
        with (scratch := Folder.of(None)).in_use():
            found = {one.info.name: one.run(scratch.root, in_this_process) for one in self.searches}
        for heads in found.values():
            context.warn_of(found_head_notes(heads.entries(self.selections)))
        # The input's warnings were given when it was checked.
        with warnings.catch_warnings(action="ignore", category=CuebankWarning):
            plan = self.prepared or self.prepare(found)
        return plan.execute(context)


def with_found_heads(
    selections: Sequence[str],
    models: Iterable[ModelInfo],
    prepare: Callable[[Found], Plan[Result]],
    stand_in: Head = (0, 0),
) -> Plan[Result]:
    """Where heads are yet to be found, `prepare` checks all else with `stand_in` in their place."""
    searches = head_searches(selections, models)
    if not searches:
        return prepare({})
    are_found = all(one.cached() for one in searches)
    checked = prepare({one.info.name: one.so_far(stand_in) for one in searches})
    return AfterSearch(selections, searches, prepare, checked if are_found else None)


def selection_in(model: ModelInfo, selection: str, found: Found) -> str:
    return found[model.name].selection(selection) if model.name in found else selection
