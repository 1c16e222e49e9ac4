"""A report's answer and findings, as plain text for a terminal."""

from collections.abc import Iterator

from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Definitions,
    Paragraph,
    Report,
    Table,
    walk,
)


def render_summary(report: Report) -> str:
    if report.parts:
        parts = report.parts.values()
        return "\n\n".join(f"{printable(part.title)}\n{render_summary(part)}" for part in parts)
    findings = [section for section in report.sections if section.anchor == FINDINGS]
    answer = report.answer if report.has_several_answers else report.answer[:1]
    lines = [*answer, *(line for block in walk(findings) for line in _lines(block))]
    return "\n".join(map(printable, lines))


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Paragraph(text):
            yield str(text)
        case Bullets(items):
            yield from items
        case Definitions(entries):
            yield from (f"{term}: {text}" for term, text in entries)
        case Table():
            yield from _aligned(block)
            yield from block.cautions


def _aligned(table: Table) -> Iterator[str]:
    """A claim fills a line by itself, so a table of claims has no numbers here."""
    is_claims, padded = table.layout == "claims", []
    if not is_claims:
        yield table.title
    for column in table.columns:
        if not is_claims or not column.is_numeric:
            cells = list(map(str, column.cells if is_claims else [column.heading, *column.cells]))
            pad, width = str.rjust if column.is_numeric else str.ljust, max(map(len, cells))
            padded.append([pad(cell, width) for cell in cells])
    yield from ("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def printable(text: object) -> str:
    """A control character in a user's text must not reach the terminal."""
    return "".join(char if char.isprintable() else " " for char in str(text))
