"""Fifty kills at seeded moments, across the stages of a whole study, lose nothing."""

import os
import random
import time
from collections import Counter

import pandas as pd
import psutil
import xarray as xr
from servers import DaskProcesses, kill, until
from toy_job import JOB, results, write_toy_job
from toy_treebank import TREES, conllu

import cuebank

KILLS, SEED = 50, int(os.getenv("SEED", "0"))
VICTIMS = ["worker"] * 2 + ["driver"] * 2 + ["scheduler"]
STAGES = ["parses", "lexical", "scores", "store", "fit"]
# The toy job's own corpus is parsed before a status can show it.
MORE = """
[[stage]]
name = "parses"
command = "parse"
source = "treebank"

[[stage]]
name = "store"
command = "attend"
stimuli = "stage:scores"
model = "model"

[[stage]]
name = "fit"
command = "fit"
table = "stage:scores"
formula = "relret@lexical ~ gap"
chains = 2
"""


def write_study(folder):
    import transformers

    transformers.set_seed(0)
    config = transformers.GPT2Config(n_layer=2, n_head=2, n_embd=16)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder / "model")
    transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2").save_pretrained(
        folder / "model"
    )
    (folder / "treebank").mkdir()
    for number in range(20):
        (folder / f"treebank/{number}.conllu").write_text(conllu(TREES * (300 + number)))
    return write_toy_job(folder, JOB + MORE, rows=2500)


def strike(victim, job, cluster, chance):
    if victim == "driver":
        kill(job["pid"])
    else:
        process = cluster.scheduler if victim == "scheduler" else chance.choice(cluster.workers)
        process.kill()
        process.wait()


def test_fifty_kills_lose_nothing(tmp_path, clusters):
    job, calm, chance = write_study(tmp_path), tmp_path / "calm", random.Random(SEED)
    cuebank.run(job, output=calm, workers=0)
    cluster, struck, hit, runs = DaskProcesses(tmp_path), Counter(), Counter(), 0
    clusters.write_text(f"[lab]\n{cluster.profile}")

    def reached(run, stage):
        status = cluster.keep_going(run)
        states = {entry["stage"]: entry["state"] for entry in status["stages"]}
        is_there = status["state"] == "running" and states[stage] != "waiting"
        return (is_there or status["state"] == "finished") and dict(status)

    try:
        while struck.total() < KILLS:
            run, runs = tmp_path / f"run-{runs}", runs + 1
            cuebank.submit(job, output=run, scheduler="lab")
            for stage in sorted(chance.choices(STAGES, k=17), key=STAGES.index):
                victim, delay = chance.choice(VICTIMS), chance.uniform(0, 2)
                status = until(lambda: reached(run, stage), 600)  # noqa: B023
                if status["state"] == "finished" or struck.total() == KILLS:
                    break
                time.sleep(delay)
                if psutil.pid_exists(status["pid"]):
                    busy = [
                        s["stage"] for s in cuebank.status(run)["stages"] if s["state"] == "running"
                    ]
                    strike(victim, status, cluster, chance)
                    struck[victim] += 1
                    hit.update(busy)
            until(lambda: cluster.keep_going(run)["state"] == "finished", 600, 0.5)  # noqa: B023
            assert cuebank.verify(run).empty
            assert results(run) == results(calm)
            xr.testing.assert_allclose(
                *(xr.open_zarr(r / "store/attention.zarr") for r in (run, calm))
            )
            for read, name in ((pd.read_csv, "fit/summary.csv"), (pd.read_parquet, "parses")):
                pd.testing.assert_frame_equal(read(run / name), read(calm / name))
    finally:
        cluster.stop()
    print(f"{runs} runs. Killed: {dict(struck)}. Stages that were running then: {dict(hit)}")
    assert set(hit) >= set(STAGES)
