"""`cuebank score`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options

commands = Typer()


@commands.command()
def score(
    stimuli: Annotated[
        str, Argument(metavar="STIMULI|STORE", help="A table of sentences, or a store.")
    ],
    predictors: options.Predictors,
    output: options.TableOutput = None,
    model: options.Model = None,
    weights: options.Weights = None,
    tags: options.Tags = None,
    convention: options.Convention = None,
    choices: options.Choices = None,
    columns: options.Columns = None,
    contrast: Annotated[
        str | None, Option(metavar="FACTOR", help="For emd: the column in which a pair differs.")
    ] = None,
    pair_by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN,...", help="For emd: the columns that a pair shares."),
    ] = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    _seed: options.UnusedSeed = None,
) -> None:
    """Add a column for each predictor to a table of stimuli.

    \b
    Example:
      cuebank score items.csv -p relret@4.3 -p entropy@all -p surprisal -o scores.csv
    """
    scores = cuebank.score(
        stimuli,
        predictors,
        output=output,
        model=model,
        weights=options.weights(weights),
        tags=tags,
        convention=convention,
        choices=options.assignments("--set", choices),
        columns=options.assignments("--column", columns),
        contrast=contrast,
        pair_by=options.comma_separated(pair_by),
        skip_bad_rows=skip_bad_rows,
        encoding=encoding,
        sheet=sheet,
        workers=workers,
        scheduler=scheduler,
    )
    if output is None:
        options.print_csv(scores)
