"""`attend` on an input that is read in slices.

First each slice is laid out in blocks, as if it were the whole input. From the counts alone, the
driver then gives each block its place in the store.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from typing import Any, cast

import pandas as pd
import xarray as xr
from upath import UPath

from cuebank.errors import InputError, amount
from cuebank.models.conventions import Convention, resolve_convention
from cuebank.models.language.info import ModelInfo
from cuebank.pipeline.commands.attend import stage
from cuebank.pipeline.commands.attend.settings import AttendSettings, Keeping
from cuebank.pipeline.commands.score.notes import skipped_row_notes
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.stage import Stage, Task, load_task, run_stage
from cuebank.pipeline.stimuli import Stimuli, read_stimuli, skipped_rows
from cuebank.pipeline.streaming.corpora import ArticleSlice
from cuebank.pipeline.streaming.slices import Sliced, SlicedInput
from cuebank.pipeline.streaming.tables import TableSlice
from cuebank.storage.attention import writer
from cuebank.storage.attention.room import check_size
from cuebank.storage.attention.schema import BLOCK_TOKENS
from cuebank.storage.files import Json, Stamp, write_bytes
from cuebank.storage.outputs import Output
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.tables.streams import write_frames
from cuebank.storage.workspace import TASK, Workspace, published

SECONDS_PER_WORD = 3e-5
_INDEX, _STIMULI = "index.parquet", "stimuli.parquet"


@dataclass(frozen=True)
class LayoutTask:
    slice: TableSlice | ArticleSlice
    is_text: bool
    model: ModelInfo
    convention: Convention
    keeping: Keeping
    skip_bad_rows: bool
    revision: int = stage.REVISION


@dataclass(frozen=True)
class PlacedBlock:
    layout: str  # the key of its slice's layout
    number: int  # among that slice's blocks
    block: int  # in the store
    texts_before: int  # in earlier slices


@dataclass(frozen=True)
class SlicedAttendPlan(Plan[xr.Dataset]):
    given: SlicedInput
    settings: AttendSettings
    model: PlannedModel
    keeping: Keeping
    store: Output

    def first_stages(self) -> list[Stage[Any]]:
        return self.given.first_stages(self.store.working)

    def execute(self, context: Context) -> xr.Dataset:
        settings = self.settings
        with self.store.claimed() as draft:
            sliced = self.given.cut(self.store.working, context)
            choices = self.given.choices | settings.choices
            convention = resolve_convention(settings.convention, choices, texts=sliced.is_text)
            model = self.model.under(convention)
            replace(self.store, differences=lambda: self._differences(sliced, convention)).check()
            check_size(draft, self._least_size(sliced, model))
            layouts = self._plan_layouts(sliced, convention)
            reports = run_stage(layouts, context.runner)
            filled = {t.key: one for t, one in zip(layouts.tasks, reports, strict=True) if one}
            blocks = self._plan_blocks(sliced, filled, convention, draft)
            context.log.say(f"The store will take about {amount(blocks.size or 0)}.")
            manifest = run_stage(blocks, context.runner)
        context.warn_of(skipped_row_notes(manifest))
        return xr.open_zarr(str(self.store.path))

    def _differences(self, sliced: Sliced, convention: Convention) -> list[str]:
        """Files that are added at the end are no difference."""
        if (earlier := writer.finished_manifest(self.store.path)) is None:
            return []
        found = stage.other_settings(earlier, self.model, convention, self.keeping)
        before = earlier["input"]
        files = [digest for digest in before.get("files", ()) if digest not in sliced.grown_from]
        if "files" not in before or files != sliced.digests[: len(files)]:
            return [f"its input was {before['source']}, with other rows", *found]
        if before["named"] != self.settings.columns:
            return ["its columns were named otherwise with --column", *found]
        return found

    def _least_size(self, sliced: Sliced, model: PlannedModel) -> int:
        """Before any text is cut into tokens. Texts of equal length take the least room."""

        @cache
        def size_of(words: int) -> int:
            return stage.size_of(model.windows_over(words), self.keeping, model.info)

        return sum(one.count * size_of(one.words // one.count) for one in sliced.slices)

    def _plan_layouts(self, sliced: Sliced, convention: Convention) -> Stage[list[Json]]:
        skips = self.settings.skip_bad_rows
        shared = (sliced.is_text, self.model.info, convention, self.keeping, skips)
        tasks = [
            Task.of(LayoutTask(cast(Any, one), *shared), SECONDS_PER_WORD * one.words)
            for one in sliced.slices
        ]
        return Stage("layout", _layouts(self.store.working), tasks, lay_out_slice, list)

    def _plan_blocks(
        self, sliced: Sliced, layouts: dict[str, Json], convention: Convention, draft: UPath
    ) -> Stage[Json]:
        reports = list(layouts.values())
        texts = list(accumulate((one["input"]["rows"] for one in reports), initial=0))
        firsts = list(accumulate((len(one["blocks"]) for one in reports), initial=0))
        blocks = [
            (count, Task.of(PlacedBlock(key, number, first + number, before), seconds))
            for (key, one), first, before in zip(layouts.items(), firsts, texts, strict=False)
            for number, (count, seconds) in enumerate(one["blocks"])
        ]
        if not blocks:
            reasons = [bad["reason"] for one in reports for bad in one["skipped"][:1]]
            example = f" The first: {reasons[0]}" if reasons else ""
            raise InputError(f"{sliced.source} has no row that can be used.{example}")

        def parts(name: str) -> Iterator[pd.DataFrame]:
            workspace = _layouts(self.store.working)
            return (read_stored_parquet(workspace.part(key) / name) for key in layouts)

        def index() -> Iterator[pd.DataFrame]:
            for part, first, before in zip(parts(_INDEX), firsts, texts, strict=False):
                part["text_start"] += first * BLOCK_TOKENS * (part["text_pieces"] > 0)
                if not sliced.is_text:
                    part["text_name"] = [str(before + row + 1) for row in range(len(part))]
                yield part

        record = {"rows": texts[-1], "files": sliced.digests, "named": self.settings.columns}
        layout = stage.Layout(
            blocks,
            index,
            lambda file: write_frames(parts(_STIMULI), file, index=True),
            record=reports[0]["input"] | sliced.record() | record,
            is_text=sliced.is_text,
            skipped=[
                bad | {"row": before + bad["row"]}
                for one, before in zip(reports, texts, strict=False)
                for bad in one["skipped"]
            ],
            tokens=max(
                first * BLOCK_TOKENS + one["tokens"]
                for one, first in zip(reports, firsts, strict=False)
                if one["blocks"]
            ),
            reach=max(one["reach"] for one in reports),
            size=sum(one["size"] for one in reports),
        )
        return stage.plan_store(layout, draft, self.model, convention, self.keeping, attend_placed)


def _layouts(working: UPath) -> Workspace:
    return Workspace(working / "layout")


def lay_out_slice(workspace: Workspace, key: str, task: LayoutTask) -> tuple[list[UPath], Json]:
    convention, folder = task.convention, workspace.part(key)
    given = (
        task.slice.texts(convention)
        if task.is_text
        else read_stimuli(task.slice.table(), task.slice.columns, convention=convention)
    )
    if given is None:
        return [], {}
    model = PlannedModel(task.model, convention)
    try:
        layout = stage.lay_out(given, model, convention, task.keeping, task.skip_bad_rows)
    except InputError:
        if not (task.skip_bad_rows and isinstance(given, Stimuli)):
            raise
        sentences, problems = given.under(convention).sentences()
        encoded, too_long = model.encode(sentences)
        if encoded:
            raise
        layout = _without_texts(given, problems | too_long)
    contents = {f"{n}.json": block.content for n, (_, block) in enumerate(layout.blocks)}
    contents[_INDEX] = to_parquet(pd.concat(layout.index()))
    for name, content in contents.items():
        write_bytes(folder / name, content)
    layout.write_stimuli(folder / _STIMULI)
    report = {name: getattr(layout, name) for name in ("skipped", "tokens", "reach", "size")}
    blocks = [(count, block.seconds) for count, block in layout.blocks]
    files = [folder / name for name in (*contents, _STIMULI)]
    return files, report | {"input": layout.record, "blocks": blocks}


def _without_texts(stimuli: Stimuli, problems: Problems) -> stage.Layout:
    """A slice whose rows are all skipped has no blocks, but its rows keep their places."""
    frame = stimuli.table.frame
    index = pd.DataFrame({"text_name": "", "text_start": 0, "text_pieces": 0}, range(len(frame)))
    return stage.Layout(
        [],
        lambda: [index],
        lambda file: write_bytes(file, to_parquet(frame, index=True)),
        record=stimuli.record(),
        is_text=False,
        skipped=skipped_rows(problems),
        tokens=0,
        reach=0,
        size=0,
    )


def attend_placed(
    workspace: Workspace, key: str, placed: PlacedBlock
) -> tuple[dict[UPath, Stamp], Json]:
    file = _layouts(published(workspace.root)).part(placed.layout) / f"{placed.number}.json"
    task = load_task(stage.AttendTask, TASK.read(file))
    tokens = task.tokens | {"text": [placed.texts_before + n for n in task.tokens["text"]]}
    return stage.attend_block(workspace, key, replace(task, block=placed.block, tokens=tokens))
