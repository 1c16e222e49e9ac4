from dataclasses import dataclass

import pytest
from hypothesis import settings

from cuebank.jobs.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refusal(self):
        """The one message of a command that failed."""
        assert self.status == 1
        assert self.out == ""
        assert self.err.count("Error: ") == 1
        assert "Traceback" not in self.err
        return self.err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `cuebank ARGUMENTS` in this process, in a fresh folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
