"""`cuebank robustness`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import groups, options
from cuebank.jobs.cli.groups import taking
from cuebank.jobs.cli.printing import print_csv, print_summary
from cuebank.jobs.cli.values import lists

commands = Typer()


@commands.command()
@taking(
    groups.factors,
    groups.convention,
    groups.choices,
    groups.weights,
    groups.pairing,
    groups.bad_rows,
    *groups.TABLE,
    groups.seed,
    groups.cluster,
)
def robustness(
    stimuli: Annotated[str, Argument(help="A table of sentences.")],
    predictor: Annotated[list[str], options.predictor("One, such as relret@4.3.")],
    formula: Annotated[str, Option(metavar="TEXT", help="As in '~ condition + (1|item)'.")],
    output: Annotated[
        str | None, options.output("DIR", "For the report. [default: print CSV]")
    ] = None,
    effect: Annotated[
        str | None, Option(metavar="TERM", help="Such as condition[b]. [default: the first]")
    ] = None,
    vary: Annotated[
        list[str] | None,
        options.repeatable("CHOICE=VALUE,...", "Try only these values besides the reference's."),
    ] = None,
    heads: Annotated[
        list[str] | None,
        options.repeatable("SELECTION", "Try only these heads besides the predictor's."),
    ] = None,
    model: Annotated[
        list[str] | None,
        options.repeatable("NAME_OR_FOLDER", "A model; the first is the reference."),
    ] = None,
    draws: Annotated[int, Option(metavar="N", help="For each chain of the PyMC check.")] = 1000,
    **shared: Any,
) -> None:
    """Estimate one effect under every defensible choice.

    \b
    Example:
      cuebank robustness items.csv -p relret@4.3 --formula '~ condition + (1|item)' -o curve
    """
    specifications = cuebank.robustness(
        stimuli,
        predictor,
        formula,
        output=output,
        effect=effect,
        vary=lists("--vary", vary),
        heads=heads or (),
        model=model,
        draws=draws,
        **shared,
    )
    if output is None:
        print_csv(specifications)
    else:
        print_summary(specifications)
