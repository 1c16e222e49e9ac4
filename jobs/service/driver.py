"""The process that takes a job through its stages. It holds no state that the run folder lacks."""

import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import CuebankError
from cuebank.jobs.cluster.graph import walk
from cuebank.jobs.cluster.pool import Pool
from cuebank.jobs.cluster.runner import Seat, pool_of
from cuebank.jobs.progress import Listener, say, show
from cuebank.jobs.service.patience import patiently
from cuebank.jobs.service.planning import plan_steps
from cuebank.jobs.service.rehearsal import check_cluster, check_steps
from cuebank.jobs.service.steps import Plan, Step
from cuebank.jobs.service.watch import AlreadyRunning, Stopped, Watch
from cuebank.pipeline.stage import Batch, provenance
from cuebank.storage import journal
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
    """The folder is claimed at the first write, so input that is refused leaves no trace.

    `profile` replaces the order's, for a driver that was started inside its cluster.
    """
    watch = watch or Watch(root, order)
    try:
        with Listener(log=watch.log).listening(), reported("use", root):
            plan = plan_steps(order, root, frame)
            watch.expect([(step.name, step.command_name) for step in plan.steps])
            with closing(pool_of(profile or find_profile(order.workers, order.scheduler))) as pool:
                result = _Driver(plan, root, pool, watch).run(order, profile is not None)
    except BaseException as error:
        watch.stop("The job was interrupted.")
        was_asked = isinstance(error, Stopped | KeyboardInterrupt)
        watch.end("cancelled" if was_asked else "failed", _cause(error, watch))
        raise
    watch.end("finished", report=result.attrs["report"])
    return result


class _Driver:
    def __init__(self, plan: Plan, root: UPath, pool: Pool, watch: Watch) -> None:
        self._plan, self._root, self._pool, self._watch = plan, root, pool, watch
        self._steps = {step.name: step for step in plan.steps}
        self._results: dict[str, Any] = {}
        self._warnings: dict[str, list[str]] = {}
        self._errors: dict[str, Exception] = {}
        # Only one command's own code runs at a time, since Matplotlib, PyTensor and imports are
        # not safe in threads. A command hands this on while its partitions are with the workers.
        self._baton = threading.Lock()

    def run(self, order: Order, is_inside: bool) -> pd.DataFrame:
        check = partial(check_cluster, self._plan, self._pool)
        patiently(check, self._watch, lambda: is_inside)  # its scheduler may be starting too
        if not self._plan.is_chain:
            with journal.guarded(self._before_writing):
                self._visit(self._plan.steps[0].name)
            for error in self._errors.values():
                raise error
            return self._results[self._plan.steps[0].name]

        check_steps(self._plan, self._root)
        folder = StagesFolder(self._root)
        with journal.guarded(self._before_writing):
            patiently(partial(self._record, folder, order), self._watch)
            after = {name: step.after for name, step in self._steps.items()}
            walk(after, self._visit, threads=order.workers != 0)
            self._watch.check()
            table = patiently(partial(self._conclude, folder, order), self._watch)
        if self._errors:
            causes = (
                f"Stage '{name}': {self._watch.stages[name]['error']}" for name in self._errors
            )
            raise CuebankError("\n".join(causes)) from next(iter(self._errors.values()))
        return table

    def _conclude(self, folder: StagesFolder, order: Order) -> pd.DataFrame:
        from cuebank.jobs.studies.reports import draw_overview  # slow to import

        self._record(folder, order)
        with reported("use", folder.root):
            return draw_overview(folder.root)

    def _before_writing(self) -> None:
        self._watch.check()
        if not self._watch.has_begun:
            self._watch.claim()
            self._pool.check_sight_of(str(self._root))
            self._watch.begin()

    def _visit(self, name: str) -> None:
        """A stage that fails stops only those that need it."""
        step, watch = self._steps[name], self._watch
        if any(earlier not in self._results for earlier in step.after):
            watch.update(name, state="blocked")
            return
        watch.update(name, state="running")
        with self._seat(step).taken(), self._listener(step).listening():
            try:
                self._results[name] = patiently(partial(self._perform, step), watch)
            except (Stopped, AlreadyRunning):
                watch.update(name, state="stopped")
                raise
            except Exception as error:
                self._errors[name] = error
                watch.update(name, state="failed", error=_cause(error, watch))
            else:
                watch.update(name, state="finished")
            if self._plan.is_chain:
                own = watch.stages[name]
                say(
                    own.get(
                        "error", f"Finished. Partitions that had to run: {own.get('ran', 0):,}."
                    )
                )

    def _perform(self, step: Step) -> Any:
        with self._baton, reported("use", step.output):
            self._watch.check()
            states = [stage["state"] for stage in self._watch.stages.values()]
            self._pool.commands = states.count("running")
            return step.run()

    def _seat(self, step: Step) -> Seat:
        def on_progress(batch: Batch, ran: int) -> None:
            self._watch.progress(step.name, batch, ran)

        is_alone = not self._plan.is_chain
        return Seat(
            self._pool, step.resources, is_alone, on_progress, self._watch.check, self._handing_on
        )

    def _listener(self, step: Step) -> Listener:
        def tell(whom: Any, message: str) -> None:
            whom(f"[{step.name}] {message}" if self._plan.is_chain else message)

        def log(message: str) -> None:
            if (warning := message.removeprefix("Warning: ")) != message:
                if warning in (given := self._warnings.setdefault(step.name, [])):
                    return
                given.append(warning)
            tell(self._watch.log, message)

        return Listener(partial(tell, show), log)

    @contextmanager
    def _handing_on(self) -> Iterator[None]:
        self._baton.release()
        try:
            yield
        finally:
            self._baton.acquire()

    def _record(self, folder: StagesFolder, order: Order) -> None:
        stages = [
            {
                **{key: self._watch.stages[name].get(key, "") for key in ("stage", "command")},
                **{key: self._watch.stages[name].get(key, "") for key in ("state", "error")},
                "warnings": list(self._warnings.get(name, [])),
                "file": step.command.file,
                "after": list(step.after),
                "swept": {key: str(value) for key, value in step.swept.items()},
            }
            for name, step in self._steps.items()
        ]
        folder.record(self._plan.title, stages, provenance(), order.text)


def _cause(error: BaseException, watch: Watch) -> str:
    if isinstance(error, CuebankError | KeyboardInterrupt):
        return without_secrets(str(error))
    watch.log("".join(traceback.format_exception(error)).rstrip())
    return without_secrets(f"{type(error).__name__}: {error} (`cuebank logs` has the traceback)")
