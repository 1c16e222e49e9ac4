"""Real servers as processes of their own, on loopback: SeaweedFS for S3, and Dask."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

import cuebank

LOOPBACK = "127.0.0.1"
ACCESS_KEY, SECRET_KEY = "cuebank-test-access", "cuebank-test-secret-7f3a"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


def until(condition, seconds=240, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(pause)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def kill(pid):
    """A process and all that it started, with no chance to tidy up."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def program(name):
    found = shutil.which(
        name, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    )
    return found or pytest.skip(f"{name} is not installed")


def start(command, log):
    with log.open("ab") as stream:
        return subprocess.Popen(list(map(str, command)), stdout=stream, stderr=stream)


class S3Server:
    """Behind a relay that can be closed, since a restart of the server itself takes long."""

    def __init__(self, folder):
        parts = ("master", "volume", "filer", "s3")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.port, *ports = free_ports(len(names) + 1)
        self._inner = ports[names.index("s3.port")]
        keys = {"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}
        user = {"name": "lab", "credentials": [keys], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        command = [program("weed"), "server", f"-dir={folder}", f"-ip={LOOPBACK}", "-s3"]
        command += [f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0", "-master.peers=none"]
        command += ["-volume.max=64", "-master.volumeSizeLimitMB=256", "-volume.minFreeSpace=0"]
        command += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
        self._process = start(command, folder / "weed.log")
        until(lambda: is_listening(self._inner), 90)
        self.come_back()

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_MAX_ATTEMPTS": "1",  # so that an outage reaches cuebank, and not only the client
        }

    def come_back(self):
        self._sockets = [socket.create_server((LOOPBACK, self.port), backlog=128)]
        threading.Thread(target=self._relay, args=[self._sockets], daemon=True).start()

    def go_away(self):
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

    def stop(self):
        self.go_away()
        kill(self._process.pid)

    def _relay(self, sockets):
        with suppress(OSError):
            while True:
                ends = [sockets[0].accept()[0], socket.create_connection((LOOPBACK, self._inner))]
                sockets += ends
                for pair in (ends, ends[::-1]):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=_pour, args=pair, daemon=True).start()


def _pour(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class DaskProcesses:
    """A scheduler and workers as an administrator would start them, with TLS."""

    def __init__(self, folder, workers=2):
        from distributed import Security

        self._folder, [self._port] = folder, free_ports(1)
        self.address = f"tls://{LOOPBACK}:{self._port}"
        made = Security.temporary()
        self.cert, self.key = folder / "cert.pem", folder / "key.pem"
        self.cert.write_text(made.tls_ca_file)
        self.key.write_text(made.tls_client_key)
        self.workers = [None] * workers
        self.scheduler = None
        self.revive()

    @property
    def profile(self):
        files = {"ca_file": self.cert, "cert": self.cert, "key": self.key}
        lines = [f'{name} = "{path}"' for name, path in files.items()]
        return "\n".join(['kind = "scheduler"', f'address = "{self.address}"', *lines, ""])

    def revive(self):
        """Start whatever is not running, as a supervisor would."""
        if self.scheduler is None or self.scheduler.poll() is not None:
            for worker in filter(None, self.workers):  # it may be slow to leave with its scheduler
                worker.kill()
                worker.wait()
            self.scheduler = self._start("scheduler", "--port", self._port, "--protocol", "tls")
            until(lambda: is_listening(self._port))
        for number, worker in enumerate(self.workers):
            if worker is None or worker.poll() is not None:
                options = ["--nthreads", 1, "--no-nanny", "--memory-limit", 0]
                options += ["--local-directory", self._folder]
                self.workers[number] = self._start("worker", self.address, *options)

    def keep_going(self, run):
        """Revive the cluster and resume a stopped job, as a user would. Returns its status."""
        self.revive()
        status = cuebank.status(run)
        if status["state"] in ("failed", "dead"):
            assert status["state"] == "dead" or "died again" in status["error"], status["error"]
            try:
                return cuebank.resume(run)
            except cuebank.CuebankError as error:  # the cluster may restart the driver first
                print(error)
        return status

    def stop(self):
        for process in (*self.workers, self.scheduler):
            kill(process.pid)
            process.wait()

    def _start(self, role, *options):
        tls = ["--tls-ca-file", self.cert, "--tls-cert", self.cert, "--tls-key", self.key]
        local = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
        command = [
            sys.executable,
            "-P",
            "-m",
            f"distributed.cli.dask_{role}",
            *options,
            *tls,
            *local,
        ]
        return start(command, self._folder / f"{role}.log")
