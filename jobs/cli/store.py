"""`cuebank attend` and `cuebank query`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options
from cuebank.jobs.progress import say

commands = Typer()


@commands.command()
def attend(
    stimuli: Annotated[
        str, Argument(metavar="STIMULI|TEXTS", help="Sentences, or texts of any length.")
    ],
    output: Annotated[str, Option("--output", "-o", metavar="STORE", help="The store's folder.")],
    model: options.Model = None,
    convention: options.Convention = None,
    choices: options.Choices = None,
    columns: options.Columns = None,
    dtype: Annotated[
        str, Option(metavar="NAME", help="float32, or float16 for half the size.")
    ] = "float32",
    heads: Annotated[str, Option(metavar="SELECTION", help="Keep only these, as in 8-11.")] = "all",
    max_lag: Annotated[
        int | None, Option(metavar="N", help="Keep only weights on the last N pieces.")
    ] = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    _seed: options.UnusedSeed = None,
) -> None:
    """Store every layer's and head's attention in Zarr.

    \b
    Example:
      cuebank attend items.csv -o attention.zarr
    """
    sizes = cuebank.attend(
        stimuli,
        output,
        model=model,
        convention=convention,
        choices=options.assignments("--set", choices),
        columns=options.assignments("--column", columns),
        dtype=dtype,
        heads=heads,
        max_lag=max_lag,
        skip_bad_rows=skip_bad_rows,
        encoding=encoding,
        sheet=sheet,
        workers=workers,
        scheduler=scheduler,
    ).sizes
    say(f"{output}: texts 1 to {sizes['text_id']}, {sizes['layer']} × {sizes['head']} heads.")


@commands.command()
def query(
    store: Annotated[str, Argument(help="A store made by `cuebank attend`.")],
    text: Annotated[str, Option(metavar="ID", help="A text's id, or a stimulus's row.")],
    heads: Annotated[str, Option(metavar="SELECTION", help="Such as 4.3, 11, 8-11 or all.")],
    level: Annotated[str, Option(metavar="word|piece", help="What a position counts.")] = "word",
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw a heat map, as .svg, .png or .pdf.")
    ] = None,
    output: options.TableOutput = None,
    convention: options.Convention = None,
    choices: options.Choices = None,
    _workers: options.UnusedWorkers = None,
    _seed: options.UnusedSeed = None,
) -> None:
    """Show where each word of one stored text looks.

    \b
    Example:
      cuebank query attention.zarr --text 1 --heads 4.3 --plot head.svg
    """
    table = cuebank.query(
        store,
        text,
        heads,
        level=level,
        convention=convention,
        choices=options.assignments("--set", choices),
        output=output,
        plot=plot,
    )
    if output is None:
        options.print_csv(table)
