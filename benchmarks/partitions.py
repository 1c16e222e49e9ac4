"""What the driver and the scheduler pay for each partition, at the size of all of Wikipedia.

python -m benchmarks.partitions [PARTITIONS]

The plan is that of `annotate` with a folder as its output. No slice is read: each gets the same
small part, so that only the bookkeeping is timed.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from benchmarks.harness import figure, heading, quantity
from benchmarks.materials import EmptyTask
from benchmarks.service import command
from cuebank.jobs.cluster.runner import open_runner
from cuebank.jobs.service.watch import Watch
from cuebank.jobs.terminal import Terminal
from cuebank.pipeline.plan import Context
from cuebank.pipeline.stage import Batch, Needs, Stage, Task, run_stage
from cuebank.pipeline.streaming.corpora import ArticleSlice, Span
from cuebank.pipeline.streaming.results import Results
from cuebank.pipeline.streaming.slices import Sliced
from cuebank.pipeline.streaming.stage import StreamPlan, Work
from cuebank.storage.corpus import Part
from cuebank.storage.files import locate, write_bytes
from cuebank.storage.scores import ANNOTATIONS, part_name
from cuebank.storage.service.attempts import Order
from cuebank.storage.workspace import Workspace

SLICES_IN_A_PART, TOKENS = 12, 30_000
THROUGH_DASK = 5000


@dataclass
class Wikipedia:
    slices: int

    def cut(self, working: object, context: object) -> Sliced:
        def one(number: int) -> ArticleSlice:
            at, place = divmod(number, SLICES_IN_A_PART)
            part = Part(f"part-{at:05}.parquet", f"{at:064}", 15_000, SLICES_IN_A_PART * TOKENS)
            return ArticleSlice("/corpus", [Span(part, place * TOKENS, (place + 1) * TOKENS)], 10)

        return Sliced(list(map(one, range(self.slices))), "/corpus", [], True)


def bookkeeping(folder: Path, count: int) -> None:
    heading(f"{count:,} partitions, in CPU-seconds of the driver")
    results = Results.of(str(folder / "words"), ANNOTATIONS)
    plan = StreamPlan(
        Wikipedia(count), Work("annotate", None, "", 0, Needs(), None, lambda _: ()), results
    )
    frame, marks = pd.DataFrame({"word": ["a"]}), []
    frame.attrs["cuebank"] = {"input": {}}
    content = frame.to_parquet()
    report = {"rows": 1, "input": {"texts": 1}, "varying": {"sites": 1}}
    watch = Watch(locate(folder), Order("words", "", "", ""))
    watch.expect([("words", "annotate")])
    watch.begin()

    def stand_in(batch: Batch) -> None:
        marks.append(time.process_time())
        workspace = Workspace.drafted(results.file.output.draft)
        for number, key in enumerate(batch.keys):
            file = workspace.root.parent / part_name(number)
            workspace.record_done(key, {file: write_bytes(file, content)}, report)
        for ran in sorted({0, len(batch.keys)}):
            watch.progress("words", batch, ran)
        marks.append(time.process_time())

    def run() -> list[float]:
        marks[:] = [time.process_time()]
        plan.execute(Context(stand_in, lambda _: 1, Terminal()))
        return [*marks, time.process_time()]

    began, planned, worked, ended = run()
    quantity("planning, until the first partition can start", planned - began, " s")
    quantity("checking and publishing, after the last", ended - worked, " s")
    began, *_, ended = run()
    quantity("a rerun with nothing to do", ended - began, " s")
    before = _children_seconds()
    command("status", folder)
    quantity("`cuebank status`", _children_seconds() - before, " s")
    watch.end("finished")
    figure("peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:,.0f} MB")


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def scheduling(folder: Path) -> None:
    heading(f"{THROUGH_DASK:,} empty partitions on two workers")
    taken = []

    def timed(runner: Callable[[Batch], None]) -> Callable[[Batch], None]:
        def run(batch: Batch) -> None:
            began = time.process_time()  # a local cluster's scheduler runs in this process
            runner(replace(batch, quiet=True))
            taken.append((time.process_time() - began) / len(batch.keys))

        return run

    with open_runner(2) as runner:
        for count in (10, THROUGH_DASK):  # the first starts the cluster
            tasks = [Task.of(EmptyTask(number), 0) for number in range(count)]
            workspace = Workspace(locate(folder / str(count)))
            run_stage(Stage("empty", workspace, tasks, lambda *_: ([], {}), len), timed(runner))
    quantity("CPU time of the scheduler and the driver, for each", 1000 * taken[-1], " ms")
    figure("workers that would use half of it, at 10 s a task", f"{5 / taken[-1]:,.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bookkeeping(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100_000)
        scheduling(Path(scratch))
