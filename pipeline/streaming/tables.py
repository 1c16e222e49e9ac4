"""A folder or pattern of tables, cut into slices.

Workers survey the files first. The driver then knows each file's checksum, columns and size.
"""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import CuebankError, CuebankWarning, InputError
from cuebank.models.conventions import Convention
from cuebank.pipeline.plan import Context
from cuebank.pipeline.settings.groups import TableSettings
from cuebank.pipeline.stage import Stage, Task, load_task, run_stage
from cuebank.pipeline.streaming.slices import SLICE_WORDS, Sliced
from cuebank.pipeline.text_columns import context_column
from cuebank.pipeline.texts import kind_of, read_texts
from cuebank.storage.files import Json
from cuebank.storage.reading.texts import WORD_COLUMNS, Texts
from cuebank.storage.sources.listing import SourceFile
from cuebank.storage.tables import folders
from cuebank.storage.tables.factors import Factor, common_factors, factors_of, with_factors
from cuebank.storage.tables.files import read_file
from cuebank.storage.tables.header import Wanted
from cuebank.storage.tables.table import Table, composed
from cuebank.storage.workspace import Workspace

REVISION = 4  # raise it when a change alters a survey, so that no earlier one is reused
BYTES_A_SECOND = 5e6


@dataclass(frozen=True)
class Kinds:
    """What the columns hold, over all files."""

    types: tuple[tuple[str, str], ...]
    factors: tuple[Factor, ...]


@dataclass(frozen=True)
class Reading:
    """How each file is read."""

    columns: tuple[tuple[str, str], ...]  # the user's names, by role
    encoding: str | None
    sheet: str | None

    def name(self, role: str) -> str:
        return dict(self.columns).get(role, role)

    def table(self, url: str, name: str) -> Table:
        layouts = [list(map(self.name, roles)) for roles in (["sentence"], WORD_COLUMNS)]
        layouts.append(dict(self.columns).get("regions", "region1,region2").split(","))
        wanted = Wanted(layouts, ["cue", *dict(self.columns).values()])
        return folders.with_path_columns(read_file(url, wanted, self.encoding, self.sheet), name)


@dataclass(frozen=True)
class TableFile:
    url: str
    name: str  # below the folder
    sha256: str


@dataclass(frozen=True)
class TableSlice:
    """Rows of one file, or of several small ones. A worker holds those files whole.

    Of a table of words, it has the texts that begin in its rows, once they are in reading order.
    """

    source: str
    files: tuple[TableFile, ...]
    reading: Reading
    kinds: Kinds
    start: int  # in the rows of its files
    stop: int
    first_row: int  # in the whole table, from 0
    count: int  # of its texts, roughly
    words: int  # roughly

    @property
    def rows(self) -> int:
        return self.stop - self.start

    @property
    def columns(self) -> dict[str, str]:
        return dict(self.reading.columns)

    def table(self) -> Table:
        whole = self._whole()
        return replace(whole, frame=whole.frame.iloc[self.start : self.stop])

    def texts(self, convention: Convention) -> Texts | None:
        """None if no text begins in it."""
        columns = self.columns
        if kind_of(self._whole(), columns, None, None) == "stimuli":
            return read_texts(self.table(), columns, convention=convention, first=self.first_row)
        texts = _words(self.source, self.files, self.reading, self.kinds)
        starts = np.flatnonzero(~texts.words["text_id"].duplicated())
        edges = np.append(starts, len(texts.words))
        first, stop = edges[np.searchsorted(starts, [self.start, self.stop])]
        words = texts.words.iloc[first:stop].reset_index(drop=True)
        return replace(texts, words=words) if len(words) else None

    def _whole(self) -> Table:
        return _joined(self.source, self.files, self.reading, self.kinds)


@lru_cache(maxsize=1)  # the slices of a file come one after another
def _joined(source: str, files: tuple[TableFile, ...], reading: Reading, kinds: Kinds) -> Table:
    with warnings.catch_warnings(action="ignore", category=CuebankWarning):  # the survey has them
        tables = {file.name: reading.table(file.url, file.name) for file in files}
    for file in files:
        if tables[file.name].sha256 != file.sha256:
            raise CuebankError(f"{file.url} changed while it was read. Run the command again.")
    return with_factors(folders.joined(tables, dict(kinds.types), source), kinds.factors)


@lru_cache(maxsize=1)
def _words(source: str, files: tuple[TableFile, ...], reading: Reading, kinds: Kinds) -> Texts:
    return read_texts(_joined(source, files, reading, kinds), dict(reading.columns))


@dataclass(frozen=True)
class SurveyTask:
    file: SourceFile
    reading: Reading
    revision: int = REVISION


@dataclass(frozen=True)
class TableInput:
    choices: ClassVar[dict[str, str]] = {}

    source: str
    files: list[SourceFile]
    reading: Reading

    @classmethod
    def of(cls, source: str, files: list[SourceFile], settings: TableSettings) -> "TableInput":
        columns = tuple((role.strip().lower(), name) for role, name in settings.columns.items())
        return cls(source, files, Reading(columns, settings.encoding, settings.sheet))

    def first_stages(self, working: UPath) -> list[Stage[Any]]:
        tasks = [
            Task.of(SurveyTask(file, self.reading), file.size / BYTES_A_SECOND)
            for file in self.files
        ]
        return [Stage("survey", Workspace(working / "survey"), tasks, survey_file, list)]

    def cut(self, working: UPath, context: Context) -> Sliced:
        reports = run_stage(self.first_stages(working)[0], context.runner)
        context.warn_of([warning for report in reports for warning in report["warnings"]][:10])
        pairs = [(file, one) for file, one in zip(self.files, reports, strict=True) if one["rows"]]
        if not pairs:
            raise InputError(f"{self.source} has no rows.")
        types = folders.common_kinds((file.url, one["kinds"]) for file, one in pairs)
        factors = [load_task(list[Factor], one["factors"]) for _, one in pairs]
        kinds = Kinds(tuple(types.items()), tuple(common_factors(types, factors)))
        files = [TableFile(file.url, file.name, one["sha256"]) for file, one in pairs]
        reports, slices, before = [one for _, one in pairs], [], 0
        reading = self.reading
        # One sentence makes it a column of contexts and not a factor, whichever file has it.
        if column := next((one["context"] for one in reports if one.get("context")), None):
            reading = replace(reading, columns=(*reading.columns, ("context", column)))
        for group in _groups(reports):
            rows, texts, words = (
                sum(reports[n][key] for n in group) for key in ("rows", "texts", "words")
            )
            count, chosen = max(1, words // SLICE_WORDS), tuple(files[n] for n in group)
            sizes = math.ceil(texts / count), words // count
            for start, stop in pairwise(sorted({rows * n // count for n in range(count + 1)})):
                place = start, stop, before + start
                slices.append(TableSlice(self.source, chosen, reading, kinds, *place, *sizes))
            before += rows
        digests = [file.sha256 for file in files]
        return Sliced(slices, self.source, digests, is_text=reports[0]["is_text"])


def _groups(reports: Sequence[Json]) -> Iterator[range]:
    """Runs of files that are read together, because they are small or share a text."""
    ids = [np.frombuffer(bytes.fromhex(report["ids"]), "<u8") for report in reports]
    owners = pd.Series(np.repeat(np.arange(len(ids)), list(map(len, ids))))
    reach = np.arange(len(ids))  # the last file that shares a text with each
    np.maximum.at(reach, owners, owners.groupby(np.concatenate(ids)).transform("max"))
    first = words = 0
    for number, last in enumerate(np.maximum.accumulate(reach)[:-1].tolist()):
        words += reports[number]["words"]
        if last == number and words + reports[number + 1]["words"] > SLICE_WORDS:
            yield range(first, number + 1)
            first, words = number + 1, 0
    yield range(first, len(reports))


def survey_file(workspace: Workspace, key: str, task: SurveyTask) -> tuple[list[UPath], Json]:
    reading = task.reading
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CuebankWarning)
        table = reading.table(task.file.url, task.file.name)
    said = [str(found.message) for found in caught if found.category is CuebankWarning]
    report: Json = {"rows": (rows := len(table.frame)), "warnings": said}
    if not rows:
        return [], report
    if is_text := kind_of(table, dict(reading.columns), None, None) == "words":
        ids = sorted(set(map(_plain_id, set(table.texts(reading.name("text_id"))))))
        hashes = pd.util.hash_array(np.array(ids, object)).astype("<u8")
        report |= {"texts": len(hashes), "words": rows, "ids": hashes.tobytes().hex()}
    else:
        columns = [name] if (name := table.find(reading.name("sentence"))) else table.frame.columns
        words = sum(text.count(" ") + 1 for column in columns for text in table.texts(column))
        report |= {"texts": rows, "words": words, "ids": ""}
        report |= context_column(table, dict(reading.columns))
    about = {"sha256": table.sha256, "kinds": folders.kinds_of(table), "is_text": is_text}
    return [], report | about | {"factors": factors_of(table)}


def _plain_id(name: str) -> str:
    """Two files may spell one text's id as 7 and 7.0, or with and without a separate accent."""
    return re.sub(r"[.,]0+$", "", composed(name))
