"""The base of a command's settings, and how a field describes itself to the user."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Self, TypeVar, Union, cast, get_args, get_origin

from pydantic import AfterValidator, model_validator

from cuebank.errors import suggestion
from cuebank.storage.settings.schema import Schema, Section, validated

Record = TypeVar("Record")


@dataclass(frozen=True)
class Option:
    """Makes a field an option of the command line and a key of job files."""

    help: str
    metavar: str | None = None
    flags: tuple[str, ...] = ()  # by default the field's name, with hyphens
    commas: bool = False  # on the command line, one value may list several
    as_typed: bool = False  # its validator reads the command line's texts itself
    default_name: str | None = None  # what a value without NAME= is given for
    only_one: bool = False  # it is read as a list, but the command refuses a second value


@dataclass(frozen=True)
class Argument(Option):
    """An option that is given by its position on the command line."""


class Settings(Section):
    """All that a command can be told. Its docstring is the command's help.

    A field without an `Option` is set by cuebank itself.
    """

    @model_validator(mode="before")
    @classmethod
    def _without_none(cls, given: Any) -> Any:
        """None asks for the default."""
        if not isinstance(given, Mapping):
            return given
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def options(cls) -> dict[str, Option]:
        """By field: the command's own first, and then those of each group that it takes."""
        names = (name for base in cls.__mro__ for name in vars(base).get("__annotations__", ()))
        return {
            name: note
            for name in names
            if name in cls.model_fields
            for note in cls.model_fields[name].metadata
            if isinstance(note, Option)
        }

    @classmethod
    def flags(cls, name: str) -> tuple[str, ...]:
        """How the command line spells a field."""
        option = cls.options().get(name)
        if isinstance(option, Argument):
            return (option.metavar or name.upper(),)
        return (option and option.flags) or (f"--{name.replace('_', '-')}",)

    @classmethod
    def value_type(cls, name: str) -> Any:
        """A field's type without its notes and without None, such as `dict[str, list[str]]`."""
        return _plain(cls.model_fields[name].annotation)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a Python call. An error names the argument."""
        return validated(cls, arguments)

    @classmethod
    def of_options(cls, options: Mapping[str, Any]) -> Self:
        """From the command line. An error names the flag."""
        return validated(cls, options, spell=lambda name: cls.flags(name)[0])

    def group(self, group: type["Settings"]) -> dict[str, Any]:
        """The values of one of the groups that these settings are composed of."""
        return {name: getattr(self, name) for name in group.model_fields}

    def as_dataclass(self, kind: type[Record]) -> Record:
        """For a model's own record of settings, whose fields have the same names as these."""
        assert is_dataclass(kind)
        values = {field.name: getattr(self, field.name) for field in fields(kind)}
        return cast(Record, kind(**values))

    def given(self, group: type["Settings"]) -> dict[str, Any]:
        """Those values of a group that are not its defaults."""
        defaults = {name: field.default for name, field in group.model_fields.items()}
        return {
            name: value
            for name, value in self.group(group).items()
            if type(value) is not type(defaults[name]) or value != defaults[name]
        }


def has_key(settings: Section, key: str) -> bool:
    """Whether `with_values` would find the key."""
    tables = (value for _, value in settings if isinstance(value, Section))
    return key in type(settings).model_fields or any(has_key(table, key) for table in tables)


def with_values(settings: Schema, values: Mapping[str, Any]) -> Schema:
    """A copy in which each key has its new value, in whichever table has that key.

    A mapping, such as `weights`, is added to.
    """
    update = {}
    for key, old in settings:
        if isinstance(old, Section):
            update[key] = with_values(old, values)
        elif key in values:
            update[key] = old | values[key] if isinstance(old, dict) else values[key]
    return settings.model_copy(update=update)


def between(least: float, most: float) -> AfterValidator:
    """Limits a number. If both limits are whole numbers, so is the field."""
    kind = "a whole number" if isinstance(least, int) and isinstance(most, int) else "a number"

    def check(value: float) -> float:
        if not least <= value <= most:
            raise ValueError(f"Give {kind} from {least:,} to {most:,}.")
        return value

    return AfterValidator(check)


def one_of(*choices: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(suggestion(value, choices))
        return value

    return AfterValidator(check)


def _plain(annotation: Any) -> Any:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return _plain(next(kind for kind in inner if kind is not NoneType))
    if origin in (list, dict):
        return origin[tuple(map(_plain, inner))]
    return annotation if annotation in (bool, int, float) else str
