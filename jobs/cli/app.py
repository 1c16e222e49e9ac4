"""The `cuebank` program: its commands, and how errors and warnings reach the user."""

import io
import sys
import warnings
from functools import partial
from importlib.metadata import version
from typing import Annotated

import typer

from cuebank.errors import CuebankError, CuebankWarning
from cuebank.jobs import settings
from cuebank.jobs.cli import data, results, schedule, service
from cuebank.jobs.cli.options import add_command, with_examples_kept
from cuebank.jobs.demo import DEMO
from cuebank.jobs.terminal import show
from cuebank.pipeline.command import Command
from cuebank.pipeline.commands import COMMANDS
from cuebank.pipeline.settings.model import Settings

# For each command that has subcommands: what it does, and an example.
_FAMILIES = {
    "train": (
        "Train a lexical model, a supertagger or a grammar model.",
        "train lexical corpus -o my-model",
    ),
    "evaluate": ("Test a trained model against people's data.", "evaluate grammar test.conllu"),
    "lexical": ("Look inside a lexical model, or export it.", "lexical subjects sailed"),
    "data": ("List and fetch public data sets.", "data fetch dtfit"),
}


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' words, on a terminal that lacks them
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        if not sys.warnoptions:  # other libraries' warnings are for developers
            warnings.simplefilter("ignore")
        warnings.simplefilter("always", CuebankWarning)
        warnings.showwarning = lambda message, *_, **__: show(f"Warning: {message}")
        try:
            app(arguments, prog_name="cuebank")
        except CuebankError as error:
            show(f"Error: {error}")
            sys.exit(1)


def _run(command: Command, given: Settings) -> None:
    from cuebank.jobs.direct import run_command

    results.print_result(command.name, run_command(command, given), given)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cuebank {version('cuebank')}")
        raise typer.Exit


def _global_options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """From sentences to a posterior and a report.

    \b
    Examples:
      cuebank demo
      cuebank init my-study
      cuebank score --help
    """


def _program() -> typer.Typer:
    program = typer.Typer(
        callback=_global_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    families = {"": program}
    for name, (about, example) in _FAMILIES.items():
        text = with_examples_kept(f"{about}\n\nExample:\n  cuebank {example}")
        families[name] = typer.Typer(no_args_is_help=True, help=text)
        program.add_typer(families[name], name=name)

    add_command(program, "demo", DEMO.settings, partial(_run, DEMO))
    add_command(program, "init", settings.InitSettings, results.init)
    add_command(program, "run", service.RunOptions, service.run)
    for command in COMMANDS.values():
        family, _, name = command.name.rpartition(" ")
        if command.name == "verify":
            add_command(program, name, results.VerifyOptions, partial(_run, command))
        elif command.name != "run":  # on the command line, that takes a whole job
            add_command(families[family], name, command.settings, partial(_run, command))
    service.add_commands(program)
    schedule.add_commands(program)
    data.add_commands(families["data"])
    return program


app = _program()
