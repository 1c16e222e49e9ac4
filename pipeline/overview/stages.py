"""The report of a job with several stages: what ran, where its outputs are, and what it found."""

from urllib.parse import quote

import pandas as pd
from upath import UPath

from cuebank.errors import warn_caller
from cuebank.pipeline.overview.estimates import gather_estimates, outputs_of
from cuebank.pipeline.overview.figures import draw_sweep, panel_names
from cuebank.pipeline.overview.tables import estimates_table, state
from cuebank.pipeline.report.model import FINDINGS, Block, Report, Section, Span, Table, Text
from cuebank.pipeline.report.result import publish
from cuebank.storage.files import Json
from cuebank.storage.inventory import files_of
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.tables.files import write_table


def draw_overview(root: UPath) -> pd.DataFrame:
    """Draw and publish the report, and return a row for each stage."""
    with (folder := StagesFolder(root)).redrawing() as draft:
        table = write_overview(StagesFolder(root, drawn_in=draft))
    table.attrs["report"] = str(folder.report)
    return table


def write_overview(folder: StagesFolder) -> pd.DataFrame:
    for stage, output in outputs_of(folder.root).items():
        if not output.exists():
            warn_caller(f"The stage '{stage}' has lost its output. Run the job again.")
    estimates = gather_estimates(folder.root)
    report, stages = build_overview(folder, estimates), folder.load()["stages"]
    table = pd.DataFrame(stages)[["stage", "command", "state"]]
    table["output"] = [str(folder.root / stage["stage"] / stage["file"]) for stage in stages]
    write_table(estimates, folder.estimates)
    return publish(report, folder, table).table


def build_overview(
    folder: StagesFolder, estimates: pd.DataFrame, *, is_dated: bool = False
) -> Report:
    """A dated one stands beside the stages' reports alone, so it links to nothing else."""
    record, outputs = folder.load(), outputs_of(folder.root)
    stages = record["stages"]
    reported = {name for name, at in outputs.items() if at / folder.report.name in files_of(at)}
    columns: dict[str, list[Text]] = {
        "Stage": [stage["stage"] for stage in stages],
        "State": [state(stage["state"]) for stage in stages],
        "Result": [_result(stage, stage["stage"] in reported, is_dated) for stage in stages],
    }
    found: list[Block] = []
    if len(swept := estimates[estimates["stage"].str.contains("/", regex=False)]):
        stage, _, point = (swept["stage"].str.partition("/")[part] for part in range(3))
        swept = swept.assign(place=point, panel=panel_names(swept.assign(stage=stage)))
        found.append(draw_sweep(swept, "" if is_dated else "sweep"))
    if len(estimates):
        found.append(estimates_table(estimates))
    return Report(
        record["title"],
        [
            Section("Stages", [Table("What each stage gave", columns)], FINDINGS),
            Section("Estimates", found, "estimates"),
        ],
        f"cuebank {record['cuebank']}, {record['created']}",
        answer=[f"{len(outputs)} of {len(stages)} stages finished."],
        warnings=[f"{stage['stage']}: {said}" for stage in stages for said in stage["warnings"]],
    )


def _result(stage: Json, has_report: bool, is_dated: bool) -> Text:
    if stage["state"] == "blocked":
        return f"Needs {', '.join(stage['after'])}"
    if stage["state"] != "finished":
        return stage.get("error") or ""
    if is_dated and not has_report:
        return "Only the latest output is kept"
    path = f"{stage['stage']}/{'report.html' if has_report else stage['file']}"
    return Span(path, link=f"./{quote(path)}")
