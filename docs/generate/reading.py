"""Write docs/reading-results.md and its figures from a finished run of the bundled job `reading`.

    python docs/generate/reading.py RUN

The answer and the tables are the report's own. Check the template's summary against a new run.
"""

import sys

import pandas as pd
from templates import DOCS, render

from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Drawing, Span, Table, Text
from cuebank.pipeline.studies.reading.findings import analyses_run, describe_bounds, describe_p
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.report import report_of
from cuebank.pipeline.studies.reading.results import Results
from cuebank.pipeline.studies.reading.search_report import CAUTION
from cuebank.storage.files import locate


def markdown(table: Table) -> str:
    def cell(text: Text) -> str:
        return f"**{text}**" if isinstance(text, Span) and text.style == "clear" else str(text)

    headings = [column.heading for column in table.columns]
    rows = [headings, ["---"] * len(headings), *(map(cell, row) for row in table.rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{table.caption}"


def main(run: str) -> None:
    results = Results.of(ReadingFolder(locate(run)))
    report = report_of(results)
    tables = {table.name: markdown(table) for table in report.find(Table)}
    drawings = {drawing.name: drawing for drawing in report.find(Drawing)}

    def figure(name: str) -> str:
        (DOCS / "images" / f"{name}.svg").write_bytes(drawings[name].svg)
        return f"![{drawings[name].title}](images/{name}.svg)\n\n{drawings[name].caption}"

    def gain(predictor: str, corpus: str, step: str) -> str:
        gains: pd.Series[float] = results.ladder.set_index(["predictor", "corpus", "step"])[
            "delta_ll"
        ]
        return prose.tenths(1000 * gains[predictor, corpus, step])

    page = render(
        "reading",
        answer=report.answer,
        words=results.job.report,
        corpora=results.record["corpora"],
        tables=tables,
        figure=figure,
        gain=gain,
        bounds=describe_bounds(results.time_unit),
        caution=CAUTION,
        with_distractor=results.tables["at-sites"].groupby("corpus")["sites_with_distractor"].max(),
        on_p=describe_p(results),
        analyses=analyses_run(results),
    )
    (DOCS / "reading-results.md").write_text(page, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
