"""How SLURM's programs are called, seen by stand-ins that record their arguments."""

import asyncio
import os

import pytest

from cuebank.jobs.cluster import slurm

STAND_IN = '#!/bin/sh\nprintf "%s\\n" "$@" >"$0.arguments"\nenv >"$0.environment"\necho 17\n'
MISLEADING = ["SQUEUE_PARTITION", "SQUEUE_STATES", "SCANCEL_INTERACTIVE", "SBATCH_WAIT"]


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    for name in ("sbatch", "squeue", "scancel"):
        (tmp_path / name).write_text(STAND_IN)
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for variable in [*MISLEADING, "SBATCH_ACCOUNT", "SLURM_CONF"]:
        monkeypatch.setenv(variable, "set")

    def arguments_of(name):
        environment = (tmp_path / f"{name}.environment").read_text().splitlines()
        kept = {line.removesuffix("=set") for line in environment if line.endswith("=set")}
        assert kept == {"SBATCH_ACCOUNT", "SLURM_CONF"}
        return (tmp_path / f"{name}.arguments").read_text().splitlines()

    return arguments_of


def test_squeue_lists_hidden_partitions_and_ignores_the_users_filters(recorded):
    assert slurm._queued_jobs() == {"17"}
    assert "--all" in recorded("squeue")


def test_a_workers_job_is_submitted_and_cancelled_whatever_the_user_has_set(recorded):
    async def start_and_close():
        directives = ["--partition=long", "'--comment=two words'"]
        job = slurm._job_class()(cores=1, memory="1GB", job_extra_directives=directives)
        await job.start()
        await job.close()

    asyncio.run(start_and_close())
    assert recorded("sbatch")[:-1] == ["--partition=long", "--comment=two words"]
    assert recorded("scancel") == ["17"]
