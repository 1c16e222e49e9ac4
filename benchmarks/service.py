"""What the cluster gains, and what the bookkeeping costs."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd

from benchmarks.harness import figure, heading, quantity
from benchmarks.materials import EmptyTask, distinct_copies, factorial_set
from cuebank.jobs.cluster.runner import PoolRunner, open_runner
from cuebank.jobs.programs import CUEBANK
from cuebank.jobs.service.watch import Watch
from cuebank.pipeline.commands import COMMANDS
from cuebank.pipeline.stage import Stage, Task, run_stage
from cuebank.storage.files import locate
from cuebank.storage.service.attempts import Order
from cuebank.storage.workspace import Workspace

PARTITIONS = 10_000
TEN_MINUTES = """
[[stage]]
name = "words"
command = "annotate"
texts = "texts.txt"
predictors = ["surprisal", "nae@11"]

[stimuli]
path = "items.csv"

[score]
predictors = ["target@4.3", "surprisal"]

[[fit]]
name = "target"
formula = "target@4.3 ~ surprisal + (1|item)"
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: object) -> float:
    line = [*CUEBANK, *map(str, arguments)]
    return seconds(lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL))


def write_texts(file: Path, items: pd.DataFrame, texts: int) -> None:
    """Of 70 sentences each, which nearly fill a window."""
    drawn = (items["sentence"].sample(70, random_state=number) for number in range(texts))
    file.write_text("\n".join(map(" ".join, drawn)))


def scaling(folder: Path) -> None:
    heading("Two workers against one, each with one thread and its model loaded")
    items = distinct_copies(factorial_set(), 4)
    write_texts(texts := folder / "texts.txt", items, 8)
    works = {
        "attend": lambda out: {"stimuli": texts, "output": out},
        "annotate": lambda out: {
            "texts": texts,
            "predictors": ["surprisal", "nae@11"],
            "output": f"{out}.csv",
        },
    }
    write_texts(warm := folder / "warm.txt", items[::-1], 4)
    taken: dict[tuple[str, int], float] = {}
    for workers in (1, 2):
        # A local cluster would give a lone worker every core.
        with mock.patch("dask.system.CPU_COUNT", workers), open_runner(workers) as runner:
            run_on(runner, "annotate", {"texts": warm, "predictors": "surprisal"})
            for name, arguments in works.items():
                work = partial(run_on, runner, name, arguments(folder / f"{name}-{workers}"))
                taken[name, workers] = seconds(work)
    for name in works:
        figure(name, f"{taken[name, 1]:.0f} s and {taken[name, 2]:.0f} s")
        quantity("  speed-up", taken[name, 1] / taken[name, 2])


def run_on(runner: PoolRunner, name: str, arguments: dict[str, object]) -> None:
    """On workers that have started already."""
    chosen = COMMANDS[name]
    chosen.prepare(chosen.settings.of(arguments)).execute(runner.context())


def rerun(folder: Path) -> None:
    heading("A job of about ten minutes on one core, and the same command again")
    items = distinct_copies(factorial_set(), 10)
    items[:1536].to_csv(folder / "items.csv", index=False)
    write_texts(folder / "texts.txt", items, 76)
    (job := folder / "job.toml").write_text(TEN_MINUTES)
    first, again = (command("run", job, "--workers", 0) for _ in range(2))
    figure("the two runs", f"{first:.0f} s and {again:.1f} s")
    quantity("the second, of the first", 100 * again / first, unit="%")


def overhead(folder: Path) -> None:
    heading(f"{PARTITIONS:,} empty partitions on two workers, from plan to finalise")
    root, tasks = locate(folder), [Task.of(EmptyTask(n), 0) for n in range(PARTITIONS)]
    stage = Stage("empty", Workspace.inside(root), tasks, lambda *_: ([], {}), len)
    watch = Watch(root, Order("empty", "", "", ""))
    watch.expect([("empty", "empty")])
    watch.begin()
    with open_runner(2) as plain, ThreadPoolExecutor(1) as thread:
        runner = replace(plain, on_progress=partial(watch.progress, "empty"))
        running = thread.submit(
            seconds, partial(run_stage, stage, lambda batch: runner(replace(batch, quiet=True)))
        )
        while not (watch.stages["empty"].get("done") or running.done()):
            time.sleep(0.1)
        busy = command("status", folder)
    watch.end("finished")
    each = 1000 * running.result() / PARTITIONS
    quantity("for each, the cluster's start included", each, unit=" ms")
    quantity("`cuebank status` meanwhile", busy, unit=" s")
    quantity("and afterwards", command("status", folder), unit=" s")


if __name__ == "__main__":
    for part in (overhead, scaling, rerun):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
