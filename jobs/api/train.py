"""`cuebank.train_lexical`."""

from functools import partial

import pandas as pd

from cuebank.jobs.api.common import protect_input
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.progress import say
from cuebank.models.lexical.settings import Training
from cuebank.pipeline.train.pairs import prepare_pairs
from cuebank.pipeline.train.rounds import Parallel, Trainer
from cuebank.storage.corpus import open_corpus
from cuebank.storage.files import Location, locate
from cuebank.storage.lexical.training import TrainingFolder


def train_lexical(
    corpus: Location,
    output: Location,
    *,
    dimensions: int = Training.dimensions,
    min_count: int = Training.min_count,
    epochs: int = Training.epochs,
    negatives: int = Training.negatives,
    rate: float | None = None,
    seed: int = Training.seed,
    engine: str = Training.engine,
    threads: int = Parallel.threads,
    replicas: int | None = None,
    merge_every: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train Asymw2v on a parsed corpus, write it to the folder `output`, and return its history.

    The history has a row for each round, with its loss and speed, and `attrs["cuebank"]` holds the
    settings. The same call goes on with a run that was stopped, and repeats none that finished.
    """
    cluster = Cluster(workers, scheduler)
    training = Training(dimensions, min_count, epochs, negatives, rate, seed, engine)
    parallel = Parallel(replicas, merge_every, threads)
    parsed = open_corpus(corpus)
    protect_input(corpus, locate(output))
    folder = TrainingFolder.claim(locate(output))
    with cluster:
        prepared = prepare_pairs(parsed, min_count, folder, cluster)
        quietly = partial(cluster, quiet=True)  # each round prints one line of its own
        trainer = Trainer(parsed, prepared, training, parallel, folder, quietly, say)
        about = trainer.train(cluster.size)
    history = pd.DataFrame(about.pop("history"))
    history.attrs["cuebank"] = about
    return history
