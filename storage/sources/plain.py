"""Plain text. Each paragraph is an article, named after the line on which it starts."""

from collections.abc import Iterator
from typing import TextIO

from cuebank.storage.sources.article import (
    Article,
    DamagedFile,
    check_length,
    is_decoded,
    numbered_lines,
)

WRAPPED = range(40, 133)  # how long a line is when an editor, not its writer, ended it

_CLOSERS = "\"'”’)]"
_STOPS = tuple(".!?…")
_TITLES = ("Mr.", "Mrs.", "Ms.", "Dr.", "St.", "Prof.")


def read_plain(stream: TextIO, prefix: str) -> Iterator[Article]:
    lines: list[str] = []
    start = size = 0
    for number, raw in numbered_lines(stream):
        if not is_decoded(raw) or "\0" in raw:
            raise DamagedFile(
                f"line {number}: the text is not {stream.encoding}. "
                "Save it as UTF-8, or name its encoding with --encoding"
            )
        line = raw.strip()
        if lines and not (line and _runs_on(lines, line)):
            yield Article(f"{prefix}{start}", " ".join(lines), "plain")
            lines = []
        if line:
            if not lines:
                start, size = number, 0
            lines.append(line)
            check_length(size := size + len(line), start)
    if lines:
        yield Article(f"{prefix}{start}", " ".join(lines), "plain")


def _runs_on(lines: list[str], following: str) -> bool:
    """Whether a line break falls inside a sentence, as it does in hard-wrapped text."""
    line = lines[-1]
    # Lower-cased corpora have a sentence on each line, often unpunctuated.
    if len(lines) == 1 and line.islower():
        return False
    if line.rstrip(_CLOSERS).endswith(_STOPS) and not line.endswith(_TITLES):
        return False
    return len(line) in WRAPPED or following[0].islower()
