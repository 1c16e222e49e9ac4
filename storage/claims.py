"""One writer at a time for an output. A writer that was killed does not block the next.

A claim is an attempt like a job's, judged by the same rules: by its process on this machine, and by
its heartbeat on any other. It is removed when the command ends.
"""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from upath import UPath

from cuebank.errors import CuebankError
from cuebank.storage.files import Json, remove
from cuebank.storage.service.attempts import ACTIVE, SECONDS_BETWEEN_BEATS, Attempts, this_process

# Claims that this process gave up but could not remove, because storage was away.
_abandoned: set[str] = set()


@dataclass(frozen=True)
class _Claims(Attempts):
    working: UPath

    @property
    def root(self) -> UPath:
        return self.working / "claims"

    def file(self, number: int, name: str) -> UPath:
        return self.root / (f"{number:04}" if name == "status.json" else name)

    def take(self, status: Json) -> int:
        while True:
            latest = self.latest()
            if latest and latest.get("token") not in _abandoned and self.has_living_driver(latest):
                raise self._refusal(latest)
            number = latest["attempt"] + 1 if latest else 1
            if self.create(number, status | {"order": number}):
                break
        # Numbers begin again after a release, so a rival may have taken a lower one meanwhile.
        checked = {number, latest["attempt"]} if latest and latest["driver"] else {number}
        for rival in map(self._checked_status, set(self.numbers()) - checked):
            if rival["state"] in ACTIVE and rival["token"] not in _abandoned:
                remove(self.file(number, "status.json"))
                raise self._refusal(rival)
        return number

    def _refusal(self, status: Json) -> CuebankError:
        holder = status["driver"]
        return CuebankError(
            f"Another command is writing {self.run} (process {holder['pid']} on "
            f"{holder['host']}). Wait until it has ended, or choose another output."
        )

    def is_held_by(self, token: str) -> bool:
        return (self.latest() or {}).get("token") == token


@contextmanager
def claim(output: UPath, working: UPath) -> Iterator[Callable[[], None]]:
    """Hold `output` for the block. Yields a function that raises if the claim has been lost."""
    claims, token, ended = _Claims(output, working), uuid.uuid4().hex, threading.Event()
    status = {"state": "running", "driver": this_process(), "token": token}

    def check() -> None:
        if not claims.is_held_by(token):
            raise CuebankError(f"Another command has taken over {output}, so this one has stopped.")

    def renew() -> None:
        while not ended.wait(SECONDS_BETWEEN_BEATS):
            with suppress(CuebankError):
                check()
                claims.write(number, status | {"order": number})

    heartbeat = threading.Thread(target=renew, daemon=True)
    try:
        number = claims.take(status)
        heartbeat.start()
        yield check
    finally:
        ended.set()
        if heartbeat.is_alive():
            heartbeat.join()
        try:
            if claims.is_held_by(token):
                for earlier in claims.numbers():
                    remove(claims.file(earlier, "status.json"))
        except CuebankError:
            _abandoned.add(token)
