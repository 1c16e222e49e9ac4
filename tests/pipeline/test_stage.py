from dataclasses import dataclass

import pytest

from cuebank import CuebankError
from cuebank.pipeline.stage import Stage, Task, run_stage
from cuebank.storage.files import locate, write_bytes
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class SquareTask:
    n: int


def square(workspace, key, task):
    file = workspace.part(key) / "square.txt"
    write_bytes(file, str(task.n**2).encode())
    return [file], {"square": task.n**2}


def run(folder, numbers, most=None, times=1):
    """The result, and how many partitions were run."""
    ran = []

    def runner(batch):
        for key in batch.keys[:most] * times:
            batch.run(key)
            ran.append(key)

    tasks = [Task.of(SquareTask(n), 0) for n in numbers]
    stage = Stage(
        "square", Workspace(locate(folder)), tasks, square, lambda r: [x["square"] for x in r]
    )
    return run_stage(stage, runner), len(ran)


@pytest.fixture(params=["folder", "url"])
def folder(request, tmp_path):
    return tmp_path if request.param == "folder" else f"memory://{tmp_path.name}"


def test_a_second_run_does_only_what_is_missing(folder):
    with pytest.raises(CuebankError, match="partition 3, 4 of 4"):
        run(folder, [1, 2, 3, 4], most=2)
    assert run(folder, [1, 2, 3, 4]) == ([1, 4, 9, 16], 2)
    assert run(folder, [1, 2, 3, 4]) == ([1, 4, 9, 16], 0)


def test_a_changed_task_is_never_served_from_an_earlier_one(folder):
    run(folder, [1, 2, 3])
    assert run(folder, [1, 5, 3]) == ([1, 25, 9], 1)


def test_a_partition_may_run_twice(folder):
    assert run(folder, [2, 3], times=2) == ([4, 9], 4)


def test_a_file_that_was_cut_short_is_made_again(tmp_path):
    run(tmp_path, [11, 12])
    next(tmp_path.glob("parts/*/square.txt")).write_text("1")
    assert run(tmp_path, [11, 12]) == ([121, 144], 1)
