"""From the keys of a `[[stage]]` to its command and that command's settings."""

from collections.abc import Mapping
from typing import Any

from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.pipeline.command import Command
from cuebank.pipeline.commands import COMMANDS
from cuebank.pipeline.settings.groups import OverwriteSettings
from cuebank.pipeline.settings.model import Settings
from cuebank.pipeline.settings.wording import with_keys
from cuebank.storage.files import Json
from cuebank.storage.settings.schema import validated

STAGE_COMMANDS = {name: command for name, command in COMMANDS.items() if command.in_jobs}

_SET_BY_THE_JOB = ("output", "workers", "scheduler")


def find_command(name: str) -> Command:
    spelt = " ".join(name.lower().replace("_", " ").split())
    if spelt not in STAGE_COMMANDS:
        raise InputError(f"there is no command '{name}'. {suggestion(name, STAGE_COMMANDS)}")
    return STAGE_COMMANDS[spelt]


def keys_of(command: Command) -> list[str]:
    return [name for name in command.settings.options() if name not in _SET_BY_THE_JOB]


def with_field_names(command: Command, keys: Mapping[str, Any]) -> Json:
    """A key may also be written with hyphens, as its option is, or by its alias."""
    aliases = {field.alias: name for name, field in command.settings.model_fields.items()}
    named = {aliases.get(key, key).replace("-", "_"): value for key, value in keys.items()}
    if unknown := sorted(named.keys() - set(keys_of(command))):
        hint = suggestion(unknown[0], keys_of(command))
        if unknown[0] in _SET_BY_THE_JOB:
            hint = "The job sets that for all of its stages."
        raise InputError(f"'{unknown[0]}' is not a key. {hint}")
    return named


def stage_settings(command: Command, keys: Json, folder: UPath) -> Settings:
    assert command.in_jobs is not None
    file = command.in_jobs.file
    defaults: Json = {"output": str(folder / file if file else folder)}
    if issubclass(command.settings, OverwriteSettings):
        defaults["overwrite"] = True  # an edited job replaces what it made before
    try:
        return validated(command.settings, defaults | keys)
    except InputError as error:
        raise InputError(with_keys(str(error), command.settings)) from None
