"""`cuebank demo`, `cuebank run` and `cuebank report`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options
from cuebank.jobs.cli.reading import print_gains

if TYPE_CHECKING:
    import pandas as pd

commands = Typer()

JobSeed = Annotated[int | None, Option(metavar="N", help="Replaces the job's seed.")]


@commands.command()
def demo(
    output: Annotated[
        str, Option("--output", "-o", metavar="DIR", help="For the report and two runs.")
    ] = "runs/demo",
    seed: JobSeed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run Parker's and Yue & Hale's studies on the bundled items, and write one report.

    \b
    Example:
      cuebank demo -o runs/demo
    """
    _print_verdicts(cuebank.demo(output, seed=seed, workers=workers, scheduler=scheduler))


@commands.command()
def run(
    job: Annotated[
        str, Argument(metavar="JOB.toml", help="A job file, or `parker`, `yue-hale` or `reading`.")
    ],
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="The run folder. [default: runs/JOB, beside the job]",
        ),
    ] = None,
    stimuli: Annotated[
        str | None, Option(metavar="FILE", help="Replaces the job's stimuli.")
    ] = None,
    data: Annotated[
        str | None,
        Option(metavar="DIR", help="The job's paths count from here. [default: its folder]"),
    ] = None,
    columns: options.Columns = None,
    model: options.Model = None,
    weights: options.Weights = None,
    tags: options.Tags = None,
    convention: options.Convention = None,
    choices: options.Choices = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    seed: JobSeed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Take a job's stimuli through attention, scores and fits to a report.

    \b
    Examples:
      cuebank run study.toml
      cuebank run parker --stimuli my-items.csv -o runs/mine
    """
    verdicts = cuebank.run(
        job,
        output=output,
        stimuli=stimuli,
        data=data,
        columns=options.assignments("--column", columns),
        model=model,
        weights=options.weights(weights),
        tags=tags,
        convention=convention,
        choices=options.assignments("--set", choices),
        skip_bad_rows=skip_bad_rows,
        encoding=encoding,
        sheet=sheet,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
    _print_verdicts(verdicts)


@commands.command()
def report(
    folder: Annotated[str, Argument(metavar="RUN", help="The folder of a finished run.")],
    _workers: options.UnusedWorkers = None,
    _seed: options.UnusedSeed = None,
) -> None:
    """Draw a run's report and figures again, from its folder alone.

    \b
    Example:
      cuebank report runs/demo
    """
    _print_verdicts(cuebank.report(folder))


def _print_verdicts(verdicts: "pd.DataFrame") -> None:
    if "delta_ll" in verdicts:
        print_gains(verdicts)
        return
    for verdict, claim in zip(verdicts["verdict"], verdicts["claim"], strict=True):
        print(f"{verdict:<13}{claim}")
    print(f"Report: {verdicts.attrs['report']}")
