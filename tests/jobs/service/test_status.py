"""What another machine makes of a run folder."""

import json
import subprocess
import sys
import threading
import time

import pytest
from servers import until
from toy_job import write_toy_job

import cuebank
from cuebank.jobs.service.watch import Stopped, Watch
from cuebank.pipeline.stage import Batch, Needs
from cuebank.storage.files import locate
from cuebank.storage.service import attempts
from cuebank.storage.service.attempts import Attempts, Order, this_process

ELSEWHERE = {"host": "another-node", "pid": 1, "since": 0}
ORDER = Order("job", "job.toml", "", "/")


def running(driver):
    stage = {"stage": "a", "command": "parse", "state": "running", "doing": "parse", "done": 3}
    stage |= {"partitions": 1200, "ends": time.time() + 600}
    return {"name": "job", "state": "running", "order": 1, "driver": driver, "stages": [stage]}


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.setattr(attempts, "SECONDS_BETWEEN_BEATS", 0.1)
    return Attempts(locate(tmp_path / "run"))


def test_a_driver_elsewhere_is_alive_for_as_long_as_its_heart_beats(record, cli, monkeypatch):
    record.create(1, running(ELSEWHERE))
    assert "parse: 3 of 1,200 partitions, about 10 min left" in cli("status", record.run).out
    monkeypatch.setattr(attempts, "HEARTBEAT_TIMEOUT_SECONDS", 0)
    status = json.loads(cli("status", record.run, "--json").out)
    assert (status["state"], status["stages"][0]["state"]) == ("dead", "stopped")
    assert status["seconds_left"] is None
    assert cli("status", record.run, "--wait").status == 1


def test_following_a_log_shows_each_line_once_though_lines_repeat_or_are_dropped(
    record, cli, monkeypatch
):
    record.create(1, running(this_process()))
    looks = ["aa", "aa", "aab", "abc"]

    def go_on(_=None):
        lines = (f"2030-01-01T00:00:00Z {message}\n" for message in looks.pop(0))
        record.file(1, "log.txt").write_text("".join(lines))
        if not looks:
            record.write(1, running(this_process()) | {"state": "finished"})

    go_on()
    monkeypatch.setattr("cuebank.jobs.service.status.time.sleep", go_on)
    assert cli("logs", record.run, "--follow").out.split()[1::2] == [*"aabc"]


def test_another_process_with_the_drivers_number_is_not_the_driver(record):
    record.create(1, running(this_process() | {"since": -100}))
    assert cuebank.status(record.run)["state"] == "dead"


def test_a_rerun_takes_over_from_a_driver_that_just_died_elsewhere(record, tmp_path):
    record.create(1, running(ELSEWHERE))
    cuebank.run(write_toy_job(tmp_path, rows=4), output=record.run, workers=0)
    assert (record.numbers(), cuebank.status(record.run)["state"]) == ([1, 2], "finished")


def test_a_rerun_leaves_a_living_driver_elsewhere_alone(record, tmp_path):
    record.create(1, running(ELSEWHERE))
    done = threading.Event()

    def beat():
        while not done.wait(0.02):
            record.write(1, running(ELSEWHERE))

    threading.Thread(target=beat, daemon=True).start()
    with pytest.raises(cuebank.CuebankError, match="by process 1 on another-node"):
        cuebank.run(write_toy_job(tmp_path, rows=4), output=record.run, workers=0)
    done.set()
    assert [file.name for file in record.run.iterdir()] == [".cuebank"]


def test_a_driver_that_was_taken_for_dead_stops(record):
    watch, stopped = Watch(record.run, ORDER), threading.Event()
    watch.on_stop = stopped.set
    watch.begin()
    record.create(2, running(ELSEWHERE))
    until(stopped.is_set, 10)
    with pytest.raises(Stopped, match="taken over"):
        watch.check()
    watch.end("cancelled")
    assert cuebank.status(record.run)["host"] == "another-node"


def test_the_time_left_follows_the_pace_and_the_rounds_to_come(record, monkeypatch):
    watch, clock = Watch(record.run, ORDER), iter([100, 130])
    watch.expect([("a", "train lexical")])
    batch = Batch("train", print, list("abcd"), 2, 1, Needs(), repeats=2)
    with monkeypatch.context() as patch:
        patch.setattr("cuebank.jobs.service.watch.time.time", lambda: next(clock))
        watch.progress("a", batch, 0)
        watch.progress("a", batch, 1)
    assert (watch.stages["a"]["done"], watch.stages["a"]["partitions"]) == (3, 6)
    assert watch.stages["a"]["ends"] == 130 + 90 + 2 * 120


def test_a_secret_in_another_programs_message_is_not_kept(record, tmp_path, monkeypatch):
    def leak(*_):
        raise RuntimeError("bad key 0123456789abcdef")

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "0123456789abcdef")
    monkeypatch.setattr("cuebank.pipeline.commands.parse.split._articles", leak)
    with pytest.raises(cuebank.CuebankError, match=r"bad key \$AWS_SECRET_ACCESS_KEY"):
        cuebank.run(write_toy_job(tmp_path, rows=4), output=record.run, workers=0)
    assert cuebank.logs(record.run)["message"].str.contains("Traceback").any()
    files = (file for file in (tmp_path / "run").rglob("*") if file.is_file())
    assert [file for file in files if b"0123456789abcdef" in file.read_bytes()] == []


def test_status_loads_no_heavy_library(record):
    record.create(1, running(ELSEWHERE))
    command = [sys.executable, "-X", "importtime", "-m", "cuebank", "status", record.run]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name for name in ("pandas", "pyarrow", "numpy", "distributed") if name in loaded] == []


def test_an_unknown_job_is_one_message(cli, tmp_path):
    assert "There is no job 'nothing'" in cli("status", "nothing").refusal()
    assert "No job has been started" in cli("logs", tmp_path).refusal()


def test_a_submitted_jobs_bad_input_is_reported_by_submit(cli, tmp_path):
    job = write_toy_job(tmp_path, rows=4)
    (tmp_path / "items.csv").write_text("sentence\nNo roles here.\n")
    assert "items.csv" in cli("submit", job, "--workers", 0).refusal()
    assert cuebank.status(tmp_path / "runs/job")["state"] == "failed"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('kind = "slrum"', "Did you mean 'slurm'"),
        ('kind = "slurm"\ncpu = { worker = 2 }', "Did you mean 'workers'"),
        ('kind = "slurm"\ngpu = { worker = 2 }', "Did you mean 'workers'"),
        ('kind = "slurm"\ncpu = { memory = 4 }', "'memory' in [cpu] is 4"),
        ('kind = "slurm"\nsetup = "a\\nb"', "line break"),
        ('kind = "slurm"\ncpu = { walltime = "4h" }', "04:00:00"),
        ('kind = "scheduler"\naddress = "tcp://127.0.0.1:1"\ncert = "a"\nca_file = "b"', "tls://"),
        ('kind = "kubernetes"\nimage = "cuebank:cpu"', "Pods cannot see"),
    ],
)
def test_a_slip_in_a_profile_is_one_message(cli, clusters, tmp_path, table, message):
    clusters.write_text(f"[lab]\n{table}")
    job = write_toy_job(tmp_path, rows=4)
    assert message in cli("submit", job, "--cluster", "lab").refusal()
    assert "Did you mean 'lab'" in cli("submit", job, "--cluster", "labs").refusal()


def test_a_queued_job_is_replaced_only_by_resume(record, cli, tmp_path):
    record.create(1, {"state": "queued", "order": 1, "driver": None, "stages": []})
    job = write_toy_job(tmp_path, rows=4)
    assert "already queued" in cli("run", job, "-o", record.run, "--workers", 0).refusal()
    assert cuebank.cancel(record.run)["state"] == "cancelled"


def test_an_attempt_that_left_an_empty_status_is_dead_and_hides_no_order(record):
    record.create(1, running(ELSEWHERE))
    record.write_order(1, ORDER)
    record.create(2, {})
    record.file(2, "status.json").write_bytes(b"")
    assert (cuebank.status(record.run)["state"], record.last_order()) == ("dead", 1)
