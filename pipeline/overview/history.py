"""A schedule's dated reports, and the index that shows how its estimates moved."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.overview.estimates import LABELS, gather_estimates, outputs_of
from cuebank.pipeline.overview.figures import draw_history, panel_names
from cuebank.pipeline.overview.stages import build_overview
from cuebank.pipeline.overview.tables import estimates_table, state
from cuebank.pipeline.report.html import render_html
from cuebank.pipeline.report.model import Block, Report, Section, Span, Table, Text
from cuebank.storage.files import Json, read_bytes, write_bytes
from cuebank.storage.inventory import files_of
from cuebank.storage.service.attempts import Attempts
from cuebank.storage.service.history import History
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.stored import read_stored_csv

ESTIMATES = "estimates.csv"
MOST_DRAWN = 60  # of the latest runs


def keep_results(root: UPath, dated: UPath) -> None:
    """Each report is one whole file, so the copies keep working when the run folder moves on."""
    for output in outputs_of(root).values():
        if (report := output / "report.html") in files_of(output):
            write_bytes(dated / report.path.removeprefix(root.path).lstrip("/"), read_bytes(report))
    write_table(estimates := gather_estimates(root), dated / ESTIMATES)
    if (stages := StagesFolder(root)).exists():
        overview = build_overview(stages, estimates, is_dated=True)
        write_bytes(dated / "report.html", render_html(overview))


def write_index(history: History) -> None:
    current = Attempts(history.run).latest() or {}
    firings = [
        {**_settled(record, current), "name": name, "number": number}
        for number, (name, record) in enumerate(history.firings().items(), 1)
    ]
    finished = [firing for firing in firings if firing["state"] == "finished"][-MOST_DRAWN:]
    newest_first = firings[::-1]
    runs: dict[str, list[Text]] = {
        "Run": [str(firing["number"]) for firing in newest_first],
        "Started (UTC)": [firing["started"][:19].replace("T", " ") for firing in newest_first],
        "State": [state(firing["state"]) for firing in newest_first],
        "Result": [
            _link("Report", firing) if firing["state"] == "finished" else firing.get("error") or ""
            for firing in newest_first
        ],
    }
    answer, warnings = [], []
    if finished:
        answer.append(_link(f"The latest report, of {finished[-1]['started'][:10]}", finished[-1]))
    if firings and firings[-1]["state"] == "failed":
        warnings.append(f"The last run failed. {firings[-1]['error']}")
    report = Report(
        f"Runs of {history.run.name}",
        [
            Section(
                "How the estimates moved", _moves(history, finished, len(firings)), "estimates"
            ),
            Section("Runs", [Table("Every run, the latest first", runs)], "runs"),
        ],
        answer=answer,
        warnings=warnings,
    )
    write_bytes(history.index, render_html(report))


def _link(text: str, firing: Json) -> Span:
    return Span(text, link=f"./{firing['name']}/report.html")


def _moves(history: History, finished: list[Json], runs: int) -> list[Block]:
    tables = [
        read_stored_csv(history.root / firing["name"] / ESTIMATES, LABELS).assign(
            place=str(firing["number"])
        )
        for firing in finished
    ]
    if not tables or tables[-1].empty:
        return []
    every = pd.concat(tables, ignore_index=True)
    every["panel"] = panel_names(every)
    every["change"] = every.groupby("panel")["mean"].diff()
    places = [str(number) for number in range(finished[0]["number"], runs + 1)]
    return [draw_history(every, places), estimates_table(every.tail(len(tables[-1])))]


def _settled(firing: Json, current: Json) -> Json:
    """One that never ended, and does not hold the run folder now, was killed."""
    holds = current.get("state") == "running" and current["driver"] == firing["driver"]
    if firing["state"] != "running" or holds:
        return firing
    return firing | {"state": "failed", "error": "Its process ended without an error message."}
