"""The process that takes a job through its stages. It holds no state that the run folder lacks."""

import traceback
from contextlib import closing
from functools import partial
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import CuebankError, InputError
from cuebank.jobs.cluster.graph import walk
from cuebank.jobs.cluster.pool import Pool
from cuebank.jobs.cluster.runner import PoolRunner, pool_of
from cuebank.jobs.service.checks import check_cluster, check_steps, prepare_step
from cuebank.jobs.service.logs import JobLog
from cuebank.jobs.service.planning import plan_steps
from cuebank.jobs.service.retries import with_retries
from cuebank.jobs.service.steps import JobSteps, Step
from cuebank.jobs.service.watch import AlreadyRunning, Stopped, Watch
from cuebank.pipeline.stage import provenance
from cuebank.storage.remote import reported, without_secrets
from cuebank.storage.service.attempts import Order
from cuebank.storage.service.profiles import Profile, find_profile
from cuebank.storage.service.stages import StagesFolder


def drive(
    order: Order,
    root: UPath,
    frame: pd.DataFrame | None = None,
    watch: Watch | None = None,
    profile: Profile | None = None,
) -> pd.DataFrame:
    """The run folder is claimed once the job has passed its checks, so a refusal leaves no trace.

    `profile` replaces the order's, for a driver that was started inside its cluster.
    """
    watch = watch or Watch(root, order)
    log, is_inside = JobLog(watch), profile is not None
    try:
        with reported("use", root):
            job = plan_steps(order, root, frame)
            watch.expect([(step.name, step.command.name) for step in job.steps])
            profile = profile or find_profile(order.workers, order.scheduler)
            with closing(pool_of(profile, log)) as pool:
                # A driver inside its cluster may have started before the scheduler.
                check = partial(check_cluster, job, pool)
                with_retries(check, watch, log.say, from_the_start=is_inside)
                driver = _Driver(order, job, root, pool, watch)
                result = driver.run_chain() if job.is_chain else driver.run_study()
    except BaseException as error:
        watch.stop("The job was interrupted.")
        was_asked = isinstance(error, Stopped | KeyboardInterrupt)
        watch.end("cancelled" if was_asked else "failed", _cause(error, watch))
        raise
    watch.end("finished", report=result.attrs["report"])
    return result


class _Driver:
    def __init__(self, order: Order, job: JobSteps, root: UPath, pool: Pool, watch: Watch) -> None:
        self._order, self._job, self._root, self._pool, self._watch = order, job, root, pool, watch
        self._steps = {step.name: step for step in job.steps}
        self._logs = {
            step.name: JobLog(watch, f"[{step.name}] " if job.is_chain else "", step.reworded)
            for step in job.steps
        }
        self._fingerprints: dict[str, str] = {}
        self._results: dict[str, Any] = {}
        self._errors: dict[str, Exception] = {}

    def run_study(self) -> pd.DataFrame:
        (name,) = self._steps
        self._visit(name)
        if name in self._errors:
            raise self._errors[name]
        return self._results[name]

    def run_chain(self) -> pd.DataFrame:
        check_steps(self._job, self._root)
        self._claim()
        folder, say = StagesFolder(self._root), JobLog(self._watch).say
        with_retries(partial(self._record, folder), self._watch, say)
        after = {name: step.after for name, step in self._steps.items()}
        walk(after, self._visit, threads=self._order.workers != 0)
        table = with_retries(partial(self._conclude, folder), self._watch, say)
        if self._errors:
            stages = self._watch.stages
            causes = (f"Stage '{name}': {stages[name]['error']}" for name in self._errors)
            raise CuebankError("\n".join(causes)) from next(iter(self._errors.values()))
        return table

    def _claim(self) -> None:
        self._watch.check()
        if not self._watch.has_begun:
            self._watch.claim()
            self._pool.check_sight_of(str(self._root))
            self._watch.begin()

    def _visit(self, name: str) -> None:
        """A stage that fails stops only those that need it."""
        step, watch, log = self._steps[name], self._watch, self._logs[name]
        if any(earlier not in self._results for earlier in step.after):
            watch.update(name, state="blocked")
            return
        watch.update(name, state="running")
        try:
            self._results[name] = with_retries(partial(self._perform, step), watch, log.say)
        except (Stopped, AlreadyRunning):
            watch.update(name, state="stopped")
            raise
        except Exception as error:
            self._errors[name] = error
            outcome = _cause(error, watch)
            watch.update(name, state="failed", error=outcome)
        else:
            watch.update(name, state="finished", fingerprint=self._fingerprints[name])
            outcome = f"Finished. Partitions that had to run: {watch.stages[name].get('ran', 0):,}."
        if self._job.is_chain:
            log.say(outcome)

    def _perform(self, step: Step) -> Any:
        with self._pool.in_use, reported("use", step.output):
            try:
                return self._prepare_and_execute(step)
            except InputError as error:
                raise type(error)(step.reworded(str(error))) from None

    def _prepare_and_execute(self, step: Step) -> Any:
        watch, log = self._watch, self._logs[step.name]
        watch.check()
        plan, warnings = prepare_step(step)
        self._fingerprints[step.name] = self._job.fingerprint(step, self._fingerprints)
        self._claim()
        self._pool.commands = [stage["state"] for stage in watch.stages.values()].count("running")
        runner = PoolRunner(
            self._pool,
            log,
            step.resources,
            draws_bar=not self._job.is_chain,
            on_progress=partial(watch.progress, step.name),
            check=watch.check,
        )
        context = runner.context()
        context.warn_of(warnings)
        return plan.execute(context)

    def _conclude(self, folder: StagesFolder) -> pd.DataFrame:
        from cuebank.pipeline.overview.stages import draw_overview  # slow to import

        self._watch.check()
        self._record(folder)
        with reported("use", folder.root):
            return draw_overview(folder.root)

    def _record(self, folder: StagesFolder) -> None:
        shown = ("stage", "command", "state", "error")
        stages = [
            {
                **{key: self._watch.stages[name].get(key, "") for key in shown},
                "warnings": list(self._logs[name].warnings),
                "file": step.writes.file,
                "after": list(step.after),
                "swept": {key: str(value) for key, value in step.swept.items()},
            }
            for name, step in self._steps.items()
        ]
        folder.record(self._job.title, stages, provenance(), self._order.text)


def _cause(error: BaseException, watch: Watch) -> str:
    if isinstance(error, CuebankError | KeyboardInterrupt):
        return without_secrets(str(error))
    watch.log("".join(traceback.format_exception(error)).rstrip())
    return without_secrets(f"{type(error).__name__}: {error} (`cuebank logs` has the traceback)")
