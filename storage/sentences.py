"""Files of sentences: plain lines, CoNLL-U, and the formats in which CCG tools write supertags."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.limits import check_sentence
from cuebank.storage.inputs import InputFile
from cuebank.storage.sources.article import DamagedFile
from cuebank.storage.sources.treebank import blocks, tokens_of, word_lines

Kind = Literal["lines", "conllu", "pmb", "auto", "piped"]

MOST_TOKENS = 1000  # in a sentence; its prefixes and candidates grow with the square

_CONLLU_WORD = re.compile(r"^1(\t[^\t\n]*){9}$", re.MULTILINE)
_PMB_WORD = re.compile(r"^([^\t\n]+\t){6}\[.*\] *$", re.MULTILINE)
_LEAF = re.compile(r"\(<L (\S+) \S+ \S+ (\S+) \S+>\)")
_COMMENT = re.compile(r"(#+(\s|$)|ID=[^|\s]*(\s|$))")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}

Lines = Iterable[tuple[int, str]]


@dataclass(frozen=True)
class Entry:
    line: int
    words: list[str]
    tags: list[str] = field(default_factory=list)  # as the file spells them
    cells: list[list[str]] = field(default_factory=list)  # CoNLL-U's ten, for each word


@dataclass(frozen=True)
class SentenceFile:
    source: str
    sha256: str
    kind: Kind
    entries: list[Entry]


def read_sentences(path: UPath, encoding: str | None = None, *, tags: bool = True) -> SentenceFile:
    """Without `tags`, whatever is not CoNLL-U is plain lines, even if it looks tagged."""
    file = InputFile(path)
    text = file.text(encoding)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    data = [(number, line) for number, line in lines if not _COMMENT.match(line)]
    kind: Kind
    try:
        if _CONLLU_WORD.search(text) or file.suffix == ".conllu":
            kind, entries = "conllu", list(_trees(text))
        elif tags and _PMB_WORD.search(text):
            kind, entries = "pmb", list(_meaning_bank(text))
        elif tags and "(<L " in text:
            kind, entries = "auto", list(_derivations(data))
        elif tags and data and "|" in data[0][1]:
            kind, entries = "piped", list(_piped(data))
        else:
            kind, entries = "lines", [Entry(number, line.split()) for number, line in lines]
        if kind != "conllu":
            for entry in entries:
                _check_entry(entry)
    except (ValueError, DamagedFile) as error:
        raise InputError(f"{path}, {str(error).rstrip('.')}.") from None
    if not entries:
        raise InputError(f"{path} holds no sentences.")
    return SentenceFile(str(path), file.sha256, kind, entries)


def read_tags(path: UPath, encoding: str | None) -> SentenceFile:
    """A line of tags alone can be told from a comment, as a line of text cannot."""
    file = read_sentences(path, encoding)
    return replace(
        file, entries=[e for e in file.entries if e.tags or not _COMMENT.match(e.words[0])]
    )


def check_lengths(file: SentenceFile) -> None:
    if entry := next((entry for entry in file.entries if len(entry.words) > MOST_TOKENS), None):
        raise InputError(
            f"{file.source}, line {entry.line}: the sentence has {len(entry.words):,} words and "
            f"punctuation marks, and the limit for tagging is {MOST_TOKENS:,}. Give one sentence "
            "at a time."
        )


def piped_text(tokens: pd.DataFrame) -> str:
    """Line N is sentence N, as word|CATEGORY. A space within a word becomes `_`."""
    items = tokens["word"].str.replace(r"\s", "_", regex=True) + "|" + tokens["category"]
    lines = items.groupby(tokens["sentence"]).agg(" ".join).to_dict()
    return "".join(f"{lines.get(n + 1, '')}\n" for n in range(tokens["sentence"].max()))


def _check_entry(entry: Entry) -> None:
    try:
        check_sentence(entry.words)
    except InputError as error:
        raise ValueError(f"line {entry.line}: {error}") from None


def _trees(text: str) -> Iterator[Entry]:
    for start, lines in blocks(io.StringIO(text)):
        if words := word_lines(lines):
            try:
                tokens = tokens_of("\n".join(words))
            except ValueError as error:
                raise ValueError(f"the sentence at line {start}: {error}") from None
            cells = [line.split("\t") for line in words]
            yield Entry(start, [token.word for token in tokens], cells=cells)


def _meaning_bank(text: str) -> Iterator[Entry]:
    numbered = enumerate(text.split("\n"), 1)
    for _, run in groupby(numbered, lambda line: not line[1].strip()):
        rows = [
            (n, line.split("\t"))
            for n, line in run
            if line.strip() and line[:2] not in ("# ", "##")
        ]
        if bad := [number for number, cells in rows if len(cells) != 7]:
            raise ValueError(f"line {bad[0]}: it lacks the Parallel Meaning Bank's seven columns")
        if rows:
            yield Entry(rows[0][0], [row[0] for _, row in rows], [row[4] for _, row in rows])


def _derivations(lines: Lines) -> Iterator[Entry]:
    for number, line in lines:
        if not (leaves := _LEAF.findall(line)) or len(leaves) != line.count("(<L "):
            raise ValueError(f"line {number}: a leaf is not (<L CAT POS POS WORD CAT>)")
        yield Entry(number, [_BRACKETS.get(w, w) for _, w in leaves], [tag for tag, _ in leaves])


def _piped(lines: Sequence[tuple[int, str]]) -> Iterator[Entry]:
    """Split from the right, since a word may hold a bar."""
    counts = Counter(item.count("|") for _, line in lines for item in line.split())
    bars = 1 if counts[1] >= counts.total() / 2 else 2
    if sum(count for size, count in counts.items() if size > 2) > counts.total() / 2:
        raise ValueError(f"line {lines[0][0]}: it is neither word|CATEGORY nor word|POS|CATEGORY")
    for number, line in lines:
        items = [item.rsplit("|", bars) for item in line.split()]
        if bad := [item for item in items if len(item) <= bars or not all(item)]:
            form = "word|POS|CATEGORY" if bars > 1 else "word|CATEGORY"
            raise ValueError(f"line {number}: '{'|'.join(bad[0])}' is not {form}")
        yield Entry(number, [_BRACKETS.get(i[0], i[0]) for i in items], [i[-1] for i in items])
