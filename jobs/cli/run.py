"""`cuebank demo`, `cuebank init`, `cuebank run` and `cuebank report`."""

import os
import shlex
from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import groups, options
from cuebank.jobs.cli.groups import taking
from cuebank.jobs.cli.printing import print_dry_run, print_json, print_rows, print_summary
from cuebank.jobs.progress import say

commands = Typer()


@commands.command()
@taking(groups.job_seed, groups.cluster)
def demo(
    output: Annotated[str, options.output("DIR", "For the report and two runs.")] = "runs/demo",
    **shared: Any,
) -> None:
    """Run Parker's and Yue & Hale's studies on the bundled items.

    \b
    Example:
      cuebank demo -o runs/demo
    """
    print_summary(cuebank.demo(output, **shared))


@commands.command()
@taking(*groups.UNUSED)
def init(
    folder: Annotated[str, Argument(metavar="[DIR]", help="It is made if need be.")] = ".",
) -> None:
    """Start a study with a stimulus sheet and a job file to edit.

    \b
    Example:
      cuebank init my-study
      cuebank run my-study/study.toml
    """
    print_rows(cuebank.init(folder).to_numpy().tolist())
    say(f"Next: cuebank run {shlex.quote(os.path.join(folder, 'study.toml').removeprefix('./'))}")


@commands.command()
@taking(
    groups.job_folders,
    *groups.LANGUAGE_MODEL,
    groups.weights,
    groups.tags,
    groups.bad_rows,
    *groups.TABLE,
    groups.job_seed,
    groups.cluster,
)
def run(
    job: options.JobFile,
    stimuli: Annotated[
        str | None, Option(metavar="FILE", help="Replaces the job's stimuli.")
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
    **shared: Any,
) -> None:
    """Take a job through its stages to a report.

    \b
    Examples:
      cuebank run study.toml --dry-run
      cuebank run parker --stimuli my-items.csv -o runs/mine
    """
    verdicts = cuebank.run(job, stimuli=stimuli, dry_run=dry_run, **shared)
    if dry_run:
        print_dry_run(verdicts, as_json)
    elif as_json:
        print_json({"report": verdicts.attrs["report"], "results": verdicts})
    else:
        print_summary(verdicts)


@commands.command()
@taking(*groups.UNUSED)
def report(
    folder: Annotated[str, Argument(metavar="RUN", help="The folder of a finished run.")],
) -> None:
    """Draw a run's report and figures again, from its folder alone.

    \b
    Example:
      cuebank report runs/demo
    """
    print_summary(cuebank.report(folder))
