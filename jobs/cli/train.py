"""`cuebank train`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options
from cuebank.jobs.progress import say

commands = Typer()
train = Typer(help="Train a model.", no_args_is_help=True)
commands.add_typer(train, name="train")

Folder = Annotated[str, Option("--output", "-o", metavar="DIR", help="For the model.")]


@train.command()
def lexical(
    corpus: Annotated[str, Argument(help="The folder that `cuebank parse` wrote.")],
    output: Folder,
    dimensions: Annotated[int, Option(metavar="N", help="The length of each vector.")] = 300,
    min_count: Annotated[
        int, Option(metavar="N", help="Rarer words and contexts share a vector for the unknown.")
    ] = 100,
    epochs: options.Epochs = 2,
    negatives: Annotated[int, Option(metavar="N", help="Negative samples for each pair.")] = 5,
    rate: Annotated[
        float | None,
        Option(metavar="X", help="The first learning rate. [default: 0.05, or 0.005 for torch]"),
    ] = None,
    engine: Annotated[
        str, Option(metavar="NAME", help="cpu, gpu, torch (the paper's recipe, slow) or auto.")
    ] = "auto",
    threads: Annotated[
        int, Option(metavar="N", help="For each replica on a CPU. Only 1 repeats exactly.")
    ] = 1,
    replicas: Annotated[
        int | None,
        Option(metavar="N", help="Copies that train apart and merge. [default: one per worker]"),
    ] = None,
    merge_every: Annotated[
        int | None,
        Option(
            metavar="PAIRS",
            help="What a replica trains on between checkpoints. [default: for about 16 rounds]",
        ),
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train Yue & Hale's lexical model, Asymw2v. Run it again to go on after a stop.

    \b
    Example:
      cuebank train lexical corpus -o model --workers 2
    """
    cuebank.train_lexical(
        corpus,
        output,
        dimensions=dimensions,
        min_count=min_count,
        epochs=epochs,
        negatives=negatives,
        rate=rate,
        seed=seed,
        engine=engine,
        threads=threads,
        replicas=replicas,
        merge_every=merge_every,
        workers=workers,
        scheduler=scheduler,
    )
    _say_where("lexical", output)


@train.command()
def supertagger(
    data: Annotated[str, Argument(help="A treebank in CoNLL-U, or tagged sentences.")],
    output: Folder,
    tags: options.Tags = None,
    layer: Annotated[int, Option(metavar="N", help="How many of GPT-2's layers it reads.")] = 6,
    epochs: options.Epochs = 8,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a CCG supertagger.

    \b
    Example:
      cuebank train supertagger train.conllu -o tagger
    """
    cuebank.train_supertagger(
        data,
        output,
        tags=tags,
        layer=layer,
        epochs=epochs,
        seed=seed,
        encoding=encoding,
        workers=workers,
        scheduler=scheduler,
    )
    _say_where("supertagger", output)


@train.command()
def grammar(
    treebank: Annotated[str, Argument(help="In CoNLL-U.")],
    output: Folder,
    window: Annotated[int, Option(metavar="N", help="Earlier tags beside a token's own.")] = 2,
    relation: options.Relation = "nsubj",
    epochs: options.Epochs = 20,
    rate: options.Rate = 0.01,
    tags: options.Tags = None,
    weights: options.Weights = None,
    tagging: options.Tagging = "sentence",
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train Yue & Hale's grammar-bilinear model.

    \b
    Example:
      cuebank train grammar train.conllu -o grammar --window 3
    """
    cuebank.train_grammar(
        treebank,
        output,
        window=window,
        relation=relation,
        epochs=epochs,
        rate=rate,
        seed=seed,
        tags=tags,
        weights=options.weights(weights),
        tagging=tagging,
        encoding=encoding,
        workers=workers,
        scheduler=scheduler,
    )
    _say_where("grammar", output)


def _say_where(kind: str, output: str) -> None:
    say(f"The model is in {output}. Score with it by --weights {kind}={output}")
