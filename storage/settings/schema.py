"""The base of every schema of settings, and plain messages for values that do not fit one."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from numbers import Number
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cuebank.errors import InputError, shortened, suggestion

JOB_VERSION = 1
MOST_PROBLEMS = 20  # in one message

# By the type of pydantic's error. The fields are those of the error's context.
_REMEDIES = {
    "bool_parsing": "Give true or false.",
    "bool_type": "Give true or false.",
    "dict_type": 'Give names with their values, as in {{ name = "value" }}.',
    "finite_number": "Give a finite number.",
    "float_parsing": "Give a number.",
    "float_type": "Give a number.",
    "greater_than": "Give a number above {gt:g}.",
    "greater_than_equal": "Give {ge:g} or more.",
    "int_from_float": "Give a whole number.",
    "int_parsing": "Give a whole number.",
    "int_type": "Give a whole number.",
    "less_than_equal": "Give at most {le:g}.",
    "literal_error": "Give {expected}.",
    "string_type": "Give text, in quotes.",
    "too_long": "Give at most {max_length}.",
    "too_short": "Give at least {min_length}.",
    "value_error": "{error}",
}


def as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Number) else value


def as_list(value: Any) -> list[Any]:
    """A lone string is one value, not a sequence of letters."""
    is_single = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
    return [value] if is_single else list(value)


Text = Annotated[str, BeforeValidator(as_text)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]
# Names become file names.
Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]


class Section(BaseModel):
    """A table of a file of settings. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        protected_namespaces=(),
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,  # a command validates few of the schemas that it imports
    )

    def faults(self) -> Iterable[str]:
        """What is wrong that no single key shows."""
        return []


Schema = TypeVar("Schema", bound=Section)


def quoted(key: str) -> str:
    return f"'{shortened(key)}'"


def validated(
    schema: type[Schema],
    document: Mapping[str, Any],
    source: object = None,
    spell: Callable[[str], str] = quoted,
) -> Schema:
    """The settings in `document`, or one error that lists what is wrong with them.

    The error begins with `source`, if there is one, and writes each key as `spell` does.
    """
    try:
        settings = schema.model_validate(document)
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
        # A misspelt key also shows up as the right one being missing.
        errors = [error for error in errors if error["type"] == "extra_forbidden"] or errors
        problems = [_explain(error, schema, spell) for error in errors[:MOST_PROBLEMS]]
    else:
        problems = list(dict.fromkeys(islice(settings.faults(), MOST_PROBLEMS)))
        if not problems:
            return settings
    if source is None:
        raise InputError("\n".join(problems))
    separator = "\n  " if len(problems) > 1 else " "
    raise InputError(separator.join([f"{source}:", *problems]))


def repeats(kind: str, names: Iterable[str]) -> list[str]:
    """Names that would be one file on a disk that ignores case."""
    counts = Counter(name.lower() for name in names)
    return [f"two {kind} are named '{name}'." for name, count in counts.items() if count > 1]


def sections_in(annotation: object) -> list[type[Section]]:
    """The schemas that a field holds, alone or in a list."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [annotation]
    return [section for inner in get_args(annotation) for section in sections_in(inner)]


def _explain(error: Mapping[str, Any], schema: type[Section], spell: Callable[[str], str]) -> str:
    section, tables, key = _locate(error["loc"], schema)
    name = spell(key)
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else f"[{part}]" for part in tables)
    within = f" in {place}" if place else ""
    if error["type"] == "extra_forbidden":
        keys = [
            field.alias or name for name, field in section.model_fields.items() if not field.exclude
        ]
        return f"{name}{within} is not a key. {suggestion(key, keys)}"
    if error["type"] == "missing":
        return f"{name} is missing{within}."
    if error["type"] == "string_pattern_mismatch":
        return f"{name}{within} names a file, so it may hold only letters, digits, '.', '-', '_'."
    if error["type"] == "list_type" and isinstance(error["input"], dict):
        path = ".".join(part for part in (*tables, key) if isinstance(part, str))
        return f"[{key}] needs double brackets, [[{path}]]."
    remedy = f"{error['msg']}."
    if error["type"] in _REMEDIES:
        remedy = _REMEDIES[error["type"]].format(**error.get("ctx", {}))
    return f"{name}{within} is {shortened(repr(error['input']))}. {remedy}"


def _locate(
    location: tuple[str | int, ...], schema: type[Section]
) -> tuple[type[Section], list[str | int], str]:
    """The schema that has the faulty key, the tables that lead to it, and the key."""
    tables: list[str | int] = []
    for place, part in enumerate(location):
        if isinstance(part, str):
            field = schema.model_fields.get(part)
            inner = sections_in(field.annotation) if field else []
            if not inner or not any(isinstance(later, str) for later in location[place + 1 :]):
                return schema, tables, part
            schema = inner[0]
        tables.append(part)
    return schema, tables, ""
