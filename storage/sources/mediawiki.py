"""MediaWiki's XML dumps. Pages are cut out first, so that one ill-formed page costs only itself."""

import re
from collections.abc import Iterator
from typing import TextIO
from xml.etree import ElementTree

from cuebank.storage.sources.article import (
    LONGEST_ARTICLE,
    Article,
    DamagedFile,
    Entry,
    Skipped,
    checked,
    damaged,
    is_decoded,
)

BLOCK = 1 << 20

_REDIRECT = re.compile(r"\s*#REDIRECT", re.IGNORECASE)


def read_dump(stream: TextIO) -> Iterator[Entry]:
    rest, number = "", 0  # page 0 is the dump's header
    while block := stream.read(BLOCK):
        *pages, rest = (rest + block).split("<page>")
        for page in pages:
            if number:
                yield _page(page, f"page {number}")
            number += 1
        if len(rest) > LONGEST_ARTICLE:
            raise DamagedFile(
                f"page {number} has more than {LONGEST_ARTICLE:,} characters. "
                "Use a pages-articles dump, not one with every revision"
            )
    if number:
        yield _page(rest, f"page {number}")
    if not rest.rstrip().endswith("</mediawiki>"):
        raise DamagedFile(f"it is cut off at page {number}. Download it again")


def _page(content: str, where: str) -> Entry:
    if not is_decoded(content):
        return damaged(where, "its text is in another encoding, which --encoding can name")
    try:
        page = ElementTree.fromstring(f"<page>{content.rpartition('</page>')[0]}</page>")
    except ElementTree.ParseError:
        return damaged(where, "it is not well-formed XML")
    if not (revisions := page.findall("revision/text")):
        return damaged(where, "it is cut off or has no text")
    text = revisions[-1].text or ""
    if page.findtext("ns", "0").strip() != "0":
        return Skipped("other namespace")
    if page.find("redirect") is not None or _REDIRECT.match(text):
        return Skipped("redirect")
    id, title = page.findtext("id", "").strip(), page.findtext("title", "")
    return checked(Article(id, text, "wikitext", title), where)
