"""Killing a worker and the driver in each stage of an atlas loses nothing, on a disk or on S3."""

import os
import random
import time
from collections import Counter

import pandas as pd
import pytest
import xarray as xr
from servers import DaskProcesses, kill, until
from tiny_models import tiny_pair
from toy_sites import write_atlas

import cuebank

SEED, FILES = int(os.getenv("SEED", "0")), int(os.getenv("FILES", "40"))
STAGES = ["corpus", "sites", "store", "study"]

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    """The job, and its run without kills. Forty files give two blocks of sites."""
    folder = tmp_path_factory.mktemp("calm")
    job = write_atlas(folder, tiny_pair(tmp_path_factory)[0], range(FILES))
    cuebank.run(job, output=folder / "run", workers=0)
    return job, folder / "run"


@pytest.mark.parametrize("storage", ["disk", "s3"])
def test_kills_during_the_atlas_lose_nothing(storage, calm, tmp_path, clusters, request):
    if storage == "s3":
        request.getfixturevalue("s3")  # before the workers start, so that they know of it
    run = "s3://lab/atlas" if storage == "s3" else str(tmp_path / "run")
    (job, undisturbed), chance, struck = calm, random.Random(SEED), Counter()
    cluster = DaskProcesses(tmp_path)
    clusters.write_text(f"[lab]\n{cluster.profile}")

    def reached(stage):
        status = cluster.keep_going(run)
        states = {entry["stage"]: entry["state"] for entry in status["stages"]}
        is_there = status["state"] == "running" and states[stage] != "waiting"
        return (is_there or status["state"] == "finished") and (status["pid"], states[stage])

    try:
        cuebank.submit(job, output=run, scheduler="lab")
        for stage in STAGES:
            driver, state = until(lambda: reached(stage), 900, 0.2)  # noqa: B023
            time.sleep(chance.uniform(0, 1))
            for victim in (
                (chance.choice(cluster.workers).pid, driver) if state == "running" else ()
            ):
                kill(victim)
                struck[stage] += 1
                time.sleep(chance.uniform(0, 1))
        until(lambda: cluster.keep_going(run)["state"] == "finished", 900, 0.5)
    finally:
        cluster.stop()
    print(f"Kills on {storage}, by the stage that had just begun: {dict(struck)}")
    assert {"store", "study"} <= set(struck)
    assert cuebank.verify(run).empty
    both = (run, undisturbed)
    xr.testing.assert_allclose(*(xr.open_zarr(f"{one}/store/attention.zarr") for one in both))
    for name in ("verdicts", "contrasts", "curves", "examples"):
        tables = (pd.read_csv(f"{one}/study/{name}.csv") for one in both)
        pd.testing.assert_frame_equal(*tables, atol=1e-5)
