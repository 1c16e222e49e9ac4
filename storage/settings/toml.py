"""TOML that people wrote: read within limits, and its slips explained."""

import re
import tomllib

from upath import UPath

from cuebank.errors import InputError, shortened
from cuebank.storage.decoding import decode
from cuebank.storage.files import Json
from cuebank.storage.remote import reported
from cuebank.storage.settings.schema import JOB_VERSION

LARGEST_FILE = 1_000_000  # bytes
DEEPEST = 20  # lists and tables within each other

# tomllib's memory grows with the square of the parts of a key such as a.b.c.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST + 1}}}"""
)
_SLIPS = {
    r"\\": "Write a path with / in place of \\.",
    r"[“”‘’]": 'Use straight quotes, as in "text".',
    r"\xa0": "Replace its no-break space with an ordinary one.",
    r"=\s*(TRUE|FALSE|True|False)\b": "Write true or false in lower case.",
    r"=\s*-?\d+,\d": "Write a number with a decimal point, and a list in square brackets.",
    r"^\[": "Each fit, claim and figure begins with double brackets; other tables come once.",
    r"^[^=]*$": 'A job holds lines of key = "value". Stimuli are named in it, under [stimuli].',
}


class Unquoted(float):
    """A number that is as it was written wherever text is wanted: head 4.10 is not head 4.1."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


def read_settings(file: UPath, source: object) -> str:
    with reported("read", file), file.open("rb") as stream:
        content = stream.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(
            f"{source} has more than {LARGEST_FILE:,} bytes, the limit for a file of settings. "
            "Stimuli and data stay in files of their own, which a job names."
        )
    return decode(content, source)


def parse_toml(text: str, source: object) -> Json:
    too_deep = InputError(f"{source} nests its lists or tables more than {DEEPEST} deep.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        document = tomllib.loads(text, parse_float=Unquoted)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{source} is not valid TOML: {error}.{_hint(text, error)}") from None
    values = list(document.values())
    for _ in range(DEEPEST + 1):
        for value in values:
            if isinstance(value, int) and value.bit_length() > 64:
                raise InputError(f"{source} holds a number of more than 64 bits. Put it in quotes.")
            if isinstance(value, str) and "\0" in value:
                raise InputError(f"{source}: {shortened(value)!r} holds a NUL. Remove it.")
        nested = [v.values() if isinstance(v, dict) else v for v in values if _nests(v)]
        values = [value for inner in nested for value in inner]
    if nested:
        raise too_deep
    if isinstance(version := document.get("version"), int) and version > JOB_VERSION:
        raise InputError(
            f"{source} is a job of version {version}, and this cuebank reads up to {JOB_VERSION}. "
            "Upgrade cuebank."
        )
    return document


def _nests(value: object) -> bool:
    return isinstance(value, dict | list)


def _hint(text: str, error: ValueError) -> str:
    """The line that failed, and its likeliest slip."""
    if not (place := re.search(r"\(at line (\d+), column \d+\)$", str(error))):
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip()
    hint = next((hint for slip, hint in _SLIPS.items() if re.search(slip, line)), "")
    return f"\n  {shortened(line)}\n{hint}".rstrip()
