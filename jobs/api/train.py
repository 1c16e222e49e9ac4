"""`cuebank.train_lexical`, `cuebank.train_supertagger` and `cuebank.train_grammar`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from cuebank.jobs.api.outputs import recorded
from cuebank.jobs.api.tagged import read_gold, read_treebank
from cuebank.jobs.cautions import warn_of_refused_trees
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.progress import say
from cuebank.models.grammar.fitting import Fitting
from cuebank.models.lexical.settings import Training
from cuebank.pipeline.grammar import train_grammar as grammar
from cuebank.pipeline.grammar.train_tagger import TaggerTraining, tagger_output, train_tagger
from cuebank.pipeline.train.pairs import prepare_pairs
from cuebank.pipeline.train.rounds import Parallel, Trainer, lexical_output
from cuebank.storage.corpus import open_corpus
from cuebank.storage.files import Location, locate
from cuebank.storage.lexical.training import TrainingFolder


@recorded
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
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train Asymw2v on a parsed corpus, write it to the folder `output`, and return its history.

    The history has a row for each round, with its loss and speed, and `attrs["cuebank"]` holds the
    settings. The same call goes on with a run that was stopped, and repeats none that finished.
    A finished model of other data or settings is replaced only with `overwrite`.
    """
    cluster = Cluster(workers, scheduler)
    training = Training(dimensions, min_count, epochs, negatives, rate, seed, engine)
    parallel = Parallel(replicas, merge_every, threads)
    parsed = open_corpus(corpus)
    model = lexical_output(parsed, training, parallel, locate(output), overwrite)
    model.check()
    folder = TrainingFolder(model.working)
    with cluster, model.claimed() as draft:
        prepared = prepare_pairs(parsed, min_count, folder, cluster)
        quietly = partial(cluster, quiet=True)  # each round prints one line of its own
        trainer = Trainer(parsed, prepared, training, parallel, folder, draft, quietly, say)
        about = trainer.train(cluster.size)
    history = pd.DataFrame(about.pop("history"))
    history.attrs["cuebank"] = about
    return history


@recorded
def train_supertagger(
    data: Location,
    output: Location,
    *,
    tags: Location | None = None,
    layer: int = TaggerTraining.layer,
    epochs: int = TaggerTraining.epochs,
    seed: int = TaggerTraining.seed,
    encoding: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """Train a supertagger on a treebank or on tagged sentences, into the folder `output`.

    A treebank's categories are derived by rule, unless `tags` names a file of them. Returns what
    the model's file says about itself.
    """
    cluster, training = Cluster(workers, scheduler), TaggerTraining(layer, epochs, seed)
    gold, record = read_gold(data, tags, encoding)
    model = tagger_output(gold, record, training, locate(output), overwrite)
    model.check()
    with cluster:
        about = train_tagger(gold, record, training, model, cluster, say)
    warn_of_refused_trees(gold.refused)
    return pd.Series(about, dtype=object)


@recorded
def train_grammar(
    treebank: Location,
    output: Location,
    *,
    window: int = Fitting.window,
    relation: str = Fitting.relation,
    epochs: int = Fitting.epochs,
    rate: float = Fitting.rate,
    seed: int = Fitting.seed,
    tags: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    tagging: str = "sentence",
    encoding: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """Train the grammar-bilinear model on a CoNLL-U treebank, into the folder `output`.

    Its supertags come from the file `tags`, else from `weights={"supertagger": path}`, else from
    the bundled tagger. Returns what the model's file says about itself.
    """
    cluster, fitting = Cluster(workers, scheduler), Fitting(window, relation, epochs, rate, seed)
    trees = read_treebank(treebank, relation, tags, weights, tagging, encoding)
    model = grammar.grammar_output(trees, fitting, locate(output), overwrite)
    model.check()
    with cluster:
        about = grammar.train_grammar(trees, fitting, model, cluster)
    return pd.Series(about, dtype=object)
