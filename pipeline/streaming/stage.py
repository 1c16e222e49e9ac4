"""A command over the slices of its input. Each worker does to a slice what is done to one table.

The driver holds only what each partition reports. It reads the parts, one at a time, only to join
them into a file, or to return them when there is no output.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, cast

import pandas as pd
from pydantic_core import to_jsonable_python
from upath import UPath

from cuebank.errors import InputError
from cuebank.pipeline.commands.heads.search import Found, HeadSearch
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import (
    Needs,
    Runner,
    Stage,
    Task,
    in_this_process,
    provenance,
    run_stage,
)
from cuebank.pipeline.streaming.corpora import ArticleSlice
from cuebank.pipeline.streaming.results import Results
from cuebank.pipeline.streaming.site_stores import StoreSlice
from cuebank.pipeline.streaming.slices import Slice, Sliced, SlicedInput
from cuebank.pipeline.streaming.tables import TableSlice
from cuebank.pipeline.streaming.totals import tally, totalled
from cuebank.storage.files import Json, Stamp, digest, locate, write_bytes
from cuebank.storage.scores import clear_parts, part_manifest, part_name, read_part, seal_parts
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.streams import write_frames
from cuebank.storage.tables.xlsx import MOST_ROWS
from cuebank.storage.workspace import Workspace, encode_task, manifest_of, published

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
DROPPED = "dropped_sites"

# Takes a slice, whether it is the first, a folder for working files, a runner, and the heads that
# were found. It returns the slice's rows with their manifest in `attrs["cuebank"]`, or None if
# there are none. Sites that it could not use are counted by their reason in `attrs[DROPPED]`, even
# of an empty table.
Compute = Callable[[Slice, bool, UPath, Runner, Found], pd.DataFrame | None]


@dataclass(frozen=True)
class Work:
    name: str
    compute: Compute
    identity: object  # a dataclass or JSON with all that the rows depend on, besides the slice
    seconds_per_word: float
    needs: Needs
    count_rows: Callable[[Slice], int]  # of a slice's result, without computing it
    warnings: Callable[[Json], Sequence[str]]  # from a manifest
    remarks: Callable[[Json], Sequence[str]] = lambda _: ()  # which are said, but are no warnings
    searches: Sequence[HeadSearch] = ()  # which run once, before any slice


@dataclass(frozen=True)
class SliceTask:
    work: str  # the digest of its identity
    slice: TableSlice | ArticleSlice | StoreSlice
    number: int
    is_output: bool  # its part belongs to the output, and not to the working files
    revision: int = REVISION


@dataclass(frozen=True)
class StreamPlan(Plan[pd.DataFrame]):
    given: SlicedInput
    work: Work
    results: Results

    def first_stages(self) -> list[Stage[Any]]:
        return self.given.first_stages(self.results.working)

    def execute(self, context: Context) -> pd.DataFrame:
        """With an output, the result lists its files, and otherwise it is the rows."""
        results = self.results
        with results.claimed() as draft:
            sliced = self.given.cut(results.working, context)
            if draft is not None and not results.is_folder and draft.suffix.lower() == ".xlsx":
                self._check_fits_a_sheet(sliced, draft)
            found = {
                search.info.name: search.run(results.working / f"search-{n}", context.runner)
                for n, search in enumerate(self.work.searches)
            }
            stage = self._plan(sliced, found, draft if results.is_folder else None)
            reports = run_stage(stage, context.runner)
            dropped = sum((Counter(one.get(DROPPED, {})) for one in reports), Counter[str]())
            for why, count in dropped.items():
                context.log.say(f"Dropped {count:,} {'site' if count == 1 else 'sites'} in {why}.")
            if not (filled := [n for n, report in enumerate(reports) if report["rows"]]):
                raise InputError(f"{sliced.source} has nothing to {self.work.name}.")
            holders = stage.workspace.holders(task.key for task in stage.tasks)
            keys = (stage.tasks[n].key for n in filled)
            files = [
                _part(holders[k], k, n, results.is_folder)
                for k, n in zip(keys, filled, strict=True)
            ]
            manifest = provenance() | totalled(
                part_manifest(files[0]), [reports[n] for n in filled]
            )
            manifest["input"] |= sliced.record() | ({DROPPED: dict(dropped)} if dropped else {})
            parts = [{"name": part_name(n), "rows": reports[n]["rows"]} for n in filled]
            if draft is None:
                table = pd.concat(map(read_part, files), ignore_index=True)
            else:
                if results.is_folder:
                    seal_parts(draft, parts, manifest, results.format)
                else:
                    write_frames(map(read_part, files), draft)
                    results.format.write(manifest_of(draft), manifest)
                    parts = [{"name": draft.name, "rows": sum(part["rows"] for part in parts)}]
                table = pd.DataFrame(parts).rename(columns={"name": "file"})
        table.attrs["cuebank"] = manifest
        for remark in self.work.remarks(manifest):
            context.log.say(remark)
        context.warn_of(self.work.warnings(manifest))
        return table

    def _check_fits_a_sheet(self, sliced: Sliced, draft: UPath) -> None:
        """The count stops where a sheet is full, so it is quick whatever the input's size."""
        if 2 * sum(one.words for one in sliced.slices) <= MOST_ROWS:  # far too few to fill one
            return
        if any(rows > MOST_ROWS for rows in accumulate(map(self.work.count_rows, sliced.slices))):
            raise InputError(
                f"Cannot write {published(draft)}: the table would have more rows than the "
                f"{MOST_ROWS:,} that a sheet holds. Name a folder, or a .csv or .parquet file."
            )

    def _plan(self, sliced: Sliced, found: Found, folder: UPath | None) -> Stage[list[Json]]:
        work = self.work
        identity = digest(encode_task({"work": to_jsonable_python(work.identity)})[1])[:32]
        tasks = [
            Task.of(
                SliceTask(identity, cast(Any, one), number, folder is not None),
                work.seconds_per_word * one.words,
            )
            for number, one in enumerate(sliced.slices)
        ]
        partition = partial(compute_slice, work.compute, found)
        if folder is None:
            workspace = Workspace(self.results.working / "slices")
            return Stage(work.name, workspace, tasks, partition, list, work.needs)
        workspace = Workspace.drafted(folder)

        def prepare(done: set[str]) -> None:
            holders = workspace.holders(done)
            drafted = (n for n, task in enumerate(tasks) if holders.get(task.key) == workspace)
            clear_parts(folder, keep=set(map(part_name, drafted)))

        return Stage(work.name, workspace, tasks, partition, list, work.needs, prepare=prepare)


def compute_slice(
    compute: Compute, found: Found, workspace: Workspace, key: str, task: SliceTask
) -> tuple[dict[UPath, Stamp], Json]:
    with tempfile.TemporaryDirectory(prefix="cuebank-") as scratch:
        table = compute(task.slice, task.number == 0, locate(scratch), in_this_process, found)
    dropped = {} if table is None else table.attrs.pop(DROPPED, {})
    if table is None or table.empty:
        return {}, {"rows": 0, DROPPED: dropped}
    manifest = table.attrs["cuebank"]  # the part keeps what is left of it
    del manifest["created"]
    report = {"rows": len(table), DROPPED: dropped, **tally(manifest)}
    workspace.check_planned(key)
    file = _part(workspace, key, task.number, task.is_output)
    return {file: write_bytes(file, to_parquet(table))}, report


def _part(workspace: Workspace, key: str, number: int, is_output: bool) -> UPath:
    return (workspace.root.parent if is_output else workspace.part(key)) / part_name(number)
