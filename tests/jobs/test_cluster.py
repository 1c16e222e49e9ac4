import os
import subprocess
import sys
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
import xarray as xr
from distributed import LocalCluster
from items import parker_items

import cuebank
from cuebank.errors import Unreachable
from cuebank.jobs.cluster.joined import JoinedPool
from cuebank.jobs.cluster.local import local_size, worker_options
from cuebank.jobs.cluster.runner import open_runner
from cuebank.jobs.terminal import Terminal
from cuebank.pipeline.stage import Batch, Needs
from cuebank.storage.service.profiles import SchedulerProfile

SMALL = "distilbert/distilgpt2"
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


@pytest.fixture(scope="module")
def running():
    """A cluster that someone else started."""
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


def batch(run=print, keys="abcdefgh", seconds=1e4, **needs):
    return Batch("work", run, list(keys), 0, seconds, Needs(**needs))


@pytest.mark.slow
def test_workers_write_the_store_and_scores_that_one_process_does(running, tmp_path, capsys):
    items, address = parker_items(10), running.scheduler_address
    shared = cuebank.attend(items, tmp_path / "shared", model=SMALL, scheduler=address)
    assert "attend: 2 of 2 partitions done" in capsys.readouterr().err
    alone = cuebank.attend(items, tmp_path / "alone", model=SMALL, workers=0)
    xr.testing.assert_allclose(shared, alone, atol=1e-4)
    pd.testing.assert_frame_equal(
        cuebank.score(items, "target@1", model=SMALL, scheduler=address),
        cuebank.score(items, "target@1", model=SMALL, workers=0),
        atol=1e-5,
    )


def test_the_scheduler_is_given_a_long_stage_a_little_at_a_time(running, tmp_path, monkeypatch):
    monkeypatch.setattr("cuebank.jobs.cluster.pool.MOST_SUBMITTED", 4)
    keys, ahead = [str(number) for number in range(21)], []
    with closing(
        JoinedPool(SchedulerProfile(address=running.scheduler_address), Terminal())
    ) as pool:
        pool.join()
        work = batch(lambda key: (tmp_path / key).touch(exist_ok=False), keys)
        for ended, _ in enumerate(pool.run(work, {}, lambda: None)):
            ahead.append(len(list(tmp_path.iterdir())) - ended)
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(keys)
    assert max(ahead) <= 4


def test_a_workers_refusal_reaches_the_user_as_it_is(running):
    def refuse(key):
        raise cuebank.InputError(f"{key} is bad.")

    with (
        open_runner(scheduler=running.scheduler_address) as cluster,
        pytest.raises(cuebank.InputError),
    ):
        cluster(batch(refuse))


def test_a_connection_that_breaks_in_its_handshake_is_an_outage(running, monkeypatch):
    def broken(*_, **__):
        raise ValueError("IOStream is not idle; cannot convert to SSL")

    pool = JoinedPool(
        SchedulerProfile(kind="scheduler", address=running.scheduler_address), Terminal()
    )
    client = pool.join()
    with monkeypatch.context() as patch:
        patch.setattr(client, "scheduler_info", broken)
        patch.setattr(client, "close", broken)
        with pytest.raises(Unreachable, match="was lost"):
            pool.offers()
        pool.close()
    client.close()
    with closing(pool):
        assert pool.join() is not client


def test_a_stage_that_could_use_a_gpu_does_not_wait_for_one(running, tmp_path):
    with open_runner(scheduler=running.scheduler_address) as cluster:
        cluster(batch(os.mkdir, [str(tmp_path / "done")], uses_gpu=True))
    assert (tmp_path / "done").exists()


def test_a_local_cluster_outlives_a_dead_worker_and_leaves_no_trace(tmp_path, capsys):
    def work(folder, key):
        if key == "a" and not (folder / "died").exists():
            (folder / "died").touch()
            os._exit(1)
        (folder / key).write_text(str(os.getpid()))

    before = os.getenv("OMP_NUM_THREADS")
    with open_runner(workers=2) as cluster:
        cluster(batch(partial(work, tmp_path)))
    assert str(os.getpid()) not in {(tmp_path / key).read_text() for key in "abcdefgh"}
    assert "Dashboard: http://127.0.0.1:" in capsys.readouterr().err
    assert os.getenv("OMP_NUM_THREADS") == before


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_may_sit_beside_its_own_models(tmp_path):
    (tmp_path / "models.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "study.py").write_text(
        "import cuebank, pandas\n"
        "items = pandas.DataFrame({'sentence': ['a b c'], 'cue': 3})\n"
        "print(cuebank.score(items, 'entropy@uniform', workers=1).iloc[0, -1])\n"
    )
    assert subprocess.check_output([sys.executable, "study.py"], cwd=tmp_path, text=True) == "1.0\n"


def test_the_default_cluster_is_sized_to_the_machine_and_the_work(monkeypatch):
    monkeypatch.setattr("dask.system.CPU_COUNT", 6)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 20e9)
    assert local_size(batch()) == 6
    assert local_size(batch(seconds=5)) == 0
    assert local_size(batch(keys="a")) == 0
    assert local_size(batch(keys="abc")) == 3
    assert local_size(batch(memory=4e9)) == 4
    assert local_size(batch(gpu_workers=2, uses_gpu=True)) == 2
    assert local_size(batch(gpu_workers=14, uses_gpu=True)) == 6
    assert local_size(batch(gpu_workers=14, uses_gpu=True, seconds=100)) == 0
    assert local_size(batch(gpu_workers=2)) == 6


def test_workers_share_the_gpus_evenly(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr("cuebank.jobs.cluster.local.present_gpus", lambda: 2)
    options = worker_options(4, on_gpus=3, cores=16)
    assert [o["env"]["CUDA_VISIBLE_DEVICES"] for o in options] == ["3", "5", "3", ""]
    assert [o["resources"] for o in options] == [{"GPU": 1}] * 3 + [{}]
    assert [o["env"]["CUEBANK_GPU_SHARERS"] for o in options[:3]] == ["2", "1", "2"]
    assert options[0]["env"]["OMP_NUM_THREADS"] == "4"


def test_a_scheduler_that_is_not_there_is_one_message(monkeypatch):
    monkeypatch.setattr("cuebank.jobs.cluster.joined.SECONDS_TO_CONNECT", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as closed:
        address = closed.scheduler_address
    with (
        pytest.raises(cuebank.InputError, match="Cannot join"),
        open_runner(scheduler=address) as cluster,
    ):
        cluster(batch())
