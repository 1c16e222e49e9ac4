"""Jobs on a real SLURM of one node, which is started here on loopback. It needs root."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from servers import LOOPBACK, free_ports, kill, program, start, until
from toy_job import JOB, results, write_toy_job

import cuebank

CONFIGURATION = """
ClusterName=drill
SlurmctldHost={host}({loopback})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ScronParameters=enable
NodeName={host} NodeAddr={loopback} CPUs=8 RealMemory=64000
PartitionName=all Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
"""
SMALL_JOB = '[stimuli]\npath = "items.csv"\n[score]\npredictors = ["target@recency"]\n'
PROFILE = """
[hpc]
kind = "slurm"
interface = "lo"
folder = "{folder}"
cpu = {{ workers = 2, memory = "2GB", walltime = "00:30:00" }}
"""


def slurm_says(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    if os.geteuid() or socket.gethostbyname(socket.gethostname()) != LOOPBACK:
        pytest.skip("it needs root, and a host name that means loopback")
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().partition(".")[0]
    settings = {"host": host, "loopback": LOOPBACK, "ports": free_ports(2), "folder": folder}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(**settings))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    commands = [
        [program("munged"), "--foreground", "--force", f"--socket={folder}/munge.socket", *files],
        [program("slurmctld"), "-D"],
        [program("slurmd"), "-D"],
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        daemons = [start(command, folder / "daemons.log") for command in commands]
        try:
            until(lambda: "idle" in slurm_says("sinfo"), 90, 1)
            yield folder
        finally:
            slurm_says("scancel", f"--user={os.getuid()}")
            for daemon in daemons:
                kill(daemon.pid)


@pytest.fixture
def job(slurm, clusters, tmp_path):
    clusters.write_text(PROFILE.format(folder=tmp_path / "logs"))
    return write_toy_job(tmp_path)


def workers(state="RUNNING"):
    return slurm_says("squeue", "-h", "-o", "%i", "-n", "cuebank-worker", "-t", state).split()


def test_a_submitted_job_outlives_the_jobs_of_its_workers(job, tmp_path):
    cuebank.run(job, output=tmp_path / "calm", workers=0)
    submitted = cuebank.submit(job, scheduler="hpc")
    assert submitted["state"] in ("queued", "checking")
    until(lambda: any(s["done"] for s in cuebank.status(submitted["id"])["stages"]))
    slurm_says("scancel", "--signal=KILL", "--full", *(first := workers()))
    until(lambda: set(workers()) - set(first))
    ended = cuebank.status(submitted["id"], wait=True)
    assert ended["state"] == "finished", ended["error"]
    assert results(submitted["run"]) == results(tmp_path / "calm")
    assert "tls://" in next((tmp_path / "logs").glob("worker-*.log")).read_text()
    until(lambda: not slurm_says("squeue", "-h"), 60, 1)


def test_what_no_node_has_is_refused_before_anything_is_queued(job, clusters, cli):
    job.write_text(JOB.replace("epochs = 3", "resources = { GPU = 1 }"))
    assert "can have none" in cli("submit", job, "--cluster", "hpc").refusal()
    clusters.write_text(clusters.read_text() + "gpu = { workers = 1 }")
    assert "no job of the group 'gpu'" in cli("submit", job, "--cluster", "hpc").refusal()


def test_a_second_group_takes_the_stages_that_ask_for_it(job, clusters, monkeypatch):
    """The node has no GPU, so the group is queued without asking SLURM for one."""
    from cuebank.jobs.cluster import slurm

    asked = slurm.sbatch_options
    monkeypatch.setattr(
        slurm, "sbatch_options", lambda *a: [o for o in asked(*a) if "gres" not in o]
    )
    clusters.write_text(clusters.read_text() + "gpu = { workers = 1 }")
    job.write_text(JOB + "resources = { GPU = 1 }")
    cuebank.run(job, scheduler="hpc")
    assert (
        cuebank.logs(job.parent / "runs/job")["message"]
        .str.contains("baseline] Asked SLURM for GPU")
        .any()
    )


def test_the_users_slurm_variables_neither_hide_nor_strand_workers(job, clusters, monkeypatch):
    clusters.write_text(clusters.read_text().replace("workers = 2", 'workers = 1, queue = "all"'))
    job.write_text(SMALL_JOB)
    with monkeypatch.context() as patch:
        for program_name in ("SBATCH", "SQUEUE", "SCANCEL"):
            patch.setenv(f"{program_name}_PARTITION", "closed")
        cuebank.run(job, scheduler="hpc")
    assert len(list(job.parent.glob("logs/worker-*.log"))) == 1
    until(lambda: not slurm_says("squeue", "-h"), 60, 1)


def test_workers_that_cannot_start_are_reported(job, clusters, cli):
    clusters.write_text(
        clusters.read_text().replace("workers = 2", "workers = 1") + 'setup = "exit 3"'
    )
    assert "keep ending with nothing done" in cli("run", job, "--cluster", "hpc").err


def test_scrontab_fires_a_schedule(job, tmp_path):
    scrontab, said = program("scrontab"), tmp_path / "said.txt"
    made = cuebank.schedule(job, "* * * * *", scheduler="hpc", then=f"echo $CUEBANK_STATE > {said}")
    try:
        assert made["via"] == "scrontab"
        assert until(lambda: said.exists() and said.read_text(), 400) == "finished\n"
    finally:
        cuebank.unschedule(made["id"])
    assert made["id"] not in slurm_says(scrontab, "-l")


def test_the_script_for_one_node(job):
    script = Path(__file__).parents[2] / "deploy/slurm/one-node.sbatch"
    path = f"PATH={Path(program('cuebank')).parent}:{os.environ['PATH']}"
    command = ["sbatch", "--wait", "--cpus-per-task=2", f"--output={job}.log", script, job]
    subprocess.run(["env", path, *command], check=True)
    assert cuebank.status(job.parent / "runs/job")["state"] == "finished"
