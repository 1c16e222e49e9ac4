"""The stages of `sites`. Each part of the corpus is one partition, and gives one part of sites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from upath import UPath

from cuebank.pipeline.commands.sites.drawing import Cell, Design, Quota, draw_quotas
from cuebank.pipeline.commands.sites.selection import Selection
from cuebank.pipeline.stage import Stage, Task, provenance
from cuebank.storage import sites
from cuebank.storage.corpus import Corpus, Part
from cuebank.storage.files import Json, locate, names_in, read_bytes, remove
from cuebank.storage.workspace import FOLDER, Workspace

REVISION = 3  # raise it when a change alters rows, so that no earlier part is reused
SECONDS_PER_TOKEN = 7e-7


@dataclass(frozen=True)
class FindTask:
    part: Part
    selection: Selection
    design: Design
    quota: Quota | None = None  # None for all of its sites, and while they are counted
    revision: int = REVISION


def plan_counting(
    corpus: Corpus, selection: Selection, design: Design, wanted: int | None, root: UPath
) -> Stage[tuple[list[Quota], Json]]:
    """Finalises to each part's quota, and to the counts of what they were drawn from."""
    workspace = Workspace(Workspace.inside(root).root / "counts")
    tasks = [_task(FindTask(part, selection, design)) for part in _parts(corpus)]

    def counts() -> Iterator[dict[Cell, int]]:
        return (
            sites.COUNTS.read(workspace.part(task.key) / "counts.json")["cells"] for task in tasks
        )

    def finalise(reports: list[Json]) -> tuple[list[Quota], Json]:
        return list(draw_quotas(design, counts, wanted, selection.seed)), _totals(reports)

    return Stage("count", workspace, tasks, count_part, finalise, inputs=_inputs(corpus))


def plan_sites(
    corpus: Corpus,
    selection: Selection,
    design: Design,
    root: UPath,
    record: Json,
    quotas: Sequence[Quota] | None = None,
    earlier: Sequence[str] = (),
) -> Stage[sites.Sites]:
    """`root` is the draft of the sites, and `record` goes into their manifest.

    They have all the rows of the parts with `earlier` checksums.
    """
    workspace, parts = Workspace.drafted(root), _parts(corpus)
    every: Sequence[Quota | None] = [None] * len(parts)
    wanted = [
        FindTask(part, selection, design, quota)
        for part, quota in zip(parts, quotas or every, strict=True)
        if quota is None or quota.cells
    ]
    tasks = list(map(_task, wanted))

    def prepare(done: set[str]) -> None:
        holders = workspace.holders(done)
        kept = zip(wanted, tasks, strict=True)
        drafted = [one.part.name for one, task in kept if holders.get(task.key) == workspace]
        for name in set(names_in(root)) - {FOLDER, *drafted}:
            remove(root / name)

    def finalise(reports: list[Json]) -> sites.Sites:
        written = [sites.SitesPart(**report["part"]) for report in reports]
        rows = sum(part.rows for part in written)
        grown_from = sorted(set(earlier) - {part.sha256 for part in written})
        manifest = {**provenance(), "rows": rows, **_totals(reports), **record}
        return sites.seal(root, written, manifest | {"grown_from": grown_from})

    inputs = _inputs(corpus)
    return Stage("sites", workspace, tasks, write_part, finalise, inputs=inputs, prepare=prepare)


def count_part(workspace: Workspace, key: str, task: FindTask) -> tuple[list[UPath], Json]:
    dropped = Counter[str]()
    found = task.selection.sites(_corpus_of(workspace), task.part, dropped)
    cells = task.design.cells(found).value_counts().to_dict()
    sites.COUNTS.write(file := workspace.part(key) / "counts.json", {"cells": cells})
    return [file], {"found": len(found), "dropped": dropped}


def write_part(workspace: Workspace, key: str, task: FindTask) -> tuple[list[UPath], Json]:
    dropped = Counter[str]()
    found = chosen = task.selection.sites(_corpus_of(workspace), task.part, dropped)
    if task.quota:
        random = np.random.default_rng([task.selection.seed, int(task.part.sha256[:16], 16)])
        chosen = task.design.taken(found, task.quota, random)
    workspace.check_planned(key)
    part = sites.write_sites(file := workspace.root.parent / task.part.name, chosen)
    return [file], {"part": asdict(part), "found": len(found), "dropped": dropped}


def _parts(corpus: Corpus) -> list[Part]:
    """By name, as other programs read a folder. New text then comes last, wherever its file was."""
    return sorted(
        (part for part in corpus.parts if part.tokens), key=lambda p: (len(p.name), p.name)
    )


def _task(task: FindTask) -> Task:
    return Task.of(task, SECONDS_PER_TOKEN * task.part.tokens)


def _inputs(corpus: Corpus) -> dict[str, bytes]:
    """Not in the keys, since where the corpus lies changes no row."""
    return {"corpus": str(corpus.root).encode()}


def _corpus_of(workspace: Workspace) -> UPath:
    return locate(read_bytes(workspace.input("corpus")).decode())


def _totals(reports: list[Json]) -> Json:
    dropped = sum((Counter(report["dropped"]) for report in reports), Counter[str]())
    return {"found": sum(report["found"] for report in reports), "dropped": dict(dropped)}
