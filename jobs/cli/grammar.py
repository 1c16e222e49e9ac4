"""`cuebank supertag`, `cuebank explain` and `cuebank ablate`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.errors import InputError
from cuebank.jobs.cli import options

commands = Typer()


@commands.command()
def supertag(
    file: Annotated[str, Argument(help="One sentence a line, a table of stimuli, or CoNLL-U.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="A text file. [default: print]")
    ] = None,
    tokenized: Annotated[
        bool, Option("--tokenized", help="Split at white space only, and nowhere else.")
    ] = False,
    tagging: options.Tagging = "sentence",
    from_trees: Annotated[
        bool, Option("--from-trees", help="Derive the categories from CoNLL-U's trees, by rule.")
    ] = False,
    weights: options.OwnWeights = None,
    encoding: options.Encoding = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    _seed: options.UnusedSeed = None,
) -> None:
    """Give each token its CCG category, as word|CATEGORY.

    \b
    Example:
      cuebank supertag sentences.txt
    """
    from cuebank.storage.sentences import piped_text

    table = cuebank.supertag(
        file,
        output=output,
        tokenized=tokenized,
        tagging=tagging,
        from_trees=from_trees,
        weights=options.own_weights("supertagger", weights),
        encoding=encoding,
        workers=workers,
        scheduler=scheduler,
    )
    if output is None:
        options.print_text(piped_text(table))


@commands.command()
def explain(
    sentence: Annotated[str, Argument(help="In quotes. It may mark roles, as in {cue:left}.")],
    cue: Annotated[
        str | None, Option(metavar="WORD|POSITION", help="The cue, if it is not marked.")
    ] = None,
    plot: options.Plot = None,
    weights: options.Weights = None,
    choices: options.Choices = None,
    tags: options.Tags = None,
    encoding: options.Encoding = None,
    _workers: options.UnusedWorkers = None,
    _seed: options.UnusedSeed = None,
) -> None:
    """Show why the mixed model retrieves what it does, for one sentence and cue.

    \b
    Example:
      cuebank explain "The coach of the player was frustrated" --cue frustrated --plot why.svg
    """
    table = cuebank.explain(
        sentence,
        cue,
        plot=plot,
        weights=options.weights(weights),
        choices=options.assignments("--set", choices),
        tags=tags,
        encoding=encoding,
    )
    options.print_csv(table.round(4))


@commands.command()
def ablate(
    train: Annotated[str, Argument(help="A treebank in CoNLL-U.")],
    test: Annotated[str, Argument(help="Another, to test on.")],
    windows: Annotated[str, Option(metavar="N,...", help="The sizes to try.")] = "0,1,2,3,4,5,6",
    output: options.TableOutput = None,
    plot: options.Plot = None,
    relation: options.Relation = "nsubj",
    epochs: options.Epochs = 20,
    rate: options.Rate = 0.01,
    train_tags: options.Tags = None,
    test_tags: options.Tags = None,
    weights: options.Weights = None,
    tagging: options.Tagging = "sentence",
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train and test the grammar model with each size of window.

    \b
    Example:
      cuebank ablate train.conllu test.conllu -o windows.csv --plot windows.svg
    """
    sizes = options.comma_separated([windows])
    if not all(size.isdecimal() and len(size) < 9 for size in sizes):
        raise InputError(f"--windows is '{windows}'. List whole numbers, as in 0,1,2.")
    table = cuebank.ablate(
        train,
        test,
        windows=list(map(int, sizes)),
        output=output,
        plot=plot,
        relation=relation,
        epochs=epochs,
        rate=rate,
        seed=seed,
        train_tags=train_tags,
        test_tags=test_tags,
        weights=options.weights(weights),
        tagging=tagging,
        encoding=encoding,
        workers=workers,
        scheduler=scheduler,
    )
    if output is None:
        options.print_csv(table)
