"""`cuebank attend` and `cuebank query`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import groups, options
from cuebank.jobs.cli.groups import taking
from cuebank.jobs.cli.printing import print_csv
from cuebank.jobs.progress import say

commands = Typer()


@commands.command()
@taking(
    *groups.LANGUAGE_MODEL,
    groups.bad_rows,
    *groups.TABLE,
    groups.overwrite,
    groups.cluster,
    groups.unused_seed,
)
def attend(
    stimuli: Annotated[
        str, Argument(metavar="STIMULI|TEXTS", help="Sentences, or texts of any length.")
    ],
    output: Annotated[str, options.output("STORE", "The store's folder.")],
    dtype: Annotated[
        str, Option(metavar="NAME", help="float32, or float16 for half the size.")
    ] = "float32",
    heads: Annotated[str, Option(metavar="SELECTION", help="Keep only these, as in 8-11.")] = "all",
    max_lag: Annotated[
        int | None, Option(metavar="N", help="Keep only weights on the last N pieces.")
    ] = None,
    **shared: Any,
) -> None:
    """Store every layer's and head's attention in Zarr.

    \b
    Example:
      cuebank attend items.csv -o attention.zarr
    """
    sizes = cuebank.attend(
        stimuli, output, dtype=dtype, heads=heads, max_lag=max_lag, **shared
    ).sizes
    say(f"{output}: texts 1 to {sizes['text_id']}, {sizes['layer']} × {sizes['head']} heads.")


@commands.command()
@taking(groups.convention, groups.choices, *groups.UNUSED)
def query(
    store: Annotated[str, Argument(help="A store made by `cuebank attend`.")],
    text: Annotated[str, Option(metavar="ID", help="A text's id, or a stimulus's row.")],
    heads: Annotated[str, Option(metavar="SELECTION", help="Such as 4.3, 11, 8-11 or all.")],
    level: Annotated[str, Option(metavar="word|piece", help="What a position counts.")] = "word",
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw a heat map, as .svg, .png or .pdf.")
    ] = None,
    output: options.TableOutput = None,
    **shared: Any,
) -> None:
    """Show where each word of one stored text looks.

    \b
    Example:
      cuebank query attention.zarr --text 1 --heads 4.3 --plot head.svg
    """
    table = cuebank.query(store, text, heads, level=level, output=output, plot=plot, **shared)
    if output is None:
        print_csv(table)
