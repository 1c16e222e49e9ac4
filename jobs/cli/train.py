"""`cuebank train`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options
from cuebank.jobs.progress import say

commands = Typer()
train = Typer(help="Train a model.", no_args_is_help=True)
commands.add_typer(train, name="train")


@train.command()
def lexical(
    corpus: Annotated[str, Argument(help="The folder that `cuebank parse` wrote.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="For the model.")],
    dimensions: Annotated[int, Option(metavar="N", help="The length of each vector.")] = 300,
    min_count: Annotated[
        int, Option(metavar="N", help="Rarer words and contexts share a vector for the unknown.")
    ] = 100,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the pairs.")] = 2,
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
    say(f"The model is in {output}. Score with it by --weights lexical={output}")
