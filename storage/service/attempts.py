"""A job's state, in RUN/.cuebank/job, where any machine can read it.

0001/order.json    what was asked: the job file's text, the options and the folders
0001/status.json   rewritten every few seconds by the one driver that created it
0001/log.txt       what that driver said
0001/cancel        asks every driver of that order to stop

The highest number is the current attempt. Whoever creates the next one has taken over.
"""

import os
import socket
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

import psutil
from upath import UPath

from cuebank.errors import InputError, Unreachable
from cuebank.storage.files import Json, create, names_in, read_bytes, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.remote import reported
from cuebank.storage.workspace import FOLDER

ORDER = Format("cuebank-order", 1)
STATUS = Format("cuebank-status", 1)

SECONDS_BETWEEN_BEATS = 2
HEARTBEAT_TIMEOUT_SECONDS = 20
ACTIVE = ("checking", "running")


@dataclass(frozen=True)
class Order:
    name: str
    source: str  # of the text, for messages
    text: str
    home: str  # the job's relative paths count from here
    options: Json = field(default_factory=dict)  # that replace the job's own settings
    workers: int | None = None
    scheduler: str | None = None
    run: str = ""  # where the run folder was when this was stored in it


def this_process() -> Json:
    return {
        "host": socket.gethostname(),
        "pid": os.getpid(),
        "since": _start_time(psutil.Process()),
    }


@dataclass(frozen=True)
class Attempts:
    run: UPath

    @property
    def root(self) -> UPath:
        return self.run / FOLDER / "job"

    def file(self, number: int, name: str) -> UPath:
        return self.root / f"{number:04}" / name

    def numbers(self) -> list[int]:
        return sorted(int(name) for name in names_in(self.root) if name.isdecimal())

    def create(self, number: int, status: Json) -> bool:
        return create(self.file(number, "status.json"), _with_heartbeat(status))

    def write(self, number: int, status: Json) -> None:
        write_bytes(self.file(number, "status.json"), _with_heartbeat(status))

    def has(self, number: int, name: str) -> bool:
        with reported("read", self.root):
            return self.file(number, name).exists()

    def write_order(self, number: int, order: Order) -> None:
        ORDER.write(self.file(number, "order.json"), asdict(replace(order, run=str(self.run))))

    def last_order(self) -> int:
        """Its number. An attempt may have broken off before it stored one."""
        stored = (number for number in self.numbers()[::-1] if self.has(number, "order.json"))
        if (number := next(stored, None)) is None:
            raise InputError(f"{self.run} does not say what to run. Submit the job again.")
        return number

    def order(self, number: int) -> Order:
        return Order(**ORDER.read(self.file(number, "order.json")))

    def log(self, number: int) -> str:
        found = self.has(number, "log.txt")
        return read_bytes(self.file(number, "log.txt")).decode(errors="replace") if found else ""

    def latest(self) -> Json | None:
        numbers = self.numbers()
        return self._checked_status(numbers[-1]) if numbers else None

    def current(self) -> Json:
        if (status := self.latest()) is None:
            raise InputError(f"No job has been started in {self.run}.")
        return status

    def has_living_driver(self, status: Json) -> bool:
        """A driver on another machine counts as running only if its heartbeat is renewed."""
        if status["state"] not in ACTIVE or _is_here(status):
            return status["state"] in ACTIVE
        for _ in range(6):
            time.sleep(SECONDS_BETWEEN_BEATS / 2)
            if (later := self.latest()) and later["beat"] != status["beat"]:
                return later["state"] in ACTIVE
        return False

    def _checked_status(self, number: int) -> Json:
        """An attempt's status, whose `state` is "dead" if its driver is no longer running."""
        status = self._read(number) | {"attempt": number}
        if status["state"] in ACTIVE and not _is_alive(status):
            status["state"] = "dead"
        if status["state"] in ("queued", "dead") and self.has(status["order"], "cancel"):
            status["state"] = "cancelled"
        return status

    def _read(self, number: int) -> Json:
        file = self.file(number, "status.json")
        for _ in range(3):  # it is empty for a moment after it is created
            try:
                if content := read_bytes(file):
                    return STATUS.loads(content, file)
            except Unreachable:
                raise
            except InputError:
                if self.has(number, "status.json"):
                    raise
            time.sleep(0.2)
        order = next((n for n in range(number, 0, -1) if self.has(n, "order.json")), number)
        return {"state": "dead", "order": order, "beat": 0, "driver": None, "stages": []}


def _with_heartbeat(status: Json) -> bytes:
    return STATUS.dumps({**status, "beat": time.time()})


def _is_here(status: Json) -> bool:
    return status["driver"]["host"] == socket.gethostname()


def _is_alive(status: Json) -> bool:
    if not _is_here(status):
        return time.time() - status["beat"] < HEARTBEAT_TIMEOUT_SECONDS
    with suppress(psutil.Error):
        process = psutil.Process(status["driver"]["pid"])
        is_same = (
            abs(_start_time(process) - status["driver"]["since"]) < 1
        )  # numbers are used again
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    return False


def _start_time(process: psutil.Process) -> float:
    """Its start in seconds after boot, which setting the clock does not move."""
    return process.create_time() - psutil.boot_time()
