"""A fit that is stopped, or whose draws are not whole, publishes and caches nothing."""

import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from random_designs import experiment

import cuebank
from cuebank.errors import CuebankError
from cuebank.storage.fits import FILES, MANIFEST

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

FORMULA = "y ~ a * x + (x|g)"
# The command itself, which also says when the sampler's threads have started.
ANNOUNCED = """
import signal, sys
from cuebank.models.regression.arviz_import import import_arviz
from cuebank.pipeline.commands.fit.compile_folder import claim_compile_folder
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
claim_compile_folder()
import_arviz()
from nutpie.sample import _BackgroundSampler
wait = _BackgroundSampler.wait
def announce(self):
    try:
        wait(self, timeout=0.3)
    except TimeoutError:
        print("sampling", flush=True)
    return wait(self)
_BackgroundSampler.wait = announce
from cuebank.jobs.cli import main
main(sys.argv[1:])
"""


@pytest.fixture
def earlier(tmp_path):
    """A finished fit in `out`, and a function that reads it and every cached summary."""
    experiment(0, participants=8).to_csv(tmp_path / "rows.csv", index=False)
    cuebank.fit(
        tmp_path / "rows.csv", FORMULA, output=tmp_path / "out", draws=50, tune=50, workers=0
    )

    def state():
        published = [(tmp_path / "out" / name).read_bytes() for name in (MANIFEST, *FILES)]
        return published, {file.read_bytes() for file in tmp_path.rglob("summary.csv")}

    return state


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_during_sampling_leaves_the_earlier_fit(tmp_path, earlier, sent):
    before = earlier()
    command = ["fit", "rows.csv", "--formula", FORMULA, "-o", "out", "--workers", "0"]
    with subprocess.Popen(
        [sys.executable, "-c", ANNOUNCED, *command, "--draws", "100000", "--tune", "10"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "sampling\n", process.stderr.read()
            process.send_signal(sent)
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode != 0
    assert (output, "Traceback" in errors) == ("", False)
    assert earlier() == before
    assert cuebank.verify(tmp_path / "out").empty


@pytest.mark.parametrize(
    ("shape", "last", "message"),
    [((2, 12), 0, "stopped before"), ((1, 20), 0, "stopped before"), ((2, 20), np.nan, "finite")],
)
def test_a_short_or_padded_trace_is_refused(tmp_path, earlier, monkeypatch, shape, last, message):
    points, before = np.zeros((*shape, 4)), earlier()
    points[-1, -1] = last
    trace = SimpleNamespace(posterior=xr.Dataset({"point": (("chain", "draw", "n"), points)}))
    monkeypatch.setattr("nutpie.sample", lambda *_, **__: SimpleNamespace(wait=lambda: trace))
    with pytest.raises(CuebankError, match=message):
        cuebank.fit(
            tmp_path / "rows.csv", FORMULA, output=tmp_path / "out", chains=2, draws=20, workers=0
        )
    assert earlier() == before
