"""cuebank as a user has it: built, installed elsewhere, and run beside modules of their own.

With CUEBANK_BORROW=1 the dependencies are this environment's. That saves minutes and gigabytes,
but cannot show that one is missing.
"""

import os
import socketserver
import subprocess
import sys
import sysconfig
import tempfile
import threading
import venv
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil
import pytest
from code_blocks import ROOT
from servers import LOOPBACK, kill

from cuebank.models.language.hub import describe_model
from cuebank.models.language.info import DEFAULT_MODEL

SECONDS_FOR_A_COMMAND = 1800
BORROWED = sysconfig.get_path("purelib") if os.getenv("CUEBANK_BORROW") else None


def call(*command, **options):
    """All that it printed. Whatever it leaves running is stopped."""
    with tempfile.TemporaryFile("w+") as printed:
        streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        process = subprocess.Popen(command, start_new_session=True, **streams, **options)
        try:
            status = process.wait(SECONDS_FOR_A_COMMAND)
        finally:
            for pid in psutil.pids():
                if _session(pid) == process.pid:
                    kill(pid)
        printed.seek(0)
        output = printed.read()
    if status:
        print(output)
        raise subprocess.CalledProcessError(status, command, output)
    return output


def _session(pid):
    try:
        return os.getsid(pid)
    except OSError:
        return None


@dataclass
class Environment:
    root: Path
    settings: dict = field(default_factory=dict)

    @classmethod
    def made(cls, root):
        venv.create(root, with_pip=True, symlinks=True)
        return cls(root)

    @property
    def site(self):
        return Path(sysconfig.get_path("purelib", "venv", {"base": self.root}))

    def run(self, *command):
        """As if activated, with nothing of the developer's own Python."""
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
        }
        path = [folder for folder in os.get_exec_path() if Path(folder).parent != Path(sys.prefix)]
        environment["PATH"] = os.pathsep.join([str(self.root / "bin"), *path])
        return call(*command, env=environment | self.settings)

    def pip(self, *arguments):
        self.run("python", "-m", "pip", *arguments)

    def install(self, package, borrowing=None):
        if borrowing is None:
            self.pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", package)
            self.pip("check")
        else:
            self.pip("install", "--no-compile", "--no-deps", package)
            (self.site / "borrowed.pth").write_text(f"{borrowing}\n")
            # The lender's own program would start workers that have the lender's cuebank.
            (dask := self.root / "bin/dask").write_text('#!/bin/sh\nexec python -P -m dask "$@"\n')
            dask.chmod(0o700)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A repository of the checkout as it is now, without what git ignores."""
    folder = tmp_path_factory.mktemp("source")
    git = ["git", "-C", folder, "-c", "user.name=cuebank", "-c", "user.email=cuebank@localhost"]
    call(*git, "init")
    call(*git, "--work-tree", ROOT, "add", "--all")
    call(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "The checkout")
    call(*git, "reset", "--hard")
    return folder


@pytest.fixture(scope="session")
def from_wheel(source, tmp_path_factory):
    environment = Environment.made(folder := tmp_path_factory.mktemp("from-wheel"))
    environment.pip("wheel", "--no-deps", "--wheel-dir", folder, source)
    [wheel] = folder.glob("*.whl")
    environment.install(wheel, BORROWED)
    return environment


@pytest.fixture(scope="session")
def from_git(source, from_wheel, tmp_path_factory):
    environment = Environment.made(tmp_path_factory.mktemp("from-git"))
    environment.install(f"git+{source.as_uri()}", BORROWED or from_wheel.site)
    return environment


@pytest.fixture
def offline(from_wheel):
    """The hub's address and the proxy are a port on loopback, which nothing may call."""
    describe_model(DEFAULT_MODEL)  # the one download
    calls = []
    with socketserver.TCPServer(
        (LOOPBACK, 0), lambda client, *_: calls.append(client.recv(99))
    ) as trap:
        threading.Thread(target=trap.serve_forever, daemon=True).start()
        address = f"http://{LOOPBACK}:{trap.server_address[1]}"
        settings = dict.fromkeys(("HF_ENDPOINT", "http_proxy", "https_proxy"), address)
        yield replace(from_wheel, settings=settings | {"no_proxy": LOOPBACK})
        trap.shutdown()
    assert calls == []


@pytest.fixture(autouse=True)
def user_modules(tmp_path, monkeypatch):
    """The working folder, and those that the tutorials go on to work in."""
    monkeypatch.chdir(tmp_path)
    for folder in map(Path, (".", "my-study", "my-times", "my-job")):
        folder.mkdir(exist_ok=True)
        for name in ("models", "jobs", "pipeline", "storage"):
            (folder / f"{name}.py").write_text(f"raise SystemExit('imported my own {name}.py')\n")
