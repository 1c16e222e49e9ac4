"""The `cuebank` program: its commands, and how errors and warnings reach the user."""

import atexit
import gc
import io
import sys
import warnings
from functools import partial
from importlib.metadata import version
from typing import Annotated

import typer

from cuebank.errors import CuebankError, CuebankWarning
from cuebank.jobs import settings
from cuebank.jobs.cli import data, schedule, service
from cuebank.jobs.cli.options import Handling, add_command, with_examples_kept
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

# These do more than run a command and print its result. Here, `run` takes a whole job.
_OWN = service.HANDLING | schedule.HANDLING | data.HANDLING
# In the order of the help.
_NAMES = list(dict.fromkeys(["demo", "init", *COMMANDS, *_OWN, "drive"]))


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' words, on a terminal that lacks them
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:  # the process is cuebank's own
        _collect_garbage_less_often()
    words = sys.argv[1:] if arguments is None else arguments
    with warnings.catch_warnings():
        if not sys.warnoptions:  # other libraries' warnings are for developers
            warnings.simplefilter("ignore")
        warnings.simplefilter("always", CuebankWarning)
        warnings.showwarning = lambda message, *_, **__: show(f"Warning: {message}")
        try:
            program(*words[:1])(arguments, prog_name="cuebank")
        except CuebankError as error:
            show(f"Error: {error}")
            sys.exit(1)


def _collect_garbage_less_often() -> None:
    """Python would spend seconds searching the libraries' objects, at their import and at exit."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 10 * old)
    atexit.register(gc.freeze)


def _run(command: Command, given: Settings) -> None:
    from cuebank.jobs.cli.results import print_result
    from cuebank.jobs.direct import run_command

    print_result(command.name, run_command(command, given), given)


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


def program(first_word: str = "") -> typer.Typer:
    """If commands begin with `first_word`, it has only those, and starts sooner."""
    whole = typer.Typer(
        callback=_global_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    families = {"": whole}
    for name in [name for name in _NAMES if name.split()[0] == first_word] or _NAMES:
        family, _, last_word = name.rpartition(" ")
        if family not in families:
            about, example = _FAMILIES[family]
            text = with_examples_kept(f"{about}\n\nExample:\n  cuebank {example}")
            families[family] = typer.Typer(no_args_is_help=True, help=text)
            whole.add_typer(families[family], name=family)
        if name == "drive":
            whole.command(hidden=True)(service.drive)
        else:
            add_command(families[family], last_word, *_handling(name))
    return whole


def _handling(name: str) -> Handling:
    if name in _OWN:
        return _OWN[name]
    from cuebank.jobs.cli import results

    if name == "init":
        return settings.InitSettings, results.init
    command = DEMO if name == "demo" else COMMANDS[name]
    options = results.VerifyOptions if name == "verify" else command.settings
    return options, partial(_run, command)
