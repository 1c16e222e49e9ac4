"""A scheduler that someone else started."""

import ipaddress
import os
import socket
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from cuebank.errors import CuebankError, InputError, Unreachable
from cuebank.jobs.cluster.pool import SECONDS_BETWEEN_LOOKS, Pool, Resources, meets
from cuebank.pipeline.plan import Log
from cuebank.pipeline.stage import Batch, Needs
from cuebank.storage.service.profiles import SchedulerProfile

SECONDS_TO_CONNECT = 10
MOST_WAIT = 3600  # seconds without a worker


class JoinedPool(Pool):
    def __init__(self, profile: SchedulerProfile, log: Log) -> None:
        super().__init__(log)
        self._profile = profile
        self._lacking_since: dict[str, float] = {}

    def offers(self) -> list[Resources]:
        present = [worker["resources"] for worker in self._workers().values()]
        absent = set(self._profile.groups).difference(*present)
        return [*present, *({name: 1} for name in absent)]

    def check(self, asked: Mapping[str, Resources] = {}, paths: Collection[str] = ()) -> None:
        self.join(needs_worker=any(asked.values()) and not self._profile.groups)
        super().check(asked, paths)
        self._checked.clear()
        self._check_new_workers()

    def size(self, needs: Needs, asked: Resources) -> int:
        self.join(needs_worker=True)
        return super().size(needs, asked)

    def takes(self, batch: Batch, asked: Resources) -> bool:
        self.join()
        return True

    def join(self, *, needs_worker: bool = False) -> Any:
        """The client, connected anew if the scheduler was lost."""
        with self._lock:
            if self._client is None or self._client.status != "running":
                self.close()
                self._client = _connect(self._profile, self._log)
                self._open.callback(_leave, self._client)
                link = self._client.dashboard_link
                self._log.say(f"Joined {self._profile.address}. Dashboard: {link}")
                if not self._workers():
                    self._log.say("The cluster has no workers yet. Waiting for one.")
            with self._connected() as client:
                while needs_worker and not self._has_worker({}):
                    time.sleep(SECONDS_BETWEEN_LOOKS)
                return client

    def _tend(self, wanted: Resources) -> None:
        self._check_new_workers()
        self._has_worker(wanted)

    def _has_worker(self, wanted: Resources) -> bool:
        """Raises once there has been none for too long."""
        kind = " and ".join(wanted) or "any"
        if any(meets(worker["resources"], wanted) for worker in self._workers().values()):
            self._lacking_since.pop(kind, None)
            return True
        if time.monotonic() - self._lacking_since.setdefault(kind, time.monotonic()) > MOST_WAIT:
            raise CuebankError(
                f"The scheduler has had no worker ({kind}) for {MOST_WAIT // 60} minutes. Start "
                "one and run this again; finished partitions are kept."
            )
        return False


def _connect(profile: SchedulerProfile, log: Log) -> Any:
    from distributed import Client, Security

    address, security = profile.address, None
    if profile.cert and profile.ca_file:
        ca_file, cert, key = (_file(name) for name in (profile.ca_file, profile.cert, profile.key))
        security = Security(
            require_encryption=True, tls_ca_file=ca_file, tls_client_cert=cert, tls_client_key=key
        )
    try:
        _warn_if_exposed(address, log)
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False, security=security)
    except (OSError, TypeError, ValueError) as error:
        remedy = "Give the address that `dask scheduler` printed, as in tcp://host:8786."
        if address.startswith("tls://"):
            remedy = (
                "The scheduler admits only clients with a certificate that it trusts. Name "
                "ca_file, cert and key in a cluster profile."
            )
        cause = "it did not answer, or refused" if isinstance(error, OSError) else error
        cause = "there is no certificate" if "SSLContext" in str(error) else cause
        raise Unreachable(
            f"Cannot join a Dask scheduler at '{address}' ({cause}). {remedy}"
        ) from None


def _leave(client: Any) -> None:
    with suppress(Exception):  # Dask raises here whatever ended its own attempt to reconnect
        client.close()


def _file(name: str | None) -> str | None:
    if name is not None and not os.path.isfile(name := os.path.expanduser(name)):
        raise InputError(f"The cluster's profile names {name}, which is not a file.")
    return name


def _warn_if_exposed(address: str, log: Log) -> None:
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    with suppress(OSError):
        host = ipaddress.ip_address(socket.gethostbyname(parts.hostname or "localhost"))
        if parts.scheme == "tcp" and host.is_global:
            log.warn(
                f"{address} is on a public network without TLS, and runs any code that "
                "anyone sends to it."
            )
