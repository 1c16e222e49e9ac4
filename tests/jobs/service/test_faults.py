"""Each fault ends in the undisturbed result, at once or after `resume`."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from servers import ACCESS_KEY, SECRET_KEY, DaskProcesses, kill, until
from toy_corpus import write_toy_corpus
from toy_job import JOB, LONG_JOB, in_the_middle, results, toy_items, write_toy_job
from toy_treebank import TAGGED

import cuebank
from cuebank.errors import Unreachable
from cuebank.jobs.cluster.runner import PoolRunner
from cuebank.jobs.programs import CUEBANK
from cuebank.storage.files import locate, sizes_under, write_bytes
from cuebank.storage.service.attempts import Attempts

WHOLE_STUDY = """
[[stage]]
name = "wikipedia"
command = "parse"
source = "articles"

[[stage]]
name = "lexical"
command = "train lexical"
corpus = "stage:wikipedia"
dimensions = 8
min_count = 2

[stimuli]
path = "items.csv"

[score]
predictors = ["relret@lexical", "relret@1.1"]
model = "model"
weights = { lexical = "stage:lexical" }

[[fit]]
name = "gap"
formula = "relret@1.1 ~ gap"
chains = 2
draws = 200
tune = 200
"""


@pytest.fixture(scope="module")
def running(s3, tmp_path_factory):
    cluster = DaskProcesses(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.stop()


@pytest.fixture
def lab(running, clusters):
    running.revive()
    clusters.write_text(f"[lab]\n{running.profile}")
    return running


@pytest.fixture
def job(tmp_path):
    return write_toy_job(tmp_path, LONG_JOB)


def ends_undisturbed(run, undisturbed):
    ended = until(
        lambda: (now := cuebank.status(run))["state"] in ("finished", "failed") and dict(now)
    )
    assert ended["state"] == "finished", ended["error"]
    assert results(run) == undisturbed
    assert cuebank.verify(run).empty


@pytest.mark.slow
def test_a_whole_study_runs_on_s3_after_its_client_has_exited(lab, tmp_path, cli):
    import transformers

    config = transformers.GPT2Config(n_layer=2, n_head=2, n_embd=16)
    transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path / "model")
    transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2").save_pretrained(
        tmp_path / "model"
    )
    home = locate("s3://lab/whole")
    sentences = [" ".join(word for word, _ in tagged).replace(" .", ".") for tagged in TAGGED]
    article = {"id": "1", "url": "", "title": "Sleep", "text": " ".join(sentences)}
    files = {f"model/{file.name}": file.read_bytes() for file in (tmp_path / "model").iterdir()}
    files |= {"articles/wiki.jsonl": json.dumps(article).encode(), "job.toml": WHOLE_STUDY.encode()}
    for name, content in (files | {"items.csv": toy_items(24).to_csv().encode()}).items():
        write_bytes(home / name, content)

    command = [*CUEBANK, "submit", str(home / "job.toml"), "--cluster", "lab", "--json"]
    submitted = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert submitted["state"] == "running"
    assert psutil.Process(submitted["pid"]).ppid() in [worker.pid for worker in lab.workers]
    ended = json.loads(cli("status", submitted["id"], "--wait", "--json").out)
    assert ended["state"] == "finished", ended["error"]

    run = home / "runs/job"
    assert "gap" in (run / "study/report.html").read_text()
    assert len(cuebank.query(run / "study/attention.zarr", 1, "1.1")) == 21
    assert "is whole" in cli("verify", run).out
    assert "[study] fit: 1 of 1 partitions done" in cli("logs", submitted["id"]).out
    assert [j["state"] for j in json.loads(cli("jobs", home / "runs", "--json").out)] == [
        "finished"
    ]
    for name in sizes_under(run):
        content = (run / name).read_bytes()
        assert SECRET_KEY.encode() not in content
        assert ACCESS_KEY.encode() not in content


def test_a_client_without_a_certificate_is_refused(lab, job, cli, clusters, tmp_path, monkeypatch):
    from distributed import Security

    monkeypatch.setattr("cuebank.jobs.cluster.joined.SECONDS_TO_CONNECT", 1)
    assert "no certificate" in cli("run", job, "--scheduler", lab.address).refusal()
    assert (
        "Cannot join" in cli("run", job, "--scheduler", lab.address.replace("tls", "tcp")).refusal()
    )
    stranger = Security.temporary()  # trusts the cluster, but the cluster does not trust it
    (tmp_path / "stranger.pem").write_text(stranger.tls_client_cert + stranger.tls_client_key)
    profile = lab.profile.partition("\ncert")[0]
    clusters.write_text(f'[lab]\n{profile}\ncert = "{tmp_path / "stranger.pem"}"')
    assert "a certificate that it trusts" in cli("run", job, "--cluster", "lab").refusal()
    assert not (tmp_path / "runs").exists()


def test_what_the_workers_lack_is_reported_at_the_start(lab, job, cli, monkeypatch):
    from cuebank.jobs.cluster import checks

    job.write_text(JOB.replace("epochs = 3", "resources = { GPU = 1 }"))
    assert "needs a worker with GPU=1" in cli("run", job, "--cluster", "lab").refusal()
    hidden = write_toy_job("memory://of-this-process", rows=4)
    assert (
        "cannot see memory://of-this-process/trees"
        in cli("run", hidden, "--cluster", "lab").refusal()
    )
    corpus = write_toy_corpus("memory://of-this-process/corpus", parts=1, sentences=4).root
    grammar = cli("train", "grammar", corpus, "-o", job.parent / "model", "--cluster", "lab")
    assert f"cannot see {corpus}" in grammar.refusal()
    job.write_text(f'[[stage]]\nname = "g"\ncommand = "train grammar"\ntreebank = "{corpus}"')
    assert f"cannot see {corpus}" in cli("run", job, "--cluster", "lab").refusal()
    job.write_text(JOB)
    assert "cannot see" in cli("run", job, "-o", "memory://run", "--cluster", "lab").refusal()
    monkeypatch.setitem(checks.versions(), "torch", "1.0")
    assert "(here 1.0)" in cli("run", job, "--cluster", "lab", "--dry-run").err
    monkeypatch.setitem(checks.versions(), "cuebank", "0.0")
    assert "Install the same versions" in cli("run", job, "--cluster", "lab").refusal()
    assert not (job.parent / "runs").exists()


@pytest.mark.slow
def test_independent_stages_run_side_by_side(lab, job, undisturbed, capsys):
    run = cuebank.run(job, scheduler="lab").attrs["report"].removesuffix("/report.html")
    said = capsys.readouterr().err
    begun = [said.index(f"[{stage}]") for stage in ("corpus", "baseline")]
    assert max(begun) < min(said.index(f"[{stage}] Finished") for stage in ("corpus", "baseline"))
    ends_undisturbed(run, undisturbed)


@pytest.mark.slow
def test_a_killed_worker_that_held_the_driver_too(lab, job, undisturbed):
    run = cuebank.submit(job, scheduler="lab")["run"]
    driver = in_the_middle(run)["pid"]
    kill(psutil.Process(driver).ppid())
    ends_undisturbed(run, undisturbed)
    assert cuebank.status(run)["pid"] != driver


@pytest.mark.slow
def test_a_killed_scheduler(lab, job, undisturbed):
    run = cuebank.submit(job, scheduler="lab")["run"]
    in_the_middle(run)
    for process in (lab.scheduler, *lab.workers):  # workers leave with their scheduler
        process.kill()
        process.wait()
    assert cuebank.status(run)["state"] == "running"
    lab.revive()
    ends_undisturbed(run, undisturbed)
    assert cuebank.logs(run)["message"].str.contains("scheduler was lost").any()


@pytest.mark.slow
def test_s3_away_for_a_while(lab, s3, undisturbed):
    run = cuebank.submit(write_toy_job("s3://lab/outage", LONG_JOB), scheduler="lab")["run"]
    in_the_middle(run)
    s3.go_away()
    try:
        with pytest.raises(cuebank.InputError, match="does not answer"):
            cuebank.status(run)
        time.sleep(8)
    finally:
        s3.come_back()
    ends_undisturbed(run, undisturbed)
    assert cuebank.logs(run)["message"].str.contains("Trying again").any()


@pytest.mark.slow
def test_a_killed_driver_is_shown_as_dead_and_resumed(job, cli, undisturbed):
    submitted = cuebank.submit(job, workers=0)
    assert os.getsid(submitted["pid"]) != os.getsid(0)
    kill(submitted["pid"])
    until(lambda: "dead" in cli("status", submitted["id"]).out, seconds=2)
    assert "running" not in cli("status", submitted["id"]).out
    assert submitted["id"] in cli("jobs").out
    assert not cuebank.verify(submitted["run"]).empty
    assert cli("resume", submitted["id"], "--wait").status == 0
    ends_undisturbed(submitted["run"], undisturbed)


@pytest.mark.slow
def test_the_same_job_started_twice_then_cancelled_and_resumed(job, cli, undisturbed):
    submitted = cuebank.submit(job, workers=0)
    driver = psutil.Process(submitted["pid"])
    driver.suspend()  # so that it cannot finish first
    try:
        for command in ("submit", "run"):
            assert f"already being run, by process {driver.pid}" in cli(command, job).refusal()
        assert "is running" in cli("verify", submitted["run"]).refusal()
    finally:
        threading.Timer(0.5, driver.resume).start()
    assert json.loads(cli("cancel", submitted["id"], "--json").out)["state"] == "cancelled"
    cuebank.run(job, workers=0)
    ends_undisturbed(submitted["run"], undisturbed)


def test_of_drivers_that_start_at_the_same_moment_one_wins(s3, tmp_path):
    def race(root):
        """None if the server itself failed, which a new one may do under its first writes."""
        attempts = Attempts(locate(root))
        with suppress(Unreachable), ThreadPoolExecutor(8) as threads:
            return list(threads.map(attempts.create, [1] * 8, [{"state": "queued"}] * 8))

    assert race(tmp_path).count(True) == 1
    won = next(filter(None, (race(f"s3://lab/race-{number}") for number in range(5))))
    assert won.count(True) == 1


@pytest.mark.slow
def test_every_task_run_twice_at_once(job, undisturbed, monkeypatch):
    def twice(_, batch):
        with ThreadPoolExecutor(2) as threads:
            for key in batch.keys:
                yield list(threads.map(batch.run, [key, key]))

    monkeypatch.setattr(PoolRunner, "_in_this_process", twice)
    cuebank.run(job, workers=0)
    ends_undisturbed(job.parent / "runs/job", undisturbed)


@pytest.mark.slow
def test_a_truncated_partition(job, cli, undisturbed):
    cuebank.run(job, workers=0)
    run = job.parent / "runs/job"
    for part in (run / "corpus/part-00000.parquet", next(run.glob("scores/**/values.parquet"))):
        part.write_bytes(part.read_bytes()[:100])
    assert cli("verify", run).out.count("has 100 bytes") == 2
    assert cli("resume", run, "--wait").status == 0
    ends_undisturbed(run, undisturbed)


@pytest.mark.slow
def test_a_full_disk(job, cli, undisturbed, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("only root on Linux can make a small disk")
    try:
        assert "No space left" in cli("run", job, "-o", disk / "run", "--workers", 0).refusal()
        status = cuebank.status(disk / "run")
        assert (status["state"], "No space left" in status["error"]) == ("failed", True)
        subprocess.run(["mount", "-o", "remount,size=64m", disk], check=True)
        cuebank.resume(disk / "run")
        ends_undisturbed(disk / "run", undisturbed)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
