"""Messages name a setting by its flag. For a job file, they are reworded to name its key."""

import re
from typing import get_origin

from cuebank.pipeline.settings.model import Settings
from cuebank.storage.settings.schema import Section, sections_in

_QUOTED = r"`[^`]*`|(?<!\w)'[^'\n]*'(?!\w)"  # a whole command line, or the user's own text
_VALUE = r"\S*[^\s.,;)]"
_FLAG = re.compile(
    rf"{_QUOTED}|(?<!\S)(?P<flag>--[a-z][a-z-]*)"
    rf"(?:=(?P<value>{_VALUE})| (?P<name>\w+)=(?P<named>{_VALUE}))?"
)


def with_keys(message: str, *schemas: type[Section]) -> str:
    """Each flag that belongs to one of the schemas becomes what a job file would say.

    >>> from cuebank.pipeline.commands.score.settings import ScoreSettings
    >>> print(with_keys("Add --set case=lower, or --skip-bad-rows.", ScoreSettings))
    Add `set = { case = "lower" }`, or `skip_bad_rows = true`.
    >>> print(with_keys("Check --pair-by, as in --contrast=structure.", ScoreSettings))
    Check `pair_by`, as in `contrast = "structure"`.
    """
    fields = {flag: field for schema in reversed(schemas) for flag, field in _fields(schema)}

    def reworded(found: re.Match[str]) -> str:
        flag = found["flag"] or ""
        negated = flag.replace("--no-", "--", 1)
        if flag not in fields and negated not in fields:
            return found[0]
        schema, name = fields.get(flag) or fields[negated]
        key, kind = schema.model_fields[name].alias or name, schema.value_type(name)
        if kind is bool:
            return f"`{key} = {'true' if flag in fields else 'false'}`"
        if found["name"] and get_origin(kind) is dict:
            return f'`{key} = {{ {found["name"]} = "{found["named"]}" }}`'
        if found["value"]:
            value = found["value"] if kind in (int, float) else f'"{found["value"]}"'
            return f"`{key} = {value}`"
        return found[0].replace(flag, f"`{key}`", 1)

    return _FLAG.sub(reworded, message)


def _fields(schema: type[Section]) -> list[tuple[str, tuple[type[Settings], str]]]:
    """By flag, each option of the schema and of the tables in it."""
    fields = schema.model_fields.values()
    tables = [table for field in fields for table in sections_in(field.annotation)]
    found = [entry for table in tables for entry in _fields(table)]
    if issubclass(schema, Settings):
        found += [
            (flag, (schema, name)) for name in schema.options() for flag in schema.flags(name)
        ]
    return found
