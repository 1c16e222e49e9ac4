"""The one mechanism behind all heavy work: plan, partitions, finalise.

A partition's key is the digest of everything that it depends on. Resuming and caching follow
from that alone: a key with an intact record is done, and any other is still to do.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from types import NoneType
from typing import Any, Generic, TypeVar, cast

import pyarrow as pa
from pydantic import TypeAdapter
from upath import UPath

from cuebank.errors import CuebankError, InputError
from cuebank.storage.files import Json, Stamp, for_each, locate, read_bytes
from cuebank.storage.formats import timestamp
from cuebank.storage.remote import reported
from cuebank.storage.workspace import PLAN_FILE, Workspace, encode_task

Result = TypeVar("Result")

# Does one task, and returns the files it wrote and a small report. It may run twice, even at once.
# Files that come with the stamps that `write_bytes` returned need not be read back.
Partition = Callable[[Workspace, str, Any], tuple[list[UPath] | dict[UPath, Stamp], Json]]


@dataclass(frozen=True)
class Task:
    """One partition's work, in the form in which it is stored for a worker."""

    key: str
    content: bytes
    seconds: float  # a rough guess, for one core
    type: type  # the dataclass that the partition receives

    @classmethod
    def of(cls, description: object, seconds: float) -> "Task":
        """`description` is a dataclass with everything that the partition's result depends on."""
        kind: type = type(description)
        fields = _adapter(kind).dump_python(description, warnings=False)
        return cls(*encode_task(fields), seconds, kind)


@dataclass(frozen=True)
class Needs:
    """What one worker needs, for sizing a local cluster and choosing among a joined one's."""

    memory: float = 1e9
    gpu_workers: int = 0  # how many this machine's GPUs have room for
    uses_gpu: bool = False  # if some workers have the resource GPU, only they are used


@dataclass(frozen=True)
class Stage(Generic[Result]):
    name: str
    workspace: Workspace
    tasks: Sequence[Task]
    partition: Partition
    finalise: Callable[[list[Json]], Result]  # takes the tasks' reports, in order
    needs: Needs = Needs()
    inputs: Mapping[str, bytes] = field(default_factory=dict)
    prepare: Callable[[set[str]], None] | None = None  # takes the keys that are already done
    size: int | None = None  # about how many bytes it stores


@dataclass(frozen=True)
class Batch:
    """What is left of a stage: `run(key)` for every key, anywhere and in any order."""

    stage: str
    run: Callable[[str], None]
    keys: list[str]
    already_done: int
    seconds: float
    needs: Needs
    repeats: int = 0  # how many more like it will follow, for the time that is left
    quiet: bool = False  # if its caller reports the progress itself


Runner = Callable[[Batch], None]


def in_this_process(batch: Batch) -> None:
    for key in batch.keys:
        batch.run(key)


def pending_tasks(stage: Stage[Any]) -> list[Task]:
    """Those that `run_stage` would run."""
    tasks = {task.key: task for task in stage.tasks}
    finished = stage.workspace.all_finished(tasks)
    return [task for key, task in tasks.items() if key not in finished]


def run_stage(stage: Stage[Result], runner: Runner) -> Result:
    workspace, tasks = stage.workspace, {task.key: task for task in stage.tasks}
    workspace.write_plan(stage.name, list(tasks), stage.inputs)
    reports = workspace.all_finished(tasks)
    pending = [key for key in tasks if key not in reports]
    seconds = sum(tasks[key].seconds for key in pending)
    task_type = stage.tasks[0].type if stage.tasks else NoneType  # without tasks, nothing is run
    run = partial(run_partition, stage.partition, task_type, str(workspace.root))
    batch = Batch(stage.name, run, pending, len(reports), seconds, stage.needs)
    if stage.prepare:
        stage.prepare(set(reports))
    for_each(workspace.root, lambda key: workspace.write_task(key, tasks[key].content), pending)
    runner(batch)

    reports |= workspace.all_finished(pending)
    if missing := [str(n) for n, task in enumerate(stage.tasks, 1) if task.key not in reports]:
        raise CuebankError(
            f"{stage.name} is unfinished: partition {', '.join(missing[:10])} of "
            f"{len(stage.tasks)} left no complete result. Run it again to do only what is missing."
        )
    return stage.finalise([reports[task.key] for task in stage.tasks])


def run_partition(partition: Partition, task_type: type, folder: str, key: str) -> None:
    workspace = Workspace(locate(folder))
    with reported("use", workspace.root.parent):
        if not (workspace.root / PLAN_FILE).exists():
            raise InputError(
                f"A worker cannot see {folder}. Give an output path on storage that all workers "
                "share."
            )
        if workspace.finished(key) is not None:
            return
        task: Any = load_task(task_type, workspace.read_task(key))
        files, report = partition(workspace, key, task)
        if not isinstance(files, dict):
            files = {file: Stamp.of(read_bytes(file)) for file in files}
        workspace.record_done(key, files, report)
    # The C allocator keeps what a partition freed, and a worker would grow with each.
    pa.system_memory_pool().release_unused()


def load_task(task_type: type[Result], stored: Json) -> Result:
    return _adapter(cast(type, task_type)).validate_python(stored)


@cache
def _adapter(task_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(task_type)


def provenance() -> Json:
    return {"cuebank": _installed_version(), "created": timestamp()}


@cache
def _installed_version() -> str:
    return version("cuebank")
