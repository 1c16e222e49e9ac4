"""What every reader yields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TextIO

LONGEST_ARTICLE = 20_000_000  # characters; ten times the largest page that Wikipedia accepts

Kind = Literal["plain", "extracted", "wikitext", "conllu"]


@dataclass(frozen=True)
class Article:
    id: str
    text: str
    kind: Kind
    title: str = ""
    first_sentence: int = 1  # CoNLL-U comes a sentence at a time, as its documents have no limit


@dataclass(frozen=True)
class Skipped:
    reason: str
    detail: str = ""  # where and what, for damage


Entry = Article | Skipped


class DamagedFile(Exception):
    """Nothing more can be read from this file."""


def damaged(where: str, fault: str) -> Skipped:
    return Skipped("damaged", f"{where}: {fault}")


def is_decoded(text: str) -> bool:
    """Bytes that did not decode are kept as lone surrogates, so that only their article is lost."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def checked(article: Article, where: str) -> Entry:
    if not article.id:
        return damaged(where, "it has no id")
    if len(article.text) > LONGEST_ARTICLE:
        return damaged(where, f"it has more than {LONGEST_ARTICLE:,} characters")
    if not all(map(is_decoded, (article.id, article.title, article.text))):
        return damaged(where, "its text is in another encoding, which --encoding can name")
    return article if article.text.strip() else Skipped("empty")


def from_record(id: object, title: object, text: object, where: str) -> Entry:
    """An article from the fields of a Parquet row or a JSON object."""
    if not isinstance(text, str):
        return damaged(where, "it has no text")
    name = "" if id is None else str(id)
    return checked(Article(name, text, "extracted", str(title or "")), where)


def numbered_lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_ARTICLE + 1), ""), 1):
        check_length(len(line), number)
        yield number, line


def check_length(characters: int, line: int) -> None:
    if characters > LONGEST_ARTICLE:
        raise DamagedFile(
            f"line {line}: more than {LONGEST_ARTICLE:,} characters without a break. "
            "Cut the text into articles or paragraphs"
        )
