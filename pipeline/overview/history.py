"""A schedule's dated reports, and the index that shows how its estimates moved."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.overview.estimates import LABELS, gather_estimates, outputs_of
from cuebank.pipeline.overview.figures import MOST_PANELS, draw_history, panel_names
from cuebank.pipeline.overview.stages import draw_overview
from cuebank.pipeline.report.rendering import render_page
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
        write_bytes(dated / "report.html", draw_overview(stages, estimates, is_dated=True)[0])


def write_index(history: History) -> None:
    current = Attempts(history.run).latest() or {}
    firings = [
        {**_settled(record, current), "name": name, "number": number}
        for number, (name, record) in enumerate(history.firings().items(), 1)
    ]
    finished = [firing for firing in firings if firing["state"] == "finished"][-MOST_DRAWN:]
    tables = [
        read_stored_csv(history.root / one["name"] / ESTIMATES, LABELS).assign(
            place=str(one["number"])
        )
        for one in finished
    ]
    moved, figure = list[Json](), b""
    if any(len(table) for table in tables):
        every = pd.concat(tables, ignore_index=True)
        every["panel"] = panel_names(every)
        every["change"] = every.groupby("panel")["mean"].diff()
        moved = every[every["place"] == str(finished[-1]["number"])].to_dict("records")  # type: ignore[assignment]
        places = [str(number) for number in range(finished[0]["number"], len(firings) + 1)]
        figure = draw_history(every, places)
    page = render_page(
        "history.html",
        title=f"Runs of {history.run.name}",
        firings=firings[::-1],
        latest=finished[-1] if finished else None,
        moved=moved,
        figure=figure,
        most_panels=MOST_PANELS,
    )
    write_bytes(history.index, page)


def _settled(firing: Json, current: Json) -> Json:
    """One that never ended, and does not hold the run folder now, was killed."""
    holds = current.get("state") == "running" and current["driver"] == firing["driver"]
    if firing["state"] != "running" or holds:
        return firing
    return firing | {"state": "failed", "error": "Its process ended without a word."}
