"""The `Runner` that a plan is executed with: it takes each batch to a pool's workers."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field

from cuebank.errors import InputError
from cuebank.jobs.cluster.joined import JoinedPool
from cuebank.jobs.cluster.local import LocalPool
from cuebank.jobs.cluster.pool import Pool, Resources
from cuebank.jobs.cluster.slurm import SlurmPool
from cuebank.jobs.terminal import Terminal, counting
from cuebank.pipeline.plan import Context, Log
from cuebank.pipeline.stage import Batch
from cuebank.storage.service import profiles

SECONDS_THAT_SHOW_PROGRESS = 4


def pool_of(profile: profiles.Profile, log: Log) -> Pool:
    """It starts or joins workers when a stage first needs them, and keeps them until it closes."""
    if isinstance(profile, profiles.LocalProfile):
        return LocalPool(profile.workers, log)
    if isinstance(profile, profiles.SchedulerProfile):
        return JoinedPool(profile, log)
    if isinstance(profile, profiles.SlurmProfile):
        return SlurmPool(profile, log)
    raise InputError(
        "Work on Kubernetes starts from inside it. Put the command in a job file, and use "
        "`cuebank submit` or `cuebank schedule`."
    )


@dataclass(frozen=True)
class PoolRunner:
    pool: Pool
    log: Log
    resources: Resources = field(default_factory=dict)
    draws_bar: bool = True  # only one command at a time can
    on_progress: Callable[[Batch, int], None] = lambda *_: None  # with how many keys have run
    check: Callable[[], None] = lambda: None  # raises to stop the work

    def context(self) -> Context:
        return Context(self, lambda needs: self.pool.size(needs, self.resources), self.log)

    def __call__(self, batch: Batch) -> None:
        self.check()
        if not batch.keys:
            return
        self.on_progress(batch, 0)
        on_workers = self.pool.takes(batch, self.resources)
        if on_workers:
            ended = self.pool.run(batch, self.resources, self.check)
        else:
            ended = self._in_this_process(batch)
        is_shown = not batch.quiet and (on_workers or batch.seconds > SECONDS_THAT_SHOW_PROGRESS)
        total = batch.already_done + len(batch.keys)
        shown = counting(batch.stage, batch.already_done, total, self.log.say, bar=self.draws_bar)
        with shown if is_shown else nullcontext(lambda: None) as advance:
            for count, _ in enumerate(ended, 1):
                advance()
                self.on_progress(batch, count)
        self.check()

    def _in_this_process(self, batch: Batch) -> Iterator[None]:
        for key in batch.keys:
            self.check()
            batch.run(key)
            yield


@contextmanager
def open_runner(workers: int | None = None, scheduler: str | None = None) -> Iterator[PoolRunner]:
    """For work that reports to the terminal. Workers that it started end with the block."""
    log = Terminal()
    with closing(pool_of(profiles.find_profile(workers, scheduler), log)) as pool:
        yield PoolRunner(pool, log)
