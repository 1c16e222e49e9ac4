"""A job of several stages that is quick, yet has many partitions and one exact result."""

from itertools import cycle, islice, product

import pandas as pd
from servers import until
from toy_treebank import NOUNS, TREES, VERBS, conllu

import cuebank
from cuebank.storage.files import locate, write_bytes

JOB = """
title = "A toy study"

[[stage]]
name = "corpus"
command = "parse"
source = "trees"

[[stage]]
name = "lexical"
command = "train lexical"
corpus = "stage:corpus"
dimensions = 8
min_count = 2
epochs = 3
replicas = 2
merge_every = 20000
engine = "cpu"

[[stage]]
name = "scores"
command = "score"
stimuli = "items.csv"
predictors = ["relret@lexical"]
weights = { lexical = "stage:lexical" }

[[stage]]
name = "baseline"
command = "score"
stimuli = "items.csv"
predictors = ["entropy@recency"]
"""
# A status is written every two seconds, so a job that is to be interrupted must last for several.
LONG_JOB = JOB.replace("epochs = 3", "epochs = 15")
RESULTS = ("scores/scores.csv", "baseline/scores.csv")


def toy_items(rows):
    fillers = (f for f in cycle(product(NOUNS, NOUNS, VERBS)) if f[0] != f[1])
    frame = "The {{target:{}}} {}near {} {{distractor:{}}} {{cue:{}}}."
    return pd.DataFrame(
        {"item": n // 2, "gap": ["short", "long"][n % 2]}
        | {"sentence": frame.format(target, "waiting " * (n % 2), n, distractor, verb)}
        for n, (target, distractor, verb) in enumerate(islice(fillers, rows))
    )


def write_toy_job(folder, job=JOB, rows=6000):
    root = locate(folder)
    write_bytes(root / "trees" / "toy.conllu", conllu(TREES * 100).encode())
    write_bytes(root / "items.csv", toy_items(rows).to_csv(index=False).encode())
    write_bytes(root / "job.toml", job.encode())
    return root / "job.toml"


def results(run):
    return [(locate(run) / name).read_bytes() for name in RESULTS]


def in_the_middle(run):
    """Wait until some stage has done a few of its partitions, and has more to do."""

    def look():
        job = cuebank.status(run)
        assert job["state"] in ("queued", "checking", "running"), job["error"]
        busy = (stage for stage in job["stages"] if stage["state"] == "running")
        return (
            any(stage["stage"] != "baseline" and stage["doing"] for stage in busy) and job.to_dict()
        )

    return until(look)
