"""Workers as SLURM jobs, through dask-jobqueue. The scheduler lives in this process, with TLS."""

import logging
import math
import os
import re
import shlex
import signal
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from cuebank.errors import CuebankError, InputError
from cuebank.jobs.cluster.pool import LOOPBACK, THREAD_SETTINGS, Pool, Resources
from cuebank.jobs.programs import call, require
from cuebank.pipeline.plan import Log
from cuebank.pipeline.stage import Batch
from cuebank.storage.service.profiles import SlurmGpuGroup, SlurmGroup, SlurmProfile

LIFETIME = 0.9  # of the wall time, so that a worker leaves before SLURM kills it
FAILED_JOBS_ALLOWED = 3  # for each worker, before the set-up is taken to be wrong

# A user's settings that would hide our jobs from squeue, keep scancel from ending them, or make
# sbatch wait, submit an array or use another cluster. Defaults such as SBATCH_ACCOUNT still apply.
_MISLEADING_VARIABLES = re.compile(r"(SQUEUE|SCANCEL)_.*|SBATCH_(WAIT|ARRAY_INX|CLUSTERS)")


def slurm_folder(profile: SlurmProfile) -> Path:
    folder = Path(profile.folder).expanduser().absolute()
    # dask-jobqueue puts it into a shell line without quotes, and SLURM reads % as a pattern.
    if odd := re.search(r"[^\w/.,:@=+-]", str(folder)):
        raise InputError(
            f"SLURM's scripts cannot name {folder}, because the path contains {odd[0]!r}. Set "
            "`folder` in the cluster's profile to a plainer path."
        )
    return folder


def made_folder(profile: SlurmProfile) -> Path:
    (folder := slurm_folder(profile)).mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def sbatch_options(profile: SlurmProfile, group: SlurmGroup) -> list[str]:
    """What a job of that group asks SLURM for."""
    options = [
        f"--cpus-per-task={group.cores}",
        f"--mem={math.ceil(group.memory / 2**20)}M",
        f"--time={group.walltime}",
    ]
    named = {"partition": group.queue, "account": profile.account}
    options += [f"--{name}={value}" for name, value in named.items() if value]
    if isinstance(group, SlurmGpuGroup):
        options.append(f"--gres={group.gres}")
    return options + [word for line in group.options for word in shlex.split(line)]


def check_partitions(profile: SlurmProfile) -> None:
    """SLURM itself says whether any node could ever run each group."""
    for name, group in {"driver": profile.driver, "cpu": profile.cpu, "gpu": profile.gpu}.items():
        if group is not None:
            asked = ["sbatch", "--test-only", *sbatch_options(profile, group), "--wrap=true"]
            call(asked, failure=f"SLURM can run no job of the group '{name}'")


class SlurmPool(Pool):
    def __init__(self, profile: SlurmProfile, log: Log) -> None:
        super().__init__(log)
        self._profile = profile
        self._groups = {"CPU": profile.cpu} | ({"GPU": profile.gpu} if profile.gpu else {})
        self._cluster: Any = None
        self._endings = (0, 0)  # how many partitions had run, and how many jobs ended since

    def offers(self) -> list[Resources]:
        return [{name: 1} for name, group in self._groups.items() for _ in range(group.workers)]

    def check(self, *arguments: Any, **options: Any) -> None:
        super().check(*arguments, **options)
        slurm_folder(self._profile)
        check_partitions(self._profile)
        # It can be imported only by the main thread, where it takes over Ctrl-C.
        on_interrupt = signal.getsignal(signal.SIGINT)
        if "dask_jobqueue" not in sys.modules:
            import_module("dask_jobqueue")
            signal.signal(signal.SIGINT, on_interrupt)

    def takes(self, batch: Batch, asked: Resources) -> bool:
        """A group starts with the first stage that needs it."""
        with self._lock:
            if self._client is None:
                self._start()
            [resource] = self._request(batch.needs, asked)
            group, specs = self._groups[resource], self._cluster.worker_spec
            if f"{resource}-0" not in specs:
                spec = self._spec(resource, group)
                specs |= {f"{resource}-{number}": spec for number in range(group.workers)}
                self._cluster.scale(len(specs))
                self._log.say(f"Asked SLURM for {resource} workers: {group.workers}.")
        return True

    def _start(self) -> None:
        from dask_jobqueue.slurm import SLURMCluster
        from distributed import Client

        folder = str(made_folder(self._profile))
        with warnings.catch_warnings(action="ignore"):
            cluster = SLURMCluster(
                job_cls=_job_class(),
                cores=1,
                memory="1GB",
                security=True,
                shared_temp_directory=folder,
                interface=self._profile.interface,
                scheduler_options={"dashboard_address": f"{LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
            )
        self._cluster = self._open.enter_context(cluster)
        self._client = self._open.enter_context(Client(cluster, set_as_default=False))

    def _spec(self, resource: str, group: SlurmGroup) -> dict[str, Any]:
        template, lifetime = self._cluster.new_spec, int(LIFETIME * group.seconds)
        threads = " ".join(f"{name}={group.cores}" for name in THREAD_SETTINGS)
        log = slurm_folder(self._profile) / "worker-%j.log"
        directives = [*sbatch_options(self._profile, group), f"--output={log}"]
        options = {
            "job_name": "cuebank-worker",
            "memory": int(group.memory),
            "python": shlex.quote(sys.executable),
            "nanny": False,  # it would set every library to one thread
            "death_timeout": 120,
            "job_directives_skip": ["--cpus-per-task", "--mem=", "-t "],
            "job_extra_directives": list(map(shlex.quote, directives)),
            "job_script_prologue": [*self._profile.setup, f"export {threads}"],
            "worker_extra_args": [
                *("--resources", f"{resource}=1", "--memory-limit", "0"),
                *("--lifetime", f"{lifetime}s", "--lifetime-stagger", f"{lifetime // 20}s"),
                *("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
            ],
        }
        return template | {"options": template["options"] | options}

    def _tend(self, wanted: Resources) -> None:
        """Ask again for each worker whose SLURM job has ended, however it ended."""
        self._check_new_workers()
        jobs = dict(self._cluster.workers)
        names = {worker["name"] for worker in self._workers().values()}
        absent = {name: job for name, job in jobs.items() if name not in names}
        if absent and (queued := _queued_jobs()) is not None:
            for name, job in absent.items():
                if job.job_id not in queued:
                    self._count_ending(job.job_id)
                    self._cluster.workers.pop(name, None)
                    self._cluster.sync(job.close)
        self._cluster.scale(len(self._cluster.worker_spec))

    def _count_ending(self, job: str | None) -> None:
        ran, ended = self._endings
        self._endings = (self._ran, ended + 1 if ran == self._ran else 1)
        if self._endings[1] >= FAILED_JOBS_ALLOWED * len(self._cluster.worker_spec):
            raise CuebankError(
                "Workers' SLURM jobs keep ending with nothing done. See "
                f"{slurm_folder(self._profile) / f'worker-{job}.log'}, and check the profile's "
                "`setup`, `interface`, `memory` and `walltime`."
            )


def _job_class() -> Any:
    """Made on demand, because importing dask-jobqueue takes over Ctrl-C."""
    from dask_jobqueue.slurm import SLURMJob
    from distributed import Status

    class Job(SLURMJob):
        async def _submit_job(self, script: str) -> str:
            # SBATCH_* variables override a script's directives, but not the command line.
            options = shlex.split(" ".join(self.job_extra_directives))
            return await self._call([self.submit_command, *options, script])

        @staticmethod
        async def _call(command: list[str]) -> str:
            return await SLURMJob._call(command, env=_environment())

        async def close(self) -> None:
            await super().close()
            self.status = Status.closed  # which Dask asserts, and dask-jobqueue leaves out

    return Job


def _queued_jobs() -> set[str] | None:
    """The user's jobs, in hidden partitions too. None if SLURM's controller is too busy to say."""
    command = [require("squeue"), "--all", "--noheader", "--format=%i", f"--user={os.getuid()}"]
    listed = subprocess.run(
        command, capture_output=True, text=True, env=_environment(), check=False
    )
    return None if listed.returncode else set(listed.stdout.split())


def _environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not _MISLEADING_VARIABLES.fullmatch(name)
    }
