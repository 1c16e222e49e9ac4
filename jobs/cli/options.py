"""From a command's settings to its options on the command line, and back."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_args, get_origin

import typer

from cuebank.errors import InputError
from cuebank.pipeline.settings.model import Argument, Option, Settings

CommandSettings = TypeVar("CommandSettings", bound=Settings)
# The options of a command, and the function that is called with them.
Handling = tuple[type[Settings], Callable[[Any], None]]


class JsonSettings(Settings):
    as_json: Annotated[bool, Option("Print the result as JSON.", flags=("--json",))] = False


def add_command(
    program: typer.Typer,
    name: str,
    settings: type[CommandSettings],
    handle: Callable[[CommandSettings], None],
) -> None:
    """The command gets an option for each setting, and calls `handle` with the settings."""

    def command(**typed: Any) -> None:
        values = {key: _value(settings, key, given) for key, given in typed.items()}
        handle(settings.of_options(values))

    parameters = [_parameter(settings, key, option) for key, option in settings.options().items()]
    command.__dict__["__signature__"] = inspect.Signature(parameters)
    program.command(name, help=with_examples_kept(inspect.getdoc(settings) or ""))(command)


def with_examples_kept(text: str) -> str:
    """Typer wraps each paragraph of a help text, unless it begins with a backspace character."""
    return re.sub(r"(?m)^Examples?:$", "\b\n\\g<0>", text)


def _parameter(settings: type[Settings], name: str, option: Option) -> inspect.Parameter:
    kind, field, flags = (
        settings.value_type(name),
        settings.model_fields[name],
        settings.flags(name),
    )
    default = inspect.Parameter.empty if field.is_required() else field.default
    meaning = option.help
    if get_origin(kind):  # a list or a mapping, which is typed as a repeated option
        if not field.is_required():
            if field.default:
                meaning += f" The default is {','.join(map(str, field.default))}."
            default = None
        kind = list[str]
        if not (isinstance(option, Argument) or option.only_one):
            meaning += " You may repeat this option."
    if default is True:
        flags = (f"{flags[0]}/--no-{flags[0].removeprefix('--')}",)
    if isinstance(option, Argument):
        described = typer.Argument(metavar=flags[0], help=meaning)
    else:
        described = typer.Option(*flags, metavar=option.metavar, help=meaning)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, described]
    )


def _value(settings: type[Settings], name: str, given: Any) -> Any:
    """What a Python call would pass for the text that was typed."""
    if not isinstance(given, list):
        return given
    kind, option = settings.value_type(name), settings.options()[name]
    if get_origin(kind) is list or option.as_typed:
        return [part for text in given for part in _parts(text, option)]
    assigned = _assignments(settings.flags(name)[0], option, given)
    if get_origin(get_args(kind)[1]) is list:
        return {key: _parts(text, option) for key, text in assigned.items()}
    return assigned


def _parts(text: str, option: Option) -> list[str]:
    if not option.commas:
        return [text]
    return [part.strip() for part in text.split(",") if part.strip()]


def _assignments(flag: str, option: Option, given: list[str]) -> dict[str, str]:
    """Repeated NAME=VALUE options, as a mapping."""
    assigned: dict[str, str] = {}
    for text in given:
        name, value = (part.strip() for part in _around_equals(text))
        if option.default_name and not (value and name.isalpha()):
            name, value = option.default_name, text
        if not name or not value:
            raise InputError(
                f"{flag} takes {option.metavar}, but was given '{text}'. {option.help}"
            )
        if assigned.setdefault(name, value) != value:
            raise InputError(f"{flag} sets '{name}' twice, to '{assigned[name]}' and '{value}'.")
    return assigned


def _around_equals(text: str) -> tuple[str, str]:
    """Split at the first = outside brackets, since a term such as I(x >= 3) may hold one."""
    depth = 0
    for at, sign in enumerate(text):
        depth += (sign in "([") - (sign in ")]")
        if sign == "=" and depth <= 0:
            return text[:at], text[at + 1 :]
    return text, ""
