"""Bytes to text. A byte-order mark decides, else the named encoding, else UTF-8."""

import io
import re
from typing import IO

from cuebank.errors import InputError


def codec_named(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding '{encoding}'. Try cp1252 or utf-16.") from None
    return encoding or "utf-8"


def as_text(
    stream: IO[bytes], encoding: str | None, newline: str | None = None, errors: str = "strict"
) -> io.TextIOWrapper:
    """The stream's text, without its byte-order mark."""
    from bs4.dammit import EncodingDetector  # here, since most workers read no text

    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    opening = buffered.peek(4)
    unmarked, marked_codec = EncodingDetector.strip_byte_order_mark(opening)
    buffered.read(len(opening) - len(unmarked))
    return io.TextIOWrapper(buffered, marked_codec or codec_named(encoding), errors, newline)


def decode(content: bytes, source: object, encoding: str | None = None, remedy: str = "") -> str:
    text = as_text(io.BytesIO(content), encoding, newline="")
    try:
        return text.read()
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(text.encoding, "replace")
        line = len(re.split(r"\r*\n|\r", before))
        raise InputError(
            f"{source}, line {line}: the text is not in the encoding {text.encoding}. Save it as "
            f"UTF-8{remedy}."
        ) from None
