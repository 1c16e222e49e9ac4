"""A driver's hold on its run folder: the claim, the heartbeat, the log, and requests to stop."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy

from upath import UPath

from cuebank.errors import CuebankError
from cuebank.pipeline.stage import Batch
from cuebank.storage.files import Json, is_local, remove, write_bytes
from cuebank.storage.formats import timestamp
from cuebank.storage.remote import without_secrets
from cuebank.storage.service.attempts import SECONDS_BETWEEN_BEATS, Attempts, Order, this_process

LOG_LINES = 5000  # the last ones are kept
RESERVE_BYTES = 1 << 18
SECONDS_TO_WRITE_FINAL_STATUS = 60


class AlreadyRunning(CuebankError):
    pass


class Stopped(CuebankError):
    """The job was cancelled, or another driver has taken over."""


def claim(attempts: Attempts, status: Json, replaces_queued: bool) -> int:
    """Create the next attempt, unless a driver is alive. A dead one is replaced at once."""
    while True:
        latest = attempts.latest()
        if latest and attempts.has_living_driver(latest):
            driver = latest["driver"]
            raise AlreadyRunning(
                f"{attempts.run} is already being run, by process {driver['pid']} on "
                f"{driver['host']}. Wait for it, or stop it with `cuebank cancel`."
            )
        if latest and latest["state"] == "queued" and not replaces_queued:
            raise AlreadyRunning(
                f"{attempts.run} is already queued. Wait for it, or stop it with `cuebank "
                "cancel`. If the cluster has dropped it, use `cuebank resume`."
            )
        number = (latest["attempt"] if latest else 0) + 1
        if attempts.create(number, {"order": number} | status):
            return number


class DriverState:
    """How a driver fares, and whether it should go on. It has one before it knows its order."""

    def __init__(self) -> None:
        self.last_cut_off = -1.0  # when a heartbeat last failed
        self.last_progress = 0.0  # when a partition last ended
        self._stop_reason = ""
        self._stopping = threading.Event()

    @property
    def has_begun(self) -> bool:
        return False

    def check(self) -> None:
        if self._stop_reason:
            raise Stopped(self._stop_reason)

    def stop(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason
        self._stopping.set()

    def pause(self, seconds: float) -> None:
        self._stopping.wait(seconds)
        self.check()


class Watch(DriverState):
    """`queued` is the number of an order that waits for this driver."""

    def __init__(self, root: UPath, order: Order, queued: int | None = None) -> None:
        super().__init__()
        self.stages: dict[str, Json] = {}
        self.on_stop: Callable[[], None] = lambda: None
        self._attempts, self._order = Attempts(root), order
        self._status: Json = {"name": order.name, "state": "checking", "started": timestamp()}
        self._status |= {"driver": this_process()} | ({"order": queued} if queued else {})
        self._number: int | None = None
        self._lines: list[str] = []
        self._is_logged = True
        self._ended = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat_until_ended, daemon=True)

    @property
    def has_begun(self) -> bool:
        return self._status["state"] == "running"

    def claim(self) -> None:
        if self._number is None:
            self._claim()

    def begin(self) -> None:
        self.claim()
        self._status["state"] = "running"

    def expect(self, stages: Sequence[tuple[str, str]]) -> None:
        self.stages = {n: {"stage": n, "command": c, "state": "waiting"} for n, c in stages}

    def log(self, message: str) -> None:
        self._lines.append(f"{timestamp()} {without_secrets(message)}\n")
        del self._lines[:-LOG_LINES]
        self._is_logged = False

    def update(self, stage: str, **changes: object) -> None:
        self.stages[stage] = self.stages[stage] | changes  # whole, since another thread reads it

    def progress(self, stage: str, batch: Batch, ran: int) -> None:
        total, moment, before = len(batch.keys), time.time(), self.stages[stage]
        counts = {"done": batch.already_done + ran, "partitions": batch.already_done + total}
        if not ran:  # a guess from the plan would be out by too much to show
            ends = before.get("ends") if batch.repeats else None
            self.update(stage, doing=batch.stage, **counts, began=moment, ends=ends)
            return
        self.last_progress = time.monotonic()
        left = (moment - before["began"]) / ran * (total - ran + total * batch.repeats)
        self.update(stage, **counts, ran=before.get("ran", 0) + 1, ends=moment + left)

    def end(self, state: str, error: str = "", report: str = "") -> None:
        if self._number is None or self._ended.is_set():
            return
        self._ended.set()
        if threading.current_thread() is not self._heartbeat:
            self._heartbeat.join()
        self.log(f"{state.capitalize()}. {error}".strip())
        self._status |= {"state": state, "ended": timestamp()}
        self._status |= {"error": without_secrets(error), "report": report}
        self._write_final_status()

    def _claim(self) -> None:
        self._number = number = claim(self._attempts, self._snapshot(), "order" in self._status)
        self._status.setdefault("order", number)
        self._heartbeat.start()
        if self._status["order"] == number:
            self._attempts.write_order(number, self._order)
        if is_local(
            self._attempts.root
        ):  # given back at the end, so that a full disk can be reported
            remove(self._attempts.file(number - 1, "reserve"))
            write_bytes(self._attempts.file(number, "reserve"), bytes(RESERVE_BYTES))

    def _snapshot(self) -> Json:
        stages = deepcopy(list(self.stages.values()))
        for stage in stages:
            stage.pop("began", None)
        return self._status | {"stages": stages}

    def _write(self) -> None:
        assert self._number is not None
        if not self._is_logged:
            self._is_logged = True
            try:
                content = "".join(self._lines).encode(errors="replace")
                write_bytes(self._attempts.file(self._number, "log.txt"), content)
            except CuebankError:
                self._is_logged = False
        self._attempts.write(self._number, self._snapshot())

    def _beat_until_ended(self) -> None:
        assert self._number is not None
        while not self._ended.wait(SECONDS_BETWEEN_BEATS):
            began = time.monotonic()
            try:
                if self._attempts.has(self._number + 1, "status.json"):
                    self.stop("Another driver has taken over this run folder.")
                elif self._attempts.has(self._status["order"], "cancel"):
                    self.stop("The job was cancelled. `cuebank resume` goes on from here.")
                self._write()
            except CuebankError:
                began = -1
            if began < 0 or time.monotonic() - began > SECONDS_BETWEEN_BEATS:
                self.last_cut_off = time.monotonic()
            if self._stop_reason:
                self.on_stop()

    def _write_final_status(self) -> None:
        assert self._number is not None
        deadline = time.monotonic()
        if not is_local(self._attempts.root):
            deadline += SECONDS_TO_WRITE_FINAL_STATUS
        while True:
            with suppress(CuebankError):
                remove(self._attempts.file(self._number, "reserve"))
                return self._write()
            if time.monotonic() > deadline:
                return None
            time.sleep(SECONDS_BETWEEN_BEATS)
